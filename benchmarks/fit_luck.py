"""Fit the weights of AIVAT's value function for hold'em, and write them into the package.

A hand's score is linear in the weights, so least squares finds those that leave the least variance.
"""

import json
from typing import NamedTuple

import numpy as np

import counterplay as cp
from counterplay.agents.luck.holdem import HoldemEstimator
from counterplay.agents.luck.holdem_values import WEIGHTS, edges_of, stakes_of
from counterplay.kernels.jit import Array

GAMES = {"limit": ("limit-holdem", 1500), "nolimit": ("nolimit-holdem", 5000)}  # hands a rival
RIVALS = {"heeding": ("blueprint:version=1", "equity"), "blind": ("always-call", "random")}
SEED = 1000  # which no measurement uses
RIDGE = 3e-3  # as a share of each term's own variance


class Sample(NamedTuple):
    """Hands of `blueprint` against one rival."""

    scores: Array  # [hand]: with weights of 0
    terms: Array  # [hand, stake, edge]: the luck that each weight would take out


def sample_of(game: cp.Game, rival: str, hands: int) -> Sample:
    known = cp.agent("blueprint:version=1", game)
    unknown = cp.agent(rival, game)
    games: list[cp.PlayedGame] = []
    cp.match(game, [known, unknown], hands, SEED, variance="none", on_game=games.append)
    estimators = [
        HoldemEstimator(game, [known, unknown], [True, False]),
        HoldemEstimator(game, [unknown, known], [False, True]),
    ]
    scores = []
    terms = []
    for number, played in enumerate(games):
        seat = number % 2
        account = estimators[seat].accounts(played)[seat]
        stakes = stakes_of(account.outlooks)
        terms.append((stakes.T * account.factors) @ edges_of(account.outlooks))
        luck = account.luck(weights=np.zeros_like(terms[-1]))
        scores.append(played.returns[seat] - luck[seat])
    return Sample(_centred(np.array(scores)), _centred(np.array(terms)))


def _centred(by_hand: Array) -> Array:
    """Less the mean of each seat, since a match has both equally often."""
    for seat in range(2):
        by_hand[seat::2] -= by_hand[seat::2].mean(axis=0)
    return by_hand


def fitted(samples: list[Sample]) -> Array:
    """[stake, edge]. Each rival counts the same, however much its scores vary."""
    scores = np.concatenate([sample.scores / sample.scores.std() for sample in samples])
    terms = np.concatenate([sample.terms / sample.scores.std() for sample in samples])
    columns = terms.reshape(len(terms), -1)
    products = columns.T @ columns
    products += RIDGE * np.diag(products.diagonal())
    return np.linalg.solve(products, columns.T @ scores).reshape(terms.shape[1:])


def main() -> None:
    weights = {}
    for kind, (spec, hands) in GAMES.items():
        for style, rivals in RIVALS.items():
            samples = [sample_of(cp.load(spec), rival, hands) for rival in rivals]
            weights[f"{kind} {style}"] = fitted(samples).round(4).tolist()
    WEIGHTS.write_text(json.dumps(weights).replace("], ", "],\n") + "\n")


if __name__ == "__main__":
    main()
