import pytest
import torch

import counterplay as cp
from counterplay.agents.alphazero import networks
from counterplay.core.storage import header_of
from counterplay.learn import seeds
from counterplay.learn.ppo import PPO
from counterplay.support.run_loop import Limits
from tests.helpers import slow

QUICK = {"updates": 2, "games": 64}


def scores(agents):
    return [agent.history[-1]["exploitability/policy"] for agent in agents]


@slow
def test_each_seed_is_the_run_that_it_would_be_alone_and_a_resume_may_add_one(tmp_path):
    out = tmp_path / "seeds"
    first = cp.train("kuhn", "ppo", out=out, rounds=2, seeds=range(2), **QUICK)
    more = cp.train("kuhn", "ppo", out=out, rounds=2, seeds="0+1+5", resume=True, **QUICK)
    alone = [
        cp.train("kuhn", "ppo", out=tmp_path / str(seed), rounds=2, seed=seed, **QUICK)
        for seed in (0, 1, 5)
    ]
    assert scores(more) == pytest.approx(scores(alone))
    assert scores(first) == scores(more)[:2]
    assert len(set(scores(more))) == 3
    assert str(more[2]) == str(out / "seed-5" / "checkpoint.safetensors")
    cp.plot_convergence({"ppo": out}, tmp_path / "seeds.png")
    assert (tmp_path / "seeds.png").exists()
    with pytest.raises(ValueError, match="is not empty"):
        cp.train("kuhn", "ppo", out=out, rounds=2, seeds=[7])


def test_an_added_seed_gets_the_settings_of_the_others(tmp_path):
    for resume, chosen, options in (False, [0], QUICK), (True, [1], {}):
        runs = seeds.Seeds(PPO, cp.load("kuhn"), tmp_path, chosen, Limits(steps=1), options)
        runs.begin(resume)
    first, added = (
        header_of(tmp_path / f"seed-{seed}/checkpoint.safetensors")["info"]["settings"]
        for seed in (0, 1)
    )
    assert added == first | {"seed": 1}
    with pytest.raises(ValueError, match="its seeds, name them"):
        cp.train("kuhn", "ppo", out=tmp_path, rounds=1, resume=True)


def test_resumed_seeds_ask_for_the_gpus_of_their_stored_device(tmp_path, monkeypatch):
    class AskedError(Exception):
        pass

    def executor_for(workers, ray, on_gpus):
        raise AskedError(on_gpus)

    monkeypatch.setattr(seeds, "executor_for", executor_for)
    monkeypatch.setattr(networks, "checked_device", lambda name: torch.device("cpu"))
    for options in {"device": "cuda"}, {"resume": True}:
        with pytest.raises(AskedError, match="True"):
            cp.train("kuhn", "ppo", out=tmp_path, rounds=1, seeds=[0], ray="auto", **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seeds": 3}, "seeds is a list"),
        ({"seeds": []}, "1 to 1,000 different"),
        ({"seeds": [1, 1]}, "1 to 1,000 different"),
        ({"seeds": range(10**12)}, "1 to 1,000 different"),
        ({"seeds": [-1]}, "seeds"),
        ({"seeds": [0], "seed": 1}, "not both"),
        ({"seeds": [0], "resume": True}, "no seeds to resume"),
        ({"seeds": [0], "rat": 1}, "rate"),
    ],
)
def test_what_is_refused_leaves_no_folder(tmp_path, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        cp.train("kuhn", "ppo", out=tmp_path / "seeds", rounds=1, **options)
    assert not (tmp_path / "seeds").exists()
