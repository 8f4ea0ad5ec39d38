"""The public API as lines of text."""

import inspect

import typer

import counterplay as cp
import counterplay.openspiel
import counterplay.sb3
import counterplay.ui
from counterplay.agents.alphazero.settings import Settings
from counterplay.cli.main import app
from counterplay.core import registry
from counterplay.learn.alphazero.train import train
from counterplay.support import options
from counterplay.wrappers.registration import ENV_IDS

METHODS = {
    cp.Game: "new_state action_name parse_action",
    cp.State: "legal_actions step play chance_outcomes apply_chance view copy",
    cp.View: "legal_actions sample_state",
    cp.Agent: "act policy reset observe warm_up close",
    cp.Solution: "save table to_csv",
    cp.OpponentPool: "add remove",
}
CONTRACT = """implements configure action_of below combine CHANCE TERMINAL EVERYONE
start turn legal apply
payoff observe outcomes apply_chance sample_chance conceal resample infoset_key allows
expected_payoffs distinct playout features"""


def _written(parameters):
    return ", ".join(str(p.replace(annotation=p.empty)) for p in parameters)


def _call(name, function):
    written = inspect.signature(function)
    bare = [p.replace(annotation=p.empty) for p in written.parameters.values()]
    line = f"{name}{written.replace(parameters=bare, return_annotation=written.empty)}"
    if hasattr(function, "Options"):
        line += f" with {_written(options.parameters(function).values())}"
    return line


def _exported():
    given = cp.Game, cp.State, cp.View, cp.Solution, cp.MatchResult, cp.PlayedGame  # never made
    errors = cp.ForfeitError, cp.IllegalActionError, cp.Interrupted
    for name in cp.__all__:
        thing = getattr(cp, name)
        yield name if thing in (*given, *errors, cp.contract, cp.kernel) else _call(name, thing)


def _methods():
    for kind, names in METHODS.items():
        yield from (_call(f"{kind.__name__}.{name}", getattr(kind, name)) for name in names.split())
    yield _call("policy_batch", cp.agent("easy", "kuhn").policy_batch)
    for name in "uct", "mcts":
        yield _call(f"{name}.search", registry.AGENTS[name].search)
    for name in "limit-holdem", "nolimit-holdem":
        kind = registry.GAMES[name]
        yield _call(f"{kind.__name__}.new_state", kind.new_state)


def _contract():
    for name in CONTRACT.split():
        thing = getattr(cp.contract, name)
        yield f"contract.{name} = {thing}" if name.isupper() else _call(f"contract.{name}", thing)


def _in_other_modules():
    for function in (
        *(cp.envs.puyo.resolve, cp.envs.holdem.strength, cp.envs.holdem.category),
        *(cp.envs.holdem.equity, counterplay.sb3.SelfPlay, counterplay.sb3.BoardCNN, train),
        *(counterplay.ui.serve, cp.envs.puyo.best_chain),
        *(getattr(counterplay.openspiel, name) for name in counterplay.openspiel.__all__),
    ):
        yield _call(function.__name__, function)
    for name in "ppo", "mmd", "nfsp", "psro":
        settings = options.parameters(registry.LEARNERS[name].Options)
        yield f"{name} settings: {_written(settings.values())}"
    yield f"alphazero settings: {_written(options.parameters(Settings).values())}"


def _options():
    for label, table in {
        "game": registry.GAMES,
        "agent": registry.AGENTS,
        "solver": registry.SOLVERS,
        "file": registry.LOADERS,
    }.items():
        built_in = [name for name in table if name not in table.additions]
        for name in built_in:
            factory = table[name]
            is_listed_as_agent = label == "solver" and registry.AGENTS[name] is factory
            if not is_listed_as_agent:
                yield f"{label} {name}: {_written(options.parameters(factory).values())}".strip()


def _envs():
    for name, env_id in ENV_IDS.items():
        if env_id.startswith("counterplay/"):
            yield f"env {env_id}: {name}, with the ladder {cp.ladder(name)}"
            yield f"mcts in {name}: {cp.load(name).search_defaults}"


def _commands():
    for name, command in typer.main.get_command(app).commands.items():
        yield f"counterplay {name} {' '.join(word for p in command.params for word in p.opts)}"


def lines():
    for part in _exported, _methods, _contract, _in_other_modules, _options, _envs, _commands:
        yield from part()
