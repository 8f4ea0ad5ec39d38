"""A dozen plain scripts for hold'em, of the kind that anyone can write in an afternoon."""

from typing import NamedTuple

import numpy as np

import counterplay as cp
from counterplay.agents.holdem.betting_tree import ALL_IN, amount_of
from counterplay.agents.holdem.ranges.position import Position, RangeAgent, hand_in
from counterplay.core.capabilities import Capabilities
from counterplay.envs.holdem.betting import CALL, FOLD
from counterplay.envs.holdem.clues import equity_seen
from counterplay.envs.holdem.ranges import parse_range

NEVER = 2  # as an equity
LEAST = 0  # as a share of the pot
_SAMPLES = 300


class Style(NamedTuple):
    """Each of the first four is the equity against a random hand that it takes."""

    bets: float  # if nobody has in this round
    calls: float
    raises: float = NEVER  # after another's bet or raise
    limps: float = NEVER  # to call the big blind
    size: float = 1  # as a share of the pot
    hands: str = "any"  # with which it plays at all


STYLES = {
    "tight": Style(bets=0.62, calls=0.65, raises=0.85),
    "tight, half-pot bets": Style(bets=0.58, calls=0.6, raises=0.8, size=0.5),
    "loose": Style(bets=0.45, calls=0.45, raises=0.7),
    "loose, minimum raises": Style(bets=0.45, calls=0.5, raises=0.75, size=LEAST),
    "tight, minimum raises": Style(bets=0.6, calls=0.6, raises=0.8, size=LEAST),
    "steals with any cards": Style(bets=0, calls=0.7, raises=0.9, size=0.5),
    "always raises the minimum": Style(bets=0, calls=0, raises=0, size=LEAST),
    "limps and calls": Style(bets=NEVER, calls=0.45, limps=0),
    "limps, and raises strong hands": Style(bets=0.8, calls=0.55, raises=0.66, limps=0.4),
    "all-in with any cards": Style(bets=0, calls=0, raises=0, size=ALL_IN),
    "all-in with strong hands": Style(bets=0.66, calls=0.6, raises=0.75, limps=0, size=ALL_IN),
    "all-in with TT+ and AK": Style(bets=0, calls=0, raises=0, size=ALL_IN, hands="TT+,AK"),
}


class Script(cp.Agent):
    """In limit every raise has the one size."""

    def __init__(self, game: cp.Game, name: str) -> None:
        super().__init__(game)
        self.name = name
        self._style = STYLES[name]
        self._hands = parse_range(self._style.hands)

    def act(self, view: cp.View) -> int | str:
        style = self._style
        rules = self.game.rules
        state = view.data()[0]
        giving_up = FOLD if view.action_mask[FOLD] else CALL
        if not self._hands[hand_in(view)]:
            return giving_up
        equity = equity_seen(rules, view.observation, 1, _SAMPLES)
        is_raised = state["raises"] > (state["round"] == 0)  # the big blind counts as one
        if equity >= (style.raises if is_raised else style.bets):
            if not self.game.raise_bounds(state):
                return CALL
            return f"cbr {amount_of(rules, state, view.seat, float(style.size))}"
        return CALL if equity >= (style.calls if is_raised else style.limps) else giving_up


class Spared(RangeAgent):
    """An agent that only calls once the script has folded, which cannot change what that wins."""

    def __init__(self, agent: RangeAgent, place: int) -> None:
        """It sits so many seats after the script."""
        super().__init__(agent.game)
        self._agent = agent
        self._place = place

    def _declared(self) -> Capabilities:
        return self._agent.capabilities  # or else AIVAT would first try it on thousands of views

    def policies(self, position: Position, hands: np.ndarray) -> np.ndarray:
        scripts_seat = (position.seat - self._place) % self.game.num_players
        if scripts_seat in position.live_seats:
            return self._agent.policies(position, hands)
        return np.eye(self.game.num_actions)[[CALL] * len(hands)]
