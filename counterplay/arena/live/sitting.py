"""`Sitting`: a person's games against one agent, one move at a time."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from counterplay.arena.live import words
from counterplay.arena.live.advice import Advice, Adviser
from counterplay.core.agent import Agent
from counterplay.core.state import State, whole_number
from counterplay.core.view import View
from counterplay.envs.poker.game import Kuhn, Leduc
from counterplay.kernels import rng
from counterplay.kernels.jit import Record
from counterplay.measure.referee import PlayedGame, begin_game, play_turn
from counterplay.support.errors import RESIGNED, ForfeitError, IllegalActionError

KEPT_GAMES = 1000


class Seated(NamedTuple):
    seat: int  # the person's
    played: PlayedGame


def shown_to(seat: int, state: State) -> Record:
    """Its view, with the showdown of Kuhn or Leduc, of which agents learn only the result."""
    shown = state.view(seat).data()[0]
    if state.is_terminal and isinstance(state.game, Kuhn | Leduc):
        live = [at for at in range(state.game.num_players) if not shown["folded"] >> at & 1]
        if len(live) > 1:
            shown["cards"][live] = state.record["cards"][live]
    return shown


class _Person(Agent):
    """The referee asks it for the move that the person has just given."""

    name = "you"
    action: int | None = None

    def act(self, view: View) -> int:
        if self.action is None:
            raise ForfeitError(RESIGNED)
        return self.action


class Sitting:
    """The person moves on one seat with each game. Copies of the rival fill the others.

    Attributes:
        number: Of the current game, from 1.
        seat: The person's in it.
        played: That game, as far as it has come.
        states: Its positions, from the first to the present one.
        finished: The latest of the games before it.
    """

    def __init__(
        self, rival: Agent, adviser: Callable[[], Agent], seat: int = 0, seed: int | None = None
    ) -> None:
        """The `adviser` is made only when a hint is asked for."""
        self._new_adviser = adviser
        self._adviser: Adviser | None = None
        self.game = rival.game
        self.seat = whole_number(seat, "seat", self.game.num_players)
        self.number = 1
        self.finished: deque[Seated] = deque(maxlen=KEPT_GAMES)
        self._person = _Person(self.game)
        self._rivals = [rival, *(rival.clone() for _ in range(self.game.num_players - 2))]
        self._dice = rng.new_stream(seed)
        self._earlier_score = 0.0
        self._deal()

    @property
    def _table(self) -> list[Agent]:
        return [*self._rivals[: self.seat], self._person, *self._rivals[self.seat :]]

    def _reset_rivals(self) -> None:
        for rival in self._rivals:
            rival.reset(rng.next_seed(self._dice))

    def _deal(self) -> None:
        self._reset_rivals()
        self.played = begin_game(self.game, self._table, rng.next_seed(self._dice))
        self.states = [self.played.state.copy()]

    @property
    def view(self) -> View:
        return self.played.state.view(self.seat)

    @property
    def score(self) -> float:
        """What the person has won, over all finished games."""
        return self._earlier_score + (self.played.returns[self.seat] if self.played.is_over else 0)

    @property
    def is_persons_turn(self) -> bool:
        return not self.played.is_over and self._has_a_say(self.played.state)

    def _has_a_say(self, state: State) -> bool:
        """Where all move at once, a forced move is made without asking."""
        fewest = 2 if self.game.simultaneous else 1
        return len(state.legal_actions(self.seat)) >= fewest

    def _require_turn(self) -> None:
        if not self.is_persons_turn:
            raise ValueError("the game is over" if self.played.is_over else "it is not your turn")

    def action_for(self, text: str) -> int:
        """The person's words as a legal action."""
        self._require_turn()
        state = self.played.state
        action = words.understood(self.view, text)
        try:
            return state.checked_action(self.seat, action)
        except IllegalActionError:
            rule = self.game.rule_against(state.record, action) or words.listing(self.view)
            raise IllegalActionError(f"{text.strip()} is not allowed: {rule}") from None

    def hint(self) -> Advice:
        self._require_turn()
        if self._adviser is None:
            self._adviser = Adviser(self._new_adviser())
        return self._adviser.advice(self.states, self.seat)

    def play(self, action: int) -> None:
        self._require_turn()
        self._take_turn(action)

    def resign(self) -> None:
        self._require_turn()
        self._take_turn(None)

    def advance(self) -> bool:
        """Play one turn in which the person has no say; False if there is none to play."""
        if self.played.is_over or self.is_persons_turn:
            return False
        forced = self.played.state.legal_actions(self.seat)
        self._take_turn(forced[0] if forced else None)
        return True

    def _take_turn(self, action: int | None) -> None:
        self._person.action = action
        if play_turn(self.played, self._table, strict=False):
            self.states.append(self.played.state.copy())

    def _last_say(self) -> int | None:
        """The place among `states` of the person's last move, or of the resignation."""
        has_resigned = self.seat in self.played.forfeits
        states = self.states if has_resigned else self.states[:-1]
        places = [place for place, state in enumerate(states) if self._has_a_say(state)]
        return places[-1] if places else None

    @property
    def can_undo(self) -> bool:
        has_shown_secrets = self.played.is_over and self.game.has_hidden_information
        return self._last_say() is not None and not has_shown_secrets

    def undo(self) -> None:
        """Take back the person's last move, and all after it. Chance will do the same again."""
        place = self._last_say()
        if place is None or not self.can_undo:
            raise ValueError("there is no move of yours to take back")
        del self.states[place + 1 :]
        self.played.state = self.states[-1].copy()
        self.played.forfeits.clear()
        self.played.illegal.clear()

        self._reset_rivals()
        for seat, player in enumerate(self._table):
            for state in self.states[1:] if player.capabilities.memory else ():
                player.observe(state.view(seat))

    def next_game(self) -> None:
        if not self.played.is_over:
            raise ValueError("this game is not over; finish it or resign")
        self._earlier_score = self.score
        self.finished.append(Seated(self.seat, self.played))
        self.number += 1
        self.seat = (self.seat + 1) % self.game.num_players
        self._deal()

    def close(self) -> None:
        for rival in self._rivals:
            rival.close()
        if self._adviser:
            self._adviser.close()
