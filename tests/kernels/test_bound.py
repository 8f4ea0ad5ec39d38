import copy
import gc
import pickle

import pytest

import counterplay as cp


@pytest.mark.parametrize("spec", ["leduc", "rps:rounds=3", "nolimit-holdem"])
@pytest.mark.parametrize(
    "copied", [copy.copy, copy.deepcopy, lambda state: pickle.loads(pickle.dumps(state))]
)
def test_a_copy_of_a_state_is_bound_to_its_own_arrays(spec, copied):
    def step(state):
        state.step(*(state.legal_actions(seat)[-1] for seat in state.to_move))
        return state.observation(0).tolist()

    state = cp.load(spec).new_state(0)
    before = state.observation(0).tolist()
    twin = copied(state)
    after = step(twin)
    assert state.observation(0).tolist() == before != after
    assert step(state) == after
    del state
    gc.collect()
    assert twin.observation(0).tolist() == after
