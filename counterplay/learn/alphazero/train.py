"""AlphaZero's learner. In each round the network plays itself, with a search for every move.

The search plays better than the network that guides it, so the network then learns to give the
search's policy at once, and to foresee how each game ended. The next round's search is the better
for that. The settings are explained in `agents/alphazero/settings.py`.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch

from counterplay.agents.alphazero import agent, files, networks, torch_brain
from counterplay.agents.alphazero.agent import AlphaZero
from counterplay.agents.alphazero.brains import Brain
from counterplay.agents.alphazero.files import KIND, NAME, OWN_NETWORK, PREFIX
from counterplay.agents.alphazero.search_settings import require_supported
from counterplay.agents.alphazero.settings import Settings
from counterplay.agents.compiled.weights import DESIGN as COMPILED
from counterplay.agents.learned.policy import legal_only
from counterplay.core import storage
from counterplay.core.agent import Agent
from counterplay.core.game import Game
from counterplay.core.registry import GameLike, load
from counterplay.core.sources import make_agent
from counterplay.kernels.jit import Array
from counterplay.learn import training
from counterplay.learn.alphazero import start
from counterplay.learn.alphazero.forms import Form, form_for
from counterplay.learn.alphazero.replay import Positions, Replay, ReplayFiles, check_symmetries
from counterplay.learn.alphazero.selfplay import Games, search_settings
from counterplay.learn.alphazero.workers import RayCluster, Threads
from counterplay.learn.learner import Learner, Round
from counterplay.learn.optimiser import Optimiser
from counterplay.learn.run_folder import Record, RunFolder
from counterplay.support.files import PathLike

# The most games that are played side by side. Torch needs big batches. A compiled network of a
# board needs none, and smaller jobs give it more boards.
_GAMES_A_JOB = 256
_GAMES_A_COMPILED_JOB = 32
_MAX_GRADIENT_NORM = 5
_PAST = "past"  # as a rival
_OPTIMISER = "optimiser/"  # how the names of its arrays begin, in a checkpoint


def train(
    game: GameLike,
    out: PathLike,
    minutes: float | None = None,
    rounds: int | None = None,
    *,
    settings: PathLike | None = None,
    resume: bool = False,
    ray: str | None = None,
    progress: bool | None = None,
    **options: Any,
) -> AlphaZero:
    """Train AlphaZero, as `cp.train(game, "alphazero", ...)` does.

    Args:
        game: A game for two players with perfect information, or its spec.
        out: The run's folder, which must be new or empty unless the run is resumed.
        minutes: Of self-play and learning, those before a resume included.
        rounds: In all. Give this, `minutes` or both; the first limit reached ends the run.
        settings: A TOML file of settings, which override a resumed run's own.
        resume: Whether to go on with the run in `out`.
        ray: The address of a Ray cluster, on which to play in place of threads.
        progress: Whether to show progress; by default, only on a terminal.
        **options: Fields of `Settings`, which override the file.

    Returns:
        The agent, with its torch `network`, and each round's figures in `history`.

    Example:
        >>> agent = cp.train("rps", out="short-run", rounds=1, games=8, workers=1)
        >>> len(agent.history)
        1
    """
    shared: dict[str, Any] = {
        "settings": settings,
        "resume": resume,
        "ray": ray,
        "progress": progress,
    }
    trained = training.train(AlphaZeroLearner, game, out, minutes, rounds, **shared, **options)
    return cast(AlphaZero, trained)


class AlphaZeroLearner(Learner):
    """Self-play with tree search, for two players with perfect information."""

    name = NAME
    kind = KIND
    Options = Settings
    settings: Settings

    # Setting up

    @classmethod
    def adjusted(cls, game: Game, options: dict[str, Any]) -> dict[str, Any]:
        return start.with_defaults(game, options)

    @classmethod
    def fixed_settings(cls, stored: Mapping[str, Any]) -> Sequence[str]:
        if stored["network"] == OWN_NETWORK:  # which has to be given again
            return "filters", "blocks"
        return "filters", "blocks", "network"

    def __init__(self, game: Game, settings: Settings, folder: RunFolder) -> None:
        super().__init__(game, settings, folder)
        if settings.start == "shipped":  # which a learning curve would not show
            self.activity = "training from the shipped network"
        has_small_jobs = settings.network == COMPILED and not game.side_words
        self.games_a_job = _GAMES_A_COMPILED_JOB if has_small_jobs else _GAMES_A_JOB
        self.games = [game, *map(load, settings.also)]
        self.forms = {each.spec: form_for(each, settings, self.games) for each in self.games}
        self.form = self.forms[game.spec]
        self._refuse_what_cannot_work()
        self.device = networks.checked_device(settings.device)
        self.has_own_network = not networks.is_design(settings.network)
        self.network = self._first_network().to(self.device)
        self.optimiser = Optimiser(self.network, settings.weight_decay)
        self.replay = Replay(settings.window)
        self.replay_files = ReplayFiles(folder.path / "replay")
        self.played: list[Games] = []  # in the latest round
        self.workers: Threads | RayCluster = Threads(settings.workers)

    def _refuse_what_cannot_work(self) -> None:
        game = self.game
        for other in self.games:
            require_supported(other)
            check_symmetries(other)
            if other.name != game.name or other.observation_shape != game.observation_shape:
                raise ValueError(f"{other.spec} cannot share a network with {game.spec}")
        for spec in self.settings.rivals:
            if spec.lower() == _PAST:
                continue
            declared = make_agent(spec, game).capabilities
            if not (declared.batched or declared.interleaves):
                raise ValueError(
                    f"the rival {spec} cannot play many games at once; it needs a policy_batch"
                )
        if self.settings.variants:
            game.variant(np.random.default_rng(0))
        search_settings(game, self.settings, min(self.settings.games, self.games_a_job))

    def _first_network(self) -> torch.nn.Module:
        settings = self.settings
        path = (
            self.folder.checkpoint if self.folder.is_resumed else start.file_of(self.game, settings)
        )
        if path is None:
            return networks.build(self.game, settings.network, settings.filters, settings.blocks)
        is_given_again = self.has_own_network and settings.network != OWN_NETWORK
        return files.read_brain(
            self.game, path, settings.network if is_given_again else None
        ).module

    def use_ray(self, address: str) -> None:
        cluster = RayCluster(address, self.settings.workers, self.device)
        self.workers.close()
        self.workers = cluster

    def close(self) -> None:
        self.workers.close()

    # The first half of a round: self-play

    def play(self, this_round: Round) -> Record:
        self.played = self.workers.run(self._jobs(this_round))
        if not self.played:
            raise ValueError("every self-play worker was lost; the last round's checkpoint is kept")
        self.replay.add(this_round.number, self._new_positions())
        return _summary(self.played)

    def _new_positions(self) -> list[tuple[Form, Positions]]:
        """Those of a variant go under the main game, whose symmetries turn it into another."""
        return [
            (self.forms.get(games.game.spec, self.form), games.positions) for games in self.played
        ]

    def _brain(self, precision: str) -> Brain:
        return torch_brain.brain_of(self.game, self.network, self.settings.device, precision)

    def _jobs(self, this_round: Round) -> list[tuple[Any, ...]]:
        """The arguments of `selfplay.play`, for as many jobs as give each worker equally many."""
        games = self.settings.games
        jobs_a_worker = math.ceil(games / self.workers.count / self.games_a_job)
        shares = np.array_split(np.arange(games), min(self.workers.count * jobs_a_worker, games))
        brain = self._brain(self.settings.precision)
        dice = this_round.dice
        jobs = []
        for job, share in enumerate(shares):
            turn = this_round.number - 1 + job  # the games of `also` take turns, by job and round
            game = self.games[turn % len(self.games)]
            if dice.random() < self.settings.variants:
                game = self.game.variant(dice)
            seed = this_round.new_seed()
            jobs.append(
                (game, brain, self.settings, len(share), seed, self._rival(game, this_round))
            )
        return jobs

    def _rival(self, game: Game, this_round: Round) -> Agent | None:
        """That of a job, if it is to have one."""
        settings = self.settings
        dice = this_round.dice
        if not settings.rivals or dice.random() >= settings.rival_games:
            return None
        spec = str(dice.choice(settings.rivals))
        if spec.lower() != _PAST:
            return make_agent(spec, game)
        path = self.folder.round_file(int(dice.integers(this_round.number)))
        if not path.exists():  # it has been tidied away
            return None
        return agent.load(game, path, simulations=0, network=self._own_network())

    # The second half: learning from the latest positions

    def learn(self, this_round: Round) -> Record:
        settings = self.settings
        into_last_third = max(3 * this_round.share_done - 2, 0)  # from 0 to 1
        self.optimiser.rate = settings.rate * 0.1**into_last_third
        new_positions = sum(len(games.positions.values) for games in self.played)
        steps = math.ceil(new_positions * settings.passes / settings.batch)

        self.network.train()
        losses = []  # [step, policy or value]
        # One more batch only checks the weights that are to be saved.
        batches = self.replay.batches(settings.batch, steps + 1, this_round.dice)
        for step, batch in enumerate(batches if self.replay.size else []):
            found = self._find_gradients(batch, this_round)
            if step < steps:
                losses.append(found)
                self.optimiser.step()
        self.network.eval()

        policy_loss, value_loss = np.mean(losses, axis=0).tolist() if losses else (0.0, 0.0)
        return {"loss/policy": policy_loss, "loss/value": value_loss}

    def _find_gradients(self, batch: Positions, this_round: Round) -> list[float]:
        """Give the network the gradients of a batch. Returns the losses, which are finite."""
        losses = self._losses(batch)
        policy_loss, value_loss = losses
        self.network.zero_grad()
        (policy_loss + self.settings.value_weight * value_loss).backward()
        norm = torch.nn.utils.clip_grad_norm_(self.network.parameters(), _MAX_GRADIENT_NORM)
        if not (losses.isfinite().all() and norm.isfinite()):
            raise ValueError(
                f"the loss is no longer finite in round {this_round.number}; the last good "
                f"checkpoint is {self.folder.checkpoint}, and a lower rate may help"
            )
        return losses.tolist()

    def _losses(self, batch: Positions) -> torch.Tensor:
        """How far the network is from the search's policies, and from the positions' values."""
        seen, *others = batch
        masks, policies, values = (torch.from_numpy(array).to(self.device) for array in others)
        logits, guesses = self.form.outputs_of(self.network, seen)
        log_priors = legal_only(logits, masks).log_softmax(dim=1)
        cross_entropy = -(log_priors * policies).sum(dim=1).mean()
        squared_error = (guesses.ravel() - values).square().mean()
        return torch.stack([cross_entropy, squared_error])

    # Agents. The check plays the bare policy, which is cheap in batches.

    def current_policy(self) -> AlphaZero:
        return AlphaZero(self.game, self._brain("float32"), simulations=0)

    def policy_in(self, path: Path) -> AlphaZero:
        return agent.load(self.game, path, simulations=0, network=self._own_network())

    def agent_in(self, path: Path) -> AlphaZero:
        return agent.load(self.game, path, network=self._own_network())

    def _own_network(self) -> torch.nn.Module | None:
        """A file does not hold the design of a user's network, so it is read into a copy of it."""
        return self.network if self.has_own_network else None

    # Saving and resuming

    def weights(self) -> dict[str, Array]:
        return {PREFIX + name: array for name, array in torch_brain.arrays_of(self.network).items()}

    def training_state(self) -> dict[str, Array]:
        return {_OPTIMISER + name: array for name, array in self.optimiser.arrays().items()}

    def info(self) -> dict[str, Any]:
        settings = self.settings
        if self.has_own_network:
            settings = replace(settings, network=OWN_NETWORK)
        return {"settings": asdict(settings), "shape": self.game.observation_shape}

    def save_own_files(self, number: int) -> None:
        self.replay_files.save(number, self._new_positions())

    def drop_own_files(self) -> None:
        self.replay_files.drop_before(self.replay.oldest)

    def restore(self, arrays: storage.Parts) -> None:
        """The optimiser and the replay window; `_first_network` has read the weights."""
        self.optimiser.restore(arrays.below(_OPTIMISER))
        forms = list(self.forms.values())
        self.replay_files.read_into(self.replay, forms, last=len(self.folder.history))


def _summary(played: list[Games]) -> Record:
    """The figures of a round's self-play."""
    counts = sum((games.counts for games in played), Counter[str]())
    record = {
        "games": counts["games"],
        "steps": counts["moves"],
        "shares/search cache hits": counts["repeats"] / max(counts["moves"], 1),
    }
    if counts["asked"]:  # of a network in torch
        record["shares/network cache hits"] = 1 - counts["evaluated"] / counts["asked"]
        record["shares/self-play time in the network"] = (
            counts["network_seconds"] / counts["seconds"]
        )
    for name in played[0].statistics:
        values = [value for games in played for value in games.statistics[name]]
        record[f"{name}/mean"] = float(np.mean(values))
        record[f"{name}/median"] = float(np.median(values))
    return record
