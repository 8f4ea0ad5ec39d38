import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

import counterplay as cp
from counterplay.arena.live import words
from counterplay.arena.live.advice import Adviser
from counterplay.arena.live.sitting import Sitting
from counterplay.cli.main import app
from counterplay.envs.puyo import stages
from counterplay.envs.puyo.notation import puyos_of
from tests.helpers import dealt, played, random_actions


def typed(*arguments, lines):
    return CliRunner().invoke(app, arguments, input="\n".join(lines), catch_exceptions=False).stdout


@given(
    st.sampled_from(
        ["kuhn", "leduc", "limit-holdem:stacks=7", "nolimit-holdem:stacks=250+900+900"]
    ),
    st.integers(0, 10**6),
)
def test_every_legal_action_has_its_own_words_which_read_back(spec, seed):
    state = cp.load(spec).new_state(seed)
    dice = random.Random(seed)
    while not state.is_terminal:
        view = state.view(state.to_move[0])
        choices = words.choices(view)
        assert [words.understood(view, name.upper()) for name in choices] == view.legal_actions()
        state.step(dice.choice(view.legal_actions()))


@pytest.mark.parametrize(
    ("spec", "moves", "names"),
    [
        ("kuhn", [], "check, bet"),
        ("kuhn", ["bet"], "fold, call 1"),
        ("leduc", ["raise"], "fold, call 2, raise"),
        ("leduc", ["raise", "call"], "check, bet"),
        ("limit-holdem", ["call"], "check, raise 4"),
        ("nolimit-holdem", ["call", "call"], "check, bet 100, bet 200, all-in"),
    ],
)
def test_a_check_is_called_a_check(spec, moves, names):
    state = played(cp.load(spec), *moves)
    assert ", ".join(words.choices(state.view(state.to_move[0]))) == names


def test_poker_in_the_terminal():
    lines = ["check", "raise", "raise 150", "Raise to 300", "check", "bet 200", "undo", "allin"]
    options = "--opponent", "always-call", "--seat", "1", "--games", "1"
    printed = typed("play", "nolimit-holdem", *options, lines=lines)
    assert "you cannot check, since there is 50 to call" in printed
    assert "raise 300, all-in, any raise from 200 to 10000" in printed
    assert "raise 150 is not allowed: that is below the minimum" in printed
    told = [
        line.rpartition("they play: ")[2] for line in printed.split("\n") if "they play" in line
    ]
    assert told == ["call 200", "check", "check", "call 200", "check", "call 9700"]


def test_all_in_for_less_is_a_call():
    state = played(cp.load("nolimit-holdem:stacks=300+900"), "all-in")
    assert words.understood(state.view(0), "all in") == 1


def test_hints_undo_and_resigning_in_the_terminal():
    options = "--opponent", "random", "--hints", "mcts"
    lines = ["undo", "hint", "A1", "undo", "resign", "undo", "B1", "quit"]
    printed = typed("play", "nogo:width=3,height=1", *options, lines=lines)
    assert "no move of yours to take back" in printed
    assert "mcts would play: B1 100% (win rate 100%)" in printed
    results = [line.partition("You get ")[2] for line in printed.split("\n") if "You get" in line]
    assert results == ["-1, which makes -1 in all."] * 2 + ["+1, which makes +1 in all."]


def test_undo_rewinds_an_agents_memory():
    class Echo(cp.Agent):
        def reset(self, seed=None):
            self.heard = []

        def observe(self, view):
            self.heard.append(view.history[-1])

        def act(self, view):
            return "rock"

    sitting = Sitting(echo := cp.agent(Echo, "rps:rounds=5"), adviser=None)
    for name in "paper", "scissors":
        sitting.play(sitting.action_for(name))
    sitting.undo()
    assert echo.heard == ["paper rock"]


def test_a_hand_that_was_shown_cannot_be_taken_back():
    sitting = Sitting(cp.agent(lambda *_: "bet", "kuhn"), adviser=None)
    sitting.play(sitting.action_for("bet"))
    assert sitting.can_undo
    assert sitting.advance()
    with pytest.raises(ValueError, match="take back"):
        sitting.undo()


def test_values_in_kuhn_are_those_of_the_known_equilibrium():
    """Facing a first bet, a queen is indifferent: it comes from a king three times in four."""
    game = cp.load("kuhn")
    adviser = Adviser(cp.solve(game, "dcfr", iterations=3000))
    for card, call in (0, -2), (1, -1), (2, 2):
        before = dealt(game, (card + 1) % 3, card)
        state = before.copy()
        state.play("bet")
        values = {move.name: move.value for move in adviser.advice([before, state], 1).options}
        assert values == pytest.approx({"fold": -1, "call 1": call}, abs=0.01)


def test_a_watched_players_own_policy_is_shown_beside_the_judges_values():
    game = cp.load("nogo:width=3,height=1")
    judge, player = (Adviser(cp.agent(spec, game)) for spec in ("mcts", "random"))
    advice = judge.advice([game.new_state()], 0, player=player)
    assert [option.share for option in advice.options] == pytest.approx([1 / 3] * 3)
    assert (advice.options[1].value, advice.value) == (1, 1)


def test_the_stages_of_a_puyo_turn_end_in_the_next_position():
    state = cp.load("puyo").new_state(3)
    builder = cp.agent("greedy", state.game, seed=0)
    banners = set()
    while not state.is_terminal:
        before = state.record
        move = builder.act(state.view(0)), random_actions(state, random.Random(0))[1]
        state.step(*move)
        for seat in range(2):
            seen = [stages.at_rest(stages.field_of(before, seat))]
            seen += stages.stages(before, seat, move[seat], state.record)
            left = {(puyo.column, puyo.row): puyo.kind for puyo in seen[-1].puyos}
            assert left == puyos_of(stages.field_of(state.record, seat))
            banners |= {stage.banner for stage in seen}
    assert "1-chain" in banners


def test_replay_steps_through_a_game(tmp_path):
    (tmp_path / "a.sgf").write_text("(;SZ[2])(;SZ[3]PB[Ada];B[aa]C[\x1b[2J];W[cc])")
    lines = ["", "", "back", "9", "2", ""]
    printed = typed("replay", str(tmp_path / "a.sgf"), "--step", "--number", "2", lines=lines)
    headings = [line for line in printed.split("\n") if line.startswith("move ")]
    first, second = "move 1 of 2, Ada: A3", "move 2 of 2, White: C1"
    assert headings == [first, second, first, first, second]
    assert "the moves run from 0 to 2" in printed
    assert "?[2J" in printed
