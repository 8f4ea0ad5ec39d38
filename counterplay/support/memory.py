"""The option `memory` of a solver, which refuses tables that would not fit."""

from typing import Annotated

import psutil

from counterplay.support.options import Range

Memory = Annotated[float, Range(1, 10**7)]  # MiB
MEMORY = 8192
_ALWAYS_FITS = 2**26  # bytes


def check_memory(what: str, needed: float, memory: float) -> None:
    if needed > memory * 2**20:
        raise ValueError(
            f"{what} would take about {needed / 2**20:,.0f} MiB, and the option memory allows "
            f"{memory:,.0f}; raise it, or use fewer sizes"
        )
    if needed > _ALWAYS_FITS and needed > (free := psutil.virtual_memory().available):
        raise ValueError(
            f"{what} would take about {needed / 2**20:,.0f} MiB, and this computer has "
            f"{free / 2**20:,.0f} free; use fewer sizes"
        )
