"""The solver of heads-up hold'em from a flop, a turn or a river on, with every hand told apart.

It runs discounted CFR on whole ranges. A seat's *slots* are the hands that it may hold, and each
node of the betting tree has a vector with a number for every slot. A *walk* finds the values of one
seat, the *walker*:

1. on the way down, a node's vector is the other seat's *reach*: how often that seat comes here with
   each hand;
2. at an *ending*, where the hand is over, that turns into the walker's *counterfactual values*:
   what each of its hands wins, summed over that reach;
3. those are carried back up, and the walker's *regrets* grow by what each action would have gained.

The betting is the same whichever cards come. So the tree is kept once, cut into *streets*, and only
the tables of regrets and of the average strategy are kept for each *deal* of the next cards.

    streets.py    the tree, laid out for the walk
    deals.py      the cards to come, without those that differ only in suits
    pools.py      the cards that play alike, since their suits can make no flush
    tables.py     the arrays that the kernels share
    endings.py    step 2
    decisions.py  steps 1 and 3
    walk.py       the three steps, over all the deals
    crew.py       the threads of a walk
    solver.py     the Python side
    safe.py       the same for an agent, which must not give its opponent more than before
"""
