"""`PlayRoom`: the person against an agent. All that it shows comes from the person's own view."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from counterplay.arena.live import words
from counterplay.arena.live.advice import Advice, require_advisable
from counterplay.arena.live.sitting import Sitting, shown_to
from counterplay.envs.rps import RockPaperScissors
from counterplay.measure.referee import PlayedGame
from counterplay.support.errors import RESIGNED
from counterplay.ui import saving, scenes
from counterplay.ui.fields import FieldError, field
from counterplay.ui.rooms import Json, Room

_RECENT_FRAMES = 16  # which the page may have yet to show


def _discreet(played: PlayedGame) -> PlayedGame:
    """An agent's reason for a forfeit might tell its cards."""
    if not played.state.game.has_hidden_information:
        return played
    reasons = played.forfeits.items()
    told = {seat: why if why == RESIGNED else "forfeited" for seat, why in reasons}
    return replace(played, forfeits=told)


class PlayRoom(Room):
    kind = "play"
    most = 32
    verbs = "open", "move", "undo", "resign", "hint", "again", "resume"

    _advice: Advice | None = None
    _rewinds = 0  # how often the moves so far have been taken back or cleared

    def open(self, spec: str, opponent: str, seat: int = 0) -> None:
        game = self._menu.game(spec)
        rival = self._menu.agent(opponent, game, "opponent")
        self._closing.callback(rival.close)
        with field("opponent"):
            rival.warm_up()
        with field("seat"):
            self._sitting = Sitting(rival, partial(self._menu.adviser, game), seat)
        self._closing.callback(self._sitting.close)
        self._rival = str(rival)
        self._reel = scenes.Reel()
        self.title = f"{game.spec} against {rival}"
        self.resume()

    def move(self, move: str) -> None:
        with field("move"):
            action = self._sitting.action_for(move)
        self._advice = None
        self.publish(f"{self._rival} is thinking")
        self._sitting.play(action)
        self.resume()

    def resume(self) -> None:
        """Let the agents move until the person has a say."""
        self.publish(f"{self._rival} is thinking")
        while self._sitting.advance():
            if not self._sitting.game.has_hidden_moves:  # or the versions would count them
                self.publish()
        self.publish()

    def undo(self) -> None:
        if not self._can_undo:
            raise FieldError("move", "there is no move that you may take back")
        self._sitting.undo()
        self._rewind()

    def again(self) -> None:
        with field("move"):
            self._sitting.next_game()
        self._rewind()

    def _rewind(self) -> None:
        self._rewinds += 1
        self._advice = None
        self._reel = scenes.Reel()
        self.resume()

    def resign(self) -> None:
        with field("move"):
            self._sitting.resign()
        self._advice = None
        self.publish()

    def hint(self) -> None:
        self.publish("Looking for a hint")
        with field("move"):
            require_advisable(self._sitting.game)
            self._advice = self._sitting.hint()
        self.publish()

    @property
    def _can_undo(self) -> bool:
        """Not where the running score is the point, and a second try would only be cheating."""
        is_scored = isinstance(self._sitting.game, (*words.POKER, RockPaperScissors))
        return self._sitting.can_undo and not is_scored

    def _frames_and_log(self) -> Json:
        sitting = self._sitting
        if sitting.game.has_hidden_moves:  # even their number may be a secret
            view = sitting.view
            log = [{"moves": [{"seat": sitting.seat, "name": name}]} for name in view.history]
            frame = {"board": "text", "text": str(view), "number": len(log)}
            return {"frames": [frame], "log": log}
        states = sitting.states
        self._reel.catch_up(states, lambda number: shown_to(sitting.seat, states[number]))
        return {"frames": self._reel.frames[-_RECENT_FRAMES:], "log": list(self._reel.log)}

    def content(self) -> Json:
        sitting = self._sitting
        game = sitting.game
        played = _discreet(sitting.played)
        players = scenes.told_apart(played.players)
        ending = words.outcome(game, players, played.returns, played.forfeits)
        return self._frames_and_log() | {
            "spec": game.spec,
            "players": players,
            "seat_names": scenes.seat_names(game),
            "seat": sitting.seat,
            "rewinds": self._rewinds,
            "offer": scenes.offer(sitting.view) if sitting.is_persons_turn else None,
            "can_undo": self._can_undo,
            "advice": self._advice and scenes.advice_json(self._advice),
            "ending": ending if played.is_over else None,
            "won": played.returns[sitting.seat] if played.is_over else None,
            "games": sitting.number,
            "score": sitting.score,
            "unit": words.unit_of(game),
        }

    def save(self, folder: Path) -> Path:
        with self.at_rest():
            sitting = self._sitting
            games = [*sitting.finished, (sitting.seat, sitting.played)]
            return saving.save([(seat, _discreet(played)) for seat, played in games], folder)
