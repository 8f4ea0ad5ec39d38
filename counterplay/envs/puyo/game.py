"""Puyo as a game: its options and notation."""

import itertools
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np

from counterplay.core.game import Frame, Game
from counterplay.core.state import Move
from counterplay.envs.puyo import clues, description, notation, observed, rules
from counterplay.envs.puyo import field as fields
from counterplay.envs.puyo.opening import Opening
from counterplay.envs.puyo.simulator import Scoring
from counterplay.kernels.jit import Array, Record
from counterplay.support.options import Range

if TYPE_CHECKING:
    from PIL.Image import Image


class Puyo(Game):
    """Turn-based Puyo: both players place a pair at once, and chains bury the other.

    Args:
        scoring: "original", or "tsu", in which long chains score less.
        pairs: "random" for a new sequence of pairs in each game, or "fixed" for one that never
            changes.
        sequence: Which fixed sequence.
        max_turns: After so many turns the game is a draw.
        offset: Whether a chain's nuisance first cancels what is coming to its own player.
        all_clear: Whether clearing the whole field adds 30 nuisance to the next chain.
        start: The two fields to begin with, each written as for `resolve`.
        first_pairs: Up to 60 with which the sequence begins, such as "RG BB". Both know them.

    Example:
        >>> state = cp.load("puyo").new_state(seed=0)
        >>> state.play("1R", "6U")
        >>> state.history
        ('1R 6U',)
    """

    state_dtype = rules.STATE
    simultaneous = True
    num_actions = rules.PASS + 1
    observation_shape = (rules.PLANES, fields.HEIGHT, fields.WIDTH)
    action_names = notation.ACTION_NAMES
    baselines = ("random", "greedy")
    probes = ("rush:nuisance=12", "rush:nuisance=24")
    search_defaults = {"playout": "fused", "selection": "puct", "temperature": 0.1}  # noqa: RUF012
    has_clues = True
    side_words = description.WORDS

    def __init__(
        self,
        scoring: Scoring = "original",
        pairs: Literal["random", "fixed"] = "random",
        sequence: Annotated[int, Range(0)] = 0,
        max_turns: Annotated[int, Range(1, rules.MAX_TURNS)] = 100,
        offset: bool = False,
        all_clear: bool = False,
        start: Sequence[Any] = (),
        first_pairs: Any = (),
    ) -> None:
        if sequence and pairs != "fixed":
            raise ValueError("sequence picks one of the fixed sequences, so it needs pairs=fixed")
        chosen = sequence if pairs == "fixed" else rules.RANDOM
        opening = Opening.read(start, first_pairs)
        self.options = {
            name: value for name, value in (self.options | opening.options()).items() if value != ()
        }
        self.rules = rules.PuyoRules(
            scoring=fields.SCORINGS.index(scoring),
            max_turns=max_turns,
            sequence=chosen,
            offset=offset,
            all_clear=all_clear,
            start=opening.planes(),
            given=len(opening.pairs),
            given_pairs=opening.packed_pairs(),
        )
        self.max_length = max_turns

    @property
    def has_chance(self) -> bool:
        return bool(self.rules.sequence == rules.RANDOM)

    @cached_property
    def observed_symmetries(self) -> tuple[Array, Array]:
        """The colours may change places. Mirroring is no symmetry, because of column 3."""
        if not self.has_chance or self.rules.given:  # known pairs tell the colours apart
            return np.arange(self.observation_size)[None], np.arange(self.num_actions)[None]
        orders = np.array(list(itertools.permutations(range(fields.COLOURS))))  # [symmetry, colour]

        # Each field, and each puyo of a pair, begins with a plane for each colour.
        of_fields = range(rules.FIELD_PLANES, rules.PAIR_PLANES, rules.PER_FIELD)
        of_pairs = range(rules.PAIR_PLANES, rules.TURN_PLANE, fields.COLOURS)
        planes = np.tile(np.arange(rules.PLANES), (len(orders), 1))  # [symmetry, plane]
        for first in (*of_fields, *of_pairs):
            planes[:, first : first + fields.COLOURS] = first + orders

        area = fields.HEIGHT * fields.WIDTH
        cells = area * planes[:, :, None] + np.arange(area)  # [symmetry, plane, cell]
        actions = np.tile(np.arange(self.num_actions), (len(orders), 1))  # they stay as they are
        return cells.reshape(len(orders), -1), actions

    def _planes_of(self, observations: Array) -> Array:
        planes = np.ascontiguousarray(observations, np.float32)
        if planes.shape[1:] != self.observation_shape:
            raise ValueError(f"observations have the shape {self.observation_shape}")
        return planes

    def states_shown(self, observations: Array) -> Array:
        states = np.zeros(len(observations), self.state_dtype)
        observed.write_states(self.rules, self._planes_of(observations), states)
        return states

    def clues(self, observations: Array) -> tuple[Array, Array]:
        planes = self._planes_of(observations)
        count = len(observations)
        of_positions = np.zeros((count, clues.OF_POSITION), np.float32)
        of_actions = np.zeros((count, self.num_actions, clues.OF_ACTION), np.float32)
        clues.fill(self.rules.scoring, planes, of_positions, of_actions)
        return of_positions, of_actions

    def statistics(self, state: Record) -> dict[str, list[int]]:
        return {"longest_chain": state["longest"].tolist()}

    def text(self, state: Record) -> str:
        sides = zip(_lines_of(state, 0), _lines_of(state, 1), strict=True)
        lines = [f"{left:26}{right}" for left, right in sides]
        return "\n".join([f"turn {state['turns']}", *lines])

    def picture(self, state: Record) -> "Image":
        from counterplay.envs.puyo import drawing

        return drawing.picture(state)

    def frames(self, before: Record, move: Move, after: Record) -> Iterator[Frame]:
        from counterplay.envs.puyo import drawing

        return drawing.frames(before, move, after)


def _lines_of(state: Record, seat: int) -> list[str]:
    """One seat's half of the text."""
    pairs = rules.shown_pairs(state, seat)[:2]
    hidden_row, *rows = notation.rows_of(fields.load(state["field"][seat]))
    name = f"seat {seat}"
    if state["dead"][seat]:
        name += ", dead"
    elif rules.has_all_clear(state, seat):
        name += ", all clear"
    return [
        name,
        "pairs " + " ".join(map(notation.pair_name, pairs)),
        f":{' '.join(hidden_row)}:",
        *(f"|{' '.join(row)}|" for row in rows),
        " 1 2 3 4 5 6",
        f"ready {state['ready'][seat]}, pending {state['pending'][seat]}",
        f"chain {state['chain'][seat]}, wait {state['wait'][seat]}",
    ]
