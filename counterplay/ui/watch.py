"""`WatchRoom`: a game between two agents, or one from a file, with an opinion of each move."""

import contextlib
import shutil
from collections.abc import Sequence
from pathlib import Path

from counterplay.arena.live import words
from counterplay.arena.live.advice import Adviser
from counterplay.arena.live.recording import (
    HAND_HISTORIES,
    Recording,
    first_playable,
    read_recording,
)
from counterplay.arena.review.reviewer import review_game
from counterplay.core.agent import Agent
from counterplay.envs.nogo.game import NoGo
from counterplay.formats import sgf
from counterplay.kernels import rng
from counterplay.measure.referee import PlayedGame, begin_game, play_turn
from counterplay.support.interrupts import Interrupted
from counterplay.support.progress import Progress
from counterplay.ui import saving, scenes
from counterplay.ui.fields import FieldError, field
from counterplay.ui.rooms import Json, Room, reading

MAX_UPLOAD_BYTES = 2_000_000


class WatchRoom(Room):
    kind = "watch"
    most = 32
    verbs = "open", "choose", "again", "resume"
    uploads = dict.fromkeys((".sgf", *HAND_HISTORIES), MAX_UPLOAD_BYTES)

    _file: Path | None = None
    _agents: Sequence[Agent] = ()
    _played: PlayedGame | None = None  # the agents' game
    _number = 0  # of the game, in the file or between the agents

    def open(self, spec: str, first: str, second: str) -> None:
        """With more than two seats, copies of the second fill the table."""
        game = self._menu.game(spec)
        one = self._menu.agent(first, game, "first")
        other = self._menu.agent(second, game, "second")
        self._agents = [one, *(other.clone() for _ in range(game.num_players - 1))]
        for agent in self._agents:
            self._closing.callback(agent.close)
        for name, agent in ("first", one), ("second", self._agents[1]):
            with field(name):
                agent.warm_up()
        self.title = f"{one} against {other} in {game.spec}"
        self.again()

    def again(self) -> None:
        """The agents play another game, each from the next seat."""
        if not self._agents:
            raise FieldError("", "this game is from a file")
        if self._number:
            self._agents = [self._agents[-1], *self._agents[:-1]]
        self._number += 1
        dice = rng.new_stream(None)
        for agent in self._agents:
            agent.reset(rng.next_seed(dice))
        self._played = played = begin_game(self._agents[0].game, self._agents, rng.next_seed(dice))
        players = scenes.told_apart(played.players)
        self._show(Recording(players, [played.state.copy()], [played.state.record], ending=""))

    def upload(self, path: Path, name: str) -> None:
        self._file = path
        self._name = name
        with reading(path, name):
            first = first_playable(path)
        self.choose(first)

    def choose(self, number: int) -> None:
        """Another of the file's games."""
        if self._file is None:
            raise FieldError("", "this game is not from a file")
        with reading(self._file, self._name):
            recording = read_recording(self._file, number)
        self._number = number
        self.title = self._name
        self._show(recording)

    def _show(self, recording: Recording) -> None:
        self._recording = recording
        self._reel = scenes.Reel()
        self._advice: dict[int, list[Json]] = {}  # by the number of the move, for each mover
        self._review: Json | None = None
        self._is_done = False
        self.resume()

    def resume(self) -> None:
        """Do whatever is left to do, at first or after a stop."""
        if self._played:
            self._play_on(self._played)
        is_reviewed = self._review and self._review["complete"]
        if type(self._recording.states[0].game) is NoGo and not is_reviewed:
            self._find_mistakes()
        self._weigh_moves()
        self._is_done = True
        self.publish()

    def _play_on(self, played: PlayedGame) -> None:
        recording = self._recording
        while not played.is_over:
            self.publish("The agents are playing")
            self.stop_if_asked()
            if play_turn(played, self._agents, strict=False):
                recording.states.append(played.state.copy())
                recording.shown.append(played.state.record)
        game = played.state.game
        recording.ending = words.outcome(game, recording.players, played.returns, played.forfeits)

    def _weigh_moves(self) -> None:
        states = self._recording.states
        self.publish("Weighing the moves")
        with contextlib.ExitStack() as stack:
            judge = Adviser(self._menu.adviser(states[0].game))
            players = [Adviser(agent) for agent in self._agents]
            for adviser in judge, *players:
                stack.callback(adviser.close)
            bar = stack.enter_context(Progress("weighing", len(states) - 1, show=False))
            for number in range(len(self._advice) + 1, len(states)):
                self._advice[number] = self._weighed(number, judge, players)
                self.publish()
                bar.update(number)

    def _weighed(self, number: int, judge: Adviser, players: list[Adviser]) -> list[Json]:
        earlier = self._recording.states[:number]
        move = self._recording.states[number].played[-1]
        found = []
        for seat, action in zip(earlier[-1].to_move, move, strict=True):
            if self._recording.is_known(number - 1, seat):
                advice = judge.advice(earlier, seat, action, players[seat] if players else None)
                found.append(scenes.advice_json(advice) | {"seat": seat})
        return found

    def _find_mistakes(self) -> None:
        self.publish("Looking for mistakes")
        record = sgf.Record(self._recording.states[-1], self._recording.players, result="")
        try:
            self._review = review_game(record, progress=False).to_dict()
        except Interrupted as stop:
            self._review = stop.partial.to_dict()
            self.publish()
            raise

    def content(self) -> Json:
        recording = self._recording
        states = recording.states
        self._reel.catch_up(states, recording.shown.__getitem__)
        return {
            "spec": states[0].game.spec,
            "file": self._name if self._file else None,
            "number": self._number,
            "games": recording.games,
            "players": recording.players,
            "seat_names": scenes.seat_names(states[0].game),
            "frames": list(self._reel.frames),
            "log": list(self._reel.log),
            "advice": dict(self._advice),
            "review": self._review,
            "ending": recording.ending,
            "remarks": recording.remarks,
            "comments": recording.comments,
            "is_done": self._is_done,
        }

    def save(self, folder: Path) -> Path:
        if self._file:
            return Path(shutil.copy(self._file, folder / f"game{self._file.suffix}"))
        assert self._played
        with contextlib.nullcontext() if self._played.is_over else self.at_rest():
            return saving.save([(None, self._played)], folder)
