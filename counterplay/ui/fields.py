"""Errors that belong beside one field of the page."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from counterplay.support.options import checked_options, parameters


class FieldError(ValueError):
    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field

    def as_json(self) -> dict[str, str]:
        return {"field": self.field, "message": str(self)}


@contextlib.contextmanager
def field(name: str) -> Iterator[None]:
    """Blame this field for any bad input."""
    try:
        yield
    except FieldError:
        raise
    except (ValueError, TypeError, OSError) as error:
        raise FieldError(name, str(error)) from error


def checked_fields(owner: str, taker: Callable[..., Any], given: Mapping[str, Any]) -> Any:
    """The options of a function or a class, as `checked_options` gives them."""
    known = parameters(taker)
    for name in given.keys() & known.keys():
        with field(name):
            checked_options(owner, {name: known[name]}, {name: given[name]})
    with field(""):
        return checked_options(owner, known, given)
