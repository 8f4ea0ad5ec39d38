"""The compiled network of sides, and what Puyo tells it."""

import itertools
from unittest.mock import Mock

import numpy as np
import pytest
import torch

import counterplay as cp
from counterplay.agents.alphazero.agent import AlphaZero
from counterplay.agents.alphazero.settings import Settings
from counterplay.agents.alphazero.torch_brain import brain_of
from counterplay.agents.compiled.sides.module import SidesModule, _SumOfBits
from counterplay.agents.mcts import pool
from counterplay.core.encoding import AS_IT_IS
from counterplay.envs.puyo import best_chain, description, notation, rules
from counterplay.envs.puyo import field as fields
from counterplay.learn.alphazero import selfplay
from counterplay.learn.alphazero.forms import form_for
from counterplay.learn.alphazero.replay import Positions, Replay

GAME = cp.load("puyo:offset=true")


@pytest.fixture(scope="module")
def views():
    agent = cp.agent("rush:nuisance=20", GAME, seed=0)
    found = []
    for seed in range(4):
        state = GAME.new_state(seed)
        while not state.is_terminal:
            found += [state.view(0), state.view(1)]
            state.step(*map(agent.act, found[-2:]))
    return found


@pytest.fixture(scope="module")
def module():
    torch.manual_seed(0)
    return SidesModule(GAME, 16).eval()


def shown(views):
    return np.array([view.observation for view in views]), np.array([v.action_mask for v in views])


def described(state, seat, action=AS_IT_IS):
    words = np.empty(description.WORDS, np.int64)
    description.describe(GAME.rules, state, seat, action, words)
    return words


def links_of(words, kind):
    return (int(words[description._LINKS]) >> 8 * kind & 255).bit_length() - 1


def test_kernels_and_torch_agree(views, module):
    observations, masks = shown(views)
    priors, values = brain_of(GAME, module)(observations, masks)
    with torch.no_grad():
        logits, wanted = module(torch.tensor(observations))
    assert values.std() > 0.003
    assert values == pytest.approx(wanted.numpy(), abs=1e-5)
    assert priors == pytest.approx(logits.softmax(dim=1).numpy(), abs=1e-5)
    assert values[::2] == pytest.approx(-values[1::2], abs=1e-6)


def test_the_sum_of_bits_is_a_product_of_matrices():
    words = np.random.default_rng(0).integers(-(2**63), 2**63, (5, 3))
    bits = np.unpackbits(words.view(np.uint8), axis=1, bitorder="little")
    table = torch.randn(192, 32, requires_grad=True)
    quick, slow = _SumOfBits.apply(table, words), torch.tensor(bits).float() @ table
    assert torch.allclose(quick, slow, atol=1e-4)
    gradients = [torch.autograd.grad(sums.square().sum(), table)[0] for sums in (quick, slow)]
    assert torch.allclose(*gradients, atol=1e-3)


def test_an_observation_gives_the_states_own_description(views):
    uncapped = [v for v in views if max(*v.data()["ready"][0], *v.data()["pending"][0]) <= 60]
    states = GAME.states_shown(shown(uncapped)[0])
    assert states["pending"].any()
    for view, state in zip(uncapped, states, strict=True):
        for side in 0, 1:
            assert (described(state, side) == described(view.data()[0], view.seat ^ side)).all()


def test_its_chains_are_those_of_the_simulator_and_of_play(views):
    longest = 0
    for view in views:
        state, seat = view.data()[0], view.seat
        rows = notation.rows_of(fields.load(state["field"][seat]))
        if state["wait"][seat] or any(row[2] != "." for row in rows[:4]):  # no move may bury it
            continue
        found = best_chain(rows, notation.pair_name(rules.shown_pairs(state, seat)[0]))
        assert links_of(described(state, seat), description._AT_ONCE) == found.chains
        for move in found.moves:
            words = described(state, seat, GAME.parse_action(move))
            assert links_of(words, description._FIRED) == found.chains
        longest = max(longest, found.chains)
    assert longest >= 3


def test_a_trigger_is_told_with_the_puyos_that_it_lacks():
    def kinds(pairs):
        game = cp.load("puyo", start=["G...../GG..../RRG...", ""], first_pairs=pairs)
        words = described(game.new_state().record, 0)
        return [links_of(words, kind) for kind in range(5)]

    assert kinds("BB YY") == [1, 1, 1, 0, 1]  # one green in column 2 or 3 clears the greens
    assert kinds("BB YG")[description._IN_SIGHT] == 1


def test_every_world_gets_the_networks_priors(views, module):
    agent = AlphaZero(GAME, brain_of(GAME, module), simulations=64, worlds=4)
    agent.search(views[9])
    priors, _ = agent.brain(*shown(views[9:10]))
    assert agent.forest.root_rows(1)[pool.PRIOR] == pytest.approx(4 * priors[0], abs=1e-5)


@pytest.mark.slow
def test_it_learns_to_build_chains_beside_rivals_and_resumes(tmp_path):
    settings = {"games": 256, "workers": 1, "check_games": 2, "baselines": ["random"]}
    settings["start"] = "nothing"
    rivals = {"rivals": ["past", "greedy"], "rival_games": 0.4}
    cp.train("puyo", "alphazero", out=tmp_path, rounds=2, batch=128, **settings, **rivals)
    agent = cp.train("puyo", "alphazero", out=tmp_path, rounds=8, resume=True)
    first, *_, last = (record["longest_chain/mean"] for record in agent.history)
    assert last > first + 0.5
    assert cp.match("puyo", [agent, "greedy"], 20).mean[0] > 0.5


def test_a_rivals_moves_are_not_learned(module):
    settings = Settings(4, network="compiled")
    games = selfplay.play(GAME, brain_of(GAME, module), settings, 1, 0, cp.agent("greedy", GAME))
    assert set(games.positions.observations[:, -1]) == {1}  # the seats


def test_any_bytes_can_be_judged(module):
    noise = np.random.default_rng(0).integers(256, size=(300, GAME.state_dtype.itemsize))
    states = noise.astype(np.uint8).view(GAME.state_dtype).ravel()
    logits, values = module.judge(GAME, states, np.arange(300) % 2)
    assert logits.isfinite().all()
    assert values.isfinite().all()


def test_each_position_of_a_batch_is_learned_under_its_own_games_rules():
    module = cp.agent("alphazero:version=2", GAME).network
    games = [cp.load("puyo"), GAME]
    settings = Settings(4, network="compiled")
    state = GAME.new_state(0).view(0).data()
    replay = Replay(window=10)
    forms = [form_for(game, settings, games) for game in games]
    for place, form in enumerate(forms):
        row = form.packed(state, np.array([0]), None)
        actions = np.zeros((1, GAME.num_actions))
        replay.add(1, [(form, Positions(row, actions, actions, values=np.array([place])))])

    (batch,) = replay.batches(16, 1, np.random.default_rng(0))
    logits, _ = forms[0].outputs_of(module, batch.observations)
    alone = [module.judge(game, state, np.array([0]))[0][0] for game in games]
    assert set(batch.values) == {0, 1}
    assert not torch.allclose(*alone, atol=1e-3, rtol=0)
    for found, place in zip(logits, batch.values, strict=True):
        assert torch.allclose(found, alone[place], atol=1e-4, rtol=0)


def test_the_bonus_for_a_cleared_field_sets_no_bit_that_training_never_saw():
    state = cp.load("puyo:all_clear=true").new_state(0).view(0).data()
    before = described(state[0], 0)
    state["remainder"] = rules.ALL_CLEAR_POINTS
    assert described(state[0], 0).tolist() == before.tolist()


@pytest.mark.parametrize("options", ["root=gumbel", "root=puct", "threads=2"])
def test_under_any_root_it_takes_its_best_move(views, options):
    agent = cp.agent(f"alphazero:version=2,simulations=64,{options}", GAME)
    assert agent.policy(views[8]).max() == 1


def test_a_low_temperature_nearly_always_takes_the_best_move(views):
    def policies(temperature):
        agent = cp.agent("alphazero:version=2,simulations=64", GAME, temperature=temperature)
        agent.reset(0)
        return np.array([agent.policy(view) for view in views[:24]])

    assert (policies(0) * policies(0.02)).sum(axis=1).mean() > 0.9


def test_the_first_timed_search_goes_by_a_measured_pace(monkeypatch):
    agent = cp.agent("alphazero:version=2,seconds=2", GAME)
    ticks = itertools.count(step=0.008)
    monkeypatch.setattr(
        "counterplay.agents.alphazero.agent.time", Mock(perf_counter=ticks.__next__)
    )
    agent.warm_up()
    simulations, _ = agent._budget(GAME.new_state(0).view(0))
    assert simulations == pytest.approx(2 / 0.008 * 32, abs=1)
