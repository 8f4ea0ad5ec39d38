"""The messages of GTP and ACPC."""

import io
import itertools

from hypothesis import example, given
from hypothesis import strategies as st

import counterplay as cp
from counterplay.protocols import acpc
from counterplay.protocols.gtp_engine import Engine
from tests.fuzz.inputs import (
    CASES,
    DECK,
    LINE_ENDS,
    cards,
    damaged,
    nogo_moves,
    outcomes,
    refusing,
)


@given(nogo_moves(5), CASES, LINE_ENDS, st.sampled_from(["", " # a comment", "\t"]))
def test_valid_gtp_commands_set_up_their_position(moves, case, line_end, ending):
    colours = itertools.cycle(["b", "white", "black", "w"])
    lines = ["boardsize 5", *(f"play {case(next(colours))} {case(move)}" for move in moves)]
    text = "".join(f"{number} {line}{ending}{line_end}" for number, line in enumerate(lines))
    engine = Engine("nogo:size=4", "random", seed=0)
    replies = io.StringIO()
    engine.serve(io.BytesIO(text.encode()), replies)
    assert replies.getvalue().split() == [f"={number}" for number in range(len(lines))]
    assert engine.state.history == moves


@given(
    damaged(
        "1 boardsize 4\ntime_settings 5 1 2\nplay b A1\ntime_left w 3 0\ngenmove w\nundo\nkomi 0\n"
        "gogui-rules_legal_moves\nfinal_score\nshowboard\nclear_board\ngenmove b # comment\n"
    )
)
def test_gtp(text):
    commands = io.BytesIO(text.encode(errors="replace") + b"\n7 name\n")
    replies = io.StringIO()
    Engine("nogo:size=4", "random", seed=0).serve(commands, replies)
    *earlier, last, rest = replies.getvalue().split("\n\n")
    assert (last, rest) == ("=7 counterplay", "")
    outcomes.update("read" if reply.startswith("=") else "refused" for reply in earlier)


@given(st.integers(0, 1), st.integers(0, 10**9), cards(5), st.data())
def test_a_valid_acpc_state_has_its_cards_and_its_totals_for_the_hand(seat, number, dealt, data):
    opening = data.draw(st.integers(200, 3000))
    bet = data.draw(st.integers(100, 3000))
    own = "".join(dealt[:2])
    flop = "".join(dealt[2:])
    hands = f"{own}|" if seat == 0 else f"|{own}"
    text = f"MATCHSTATE:{seat}:{number}:r{opening}c/r{opening + bet}:{hands}/{flop}"
    message = acpc.read_state(cp.load("nolimit-holdem"), text)
    assert (message.seat, message.hand_number, message.state.to_move) == (seat, number, (1,))
    record = message.state.record
    assert record["spent"][:2].tolist() == [opening + bet, opening]
    assert {DECK[card] for card in record["cards"][2 * seat : 2 * seat + 2]} == set(dealt[:2])
    assert {DECK[card] for card in record["cards"][4:7]} == set(dealt[2:])


@example("MATCHSTATE:0:31:cc/r251:9s8h|/8c8d5c")
@given(
    damaged(
        "MATCHSTATE:0:30:cc/r250c/r500c/r1250c:9s8h|9c6h/8c8d5c/6s/2d",
        "MATCHSTATE:1:31:r300r900r10000c///:KsJs|JdTc/6dJc9c/Kh/Qc",
    )
)
def test_acpc(text):
    with refusing():
        seat, _, state = acpc.read_state(cp.load("nolimit-holdem"), text)
        assert acpc.write_states(state.view(seat), 0)
