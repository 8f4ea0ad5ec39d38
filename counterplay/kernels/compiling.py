"""Which threads are compiling or loading kernels, or waiting for another that is."""

import threading
from collections import Counter

from numba.core import event

_depths: Counter[threading.Thread] = Counter()


class _Listener(event.Listener):
    def on_start(self, _: event.Event) -> None:
        _depths[threading.current_thread()] += 1

    def on_end(self, _: event.Event) -> None:
        thread = threading.current_thread()
        _depths[thread] -= 1
        if _depths[thread] <= 0:
            del _depths[thread]


event.register("numba:compiler_lock", _Listener())


def is_compiling(thread: threading.Thread) -> bool:
    return thread in _depths
