"""The `blueprint` solver: linear MCCFR with pruning on the abstract game, on many threads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from counterplay.agents.cfr import sampling
from counterplay.agents.cfr.solver import Solver, Stopping, restore_array
from counterplay.agents.holdem.betting_tree import MAX_DEPTH
from counterplay.agents.holdem.blueprints import abstract_game, all_ins
from counterplay.agents.holdem.blueprints.blueprint import Abstraction, Blueprint
from counterplay.agents.holdem.blueprints.buckets import MAX_BUCKETS
from counterplay.core.agent import require_game
from counterplay.core.game import Game
from counterplay.envs.holdem.cards import HANDS
from counterplay.envs.holdem.game import Holdem
from counterplay.envs.holdem.shares import Size, pot_shares
from counterplay.kernels import rng
from counterplay.kernels.jit import Array, kernel
from counterplay.support.interrupts import uninterrupted
from counterplay.support.memory import MEMORY, Memory, check_memory
from counterplay.support.options import Range
from counterplay.support.threads import MAX_THREADS, Threads, cores, in_slices

_STEPS = 32  # in which probabilities are kept; fewer compress better, and drop the noise
_LEAST_VISITS = 4  # of a row that is kept, counted at the latest iteration's weight
_BUCKET_BYTES = 210 << 20
_BYTES_PER_CELL = 11  # a regret and an average, both once more as a byte, and its share of an index
_STREAM_SPACING = 16  # words, so that two threads' random streams never share a cache line


@dataclass(frozen=True)
class Options(Stopping):
    bets: Sequence[Size] | None = None  # by default the game's menu heads-up, else the pot
    raises: Sequence[Size] | None = None  # by default the pot; all-in comes with both
    callers: Annotated[int, Range(2, 6)] = 3  # the most players who match one bet
    limps: bool = False  # whether others than the small blind may call the big blind
    buckets: Annotated[int, Range(2, MAX_BUCKETS)] = 64
    prune: Annotated[float, Range(0)] = 20  # in stacks of regret
    seed: Annotated[int, Range(0)] = 0
    threads: Threads | None = None  # one for each core
    memory: Memory = MEMORY
    textures: bool = False  # whether each texture of the board has buckets of its own
    early_raises: Sequence[Size] | None = None  # further sizes, before the turn
    cap: Annotated[int, Range(1, MAX_DEPTH)] = MAX_DEPTH  # bets and raises that are not all-in
    exact_calls: bool = False  # whether calls of an all-in before the flop are solved afterwards

    def __post_init__(self) -> None:
        """Sizes become numbers, so that a run resumes however they are written."""
        for name in "bets", "raises", "early_raises":
            sizes = getattr(self, name)
            if sizes is not None:
                object.__setattr__(self, name, pot_shares(name, sizes))


@kernel
def _round_off(table: Array, rows: Array, least: float, out: Array) -> None:
    """Write each of these rows as shares of `_STEPS`, or as zeros if it sums to `least` or less."""
    for row in range(len(rows)):
        weights = table[rows[row]]
        total = 0.0
        for weight in weights:
            total += max(weight, 0.0)
        for choice, weight in enumerate(weights):
            out[row, choice] = _STEPS * max(weight, 0.0) / total + 0.5 if total > least else 0.0


def _abstraction_of(game: Holdem, options: Any) -> Abstraction:
    """A policy is over the numbered actions, so all sizes must be in the game's menu."""
    menu = game.rules.menu[: game.rules.sizes]
    nearest_to_pot = sorted(menu, key=lambda share: abs(share - 1))[:1]
    usual_bets = menu if game.num_players == 2 else nearest_to_pot
    bets = usual_bets if options.bets is None else options.bets
    raises = nearest_to_pot if options.raises is None else options.raises
    early_raises = options.early_raises or ()
    for share in {*bets, *raises, *early_raises} - {*menu}:
        raise ValueError(
            f"the size {share:g} is not in the menu of {game.spec}, which has "
            f"{', '.join(map(str, menu))}; the game's option `menu` sets those"
        )
    return Abstraction(
        bets=bets,
        raises=raises,
        callers=options.callers,
        limps=options.limps,
        buckets=options.buckets,
        textures=options.textures,
        early_raises=early_raises,
        cap=options.cap,
    )


class BlueprintSolver(Solver):
    """Hold'em: Monte Carlo CFR on a menu of sizes and buckets of hands.

    Args:
        game: A game of hold'em, for 2 to 6.
        options: The limits, and `bets`, `raises`, `early_raises`, `cap`, `callers`, `limps`,
            `buckets`, `textures`, `exact_calls`, `prune`, `seed`, `threads` and `memory`.

    Example:
        >>> cp.solve("nolimit-holdem:stacks=5000", "blueprint", seconds=600)  # doctest: +SKIP
    """

    name = "blueprint"
    Options = Options
    default_iterations = 10_000_000
    game: Holdem

    def __init__(self, game: Game, options: Any) -> None:
        super().__init__(require_game("blueprint", game, Holdem), options)
        if options.exact_calls:
            all_ins.require_even_table(self.game)
        self._abstraction = _abstraction_of(self.game, options)
        self._nodes, (rows, width) = self._abstraction.tree(self.game)
        self.memory = _BYTES_PER_CELL * rows * width + self._nodes.nbytes + _BUCKET_BYTES
        check_memory("this blueprint", self.memory, options.memory)

        layout = abstract_game.by_bucket(self._nodes, self._abstraction.rows_by_round())
        self._rows = layout.rows
        players = game.num_players
        self._rules = abstract_game.AbstractRules(
            players=players,
            rounds=self.game.rules.rounds,
            big_blind=self.game.rules.big_blind,
            nodes=layout.nodes,
            root=0,
            buckets=self._abstraction.card_buckets(),
            deal=abstract_game.Deal(ranges=np.ones((players, HANDS)), board=0),
            strides=layout.strides,
        )
        stack = -game.min_return
        self._method = abstract_game.method_for(players, linear=True, prune=options.prune * stack)
        self._regrets = np.zeros((rows, width), np.float32)
        self._average = np.zeros((rows, width), np.float32)

        self._threads = min(options.threads or cores(), MAX_THREADS)
        seeds = rng.seeds(options.seed, _STREAM_SPACING * MAX_THREADS)
        self._streams = seeds.reshape(MAX_THREADS, _STREAM_SPACING)
        self._stacks = [
            sampling.new_stack(abstract_game.STATE, MAX_DEPTH, width) for _ in range(self._threads)
        ]

    def iterate(self, count: int) -> None:
        """Threads share the tables without locks: they seldom meet, and lose one update if so."""

        def work(part: int, _: int) -> None:
            table = sampling.dense_table(self._regrets, self._average, abstract_game.STATE)
            table.counters[sampling.ITERATIONS] = self.iterations
            own_count = len(range(part, count, self._threads))
            stack = self._stacks[part]
            stream = self._streams[part, :1]
            sampling.iterate(self._rules, table, stack, self._method, own_count, stream)

        with uninterrupted():
            in_slices(work, self._threads, self._threads)
            self.counts[0] += count

    def strategy(self, current: bool) -> Blueprint:
        table = self._regrets if current else self._average
        least = 0.0 if current else float(_LEAST_VISITS * self.iterations)
        weights = np.empty(table.shape, np.uint8)
        _round_off(table, self._rows, least, weights)
        if self.options.exact_calls and not current:
            all_ins.write_calls(self._nodes, weights, self.game.num_players, _STEPS)
        is_wary = self.game.num_players > 2
        return Blueprint(self.game, self._abstraction, self._nodes, weights, is_wary)

    def state(self) -> dict[str, Array]:
        return {
            "regrets by bucket": self._regrets,
            "average by bucket": self._average,
            "streams": self._streams,
        }

    def restore(self, state: dict[str, Array]) -> None:
        if "regrets" not in state:
            super().restore(state)
            return
        for name, table in ("regrets", self._regrets), ("average", self._average):
            restore_array(table, state, name)  # the first files have their rows by node
            table[self._rows] = state[name]
        restore_array(self._streams, state, "streams")
