"""Everything that the package offers by name. Each entry is imported when it is first used."""

from counterplay.core.registry import ADAPTERS, AGENTS, LOADERS
from counterplay.wrappers.registration import register_game

_GAMES = {
    "rps": ("rps:RockPaperScissors", "RPS-v0"),
    "kuhn": ("poker.game:Kuhn", "KuhnPoker-v0"),
    "leduc": ("poker.game:Leduc", "LeducPoker-v0"),
    "nogo": ("nogo.game:NoGo", "HollowNoGo-v0"),
    "puyo": ("puyo.game:Puyo", "Puyo-v0"),
}
_AGENTS = {
    "random": "baselines:Random",
    "uct": "mcts.agent:UCT",
    "mcts": "mcts.agent:MCTS",
    "gtp": "gtp:GTPAgent",
    "greedy": "puyo.greedy:Greedy",
    "beam": "puyo.beam:Beam",
    "cfr": "cfr.solve:cfr",
    "cfr+": "cfr.solve:cfr_plus",
}
_LOADERS = {"strategy": "cfr.strategy:load", "sb3": "adapters:load_sb3"}
_ADAPTERS = {  # tried in this order
    "sb3": "adapters:from_sb3",
    "object": "adapters:from_object",
    "torch": "adapters:from_torch",
    "function": "adapters:from_function",
}


def register_all() -> None:
    for name, (entry, env_id) in _GAMES.items():
        register_game(name, f"counterplay.envs.{entry}", f"counterplay/{env_id}")
    for registry, entries in (AGENTS, _AGENTS), (LOADERS, _LOADERS), (ADAPTERS, _ADAPTERS):
        for name, entry in entries.items():
            registry.add(name, f"counterplay.agents.{entry}")
