"""Opponents for repeated rock-paper-scissors, each with a weakness to find."""

from typing import Annotated

import numpy as np

from counterplay.core.agent import Agent, checked_batch, require_game
from counterplay.core.game import Game
from counterplay.envs.rps import RockPaperScissors
from counterplay.kernels.jit import Array, kernel
from counterplay.kernels.memory import scratch
from counterplay.support.options import Range

_MOVES = 3  # rock, paper and scissors; each beats the one before it
# An observation has the seat, and then for each round, latest first, our move and theirs.
_SEAT_WIDTH = 2
_ROUND_WIDTH = 2 * _MOVES
# A player's moves are counted apart for each *context*: how the round before went.
_NO_CONTEXT = _MOVES * _MOVES
_COUNTS = (_NO_CONTEXT + 1) * _MOVES  # [context, move]
_FADING = 0.9  # what is left of the past after each round, in judging how to play


def require_three_moves(name: str, game: Game) -> Game:
    if require_game(name, game, RockPaperScissors).rules.matrix.shape != (_MOVES, _MOVES):
        raise ValueError(f"{name} needs the three moves of rock-paper-scissors, unlike {game.spec}")
    return game


class Biased(Agent):
    """Rock-paper-scissors: half rock, 30% paper and 20% scissors.

    Args:
        game: Rock-paper-scissors, of any number of rounds.

    Example:
        >>> cp.agent("biased", "rps").policy(cp.load("rps").new_state().view(0)).tolist()
        [0.5, 0.3, 0.2]
    """

    def __init__(self, game: Game) -> None:
        super().__init__(require_three_moves("biased", game))

    def policy_batch(self, observations: Array, masks: Array) -> Array:
        return np.tile([0.5, 0.3, 0.2], (len(masks), 1))


@kernel
def _answer(counts: Array, steps: int, out: Array) -> None:
    """Spread a policy over the moves that are so many steps ahead of the most counted ones."""
    most = max(counts[0], counts[1], counts[2])
    # Tests count as 1 or 0 here, which spares the hot loop its branches.
    ties = (counts[0] == most) + (counts[1] == most) + (counts[2] == most)
    for move in range(_MOVES):
        out[(move + steps) % _MOVES] = (counts[move] == most) / ties


@kernel(inline=True)
def _move_at(seen: Array, at: int) -> int:
    """The move that is written one-hot from this place on."""
    if seen[at + 1]:
        return 1
    return 2 if seen[at + 2] else 0


@kernel
def _predict(order: int, wary: bool, observations: Array, out: Array) -> None:
    """Write a policy for each observation, by going through its rounds from the oldest on.

    *Predicting* plays one step ahead of their habit. *Second-guessing* plays two steps ahead of
    our own, and so beats one who predicts us.
    """
    their_counts = scratch(_COUNTS, np.float64)
    our_counts = scratch(_COUNTS, np.float64)
    policy = scratch(_MOVES, np.float64)
    for row, seen in enumerate(observations):
        their_counts[:] = 0
        our_counts[:] = 0
        context = _NO_CONTEXT
        lead = 0.0  # how much more second-guessing would have won of late than predicting
        for at in range(len(seen) - _ROUND_WIDTH, _SEAT_WIDTH - 1, -_ROUND_WIDTH):
            if seen[at] + seen[at + 1] + seen[at + 2] == 0:  # not played yet
                continue
            own = _move_at(seen, at)
            other = _move_at(seen, at + _MOVES)
            theirs = their_counts[_MOVES * context :]
            ours = our_counts[_MOVES * context :]

            winning = (other + 1) % _MOVES
            losing = (other + 2) % _MOVES
            _answer(ours, 2, policy)
            lead = _FADING * lead + policy[winning] - policy[losing]
            _answer(theirs, 1, policy)
            lead -= policy[winning] - policy[losing]

            theirs[other] += 1
            ours[own] += 1
            if order:
                context = _MOVES * own + other
        if wary and lead > 0:
            _answer(our_counts[_MOVES * context :], 2, out[row])
        else:
            _answer(their_counts[_MOVES * context :], 1, out[row])


class Predictor(Agent):
    """Rock-paper-scissors: beats the other's most frequent move, overall or after such a round.

    Args:
        game: Rock-paper-scissors of several rounds.
        order: With 0 it counts all of the other's moves. With 1 it counts only those that
            followed a round like the last.
        wary: Whether it notices when it is being predicted, and then beats the answer to its
            own habit.

    Example:
        >>> cp.match("rps:rounds=50", ["predictor:order=0", "biased"], games=100).mean[0] > 0
        True
    """

    def __init__(self, game: Game, order: Annotated[int, Range(0, 1)] = 1, wary: bool = False):
        super().__init__(require_three_moves("predictor", game))
        self._order = order
        self._wary = wary

    def policy_batch(self, observations: Array, masks: Array) -> Array:
        observations, masks = checked_batch(self.game, observations, masks)
        out = np.empty(masks.shape)
        _predict(self._order, self._wary, observations, out)
        return out
