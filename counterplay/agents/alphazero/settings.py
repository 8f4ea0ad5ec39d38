"""The settings of AlphaZero. "The paper" is Silver et al. (2018)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from counterplay.agents.alphazero.former import Former as SearchSettings  # noqa: F401
from counterplay.support.options import Count, Range
from counterplay.support.threads import Threads

Share = Annotated[float, Range(0, 1)]


@dataclass(frozen=True)
class Settings:
    """The options of `cp.train(game, "alphazero")`. A compiled network changes some defaults."""

    # The search

    #: For each move of self-play. The paper has 800.
    simulations: Annotated[int, Range(1, 100_000)] = 32
    #: How the first move of a simulation is chosen. "gumbel" samples some actions, and drops the
    #: worse half of them again and again, which improves the policy on any budget. "puct" chooses
    #: as the rest of the tree does, like the paper.
    root: Literal["gumbel", "puct"] = "gumbel"
    #: The actions that a Gumbel root samples.
    considered: Annotated[int, Range(2, 1024)] = 16
    #: In a simultaneous game, the sampled replies and futures among which a seat splits its
    #: simulations.
    worlds: Annotated[int, Range(1, 1024)] = 4
    #: The weight of the bonus for actions that have been tried little, for values from 0 to 1.
    exploration: Annotated[float, Range(0, 10)] = 0.7
    #: The share of random noise in a PUCT root's priors, as in the paper.
    noise: Share = 0.25
    #: Under a PUCT root, so many opening moves are drawn by their visits, so that games differ.
    temperature_moves: Annotated[int, Range(0)] = 12
    #: The answers of a network in torch that each worker remembers.
    cache: Annotated[int, Range(0, 10**7)] = 100_000

    # The network

    #: compiled, spatial, cnn, resnet, mlp or clues; or a module, `f(game) -> module`, or its py:
    #: name. The default is compiled in a game that can have it, and mlp in one that has no board.
    network: Any = "spatial"
    #: Its width. The paper has 256.
    filters: Annotated[int, Range(1, 1024)] = 32
    #: Its depth, in residual blocks. The paper has 19.
    blocks: Annotated[int, Range(0, 100)] = 4
    #: Its first weights: those of a file, "shipped" or "nothing". "auto" is the shipped compiled
    #: network, if the game has one and the three settings above are left alone.
    start: str = "auto"

    # Self-play

    #: The games of a round.
    games: Annotated[int, Range(1, 100_000)] = 256
    #: Whether equal positions are searched once, which is faster but narrows the openings.
    share_searches: bool = False
    #: Specs of the game with other options, such as other boards, which share those games.
    also: Sequence[str] = ()
    #: The share of those games that are played on random variants, such as random holes.
    variants: Share = 0.0
    #: Specs of opponents, against whom only the network's own moves are learned. "past" is the bare
    #: policy of a random earlier round.
    rivals: Sequence[str] = ()
    #: The share of the games that are played against one of those.
    rival_games: Share = 0.25
    #: Half of the games open with up to so many random moves, which are not learned. The network
    #: then also meets positions that its own play would never lead to.
    random_moves: Annotated[int, Range(0, 10**6)] = 0
    #: The share of moves that get only `quick_simulations`, and whose positions are not learned.
    quick_moves: Annotated[float, Range(0, 0.99)] = 0.0
    #: More games are then played in the same time, which the values need more than the policy.
    quick_simulations: Annotated[int, Range(1, 100_000)] = 32

    # Learning

    #: How many of the latest positions are kept to learn from.
    window: Count = 200_000
    #: How often a position is drawn, on average.
    passes: Annotated[float, Range(0.01, 100)] = 3.0
    #: The positions of one step.
    batch: Annotated[int, Range(2, 65_536)] = 256
    #: The learning rate. In a run's last third it falls towards a tenth of this.
    rate: Annotated[float, Range(0, 10**9)] = 0.002
    #: The pull of the weights towards zero.
    weight_decay: Share = 0.01
    #: The share of the search's value in what a position's value should become. The rest is the
    #: same for the seat's next position, and at last the game's result.
    search_value: Share = 0.3
    #: How much an error in the value counts, beside one in the policy.
    value_weight: Annotated[float, Range(0, 100)] = 1.0

    # The run

    #: The games against each rival, after each round.
    check_games: Annotated[int, Range(2, 10**6)] = 200
    #: Those rivals, as specs. By default, the game's own.
    baselines: Sequence[str] | None = None
    #: How many play at once. By default, one for each core.
    workers: Threads | None = None
    #: Where torch runs the network, such as "cuda".
    device: str = "cpu"
    #: Of the network in self-play. "auto" is bfloat16 where the processor has it.
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    #: With the same settings, rounds and workers, the same seed gives the same weights.
    seed: Annotated[int, Range(0)] = 0
