"""An outside game that breaks the contract too rarely for the check at loading to see."""

import pickle
from typing import NamedTuple

import numpy as np
import pytest

import counterplay as cp
from counterplay import contract
from tests.helpers import slow

FLAWS = {
    "sound": "",
    "seat": "no seat",
    "everyone": "needs simultaneous",
    "stuck": "gave no action",
    "action": "below num_actions",
    "rich": "outside min_return and max_return",
    "nan": "NaN",
    "uneven": "do not sum to 0",
    "chance": "do not sum to 1",
    "glare": "observation lies outside",
}
SOUND, SEAT, EVERYONE, STUCK, ACTION, RICH, NAN, UNEVEN, CHANCE, GLARE = range(len(FLAWS))
WIDTH, KEY = 200, 137  # only this first action of so many leads to the flaw


class LockRules(NamedTuple):
    flaw: int
    prizes: np.ndarray


@cp.kernel
def has(rules, state, flaw):
    return rules.flaw == flaw and state.first == KEY


@contract.implements(LockRules)
def start(rules, state):
    pass


@contract.implements(LockRules)
def turn(rules, state):
    if state.ply == 2 and has(rules, state, SEAT):
        return 2
    if state.ply == 2 and has(rules, state, EVERYONE):
        return contract.EVERYONE
    return (0, contract.CHANCE, 1, contract.TERMINAL)[state.ply]


@contract.implements(LockRules)
def outcomes(rules, state, out, probabilities):
    out[0], out[1] = 0, 1
    probabilities[0], probabilities[1] = 0.5, 0.4 if has(rules, state, CHANCE) else 0.5
    return 2


@contract.implements(LockRules)
def apply_chance(rules, state, outcome):
    state.coin = outcome
    state.ply += 1


@contract.implements(LockRules)
def legal(rules, state, seat, actions):
    count = 2 if state.ply else WIDTH
    for action in range(count):
        actions[action] = action
    if has(rules, state, ACTION):
        actions[1] = WIDTH
    return 0 if has(rules, state, STUCK) else count


@contract.implements(LockRules)
def apply(rules, state, move):
    if not state.ply:
        state.first = move
    state.ply += 1


@contract.implements(LockRules)
def payoff(rules, state, seat):
    _, prizes = rules
    if state.ply < 3:
        return 0.0
    if has(rules, state, NAN):
        return np.nan
    if has(rules, state, UNEVEN):
        return 1.0
    return prizes[state.coin ^ seat] * (2 if has(rules, state, RICH) else 1)


@contract.implements(LockRules)
def observe(rules, state, seat, out):
    out[0] = 2 if has(rules, state, GLARE) else state.first / WIDTH


class Lock(cp.Game):
    state_dtype = np.dtype([("first", "i8"), ("coin", "i8"), ("ply", "i8")], align=True)
    num_actions, max_length, observation_shape = WIDTH, 2, (1,)

    def __init__(self, flaw: int = SOUND):
        self.flaw = flaw

    @property
    def rules(self):
        return LockRules(self.flaw, np.array([1.0, -1.0]))


def by_hand(game):
    state = game.new_state(0)
    state.step(KEY)
    state.observation(1)
    state.step(0)


def in_a_batch(game):
    env = cp.batch_env(game, 3)
    env.reset(0)
    env.step(np.full((3, 2), KEY))
    env.step(np.zeros((3, 2), int))


ROUTES = {
    "state": by_hand,
    "batch": in_a_batch,
    "match": lambda game: cp.match(game, ["random", "random"], 4000),
    "tree": lambda game: cp.exploitability(game, "random"),
    "mccfr": lambda game: cp.solve(game, "mccfr", iterations=5),
    "mcts": lambda game: cp.agent("mcts:simulations=2000", game).act(game.new_state(0).view(0)),
    "ismcts": lambda game: cp.agent("ismcts:simulations=999", game).act(game.new_state(0).view(0)),
}


@pytest.mark.parametrize(
    "route", ["state", "batch", "match", *map(slow, ["tree", "mccfr", "mcts", "ismcts"])]
)
def test_every_route_names_a_rare_flaw(route):
    ROUTES[route](cp.load(Lock()))
    for flaw, message in list(enumerate(FLAWS.values()))[1:]:
        if flaw != GLARE or route in ("state", "batch"):  # the others need no observation
            game = cp.load(Lock(flaw))
            with pytest.raises(ValueError, match=f"breaks the game contract: .*{message}"):
                ROUTES[route](game)


def test_a_game_is_checked_without_being_loaded_and_after_being_pickled():
    for game in Lock(RICH), pickle.loads(pickle.dumps(cp.load(Lock(RICH)))):
        with pytest.raises(ValueError, match="outside min_return"):
            by_hand(game)


def test_each_game_is_held_to_its_own_limits():
    by_hand(cp.load(type("Wide", (Lock,), {"min_return": -2, "max_return": 2})(RICH)))
    with pytest.raises(ValueError, match="longer than max_length"):
        by_hand(type("Short", (Lock,), {"max_length": 1})())


def test_check_game_shows_the_position():
    with pytest.raises(ValueError, match=f"gave no action.*\nfirst: {KEY}"):
        cp.check_game(Lock(STUCK), games=2000)


def test_checked_rules_are_still_the_games_own_tuple():
    game = cp.load(Lock(NAN))
    flaw, prizes = game.rules
    assert (flaw, prizes.tolist()) == (NAN, [1, -1])
    assert isinstance(game.rules, LockRules)
    assert game.rules._replace(flaw=SOUND).flaw == SOUND
    state = game.new_state(0)
    state.step(KEY)
    assert has(game.rules, state.record, NAN)
