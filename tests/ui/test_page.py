"""The page in Chromium. Any error in its console fails a test, as does a request to elsewhere."""

import re

import pytest
from playwright.sync_api import expect
from tictactoe import TicTacToe

import counterplay as cp
from tests.browsing import HOSTILE, chromium
from tests.helpers import slow
from tests.ui.serving import SPOT, served
from tests.ui.test_server import UNKNOWN_CARDS

PATIENCE = 180_000  # milliseconds, for kernels to compile
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def site():
    with served(agents={HOSTILE: "random"}) as client, chromium() as browser:
        yield client.address, browser


@pytest.fixture
def page(site):
    address, browser = site
    faults = []
    with browser.new_context(base_url=address, reduced_motion="reduce") as context:
        context.set_default_timeout(PATIENCE)
        context.on("console", lambda said: said.type == "error" and faults.append(said.text))
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
        yield context.new_page()
    assert faults == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def state_of(page):
    return page.locator(".room:not([data-state=waiting])").get_attribute("data-state")


def begin(page, game, **fields):
    page.goto(f"/#/play?game={game}")
    for name, value in fields.items():
        control = page.locator(f"[name={name}]")
        if name == "rounds":
            control.fill(value)
        else:
            control.select_option(value)
    page.select_option("[name=opponent]", label=HOSTILE)


def finish(page, move):
    while state_of(page) == "yours":
        move()
    assert page.locator(".log .move").count() > 0
    assert page.locator("main img").count() == 0
    expect(page.get_by_role("status")).to_contain_text(re.compile("Won by|A draw"))


def test_nogo_from_drawing_holes_to_the_end(page):
    begin(page, "nogo", size="4")
    page.click("[data-point=B2]")
    press(page, "Play")
    assert state_of(page) == "yours"
    page.click("[data-point=B2]")
    expect(page.get_by_role("alert")).to_contain_text("the point is a hole")

    page.keyboard.press("ArrowUp")
    page.keyboard.press("Enter")
    expect(page.locator(".log .move")).to_have_count(2)
    page.reload()
    expect(page.locator("[data-point=B3]")).to_have_accessible_name("B3, black")
    press(page, "Undo")
    expect(page.locator(".point.black")).to_have_count(0)

    other = page.context.new_page()
    begin(other, "kuhn")
    press(other, "Play")
    expect(other.locator(".seat")).to_have_count(2)

    finish(page, page.locator(".legal").first.click)
    press(page, "Play again")
    press(page, "Resign")
    expect(page.get_by_role("status")).to_contain_text("resigned")


@pytest.mark.slow
def test_nogo_gives_hints_and_reviews_the_game(page):
    begin(page, "nogo", size="5")
    press(page, "Play")
    press(page, "Hint")
    expect(page.locator(".point.best")).to_contain_text("%")
    finish(page, page.locator(".legal").first.click)
    press(page, "Review")
    expect(page.locator(".graph")).to_be_visible()


@pytest.mark.parametrize(
    ("game", "players"),
    [slow(game, "2") for game in ("kuhn", "leduc", "limit-holdem", "nolimit-holdem")]
    + [slow("nolimit-holdem", "6")],
)
def test_poker_is_played_to_the_end(page, game, players):
    begin(page, game, players=players)
    press(page, "Play")
    finish(page, page.locator("[data-key=call]").click)
    expect(page.locator(".seat")).to_have_count(int(players))
    with page.expect_download() as download:
        press(page, "Download")
    assert download.value.suggested_filename in ("hand.phh", "games.json")
    press(page, "Next hand")
    expect(page.locator("aside")).to_contain_text("Hand 2")


@pytest.mark.slow
def test_a_slow_click_counts_while_the_page_is_being_redrawn(page):
    page.goto("/#/watch?game=nogo")
    press(page, "Watch")
    expect(page.locator(".status")).to_contain_text("mistakes")
    press(page, "First move")
    for _ in range(4):
        page.get_by_role("button", name="Forward").click(delay=200)
    assert page.locator("output").inner_text().startswith("4 /")
    page.get_by_role("button", name="Stop").click(delay=200)
    expect(page.get_by_role("button", name="Go on")).to_be_visible()


@pytest.mark.slow
def test_a_bet_is_sized_by_the_pot_or_typed(page):
    begin(page, "nolimit-holdem", seat="1")
    press(page, "Play")
    press(page, "Pot")
    expect(page.locator("[data-key=raise]")).to_have_text("Raise to 300")
    page.fill("[name=amount]", "150")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("below the minimum")
    page.fill("[name=amount]", "235")
    page.keyboard.press("Enter")
    expect(page.locator(".log")).to_contain_text("raise 235")


@pytest.mark.slow
def test_puyo_is_played_to_the_end_by_keyboard(page):
    begin(page, "puyo")
    press(page, "Play")
    assert state_of(page) == "yours"
    expect(page.locator(".ghost")).to_have_count(2)
    for key in "ArrowLeft", "ArrowLeft", "ArrowUp", "ArrowDown":
        page.keyboard.press(key)
    expect(page.locator(".log")).to_contain_text("1R")
    press(page, "Undo")  # after which the space bar still drops

    def drop():
        while not page.locator(".ghost").count():  # the pair does not fit upright
            page.keyboard.press("x")
        page.keyboard.press("Space")

    finish(page, drop)


@pytest.mark.slow
def test_rock_paper_scissors_is_played_to_the_end(page):
    begin(page, "rps", rounds="5")
    press(page, "Play")
    finish(page, lambda: press(page, "paper"))
    expect(page.locator(".duel li")).to_have_count(5)


@pytest.mark.slow
def test_a_game_of_the_users_is_played_through_its_text(page):
    game = TicTacToe()
    with served([game], {HOSTILE: "random"}) as client:
        page.goto(f"{client.address}#/play?game={game.spec}")
        press(page, "Play")
        expect(page.locator("pre")).to_have_text(str(game.new_state()))
        finish(page, page.locator(".moves button").first.click)


def upload(page, section, name, content):
    page.goto(f"/#/{section}")
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.set_input_files("[name=file]", file)


@pytest.mark.slow
def test_an_sgf_file_is_stepped_through_with_its_mistakes(page):
    blunder = f"(;SPEC[nogo:width=3,height=1]PB[{HOSTILE}];B[aa]C[{HOSTILE}];W[ca])"
    upload(page, "watch", "two.sgf", (blunder + "(;SZ[3];B[bb])").encode())
    press(page, "◆ Next mistake")
    expect(page.locator(".note.mistake")).to_contain_text("B1 was better")
    expect(page.locator(".note").last).to_have_text(HOSTILE)
    expect(page.locator(".advice .played")).to_contain_text("A1")
    assert page.locator("main img").count() == 0
    page.keyboard.press("ArrowRight")
    expect(page.locator("[data-point=C1]")).to_have_accessible_name("C1, white")
    page.fill("[name=number]", "2")
    page.keyboard.press("Enter")
    expect(page.locator(".point")).to_have_count(9)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "heading"), [("a.phh", b""), ("a.phhs", b"[1]\n")])
def test_a_hand_history_is_stepped_through(page, name, heading):
    upload(page, "watch", name, heading + UNKNOWN_CARDS)
    press(page, "Forward")
    expect(page.locator(".advice")).to_contain_text("equity")
    press(page, "Last move")
    expect(page.locator(".shared .playing")).to_have_count(3)
    expect(page.locator(".playing.back")).to_have_count(2)


@pytest.mark.parametrize("game", [slow("leduc"), slow("puyo"), slow("rps"), slow("limit-holdem")])
def test_two_agents_are_watched(page, game):
    page.goto(f"/#/watch?game={game}")
    page.select_option("[name=first]", label=HOSTILE)
    press(page, "Watch")
    assert state_of(page) == "ready"
    press(page, "Last move")
    expect(page.locator(".advice .played").first).to_be_visible()
    press(page, "Another game")
    assert state_of(page) == "ready"


@pytest.mark.slow
def test_a_spot_is_solved_and_walked(page, tmp_path):
    page.goto("/#/study")
    for name, value in (SPOT | {"board": "Ks Th 7s 4d", "second": "QQ+, K"}).items():
        page.fill(f"[name={name}]", value)
    press(page, "Build the tree")
    expect(page.locator("#error-second")).to_contain_text("'K'")
    page.fill("[name=second]", "QQ")
    press(page, "Build the tree")
    expect(page.locator("aside")).to_contain_text("MiB")
    press(page, "Solve")
    expect(page.locator(".cell")).to_have_count(169)
    expect(page.locator(".cell:not(.absent) b")).to_have_text(["AA", "65s"])
    for step in "0 check", "1 check":
        assert state_of(page) == "ready"
        page.click(f"[data-key='{step}']")
    press(page, "2 of clubs")
    press(page, "Equity")
    expect(page.locator(".cell", has_text="65s")).to_contain_text("0%")
    page.reload()
    expect(page.locator("h1 .playing")).to_have_count(5)

    cp.solve_spot("KsTh7s4d2c", "AA", "QQ").save(tmp_path / "saved.safetensors")
    upload(page, "study", "saved.safetensors", (tmp_path / "saved.safetensors").read_bytes())
    expect(page.locator(".cell:not(.absent) b")).to_have_text(["AA"])
