"""Ranges in the usual text, such as `QQ+,AKs,A5s:0.5`, as a weight for each of the 1,326 hands."""

import re

import numpy as np

from counterplay.core.errors import brief
from counterplay.core.jit import Array
from counterplay.envs.holdem.cards import HAND_CARDS, HANDS, RANKS, hand_of, parse_hand

MAX_CHARACTERS = 100_000
_LOW, _HIGH = (HAND_CARDS >> 2).T
_SUITED = HAND_CARDS[:, 0] & 3 == HAND_CARDS[:, 1] & 3
#: [hand]: row * 13 + column in the usual grid, with aces first and suited hands above the pairs.
CLASS_OF_HAND = np.where(_SUITED, 13 * (12 - _HIGH) + 12 - _LOW, 13 * (12 - _LOW) + 12 - _HIGH)
CLASSES = 169

_CLASS = f"([{RANKS}])([{RANKS}])([SO]?)"
_FORMS = "AA, AKs, AKo, AK, AsKd, QQ+, ATs+, 99-66, A5s-A2s, 98s-54s or any, with :0.5 for a weight"


def class_name(number: int) -> str:
    row, column = divmod(number, 13)
    suffix = "" if row == column else "s" if row < column else "o"
    return RANKS[12 - min(row, column)] + RANKS[12 - max(row, column)] + suffix


def parse_range(text: str) -> Array:
    """Where items overlap, the later one gives the weight."""
    if not isinstance(text, str) or len(text) > MAX_CHARACTERS:
        raise ValueError(f"a range is text of up to {MAX_CHARACTERS:,} characters: {_FORMS}")
    weights = np.zeros(HANDS)
    for item in re.findall(r"[^\s,]+", ":".join(part.strip() for part in text.split(":"))):
        name, colon, written = item.partition(":")
        if colon and not (
            re.fullmatch(r"[0-9]+\.?[0-9]*|\.[0-9]+", written) and float(written) <= 1
        ):
            raise ValueError(f"the weight in {brief(item)} must be a number from 0 to 1")
        weights[_hands(name)] = float(written or 1)
    if not weights.any():
        raise ValueError(f"the range {brief(text)} is empty; write {_FORMS}")
    return weights


def _hands(item: str) -> Array | int:
    name = item.upper()
    if name in ("ANY", "RANDOM"):
        return np.ones(HANDS, bool)
    if re.fullmatch(f"([{RANKS}][CDHS]){{2}}", name):
        return hand_of(*parse_hand(name))
    found = re.fullmatch(rf"{_CLASS}(?:(\+)|-{_CLASS})?", name)
    if found and not (found[1] == found[2] and found[3]) and found[7] in (None, found[3]):
        low, high = last_low, last_high = sorted(map(RANKS.index, found.group(1, 2)))
        if found[4] and low + 1 == high < 12:
            raise ValueError(
                f"in a range, tools differ on what {item} means; write {item[:-1]} alone, or "
                f"AK{item[2:-1]}-{item[:-1]}"
            )
        if found[4]:
            last_low, last_high = (12, 12) if low == high else (high - 1, high)
        elif found[5]:
            last_low, last_high = sorted(map(RANKS.index, found.group(5, 6)))
        chosen = (min(low, last_low) <= _LOW) & (max(low, last_low) >= _LOW)
        chosen &= {"S": _SUITED, "O": ~_SUITED, "": True}[found[3]]
        if last_high - last_low == high - low:  # both cards move, as in pairs and connectors
            return chosen & (high - low == _HIGH - _LOW)
        if last_high == high > max(low, last_low):
            return chosen & (high == _HIGH)
    raise ValueError(f"{brief(item)} is not part of a range; write {_FORMS}")
