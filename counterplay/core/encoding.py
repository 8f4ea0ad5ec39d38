"""The two ways in which a game can show its positions to a compiled network.

**As a board.** A position is a grid of *cells*, shaped like a plane of the observation. The game's
kernel `encode` gives each cell two numbers, both uint16:

- its *kind*, such as "a stone of mine with two liberties". Kind 0 is also what lies off the grid.
- its *facts*, a bit for each of up to 16, such as "a stone here would enclose a point".

Only a cell with some fact is *live*. The network works on those alone, and sees the others just as
the kinds of their neighbours. So a game saves time by leaving out cells where nothing can happen.

**As two sides**, where each seat plays on a field of its own. The kernel `describe` writes words
of int64, in which each bit says one thing about a seat's side, such as "column 2 is 5 high". It
does so for the side AS_IT_IS, and for the side that each action would leave.
"""

from typing import NamedTuple

FACTS = 16
MAX_CELLS = 128

WORD_BITS = 64
MAX_WORDS = 32
AS_IT_IS = -1  # in place of an action


class Encoding(NamedTuple):
    kinds: int  # how many there are
    can_turn: bool  # whether a position is as good when the grid is flipped or turned
