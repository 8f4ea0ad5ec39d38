"""`ppo`, `mmd`, `nfsp` and `psro` learn, resume, and save agents that open."""

import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import torch

import counterplay as cp
from counterplay.core import storage
from counterplay.learn import mmd, ppo, psro
from counterplay.learn.run_folder import EXPLOITABILITY, RunFolder
from tests.helpers import slow

SMALL = {"width": 16, "games": 256, "check_games": 2, "baselines": []}
LEARNERS = {
    "ppo": ("ppo", {}),
    "mmd": ("mmd", {}),
    "mmd refreshed": ("mmd", {"magnet": "refreshed"}),
    "nfsp": ("nfsp", {"descents": 2}),
    "psro": ("psro", {"iterations": 3}),
    "psro learned": ("psro", {"oracle": "learned", "payoff_games": 500}),
}


def trained(case, out, game="kuhn", **settings):
    name, own = LEARNERS[case]
    return cp.train(game, name, out=out, **SMALL | {"updates": 2} | own | settings)


@pytest.mark.parametrize(
    ("case", "settings", "most"),
    [
        ("ppo", {"updates": 80}, 0.15),
        ("mmd", {"updates": 80}, 0.15),
        ("nfsp", {"updates": 40, "anticipation": 0.3}, 0.2),
        ("psro", {}, 1e-3),
        ("psro learned", {"updates": 15, "rounds": 5, "rate": 0.03, "clip": 0.5}, 0.25),
    ],
)
def test_it_learns_kuhn_where_random_play_loses_0_46(case, settings, most, tmp_path):
    agent = trained(case, tmp_path, **{"rounds": 3, "rate": 0.01} | settings)
    found = cp.exploitability("kuhn", str(agent))
    assert found < most
    assert agent.history[-1][EXPLOITABILITY] == pytest.approx(found, abs=1e-6)


@pytest.mark.parametrize("case", LEARNERS)
def test_a_run_resumes_as_if_it_had_never_stopped(case, tmp_path, monkeypatch):
    whole = trained(case, tmp_path / "whole", rounds=4)
    save = RunFolder.save

    def save_and_stop(folder, *parts):
        save(folder, *parts)
        if len(folder.history) == 3:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(RunFolder, "save", save_and_stop)
        with pytest.raises(cp.Interrupted):
            trained(case, tmp_path / "cut", rounds=4)
    resumed = cp.train("kuhn", LEARNERS[case][0], out=tmp_path / "cut", rounds=4, resume=True)
    kind = storage.kind_of(str(whole))
    (expected, _), (found, _) = (storage.load(str(run), kind, None) for run in (whole, resumed))
    assert found.keys() == expected.keys()
    assert all(np.array_equal(found[name], expected[name]) for name in found)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ppo", "mmd", "nfsp", "psro"])
def test_a_run_that_is_killed_resumes(name, tmp_path):
    command = ["-m", "counterplay", "train", name, "leduc", "--out", tmp_path, "--minutes", "9"]
    with subprocess.Popen([sys.executable, *command, "--updates", "2"]) as training:
        while not (tmp_path / "rounds" / "0003.safetensors").exists() and training.poll() is None:
            time.sleep(0.05)
        training.send_signal(signal.SIGKILL)
    done = storage.header_of(tmp_path / "checkpoint.safetensors")["info"]["history"]
    resumed = cp.train("leduc", name, out=tmp_path, rounds=len(done) + 1, resume=True)
    assert len(done) >= 2
    assert resumed.history[:-1] == done


@pytest.mark.parametrize("case", ["mmd", "nfsp", "psro learned"])
@pytest.mark.parametrize(
    "game", ["rps:rounds=3", slow("kuhn:players=3"), slow("puyo"), slow("nolimit-holdem:players=6")]
)
def test_they_run_on_simultaneous_games_and_bigger_tables(case, game, tmp_path):
    agent = trained(case, tmp_path, game, rounds=1, games=8)
    table = [str(agent)] * cp.load(game).num_players
    assert cp.match(game, table, 6, illegal="raise").games == 6


@pytest.mark.parametrize(
    ("game", "network"),
    [("leduc", "mlp"), ("nogo", "compiled"), ("puyo", "compiled"), ("limit-holdem", "clues")],
)
def test_a_big_game_gets_the_network_that_suits_it(game, network):
    options = ppo.PPO.adjusted(cp.load(game), {})
    assert ppo.Settings(**options).network == network


def test_the_barrier_keeps_a_bad_action_in_play(tmp_path):
    settings = {"rounds": 2, "updates": 40, "rate": 0.03, "pull": 0, "last_pull": 0}
    state = cp.load("kuhn").new_state(explicit_chance=True)
    for card in 0, 2:
        state.apply_chance(card)
    state.play("bet")
    folds_the_king = [
        trained("mmd", tmp_path / str(barrier), barrier=barrier, **settings).policy(state.view(1))[
            0
        ]
        for barrier in (0, 0.1)
    ]
    assert folds_the_king[0] < 0.01 < folds_the_king[1]


def test_no_loss_pulls_at_an_action_that_the_network_rules_out(tmp_path):
    game = cp.load("puyo:first_pairs=RR,max_turns=1")
    settings = mmd.Settings(network="compiled")
    learner = mmd.MMD(game, settings, RunFolder(tmp_path, game, "", resume=False))
    played = cp.rollouts(game, learner.latest_policy(), 4)
    batch = learner._batch(played, slice(None))
    assert (played.masks.sum(axis=1) == 22).all()
    assert (batch.masks.sum(dim=1) == 11).all()  # the two puyos are alike
    assert learner._losses(batch, 0)["penalty"] < 0.1 * batch.weights.sum()


def test_merged_rows_give_the_gradient_of_the_papers_loss(tmp_path):
    torch.manual_seed(0)
    game = cp.load("leduc")
    settings = ppo.Settings(evenness=0, look_ahead=1, width=8, clip=0.1)
    learner = ppo.PPO(game, settings, RunFolder(tmp_path, game, "", resume=False))
    played = cp.rollouts(game, learner.current_policy(), 300)
    seen, masks, actions = map(torch.tensor, (played.observations, played.masks, played.actions))
    returns = torch.tensor(played.returns / learner.scale).float()
    batch = learner._batch(played, slice(None))
    with torch.no_grad():
        old, values = learner._outputs(seen, masks)
        for parameter in learner.network.parameters():
            parameter += 0.14 * torch.randn_like(parameter)

    advantages = returns - values
    advantages = (advantages - advantages.mean()) / advantages.std(correction=0)
    new, values = learner._outputs(seen, masks)
    ratios = (new - old).gather(1, actions[:, None])[:, 0].exp()
    clipped = ratios.clamp(1 - settings.clip, 1 + settings.clip)
    gain = torch.minimum(ratios * advantages, clipped * advantages)
    entropy = -(new.exp() * new).sum(dim=1)
    plain = -gain + settings.value_weight * (values - returns) ** 2 - settings.entropy * entropy

    assert 0.1 < (clipped != ratios).float().mean() < 0.9
    parameters = list(learner.trainee.module.parameters())
    losses = plain.sum(), sum(learner._losses(batch, 0).values())
    expected, found = (torch.autograd.grad(loss, parameters) for loss in losses)
    torch.testing.assert_close(found, expected, rtol=1e-3, atol=1e-2)


def test_the_meta_solver_finds_the_known_equilibrium():
    biased = np.array([[0, -0.5, 1], [0.5, 0, -0.1], [-1, 0.1, 0]])
    assert psro.equilibrium(biased) == pytest.approx(np.array([[1, 10, 5]] * 2) / 16)


def test_a_users_module_is_trained_and_must_be_given_again(tmp_path):
    module = torch.nn.Linear(cp.load("kuhn").observation_size, 2)
    agent = trained("ppo", tmp_path, rounds=1, network=module)
    assert not torch.equal(agent.network.weight, module.weight)
    opened = cp.agent(str(agent), "kuhn", network=module)
    assert torch.equal(opened.network.weight, agent.network.weight)
    for use in (
        lambda: cp.agent(str(agent), "kuhn"),
        lambda: trained("ppo", tmp_path, rounds=2, resume=True),
    ):
        with pytest.raises(ValueError, match="give that again as the option network"):
            use()
    assert len(trained("ppo", tmp_path, rounds=2, resume=True, network=module).history) == 2


def test_psro_resumes_with_its_stored_members_whatever_module_it_is_given(tmp_path):
    firsts = []
    for rounds in 1, 2:
        module = torch.nn.Linear(cp.load("kuhn").observation_size, 2)
        agent = trained("psro learned", tmp_path, rounds=rounds, resume=rounds > 1, network=module)
        arrays, _ = storage.load(str(agent), psro.PSRO.kind, None)
        firsts.append(arrays["member 0/network/weight"])
    assert np.array_equal(*firsts)


def test_what_does_not_fit_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"must return logits of shape \(2, 2\)"):
        trained("nfsp", tmp_path, rounds=1, network=torch.nn.Linear(3, 3))
    with pytest.raises(ValueError, match="meta=nash needs two players"):
        trained("psro", tmp_path, "kuhn:players=3", rounds=1, meta="nash")
    trained("ppo", tmp_path, rounds=1)
    with pytest.raises(ValueError, match="is not a checkpoint of MMD"):
        trained("mmd", tmp_path, rounds=2, resume=True)


def test_the_mixture_of_psro_can_be_saved_by_itself(tmp_path):
    mixture = trained("psro", tmp_path / "run", rounds=2)
    mixture.save(tmp_path / "mixture.safetensors")
    found = cp.exploitability("kuhn", tmp_path / "mixture.safetensors")
    assert found == pytest.approx(cp.exploitability("kuhn", mixture))
