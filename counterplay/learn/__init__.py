"""Training: what all learners share, and the learners.

    training.py     what `cp.train` and `counterplay train` call
    run.py          the loop of rounds; seeds.py holds several such runs side by side
    learner.py      what a learner supplies to it
    run_folder.py   a run's checkpoint, rounds, history and plots
    rivals.py       the check after each round
    response.py     a best response for `cp.exploit`, which needs no run folder and is no `Learner`

A new learner is one subclass of `Learner`, named in `catalog.py` beside the loader of its files.
"""
