"""`PlayRoom`: the person against an agent. All that it shows comes from the person's own view."""

from functools import cached_property
from pathlib import Path

from counterplay.arena.live import words
from counterplay.arena.live.advice import Advice, Adviser
from counterplay.arena.live.sitting import Sitting, shown_to
from counterplay.ui import saving, scenes
from counterplay.ui.fields import FieldError, field
from counterplay.ui.rooms import Json, Room

_RECENT_FRAMES = 16  # which the page may have yet to show


class PlayRoom(Room):
    kind = "play"
    most = 32
    verbs = "open", "move", "undo", "resign", "hint", "again", "resume"

    _advice: Advice | None = None
    _rewinds = 0  # how often the moves so far have been taken back or cleared

    def open(self, spec: str, opponent: str, seat: int = 0) -> None:
        if self.title:
            raise FieldError("", "this game has begun")
        game = self._menu.game(spec)
        rival = self._menu.agent(opponent, game, "opponent")
        with field("opponent"):
            rival.warm_up()
        with field("seat"):
            self._sitting = Sitting(rival, seat)
        self._rival = str(rival)
        self._frames: list[Json] = []
        self._log: list[Json] = []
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
            self.publish()
            self.stop_if_asked()

    def undo(self) -> None:
        with field("move"):
            self._sitting.undo()
        self._rewind()

    def again(self) -> None:
        with field("move"):
            self._sitting.next_game()
        self._rewind()

    def _rewind(self) -> None:
        self._rewinds += 1
        self._advice = None
        self._frames = []
        self._log = []
        self.resume()

    def resign(self) -> None:
        with field("move"):
            self._sitting.resign()
        self._advice = None
        self.publish()

    def hint(self) -> None:
        if not self._sitting.is_persons_turn:
            raise FieldError("move", "it is not your turn")
        self.publish("Looking for a hint")
        self._advice = self._adviser.advice(self._sitting.states, self._sitting.seat)
        self.publish()

    @cached_property
    def _adviser(self) -> Adviser:
        return self._menu.adviser(self._sitting.game)

    def _catch_up(self) -> None:
        """Add the frames and the log of the moves since it was last called."""
        states = self._sitting.states
        seat = self._sitting.seat
        if self._sitting.game.has_hidden_moves:  # even their number may be a secret
            view = self._sitting.view
            self._log = [{"moves": [{"seat": seat, "name": name}]} for name in view.history]
            self._frames = [{"board": "text", "text": str(view), "number": len(self._log)}]
            return
        for number in range(len(self._frames), len(states)):
            self._frames.append(scenes.frame(states, number, shown_to(seat, states[number])))
            if number:
                self._log.append(scenes.log_entry(states, number))

    def content(self) -> Json:
        self._catch_up()
        sitting = self._sitting
        game = sitting.game
        played = sitting.played
        players = scenes.told_apart(played.players)
        ending = words.outcome(game, players, played.returns, played.forfeits)
        return {
            "spec": game.spec,
            "players": players,
            "seat_names": scenes.seat_names(game),
            "seat": sitting.seat,
            "rewinds": self._rewinds,
            "frames": self._frames[-_RECENT_FRAMES:],
            "log": list(self._log),
            "offer": scenes.offer(sitting.view) if sitting.is_persons_turn else None,
            "can_undo": sitting.can_undo,
            "advice": self._advice and scenes.advice_json(self._advice),
            "adviser": self._advice and str(self._adviser.agent),
            "ending": ending if played.is_over else None,
            "won": played.returns[sitting.seat] if played.is_over else None,
            "games": sitting.number,
            "score": sitting.score,
            "unit": words.unit_of(game),
        }

    def save(self, folder: Path) -> Path:
        with self.at_rest():
            sitting = self._sitting
            return saving.save([*sitting.finished, (sitting.seat, sitting.played)], folder)

    def release(self) -> None:
        if self.title:
            self._sitting.close()
        if "_adviser" in vars(self):
            self._adviser.close()
