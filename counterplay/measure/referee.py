"""Playing one game between agents."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from counterplay.core.agent import Agent, action_number
from counterplay.core.game import Game
from counterplay.core.state import State
from counterplay.support.errors import OUT_OF_TIME, ForfeitError, IllegalActionError


@dataclass
class PlayedGame:
    """One finished game, as `cp.match` hands it to `on_game`.

    Attributes:
        state: The `State` in which it ended.
        players: The agents' names, by seat.
        returns: By seat; after a forfeit, those of the forfeit.
        seed: With `state.history`, it replays the game.
        statistics: The game's own measures of each seat's play, such as Puyo's `longest_chain`.

    Example:
        >>> games = []
        >>> _ = cp.match("rps", [lambda *_: "paper", lambda *_: "rock"], 2, on_game=games.append)
        >>> games[0].state.history, games[0].returns
        (('paper rock',), (1.0, -1.0))
    """

    seed: int  # with `state.history`, it replays the game
    players: list[str]  # by seat
    state: State  # where the game ended
    seconds: list[float]  # that each seat took; zeros for games that were played in a batch
    moves: list[int]  # that each was asked for; zeros likewise
    forfeits: dict[int, str] = field(default_factory=dict)  # the reason, by seat
    illegal: set[int] = field(default_factory=set)  # the seats whose reason is an illegal action

    @property
    def statistics(self) -> dict[str, list[int]]:
        """The game's own measures of each seat's play, such as Puyo's `longest_chain`."""
        return self.state.game.statistics(self.state.record)

    @property
    def is_over(self) -> bool:
        return self.state.is_terminal or bool(self.forfeits)

    @property
    def returns(self) -> tuple[float, ...]:
        if not self.forfeits:
            return self.state.returns
        return self.state.game.forfeit_returns(sum(1 << seat for seat in self.forfeits))


def play_game(
    game: Game, players: Sequence[Agent], seed: int, strict: bool, clock: float | None = None
) -> PlayedGame:
    """Play a game between agents that have been reset. Unless `strict`, illegal play forfeits."""
    played = begin_game(game, players, seed)
    while not played.is_over:
        play_turn(played, players, strict, clock)
    return played


def begin_game(game: Game, players: Sequence[Agent], seed: int) -> PlayedGame:
    state = game.new_state(seed)
    names = [str(player) for player in players]
    seats = len(players)
    played = PlayedGame(seed, names, state, seconds=[0.0] * seats, moves=[0] * seats)
    for seat, player in enumerate(players):
        if player.reset_fault:
            played.forfeits[seat] = player.reset_fault
    return played


def play_turn(
    played: PlayedGame, players: Sequence[Agent], strict: bool, clock: float | None = None
) -> bool:
    """False if somebody forfeited in place of moving."""
    _move(played, players, strict, clock)
    has_moved = not played.forfeits
    was_over = played.is_over
    _let_observe(played, players)
    if played.forfeits and not was_over:  # by a fault in observe(); tell the others
        _let_observe(played, players)
    return has_moved


def _move(played: PlayedGame, players: Sequence[Agent], strict: bool, clock: float | None) -> None:
    """Ask everyone who is to move, and make the move unless one of them forfeits."""
    actions = []
    for seat in played.state.to_move:
        try:
            actions.append(_timed_action(played, players[seat], seat, clock))
        except IllegalActionError as error:
            if strict:
                raise IllegalActionError(f"{players[seat]}: {error}") from None
            played.forfeits[seat] = str(error)
            played.illegal.add(seat)
        except ForfeitError as error:
            played.forfeits[seat] = str(error)
    if not played.forfeits:
        played.state.step(*actions)


def _let_observe(played: PlayedGame, players: Sequence[Agent]) -> None:
    is_forfeited = bool(played.forfeits)
    for seat, player in enumerate(players):
        if player.capabilities.memory:
            view = played.state.view(seat)
            try:
                player.observe(view.ended() if is_forfeited else view)
            except ForfeitError as error:
                played.forfeits.setdefault(seat, str(error))


def _timed_action(played: PlayedGame, player: Agent, seat: int, clock: float | None) -> int:
    state = played.state
    view = state.view(seat, None if clock is None else clock - played.seconds[seat])
    played.moves[seat] += 1
    began = time.perf_counter()
    try:
        answer = player.act(view)
    finally:
        played.seconds[seat] += time.perf_counter() - began
    if clock is not None and played.seconds[seat] > clock:
        raise ForfeitError(OUT_OF_TIME)
    return state.checked_action(seat, action_number(state.game, answer))
