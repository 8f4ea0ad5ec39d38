"""Whether a later listing of the API still has all that an earlier one promised."""

import ast
import re
from typing import NamedTuple

# A plain `resolve` is allowed to get stronger, and does so by beginning a round earlier.
_RESOLVE = "agent resolve: blueprint='blueprint', street='{}', iterations=150, trust=0.3"
_STRONGER = {_RESOLVE.format("river"): _RESOLVE.format("turn")}


class Parameter(NamedTuple):
    name: str  # with its stars, if it has any
    default: str | None
    position: int | None  # None if it can only be given by name
    takes_name: bool = True


def broken(released, current):
    """The released lines that no current line keeps. Each argument is a listing's lines."""
    # How a search plays is judged by the frozen play of the rungs.
    promised = [line for line in released if not line.startswith("mcts in ")]
    return [old for old in promised if not _is_kept(old, current)]


def _is_kept(old, current):
    return any(_keeps(form, new) for form in {old, _STRONGER.get(old, old)} for new in current)


def _keeps(old, new):
    if old == new:
        return True
    for pattern, keeps in _KINDS_OF_LINE.items():
        if before := re.fullmatch(pattern, old):
            after = re.fullmatch(pattern, new)
            is_same_thing = after and after["name"] == before["name"]
            return is_same_thing and keeps(before["rest"], after["rest"])
    return False  # a bare name, or a constant with its value


def _keeps_rungs(old, new):
    """Only their names, since their specs may be spelt in other ways."""
    return ast.literal_eval(old).keys() <= ast.literal_eval(new).keys()


def _keeps_command(old, new):
    def arguments(text):
        return [word for word in text.split() if not word.startswith("-")]

    keeps_arguments = arguments(new)[: len(arguments(old))] == arguments(old)
    return keeps_arguments and set(old.split()) <= set(new.split())


def _keeps_options(old, new):
    def by_name(text):
        return f"*, {text}" if text else ""

    return _keeps_parameters(by_name(old), by_name(new))


def _keeps_call(old, new):
    old_parameters, _, old_options = old.partition(" with ")
    new_parameters, _, new_options = new.partition(" with ")
    keeps_parameters = _keeps_parameters(old_parameters[1:-1], new_parameters[1:-1])
    return keeps_parameters and _keeps_options(old_options, new_options)


def _keeps_parameters(old, new):
    before = _parameters(old)
    after = _parameters(new)
    if [name for name in after if name in before] != list(before):
        return False
    added = [after[name] for name in after if name not in before]
    are_optional = all(it.default is not None or it.name.startswith("*") for it in added)
    return are_optional and all(_keeps_parameter(before[name], after[name]) for name in before)


def _keeps_parameter(old, new):
    keeps_name = new.takes_name or not old.takes_name
    keeps_default = old.default in (None, new.default)
    keeps_position = old.position in (None, new.position)
    return keeps_name and keeps_default and keeps_position


def _parameters(text):
    """By name, in their order."""
    readable = re.sub(r"<([\w.]+): [^>]*>", r"\1", text)  # an enum's member
    declared = ast.parse(f"lambda {readable}: 0", mode="eval").body.args
    positional = [*declared.posonlyargs, *declared.args]
    defaults = [None] * (len(positional) - len(declared.defaults)) + declared.defaults
    found = []
    for position, (argument, default) in enumerate(zip(positional, defaults, strict=True)):
        takes_name = argument in declared.args
        found.append(Parameter(argument.arg, _source(default), position, takes_name))
    if declared.vararg:
        found.append(Parameter(f"*{declared.vararg.arg}", None, len(positional)))
    for argument, default in zip(declared.kwonlyargs, declared.kw_defaults, strict=True):
        found.append(Parameter(argument.arg, _source(default), None))
    if declared.kwarg:
        found.append(Parameter(f"**{declared.kwarg.arg}", None, None))
    return {parameter.name: parameter for parameter in found}


def _source(default):
    return None if default is None else ast.unparse(default)


_KINDS_OF_LINE = {
    r"(?P<name>env \S+: \S+), with the ladder (?P<rest>.*)": _keeps_rungs,
    r"(?P<name>counterplay \S+) ?(?P<rest>.*)": _keeps_command,
    r"(?P<name>[\w.]+)(?P<rest>\(.*)": _keeps_call,
    r"(?P<name>[^:(]+): ?(?P<rest>.*)": _keeps_options,
}
