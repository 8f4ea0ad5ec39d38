"""The benchmark of repeated rock-paper-scissors (Lanctot et al. 2023), on OpenSpiel's 43 bots."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from counterplay.core.agent import Agent
from counterplay.core.registry import load
from counterplay.core.sources import AgentLike, make_agent
from counterplay.kernels import rng
from counterplay.measure.intervals import Z
from counterplay.measure.referee import play_game
from counterplay.protocols.openspiel.theirs import BotAgent
from counterplay.support.options import Range, checked
from counterplay.support.progress import Progress

GAME = "rps:rounds=1000"


@dataclass(frozen=True, repr=False)
class RoShamBo:
    """What `roshambo` found. Returns are wins less losses, in 1,000 throws.

    Attributes:
        score: The `mean`, less the most that any one bot wins. Luck in few games lowers it.
        mean: The agent's mean return against all the bots.
        interval: The 95% interval of that.
        returns: Its mean return against each bot, by name.

    Example:
        >>> from counterplay import openspiel
        >>> openspiel.roshambo("biased", games=2).returns["rockbot"] > 0  # doctest: +SKIP
        True
    """

    agent: str
    games: int  # against each bot
    mean: float
    interval: tuple[float, float]
    returns: dict[str, float]

    @property
    def score(self) -> float:
        return self.mean + min(self.returns.values())

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"score": self.score}

    def __repr__(self) -> str:
        hardest = min(self.returns, key=self.returns.__getitem__)
        low, high = self.interval
        return (
            f"{self.agent} has a RoShamBo score of {self.score:.1f}: a mean return of "
            f"{self.mean:.1f}, 95% in [{low:.1f}, {high:.1f}], and {self.returns[hardest]:+.1f} "
            f"against {hardest}, its hardest opponent, over {self.games:,} games against each of "
            f"{len(self.returns)} bots"
        )


def bot(name: str, seat: int) -> Agent:
    import pyspiel

    found = BotAgent(load(GAME), pyspiel.make_roshambo_bot(seat, name))
    found.name = name
    return found


def roshambo(
    agent: AgentLike, games: int = 20, seed: int | None = 0, *, progress: bool | None = None
) -> RoShamBo:
    """Score an agent against the 43 bots of the RoShamBo competitions, in `rps:rounds=1000`.

    Args:
        agent: Anything that `cp.agent` takes, or the name of one of the bots. It has seat 0.
        games: Against each bot.
        seed: Of the agent's dice. The bots have their own, which cannot be seeded.
        progress: Whether to show progress on stderr. By default, only on a terminal.

    Returns:
        A `RoShamBo`, with the `score`.

    Example:
        >>> from counterplay import openspiel
        >>> openspiel.roshambo("forecaster", games=2).score > 200  # doctest: +SKIP
        True
    """
    import pyspiel

    games = checked("games", games, Annotated[int, Range(2, 10**6)])
    seed = rng.checked_seed(seed)
    game = load(GAME)
    names = pyspiel.roshambo_bot_names()
    is_bot = isinstance(agent, str) and agent in names
    player = bot(agent, seat=0) if is_bot else make_agent(agent, game)

    returns = np.zeros((len(names), games))
    with Progress("playing the RoShamBo bots", returns.size, progress) as bar:
        for done, own_seed in enumerate(rng.seeds(seed, returns.size).tolist()):
            player.reset(own_seed)
            players = [player, bot(names[done // games], seat=1)]
            played = play_game(game, players, own_seed, strict=True)
            for seat, reason in played.forfeits.items():
                raise ValueError(
                    f"{players[seat]} forfeited a game, so there is no score: {reason}"
                )
            returns.flat[done] = played.returns[0]
            bar.update(done)
    player.close()

    mean = float(returns.mean())
    margin = Z * float(np.sqrt(returns.var(axis=1, ddof=1).mean() / returns.size))
    by_bot = dict(zip(names, returns.mean(axis=1).tolist(), strict=True))
    return RoShamBo(str(player), games, mean, (mean - margin, mean + margin), by_bot)
