"""The shortcut by which the benchmarks score a script at a full table."""

import counterplay as cp
from benchmarks.poker_scripts import Script, Spared


def test_sparing_the_others_changes_nothing_that_the_script_wins():
    game = cp.load("nolimit-holdem:players=6")
    agent = cp.agent("blueprint", game)
    script = Script(game, "tight")
    spared = [Spared(agent, place) for place in range(1, 6)]
    whole = cp.match(game, [script, *[agent] * 5], 120)
    short = cp.match(game, [script, *spared], 120)
    assert short.returns[:, :, 0].tolist() == whole.returns[:, :, 0].tolist()
    assert short.returns.tolist() != whole.returns.tolist()
