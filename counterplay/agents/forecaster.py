"""`forecaster`: a strong player of repeated rock-paper-scissors.

Some 200 *experts* each guess a next move from the rounds so far: the opponent's, or our own, which
an opponent may be guessing too. Several *mixers* learn, by logistic regression at different speeds,
how each guess relates to what the opponent then does. *Scorers* instead follow whichever expert has
won most of late. A last mixer weighs all of those, and we play what beats its forecast.

A guess is three numbers that sum to 0, one for each move. Each move beats the one before it.
"""

import itertools
from typing import Any

import numpy as np

from counterplay.agents.rps import require_three_moves
from counterplay.core.agent import Agent
from counterplay.core.game import Game
from counterplay.core.view import View
from counterplay.envs.rps import MAX_ROUNDS
from counterplay.kernels.jit import Array, Record, kernel
from counterplay.kernels.memory import scratch

_MOVES = 3
_OURS, _THEIRS, _BOTH, _CLOCK = range(4)  # the first two are players; all are ways to see the past
_ORDERS = 4  # a context has up to one less than so many rounds
_CONTEXTS = (_MOVES * _MOVES) ** (_ORDERS - 1)
_LAGS = 4

# A counter counts a player's moves apart for each *context*, which is what it sees of the last
# rounds. A relative one counts all moves from that player's last, so "once more" is one habit.
_COUNTERS = np.array(
    [
        (player, sees, order, is_relative, fading)
        for player, is_relative, fading in itertools.product((_OURS, _THEIRS), (0, 1), (1, 0.85))
        for sees, order in [(_BOTH, 0), (_CLOCK, 2), *itertools.product(range(3), range(1, 4))]
    ],
    [("player", "i8"), ("sees", "i8"), ("order", "i8"), ("is_relative", "i8"), ("fading", "f8")],
)
_EXPERTS = 2 * len(_COUNTERS) + 2 * (_CLOCK + _LAGS)
_RATES = np.array([0.1, 0.02, 0.005])  # of the mixers
_FADINGS = np.array([0.7, 0.9, 0.97, 1.0])  # of the scorers
_VOICES = len(_RATES) + len(_FADINGS)  # that the last mixer hears
_LAST_RATE = 0.02
_FIRST_SAY = 0.3, 1, 3  # of each mixer in the last one; a slower one speaks more softly
_SHRINKING = 0.03  # of a mixer's weights in each round, as a share of its rate
_RECENT = 0.98  # the fading of our own score,
_WORST = -12.0  # below which we play at random, since we are being predicted
_GREED = 100  # how strongly we prefer the move with the best forecast

_MIND = np.dtype(
    [
        ("rounds", "i8"),  # that it has learned from
        ("score", "f8"),
        ("played", "i8", (MAX_ROUNDS, 2)),  # [round, player]
        ("counts", "f4", (len(_COUNTERS), _CONTEXTS, _MOVES)),
        ("matches", "i8", (_CLOCK, MAX_ROUNDS + 1)),  # [sees, round]: see `_recall`
        ("guesses", "f8", (_EXPERTS, _MOVES)),
        ("weights", "f8", (len(_RATES), _EXPERTS, _MOVES)),  # [mixer, expert, shift]
        ("forecasts", "f8", (len(_RATES), _MOVES)),
        ("scores", "f8", (len(_FADINGS), _EXPERTS, _MOVES)),  # [scorer, expert, shift]
        ("voices", "f8", (_VOICES, _MOVES)),
        ("last_weights", "f8", (_VOICES, _MOVES)),
        ("forecast", "f8", (_MOVES,)),
        ("policy", "f8", (_MOVES,)),
    ],
    align=True,
)


# The experts


@kernel(inline=True)
def _seen(mind: Record, sees: int, past: int, base: int) -> int:
    """A round as one number, with its moves counted from `base`."""
    ours = (mind.played[past, _OURS] + _MOVES - base) % _MOVES
    theirs = (mind.played[past, _THEIRS] + _MOVES - base) % _MOVES
    if sees == _BOTH:
        return int(_MOVES * ours + theirs)
    return int(ours if sees == _OURS else theirs)


@kernel
def _context(mind: Record, counter: Record) -> tuple[int, int]:
    """The counter's context for the next round, and the move from which it counts."""
    now = mind.rounds
    base = mind.played[now - 1, counter.player] if now and counter.is_relative else 0
    if counter.sees == _CLOCK:
        return now % counter.order, base
    context = 0
    for past in range(max(now - counter.order, 0), now):
        context = _MOVES * _MOVES * context + _seen(mind, counter.sees, past, base)
    return context, base


@kernel(inline=True)
def _guess_move(guess: Array, move: int) -> None:
    for other in range(_MOVES):
        guess[other] = (other == move) - 1 / _MOVES


@kernel
def _guess_by_counts(counts: Array, base: int, soft: Array, sharp: Array) -> None:
    """One guess follows the counts, and the other names the most frequent moves."""
    total = counts[0] + counts[1] + counts[2]
    most = max(counts[0], counts[1], counts[2])
    ties = (counts[0] == most) + (counts[1] == most) + (counts[2] == most)
    for move in range(_MOVES):
        soft[(move + base) % _MOVES] = (counts[move] - total / _MOVES) / (total + 1)
        sharp[(move + base) % _MOVES] = (counts[move] == most) / ties - 1 / _MOVES


@kernel
def _recall(mind: Record, sees: int) -> int:
    """The earlier round whose past was like the present's for longest, or -1.

    `matches[sees, round]` is for how many rounds that was so.
    """
    matches = mind.matches[sees]
    latest = _seen(mind, sees, mind.rounds - 1, 0)
    best = 0  # which never has a match
    for past in range(mind.rounds - 1, 0, -1):
        matches[past] = matches[past - 1] + 1 if _seen(mind, sees, past - 1, 0) == latest else 0
        if matches[past] > matches[best]:
            best = past
    return best or -1


@kernel
def _consult(mind: Record) -> None:
    """Fill in the experts' guesses at the next round."""
    guesses = mind.guesses
    guesses[:] = 0
    for number, counter in enumerate(_COUNTERS):
        context, base = _context(mind, counter)
        _guess_by_counts(
            mind.counts[number, context], base, guesses[2 * number], guesses[2 * number + 1]
        )

    # The others expect an earlier round again: one with a like past, or one of the latest.
    for way in range(_CLOCK + _LAGS):
        past = _recall(mind, way) if way < _CLOCK else mind.rounds - 1 - (way - _CLOCK)
        for player in range(2 if past >= 0 else 0):
            _guess_move(guesses[2 * (len(_COUNTERS) + way) + player], mind.played[past, player])


# Mixing


@kernel(inline=True)
def _softmax(logits: Array, out: Array) -> None:
    most = max(logits[0], logits[1], logits[2])
    for move in range(_MOVES):
        out[move] = np.exp(logits[move] - most)
    total = out[0] + out[1] + out[2]
    for move in range(_MOVES):
        out[move] /= total


@kernel(inline=True)
def _shifted(guesses: Array, expert: int, move: int, shift: int) -> float:
    """What an expert says of a move, if the truth is `shift` moves on from its guess."""
    return float(guesses[expert, (move + _MOVES - shift) % _MOVES])


@kernel
def _mix(weights: Array, guesses: Array, forecast: Array) -> None:
    logits = scratch(_MOVES, np.float64)
    logits[:] = 0
    for expert in range(len(guesses)):
        for shift in range(_MOVES):
            for move in range(_MOVES):
                logits[move] += weights[expert, shift] * _shifted(guesses, expert, move, shift)
    _softmax(logits, forecast)


@kernel
def _correct(weights: Array, guesses: Array, forecast: Array, truth: int, rate: float) -> None:
    """A step of gradient descent on the forecast's log loss."""
    for expert in range(len(guesses)):
        for shift in range(_MOVES):
            slope = -_SHRINKING * weights[expert, shift]
            for move in range(_MOVES):
                error = (move == truth) - forecast[move]
                slope += error * _shifted(guesses, expert, move, shift)
            weights[expert, shift] += rate * slope


@kernel
def _follow_best(scores: Array, guesses: Array, voice: Array) -> None:
    best, shift = divmod(int(scores.argmax()), _MOVES)
    for move in range(_MOVES):
        voice[move] = _shifted(guesses, best, move, shift)


@kernel
def _keep_score(scores: Array, guesses: Array, truth: int, fading: float) -> None:
    """Beating a guess wins if it is right, and loses if the truth is two moves on from it."""
    for expert in range(len(guesses)):
        for shift in range(_MOVES):
            won = _shifted(guesses, expert, truth, shift)
            lost = _shifted(guesses, expert, truth + 1, shift)
            scores[expert, shift] = fading * scores[expert, shift] + won - lost


# A round


@kernel
def _think(mind: Record) -> None:
    _consult(mind)
    for mixer in range(len(_RATES)):
        _mix(mind.weights[mixer], mind.guesses, mind.forecasts[mixer])
        for move in range(_MOVES):
            mind.voices[mixer, move] = mind.forecasts[mixer, move] - 1 / _MOVES
    for scorer in range(len(_FADINGS)):
        _follow_best(mind.scores[scorer], mind.guesses, mind.voices[len(_RATES) + scorer])
    _mix(mind.last_weights, mind.voices, mind.forecast)

    gains = scratch(_MOVES, np.float64)
    greed = _GREED if mind.score > _WORST else 0
    for move in range(_MOVES):
        beaten = mind.forecast[(move + 2) % _MOVES]
        gains[move] = greed * (beaten - mind.forecast[(move + 1) % _MOVES])
    _softmax(gains, mind.policy)


@kernel
def _learn(mind: Record, ours: int, theirs: int) -> None:
    _correct(mind.last_weights, mind.voices, mind.forecast, theirs, _LAST_RATE)
    for mixer, rate in enumerate(_RATES):
        _correct(mind.weights[mixer], mind.guesses, mind.forecasts[mixer], theirs, rate)
    for scorer, fading in enumerate(_FADINGS):
        _keep_score(mind.scores[scorer], mind.guesses, theirs, fading)
    for number, counter in enumerate(_COUNTERS):
        context, base = _context(mind, counter)
        counts = mind.counts[number, context]
        for move in range(_MOVES):
            counts[move] *= counter.fading
        counts[((theirs if counter.player == _THEIRS else ours) + _MOVES - base) % _MOVES] += 1

    mind.score = _RECENT * mind.score + (ours - theirs + 4) % _MOVES - 1
    mind.played[mind.rounds, _OURS] = ours
    mind.played[mind.rounds, _THEIRS] = theirs
    mind.rounds += 1


@kernel
def _catch_up(minds: Array, played: Array) -> bool:
    """Learn from the new rounds of `played[round, player]`. False if it has seen other ones."""
    mind = minds[0]
    if mind.rounds > len(played):
        return False
    for past in range(mind.rounds):
        if mind.played[past, 0] != played[past, 0] or mind.played[past, 1] != played[past, 1]:
            return False
    for past in range(mind.rounds, len(played)):
        _learn(mind, played[past, _OURS], played[past, _THEIRS])
        _think(mind)
    return True


def _new_mind() -> Array:
    mind = np.zeros(1, _MIND)
    mind["last_weights"][0, : len(_RATES), 0] = _FIRST_SAY
    for name in "forecasts", "forecast", "policy":
        mind[name] = 1 / _MOVES
    return mind


class Forecaster(Agent):
    """Rock-paper-scissors: forecasts the other's move from many kinds of pattern at once.

    Args:
        game: Rock-paper-scissors of several rounds.

    Example:
        >>> cp.match("rps:rounds=100", ["forecaster", "predictor"], games=10).mean[0] > 0
        True
    """

    def __init__(self, game: Game) -> None:
        super().__init__(require_three_moves("forecaster", game))
        self._minds: dict[int, Array] = {}  # by seat; they only save going through all rounds

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_minds": {}}

    def warm_up(self) -> None:
        super().warm_up()
        _catch_up(_new_mind(), np.zeros((0, 2), np.int64))

    def policy(self, view: View) -> Array:
        self.check(view)
        state = view.data()[0]
        played = state["played"][: state["round"], [view.seat, 1 - view.seat]].astype("i8", "C")
        while view.seat not in self._minds or not _catch_up(self._minds[view.seat], played):
            self._minds[view.seat] = _new_mind()
        return self._minds[view.seat]["policy"][0].copy()
