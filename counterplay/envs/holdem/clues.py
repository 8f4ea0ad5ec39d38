"""What a network would take long to learn from hold'em's cards and amounts."""

import numpy as np

from counterplay.envs.holdem import observation
from counterplay.envs.holdem.betting import RAISE, HoldemRules
from counterplay.envs.holdem.cards import BOARD_SIZES, DECK, set_of
from counterplay.envs.holdem.equities import against_random_hands
from counterplay.kernels.bits import popcount
from counterplay.kernels.hashing import combine
from counterplay.kernels.jit import Array, kernel
from counterplay.kernels.memory import scratch

_SAMPLES = 100  # deals, from which an equity is estimated
_EQUITY_STEPS = np.array([0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9])
_STEEPNESS = 10  # of a clue that says on which side of such a step the equity lies
_LEAST_SHARE = 0.001  # of a stack; it keeps the logarithm of no chips finite


@kernel
def equity_seen(rules: HoldemRules, seen: Array, opponents: int, samples: int) -> float:
    """That of an observation's hand against so many random ones. It depends on the cards alone."""
    # The observation begins with a plane of cards for the hand, flop, turn and river.
    hand = board = 0
    for card in range(DECK):  # multiplying by a test spares the hot loop a branch
        on_board = seen[DECK + card] + seen[2 * DECK + card] + seen[3 * DECK + card]
        hand |= set_of(card) * (seen[card] > 0)
        board |= set_of(card) * (on_board > 0)
    to_come = BOARD_SIZES[rules.rounds - 1] - popcount(board)
    if popcount(hand) != 2 or to_come < 0 or hand & board:
        raise ValueError("an observation does not hold the cards of a hand of hold'em")
    stream = scratch(1, np.uint64)
    stream[0] = combine(combine(0, hand), board)
    return against_random_hands(hand, board, to_come, opponents, samples, stream)


@kernel
def _write_equities(rules: HoldemRules, observations: Array, out: Array) -> None:
    for row, seen in enumerate(observations):
        is_blank = not seen[:DECK].any()  # as when a new network is tried out
        out[row] = 0 if is_blank else equity_seen(rules, seen, 1, _SAMPLES)


def of_positions(rules: HoldemRules, observations: Array) -> Array:
    """[observation, number]: the hand's equity against a random one, and the betting in short."""
    count = len(observations)
    shape = count, observation.size(rules)
    observations = np.ascontiguousarray(observations, np.float32).reshape(shape)
    equities = np.empty(count, np.float32)
    _write_equities(rules, observations, equities)

    seats_at = observation.SEAT + rules.players
    betting_at = seats_at + observation.SEAT_WIDTH * rules.players
    by_round = observations[:, betting_at:].reshape(
        count, rules.rounds, rules.slots, observation.ACTION_WIDTH
    )
    parts = [
        np.tanh(_STEEPNESS * (equities[:, None] - _EQUITY_STEPS)),
        observations[:, observation.ROUND : seats_at],  # the round, the odds and the seat
        np.log10(observations[:, seats_at:betting_at] + _LEAST_SHARE) / 2 + 1,  # everyone's chips
        np.einsum("ors->or", by_round[..., RAISE]),  # the raises of each round
    ]
    return np.concatenate(parts, axis=1, dtype=np.float32)
