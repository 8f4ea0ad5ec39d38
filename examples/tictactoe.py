"""A game of your own. Six kernels and a description give it every face and agent."""

from typing import NamedTuple

import gymnasium
import numpy as np

import counterplay as cp
from counterplay import contract

LINES = (0o007, 0o070, 0o700, 0o111, 0o222, 0o444, 0o421, 0o124)  # one octal digit a row


class Rules(NamedTuple):
    """The game's parameters. Its class is what selects the kernels below."""

    misere: bool  # whether three in a row loses


@cp.kernel
def has_line(marks):
    found = False
    for line in LINES:
        found |= marks & line == line
    return found


@contract.implements(Rules)
def start(rules, state):
    pass  # every field starts at zero


@contract.implements(Rules)
def turn(rules, state):
    over = state.ply == 9 or has_line(state.marks[0]) or has_line(state.marks[1])
    return contract.TERMINAL if over else state.ply % 2


@contract.implements(Rules)
def legal(rules, state, seat, actions):
    count = 0
    for square in range(9):
        if not (state.marks[0] | state.marks[1]) >> square & 1:
            actions[count] = square
            count += 1
    return count


@contract.implements(Rules)
def apply(rules, state, square):
    state.marks[state.ply % 2] |= 1 << square
    state.ply += 1


@contract.implements(Rules)
def payoff(rules, state, seat):
    lead = int(has_line(state.marks[seat])) - int(has_line(state.marks[1 - seat]))
    return float(-lead if rules.misere else lead)


@contract.implements(Rules)
def observe(rules, state, seat, out):
    for square in range(9):
        out[square] = state.marks[seat] >> square & 1
        out[9 + square] = state.marks[1 - seat] >> square & 1


class TicTacToe(cp.Game):
    state_dtype = np.dtype([("marks", "i8", (2,)), ("ply", "i8")], align=True)
    num_actions = max_length = 9
    observation_shape = (2, 3, 3)

    def __init__(self, misere: bool = False):
        self.rules = Rules(misere)

    def text(self, state):
        crosses, noughts = state["marks"]
        cells = ["X" if crosses >> i & 1 else "O" if noughts >> i & 1 else "." for i in range(9)]
        return "\n".join(" ".join(cells[row : row + 3]) for row in (0, 3, 6))


cp.register_game("tictactoe", TicTacToe, env_id="TicTacToe-v0")

if __name__ == "__main__":
    perfect = cp.solve("tictactoe", "cfr+", iterations=100)
    print(f"exploitability of CFR+: {cp.exploitability('tictactoe', perfect):.4f}")
    print(cp.match("tictactoe", ["mcts:simulations=2000", perfect], games=100))

    env = gymnasium.make("TicTacToe-v0", opponent=perfect, seat=1, render_mode="ansi")
    env.reset(seed=0)
    print(env.render())
