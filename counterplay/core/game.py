"""`Game`: the Python side of the contract, which describes a game and writes its notation."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np

from counterplay.core import contract
from counterplay.core.encoding import Encoding
from counterplay.core.hidden_moves import hides_moves
from counterplay.core.limits import Limits, with_limits
from counterplay.core.moves import forfeit_return
from counterplay.core.state import Move, State, whole_number
from counterplay.kernels.bound import Bound
from counterplay.kernels.jit import Array, Record, Rules, compiled_for
from counterplay.support import spec
from counterplay.support.errors import IllegalActionError, brief
from counterplay.support.options import parameters
from counterplay.support.units import Unit

if TYPE_CHECKING:
    from PIL.Image import Image

Frame: TypeAlias = "tuple[Image, int]"  # a picture, and the milliseconds for which it shows


class Game:
    """A game with its options. `cp.load` makes one, and a subclass describes a game of your own.

    A subclass takes the options as annotated keywords.

    Attributes:
        spec: The text that loads this game again.
        num_players: The number of seats.
        num_actions: Actions are the numbers from 0 to below this.
        observation_shape: Of the float32 array that a seat sees, whose numbers lie from 0 to 1.
        min_return: The least that a seat can end a game with.
        max_return: The most.
        simultaneous: Whether everyone ever moves at once.
        has_chance: Whether anything is dealt or thrown.
        has_hidden_information: Whether a seat can know less than the whole state.
        has_hidden_moves: Whether a seat can miss what another plays.

    Example:
        >>> game = cp.load("leduc")
        >>> game.num_players, game.num_actions, game.has_hidden_information
        (2, 3, True)
    """

    rules: Rules  # the NamedTuple for which the game's kernels are implemented
    state_dtype: np.dtype[Any]  # the fields of a state
    num_players: int = 2
    num_actions: int
    observation_shape: tuple[int, ...]
    max_length: int  # the most moves that one game can have
    min_return: float = -1.0
    max_return: float = 1.0
    unit = Unit()
    simultaneous: bool = False  # whether `turn` is ever EVERYONE
    hidden_moves: bool | None = None  # whether a seat can miss a move; if None, it is found out
    action_names: Sequence[str] = ()  # the notation; numbers if left empty
    features: Sequence[str] = ()  # the names of the bits that the `features` kernel sets
    baselines: Sequence[str] = ("random",)  # quick agents, to check a learner against
    probes: Sequence[str] = ()  # cheap agents that often find a weakness, for `exploit` to try
    default_solver = "cfr+"
    luck_estimator = ""  # the name of the one by which AIVAT scores its matches, if it has any
    ladder_rungs: Mapping[int, Sequence[str]] = {}  # by version: the specs above `random`
    search_defaults: Mapping[str, Any] = {}  # the options of `mcts` that suit the game best
    encoding: Encoding | None = None  # if it has the kernel `encode`, and the method `encoded`
    has_clues: bool = False  # whether it has the method `clues`
    side_words: int = 0  # that its kernel `describe` writes, if it has that and `states_shown`

    name: str  # the one under which it was loaded
    options: dict[str, Any]  # those that differ from their defaults

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        rules = vars(cls).get("rules")
        if isinstance(rules, property) and rules.fget and not rules.fset:
            cls.rules = cached_property(rules.fget)  # so that they can be given their limits
            cls.rules.__set_name__(cls, "rules")

    def __new__(cls, *args: Any, **keywords: Any) -> Self:
        game = super().__new__(cls)
        known = parameters(cls.__init__)
        given = dict(zip(known, args, strict=False)) | keywords
        game.name = cls.__name__.lower()
        game.options = {
            name: given[name]
            for name, parameter in known.items()
            if name in given and repr(given[name]) != repr(parameter.default)
        }
        return game

    @property
    def spec(self) -> str:
        """The string that loads this game again."""
        return spec.write(self.name, self.options)

    @property
    def has_chance(self) -> bool:
        return contract.offers(self.rules, "outcomes")

    @property
    def has_hidden_information(self) -> bool:
        return contract.offers(self.rules, "conceal")

    @cached_property
    def is_guarded(self) -> bool:
        """Whether each answer of its kernels is checked against the contract."""
        return contract.settings_of(type(self.rules)).guards

    @property
    def _may_hide_moves(self) -> bool:
        """Whether its kernels could hide a move, and its class does not say if they do."""
        has_own_key = contract.offers(self.rules, "infoset_key")
        return self.hidden_moves is None and self.is_guarded and has_own_key

    @cached_property
    def has_hidden_moves(self) -> bool:
        return hides_moves(self) if self._may_hide_moves else bool(self.hidden_moves)

    @property
    def is_alternating(self) -> bool:
        """Whether one seat moves at a time, and the moves that all see decide the state."""
        return not (self.simultaneous or self.has_chance or self.has_hidden_moves)

    @cached_property
    def symmetries(self) -> Array:
        """[symmetry, action]: ways to rename actions that keep the rules, the identity first."""
        return np.arange(self.num_actions)[None]

    @cached_property
    def observed_symmetries(self) -> tuple[Array, Array]:
        """Where each symmetry takes the numbers of a flat observation, and where the actions.

        By default these are `symmetries`, if every plane has a number for each action.
        """
        planes, *rest = self.observation_shape
        if math.prod(rest) != self.num_actions:
            return np.arange(self.observation_size)[None], self.symmetries[:1]
        cells = self.symmetries[:, None] + self.num_actions * np.arange(planes)[:, None]
        return cells.reshape(len(cells), -1), self.symmetries

    @cached_property
    def observation_size(self) -> int:
        return math.prod(self.observation_shape)

    def new_state(self, seed: int | None = None, *, explicit_chance: bool = False) -> State:
        """Start a game.

        Args:
            seed: Of all that chance will do in it; None for a fresh one.
            explicit_chance: Leave each chance event to the caller, through `State.apply_chance`.

        Returns:
            The `State` before the first move.

        Example:
            >>> cp.load("kuhn").new_state(seed=0).to_move
            (0,)
        """
        return State.new(self, seed, explicit_chance)

    def state_from(
        self, data: Array, stream: Array, played: Sequence[Move], turns: Sequence[int]
    ) -> State:
        """The state that has this record and this stream of deals, after these moves."""
        return State(self, data, stream, played, turns=turns)

    def forfeit_returns(self, offenders: int) -> tuple[float, ...]:
        """Each seat's return when those in a bit mask forfeit."""
        players = self.num_players
        worst = float(self.min_return)
        return tuple(forfeit_return(offenders, seat, players, worst) for seat in range(players))

    def call(self, kernel: Any, *args: Any) -> Any:
        """`kernel(self.rules, *args)`, for one that is always given the same types for this game.

        That spares the microsecond in which numba would work the types out again.
        """
        try:
            compiled = self._compiled[kernel]
        except KeyError:
            compiled = self._compiled[kernel] = compiled_for(kernel, self.rules, *args)
        return compiled(self.rules, *args)

    def bound(self, *arrays: Array) -> Bound:
        """The rules and a state's arrays, for the kernels of `State`."""
        compiled = self._compiled
        return Bound((self.rules, *arrays), compiled)

    @cached_property
    def _compiled(self) -> dict[Any, Any]:
        self._limit_rules()  # a game can be played without having been loaded
        return {}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_compiled"}

    def action_name(self, action: int) -> str:
        """Write an action in the game's notation.

        Args:
            action: Its number.

        Returns:
            Its name.

        Example:
            >>> cp.load("leduc").action_name(2)
            'raise'
        """
        action = whole_number(action, "action", self.num_actions)
        return self.action_names[action] if self.action_names else str(action)

    def parse_action(self, text: str) -> int:
        """Read an action in the game's notation.

        Args:
            text: Its name, in any letter case.

        Returns:
            Its number. A name that the game lacks raises `IllegalActionError`.

        Example:
            >>> cp.load("leduc").parse_action("Raise")
            2
        """
        names = [self.action_name(action) for action in range(self.num_actions)]
        for action, name in enumerate(names):
            if name.lower() == text.strip().lower():
                return action
        shown = names if len(names) <= 24 else [*names[:3], "...", names[-1]]
        raise IllegalActionError(
            f"{brief(text)} is not a move of {self.spec}; its moves are {', '.join(shown)}"
        )

    def history(self, played: Sequence[Move]) -> tuple[str, ...]:
        """A game's moves, from its start, each as `State.play` takes it."""
        return tuple(" ".join(map(self.action_name, move)) for move in played)

    def rule_against(self, state: Record, action: int) -> str:
        """Why an illegal action is illegal, for the error."""
        return ""

    def describe_infoset(self, state: Record, seat: int) -> str | None:
        """A readable name for what the seat knows; by default views show its hash."""
        return None

    def text(self, state: Record) -> str:
        """The position as lines of text."""
        fields = [name for name in self.state_dtype.names or () if not name.startswith("_")]
        return "\n".join(f"{name}: {state[name]}" for name in fields)

    def picture(self, state: Record) -> Image:
        """The position as an RGB picture, whose size is the same throughout a game."""
        from counterplay.support.canvas import text_picture

        return text_picture(self.text(state))

    def frames(self, before: Record, move: Move, after: Record) -> Iterator[Frame]:
        """The animation of a move, which ends with the position after it."""
        yield self.picture(after), 600

    def clues(self, observations: Array) -> tuple[Array, Array]:
        """What can be worked out from observations, and a network would take long to learn.

        The arrays are [observation, number] and [observation, action, number].
        """
        raise ValueError(f"{self.spec} offers no clues, so it needs another network")

    def encoded(self, observations: Array) -> tuple[Array, Array]:
        """What `encode` gives in the positions that these show: [observation, cell] twice."""
        raise NotImplementedError

    def states_shown(self, observations: Array) -> Array:
        """States for `describe`, with all that these observations show, and the seat as seat 0."""
        raise NotImplementedError

    def variant(self, dice: np.random.Generator) -> Game:
        """A random game of this kind and shape, to train a network that plays them all."""
        raise ValueError(f"{self.spec} has no variants")

    def statistics(self, state: Record) -> dict[str, list[int]]:
        """Numbers that describe each seat's play so far, by name."""
        return {}

    def prepare(self) -> None:
        """Refuse a game that does not meet the contract, before a kernel runs on it."""
        if missing := self._missing_parts():
            raise TypeError(f"the game {type(self).__name__} lacks {', '.join(missing)}")
        if not 2 <= self.num_players <= contract.MAX_PLAYERS:
            raise ValueError(f"a game has 2 to {contract.MAX_PLAYERS} players")
        if not 1 <= self.num_actions <= contract.MAX_ACTIONS:
            raise ValueError(f"a game has 1 to {contract.MAX_ACTIONS} actions")
        if len(self.features) > contract.MAX_FEATURES:
            raise ValueError(f"a game has at most {contract.MAX_FEATURES} features")
        if self.hidden_moves not in (True, False, None):
            raise TypeError(f"hidden_moves is True, False or None, not {brief(self.hidden_moves)}")
        self.state_dtype = _without_gaps(self.state_dtype)
        self._limit_rules()

    def _missing_parts(self) -> list[str]:
        """The attributes that it lacks, or else the kernels."""
        attributes = "rules", "state_dtype", "num_actions", "observation_shape", "max_length"
        if missing := [name for name in attributes if not hasattr(self, name)]:
            return missing
        kernels = list(contract.REQUIRED)
        if self.has_chance:
            kernels.append("apply_chance")
        if self.has_hidden_information or self.hidden_moves:
            kernels += ["conceal", "resample", "infoset_key"]
        if self.features:
            kernels.append("features")
        return [name for name in kernels if not contract.offers(self.rules, name)]

    def _limit_rules(self) -> None:
        """Have every answer of an outside game's kernels checked from now on."""
        if self.is_guarded:
            limits = Limits(
                players=int(self.num_players),
                actions=int(self.num_actions),
                features=len(self.features),
                min_return=float(self.min_return),
                max_return=float(self.max_return),
                simultaneous=bool(self.simultaneous),
                has_chance=self.has_chance,
            )
            self.rules = with_limits(self.rules, limits)

    def _identity(self) -> tuple[type, str]:
        return type(self), self.spec

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Game) and self._identity() == other._identity())

    def __hash__(self) -> int:
        return hash(self._identity())

    def __deepcopy__(self, memo: object) -> Game:
        return self  # games never change

    def __repr__(self) -> str:
        return f"<game {self.spec}>"


def _without_gaps(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The dtype with its padding made into fields, since numpy does not copy padding.

    States are hashed as bytes, so every byte has to be defined.
    """
    if not getattr(dtype, "fields", None) or dtype.hasobject:
        raise TypeError("state_dtype must be a structured numpy dtype of numbers")
    fields = {name: field[:2] for name, field in (dtype.fields or {}).items()}
    end = 0
    spans = sorted((start, kind.itemsize) for kind, start in fields.values())
    for start, size in [*spans, (dtype.itemsize, 0)]:
        if start > end:
            fields[f"_gap{end}"] = np.dtype((np.uint8, start - end)), end
        end = start + size
    return np.dtype(fields, align=dtype.isalignedstruct)  # type: ignore[call-overload]
