"""Every game's picture and text."""

import numpy as np
import pytest

from tests.helpers import GAMES, played


@pytest.mark.parametrize("spec", GAMES)
def test_pictures_keep_their_size_and_show_the_moves(spec):
    state = played(spec)
    before = np.array(state.game.picture(state.record)), str(state)
    state.step(*[state.legal_actions(seat)[-1] for seat in state.to_move])
    after = np.array(state.game.picture(state.record))
    assert after.shape == before[0].shape
    assert not np.array_equal(after, before[0])
    assert str(state) != before[1]
