"""The game contract: the kernels that a game supplies, and through which all else plays it.

Each function below is called from kernels only, and compiles to a direct call of the game's own
version, chosen by the class of `rules`. One with a body is optional: the body is its default.

A *move* is what one turn applies. When one seat moves, it is that seat's action. When everyone
moves it packs their actions, which `action_of` takes out again:

    bits  50-59   ...   10-19    0-9
         seat 5   ...   seat 1   seat 0

Moves are public once made, unless the game has `hidden_moves`. A seat then knows its own moves,
and whatever `conceal` leaves it.
"""

import collections
import functools
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numba.core import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from counterplay.core.limits import Limited, LimitedType
from counterplay.kernels.dependencies import attach
from counterplay.kernels.hashing import combine, hash_of
from counterplay.kernels.jit import Array, F, Record, Rules, kernel, user_kernel
from counterplay.kernels.memory import bytes_of, scratch
from counterplay.kernels.rng import below as below  # for outside games
from counterplay.kernels.rng import pick

# What `turn` returns when it is not one seat's turn.
CHANCE = -1
TERMINAL = -2
EVERYONE = -3

MAX_PLAYERS = 6
ACTION_BITS = 10
MAX_ACTIONS = 1 << ACTION_BITS  # also the most outcomes of one chance event
MAX_FEATURES = 16

REQUIRED = ("start", "turn", "legal", "apply", "payoff", "observe")

C = TypeVar("C", bound=type)

_settings: dict[type, "Settings"] = {}
_defaults: dict[str, Any] = {}
_guards: dict[str, Any] = {}
_supplied: dict[tuple[type, str], Any] = {}
_classes_named: dict[str, list[type]] = collections.defaultdict(list)


def _find(rules_class: type, name: str) -> Any:
    own = (_supplied[cls, name] for cls in rules_class.__mro__ if (cls, name) in _supplied)
    return next(own, None)


def offers(rules: Rules, name: str) -> bool:
    """Whether the game supplies this part of the contract itself."""
    return _find(type(rules), name) is not None


class Settings(NamedTuple):
    """How the kernels of one class of rules are compiled, and whether their answers are checked."""

    compiler: Callable[..., Any] = user_kernel
    guards: bool = True


def settings_of(rules_class: type) -> Settings:
    """A subclass has settings of its own, since its kernels may be someone else's."""
    return _settings.get(vars(rules_class).get("_plain_class", rules_class), Settings())


def configure(
    *, cache: bool = True, bounds_checks: bool = True, guards: bool = True
) -> Callable[[C], C]:
    """Choose how a game's kernels are run. It decorates the class of the game's rules.

    Args:
        cache: Whether to keep their machine code on disk, as for `cp.kernel`.
        bounds_checks: Whether an index outside an array raises IndexError.
        guards: Whether each answer is checked against the contract. Without guards, a rare
            mistake in the game is a wrong score or a crash, so run `cp.check_game` with them first.
            A game that hides moves must then say so in `hidden_moves`.

    Returns:
        The decorator.

    Example:
        >>> from typing import NamedTuple
        >>> @cp.contract.configure(bounds_checks=False)
        ... class Rules(NamedTuple):
        ...     size: int
    """

    def register(rules_class: C) -> C:
        compiler = functools.partial(user_kernel, cache=cache, bounds_checks=bounds_checks)
        _settings[rules_class] = Settings(compiler, guards)
        return rules_class

    return register


def built_in(rules_class: C) -> C:
    """Mark rules whose kernels are the package's own: tested, unchecked, and unable to allocate."""
    _settings[rules_class] = Settings(kernel, guards=False)
    return rules_class


def implements(rules_class: type, *, part: str = "", inline: bool = False) -> Callable[[F], F]:
    """Compile a function as a game's version of a part of the contract.

    Args:
        rules_class: The NamedTuple of the game's parameters.
        part: The part's name, if it is not the function's own.
        inline: Whether to compile it into each caller, which suits a function of a few lines.

    Returns:
        The decorator.

    Example:
        >>> from typing import NamedTuple
        >>> class Rules(NamedTuple):
        ...     moves: int
        >>> @cp.contract.implements(Rules)
        ... def turn(rules, state):
        ...     return cp.contract.TERMINAL if state.ply == rules.moves else state.ply % 2
    """

    def register(function: F) -> F:
        name = part or function.__name__
        if name not in _defaults:
            raise ValueError(f"{name!r} is not in the game contract: {', '.join(_defaults)}")
        if (rules_class, name) in _supplied:
            raise ValueError(
                f"{rules_class.__qualname__} already has {name!r}, and compiled code would keep "
                "the old one; define the class and all its kernels again"
            )
        _introduce(rules_class)
        compiled = settings_of(rules_class).compiler(inline=inline)(function)
        _supplied[rules_class, name] = compiled
        attach(rules_class, name, compiled)
        return compiled

    return register


def _introduce(rules_class: type) -> None:
    # Numba tells NamedTuples apart by their names, so two games must not share one.
    namesakes = _classes_named[rules_class.__qualname__.rpartition(".")[2]]
    if rules_class not in namesakes:
        rules_class.__name__ += str(len(namesakes) or "")
        namesakes.append(rules_class)


def guards(function: F) -> F:
    """Compile the check that stands in for an outside game's kernel of the same name."""
    _guards[function.__name__] = compiled = kernel(function)
    attach(Limited, function.__name__, compiled)
    return compiled


def _part(default: F) -> F:
    """Make a function of this module dispatch on the class of its first argument."""
    name = default.__name__
    _defaults[name] = kernel(inline=True)(default)

    def target(rules_type: Any) -> tuple[Any, Any]:
        """The kernel to call, and the type as which it takes the rules."""
        supplied = _find(rules_type.instance_class, name)
        if supplied is None:
            return _defaults[name]._numba_type_, rules_type
        if not isinstance(rules_type, LimitedType):
            return supplied._numba_type_, rules_type
        if name in _guards:
            return _guards[name]._numba_type_, rules_type
        return supplied._numba_type_, rules_type.plain

    class Typing(AbstractTemplate):
        key = default

        def generic(self, args: Any, kws: Any) -> Any:
            callee, rules_type = target(args[0])
            return self.context.resolve_function_type(callee, (rules_type, *args[1:]), kws)

    infer_global(default, types.Function(Typing))

    @lower_builtin(default, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        callee, _ = target(signature.args[0])
        return context.get_function(callee, signature)(builder, args)

    return default


@kernel(inline=True)
def action_of(move: int, seat: int) -> int:
    """Unpack a move that everyone made at once.

    Args:
        move: As `apply` gets it.
        seat: Whose part of it is wanted.

    Returns:
        That seat's action.

    Example:
        >>> cp.contract.action_of(2 << cp.contract.ACTION_BITS, 1)
        2
    """
    return (move >> ACTION_BITS * seat) & (MAX_ACTIONS - 1)


# Every game.


@_part
def start(rules: Rules, state: Record) -> None:
    """Set up a new game in a state whose fields are all zero."""
    raise NotImplementedError


@_part
def turn(rules: Rules, state: Record) -> int:
    """The seat to move, or EVERYONE, CHANCE or TERMINAL."""
    raise NotImplementedError


@_part
def legal(rules: Rules, state: Record, seat: int, actions: Array) -> int:
    """Write the legal actions of a seat that is to move, rising; return how many (at least 1)."""
    raise NotImplementedError


@_part
def apply(rules: Rules, state: Record, move: int) -> None:
    """Make a move, which is known to be legal."""
    raise NotImplementedError


@_part
def payoff(rules: Rules, state: Record, seat: int) -> float:
    """A seat's return so far. Rewards are its differences; the seats' returns sum to zero."""
    raise NotImplementedError


@_part
def observe(rules: Rules, state: Record, seat: int, out: Array) -> None:
    """Write what a seat knows, as numbers from 0 to 1, into a flat array of zeros."""
    raise NotImplementedError


# Games with chance.


@_part
def outcomes(rules: Rules, state: Record, out: Array, probabilities: Array) -> int:
    """Write the outcomes of the chance event that is due, and return how many there are."""
    return 0


@_part
def apply_chance(rules: Rules, state: Record, outcome: int) -> None:
    """Make one of those outcomes happen."""


@_part
def sample_chance(rules: Rules, state: Record, stream: Array) -> int:
    """Draw one of those outcomes. Worth supplying when listing them is slow."""
    out = scratch(MAX_ACTIONS, np.int64)
    probabilities = scratch(MAX_ACTIONS, np.float64)
    count = outcomes(rules, state, out, probabilities)
    return out[pick(stream, probabilities[:count])]


# Games with hidden information.


@_part
def conceal(rules: Rules, state: Record, seat: int) -> None:
    """Erase all that the seat does not know."""


@_part
def resample(rules: Rules, state: Record, seat: int, stream: Array) -> None:
    """Fill in what `conceal` erased, as chance might have dealt it or others played it."""


@_part
def infoset_key(rules: Rules, state: Record, seat: int) -> np.uint64:
    """A hash of what the seat knows.

    The default hashes the whole state, so a game with hidden information must supply its own.
    """
    return combine(hash_of(bytes_of(state)), seat)


@_part
def expected_payoffs(rules: Rules, state: Record, stream: Array, out: Array) -> None:
    """Write an ended game's returns, averaged over the chance that came after its last move."""


# Games with more moves than numbered actions.


@_part
def allows(rules: Rules, state: Record, seat: int, action: int) -> bool:
    """Whether an exact move, such as a bet of any size, is legal. They are MAX_ACTIONS and up."""
    return False


# Help for tree search.


@_part
def distinct(rules: Rules, state: Record, seat: int, actions: Array) -> int:
    """Like `legal`, but with just one of any actions that lead to the same state."""
    return legal(rules, state, seat, actions)


@_part
def playout(rules: Rules, state: Record, stream: Array, played: Array) -> None:
    """Play to the end, faster or better than at random. Set `played[seat, action]` to 1."""


@_part
def features(rules: Rules, state: Record, out: Array) -> None:
    """Set `out[action]` to a bit for each feature that the mover's legal action has."""


@_part
def encode(rules: Rules, state: Record, seat: int, kinds: Array, facts: Array) -> None:
    """Describe each cell to a compiled network, for a seat that is to move: see encoding.py."""


@_part
def describe(rules: Rules, state: Record, seat: int, action: int, words: Array) -> None:
    """Describe a seat's side to a compiled network, after an action: see encoding.py."""
