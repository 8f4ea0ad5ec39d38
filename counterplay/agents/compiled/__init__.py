"""A small network that is compiled into the search, and judges one position in microseconds.

It knows no game: its input is a grid of kinds and facts, which `core/encoding.py` explains. Each
live cell gets a vector of *channels*, which goes through these layers:

1. the first layer adds up rows of tables: one for the kind of each of the nine cells around it, and
   one for each byte of its facts;
2. each *block* mixes every channel with the same channel of the nine cells (a depthwise layer),
   then mixes the cell's channels with each other (a pointwise layer), and adds that to the vector;
3. the *head* sums the vectors of all cells, and two small layers make a value of the sum.

Between layers, each negative number is shrunk (a leaky ReLU).

Where the game has an action for each cell, its logit is a weighted sum of that cell's channels.
In other games the head gives the logits too.

    weights.py    the arrays, laid out for the kernels
    forward.py    the kernels, which need no torch
    module.py     the same network in torch, for training
    sparse.py     the two layers of that which torch would be slow at
    sides/        another design, for a game that shows two sides and not one board
"""
