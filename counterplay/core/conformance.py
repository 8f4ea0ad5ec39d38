"""Checking that an outside game keeps the contract, by playing it at random.

The package's kernels check no bounds and trust a game's numbers, so a mistake found here would
otherwise be a crash or a wrong score.
"""

import functools
import math

import numpy as np

from counterplay.core import contract
from counterplay.core.contract import CHANCE, EVERYONE, MAX_ACTIONS, TERMINAL
from counterplay.core.game import Game
from counterplay.core.jit import Array, Rules, kernel
from counterplay.core.moves import restart, share_of_move
from counterplay.core.view import View, observation_of

_GAMES = 20


@kernel
def _advance(rules: Rules, data: Array, turn: int, value: int, returns: Array) -> int:
    """Start a game if `turn` is TERMINAL, else apply a move or outcome; return the next turn."""
    if turn == TERMINAL:
        restart(rules, data[0])
    elif turn == CHANCE:
        contract.apply_chance(rules, data[0], value)
    else:
        contract.apply(rules, data[0], value)
    for seat in range(len(returns)):
        returns[seat] = contract.payoff(rules, data[0], seat)
    return contract.turn(rules, data[0])


@kernel
def _choices(rules: Rules, data: Array, seat: int, out: Array, probabilities: Array) -> int:
    if seat == CHANCE:
        return contract.outcomes(rules, data[0], out, probabilities)
    return contract.legal(rules, data[0], seat, out)


def broken(game: Game, promise: str, position: str) -> ValueError:
    return ValueError(f"{game.spec} breaks the game contract: {promise}, in\n{position}")


class KernelChecker:
    def __init__(self, game: Game, seed: int) -> None:
        self.game, self.rng = game, np.random.default_rng(seed)
        self.data = np.zeros(1, game.state_dtype)

    def require(self, holds: object, promise: str) -> None:
        if not holds:
            raise broken(self.game, promise, self.game.text(self.data[0]))

    def play(self) -> None:
        game, returns = self.game, np.zeros(self.game.num_players)
        turn, moves = _advance(game.rules, self.data, TERMINAL, 0, returns), 0
        while turn != TERMINAL:
            self.require(
                EVERYONE <= turn < game.num_players, f"turn() gave {turn}, which is no seat"
            )
            self.require(
                turn != EVERYONE or game.simultaneous, "EVERYONE needs simultaneous = True"
            )
            moves += turn != CHANCE
            self.require(moves <= game.max_length, "a game is longer than max_length")
            seats = range(game.num_players) if turn == EVERYONE else [turn]
            value = sum(share_of_move(turn, seat, self.choose(seat)) for seat in seats)
            turn = _advance(game.rules, self.data, turn, value, returns)
        span = game.max_return - game.min_return
        self.require(abs(returns.sum()) <= 1e-9 * span, f"the returns {returns} do not sum to zero")
        inside = game.min_return <= returns.min() and returns.max() <= game.max_return
        self.require(inside, f"the returns {returns} lie outside min_return and max_return")

    def choose(self, seat: int) -> int:
        out, probabilities = np.zeros(MAX_ACTIONS, np.int64), np.zeros(MAX_ACTIONS)
        count = _choices(self.game.rules, self.data, seat, out, probabilities)
        self.require(1 <= count <= MAX_ACTIONS, f"there are {count} actions or outcomes")
        out = out[:count]
        if seat == CHANCE:
            total = probabilities[:count].sum()
            self.require(math.isclose(total, 1), f"chance's probabilities sum to {total}")
            self.require(min(out.min(), probabilities.min()) >= 0, "chance has a negative number")
        else:
            ordered = out[0] >= 0 and out[-1] < self.game.num_actions and (np.diff(out) > 0).all()
            self.require(
                ordered, f"the legal actions {out} do not rise from 0 to below num_actions"
            )
            self.check_view(seat)
        return int(self.rng.choice(out))

    def check_view(self, seat: int) -> None:
        try:
            seen = observation_of(self.game, self.data, seat)
        except IndexError:
            self.require(False, "observe() went out of bounds; is observation_shape too small?")
        self.require(0 <= seen.min() <= seen.max() <= 1, "an observation lies outside 0 to 1")
        view = View(self.game, self.data, seat, ())
        self.require(
            np.array_equal(view.observation, seen), "observe() shows what conceal() erases"
        )
        other = view.sample_state(int(self.rng.integers(2**32))).view(seat)
        self.require(other.key == view.key, "resample() changes what the seat knows")


@functools.lru_cache(maxsize=64)
def check_kernels(game: Game) -> None:
    """The short check that every outside game gets when it is loaded."""
    checker = KernelChecker(game, seed=0)
    for _ in range(_GAMES):
        checker.play()
