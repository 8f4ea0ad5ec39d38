"""`counterplay demo`: the whole job in one go. `examples/train_and_score.py` is the short form."""

import contextlib
import sys
from typing import Annotated, Any

import typer

from counterplay.agents.cfr.solve import solve
from counterplay.arena.evaluate import evaluate
from counterplay.cli.common import AsJson, Seed, print_table, show
from counterplay.core.errands import run_errands
from counterplay.core.registry import load
from counterplay.measure.exploitability import exploitability
from counterplay.measure.match import match
from counterplay.support.executors.processes import InProcesses
from counterplay.support.options import Range, checked
from counterplay.support.progress import Progress

_HANDS = 20_000
_ENVS = 64


def command(
    steps: Annotated[int, typer.Option(min=1, help="Env steps of training.")] = 60_000,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Train MaskablePPO on Leduc poker and score it, then play a short NoGo match."""
    checked("seed", seed, Annotated[int, Range(0, 2**31)])
    data: dict[str, Any] = {}
    with contextlib.closing(InProcesses(1)) as executor:
        # Another process compiles the search and plays NoGo, while this one trains.
        nogo_results = run_errands(executor, _play_nogo, [seed], load("nogo"))
        try:
            _learn_leduc(steps, seed, as_json, data)
            _say("Playing Hollow NoGo.")
            ((_, (data["nogo"], text)),) = nogo_results
        except KeyboardInterrupt:
            show(as_json, data, f"interrupted after {data.get('steps', 0):,} steps")
            raise
    show(as_json, data, text)


def _play_nogo(seed: int) -> tuple[dict[str, Any], str]:
    searchers = ["uct:simulations=2000", "uct:simulations=200"]
    result = match("nogo", searchers, games=20, seed=seed, progress=False)
    return result.to_dict(), str(result)


def _learn_leduc(steps: int, seed: int, as_json: bool, data: dict[str, Any]) -> None:
    """Each result goes into `data` as it comes, so that Ctrl-C loses none."""
    _say("Solving Leduc with CFR+. The first run compiles the kernels, which takes a while.")
    rivals = {"random": "random", "cfr+": solve("leduc", "cfr+", iterations=1000)}
    model = _new_model(seed)
    scores = {"untrained": _score(model, rivals, seed)}

    _say(f"Training MaskablePPO against random play for {steps:,} steps.")
    interrupt = _train(model, steps)
    scores["trained"] = _score(model, rivals, seed)
    scores["cfr+"] = _score(rivals["cfr+"], rivals, seed)
    if not as_json:
        _print_scores(scores)

    data.update(leduc=scores, steps=model.num_timesteps)
    if interrupt:
        raise interrupt

    _say("Finding its level on the ladder of reference agents.")
    report = evaluate(model, "leduc", games=_HANDS, seed=seed, version=2, progress=True)
    data["rating"] = report.rating
    if not as_json:
        print(f"{report.findings[0]}\n")


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _new_model(seed: int) -> Any:
    import torch
    from sb3_contrib import MaskablePPO

    from counterplay.wrappers.sb3 import SeatVecEnv

    torch.set_num_threads(1)  # the network is too small to gain from more
    env = SeatVecEnv("leduc", _ENVS, opponent="random")
    settings: dict[str, Any] = {"n_steps": 32, "batch_size": 512, "n_epochs": 4}
    return MaskablePPO("MlpPolicy", env, learning_rate=1e-3, seed=seed, device="cpu", **settings)


def _train(model: Any, steps: int) -> KeyboardInterrupt | None:
    """Return the Ctrl-C that ended the training, if any, so that the model is still scored."""
    with Progress("training", steps, show=True) as bar:

        def report(*_: Any) -> bool:
            bar.update(model.num_timesteps)
            return True

        try:
            model.learn(steps, callback=report)
        except KeyboardInterrupt as stop:
            return stop
    return None


def _score(agent: Any, rivals: dict[str, Any], seed: int) -> dict[str, Any]:
    score: dict[str, Any] = {"exploitability": exploitability("leduc", agent)}
    for name, rival in rivals.items():
        result = match("leduc", [agent, rival], _HANDS, seed)
        score[name] = {
            "mean": result.mean[0],
            "interval": result.interval[0],
            "games": result.games,
        }
    return score


def _print_scores(scores: dict[str, Any]) -> None:
    def cell(result: dict[str, Any]) -> str:
        low, high = result["interval"]
        return f"{result['mean']:+.2f} [{low:+.2f}, {high:+.2f}]"

    print(f"\nLeduc poker, in chips a hand, with 95% intervals over {_HANDS:,} hands:")
    print_table(
        ["policy", "exploitability", "against random", "against CFR+"],
        [
            (name, f"{score['exploitability']:.4f}", cell(score["random"]), cell(score["cfr+"]))
            for name, score in scores.items()
        ],
    )
    print("Exploitability is what a perfect opponent would win: beating random is not enough.\n")
