"""`rollouts`: games as arrays with a row for each move, to learn from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from counterplay.core import lanes
from counterplay.core.agent import Agent, action_number, certain, checked_policy, policies
from counterplay.core.batch import Batch
from counterplay.core.game import Game
from counterplay.core.registry import GameLike, load
from counterplay.core.sources import AgentLike, make_agent, make_agents
from counterplay.core.trials import require_batches_to_stand_in
from counterplay.core.view import View
from counterplay.kernels import rng
from counterplay.kernels.jit import Array, Rules, kernel
from counterplay.support.interrupts import Interrupted
from counterplay.support.options import Range, checked
from counterplay.support.progress import Progress

NO_ROW = -1
MAX_BYTES = 4 << 30  # of the observations
_FIRST_BLOCK = 16  # games, from which the size of all is estimated
_BLOCK_BYTES = 32 << 20


@dataclass(frozen=True, eq=False, repr=False)
class Rollouts:
    """Arrays with a row for each move, game by game and in the order of play.

    Attributes:
        observations: What the seat saw, as float32.
        masks: 1 for each action that was legal.
        actions: The one that it played.
        policies: Each action's probability; for a tree search, its share of the visits.
        rewards: What the seat was paid from this move until its next one, or the end. Its first
            move also has anything paid before.
        returns: The sum of the seat's rewards from this move on.
        seats: Whose move it was.
        games: The number of its game, from 0.
        next_rows: The row of that seat's next move, or -1 after its last.
        outcomes: Each seat's return, even if it never moved, with a row for each game.

    Example:
        >>> played = cp.rollouts("rps", [lambda *_: "paper", lambda *_: "rock"], games=1)
        >>> played.seats.tolist(), played.actions.tolist(), played.rewards.tolist()
        ([0, 1], [1, 0], [1.0, -1.0])
    """

    observations: Array
    masks: Array
    actions: Array
    policies: Array
    rewards: Array
    returns: Array
    seats: Array
    games: Array
    next_rows: Array
    outcomes: Array

    def __len__(self) -> int:
        return len(self.actions)

    def __repr__(self) -> str:
        return f"<rollouts of {len(self):,} moves in {len(self.outcomes):,} games>"


class _Moves(NamedTuple):
    """Each is [move, ...]."""

    observations: Array
    masks: Array
    actions: Array
    policies: Array
    seats: Array
    games: Array
    earned: Array  # by the seat, before this move


def rollouts(
    game: GameLike,
    agents: AgentLike | Sequence[AgentLike],
    games: int = 1000,
    seed: int | None = 0,
    *,
    progress: bool | None = None,
) -> Rollouts:
    """Play games, and return every move as a row of some arrays.

    It is fastest if all the agents have a `policy_batch`. An illegal move is an error, and so is a
    bet of an exact amount, which has no number. The observations may take up to 4 GiB.

    Args:
        game: The game or its spec.
        agents: One agent, which plays itself; or a list with one for each seat, which it keeps.
        games: How many to play.
        seed: Of the deals and the agents' dice; None for a fresh one.
        progress: Whether to show progress on stderr. By default, only on a terminal.

    Returns:
        The `Rollouts`.

    Raises:
        Interrupted: After Ctrl-C. Its `partial` has the games so far, if there are any.

    Example:
        >>> played = cp.rollouts("leduc", "hard", games=100)
        >>> played.observations.shape[1:], played.outcomes.shape
        ((38,), (100, 2))
    """
    game = load(game)
    games = checked("games", games, Annotated[int, Range(1, 10**9)])
    seed = rng.checked_seed(seed)
    players = _players(game, agents)
    moves: list[_Moves] = []
    outcomes: list[Array] = []
    done = 0
    size = 0  # in bytes
    try:
        with Progress("playing", games, progress) as bar:
            while done < games:
                count = max(_BLOCK_BYTES * done // max(size, 1), _FIRST_BLOCK)
                own_seed = int(rng.seeds(seed, 1, done)[0])
                new_moves, new_outcomes = _block(players, min(count, games - done), own_seed)
                moves += [part._replace(games=part.games + done) for part in new_moves]
                outcomes.append(new_outcomes)
                done += len(new_outcomes)
                size += sum(part.observations.nbytes for part in new_moves)
                _require_room(size / done, games)
                bar.update(done)
    except KeyboardInterrupt:
        so_far = _joined(game, moves, np.concatenate(outcomes)) if outcomes else None
        raise Interrupted(so_far) from None
    finally:
        for player in players:
            player.close()
    return _joined(game, moves, np.concatenate(outcomes))


def _players(game: Game, agents: AgentLike | Sequence[AgentLike]) -> list[Agent]:
    if not isinstance(agents, list | tuple):
        agents = [make_agent(agents, game)] * game.num_players
    if len(agents) != game.num_players:
        raise ValueError(
            f"{game.spec} has {game.num_players} seats, so give one agent or a list of so many, "
            f"not {len(agents)}"
        )
    players = make_agents(agents, game)
    for player in players:
        require_batches_to_stand_in(player)
    return players


def _require_room(bytes_a_game: float, games: int) -> None:
    if bytes_a_game * games > MAX_BYTES:
        raise ValueError(
            f"{games:,} games would take about {bytes_a_game * games / 2**30:.3g} GiB, and the "
            f"limit is {MAX_BYTES >> 30}; ask for {int(MAX_BYTES / bytes_a_game):,} at a time"
        )


def _block(players: list[Agent], games: int, seed: int) -> tuple[list[_Moves], Array]:
    """Up to so many games: their moves, and their outcomes."""
    if not all(player.capabilities.batched for player in players):
        return _one_game(players, seed)
    batch = _dealt(players[0].game, games, seed)
    seating = np.tile(np.arange(len(players)), (games, 1))
    return list(_side_by_side(batch, players, seating)), _outcomes(batch)


# One game at a time


def _one_game(players: list[Agent], seed: int) -> tuple[list[_Moves], Array]:
    state = players[0].game.new_state(seed)
    dice = rng.new_stream(seed, rng.ACTING)
    for player in players:
        player.reset(rng.next_seed(dice))
    moves = []
    while not state.is_terminal:
        actions = []
        for seat in state.to_move:
            view = state.view(seat)
            action, policy = _choice(players[seat], view, dice)
            row = _Moves(
                observations=view.observation,
                masks=view.action_mask,
                actions=np.array(action),
                policies=policy,
                seats=np.array(seat),
                games=np.array(0),
                earned=np.array(state.returns[seat]),
            )
            moves.append(_Moves(*(cell[None] for cell in row)))
            actions.append(action)
        state.step(*actions)
        for seat, player in enumerate(players):
            if player.capabilities.memory:
                player.observe(state.view(seat))
    return moves, np.array([state.returns])


def _choice(player: Agent, view: View, dice: Array) -> tuple[int, Array]:
    """Its action, and the policy to record."""
    if "act" in player.capabilities.methods:
        action = action_number(player.game, player.act(view))
        only_that = certain(view, action)  # which refuses an exact amount
        if player.capabilities.methods == ("act",):
            return action, only_that
        return action, checked_policy(player, player.policy(view), view.action_mask)
    policy = checked_policy(player, player.policy(view), view.action_mask)
    visits = player.visits_at(view)
    return rng.pick(dice, policy), policy if visits is None else visits / visits.sum()


# Many games side by side


def play(agents: Sequence[Agent], seating: Array, seed: int) -> Rollouts:
    """For learners, whose agents all answer in batches. `seating[game, seat]` says which plays."""
    batch = _dealt(agents[0].game, len(seating), seed)
    moves = list(_side_by_side(batch, agents, seating))
    return _joined(batch.game, moves, _outcomes(batch))


def outcomes_of(agents: Sequence[Agent], seating: Array, seed: int) -> Array:
    """[game, seat]: the same, without keeping the moves."""
    batch = _dealt(agents[0].game, len(seating), seed)
    for _ in _side_by_side(batch, agents, seating):
        pass
    return _outcomes(batch)


def _dealt(game: Game, games: int, seed: int) -> Batch:
    batch = Batch(game, games)
    batch.seed(seed)
    lanes.restart_all(game.rules, batch.lanes)
    return batch


def _side_by_side(batch: Batch, agents: Sequence[Agent], seating: Array) -> Iterator[_Moves]:
    while len(asked := batch.questions(lanes.CALLER)):
        games, seats = asked.T
        observations, masks = batch.shown(asked)
        answers = _asked(agents, seating[games, seats], observations, masks)
        actions = np.empty(len(asked), np.int64)
        lanes.draw_actions(batch.slots, asked, answers, actions)
        yield _Moves(observations, masks, actions, answers, seats, games, _earned(batch, asked))
        lanes.answer_questions(batch.game.rules, batch.lanes, asked, actions)


def _asked(agents: Sequence[Agent], owners: Array, observations: Array, masks: Array) -> Array:
    """[row, action]: the policy of each row's owner."""
    if (owners == owners[0]).all():
        return np.ascontiguousarray(policies(agents[owners[0]], observations, masks))
    answers = np.empty(masks.shape)
    for owner in np.flatnonzero(np.bincount(owners)).tolist():
        rows = np.flatnonzero(owners == owner)
        answers[rows] = policies(agents[owner], observations[rows], masks[rows])
    return answers


@kernel
def _write_earned(rules: Rules, games: lanes.Lanes, asked: Array, out: Array) -> None:
    for row in range(len(asked)):
        out[row] = lanes.return_of(rules, games, asked[row, 0], asked[row, 1])


def _earned(batch: Batch, asked: Array) -> Array:
    """The return so far of each (lane, seat)."""
    earned = np.empty(len(asked))
    _write_earned(batch.game.rules, batch.lanes, asked, earned)
    return earned


def _outcomes(batch: Batch) -> Array:
    shape = batch.size, batch.game.num_players
    everyone = np.indices(shape).reshape(2, -1).T.copy()
    return _earned(batch, everyone).reshape(shape)


# Giving each seat's rewards to its own moves


@kernel
def _link(players: Array, first_rows: Array, next_rows: Array) -> None:
    """A *player* is one seat of one game. `players` is [row], and `first_rows` [player]."""
    for row in range(len(players) - 1, -1, -1):
        next_rows[row] = first_rows[players[row]]
        first_rows[players[row]] = row


def _joined(game: Game, parts: list[_Moves], outcomes: Array) -> Rollouts:
    if not parts:
        raise ValueError(f"these games of {game.spec} ended before anyone had a move")
    columns = _Moves(*map(np.concatenate, zip(*parts, strict=True)))
    order = columns.games.argsort(kind="stable")
    moves = _Moves(*(column.take(order, axis=0) for column in columns))

    players = moves.games * game.num_players + moves.seats
    first_rows = np.full(outcomes.size, NO_ROW)
    next_rows = np.empty(len(order), np.int64)
    _link(players, first_rows, next_rows)
    moves.earned[first_rows[first_rows != NO_ROW]] = 0
    returns = outcomes.ravel()[players] - moves.earned
    return Rollouts(
        observations=moves.observations,
        masks=moves.masks,
        actions=moves.actions,
        policies=moves.policies.astype(np.float32),
        rewards=returns - np.where(next_rows == NO_ROW, 0, returns[next_rows]),
        returns=returns,
        seats=moves.seats,
        games=moves.games,
        next_rows=next_rows,
        outcomes=outcomes,
    )
