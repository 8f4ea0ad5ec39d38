"""`GlobalDice`: the random numbers of a process, to be carried on in a worker."""

import random
import sys

import numpy as np


class GlobalDice:
    """The state of the generators that `random.seed` and its like set, for agents that use them."""

    def __init__(self) -> None:
        self._python = random.getstate()
        self._numpy = np.random.get_state()
        torch = sys.modules.get("torch")
        self._torch = torch.get_rng_state().numpy() if torch else None

    def restore(self) -> None:
        random.setstate(self._python)
        np.random.set_state(self._numpy)
        torch = sys.modules.get("torch")
        if torch and self._torch is not None:
            torch.set_rng_state(torch.tensor(self._torch))
