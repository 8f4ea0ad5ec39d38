"""The public tree of a hand's betting, with a menu of sizes in place of every amount."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from counterplay.core.contract import MAX_PLAYERS, TERMINAL
from counterplay.core.state import Move
from counterplay.envs.holdem import betting
from counterplay.envs.holdem import rules as holdem
from counterplay.envs.holdem.betting import CALL, EXACT, FOLD, MAX_SIZES, ROUNDS, HoldemRules
from counterplay.envs.holdem.game import Holdem
from counterplay.kernels.jit import Array, Record, kernel
from counterplay.kernels.memory import copy_record

ALL_IN = math.inf  # as a share of the pot
LEAF = -4  # as a node's seat: the hand goes on, but the tree does not
MAX_NODES = 20_000_000
MAX_CHILDREN = MAX_SIZES + 4  # with fold, call, all-in, and a size from the path
MAX_DEPTH = 200
_MENU_SIZES = MAX_SIZES + 1  # with all-in
_NO_SIZE = -1.0  # fills up a menu
_TOO_BIG = -1  # in place of a tree's number of nodes
_NO_EXTRA = -1  # in place of the path's next action
_ANY_CARDS = np.arange(2 * MAX_PLAYERS + 5)  # two for each seat and a board; betting ignores them

# A parent comes before its children, which are side by side: fold, call, then rising raises.
NODE = np.dtype(
    [
        ("first", "i4"),  # child
        ("row", "i4"),  # for its owner's tables
        ("count", "i1"),  # of children
        ("seat", "i1"),  # to act, or TERMINAL or LEAF
        ("round", "i1"),
        ("folded", "i1"),  # a bit for each seat
        ("parent", "i4"),
        ("action", "i8"),  # that leads here: FOLD, CALL or EXACT + an amount
        ("share", "f4"),  # of the pot, by which that action raises
        ("all_in", "?"),  # whether it leaves the raiser no chips
        ("pot", "i8"),
        ("spent", "i8", (MAX_PLAYERS,)),
    ],
    align=True,
)


class Menu(NamedTuple):
    """The sizes of bets and raises. Both arrays are [round, seat, whether a raise, place]."""

    shares: Array  # of the pot
    multiples: Array  # of the bet that is raised
    cap: int  # after so many in a round, only the greatest size is left
    callers: int  # nobody who could raise calls a bet that so many have made or matched
    limps: bool  # whether others than the small blind may call the big blind
    one_round: bool  # whether the tree ends in leaves where the next round would begin
    most: float  # the greatest share of the pot by which anyone raises, even if all-in

    def allow(self, where: Any, shares: Sequence[float], multiples: Sequence[float] = ()) -> None:
        """Make these the sizes at `[round, seat, whether it is a raise]`, which may hold slices."""
        if len({*shares}) + len({*multiples}) > _MENU_SIZES:
            raise ValueError(f"a menu has at most {_MENU_SIZES} sizes")
        for table, sizes in (self.shares, {*shares}), (self.multiples, {*multiples}):
            table[where] = [*sizes] + [_NO_SIZE] * (_MENU_SIZES - len(sizes))


def menu_of(
    bets: Sequence[float],
    raises: Sequence[float] | None = None,
    *,
    cap: int = MAX_DEPTH,
    callers: int = MAX_PLAYERS,
    limps: bool = True,
    one_round: bool = False,
    most: float = math.inf,
) -> Menu:
    """One with the same shares everywhere. Raises have the sizes of bets, unless they are given."""
    shares, multiples = np.empty((2, ROUNDS, MAX_PLAYERS, 2, _MENU_SIZES))
    menu = Menu(shares, multiples, cap, callers, limps, one_round, float(most))
    menu.allow(np.s_[:, :, 0], bets)
    menu.allow(np.s_[:, :, 1], bets if raises is None else raises)
    return menu


@kernel(inline=True)
def share_of(state: Record, seat: int, amount: int) -> float:
    """The share of the pot by which a raise to this amount raises."""
    return float((amount - state.stake) / betting.pot_after_call(state, seat))


@kernel(inline=True)
def amount_of(rules: HoldemRules, state: Record, seat: int, share: float) -> int:
    """The legal amount to raise to that is nearest to this share of the pot."""
    if share == ALL_IN:
        _, most = betting.raise_bounds(rules, state, seat)
        return most
    return betting.raise_by_share(rules, state, seat, share)


@kernel
def _may_call(rules: HoldemRules, menu: Menu, state: Record, seat: int) -> bool:
    """Whether the menu lets a seat call, if it could raise instead."""
    is_limp = state.round == 0 and state.raises == 1  # the bet is still the big blind
    if is_limp and not menu.limps:
        return bool(state.bet[seat])
    matched = 0
    for other in range(rules.players):
        if state.bet[other] == state.stake:
            matched += 1
    return matched < menu.callers


@kernel
def _share_at_risk(rules: HoldemRules, state: Record, amount: int) -> float:
    """That of a raise to this amount, as far as anyone can call it."""
    most = 0
    for other in range(rules.players):
        if other != state.turn and not state.folded >> other & 1:
            most = max(most, state.bet[other] + state.left[other])
    return share_of(state, state.turn, min(amount, most))


@kernel
def _list_actions(
    rules: HoldemRules, menu: Menu, state: Record, on_path: bool, extra: int, actions: Array
) -> int:
    """Write the actions of a node's children, and return their number.

    If `extra` is a raise that the menu lacks, it takes its place among the rising sizes.
    """
    seat = state.turn
    count = 0
    owes = betting.owed(state, seat) > 0
    if owes or extra == FOLD:
        count = _append(actions, count, FOLD)
    may_raise = betting.bar_to_raising(rules, state, seat) == betting.MAY_RAISE
    if on_path or not (owes and may_raise) or _may_call(rules, menu, state, seat):
        count = _append(actions, count, CALL)
    if not may_raise:
        return count

    first_raise = count
    where = state.round, seat, min(state.raises, 1)
    for share in menu.shares[where]:
        if share != _NO_SIZE:
            count = _insert(actions, count, EXACT + amount_of(rules, state, seat, share))
    least, most = betting.raise_bounds(rules, state, seat)
    for multiple in menu.multiples[where]:
        if multiple != _NO_SIZE:
            amount = min(max(int(multiple * state.stake + 0.5), least), most)
            count = _insert(actions, count, EXACT + amount)
    if state.raises >= menu.cap and count > first_raise:
        count = _append(actions, first_raise, actions[count - 1])
    fewest = first_raise + 1 if state.raises == 0 else first_raise  # a bet is always left
    while count > fewest and _share_at_risk(rules, state, actions[count - 1] - EXACT) > menu.most:
        count -= 1
    if extra > EXACT:
        count = _insert(actions, count, extra)
    return count


@kernel
def _insert(actions: Array, count: int, action: int) -> int:
    """Among rising actions, unless it is there already: several sizes may come to one amount."""
    for present in actions[:count]:
        if present == action:
            return count
    place = count
    while place > 0 and actions[place - 1] > action:
        actions[place] = actions[place - 1]
        place -= 1
    actions[place] = action
    return count + 1


@kernel(inline=True)
def _append(actions: Array, count: int, action: int) -> int:
    actions[count] = action
    return count + 1


@kernel
def _describe(node: Record, state: Record, seat: int) -> None:
    node.seat = seat
    node.round = state.round
    node.folded = state.folded
    node.pot = state.pot
    for other in range(MAX_PLAYERS):
        node.spent[other] = state.spent[other]


_FRAME = np.dtype(  # a node on the way from the root to the present one
    [
        ("first", "i8"),  # child
        ("count", "i8"),  # of children
        ("choice", "i8"),  # the next of them to visit
        ("node", "i8"),
        ("on_path", "i8"),  # whether the path leads through it
        ("actions", "i8", (MAX_CHILDREN,)),
    ]
)


@kernel
def _grow(
    rules: HoldemRules, menu: Menu, path: Array, stack: Array, frames: Array, nodes: Array
) -> int:
    """Walk the tree from `stack[0]` and count its nodes; write them too, if `nodes` has any."""
    total = 1
    depth = 0
    node = 0
    on_path = menu.one_round
    while total <= MAX_NODES and depth < MAX_DEPTH:
        # Open the node, and number its children.
        state = stack[depth]
        frame = frames[depth]
        is_cut = menu.one_round and state.round > stack[0].round and state.turn != TERMINAL
        frame.node = node
        frame.first = total
        frame.count = 0
        frame.choice = 0
        frame.on_path = on_path
        if state.turn != TERMINAL and not is_cut:
            extra = path[depth] if on_path and depth < len(path) else _NO_EXTRA
            frame.count = _list_actions(rules, menu, state, on_path, extra, frame.actions)
            total += frame.count
        if len(nodes):
            _describe(nodes[node], state, LEAF if is_cut else state.turn)
            nodes[node].first = frame.first
            nodes[node].count = frame.count

        # Go up past the nodes whose children have all been visited.
        while frames[depth].choice == frames[depth].count:
            depth -= 1
            if depth < 0:
                return total

        # Go down to the next child.
        state = stack[depth]
        frame = frames[depth]
        node = frame.first + frame.choice
        action = frame.actions[frame.choice]
        on_path = bool(frame.on_path) and depth < len(path) and path[depth] == action
        frame.choice += 1
        depth += 1
        copy_record(stack[depth], state)
        holdem.apply(rules, stack[depth], action)
        holdem.deal_any(rules, stack[depth])
        if len(nodes):
            nodes[node].parent = frame.node
            nodes[node].action = action
            if action >= EXACT:
                nodes[node].share = share_of(state, state.turn, action - EXACT)
                nodes[node].all_in = stack[depth].left[state.turn] == 0
    return _TOO_BIG


def betting_tree(rules: HoldemRules, state: Array, menu: Menu, path: Sequence[int] = ()) -> Array:
    """The nodes from a state on.

    A tree of one round has the actions of `path`, as a `Line` has them, and may call all along it.
    """
    stack = np.zeros(MAX_DEPTH + 1, state.dtype)
    stack[0] = state[0]
    stack["cards"] = _ANY_CARDS
    stack["unseen"] = 0
    frames = np.zeros(len(stack), _FRAME)
    actions = np.array(path, np.int64)

    # One walk counts the nodes, and a second writes them.
    count = _grow(rules, menu, actions, stack, frames, np.zeros(0, NODE))
    if count == _TOO_BIG:
        raise ValueError(
            f"the betting has over {MAX_NODES:,} nodes, or lines of over {MAX_DEPTH} actions; "
            "use fewer or greater sizes, or smaller stacks"
        )
    nodes = np.zeros(count, NODE)
    _grow(rules, menu, actions, stack, frames, nodes)
    return nodes


@kernel
def _replay(rules: HoldemRules, states: Array, actions: Array) -> None:
    """Write the state before each action and after the last, and make each raise an exact one."""
    holdem.start(rules, states[0])
    holdem.deal_any(rules, states[0])
    for index, action in enumerate(actions):
        state = states[index]
        if action >= betting.RAISE:
            actions[index] = EXACT + betting.raise_of(rules, state, state.turn, action)
        copy_record(states[index + 1], state)
        holdem.apply(rules, states[index + 1], action)
        holdem.deal_any(rules, states[index + 1])


class Line(NamedTuple):
    """The betting of a hand so far. The cards in its states are not the hand's."""

    states: Array  # before each action, and last the present one
    actions: Array  # FOLD, CALL or EXACT + an amount


def line_of(game: Holdem, played: Sequence[Move] | Array = ()) -> Line:
    """The line of a hand in which these moves have been played."""
    states = np.zeros(len(played) + 1, game.state_dtype)
    actions = np.array(played, np.int64).ravel()
    game.call(_replay, states, actions)
    return Line(states, actions)


@kernel(inline=True)
def child_by(nodes: Array, node: int, action: int) -> int:
    """The child to which exactly this action leads, or -1."""
    for child in range(nodes[node].first, nodes[node].first + nodes[node].count):
        if nodes[child].action == action:
            return child
    return -1


@kernel
def nearest_action(rules: HoldemRules, state: Record, action: int) -> int:
    """The legal numbered action that is most like this one, for the seat to move."""
    seat = state.turn
    if action < betting.RAISE:
        return action if betting.owed(state, seat) else CALL
    if betting.bar_to_raising(rules, state, seat) != betting.MAY_RAISE:
        return CALL
    wanted = betting.raise_of(rules, state, seat, action)
    _, all_in = betting.raise_bounds(rules, state, seat)
    best = betting.RAISE + rules.sizes  # the last action, which is always legal here
    for other in range(best - 1, betting.RAISE - 1, -1):
        amount = betting.raise_of(rules, state, seat, other)
        is_nearer = abs(amount - wanted) <= abs(betting.raise_of(rules, state, seat, best) - wanted)
        if is_nearer and amount < all_in:
            best = other
    return best
