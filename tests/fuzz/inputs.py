"""Ways to damage an input, and to judge what comes of it."""

import contextlib
import re
import warnings
from collections import Counter

import pytest
from hypothesis import assume
from hypothesis import strategies as st

import counterplay as cp
from counterplay.core.agent import action_number
from tests.helpers import random_game

ODD_WORDS = ["", "0", "-1", "1.5", "1e400", "nan", "9" * 30, "9" * 5000, "²", "٣", "\0", "é", "x"]
ODD_WORDS += ["[]", "{}", "[[]]", "[null]", "[" * 3000, "true", "none", '"', "'", "+", "1+1+1"]
ODD_VALUES = [None, True, -1, 0, 10**30, 1.5, float("nan"), "", "x", [], [[]], ["x"], {}, {"x": 1}]
RANKS = "23456789TJQKA"
DECK = [rank + suit for rank in RANKS for suit in "cdhs"]
SEEDS = st.integers(0, 2**32)
CASES = st.sampled_from([str, str.lower, str.upper])
GAPS = st.sampled_from(["", " ", "  "])
LINE_ENDS = st.sampled_from(["\n", "\r\n", "\n\n"])

outcomes = Counter()  # of the damaged inputs of the test that is running


def damaged(*samples):
    """Twice as often garbled as mistyped."""
    kinds = st.sampled_from([garbled, garbled, mistyped])
    return kinds.flatmap(lambda kind: kind(*samples))


@st.composite
def mistyped(draw, *samples):
    """A valid text with one digit changed, which often leaves it valid."""
    sample = draw(st.sampled_from([text for text in samples if re.search("[0-9]", text)]))
    place = draw(st.sampled_from([digit.start() for digit in re.finditer("[0-9]", sample)]))
    digit = draw(st.sampled_from("0123456789".replace(sample[place], "")))
    return sample[:place] + digit + sample[place + 1 :]


@st.composite
def garbled(draw, *samples):
    """A valid text with a few of its words or marks changed, doubled or dropped."""
    sample = draw(st.sampled_from(samples))
    tokens = re.findall(r"[A-Za-z]+|[0-9]+|.", sample, re.DOTALL)
    others = st.sampled_from(tokens) | st.sampled_from(ODD_WORDS) | st.text(max_size=2)
    for _ in range(draw(st.integers(1, 3))):
        place = draw(st.integers(0, len(tokens)))
        tokens[place : place + draw(st.integers(0, 2))] = [draw(others)]
    text = "".join(tokens)
    assume(text != sample)
    return text


@st.composite
def nogo_moves(draw, size):
    """The first moves of a random game."""
    *_, end = random_game(f"nogo:size={size}", draw(SEEDS))
    return end.history[: draw(st.integers(1, len(end.history)))]


def cards(count):
    return st.lists(st.sampled_from(DECK), min_size=count, max_size=count, unique=True)


@contextlib.contextmanager
def refusing():
    """Accept an error only if one of our own `raise` statements made it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (ValueError, TypeError, OSError) as error:
        last = pytest.ExceptionInfo.from_exception(error).traceback[-1]
        if not ("counterplay" in str(last.path) and "raise " in str(last.statement)):
            raise
        outcomes["refused"] += 1
    else:
        outcomes["read"] += 1


def first_move(agent, game):
    state = cp.load(game).new_state(0)
    view = state.view(state.to_move[0])
    agent = cp.agent(agent, game)
    with contextlib.closing(agent):
        move = agent.act(view)
    try:
        state.checked_action(view.seat, action_number(state.game, move))
    except ValueError as error:
        pytest.fail(str(error))  # which `refusing` must not take for a refusal of the input
