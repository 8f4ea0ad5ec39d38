"""`Learner`: what a way of training supplies to the loop in run.py."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from counterplay.core import storage
from counterplay.core.agent import Agent
from counterplay.core.game import Game
from counterplay.core.sources import make_agent
from counterplay.kernels.jit import Array
from counterplay.learn.run_folder import Record, RunFolder


@dataclass(frozen=True)
class Round:
    """The round in progress. Its dice and torch's are seeded by the run's seed and its number.

    A learner that draws only from those, and saves its whole state, resumes as if it never stopped.
    """

    number: int  # from 1
    share_done: float  # of the run's budget, so far
    dice: np.random.Generator

    def new_seed(self) -> int:
        return int(self.dice.integers(2**63))


class Learner:
    """A round is `play`, then `learn`. The loop times both, checks the result, and saves it.

    A subclass sets `name`, `kind` and `Options`, makes its untrained weights in `__init__`, and
    defines the five methods that raise NotImplementedError. The others are optional.
    """

    #: As prose spells it. In lower case, it is the learner's name in the registry.
    name: ClassVar[str]
    #: The kind of its stored files, under which a loader is registered that makes agents of them.
    kind: ClassVar[str]
    #: The dataclass of its settings. The loop itself reads `seed`, `check_games` and `baselines`.
    Options: ClassVar[type]
    #: The words in front of the progress bar.
    activity = "training"
    #: How often a round plays and learns.
    repeats = 1

    def __init__(self, game: Game, settings: Any, folder: RunFolder) -> None:
        self.game = game
        self.settings = settings
        self.folder = folder

    # A round

    def play(self, this_round: Round) -> Record:
        """Play games, and keep what `learn` needs. Returns their "games" and "steps"."""
        raise NotImplementedError

    def learn(self, this_round: Round) -> Record:
        """Improve the weights. Returns figures to plot, such as "loss/policy"."""
        raise NotImplementedError

    # Agents

    def current_policy(self) -> Agent:
        """The agent that the check plays. With a `policy_batch`, checks are cheap."""
        raise NotImplementedError

    def policy_in(self, path: Path) -> Agent:
        """The same from the file of an earlier round."""
        return self.agent_in(path)

    def agent_in(self, path: Path) -> Agent:
        """The agent of a file at its full strength, which is what training returns."""
        return make_agent(path, self.game)

    # Saving and resuming

    def weights(self) -> dict[str, Array]:
        """The arrays that an agent needs. They are kept for every round."""
        raise NotImplementedError

    def training_state(self) -> dict[str, Array]:
        """The further arrays that resuming needs, such as an optimiser's."""
        return {}

    def restore(self, arrays: storage.Parts) -> None:
        """Take up the `weights` and the `training_state` of a checkpoint."""
        raise NotImplementedError

    def info(self) -> dict[str, Any]:
        """What each file's header says. Its "settings" are those that a resumed run starts from."""
        return {"settings": asdict(self.settings)}

    def save_own_files(self, number: int) -> None:
        """Write what resuming from this round needs beside the checkpoint, which comes next."""

    def drop_own_files(self) -> None:
        """Delete those that the checkpoint just written has no use for."""

    # Settings and resources

    @classmethod
    def adjusted(cls, game: Game, options: dict[str, Any]) -> dict[str, Any]:
        """The options before they are checked, with any defaults that depend on the game."""
        return options

    @classmethod
    def fixed_settings(cls, stored: Mapping[str, Any]) -> Sequence[str]:
        """The names of the settings that a run with these stored ones cannot change."""
        return ()

    def use_ray(self, address: str) -> None:
        """From now on, play on the Ray cluster at this address."""
        raise ValueError(f"{self.name} does not train on Ray, so leave out the option ray")

    def close(self) -> None:
        """Release any workers."""
