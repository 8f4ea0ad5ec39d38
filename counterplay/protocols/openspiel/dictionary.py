"""The same games, states and actions in both libraries.

Both number their seats and cards alike, and deal in the same order. Only raises differ: OpenSpiel
names a no-limit raise by the seat's chips in the whole hand, and we by those in the round.
"""

from typing import Any

import numpy as np
import pyspiel

from counterplay.core.game import Game
from counterplay.core.state import State
from counterplay.core.view import View
from counterplay.envs.holdem import betting
from counterplay.envs.holdem.betting import RAISE
from counterplay.envs.holdem.cards import BOARD_SIZES
from counterplay.envs.holdem.game import Holdem, raise_to
from counterplay.envs.poker.game import Kuhn, Leduc
from counterplay.envs.rps import CLASSIC, RockPaperScissors
from counterplay.kernels.jit import Record


def their_game(game: Game) -> Any:
    if isinstance(game, Holdem):
        return pyspiel.load_game("universal_poker", _acpc_parameters(game))
    if isinstance(game, Kuhn | Leduc):
        name = "kuhn_poker" if type(game) is Kuhn else "leduc_poker"
        return pyspiel.load_game(name, {"players": game.num_players})
    if isinstance(game, RockPaperScissors) and np.array_equal(game.rules.matrix, CLASSIC):
        if game.rules.rounds == 1:  # OpenSpiel's best response needs turns
            return pyspiel.load_game_as_turn_based("matrix_rps")
        return pyspiel.create_repeated_game("matrix_rps", {"num_repetitions": game.rules.rounds})
    raise ValueError(
        f"OpenSpiel has no {game.spec}; the bridge knows kuhn, leduc, limit-holdem, "
        "nolimit-holdem, and rps with the classic matrix"
    )


def _acpc_parameters(game: Holdem) -> dict[str, Any]:
    rules = game.rules
    seats = rules.players
    stacks = rules.stacks[:seats]
    has_short_stack = rules.limit and min(stacks) < rules.most
    if any(rules.antes) or rules.open_folds or has_short_stack or min(rules.blinds) < 0:
        raise ValueError(
            f"OpenSpiel has no {game.spec}: no antes, open folds, blinds out of turn, or stacks "
            "that can run out in limit"
        )

    def by_round(*values: int) -> str:
        return " ".join(map(str, values[: rules.rounds]))

    parameters = {
        "betting": "limit" if rules.limit else "nolimit",
        "bettingAbstraction": "fcpa" if rules.limit else "fullgame",  # each has all actions
        "numPlayers": seats,
        "numRounds": rules.rounds,
        "numRanks": 13,
        "numSuits": 4,
        "numHoleCards": 2,
        "numBoardCards": by_round(0, BOARD_SIZES[1], 1, 1),
        "blind": " ".join(map(str, rules.blinds[:seats])),
        "firstPlayer": by_round((rules.last_blind + 1) % seats + 1, 1, 1, 1),
    }
    if not rules.limit:
        return parameters | {"stack": " ".join(map(str, stacks))}
    bets = by_round(rules.small_bet, rules.small_bet, rules.big_bet, rules.big_bet)
    most = betting.LIMIT_BETS
    return parameters | {"raiseSize": bets, "maxRaises": by_round(most - 1, most, most, most)}


def require_same(game: Game, theirs: Any) -> None:
    """Rock-paper-scissors may be played by turns or at once."""
    expected = their_game(game)
    is_rps = isinstance(game, RockPaperScissors) and game.rules.rounds == 1
    forms = [expected, pyspiel.load_game("matrix_rps")] if is_rps else [expected]
    if _described(theirs) not in map(_described, forms):
        raise ValueError(f"this is for OpenSpiel's {theirs}, but {game.spec} is its {expected}")


def _described(theirs: Any) -> tuple[str, dict[str, Any]]:
    return theirs.get_type().short_name, theirs.get_parameters()


def has_amounts(game: Game) -> bool:
    return isinstance(game, Holdem) and not game.rules.limit


def _before_round(state: Record) -> int:
    """What the seat to move had put in when the round began."""
    return int(state["spent"][state["turn"]] - state["bet"][state["turn"]])


def their_action(game: Game, state: Record, action: int) -> int:
    if not has_amounts(game) or action < RAISE:
        return int(action)
    return _before_round(state) + betting.raise_of(game.rules, state, state["turn"], action)


def our_action(game: Game, state: Record, action: int) -> int:
    if not has_amounts(game) or action < RAISE:
        return action
    return raise_to(action - _before_round(state))


def their_state(theirs: Any, view: View) -> Any:
    """That of a view's seat. The cards that it cannot see are made up."""
    game = view.game
    cards = iter(view.sample_state(0).record["cards"].tolist() if game.has_chance else ())
    actions = [action for move in view.played for action in move]
    if isinstance(game, Holdem) and has_amounts(game):
        actions = [bet.total if bet.kind == RAISE else bet.kind for bet in game.bets(view.played)]
    state = theirs.new_initial_state()
    while state.is_chance_node() or actions:
        if state.is_chance_node():
            state.apply_action(next(cards))
        elif state.is_simultaneous_node():
            state.apply_actions([actions.pop(0), actions.pop(0)])
        else:
            state.apply_action(actions.pop(0))
    if not state.is_simultaneous_node() and state.current_player() != view.seat:
        state.apply_action(0)  # for the first seat, whose move the second does not see
    return state


def our_state(game: Game, theirs: Any) -> State:
    """Without the first seat's move, in a turn in which the second has yet to choose."""
    state = game.new_state(explicit_chance=True)
    pending = []
    for action in theirs.history():
        if state.is_chance:
            state.apply_chance(action)
            continue
        pending.append(our_action(game, state.record, action))
        if len(pending) == len(state.to_move):
            state.step(*pending)
            pending.clear()
    return state
