"""`StudyRoom`: a poker spot, to build, solve and walk through."""

import contextlib
import math
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

from counterplay.agents.holdem.spots.opening import load_spot, solve_spot
from counterplay.agents.holdem.spots.options import PLAYERS, Amount, Target, shares_and_multiples
from counterplay.agents.holdem.spots.spot import board_of
from counterplay.envs.holdem.ranges import parse_range
from counterplay.support.interrupts import Interrupted
from counterplay.support.threads import cores
from counterplay.ui.fields import FieldError, field
from counterplay.ui.rooms import Json, Room, reading

MAX_UPLOAD_BYTES = 4_000_000_000
_solving = threading.Lock()  # one solve takes every core


@contextlib.contextmanager
def _only_solve() -> Iterator[None]:
    if not _solving.acquire(blocking=False):
        raise FieldError("target", "another spot is being solved; stop it, or wait for it")
    try:
        yield
    finally:
        _solving.release()


class StudyRoom(Room):
    kind = "study"
    most = 4
    verbs = "open", "solve", "walk"
    uploads = {".safetensors": MAX_UPLOAD_BYTES}  # noqa: RUF012

    _line: tuple[str, ...] = ()
    _player: str | None = None
    _is_solving = False

    def open(
        self,
        board: str,
        first: str,
        second: str,
        pot: Amount,
        stack: Amount,
        flop: str,
        turn: str,
        river: str,
        raises: str,
        bits: int = 32,
    ) -> None:
        """Build the tree, which tells the memory. The streets are those of the bets' sizes."""
        with field("board"):
            board_of(board)
        for name, hands in ("first", first), ("second", second):
            with field(name):
                parse_range(hands)
        bets = {"flop": flop, "turn": turn, "river": river}
        for name, sizes in (bets | {"raises": raises}).items():
            with field(name):
                shares_and_multiples("raises" if name == "raises" else "bets", sizes)

        with field(""):
            self._spot = solve_spot(
                board,
                first,
                second,
                pot=pot,
                stack=stack,
                bets=bets,
                raises=raises,
                bits=bits,
                iterations=0,
                threads=cores(),
                memory=self._menu.memory,
            )
        self._opened()

    def upload(self, path: Path, name: str) -> None:
        with reading(path, name):
            self._spot = load_spot(path, threads=cores(), memory=self._menu.memory)
        path.unlink()
        self._opened()

    def _opened(self) -> None:
        self._equity = self._spot.equity()
        self._look()
        self.title = f"the spot on {' '.join(self._spot.stage().board)}"
        self.publish()

    def solve(self, target: Target = 0.005) -> None:
        with _only_solve():
            self._is_solving = True
            try:
                self.publish("Solving")
                with contextlib.suppress(Interrupted):
                    self._spot.solve(target, progress=False)
            finally:
                self._is_solving = False
        self.publish("Reading the strategy")
        self._look()
        self.publish()

    def walk(self, line: str, player: str | None = None) -> None:
        """Show the hands of a player after a line; by default, of the one to act."""
        with field("line"):
            self._spot.stage(line)
            if player not in (None, *PLAYERS):
                raise ValueError(f"the player is {' or '.join(PLAYERS)}")
        self._line = tuple(word.strip() for word in line.split(",") if word.strip())
        self._player = player
        self._look()
        self.publish()

    def _look(self) -> None:
        """Find all that is shown of the solution, which takes a pass over the tree."""
        spot = self._spot
        self._solution: Json | None = None
        if not spot.iterations:
            return
        lines = [", ".join(self._line[:length]) for length in range(len(self._line) + 1)]
        path = [spot.stage(line) for line in lines]
        self._solution = {
            "iterations": spot.iterations,
            "seconds": spot.seconds,
            "exploitability": spot.exploitability / path[0].pot,
            "values": spot.values,
            "line": self._line,
            "path": [stage._asdict() for stage in path],
        }
        if path[-1].player:
            player = self._player or path[-1].player
            self._solution |= spot.summary(lines[-1], player) | {"player": player}

    def content(self) -> Json:
        return {
            "given": self._spot.given,
            "board": self._spot.stage().board,
            "memory": self._spot.memory,
            "equity": None if math.isnan(self._equity[0]) else self._equity,
            "is_solving": self._is_solving,
            "solution": self._solution,
        }

    def save(self, folder: Path) -> Path:
        path = folder / f"{''.join(self._spot.stage().board)}.safetensors"
        with self.at_rest():
            self._spot.save(path)
        return path

    def interrupt(self) -> None:
        """A solve that is under way is saved."""
        if self._is_solving and self._thread:
            self.stop()
            self._thread.join()
            path = self.save(Path(tempfile.mkdtemp(prefix="counterplay-spot-")))
            print(f"the spot that was being solved is saved in {path}")
        self.close()
