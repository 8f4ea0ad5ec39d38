"""The compiled network for games in which each seat plays on a *side* of its own, as in Puyo.

Its input is words of bits, which `core/encoding.py` explains. A first layer has a row of weights
for each bit, and adds up the rows of those that are set. Few are, so that is quick.

    each side's bits -> first layer -> its summary
    a seat's summary and the other's -> its outlook -> a hidden layer -> its merit
    the bits of the side that an action leaves -> first layer, plus the outlook -> hidden -> logit

A seat's value is the tanh of its merit less the other's, so the two values add up to 0. Logits cost
ten times as much as a value, and a search asks for them only where it goes on.

    weights.py    the arrays
    forward.py    the kernels, which need no torch
    module.py     the same network in torch, for training
"""
