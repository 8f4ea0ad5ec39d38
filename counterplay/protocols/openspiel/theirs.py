"""OpenSpiel's policies and bots as our agents."""

from typing import Any

import numpy as np

from counterplay.core.agent import Agent
from counterplay.core.capabilities import Capabilities
from counterplay.core.game import Game
from counterplay.core.view import View
from counterplay.kernels import rng
from counterplay.kernels.jit import Array
from counterplay.protocols.openspiel import dictionary


class _Theirs(Agent):
    def __init__(self, game: Game, thing: Any) -> None:
        super().__init__(game)
        self._thing = thing
        self._their_game = getattr(thing, "game", None) or dictionary.their_game(game)
        dictionary.require_same(game, self._their_game)

    def _declared(self) -> Capabilities:
        return super()._declared()._replace(guarded=True, reading="through the bridge to OpenSpiel")

    def _probabilities(self, view: View) -> dict[int, float]:
        """By OpenSpiel's actions."""
        self.check(view)
        state = dictionary.their_state(self._their_game, view)
        if state.is_simultaneous_node():
            return self._thing.action_probabilities(state, view.seat)
        return self._thing.action_probabilities(state)

    def memory_holder(self) -> object:
        return self._thing


class PolicyAgent(_Theirs):
    def policy(self, view: View) -> Array:
        policy = np.zeros(self.game.num_actions)
        for action, probability in self._probabilities(view).items():
            policy[action] = probability
        return policy

    def clone(self) -> "PolicyAgent":
        return self.twin()  # a policy remembers nothing, and one in C++ cannot be copied


class AmountsAgent(_Theirs):
    """A policy in no-limit, whose amounts have no place in one of ours."""

    def act(self, view: View) -> int:
        actions, chances = zip(*self._probabilities(view).items(), strict=True)
        chosen = actions[rng.pick(self.stream, np.array(chances) / sum(chances))]
        return dictionary.our_action(self.game, view.data()[0], chosen)

    def clone(self) -> "AmountsAgent":
        return self.twin()


class BotAgent(_Theirs):
    """A bot may follow the game. It is told of each move of another's, and asked for its own."""

    def __init__(self, game: Game, thing: Any) -> None:
        super().__init__(game, thing)
        self._seat: int | None = None  # the first that it played
        self.reset()

    def reset(self, seed: int | None = None) -> None:
        super().reset(seed)
        self._thing.restart()
        self._state: Any = None  # OpenSpiel's, at the latest move of its own

    def observe(self, view: View) -> None:
        """It catches up at its next move. This only says that it has a memory."""

    def act(self, view: View) -> int:
        self.check(view)
        self._require_own_seat(view.seat)
        if self._state is not None and self._state.is_simultaneous_node():
            self._state.apply_actions(list(view.played[-1]))  # which is far quicker than anew
        else:
            known = 0 if self._state is None else len(self._state.history()) + 1
            self._state = dictionary.their_state(self._their_game, view)
            self._tell_of_moves(known, view.seat)
        return dictionary.our_action(self.game, view.data()[0], self._thing.step(self._state))

    def _require_own_seat(self, seat: int) -> None:
        """A bot in C++ does not say whose it is, and crashes if it is asked out of turn."""
        if self._seat not in (None, seat) and not self.game.simultaneous:
            raise ValueError(
                "one of OpenSpiel's bots plays one seat, so give one for each, as in "
                "{0: first_bot, 1: second_bot}"
            )
        self._seat = seat

    def _tell_of_moves(self, known: int, seat: int) -> None:
        """Those of the others, after so many events of the game."""
        if self.game.simultaneous:
            return
        state = self._their_game.new_initial_state()
        for number, action in enumerate(self._state.history()):
            if number >= known and state.current_player() != seat:
                self._thing.inform_action(state, state.current_player(), action)
            state.apply_action(action)


def agent_of(game: Game, thing: Any) -> Agent:
    if not hasattr(thing, "action_probabilities"):
        return BotAgent(game, thing)
    return (AmountsAgent if dictionary.has_amounts(game) else PolicyAgent)(game, thing)
