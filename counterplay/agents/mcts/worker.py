"""What the kernels of a search work with: its settings, and each thread's own arrays."""

from typing import NamedTuple

from counterplay.agents.mcts.selection import Selection
from counterplay.core.contract import EVERYONE
from counterplay.kernels.jit import Array, kernel

# Kinds of playout.
UNIFORM = 0  # every legal move is equally likely
FUSED = 1  # the game's own kernel plays the whole game
BALANCED = 2  # moves are drawn by their features: see softmax.py

# A worker's two states.
AT_ROOT = 0
CURRENT = 1  # the one that a simulation plays on

# The words of its stream.
WORLD = 1  # if it has an owner, the first word is set back to this one for each simulation

# The two columns of a path.
NODE = 0
EDGE = 1

# A worker's notes.
DONE = 0  # its simulations so far, with any that wait for a network
BUDGET = 1  # the most that it may run
OWNER = 2  # the seat whose world its tree is (see gumbel.py), or EVERYONE
LEAF = 3  # the node at which a descent stopped for a network to judge
FIRST_EDGES = 4  # for each block of the root, 1 + the edge that a descent must take there, or 0


class Plan(NamedTuple):
    """The settings that kernels need."""

    selection: Selection
    players: int
    worst: float  # the return that scales to a value of 0
    best: float  # and to 1
    expand_after: int  # the visits of an edge before it gets a node
    playout: int  # UNIFORM, FUSED or BALANCED
    table: Array  # [set of features]: the weights of the softmax policy
    priors: bool  # whether that policy gives each new node its priors
    solver: bool  # whether to back up proven wins and losses
    shared: bool  # whether other threads work on the same tree
    virtual_loss: bool  # whether a visit counts on the way down already
    stop_at_leaf: bool = False  # end a descent at a new node with a choice, for a network to judge
    considered: int = 0  # the actions that a Gumbel root begins with; 0 for any other root


class Worker(NamedTuple):
    """What a thread has to itself for the search of one tree.

    In a thread's *crew*, which is a Worker too, each array has a row for each of its trees.
    """

    states: Array  # [AT_ROOT or CURRENT]
    stream: Array  # its random numbers
    space: Array  # [BEGIN, NEXT or END]: its range of the pool
    path: Array  # [depth, NODE or EDGE]: the way that this simulation has gone down
    played: Array  # [seat, action]: 1 if the seat played it in this simulation
    notes: Array  # [DONE, BUDGET, OWNER, LEAF or FIRST_EDGES + block]
    noise: Array  # [seat, action]: for a Gumbel root


@kernel(inline=True, view=True)
def member(crew: Worker, tree: int) -> Worker:
    return Worker(
        states=crew.states[tree],
        stream=crew.stream[tree],
        space=crew.space[tree],
        path=crew.path[tree],
        played=crew.played[tree],
        notes=crew.notes[tree],
        noise=crew.noise[tree],
    )


@kernel(inline=True)
def blocks_in(turn: int, players: int) -> int:
    """How many blocks a node has: one for each seat that moves in its turn."""
    return players if turn == EVERYONE else 1
