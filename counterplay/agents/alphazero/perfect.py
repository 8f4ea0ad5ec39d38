"""Perfect play on NoGo's small boards: a book of proven openings, and then proofs on the spot.

The network plays these boards well, but the win can hang on one move that it does not expect.
`python -m benchmarks.solve_boards` writes the books.
"""

from pathlib import Path

from counterplay.agents.alphazero.prover import Prover
from counterplay.agents.compiled.weights import Weights
from counterplay.agents.mcts import book
from counterplay.core.game import Game
from counterplay.core.view import View

DATA = Path(__file__).with_name("data")
_MOST_POINTS = 25  # on a bigger board, late positions fall apart into too many orders of moves
_MOST_MOVES = 15  # that are legal, for a proof to be tried
_MOST_POSITIONS = 50_000  # of one proof
_POSITIONS_A_SECOND = 250_000  # about a proof's speed
_SHARE_OF_CLOCK = 0.25  # the most of the time left that one may take
_TABLE_BITS = 16


def is_small(game: Game) -> bool:
    return game.is_alternating and len(game.new_state(0).legal_actions(0)) <= _MOST_POINTS


class PerfectPlay:
    def __init__(self, game: Game, net: Weights) -> None:
        self._net = net
        path = book.shipped(DATA, game)
        self._book = book.Book.load(game, path) if path else None

    def winning_move(self, view: View) -> int | None:
        """None if none is known. Only a clock cuts a proof short, which could throw a win away."""
        if self._book and (moves := self._book.moves(view)):
            return moves[0]
        if len(view.legal_actions()) > _MOST_MOVES:
            return None
        positions = _MOST_POSITIONS
        if view.time_left is not None:
            seconds = _SHARE_OF_CLOCK * max(view.time_left, 0)
            positions = min(int(_POSITIONS_A_SECOND * seconds), positions)
        return Prover(view.game, self._net, _TABLE_BITS).winning_move(view, positions)

    def warm_up(self, view: View) -> None:
        Prover(view.game, self._net, _TABLE_BITS).winning_move(view, positions=0)
