"""Lines such as "check, bet 5.5, call, 2s": the actions and the cards from a spot's start."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from counterplay.agents.holdem.postflop.solver import START, Point
from counterplay.agents.holdem.spots.options import ALL_IN_WORDS, PLAYERS
from counterplay.envs.holdem import betting, cards
from counterplay.kernels.jit import Array
from counterplay.support.errors import brief, unknown

_STREET_AFTER = {3: "turn", 4: "river"}  # by the cards on the board


class Stage(NamedTuple):
    """A player is to act, or a card is due, or neither: then the betting is over."""

    board: list[str]
    pot: float
    player: str | None
    actions: list[str]
    due: str | None  # the street


class Lines:
    def __init__(self, nodes: Array, board: Sequence[int], unit: Decimal) -> None:
        self._nodes = nodes
        self._board = list(board)
        self._unit = unit

    def seat(self, node: int) -> int:
        return int(self._nodes["seat"][node])

    def actions(self, node: int) -> list[str]:
        """Their names, from the least aggressive to the most."""
        actions = self._nodes["action"][self._children(node)].tolist()
        faces_bet = betting.FOLD in actions
        names = []
        for action in actions:
            if action == betting.FOLD:
                names.append("fold")
            elif action == betting.CALL:
                names.append("call" if faces_bet else "check")
            else:
                verb = "raise" if faces_bet else "bet"
                names.append(f"{verb} {((action - betting.EXACT) * self._unit).normalize():f}")
        return names

    def choice(self, node: int, action: str) -> int:
        """The place of an action among the node's."""
        names = self.actions(node)
        [word] = _words(action) or [""]
        if word in ALL_IN_WORDS and self._nodes["all_in"][self._children(node)[-1]]:
            return len(names) - 1
        if word not in names:
            raise unknown("action", word, names)
        return names.index(word)

    def follow(self, line: str) -> Point:
        """The decision at its end."""
        point = self._end_of(line)
        if self._is_over(point.node):
            raise _over(line)
        if street := self._street_due(point):
            raise ValueError(f"the {street} is due after {brief(line)}; add its card to the line")
        return point

    def stage(self, line: str) -> Stage:
        point = self._end_of(line)
        is_over = self._is_over(point.node)
        due = None if is_over else self._street_due(point)
        is_decision = not (is_over or due)
        return Stage(
            board=[cards.card_name(card) for card in (*self._board, *point.cards)],
            pot=float(int(self._nodes["pot"][point.node]) * self._unit),
            player=PLAYERS[self.seat(point.node)] if is_decision else None,
            actions=self.actions(point.node) if is_decision else [],
            due=due,
        )

    def _end_of(self, line: str) -> Point:
        point = START
        for word in _words(line):
            if self._is_over(point.node):
                raise _over(line)
            if street := self._street_due(point):
                card = cards.parse_cards(word) if re.match(r"[\dtjqka]\w{1,2}\b", word) else []
                if len(card) != 1:
                    raise ValueError(f"the {street} is one card, such as 2s, not {brief(word)}")
                cards.all_different([*self._board, *point.cards, *card])
                point = Point(point.node, (*point.cards, *card))
            else:
                point = Point(
                    self._children(point.node)[self.choice(point.node, word)], point.cards
                )
        return point

    def rest_of_street(self, line: str) -> Iterator[str]:
        """This line, and those of all the later decisions before the next card."""
        point = self.follow(line)
        yield ", ".join(_words(line))
        for name, child in zip(self.actions(point.node), self._children(point.node), strict=True):
            if not self._is_over(child) and not self._street_due(Point(child, point.cards)):
                yield from self.rest_of_street(f"{line},{name}")

    def _is_over(self, node: int) -> bool:
        return self._nodes["count"][node] == 0

    def _street_due(self, point: Point) -> str | None:
        shown = len(self._board) + len(point.cards)
        is_due = shown < cards.BOARD_SIZES[self._nodes["round"][point.node]]
        return _STREET_AFTER[shown] if is_due else None

    def _children(self, node: int) -> range:
        first = int(self._nodes["first"][node])
        return range(first, first + int(self._nodes["count"][node]))


def _over(line: str) -> ValueError:
    return ValueError(f"the betting is over in the line {brief(line)}")


def _words(line: str) -> list[str]:
    """Its actions and cards, in lower case, with single spaces and no zeros after a fraction."""
    if not isinstance(line, str):
        raise TypeError(f"a line is text such as 'check, bet 100', not {brief(line)}")
    words = [" ".join(part.split()) for part in line.lower().split(",") if part.strip()]
    return [word.rstrip("0").rstrip(".") if "." in word else word for word in words]
