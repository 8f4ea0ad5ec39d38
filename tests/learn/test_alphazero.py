import itertools
import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import torch

import counterplay as cp
from counterplay.agents.alphazero import choosing, networks
from counterplay.agents.alphazero.agent import AlphaZero
from counterplay.agents.alphazero.search_settings import SearchSettings
from counterplay.agents.alphazero.settings import Settings
from counterplay.agents.alphazero.torch_brain import brain_of
from counterplay.agents.mcts.evaluators import Batched, CachedNetwork
from counterplay.agents.mcts.forest import Forest
from counterplay.agents.mcts.gumbel import visits_wanted
from counterplay.core import storage
from counterplay.learn.alphazero import selfplay
from counterplay.learn.alphazero.forms import AsObservations
from counterplay.learn.alphazero.replay import Positions, Replay
from counterplay.learn.optimiser import evened_out
from counterplay.learn.training import read_settings
from tests.envs.test_puyo import position
from tests.helpers import ROOT, played, random_game, slow

SMALL = "nogo:size=4"
QUICK = {
    "network": "mlp",
    "games": 8,
    "simulations": 4,
    "check_games": 2,
    "baselines": [],
    "workers": 1,
}


def searched(state, network, copies=1, leaves=1, **options):
    """What the last seat to move chooses, in so many copies of the state."""
    game = state.game
    settings = SearchSettings(**{"root": "gumbel"} | options)
    forest = Forest(game, settings, Batched(game, network, leaves, cache=0), copies)
    seats = np.full(copies, state.to_move[-1])
    noise = np.zeros((copies, game.num_actions))
    forest.plant_many(np.repeat(state.view(0).data(), copies), seats, seed=0)
    choosing.set_gumbel_noise(forest, seats, noise, np.random.default_rng(0))
    forest.allow(np.full(copies, settings.simulations), threads=1)
    forest.run()
    return choosing.choices(forest, seats, noise)


def tiny_brain(game):
    return brain_of(game, networks.build(game, "mlp", 4, 0))


def uniform(observations, masks):
    return (masks / masks.sum(axis=1, keepdims=True)).astype(np.float32), np.zeros(
        len(masks), np.float32
    )


@pytest.mark.parametrize(
    ("network", "root", "simulations"),
    [("compiled", "gumbel", 32), slow("spatial", "gumbel", 32), slow("spatial", "puct", 100)],
)
@pytest.mark.curves
def test_a_game_with_turns_is_learned_from_nothing(network, root, simulations, tmp_path):
    settings = {"games": 100, "root": root, "batch": 64, "filters": 16, "blocks": 1, "workers": 1}
    settings["network"] = network
    settings["simulations"] = simulations
    agent = cp.train("nogo:size=5", out=tmp_path, rounds=5, baselines=["random"], **settings)
    before, after = (
        cp.match(
            agent.game, [f"{tmp_path}/rounds/000{n}.safetensors:simulations=0", "random"], 1000
        )
        for n in (0, 5)
    )
    assert before.interval[0][1] < 0.15 < after.interval[0][0]
    assert agent.history[-1]["Elo/policy"] > 0
    assert {"curves.png", "replay", "rounds"} < {path.name for path in tmp_path.iterdir()}
    assert list(tmp_path.glob("events.*"))


def test_a_simultaneous_game_is_learned_with_a_policy_for_each_seat(tmp_path):
    game = cp.load("rps", matrix=[[0, -2, 1], [1, 0, 2]], rounds=2)
    cp.train(game, out=tmp_path, rounds=4, games=200, batch=32, workers=1)
    before, after = (
        cp.exploitability(game, f"{tmp_path}/rounds/000{n}.safetensors:simulations=0")
        for n in (0, 4)
    )
    assert after < 0.1 * before


@pytest.mark.parametrize("root", ["gumbel", "puct"])
def test_search_alone_finds_a_win_that_the_network_knows_nothing_of(root):
    state = played("nogo:width=5,height=1")  # only the middle point wins
    results = searched(state, uniform, leaves=4, simulations=400, root=root)
    state.step(results.actions[0])
    assert cp.agent("mcts", state.game).search(state.view(1)).proven == -1
    assert results.values[0] > 0.5


def test_batched_leaves_never_pass_a_node_that_the_network_has_not_judged():
    state, batches = played("nogo"), []

    def sure(observations, masks):
        batches.append(observations[:, :2].sum(axis=(1, 2, 3)))  # the stones on each board
        priors = np.eye(81, dtype=np.float32)[masks.argmax(axis=1)]
        return priors, np.zeros(len(masks), np.float32)

    searched(state, sure, leaves=8, simulations=8, root="puct", exploration=10)
    assert [batch.tolist() for batch in batches] == [[stones] for stones in range(9)]


def test_a_seats_actions_all_meet_the_same_reply():
    """The reply matters ten times as much as the action, and yet never hides the better one."""
    game = cp.load("rps", matrix=[[10, 9], [-9, -10]])

    def leaning(observations, masks):
        return np.tile(np.float32([0.7, 0.3]), (len(masks), 1)), np.zeros(len(masks), np.float32)

    results = searched(played(game), leaning, copies=400, simulations=2)
    assert (results.actions == 1).all()
    assert results.values.mean() == pytest.approx(-0.7 * 0.9 + 0.3, abs=0.15)


def test_equal_positions_may_share_a_search():
    game, settings = cp.load(SMALL), Settings(4, share_searches=True)
    games = selfplay.play(game, tiny_brain(game), settings, 30, 0)
    assert games.counts["repeats"] >= 29


def test_sequential_halving_spends_its_visits_in_phases():
    wanted = [visits_wanted(4, 16, done) for done in range(16)]
    assert wanted == [0] * 4 + [1] * 4 + [2, 2, 3, 3, 4, 4, 5, 5]


@pytest.mark.slow
def test_forced_moves_cost_no_evaluation():
    state, asked = position(wait=[5, 0]), []

    def watching(observations, masks):
        asked.extend(masks.sum(axis=1))
        return uniform(observations, masks)

    searched(state, watching, simulations=32, worlds=1)
    assert len(asked) == 33
    assert min(asked) > 1


def test_the_cache_answers_as_the_network_does_within_its_size():
    def network(observations, masks):
        return observations[:, :2].copy(), observations[:, 0].copy()

    cache, rng = CachedNetwork(network, 8, 2), np.random.default_rng(0)
    for _ in range(30):
        observations = rng.integers(4, size=(20, 2)).astype(np.float32)
        priors, values = cache(observations, np.ones((20, 2)))
        assert np.array_equal(priors, observations)
        assert np.array_equal(values, observations[:, 0])
    assert 16 < cache.evaluated < 0.5 * cache.asked


@pytest.mark.parametrize("name", ["spatial", "resnet", "cnn"])
@pytest.mark.parametrize("spec", ["puyo", "nogo"])
def test_the_cheap_copy_of_a_network_agrees_with_it(name, spec):
    views = [s.view(s.to_move[0]) for s in random_game(spec, 0) if s.to_move][:13]
    observations, masks = (
        np.array([v.observation for v in views]),
        np.array([v.action_mask for v in views]),
    )
    network = networks.build(cp.load(spec), name, 8, 2)
    network.train()(torch.tensor(observations))  # so that batch norm has something to fold
    logits, values = network.eval()(torch.tensor(observations))
    expected = logits.masked_fill(torch.tensor(masks) == 0, -torch.inf).softmax(dim=1).detach()
    for precision, tolerance in ("float32", 1e-5), ("bfloat16", 0.02):
        priors, judged = brain_of(cp.load(spec), network, precision=precision)(observations, masks)
        assert priors == pytest.approx(expected.numpy(), abs=tolerance)
        assert judged == pytest.approx(values.detach().numpy(), abs=tolerance)


def test_a_network_with_all_its_mass_on_illegal_moves_plays_legally():
    class Perverse(torch.nn.Module):
        def forward(self, observations):
            return torch.where(observations[:, 3].flatten(1) > 0, -torch.inf, 0), observations[
                :, 0, 0, 0
            ]

    game = cp.load(SMALL)
    for simulations in 0, 8, 200:
        agent = AlphaZero(game, brain_of(game, Perverse()), simulations=simulations)
        assert cp.match(SMALL, [agent, "random"], 2, illegal="raise").forfeits == []


def test_augmented_positions_are_those_of_mirrored_games():
    game, replay, moves = cp.load("nogo"), Replay(10), [0, 12, 34]
    images = {}
    for symmetry in game.symmetries:
        view = played(game, *(game.action_name(symmetry[move]) for move in moves)).view(1)
        images[view.observation.tobytes()] = view.action_mask, symmetry[5]
    view = played(game, *map(game.action_name, moves)).view(1)
    policy = np.eye(81, dtype=np.float32)[5:6]
    form = AsObservations(game)
    seen = form.packed(None, None, view.observation[None])
    replay.add(1, [(form, Positions(seen, view.action_mask[None], policy, np.zeros(1)))])
    (batch,) = replay.batches(100, 1, np.random.default_rng(0))
    assert len(np.unique(batch.observations, axis=0)) == 8
    for levels, mask, policy, _ in zip(*batch, strict=True):
        observation = levels / np.float32(255)
        assert np.array_equal(mask, images[observation.tobytes()][0])
        assert policy.argmax() == images[observation.tobytes()][1]


def test_puyos_symmetries_are_its_colour_permutations():
    cells, _ = cp.load("puyo").observed_symmetries
    seen, images = position(["RGBO.."], ["Y....."], pairs="RY").observation(0).ravel(), []
    for image in cells:
        images.append(np.zeros_like(seen))
        images[-1][image] = seen
    recoloured = position(["GBYO.."], ["R....."], pairs="GR").observation(0).ravel()
    assert len(np.unique(images, axis=0)) == 24
    assert any(np.array_equal(image, recoloured) for image in images)


@pytest.mark.slow  # it compiles one more search; a smaller simultaneous game is learned above
def test_puyo_self_play_labels_each_seats_positions_with_its_own_result():
    game = cp.load("puyo")
    games = selfplay.play(game, tiny_brain(game), Settings(4, search_value=0), 1, 0)
    values = games.positions.values
    assert set(values) in ({-1, 1}, {0})
    assert values[0] == -values[1]
    assert (games.positions.policies[games.positions.masks == 0] == 0).all()
    assert games.positions.policies.sum(axis=1) == pytest.approx(1)


def test_puyos_clues_agree_with_playing_each_move_and_ignore_the_colours():
    game, chains = cp.load("puyo"), 0
    for state in itertools.chain(*(random_game(game, seed) for seed in range(10))):
        if not state.to_move or state.record["wait"][0]:
            continue
        seen = state.observation(0)
        recoloured = np.empty_like(seen)
        recoloured.flat[game.observed_symmetries[0][17]] = seen.ravel()
        _, of_actions = game.clues(np.array([seen, recoloured]))
        assert np.array_equal(of_actions[0, :, :32], of_actions[1, :, :32])
        for action in of_actions[0, :, 0].nonzero()[0]:
            after = state.copy()
            after.step(action, state.legal_actions(1)[0])
            links = max(after.record["wait"][0] - 1, 0)
            assert of_actions[0, action, 2] == pytest.approx(links / 3)
            chains += links > 0
    assert chains > 20


def test_puyos_clues_see_a_chain_that_is_one_puyo_away():
    seen = position(["RG....", "RG....", "BG...."], pairs="YY").observation(0)
    quiet = position(["RGBY.."], pairs="YY").observation(0)
    needing_one = cp.load("puyo").clues(np.array([seen, quiet]))[0][:, 18]
    assert needing_one[0] > 0 == needing_one[1]


def test_the_shipped_networks_name_the_games_that_they_play():
    with pytest.raises(ValueError, match="trained for nogo and for puyo, not rps"):
        cp.agent("alphazero", "rps")


@pytest.mark.parametrize("network", ["mlp", "compiled"])
def test_a_resumed_run_equals_an_unbroken_one(network, tmp_path):
    settings = QUICK | {"network": network}
    cp.train(SMALL, out=tmp_path / "whole", rounds=2, **settings)
    cp.train(SMALL, out=tmp_path / "parts", rounds=1, **settings)
    cp.train(SMALL, out=tmp_path / "parts", rounds=2, resume=True)
    whole, parts = (tmp_path / run / "rounds/0002.safetensors" for run in ("whole", "parts"))
    assert whole.read_bytes() == parts.read_bytes()


def test_a_nogo_run_starts_from_the_shipped_network_unless_told_otherwise(tmp_path):
    game = cp.load("nogo:size=5,holes=B2")
    view = game.new_state().view(0)
    settings = {name: value for name, value in QUICK.items() if name != "network"}

    def policy_of(source):
        return cp.agent(source, game, simulations=0).policy(view).tolist()

    def first_policy(name, **options):
        cp.train(game, out=tmp_path / name, rounds=1, **settings | options)
        return policy_of(tmp_path / name / "rounds/0000.safetensors")

    assert first_policy("tuned", variants=0.5) == policy_of("alphazero")
    assert first_policy("new", start="nothing") != policy_of("alphazero")
    earlier = tmp_path / "new/checkpoint.safetensors"
    assert first_policy("continued", start=str(earlier)) == policy_of(earlier)
    with pytest.raises(ValueError, match="has filters=32; leave that out, or say start=nothing"):
        first_policy("wider", start="shipped", filters=48)


def test_the_positions_of_quick_moves_are_not_learned():
    game = cp.load(SMALL)
    settings = Settings(8, quick_moves=0.75, quick_simulations=2)
    games = selfplay.play(game, tiny_brain(game), settings, 100, 0)
    assert len(games.positions.values) / games.counts["moves"] == pytest.approx(0.25, abs=0.05)


def test_random_opening_moves_are_not_learned():
    game = cp.load(SMALL)
    games = selfplay.play(game, tiny_brain(game), Settings(2, random_moves=4), 200, 0)
    stones = games.positions.observations[:, : 2 * game.num_actions].astype(bool).sum(axis=1)
    searched = np.bincount(stones)[:5] / 200  # the share of the games, by move
    assert searched == pytest.approx(np.arange(5, 10) / 9, abs=0.1)


def test_muon_keeps_a_matrix_directions_and_evens_out_its_singular_values():
    torch.manual_seed(0)
    left, _, right = torch.linalg.svd(torch.randn(2, 33, 32), full_matrices=False)
    uneven = left @ torch.diag(torch.logspace(0, -2, 32)) @ right
    singular_values = left.mT @ evened_out(uneven) @ right.mT
    assert torch.allclose(singular_values, torch.eye(32), atol=0.35)


@pytest.mark.slow
def test_a_killed_run_resumes_and_loses_at_most_one_round(tmp_path):
    flags = [
        "--network",
        "mlp",
        "--games=8",
        "--simulations",
        "4",
        "--check-games",
        "2",
        "--workers",
        "1",
    ]
    command = [sys.executable, "-m", "counterplay", "train", "alphazero", SMALL, "--out", tmp_path]
    with subprocess.Popen(
        [*command, "--minutes", "10", *flags], cwd=ROOT, stderr=subprocess.DEVNULL
    ) as process:
        while not (tmp_path / "rounds/0003.safetensors").exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGKILL)
    begun = len(list(tmp_path.glob("rounds/*.safetensors"))) - 1
    kept = storage.header_of(tmp_path / "checkpoint.safetensors")["info"]["history"]
    assert len(kept) >= begun - 1
    history = cp.train(SMALL, out=tmp_path, rounds=begun + 1, resume=True).history
    assert json.dumps(history[: len(kept)]) == json.dumps(kept)
    assert history[-1]["games"] == 8 * (begun + 1)


def test_a_nan_loss_stops_the_run_and_keeps_the_checkpoint(tmp_path):
    class Fragile(torch.nn.Module):
        def __init__(self, game):
            super().__init__()
            self.layer = torch.nn.Linear(game.observation_size, game.num_actions + 1)

        def forward(self, observations):
            outputs = self.layer(observations.flatten(1))
            return outputs[:, 1:], outputs[:, 0] * (torch.nan if broken and self.training else 1)

    broken, settings = False, QUICK | {"network": Fragile}
    cp.train(SMALL, out=tmp_path, rounds=1, **settings)
    before, broken = (tmp_path / "checkpoint.safetensors").read_bytes(), True
    with pytest.raises(ValueError, match="no longer finite in round 2"):
        cp.train(SMALL, out=tmp_path, rounds=2, resume=True, network=Fragile)
    assert (tmp_path / "checkpoint.safetensors").read_bytes() == before
    with pytest.raises(ValueError, match="give it again as the option network"):
        cp.agent(tmp_path / "checkpoint.safetensors", SMALL)


def test_bad_input_is_refused_by_name(tmp_path):
    cp.train(SMALL, out=tmp_path / "run", rounds=1, **QUICK)
    for game, options, message in [
        (SMALL, {"out": tmp_path / "run"}, "is not empty"),
        (SMALL, {"out": tmp_path / "run", "resume": True, "filters": 8}, "filters=32"),
        ("nogo", {"out": tmp_path / "run", "resume": True}, "is a run on nogo:size=4, not nogo"),
        (SMALL, {"resume": True}, "no run to resume"),
        (SMALL, {"simulation": 5}, "did you mean 'simulations'"),
        (SMALL, {"network": "vgg"}, "unknown network 'vgg'"),
        (SMALL, {"device": "abacus"}, "cannot use the device"),
        (SMALL, {"also": ["nogo"]}, "cannot share a network"),
        ("leduc", {}, "perfect information"),
    ]:
        with pytest.raises(ValueError, match=message):
            cp.train(game, rounds=1, **{"out": tmp_path / "new"} | options)
    assert not (tmp_path / "new").exists()
    checkpoint = tmp_path / "run/checkpoint.safetensors"
    assert cp.agent(checkpoint, "nogo:size=4,holes=A1").game.options["holes"]
    with pytest.raises(ValueError, match="is for nogo:size=4, not puyo"):
        cp.agent(checkpoint, "puyo")
    checkpoint.write_bytes(checkpoint.read_bytes()[:-5])
    with pytest.raises(ValueError, match="truncated"):
        cp.agent(checkpoint, SMALL)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_files_read_as_people_save_them(encoding, tmp_path):
    (tmp_path / "a.toml").write_bytes("# mine\r\n\r\nCheck-Games = 4\r\n".encode(encoding))
    assert read_settings(tmp_path / "a.toml") == {"check_games": 4}


@pytest.mark.slow
def test_on_ray_a_lost_worker_costs_only_its_games(tmp_path, ray_address):
    driver, doomed = os.getpid(), str(tmp_path / "doomed")

    class Unlucky(torch.nn.Module):
        def __init__(self, game):
            super().__init__()
            self.layer = torch.nn.Linear(game.observation_size, game.num_actions + 1)

        def forward(self, observations):
            if os.getpid() != driver and not os.path.exists(doomed):
                os.mkdir(doomed)
                os.kill(os.getpid(), signal.SIGKILL)
            outputs = self.layer(observations.flatten(1))
            return outputs[:, 1:], outputs[:, 0].tanh()

    settings = QUICK | {"network": Unlucky, "workers": 2, "ray": ray_address}
    with pytest.warns(UserWarning, match="worker was lost"):
        history = cp.train(SMALL, out=tmp_path / "run", rounds=2, **settings).history
    assert [record["games"] for record in history] == [4, 12]


def test_the_shipped_agents_beat_their_baselines_and_keep_to_a_clock():
    for game, rival in ("nogo", "uct:simulations=300"), ("puyo", "greedy"):
        assert cp.match(game, ["alphazero:simulations=0", rival], 40).interval[0][0] > 0.4
    agent, state = cp.agent("alphazero:simulations=100000", "nogo"), cp.load("nogo").new_state()
    assert agent.act(state.view(0, time_left=0.01)) in state.legal_actions()
    assert agent.forest.simulations <= agent.forest.evaluator.chunk * agent.settings.leaves


def test_a_stored_run_cannot_choose_code_to_run(tmp_path):
    own = {"baselines": ["py:tests.helpers.first_legal"]}
    cp.train(SMALL, out=tmp_path, rounds=1, **QUICK | own)
    with pytest.raises(ValueError, match="which runs code, so give it again"):
        cp.train(SMALL, out=tmp_path, rounds=2, resume=True)
    assert len(cp.train(SMALL, out=tmp_path, rounds=2, resume=True, **own).history) == 2


def test_checks_do_not_use_up_the_minutes(tmp_path):
    (record,) = cp.train(SMALL, out=tmp_path, rounds=1, **QUICK).history
    working = record["seconds/self-play"] + record["seconds/learning"]
    assert 0 < record["minutes"] == pytest.approx(working / 60)
