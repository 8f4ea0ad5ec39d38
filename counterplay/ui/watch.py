"""`WatchRoom`: a game between two agents, or one from a file, with an opinion of each move."""

import contextlib
import shutil
from collections.abc import Sequence
from pathlib import Path

from counterplay.arena.live import words
from counterplay.arena.live.advice import Adviser
from counterplay.arena.live.recording import HAND_HISTORIES, Recording, read_recording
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
from counterplay.ui.rooms import BusyError, Json, Room, reading

MAX_UPLOAD_BYTES = 2_000_000


class WatchRoom(Room):
    kind = "watch"
    most = 32
    verbs = "open", "choose", "again"
    uploads = dict.fromkeys((".sgf", *HAND_HISTORIES), MAX_UPLOAD_BYTES)

    _file: Path | None = None
    _agents: Sequence[Agent] = ()
    _played: PlayedGame | None = None  # the agents' game, once it is over
    _number = 0  # of the game, in the file or between the agents

    def open(self, spec: str, first: str, second: str) -> None:
        """With more than two seats, copies of the second fill the table."""
        if self.title:
            raise FieldError("", "this game has begun")
        game = self._menu.game(spec)
        one = self._menu.agent(first, game, "first")
        other = self._menu.agent(second, game, "second")
        self._agents = [one, *(other.clone() for _ in range(game.num_players - 1))]
        for name, agent in ("first", one), ("second", other):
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
        self._play()
        self._analyse([Adviser(agent) for agent in self._agents])

    def _play(self) -> None:
        agents = self._agents
        game = agents[0].game
        dice = rng.new_stream(None)
        for agent in agents:
            agent.reset(rng.next_seed(dice))
        played = begin_game(game, agents, rng.next_seed(dice))
        players = scenes.told_apart(played.players)
        self._played = None
        self._show(Recording(players, [played.state.copy()], [played.state.record], ""))

        recording = self._recording
        while not played.is_over:
            self.publish("The agents are playing")
            self.stop_if_asked()
            play_turn(played, agents, strict=False)
            if not played.forfeits or len(played.state.played) == len(recording.states):
                recording.states.append(played.state.copy())
                recording.shown.append(played.state.record)
        recording.ending = words.outcome(game, players, played.returns, played.forfeits)
        self._played = played

    def upload(self, path: Path, name: str) -> None:
        self._file = path
        self._name = name
        self.choose(1)

    def choose(self, number: int) -> None:
        """Another of the file's games."""
        if self._file is None:
            raise FieldError("", "this game is not from a file")
        with reading(self._file, self._name):
            self._show(read_recording(self._file, number))
        self._number = number
        self.title = self._name
        self._analyse(None)

    def _show(self, recording: Recording) -> None:
        self._recording = recording
        self._frames: list[Json] = []
        self._log: list[Json] = []
        self._advice: dict[int, list[Json]] = {}  # by the number of the move, for each mover
        self._review: Json | None = None
        self._judge = ""

    def _analyse(self, players: list[Adviser] | None) -> None:
        states = self._recording.states
        self.publish("Weighing the moves")
        with contextlib.ExitStack() as stack:
            judge = self._menu.adviser(states[0].game)
            self._judge = str(judge.agent)
            for adviser in judge, *(players or ()):
                stack.callback(adviser.close)
            bar = stack.enter_context(Progress("weighing", len(states) - 1, show=False))
            for number in range(1, len(states)):
                self._advice[number] = self._weighed(number, judge, players)
                self.publish()
                bar.update(number)
        if type(states[0].game) is NoGo:
            self._find_mistakes()

    def _weighed(self, number: int, judge: Adviser, players: list[Adviser] | None) -> list[Json]:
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

    def content(self) -> Json:
        recording = self._recording
        states = recording.states
        for number in range(len(self._frames), len(states)):
            self._frames.append(scenes.frame(states, number, recording.shown[number]))
            if number:
                entry = scenes.log_entry(states, number)
                if "board" in entry:  # of which the file may not tell every card
                    entry["board"] = self._frames[number - 1]["cards"]
                self._log.append(entry)
        return {
            "spec": states[0].game.spec,
            "file": self._name if self._file else None,
            "number": self._number,
            "games": recording.games,
            "players": recording.players,
            "seat_names": scenes.seat_names(states[0].game),
            "frames": list(self._frames),
            "log": list(self._log),
            "advice": dict(self._advice),
            "judge": self._judge,
            "review": self._review,
            "ending": recording.ending,
            "remarks": recording.remarks,
            "comments": recording.comments,
            "can_save": bool(self._file or self._played),
        }

    def save(self, folder: Path) -> Path:
        if self._file:
            return Path(shutil.copy(self._file, folder / f"game{self._file.suffix}"))
        if self._played is None:
            raise BusyError("the game is not over yet")
        return saving.save([(None, self._played)], folder)

    def release(self) -> None:
        for agent in self._agents:
            agent.close()
