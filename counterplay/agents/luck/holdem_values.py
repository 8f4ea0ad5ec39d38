"""The value function of hold'em: a guess at each seat's return, from an outlook.

It begins with what each would win if the betting stopped. A duel adds what the betting to come is
worth, as a weighted sum: each *stake* that may yet be played for, times each *edge* in the cards.
There are weights for limit and no-limit, against rivals who play by their cards and against
those who do not. `python -m benchmarks.fit_luck` fits them.
"""

import functools
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from counterplay.agents.luck.habits import sampled_actions
from counterplay.core.agent import Agent
from counterplay.core.trials import trial_views
from counterplay.core.view import View
from counterplay.envs.holdem.betting import NOBODY, RAISE
from counterplay.envs.holdem.cards import BOARD_SIZES
from counterplay.envs.holdem.clues import equity_seen
from counterplay.envs.holdem.game import Holdem
from counterplay.kernels.jit import Array

WEIGHTS = Path(__file__).with_name("data") / "holdem-values.json"
_TRIAL_VIEWS = 300
_EQUITY_SAMPLES = 100
_LEAST_HEED = 0.15


def stakes_of(outlooks: Array) -> Array:
    """[outlook, stake], in big blinds; zeros unless it is a duel."""
    owed = outlooks["owed"]
    pot = outlooks["pot"]
    next_bet = outlooks["next_bet"]
    has_cards_to_come = outlooks["to_come"] > 0
    is_before_flop = outlooks["to_come"] == BOARD_SIZES[-1]
    pot_under_threat = pot * owed / np.maximum(pot + 2 * owed, 1e-9)
    later_bets = np.sqrt(next_bet * outlooks["behind"]) * has_cards_to_come
    now = owed, pot_under_threat, next_bet
    later = next_bet * has_cards_to_come, later_bets, later_bets * (owed > 0)
    before_flop = owed * is_before_flop, later_bets * is_before_flop
    return np.array([*now, *later, *before_flop]).T


def edges_of(outlooks: Array) -> Array:
    """[outlook, edge]: numbers from -1 to 1."""
    lead = 2 * outlooks["equity"] - 1
    strong_wins = outlooks["strong_wins"]
    rival_equity = outlooks["rival_equity"]
    rival_strong = outlooks["rival_strong"]
    alone = lead, strong_wins, outlooks["strong_losses"], rival_equity, rival_strong
    together = lead * lead, lead * rival_equity, lead * rival_strong, strong_wins * rival_strong
    return np.array([np.ones(len(lead)), *alone, *together]).T


def values_by(weights: Array, outlooks: Array, seat: int) -> Array:
    """[outlook, seat], for weights as [stake, edge] and the outlooks' open seat."""
    to_be_won = (stakes_of(outlooks) @ weights * edges_of(outlooks)).sum(axis=1)
    duels = np.flatnonzero(outlooks["rival"] != NOBODY)
    values = outlooks["gains"].copy()
    values[duels, seat] += to_be_won[duels]
    values[duels, outlooks["rival"][duels]] -= to_be_won[duels]
    return values


def weights_against(game: Holdem, heeds: Sequence[float]) -> Array:
    """Those that suit rivals who pay so much heed to their cards."""
    kind = "limit" if game.rules.limit else "nolimit"
    style = "heeding" if np.mean(heeds) >= _LEAST_HEED else "blind"
    return _weights()[f"{kind} {style}"]


def heed_of_cards(game: Holdem, agent: Agent | None) -> float:
    """The correlation of its hand's equity with its boldness; 1 if it cannot be asked."""
    views, equities = _trials(game)
    actions = sampled_actions(agent, views)
    if not actions:
        return 1.0
    boldness = np.minimum(actions, RAISE)  # folding, calling or any raise
    if not np.ptp(boldness):
        return 0.0
    return float(np.corrcoef(equities[: len(actions)], boldness)[0, 1])


@functools.lru_cache(maxsize=4)
def _trials(game: Holdem) -> tuple[list[View], list[float]]:
    """Views of a seat that may raise, each with the equity of its hand."""
    views = [view for view in trial_views(game, _TRIAL_VIEWS) if view.action_mask[RAISE:].any()]
    equities = [equity_seen(game.rules, view.observation, 1, _EQUITY_SAMPLES) for view in views]
    return views, equities


@functools.cache
def _weights() -> dict[str, Array]:
    return {name: np.array(rows) for name, rows in json.loads(WEIGHTS.read_text()).items()}
