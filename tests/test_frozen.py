"""What has been released keeps working: see `tests/frozen`."""

import hashlib
import importlib
import pickle
import shutil

import numpy as np
import pytest

import counterplay as cp
from counterplay.formats.phh import read_phh
from counterplay.formats.sgf import read_sgf
from counterplay.wrappers.old_pickles.modules import NEW_NAMES
from tests.frozen import api, pickled_envs, promises, rungs
from tests.frozen.__main__ import FOLDER, TEXTS

STORED = FOLDER / "stored"
RELEASED = (FOLDER / "api-0.1.0.txt").read_text("utf-8")
CHECKSUMS = {
    "api-0.1.0.txt": "04d8b68c8310155e41b39d569a04295eeaab0fa1e0b415e9582632855fcf88f2",
    "api-0.2.0.txt": "713d73333ce9a460e7d3ac1713513e854d6a321b13bbd5b68ac6fcc0c92af712",
}


@pytest.mark.parametrize("name", TEXTS)
def test_the_api_and_the_playthroughs_are_as_released(name):
    now = "\n".join(TEXTS[name]()).rstrip()
    assert now.splitlines() == (FOLDER / name).read_text("utf-8").splitlines()


@pytest.mark.parametrize("name", CHECKSUMS)
def test_a_released_listing_is_untouched(name):
    listing = (FOLDER / name).read_text("utf-8")
    assert hashlib.sha256(listing.encode()).hexdigest() == CHECKSUMS[name]


@pytest.mark.parametrize("name", CHECKSUMS)
def test_the_api_has_all_that_was_released(name):
    listing = (FOLDER / name).read_text("utf-8")
    assert promises.broken(listing.splitlines(), list(api.lines())) == []


def broken_by(old, new):
    """The promises that are broken if this text changes in the released listing."""
    assert RELEASED.count(old) == 1
    return promises.broken(RELEASED.splitlines(), RELEASED.replace(old, new).splitlines())


BREAKS = {
    "a name goes": ("PlayedGame\n", ""),
    "a function is renamed": ("save_gif(", "save_animation("),
    "one of two namesakes goes": ("train(game, algorithm='alphazero', **settings)\n", ""),
    "a parameter goes": ("ladder(game, version=1)", "ladder(game)"),
    "a parameter is renamed": ("exploitability(game, agent)", "exploitability(game, player)"),
    "two change places": ("exploitability(game, agent)", "exploitability(agent, game)"),
    "one is pushed along": ("ladder(game, version=1)", "ladder(game, top=None, version=1)"),
    "a default changes": ("size=10, latest=0.5", "size=10, latest=0.6"),
    "a default of None goes": ("Agent(game=None)", "Agent(game)"),
    "an enum's default changes": ("NEXT_STEP: 'NextStep'", "SAME_STEP: 'SameStep'"),
    "a keyword's default changes": ("seconds=60", "seconds=30"),
    "a new parameter is required": ("save_sgf(played, path)", "save_sgf(played, path, *, size)"),
    "it needs its name": ("ladder(game, version=1)", "ladder(game, *, version=1)"),
    "it loses its name": ("ladder(game, version=1)", "ladder(game, /, version=1)"),
    "further keywords go": ("gym_env(game, **settings)", "gym_env(game)"),
    "further arguments move": ("step(self, *actions)", "step(self, seat=0, *actions)"),
    "a constant changes": ("CHANCE = -1", "CHANCE = -10"),
    "an agent goes": ("agent greedy:\n", ""),
    "an option goes": ("order=1, wary=False", "order=1"),
    "an option's default changes": ("game kuhn: players=2", "game kuhn: players=3"),
    "options change places": ("depth=6, width=200", "width=200, depth=6"),
    "a new option is required": ("agent biased:", "agent biased: bias"),
    "an env id goes": ("Puyo-v0", "Puyo-v1"),
    "an env id names another game": ("KuhnPoker-v0: kuhn", "KuhnPoker-v0: leduc"),
    "a rung goes": (", 'best': 'beam'}", "}"),
    "a command goes": ("counterplay demo", "counterplay show"),
    "a flag is renamed": ("--gif", "--gifs"),
    "arguments change places": ("train algorithm game", "train game algorithm"),
}
ADDITIONS = {
    "a name": ("PlayedGame\n", "PlayedGame\nmixture(game, agents)\n"),
    "a last parameter": ("ladder(game, version=1)", "ladder(game, version=1, top=None)"),
    "a keyword among others": ("seconds=60, ", "seconds=60, exploit=True, "),
    "a default": ("exploitability(game, agent)", "exploitability(game, agent='best')"),
    "further keywords": ("save_gif(played, path)", "save_gif(played, path, **options)"),
    "a first option": ("agent biased:", "agent biased: rock=0.5"),
    "an option among others": ("depth=6, width=200", "depth=6, threads=1, width=200"),
    "a flag": ("--gif", "--gif --png"),
    "a rung's spelling": ("'best': 'beam'", "'best': 'beam:depth=6'"),
    "a default of mcts": ("'temperature': 0.1", "'temperature': 0.2"),
}


@pytest.mark.parametrize("name", BREAKS)
def test_a_planted_break_is_found(name):
    assert len(broken_by(*BREAKS[name])) == 1


@pytest.mark.parametrize("name", ADDITIONS)
def test_an_addition_is_no_break(name):
    assert broken_by(*ADDITIONS[name]) == []


def released_play(name):
    """The release's search rounded differently on each processor, so each has its own file."""
    processor = rungs.arithmetic()["processor"]
    if name == "gym-nogo-medium" and processor != "znver3":
        name = f"{name}.{processor}"
        if not (pickled_envs.FOLDER / f"{name}.txt").exists():
            pytest.skip(f"what the release played on {processor} is not on record")
    return (pickled_envs.FOLDER / f"{name}.txt").read_text().splitlines()


@pytest.mark.parametrize("name", pickled_envs.CASES)
def test_a_pickled_env_plays_on_as_it_did_in_the_release(name):
    env = pickled_envs.opened(name)
    pickled_again = pickle.loads(pickle.dumps(env))
    played = pickled_envs.play_on(name, env)
    assert pickled_envs.play_on(name, pickled_again) == played
    assert played == released_play(name)


def test_a_pickled_env_has_its_old_settings_and_takes_new_ones():
    env = pickled_envs.opened("gym-nolimit-easy")
    assert (str(env.opponent), env.seat, env.illegal) == ("easy", 1, "forfeit")
    assert pickled_envs.opened("gym-nogo-medium").illegal == "raise"
    assert pickled_envs.opened("gym-rps-memory").render().startswith("3 of 8 played")
    envs = pickled_envs.opened("vector-kuhn-pool")
    envs.set_attr("seat", [2, 0, 1])
    assert envs.reset(seed=0)[1]["seat"].tolist() == [2, 0, 1]


@pytest.mark.parametrize(
    ("name", "spec"),
    [("aec-nolimit", pickled_envs.SHORT_TABLE), ("aec-limit-protocol0", "limit-holdem:bets=2+6")],
)
def test_a_pickled_holdem_game_is_todays(name, spec):
    old = pickled_envs.opened(name).game
    new = cp.load(spec)
    assert (old, old.rules, old.posted) == (new, new.rules, new.posted)


@pytest.mark.parametrize("players", [2, 3, 6])
def test_the_old_fields_of_holdem_rules_are_read_by_their_old_names(players):
    rules = cp.load("nolimit-holdem:blinds=3+7,min_bet=9,antes=1", players=players).rules
    old = players, 4, False, 3, 7, 9, 9, rules.stacks, rules.antes, False, 2, rules.menu, 700
    assert type(rules)(*old, rules.slots) == rules
    with pytest.raises(TypeError, match="missing"):
        type(rules)(*old)


@pytest.mark.parametrize(("old", "new"), NEW_NAMES.items())
def test_a_moved_module_is_found_under_its_old_name(old, new):
    assert importlib.import_module(old) is importlib.import_module(new)


def test_a_stored_model_with_a_board_cnn_has_its_old_policy():
    state = cp.load("nogo:size=4").new_state(0)
    state.play("B2")
    agent = cp.agent(STORED / "board-cnn.zip", state.game)
    released = [0.08199, 0.01945, 0.03088, 0.12891, 0.08466, 0.0, 0.05051, 0.04113]
    released += [0.01868, 0.1263, 0.1134, 0.12487, 0.06767, 0.04154, 0.04889, 0.02112]
    assert agent.policy(state.view(1)).tolist() == pytest.approx(released, abs=2e-5)


@pytest.mark.parametrize(
    ("name", "game", "exploitability"),
    [
        ("cfr", "kuhn", 0.00279725),
        ("mccfr", "kuhn", 0.0759177),
        ("deep-cfr", "kuhn", 0.529552),
        ("range-cfr", "limit-holdem:rounds=1", 0.015501),
    ],
)
def test_a_stored_solution_has_its_old_score_and_resumes(name, game, exploitability):
    agent = cp.agent(STORED / f"{name}.safetensors", game)
    assert cp.exploitability(game, agent) == pytest.approx(exploitability, rel=1e-4)
    more = agent.info["iterations"] + 1
    assert cp.solve(game, iterations=more, resume=agent).info["iterations"] == more


@pytest.mark.filterwarnings("ignore:2 iterations are done")
def test_the_single_samples_of_a_stored_deep_cfr_keep_their_weight():
    stored = cp.agent(STORED / "deep-cfr.safetensors", "kuhn")
    old = stored.solver_state
    new = cp.solve("kuhn", iterations=stored.info["iterations"], resume=stored).solver_state
    for number in range(3):
        weight = old[f"weights {number}"].mean() * old[f"seen {number}"][0]
        mean = np.average(old[f"targets {number}"], axis=0, weights=old[f"weights {number}"])
        sums = new[f"reservoir {number}/sums"].sum(axis=0)
        assert sums == pytest.approx([*(weight * mean), weight], rel=1e-4)


def test_a_stored_blueprint_plays_and_resumes():
    game = "nolimit-holdem:stacks=300,rounds=2"
    path = STORED / "blueprint.safetensors"
    assert cp.match(game, [path, "always-fold"], 200).interval[0][0] > 0
    assert cp.solve(game, iterations=2010, resume=path).info["iterations"] == 2010


def test_a_stored_book_and_playout_weights_serve_a_search():
    files = {"book": STORED / "book.safetensors", "weights": STORED / "playouts.safetensors"}
    agent = cp.agent("mcts:simulations=300,playout=balanced", "nogo:size=4", **files)
    assert cp.match(agent.game, [agent, "random"], 40).interval[0][0] > 0


def test_a_stored_mixture_has_its_members_and_its_old_score():
    agent = cp.agent(STORED / "mixture.safetensors", "kuhn")
    assert agent.weights.tolist() == [0.25, 0.75]
    assert cp.exploitability("kuhn", agent) == pytest.approx(0.0509845, rel=1e-4)


@pytest.mark.parametrize(
    ("name", "exploitability"),
    [("ppo", 0.453779), ("nfsp", 0.478015), ("psro", 0), ("exploiter", 0.416667)],
)
def test_a_stored_learner_or_exploiter_has_its_old_score(name, exploitability):
    score = cp.exploitability("kuhn", STORED / f"{name}.safetensors")
    assert score == pytest.approx(exploitability, abs=1e-5)


@pytest.mark.parametrize("name", ["ppo", "nfsp", "psro"])
def test_a_stored_checkpoint_of_a_baseline_resumes(name, tmp_path):
    shutil.copy(STORED / f"{name}.safetensors", tmp_path / "checkpoint.safetensors")
    assert len(cp.train("kuhn", name, out=tmp_path, rounds=3, resume=True).history) == 3


def test_a_stored_spot_has_its_old_values_and_strategy():
    spot = cp.load_spot(STORED / "spot.safetensors")
    assert spot.values[0] == pytest.approx(9.3830, abs=1e-3)
    assert spot.exploitability == pytest.approx(0.1221, abs=1e-3)
    assert spot.strategy("check, check, 2d")["7c6c"]["bet 10"] == pytest.approx(0.8219, abs=1e-3)


def test_a_stored_run_resumes(tmp_path):
    run = shutil.copytree(STORED / "run", tmp_path / "run")
    agent = cp.train("nogo:size=4", out=run, rounds=2, resume=True)
    assert [record["games"] for record in agent.history] == [4, 8]


def test_a_stored_tournament_resumes_without_playing_again(tmp_path):
    log = shutil.copy(STORED / "tournament.jsonl", tmp_path / "log")
    table = cp.tournament(
        "kuhn", ["random", "cfr:iterations=3"], 8, workers=1, log=log, resume=True
    )
    assert table.ratings["random"][0] == pytest.approx(-0.125)
    assert log.read_bytes() == (STORED / "tournament.jsonl").read_bytes()


def test_a_stored_tournament_of_rungs_resumes_though_their_specs_are_spelled_otherwise(tmp_path):
    stored = STORED / "tournament-of-rungs.jsonl"
    log = shutil.copy(stored, tmp_path / "log")
    agents = ["random", "easy", "hard"]
    table = cp.tournament("kuhn", agents, 8, workers=1, log=log, resume=True)
    assert table.ratings["easy"].value == pytest.approx(5 / 24)
    assert table.ratings == cp.tournament("kuhn", agents, 8, workers=1).ratings
    assert log.read_bytes() == stored.read_bytes()
    log.write_text(log.read_text().replace('"ladder_version": 1', '"ladder_version": 2'))
    with pytest.raises(ValueError, match="has ladder_version 2, not 1"):
        cp.tournament("kuhn", agents, 8, workers=1, log=log, resume=True)


def test_stored_games_replay():
    (record,) = read_sgf(STORED / "game.sgf")
    assert (len(record.state.history), record.state.returns) == (15, (1, -1))
    stacks = [hand.finishing_stacks for hand in read_phh(STORED / "hands.phhs")]
    assert stacks == [[0, 0, 30_000], [0, 0, 30_000], [0, 20_000, 10_000]]
