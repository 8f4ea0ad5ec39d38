"""`Blueprint`: a strategy for the whole abstract game, played in the real one.

The *abstract game* is hold'em made small enough to solve: with a few sizes of bet, and with
similar hands put together in buckets.
"""

import functools
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from counterplay.agents import shipped
from counterplay.agents.cfr.solution import Solution
from counterplay.agents.holdem.betting_tree import (
    ALL_IN,
    MAX_DEPTH,
    Menu,
    betting_tree,
    line_of,
    menu_of,
)
from counterplay.agents.holdem.blueprints import abstract_game, translation
from counterplay.agents.holdem.blueprints.bucketing import card_buckets
from counterplay.agents.holdem.blueprints.buckets import (
    MAX_BUCKETS,
    Buckets,
    fingerprint,
    rows_by_round,
)
from counterplay.agents.holdem.ranges.position import Position, RangeAgent, first_decision
from counterplay.core.agent import require_game
from counterplay.core.capabilities import Capabilities
from counterplay.core.game import Game
from counterplay.core.sources import AgentLike, make_agent
from counterplay.core.storage import Parts
from counterplay.envs.holdem.game import Holdem
from counterplay.kernels import rng
from counterplay.kernels.jit import Array
from counterplay.support.options import Count

_TURN = 2  # its round
SHIPPED = {
    "limit-holdem": "limit-2",
    "nolimit-holdem": "nolimit-2",
    "nolimit-holdem:players=6": "nolimit-6",
}


class Abstraction(NamedTuple):
    """How the game was made smaller."""

    bets: Sequence[float]  # shares of the pot, besides all-in
    raises: Sequence[float]
    callers: int  # the most players who match one bet
    limps: bool  # whether others than the small blind may call the big blind
    buckets: int  # on each board
    textures: bool = False  # whether each texture has buckets of its own
    early_raises: Sequence[float] = ()  # further sizes, before the turn
    cap: int = MAX_DEPTH  # after so many bets and raises in a round, only all-in is left

    def menu(self, one_round: bool = False) -> Menu:
        raises = [*self.raises, ALL_IN]
        limits: dict[str, Any] = {"cap": self.cap, "callers": self.callers, "limps": self.limps}
        menu = menu_of([*self.bets, ALL_IN], raises, one_round=one_round, **limits)
        menu.allow(np.s_[:_TURN, :, 1], [*raises, *self.early_raises])
        return menu

    def card_buckets(self) -> Buckets:
        return card_buckets(self.buckets, self.textures)

    def rows_by_round(self) -> Array:
        return rows_by_round(self.buckets, self.textures)

    def tree(self, game: Holdem) -> tuple[Array, tuple[int, int]]:
        """The nodes, and the shape of a table for them."""
        nodes = betting_tree(game.rules, line_of(game).states, self.menu())
        sizes = np.where(nodes["count"] > 0, self.rows_by_round()[nodes["round"]], 0)
        rows = abstract_game.number_rows(nodes, sizes)
        width = max(int(nodes["count"].max()), 1)
        return nodes, (rows, width)


class Blueprint(RangeAgent, Solution):
    """It looks its play up by the betting so far and by the bucket of its hand."""

    kind = "blueprint"

    def __init__(
        self,
        game: Game,
        abstraction: Abstraction,
        nodes: Array,
        weights: Array,
        is_wary: bool = False,
    ) -> None:
        super().__init__(game)
        self.abstraction = abstraction
        self.guide = translation.Guide(nodes, weights, abstraction.card_buckets(), is_wary)

    def _declared(self) -> Capabilities:
        return super()._declared()._replace(interleaves=True)

    def policies(self, position: Position, hands: Array) -> Array:
        out = np.empty((len(hands), self.game.num_actions))
        self.game.call(
            translation.write_policies, self.guide, position.line, position.board, hands, out
        )
        return out

    def rows(self) -> tuple[Sequence[str], Array]:
        return first_decision(self)

    def arrays(self) -> dict[str, Array]:
        bets, raises, callers, limps, buckets, textures, early_raises, cap = self.abstraction
        return {
            "bets": np.array(bets, float),
            "raises": np.array(raises, float),
            "abstraction": np.array([callers, limps, buckets, fingerprint(self.guide.buckets)]),
            "early raises": np.array(early_raises, float),
            "textures and cap": np.array([textures, cap]),
            "wary": np.array([self.guide.is_wary], np.int64),
            "weights": np.frombuffer(zlib.compress(self.guide.weights.data), np.uint8),
        }

    @classmethod
    def from_arrays(cls, game: Game, arrays: Parts) -> Self:
        if not isinstance(game, Holdem):
            raise ValueError("a blueprint is for hold'em")
        abstraction, trained_on = _stored_abstraction(arrays)
        nodes, shape = abstraction.tree(game)
        weights = _decompressed(arrays["weights"], shape)
        if trained_on != fingerprint(abstraction.card_buckets()):
            raise ValueError("it was trained on other card buckets")
        arrays.setdefault("wary", np.zeros(1, np.int64))  # which the first files lack
        return cls(game, abstraction, nodes, weights, bool(arrays.array("wary", "i8", 1)[0]))

    @classmethod
    def shipped(cls, game: Game, version: Count | None = None) -> Solution:
        """Hold'em: a trained strategy for the usual heads-up and six-player tables.

        Args:
            game: `limit-holdem`, `nolimit-holdem` or `nolimit-holdem:players=6`, with no other
                options.
            version: That of the shipped strategy; by default the newest.

        Returns:
            A `Solution`. Its first use builds the card buckets, which are then kept in the cache.

        Example:
            >>> cp.match("limit-holdem", ["blueprint", "always-call"], games=500).mean[0] > 0
            True
        """
        require_game("blueprint", game, Holdem)
        if game.spec not in SHIPPED:
            raise ValueError(
                f"blueprints come trained for {', '.join(SHIPPED)}, not for {game.spec}; "
                f"`counterplay solve {game.spec} blueprint` makes a file, which is an agent, and "
                "which resolve and search take as blueprint=FILE"
            )
        files = shipped.versions(Path(__file__).with_name("data"), SHIPPED[game.spec])
        own = _loaded(game, shipped.chosen("blueprint", files, version)).twin()
        own.stream = rng.new_stream(None)
        return own


@functools.lru_cache(maxsize=2)
def _loaded(game: Game, path: Path) -> Solution:
    """The seats and levels that name one shipped blueprint share its tables."""
    return Blueprint.load(game, path)


def _stored_abstraction(arrays: Parts) -> tuple[Abstraction, int]:
    """And the fingerprint of its buckets."""
    arrays.setdefault("early raises", np.zeros(0))  # which the first files lack
    arrays.setdefault("textures and cap", np.array([False, MAX_DEPTH]))
    callers, limps, buckets, trained_on = arrays.array("abstraction", "i8", 4).tolist()
    textures, cap = arrays.array("textures and cap", "i8", 2).tolist()
    if not 1 <= buckets <= MAX_BUCKETS or callers < 2 or cap < 1:
        raise ValueError("its abstraction is not one of hold'em")
    names = "bets", "raises", "early raises"
    bets, raises, early = (arrays.array(name, "f8", None).tolist() for name in names)
    if not all(0 < share <= 1000 for share in bets + raises + early):
        raise ValueError("its sizes are not shares of the pot")
    abstraction = Abstraction(
        bets, raises, callers, bool(limps), buckets, bool(textures), early, cap
    )
    return abstraction, trained_on


def _decompressed(stored: Array, shape: tuple[int, int]) -> Array:
    rows, width = shape
    size = rows * width
    try:  # one byte too many shows that it is too long, without unpacking it all
        content = zlib.decompressobj().decompress(stored.tobytes(), size + 1)
    except zlib.error as error:
        raise ValueError(f"its table is damaged ({error})") from None
    if len(content) != size:
        raise ValueError("its table has the wrong size")
    return np.frombuffer(content, np.uint8).reshape(shape).copy()


def blueprint_from(source: AgentLike, game: Game) -> Blueprint:
    agent = make_agent(source, game)
    if not isinstance(agent, Blueprint):
        raise ValueError(f"{agent} is not a blueprint; name a file from the solver `blueprint`")
    return agent
