"""Everything that the package offers by name. Each entry is imported when it is first used."""

from counterplay.agents import ladders
from counterplay.core.registry import (
    ADAPTERS,
    AGENTS,
    ESTIMATORS,
    GAMES,
    LEARNERS,
    LOADERS,
    SOLVERS,
)
from counterplay.wrappers.registration import register_env_id

_GAMES = {
    "rps": ("envs.rps:RockPaperScissors", "RPS-v0"),
    "kuhn": ("envs.poker.game:Kuhn", "KuhnPoker-v0"),
    "leduc": ("envs.poker.game:Leduc", "LeducPoker-v0"),
    "limit-holdem": ("envs.holdem.game:LimitHoldem", "LimitHoldem-v0"),
    "nolimit-holdem": ("envs.holdem.game:NoLimitHoldem", "NoLimitHoldem-v0"),
    "nogo": ("envs.nogo.game:NoGo", "HollowNoGo-v0"),
    "puyo": ("envs.puyo.game:Puyo", "Puyo-v0"),
}
_AGENTS = {
    "random": "agents.baselines:Random",
    "easy": "agents.ladders:easy",
    "medium": "agents.ladders:medium",
    "hard": "agents.ladders:hard",
    "best": "agents.ladders:best",
    "noisy": "agents.noisy:Noisy",
    "biased": "agents.rps:Biased",
    "predictor": "agents.rps:Predictor",
    "forecaster": "agents.forecaster:Forecaster",
    "contested": "agents.nogo:Contested",
    "mirror": "agents.nogo:Mirror",
    "uct": "agents.mcts.agent:UCT",
    "mcts": "agents.mcts.agent:MCTS",
    "gtp": "protocols.gtp_agent:GTPAgent",
    "greedy": "agents.puyo.greedy:Greedy",
    "beam": "agents.puyo.beam:Beam",
    "rush": "agents.puyo.beam:Rush",
    "alphazero": "agents.alphazero.agent:trained",
    "always-fold": "agents.holdem.baselines:AlwaysFold",
    "always-call": "agents.holdem.baselines:AlwaysCall",
    "always-raise": "agents.holdem.baselines:AlwaysRaise",
    "random-amounts": "agents.holdem.baselines:RandomAmounts",
    "equity": "agents.holdem.baselines:EquityPlayer",
    "steal": "agents.holdem.steal:Steal",
    "acpc": "protocols.acpc_agent:ACPCAgent",
    "blueprint": "agents.holdem.blueprints.blueprint:Blueprint.shipped",
    "resolve": "agents.holdem.resolving.agent:resolve",
    "search": "agents.holdem.resolving.agent:Search",
    "lbr": "agents.exploiters.local:lbr",
    "model-search": "agents.exploiters.search:ModelSearch",
    "ismcts": "agents.mcts.information_sets:ISMCTS",
    "mixture": "agents.mixtures.mixture:mixture",
    "seats": "agents.mixtures.mixture:seats",
}
_SOLVERS = {
    "regret-matching": "agents.cfr.exact:RegretMatching",
    "cfr": "agents.cfr.exact:CFR",
    "cfr+": "agents.cfr.exact:CFRPlus",
    "linear-cfr": "agents.cfr.exact:LinearCFR",
    "dcfr": "agents.cfr.exact:DiscountedCFR",
    "pcfr+": "agents.cfr.exact:PredictiveCFRPlus",
    "mccfr": "agents.cfr.mccfr:MCCFR",
    "deep-cfr": "agents.cfr.deep:DeepCFR",
    "best-response": "agents.cfr.exact:BestResponse",
    "rnr": "agents.cfr.exact:RestrictedNashResponse",
    "subgame": "agents.cfr.subgame:SubgameSolver",
    "range-cfr": "agents.holdem.ranges.whole_game:RangeCFR",
    "blueprint": "agents.holdem.blueprints.blueprint_solver:BlueprintSolver",
}
_LEARNERS = {
    "alphazero": "learn.alphazero.train:AlphaZeroLearner",
    "ppo": "learn.ppo:PPO",
    "mmd": "learn.mmd:MMD",
    "nfsp": "learn.nfsp:NFSP",
    "psro": "learn.psro:PSRO",
}
_ESTIMATORS = {
    "small-poker": "agents.luck.small_poker:SmallPokerEstimator",
    "holdem": "agents.luck.holdem:HoldemEstimator",
}
_LOADERS = {
    "strategy": "agents.cfr.strategy:Strategy.load",
    "network strategy": "agents.cfr.deep:NetworkStrategy.load",
    "alphazero network": "agents.alphazero.agent:load",
    "policy network": "agents.learned.policy:load",
    "population": "agents.learned.population:load",
    "blueprint": "agents.holdem.blueprints.blueprint:Blueprint.load",
    "range strategy": "agents.holdem.ranges.whole_game:RangeStrategy.load",
    "mixture": "agents.mixtures.mixture:load_mixture",
    "exploiter": "agents.exploiters.exploiter:load",
    "sb3": "agents.adapters:load_sb3",
}
_ADAPTERS = {  # tried in this order
    "sb3": "agents.adapters:from_sb3",
    "openspiel": "protocols.adapters:from_openspiel",
    "object": "agents.adapters:from_object",
    "torch": "agents.adapters:from_torch",
    "function": "agents.adapters:from_function",
    "seats": "agents.mixtures.mixture:from_seats",
}


def register_all() -> None:
    for name, (entry, env_id) in _GAMES.items():
        GAMES.add(name, f"counterplay.{entry}", built_in=True)
        register_env_id(name, f"counterplay/{env_id}")
    for registry, entries in (
        (AGENTS, _AGENTS | _SOLVERS | _AGENTS),  # `blueprint` is the shipped one, not its solver
        (SOLVERS, _SOLVERS),
        (LEARNERS, _LEARNERS),
        (ESTIMATORS, _ESTIMATORS),
        (LOADERS, _LOADERS),
        (ADAPTERS, _ADAPTERS),
    ):
        for name, entry in entries.items():
            registry.add(name, f"counterplay.{entry}", built_in=True)
    AGENTS.add_series("level", ladders.level)
