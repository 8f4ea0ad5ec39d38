import pytest
import torch

import counterplay as cp
from counterplay.agents.alphazero import networks
from counterplay.learn import seeds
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
    with pytest.raises(ValueError, match="is not empty"):
        cp.train("kuhn", "ppo", out=out, rounds=2, seeds=[7])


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
