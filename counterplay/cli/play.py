"""`counterplay play`: a person at the terminal."""

from typing import Annotated

import typer

from counterplay.agents.ladders import VERSION, ladder
from counterplay.arena.live import words
from counterplay.arena.live.advice import require_advisable, rung_spec, usual_adviser
from counterplay.arena.live.recording import last_move
from counterplay.arena.live.sitting import Sitting, shown_to
from counterplay.cli.common import GameArgument
from counterplay.core.agent import Agent
from counterplay.core.game import Game
from counterplay.core.registry import load
from counterplay.core.sources import make_agent

_MOVES_IN_PROMPT = 10  # more are listed only on request
_LEAVING = "quit", "exit", "q", "n", "no"
_COMMANDS = "hint, undo, resign, moves or quit"


def _source(given: str, game: Game, version: int) -> str:
    """The name of a rung gets the version."""
    is_rung = given.lower() in ladder(game, version)
    return rung_spec(given.lower(), game, version) if is_rung else given


class _Terminal:
    """It raises EOFError when the person leaves."""

    def __init__(self, sitting: Sitting) -> None:
        self._sitting = sitting

    def _finish_game(self) -> None:
        sitting = self._sitting
        while not sitting.played.is_over:
            if sitting.is_persons_turn:
                self._ask()
            elif sitting.advance():
                self._tell_last_move()
        print(f"\n{sitting.game.text(shown_to(sitting.seat, sitting.played.state))}")
        for loser, reason in sitting.played.forfeits.items():
            print(f"seat {loser} forfeits: {reason}")

    def _tell_last_move(self) -> None:
        sitting = self._sitting
        if sitting.played.forfeits or sitting.game.has_hidden_moves:
            return
        said = last_move(*sitting.states[-2:])
        if sitting.game.simultaneous:
            print(f"played: {' '.join(said.values())}")
        elif sitting.seat not in said:
            [(seat, name)] = said.items()
            who = "they play" if sitting.game.num_players == 2 else f"seat {seat} plays"
            print(f"{who}: {name}")

    def _ask(self) -> None:
        """Until the game has changed."""
        view = self._sitting.view
        moves = list(words.choices(view))
        listed = ", ".join(moves)
        prompt = f"your move ({listed}): " if len(moves) <= _MOVES_IN_PROMPT else "your move: "
        print(f"\n{view}")
        while True:
            answer = input(prompt).strip()
            word = answer.lower()
            if word in ("quit", "exit"):
                raise EOFError
            if word in ("moves", "help", ""):
                print(f"type {_COMMANDS}, or one of: {listed}")
            elif self._obey(answer):
                return

    def _obey(self, answer: str) -> bool:
        """Whether that changed the game."""
        sitting = self._sitting
        if answer.lower() == "resign":
            sitting.resign()
            return True
        try:
            if answer.lower() in ("hint", "?"):
                advice = sitting.hint()
                print(f"{advice.adviser} would play: {advice}")
                return False
            if answer.lower() == "undo":
                sitting.undo()
                return True
            action = sitting.action_for(answer)
        except ValueError as error:
            print(error)
            return False
        sitting.play(action)
        self._tell_last_move()
        return True

    def play(self, games: int | None) -> None:
        sitting = self._sitting
        unit = words.unit_of(sitting.game)
        while True:
            print(f"\nGame {sitting.number}: you are seat {sitting.seat}.")
            self._finish_game()
            won = f"{sitting.played.returns[sitting.seat]:+g} {unit}".rstrip()
            print(f"You get {won}, which makes {sitting.score:+g} in all.")
            if sitting.number == games:
                return
            if games or self._wants_another():
                sitting.next_game()
            else:
                sitting.undo()

    def _wants_another(self) -> bool:
        """False for undo."""
        can_undo = self._sitting.can_undo
        while True:
            prompt = f"Enter for another game, {'undo, ' if can_undo else ''}or quit: "
            answer = input(prompt).strip().lower()
            if answer in _LEAVING:
                raise EOFError
            if answer in ("", "y", "yes") or (answer == "undo" and can_undo):
                return answer != "undo"


def command(
    game: GameArgument,
    opponent: Annotated[str | None, typer.Option(help="Any agent; by default medium.")] = None,
    hints: Annotated[str | None, typer.Option(help="Who gives them; by default best.")] = None,
    seat: Annotated[int, typer.Option(help="Yours in the first game; then it goes round.")] = 0,
    games: Annotated[int | None, typer.Option(min=1, help="By default, until you quit.")] = None,
    seed: Annotated[int | None, typer.Option(help="By default, every run differs.")] = None,
    version: Annotated[int, typer.Option(help="Of the ladder, for names such as hard.")] = VERSION,
) -> None:
    """Play any game yourself. Type a move, or hint, undo, resign, moves or quit."""
    loaded = load(game)
    usual = rung_spec("medium", loaded, version)
    rival = make_agent(_source(opponent or usual, loaded, version), loaded)
    given = make_agent(_source(hints, loaded, version), loaded) if hints else None

    def adviser() -> Agent:
        if given:
            return given
        require_advisable(loaded)
        return make_agent(usual_adviser(loaded, version), loaded)

    sitting = Sitting(rival, adviser, seat, seed)
    print(f"{loaded.spec} against {rival}. Type a move, or {_COMMANDS}.")
    try:
        _Terminal(sitting).play(games)
    except EOFError:
        print(f"\nYou leave with {sitting.score:+g}.")
    finally:
        sitting.close()
