"""AIVAT (Burch and others 2018): a game's score is its return, less the luck that was in it.

Take any *value function*, which guesses each seat's return from a position. When a card is dealt,
or an agent draws a move from a known policy, the luck is the value of what came, less the mean
value of all that could have come. That is 0 on average however bad the guess is, so the true mean
stays.

An agent with a known policy also has its own cards averaged out. Each hand that it could have held
is an *imaginary observation*, weighted by how likely that hand is to have played the same way.
"""

from collections.abc import Sequence
from typing import Any

from counterplay.core.agent import Agent
from counterplay.core.game import Game
from counterplay.core.registry import ESTIMATORS
from counterplay.kernels.jit import Array
from counterplay.measure.deals import OnGame, can_play_side_by_side, seatings
from counterplay.measure.known import NotKnownError, Statement
from counterplay.measure.referee import PlayedGame
from counterplay.measure.result import MatchResult
from counterplay.support.errors import ForfeitError, IllegalActionError


class Estimator:
    """It measures the luck in the games of one seating. A game names its own in `luck_estimator`.

    It is prepared before any game is played, and learns nothing from them.
    """

    #: Whether it takes out all luck, so that every game gets the true mean as its score.
    is_exact = False

    def __init__(self, game: Game, players: Sequence[Agent], known: Sequence[bool]) -> None:
        """Both lists are by seat."""
        self.game = game
        self.askable = [player.outside_play() for player in players]
        #: By seat, the agents whose policies are known.
        self.known = {
            seat: agent for seat, agent in enumerate(self.askable) if agent and known[seat]
        }

    @staticmethod
    def pays_with(known: Sequence[Agent], is_timed: bool) -> bool:
        """Whether it saves more games than it costs, for games that are played one at a time.

        At a table of more than two it gains less.
        """
        return known[0].game.num_players == 2

    def prepare(self, notes: dict[Any, Any]) -> None:
        """Fix the value function. The estimators of a match share `notes`, to save work."""
        raise NotImplementedError

    def luck(self, played: PlayedGame) -> Array:
        """[seat]: numbers whose mean over all games is 0.

        A game that was forfeited has the luck up to there. Its state is then not terminal.
        """
        raise NotImplementedError


def require_possible(agent: Agent, probability: float) -> None:
    """Refuse a move that was really made, if the agent's policy says that it never is."""
    if not probability:
        raise NotKnownError(agent, "made a move to which that policy gives no probability")


def aivat_pays(game: Game, players: Sequence[Agent], is_timed: bool) -> bool:
    """Whether it gives these agents a narrower interval than duplicate play does in the same time.

    Games that are played in batches cost too little for that.
    `is_timed` says that the match ends at a deadline, and not after a number of games.
    """
    if not game.luck_estimator or can_play_side_by_side(list(players)):
        return False
    known = [player.outside_play() for player in players if not Statement(player).doubt]
    estimator: Any = ESTIMATORS[game.luck_estimator]
    return bool(known) and estimator.pays_with(known, is_timed)


class Scorer:
    """It takes the luck out of a match's result, game by game in the order of play."""

    def __init__(self, result: MatchResult, players: list[Agent], on_game: OnGame) -> None:
        game = result.game
        if not game.luck_estimator:
            raise ValueError(
                f'variance="aivat" is for the poker games, not {game.spec}; use "duplicate"'
            )
        self._result = result
        self._players = players
        self._on_game = on_game
        self._scored = 0  # games
        self._statements = [Statement(player) for player in players]
        result.known = [not statement.doubt for statement in self._statements]
        if not any(result.known):
            raise self._nobody_known()

        self._seatings = seatings(len(players)).tolist()
        self._estimators = list(map(self._estimator_for, self._seatings))
        notes: dict[Any, Any] = {}
        for estimator in self._estimators:
            estimator.prepare(notes)
        result.is_exact = all(estimator.is_exact for estimator in self._estimators)

    def _estimator_for(self, seating: list[int]) -> Estimator:
        game = self._result.game
        players = [self._players[agent] for agent in seating]
        known = [self._result.known[agent] for agent in seating]
        return ESTIMATORS[game.luck_estimator](game, players, known)

    def _nobody_known(self) -> ValueError:
        pairs = zip(self._players, self._statements, strict=True)
        doubts = dict.fromkeys(f"{player} {statement.doubt}" for player, statement in pairs)
        return ValueError(
            f'variance="aivat" needs an agent whose policy is known, but {"; ".join(doubts)}. '
            'Have one give its probabilities, or use variance="equity" or "duplicate"'
        )

    def score(self, played: PlayedGame) -> None:
        """Take the luck out of the next game, whose returns are in the result already."""
        result = self._result
        deal, rotation = divmod(self._scored, len(self._players))
        seating = self._seatings[rotation]
        for seat, reason in played.forfeits.items():
            if result.known[seating[seat]]:  # it may have done so with some hands only
                raise NotKnownError(played.players[seat], f"forfeited a game ({reason})")
        try:
            luck = self._estimators[rotation].luck(played)
        except (ForfeitError, IllegalActionError) as fault:
            raise NotKnownError("an agent", f"failed on an imagined hand ({fault})") from None

        assert result.real_returns is not None
        result.real_returns[deal, rotation] = result.returns[deal, rotation]
        result.returns[deal, rotation, seating] -= luck
        self._scored += 1
        if self._on_game:
            self._on_game(played)

    def require_same_policies(self) -> None:
        """Refuse, after the last game, an agent that has been learning as it played."""
        for player, statement in zip(self._players, self._statements, strict=True):
            if not statement.doubt and not statement.still_holds():
                raise NotKnownError(player, "changed that policy during the match")
