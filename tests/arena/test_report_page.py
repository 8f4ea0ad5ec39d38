import counterplay as cp
from tests.browsing import HOSTILE, chromium


def test_the_page_shows_the_weakness_that_was_found(tmp_path):
    report = cp.evaluate(lambda *_: "pass", "kuhn", games=2, rungs=["random"])
    report.save(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert page.count('"The weakness: ') == len(report.weak_games) > 0
    assert "http" not in page
    for game in report.weak_games:
        assert game["returns"][game["players"].index("the best response")] > 0


def test_the_page_works_in_a_browser_with_no_other_file(tmp_path):
    named = cp.agent("contested", "nogo:size=4")
    named.name = HOSTILE
    report = cp.tournament("nogo:size=4", ["random", named, "medium"], 40, workers=1)
    report.save(path := tmp_path / "report.html")

    requests, errors = [], []
    with chromium() as browser:
        page = browser.new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", errors.append)
        page.goto(path.as_uri())
        assert page.title() == "A tournament in nogo:size=4"
        assert page.locator("img").count() == 0
        assert HOSTILE in page.locator("#cross th").all_inner_texts()
        assert (
            page.locator("#cross td.ahead").count() == page.locator("#cross td.behind").count() > 0
        )
        assert page.locator("svg circle").count() == 3

        page.select_option("#game", index=1)
        record = report.pairings[0].records[1]
        state = report.game.new_state(record["seed"])
        for move in record["moves"][:2]:
            page.click("#next")
            state.play(move)
            assert page.locator("#board").text_content() == str(state)
        page.click("#back")
        assert page.locator("#move").text_content().startswith("Move 1 of")
    assert (requests, errors) == ([path.as_uri()], [])
