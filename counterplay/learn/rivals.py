"""The check after each round: matches against the baselines, and against an earlier round.

In a small game it measures the exact exploitability too.
"""

import warnings

from counterplay.core.sources import make_agent
from counterplay.learn.learner import Learner
from counterplay.learn.run_folder import ELO, EXPLOITABILITY, Record
from counterplay.measure.exploitability import exploitability
from counterplay.measure.intervals import elo_of
from counterplay.measure.match import match
from counterplay.measure.nodes import is_small
from counterplay.measure.result import MatchResult

_EARLIER = "an earlier round"
_GAP = 5  # rounds between those that later ones are checked against
_CLEARLY_WORSE = -0.2  # a mean return, as a share of the greatest


class Rivals:
    def __init__(self, learner: Learner) -> None:
        self._learner = learner
        self._game = learner.game
        self._folder = learner.folder
        self._games = learner.settings.check_games
        self._is_small = is_small(self._game)
        names = learner.settings.baselines
        if names is None:
            names = self._game.baselines
        self._baselines = {name: make_agent(name, self._game) for name in names}

    def check(self, number: int) -> Record:
        """Play the policy of this round, which is not yet saved, against each rival in turn."""
        earlier = (number - 1) // _GAP * _GAP
        path = self._folder.round_file(earlier)
        if not path.exists():  # it has been tidied away
            earlier = number - 1
            path = self._folder.checkpoint
        rivals = self._baselines | {_EARLIER: self._learner.policy_in(path)}

        policy = self._learner.current_policy()
        results = {}
        for name, rival in rivals.items():
            agents = [policy] + [rival] * (self._game.num_players - 1)
            results[name] = match(self._game, agents, self._games, number, progress=False)

        _, at_best = results[_EARLIER].interval[0]
        if at_best < _CLEARLY_WORSE * self._game.max_return:
            warnings.warn(f"round {number} plays clearly worse than round {earlier}", stacklevel=2)
        record = {f"mean return/{name}": result.mean[0] for name, result in results.items()}
        record[ELO] = self._elo(results[_EARLIER], earlier)
        if self._is_small:
            record[EXPLOITABILITY] = exploitability(self._game, policy)
        return record

    def _elo(self, result: MatchResult, earlier: int) -> float:
        """The earlier round's rating plus the lead over it. Round 0 is rated 0."""
        base = self._folder.history[earlier - 1][ELO] if earlier else 0
        lead = result.mean[0] / (self._game.max_return or 1)
        shrunk = lead * self._games / (self._games + 1)  # so that a sweep is finite
        return base + elo_of(shrunk)
