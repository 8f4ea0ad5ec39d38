"""A range at a decision, averaged as a whole and by the cells of the 13x13 grid."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from counterplay.agents.holdem.spots.results import Hands
from counterplay.envs.holdem.cards import hand_of, parse_hand
from counterplay.envs.holdem.ranges import CLASS_OF_HAND, CLASSES, class_name
from counterplay.kernels.jit import Array


def summary_of(hands: Hands, met: Array) -> dict[str, Any]:
    """`met` is [hand]: the weight of the other player's hands that share no card with it."""
    numbers = {name: hand_of(*parse_hand(name)) for name in hands}
    chances = {name: hands[name]["weight"] * met[number] for name, number in numbers.items()}
    members: list[list[str]] = [[] for _ in range(CLASSES)]
    for name, number in numbers.items():
        members[CLASS_OF_HAND[number]].append(name)

    heaviest = max((hand["weight"] for hand in hands.values()), default=1)
    cells = []
    for number, size in enumerate(np.bincount(CLASS_OF_HAND).tolist()):
        cell = _mean_of(members[number], hands, chances)
        cell["present"] = cell["weight"] / (size * heaviest)
        cells.append(cell | {"name": class_name(number), "hands": members[number]})
    return {"hands": hands, "classes": cells, "range": _mean_of(list(hands), hands, chances)}


def _mean_of(names: Sequence[str], hands: Hands, chances: Mapping[str, float]) -> dict[str, Any]:
    """Values go by the chance of holding each hand, and the strategy by weight, as in `grid`."""

    def mean(figure: str) -> float | None:
        known = [name for name in names if hands[name][figure] is not None and chances[name] > 0]
        figures = [hands[name][figure] for name in known]
        weights = [chances[name] for name in known]
        return float(np.average(figures, weights=weights)) if known else None

    weights = [hands[name]["weight"] for name in names]
    found: dict[str, Any] = {"weight": sum(weights), "equity": mean("equity")}
    found["value"] = mean("value")
    strategies = [hands[name]["strategy"] for name in names if "strategy" in hands[name]]
    if strategies:
        shares = np.average([[*each.values()] for each in strategies], axis=0, weights=weights)
        found["strategy"] = dict(zip(strategies[0], shares.tolist(), strict=True))
    return found
