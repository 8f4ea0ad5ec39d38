"""The loop that trains any learner: settle the settings, then play, learn, check and save."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from counterplay.agents.checkpoints import stored_settings
from counterplay.core.agent import Agent
from counterplay.core.game import Game
from counterplay.core.sources import refuse_stored_code
from counterplay.learn.learner import Learner, Round
from counterplay.learn.rivals import Rivals
from counterplay.learn.run_folder import RunFolder
from counterplay.support.files import PathLike
from counterplay.support.options import built
from counterplay.support.run_loop import Limits, PeriodicSave, RunLoop

_PLOT_SECONDS = 60


@contextlib.contextmanager
def opened_run(
    learner_class: type[Learner],
    game: Game,
    out: PathLike,
    resume: bool,
    options: dict[str, Any],
    ray: str | None = None,
    like: PathLike | None = None,
) -> Iterator["Run"]:
    """A new run takes the settings of the one in the folder `like`, as a resumed run its own."""
    folder = RunFolder(out, game, learner_class.kind, resume)
    earlier = RunFolder(like, game, learner_class.kind, resume=True) if like else folder
    chosen = _settled(learner_class, game, earlier, options)
    with contextlib.ExitStack() as stack:
        stack.enter_context(torch.random.fork_rng(devices=[]))  # leave the caller's dice alone
        stack.callback(folder.close)
        torch.manual_seed(chosen.seed)
        learner = learner_class(game, chosen, folder)
        stack.callback(learner.close)
        if ray:
            learner.use_ray(ray)
        yield Run(learner)


def _settled(learner: type[Learner], game: Game, folder: RunFolder, given: dict[str, Any]) -> Any:
    """The run's checked settings: those given, over a resumed run's own, over the defaults."""
    stored: dict[str, Any] = {}
    if folder.is_resumed:
        stored = stored_settings(folder.checkpoint, learner.name, learner.kind, learner.Options)
    options = learner.adjusted(game, stored | given)
    if folder.is_resumed:
        for name in learner.fixed_settings(stored):
            if str(options[name]) != str(stored[name]):  # a flag's value is still text
                raise ValueError(
                    f"{folder.path} has {name}={stored[name]}, which cannot change in a run"
                )
        refuse_stored_code(folder.path, stored, given)
    return built(learner.name.lower(), learner.Options, options)


class Run:
    """From the moment that it is made, its folder has a checkpoint."""

    def __init__(self, learner: Learner) -> None:
        self._learner = learner
        self.settings = learner.settings
        self._folder = learner.folder
        self._rivals = Rivals(learner)
        if self._folder.is_resumed:
            learner.restore(self._folder.load())
        else:
            self._save()

    def train(self, limits: Limits, show: bool | None) -> None:
        """The limits count the run's earlier parts too."""
        folder = self._folder
        loop = RunLoop(
            self._learner.activity,
            limits,
            show,
            saving=PeriodicSave(folder.plot, _PLOT_SECONDS),
            steps=len(folder.history),
            seconds=60 * folder.so_far("minutes"),
        )
        try:
            with loop:
                while not loop.is_over:
                    number = loop.steps + 1
                    self._run_round(number, limits, loop)
                    loop.advance(note=f"round {number}, {folder.so_far('games'):,.0f} games")
        finally:
            folder.plot()

    def _run_round(self, number: int, limits: Limits, loop: RunLoop) -> None:
        learner = self._learner
        folder = self._folder
        dice = np.random.default_rng([learner.settings.seed, number])
        torch.manual_seed(int(dice.integers(2**63)))

        totals: dict[str, float] = {name: folder.so_far(name) for name in ("games", "steps")}
        totals |= {"seconds/self-play": 0.0, "seconds/learning": 0.0}
        for repeat in range(learner.repeats):
            share_done = limits.share_used(loop.steps + repeat / learner.repeats, loop.seconds)
            this_round = Round(number=number, share_done=min(share_done, 1), dice=dice)
            # Only these two use up the minutes.
            with loop.working() as playing:
                played = learner.play(this_round)
            with loop.working() as learning:
                learned = learner.learn(this_round)
            times = {"seconds/self-play": playing.seconds, "seconds/learning": learning.seconds}
            for name in totals:
                totals[name] += (played | times).get(name, 0)

        record = learned | played | totals | self._rivals.check(number)
        record["minutes"] = loop.seconds / 60

        learner.save_own_files(number)
        folder.history.append(record)
        self._save()
        learner.drop_own_files()
        folder.log_last_round()

    def _save(self) -> None:
        learner = self._learner
        self._folder.save(learner.weights(), learner.training_state(), learner.info())

    def saved_agent(self) -> Agent:
        """The agent of the last round that was saved, with the history up to there."""
        agent: Any = self._learner.agent_in(self._folder.checkpoint)
        agent.name = str(self._folder.checkpoint)
        agent.history = self._folder.saved_history()
        return agent
