"""Many games side by side, each in a lane: the kernels under every batched face and match.

Each seat of a lane has an owner. `run` plays a lane on, for as long as every seat to move has
answered or is played at random; the other owners are asked, and `answer` takes their actions.
An answer waits in the lane's slot, outside the state, so nobody can observe a pending move.
"""

from typing import NamedTuple

import numpy as np

from counterplay.core import contract, moves
from counterplay.core.contract import EVERYONE, MAX_PLAYERS, TERMINAL
from counterplay.core.game import Game
from counterplay.kernels import rng
from counterplay.kernels.jit import Array, Record, Rules, kernel
from counterplay.kernels.memory import flat

# Owners. Those from 0 up are agents, by their place in a list.
AT_RANDOM = -1
CALLER = -2

MOVER_UNIT = 1 << 60  # above all the bits of a move

SLOT = np.dtype(
    [
        ("chance", "u8", (1,)),  # the stream of the game's deals
        ("dice", "u8", (1,)),  # the stream that draws players' actions
        ("paid", "f8", (MAX_PLAYERS,)),  # the rewards handed out so far
        ("move", "i8"),  # the answers so far in this turn
        ("length", "i4"),  # the moves so far in this game
        ("turn", "i1"),
        ("answered", "u1"),  # a bit for each seat
        ("offenders", "u1"),  # a bit for each seat that played an illegal action
        ("owner", "i1", (MAX_PLAYERS,)),
    ],
    align=True,
)


class Lanes(NamedTuple):
    states: Array  # [lane], of the game's state_dtype
    slots: Array  # [lane], of SLOT
    history: Array  # [lane, move number]; a move that everyone made is stored as ~move
    players: int
    worst: float  # the return of a forfeit
    mover_unit: int = 0  # where moves are hidden, each is stored plus this times its seat


def new_lanes(game: Game, count: int) -> Lanes:
    return Lanes(
        states=np.zeros(count, game.state_dtype),
        slots=np.zeros(count, SLOT),
        history=np.zeros((count, game.max_length), np.int64),
        players=game.num_players,
        worst=float(game.min_return),
        mover_unit=MOVER_UNIT if game.has_hidden_moves else 0,
    )


@kernel
def restart(rules: Rules, state: Record, slot: Record) -> None:
    moves.restart(rules, state)
    slot.turn = moves.settle(rules, state, slot.chance)
    slot.paid[:] = 0
    slot.move = slot.length = slot.answered = slot.offenders = 0


@kernel(inline=True)
def movers(turn: int, players: int) -> range:
    """The seats to move. A processor guesses this loop's length better than which seat moves."""
    count = players if turn == EVERYONE else int(turn >= 0)
    first = max(turn, 0)
    return range(first, first + count)


@kernel(inline=True)
def is_asked(slot: Record, seat: int) -> bool:
    return moves.is_to_move(slot.turn, seat) and not slot.answered >> seat & 1


@kernel(inline=True)
def _take(slot: Record, seat: int, action: int) -> None:
    slot.move += moves.share_of_move(slot.turn, seat, action)
    slot.answered |= 1 << seat


@kernel(inline=True)
def answer(rules: Rules, state: Record, slot: Record, seat: int, action: int) -> None:
    """Take a seat's action. An illegal one forfeits once the whole turn is in."""
    if not moves.is_legal(rules, state, seat, action):
        slot.offenders |= 1 << seat
    _take(slot, seat, action)


@kernel(inline=True)
def run(rules: Rules, lanes: Lanes, lane: int) -> None:
    """Play on until the game ends or an owner has to be asked."""
    state = lanes.states[lane]
    slot = lanes.slots[lane]
    while slot.turn != TERMINAL:
        waiting = False
        for seat in movers(slot.turn, lanes.players):
            if is_asked(slot, seat):
                if slot.owner[seat] == AT_RANDOM:
                    _take(slot, seat, moves.random_action(rules, state, seat, slot.dice))
                else:
                    waiting = True
        if waiting:
            return
        if slot.offenders:
            slot.turn = TERMINAL
            return
        if slot.length == lanes.history.shape[1]:
            raise ValueError("a game went on for longer than its max_length")
        lanes.history[lane, slot.length] = slot.move if slot.turn >= 0 else ~slot.move
        if lanes.mover_unit and slot.turn >= 0:
            lanes.history[lane, slot.length] += slot.turn * lanes.mover_unit
        slot.length += 1
        contract.apply(rules, state, slot.move)
        slot.turn = moves.settle(rules, state, slot.chance)
        slot.move = slot.answered = 0


@kernel(inline=True)
def return_of(rules: Rules, lanes: Lanes, lane: int, seat: int) -> float:
    slot = lanes.slots[lane]
    if slot.offenders and slot.turn == TERMINAL:
        return moves.forfeit_return(slot.offenders, seat, lanes.players, lanes.worst)
    return contract.payoff(rules, lanes.states[lane], seat)


@kernel(inline=True)
def pay(rules: Rules, lanes: Lanes, lane: int, seat: int) -> float:
    """What the seat has earned since it was last paid."""
    paid = lanes.slots[lane].paid
    before = paid[seat]
    paid[seat] = return_of(rules, lanes, lane, seat)
    return paid[seat] - before


@kernel(inline=True)
def show(
    rules: Rules, state: Record, turn: int, seat: int, observation: Array, mask: Array
) -> None:
    """Overwrite an observation and a mask with the seat's."""
    flat(observation)[:] = 0
    mask[:] = 0
    contract.observe(rules, state, seat, flat(observation))
    moves.write_mask(rules, state, turn, seat, mask)


@kernel
def restart_all(rules: Rules, lanes: Lanes) -> None:
    for lane in range(len(lanes.slots)):
        restart(rules, lanes.states[lane], lanes.slots[lane])
        run(rules, lanes, lane)


@kernel
def questions(slots: Array, owner: int, out: Array) -> int:
    """Write each (lane, seat) that waits for this owner, and return how many there are."""
    count = 0
    for lane in range(len(slots)):
        slot = slots[lane]
        for seat in range(MAX_PLAYERS):
            if slot.owner[seat] == owner and is_asked(slot, seat):
                out[count, 0] = lane
                out[count, 1] = seat
                count += 1
    return count


@kernel
def show_questions(
    rules: Rules, lanes: Lanes, asked: Array, observations: Array, masks: Array
) -> None:
    for row in range(len(asked)):
        lane = asked[row, 0]
        seat = asked[row, 1]
        turn = lanes.slots[lane].turn
        show(rules, lanes.states[lane], turn, seat, observations[row], masks[row])


@kernel
def draw_actions(slots: Array, asked: Array, policies: Array, actions: Array) -> None:
    for row in range(len(asked)):
        actions[row] = rng.pick(slots[asked[row, 0]].dice, policies[row])


@kernel
def answer_questions(rules: Rules, lanes: Lanes, asked: Array, actions: Array) -> None:
    for row in range(len(asked)):
        lane = asked[row, 0]
        answer(rules, lanes.states[lane], lanes.slots[lane], asked[row, 1], actions[row])
        run(rules, lanes, lane)


@kernel
def first_refused(rules: Rules, lanes: Lanes, actions: Array, count: int, strict: bool) -> int:
    """The first lane * players + seat whose caller's action is no action, or -1.

    `actions` has a column for each seat, or one for whoever moves. If `strict`, an action must
    be legal too.
    """
    for lane in range(len(actions)):
        slot = lanes.slots[lane]
        for seat in movers(slot.turn, lanes.players):
            if is_asked(slot, seat) and slot.owner[seat] == CALLER:
                action = actions[lane, min(seat, actions.shape[1] - 1)]
                if not 0 <= action < count or (
                    strict and not moves.is_legal(rules, lanes.states[lane], seat, action)
                ):
                    return lane * lanes.players + seat
    return -1


@kernel(inline=True)
def take_callers_actions(rules: Rules, lanes: Lanes, lane: int, actions: Array) -> None:
    """Answer for the caller's seats, from actions that `first_refused` let pass, and play on."""
    slot = lanes.slots[lane]
    for seat in movers(slot.turn, lanes.players):
        if is_asked(slot, seat) and slot.owner[seat] == CALLER:
            action = actions[lane, min(seat, actions.shape[1] - 1)]
            answer(rules, lanes.states[lane], slot, seat, action)
    run(rules, lanes, lane)
