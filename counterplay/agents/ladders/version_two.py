"""Version 2 of the ladders: many levels, close together. Nothing here may play differently."""

from collections.abc import Sequence

from counterplay.agents.ladders import network_levels, version_one
from counterplay.agents.ladders.rungs import Ladder
from counterplay.core.game import Game

_NOISY = "noisy:agent='{}',noise={}"


def _early_cfr(iterations: int, noise: float = 0) -> str:
    spec = version_one.CFR.format("cfr", iterations)
    return _NOISY.format(spec, noise) if noise else spec


# Each step wins about three in four sittings of 100 hands. Noise only splits the solver's first
# steps, which are too big. A noisy solution would not do for the higher levels: it folds at random,
# so an agent that just raises would be rated near the top.
_SOLUTION = version_one.CFR.format("cfr+", 1000)
_KUHN = (
    _early_cfr(2, noise=0.7),
    _early_cfr(2, noise=0.35),
    *map(_early_cfr, (2, 3, 5, 12)),
    _SOLUTION,
)
_LEDUC = (
    _early_cfr(2, noise=0.5),
    _early_cfr(2),
    _early_cfr(3, noise=0.05),
    *map(_early_cfr, (4, 5, 7, 10, 14, 24)),
    _SOLUTION,
)
_SIMULATIONS = 10, 25, 60, 150, 400, 1000, 3000, 10_000
# Each finds the habit of the one before. The noise keeps that to about three wins in four.
_POOL = (
    _NOISY.format("biased", 0.4),
    _NOISY.format("predictor:order=0,wary=false", 0.4),
    _NOISY.format("predictor:order=1,wary=false", 0.7),
    _NOISY.format("predictor:order=1,wary=true", 0.5),
    "forecaster",
)


# Below the top, a level plays a share of its hands wholly at random, and the rest as the top does.
# So whatever an agent wins from the two ends, its results along the levels lie on a straight line.
_RANDOM_SHARES = 0.7, 0.45, 0.27, 0.15, 0.07
# The tables that had one when this version was made. Shipping more must not change a ladder.
_WITH_BLUEPRINT = "limit-holdem", "nolimit-holdem", "nolimit-holdem:players=6"
_BLUEPRINT = "blueprint:version=2"
_RESOLVE = f"resolve:blueprint='{_BLUEPRINT}',street=turn,iterations=150,trust=0.3,traversals=60000"


def _up_to(top: str) -> list[str]:
    mixed = [
        f'mixture:agents=["random","{top}"],weights={share}+{1 - share:g}'
        for share in _RANDOM_SHARES
    ]
    return [*mixed, top]


def _in_place_of(earlier: Ladder, specs: Sequence[str]) -> Ladder:
    """Where version 1 has no rungs, there are no levels either, for the same reason."""
    return earlier._replace(specs=specs) if earlier.specs else earlier


def rock_paper_scissors(game: Game) -> Ladder:
    """As in version 1, the opponents are only a pool, and only for the classic repeated game."""
    return _in_place_of(version_one.rock_paper_scissors(game), _POOL)


def kuhn(game: Game) -> Ladder:
    return _in_place_of(version_one.any_game(game), _KUHN)


def holdem(game: Game) -> Ladder:
    if game.spec not in _WITH_BLUEPRINT:
        return Ladder(_up_to("equity:samples=200"))
    return Ladder([*_up_to(_BLUEPRINT), _RESOLVE])


def with_network(game: Game) -> Ladder:
    if game.name not in network_levels.LEVELS:  # a user's subclass, which no shipped network plays
        return any_game(game)
    return Ladder(network_levels.specs(game.name))


def any_game(game: Game) -> Ladder:
    if not game.has_hidden_information:
        return version_one.plain_searches(game, _SIMULATIONS)
    return _in_place_of(version_one.any_game(game), _LEDUC)
