"""The list of public names. The API page is made from it, and each is a promise for good."""

import pkgutil
from typing import Any, NamedTuple


class Public(NamedTuple):
    path: str  # from `counterplay`, where it is found
    attributes: str = ""  # of a class, with spaces between
    methods: str = ""  # likewise
    is_called: bool = True  # false for a class whose constructor is not for users
    is_importable: bool = True  # false for the class of a result, whose module may change

    @property
    def thing(self) -> Any:
        return pkgutil.resolve_name(f"counterplay.{self.path}")

    @property
    def name(self) -> str:
        """As a user writes it."""
        if not self.is_importable:
            return self.path.rpartition(".")[2]
        if self.path.startswith(("sb3.", "openspiel.", "ui.")):  # which need their own import
            return f"counterplay.{self.path}"
        return f"cp.{self.path}"


class Section(NamedTuple):
    title: str
    introduction: str
    entries: list[Public]


def _class(path: str, attributes: str = "", methods: str = "") -> Public:
    """A class that users meet, catch or subclass, but do not call."""
    return Public(path, attributes, methods, is_called=False)


def _result(path: str, attributes: str = "", methods: str = "") -> Public:
    """A class of which only these attributes and methods are public, and not its name."""
    return Public(path, attributes, methods, is_called=False, is_importable=False)


SECTIONS = [
    Section(
        "Games",
        "The games are listed in [Games](games.md). Each one's options are on its own page: "
        "[rock-paper-scissors](rps.md), [Kuhn and Leduc](kuhn-leduc.md), [hold'em](holdem.md), "
        "[NoGo](nogo.md) and [Puyo](puyo.md).",
        [
            Public("load"),
            _class(
                "Game",
                "spec num_players num_actions observation_shape min_return max_return "
                "simultaneous has_chance has_hidden_information has_hidden_moves",
                "new_state action_name parse_action",
            ),
            _class(
                "State",
                "to_move is_terminal is_chance rewards returns history",
                "legal_actions step play chance_outcomes apply_chance view copy",
            ),
            _class(
                "View",
                "game seat is_to_move is_terminal observation action_mask infoset history "
                "time_left",
                "legal_actions sample_state",
            ),
        ],
    ),
    Section(
        "Helpers for one game",
        "`str(state)` draws a position of any game. These belong to [hold'em](holdem.md) and to "
        "[Puyo](puyo.md#the-chain-simulator).",
        [
            _result("envs.holdem.game.Holdem", methods="new_state"),
            Public("envs.holdem.strength"),
            Public("envs.holdem.category"),
            Public("envs.holdem.equity"),
            Public("envs.puyo.resolve"),
            _result("envs.puyo.simulator.Resolution", "chains score after"),
            Public("envs.puyo.best_chain"),
            _result("envs.puyo.simulator.Chain", "chains score moves"),
        ],
    ),
    Section(
        "Envs",
        "Their settings and their steps are in [Envs](envs.md).",
        [
            Public("gym_env"),
            Public("gym_vector_env"),
            Public("sb3_vec_env"),
            Public("aec_env"),
            Public("parallel_env"),
            Public("batch_env"),
        ],
    ),
    Section(
        "Agents",
        "[Agents](agents.md) lists what can be an agent. The options of the built-in ones are in "
        "[Tree search](mcts.md), [AlphaZero](alphazero.md), [Solving](cfr.md), "
        "[Hold'em agents](holdem-agents.md) and [NoGo tournaments](nogo-engine.md). `UCT` below is "
        "the class of the agents `uct` and `mcts`. See also [Mixtures and seats](mixtures.md).",
        [
            Public("agent"),
            _class("Agent", "policy_batch", "act policy reset observe warm_up close"),
            Public("mixture"),
            _result("agents.mixtures.mixture.Mixture", "members weights", "save"),
            _result("agents.mcts.agent.UCT", methods="search"),
            _result(
                "agents.mcts.agent.Analysis",
                "policy visits values value proven simulations seconds win_rates lines",
            ),
        ],
    ),
    Section(
        "Training",
        "See [Training](training.md), [Self-play baselines](baselines.md) and "
        "[AlphaZero](alphazero.md#settings). The agent that `cp.train` returns has a record of "
        "each round in `history`, and unless it is a mixture, its torch module as `network`.",
        [
            Public("train"),
            _result("agents.learned.policy.PolicyNetwork", "network", "save"),
            Public("rollouts"),
            _result(
                "measure.rollouts.Rollouts",
                "observations masks actions policies rewards returns seats games next_rows "
                "outcomes",
            ),
            Public("OpponentPool", "members weights", "add remove"),
            Public("sb3.SelfPlay", "history"),
            Public("sb3.BoardCNN"),
        ],
    ),
    Section(
        "Solving",
        "The solvers' options are in [Solving](cfr.md), [Subgame solving](subgames.md), "
        "[Solving a poker spot](spots.md) and [Hold'em agents](holdem-agents.md).",
        [
            Public("solve"),
            _class("Solution", "current info curve", "save table to_csv"),
            Public("plot_convergence"),
            Public("solve_spot"),
            Public("load_spot"),
            _result(
                "agents.holdem.spots.spot.Spot",
                "values exploitability",
                "solve actions strategy hands equity grid draw export save",
            ),
        ],
    ),
    Section(
        "Scoring",
        "[Evaluating an agent](evaluate.md), [Scoring](scoring.md), "
        "[Finding weaknesses](exploit.md) and [Comparing agents](comparing.md) explain the "
        "numbers.",
        [
            Public("evaluate"),
            _result(
                "arena.evaluate.Evaluation",
                "results rating exploitability illegal_rate seconds_per_move findings notes",
                "save to_dict",
            ),
            Public("ladder"),
            Public("tournament"),
            _result(
                "arena.tournament.Tournament",
                "agents ratings payoffs nash methods verdict findings notes",
                "result conduct save export to_dict",
            ),
            _result("arena.standings.nash.Standing", "weight skill"),
            Public("match"),
            _class(
                "MatchResult",
                "mean interval wins losses games distinct forfeits seconds returns",
                "to_dict",
            ),
            Public("exploitability"),
            Public("exploit"),
            _result(
                "arena.exploit.found.Found",
                "value interval exact method agent games tried notes",
                "to_dict",
            ),
            _result("agents.exploiters.exploiter.Exploiter", methods="save"),
            Public("local_best_response"),
            _result("agents.holdem.lbr.LowerBound", "mean interval result"),
        ],
    ),
    Section(
        "OpenSpiel",
        "These need the extra `openspiel`; see [the bridge](openspiel.md).",
        [
            Public("openspiel.policy"),
            Public("openspiel.load_game"),
            Public("openspiel.roshambo"),
            _result("arena.roshambo.RoShamBo", "score mean interval returns"),
        ],
    ),
    Section(
        "The page in a browser",
        "This needs the extra `ui`; see [In a browser](browser.md).",
        [Public("ui.serve")],
    ),
    Section(
        "Recording games",
        "A match gives each finished game to its `on_game`, and these write it to a file.",
        [
            _class("PlayedGame", "state players returns seed statistics"),
            Public("save_gif"),
            Public("save_sgf"),
            Public("save_phh"),
        ],
    ),
    Section(
        "Your own games and agents",
        "See [Adding a game](add-a-game.md) and [Adding an agent](add-an-agent.md). The parts of "
        "`cp.contract` that a game implements, and its constants `CHANCE`, `TERMINAL` and "
        "`EVERYONE`, are listed under [Kernels](add-a-game.md#kernels).",
        [
            Public("register_game"),
            Public("register_agent"),
            Public("check_game"),
            Public("Range"),
            Public("kernel"),
            Public("contract.implements"),
            Public("contract.configure"),
            Public("contract.action_of"),
            Public("contract.below"),
            Public("contract.combine"),
        ],
    ),
    Section(
        "Exceptions",
        "Other bad input raises a `ValueError` or a `TypeError`, which names the cause.",
        [
            _class("IllegalActionError"),
            _class("ForfeitError"),
            _class("Interrupted", "partial"),
        ],
    ),
]

ENTRIES = [entry for section in SECTIONS for entry in section.entries]
