"""Valid input is read to the right value, and damaged input either works or is refused in words.

`make stress` runs far more examples.
"""

import pytest

from tests.fuzz.inputs import outcomes


@pytest.fixture(autouse=True)
def not_all_refused():
    """Where few damages are harmless, a test has one as an `@example`, so this needs no luck."""
    outcomes.clear()
    yield
    assert outcomes["read"] or not outcomes["refused"], "every input was refused"
