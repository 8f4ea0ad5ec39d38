"""`Merged`: the steps of some games, without repeats."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from counterplay.kernels.hashing import distinct_rows
from counterplay.kernels.jit import Array
from counterplay.measure.rollouts import Rollouts


class Merged(NamedTuple):
    """Steps with one *row* for all that saw the same. In Leduc there are 936, however many steps.

    A loss that sums over steps has the same gradient on the rows' sums, for far less work.
    """

    observations: Tensor  # [row, ...]
    masks: Tensor  # [row, action]
    rows: Array  # [step]
    actions: Array  # [step]

    @classmethod
    def of(cls, played: Rollouts, device: torch.device, steps: Any = slice(None)) -> "Merged":
        observations = played.observations[steps]
        masks = played.masks[steps]
        firsts, rows = distinct_rows(observations, masks)
        return cls(
            observations=torch.from_numpy(observations[firsts]).to(device),
            masks=torch.from_numpy(masks[firsts]).to(device),
            rows=rows,
            actions=played.actions[steps],
        )

    def sums(self, by_step: Array | None = None) -> Tensor:
        """[row, action]: the sum over its steps; by default, their number."""
        cells = self.rows * self.masks.shape[1] + self.actions
        sums = np.bincount(cells, by_step, self.masks.numel()).reshape(self.masks.shape)
        return torch.from_numpy(sums.astype(np.float32)).to(self.masks.device)
