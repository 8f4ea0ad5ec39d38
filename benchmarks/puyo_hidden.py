"""What seeing the opponent is worth in Puyo: the shipped network against a copy that cannot.

The copy sees the opponent's pairs, nuisance and wait, but none of its coloured puyos. It starts
from the shipped weights, and is trained in that state until it has adapted.
"""

import argparse
from pathlib import Path
from unittest import mock

import numpy as np

import counterplay as cp
from benchmarks.strength import record, row, share_of, share_text
from counterplay.core.contract import implements
from counterplay.core.encoding import AS_IT_IS
from counterplay.envs.puyo import description
from counterplay.envs.puyo import field as fields
from counterplay.envs.puyo.game import Puyo
from counterplay.envs.puyo.rules import PuyoRules
from counterplay.kernels.jit import Array, Record
from counterplay.learn.alphazero import selfplay

SEED = 2026
TRAINING = {"rate": 0.002, "search_value": 0.5, "value_weight": 12, "passes": 2, "workers": 1}
_MARK = -1  # the place in `pairs` that no game reaches; it holds 1 + the seat that is hidden


@cp.contract.configure(bounds_checks=False, guards=False)
class HiddenRules(PuyoRules):
    """In a search the hidden seat goes on placing puyos, which the network is not shown either."""


@cp.kernel
def _keep_only_nuisance(planes: Array) -> None:
    field = fields.load(planes)
    fields.store(planes, fields.without(field, field.coloured))


@implements(HiddenRules)
def describe(rules: HiddenRules, state: Record, seat: int, action: int, words: Array) -> None:
    field = fields.load(state.field[seat])
    if action == AS_IT_IS and state.pairs[_MARK] == 1 + seat:
        _keep_only_nuisance(state.field[seat])
    description.describe(rules, state, seat, action, words)
    fields.store(state.field[seat], field)


def hide_opponents(states: Array, seats: Array) -> None:
    for state, seat in zip(states, seats, strict=True):
        _keep_only_nuisance(state["field"][1 - seat])
        state["pairs"][_MARK] = 2 - seat


def hidden_game(game: cp.Game) -> cp.Game:
    hidden = Puyo(**game.options)
    hidden.rules = HiddenRules(*game.rules)
    return hidden


def train_on(game: cp.Game, out: Path, minutes: float) -> Path:
    options = TRAINING | {"minutes": minutes, "resume": out.exists(), "check_games": 2}
    return Path(str(cp.train(game, out=out, start="shipped", **options)))


def train_unseeing(game: cp.Game, out: Path, minutes: float) -> Path:
    decide = selfplay._Table._decide

    def decide_unseeing(
        table: selfplay._Table, states: Array, seats: Array, *rest: Array
    ) -> object:
        hide_opponents(states, seats)  # in place, so that this is also what it learns from
        return decide(table, states, seats, *rest)

    with mock.patch.object(selfplay._Table, "_decide", decide_unseeing):
        return train_on(hidden_game(game), out, minutes)


class Unseeing(cp.Agent):
    def __init__(self, path: Path, game: cp.Game, simulations: int) -> None:
        super().__init__(game)
        self._inner = cp.agent(path, hidden_game(game), simulations=simulations)

    def reset(self, seed: int | None = None) -> None:
        super().reset(seed)
        self._inner.reset(seed)

    def policy(self, view: cp.View) -> Array:
        data = view.data()
        hide_opponents(data, np.array([view.seat]))
        return self._inner.policy(cp.View(self._inner.game, data, view.seat, view.played))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the copies' runs")
    parser.add_argument("--games", nargs="+", default=["puyo", "puyo:offset=true"])
    parser.add_argument("--minutes", type=float, default=4, help="of each copy's training")
    parser.add_argument("--control", action="store_true", help="train a copy that still sees")
    arguments = parser.parse_args()
    train, load = (train_on, cp.agent) if arguments.control else (train_unseeing, Unseeing)
    print(row("game", "simulations", "won / drawn / lost", "the shipped network's score"))
    print(row(*["---"] * 4))
    for game in map(cp.load, arguments.games):
        out = arguments.folder / train.__name__ / game.spec.replace(":", "-")
        path = train(game, out, arguments.minutes)
        for simulations, games in (32, 1000), (400, 400):
            pair = [
                f"alphazero:version=2,simulations={simulations}",
                load(path, game, simulations=simulations),
            ]
            result = cp.match(game, pair, games, SEED)
            cells = simulations, record(result), share_text(share_of(result))
            print(row(f"`{game.spec}`", *cells), flush=True)


if __name__ == "__main__":
    main()
