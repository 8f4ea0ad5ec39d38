"""How soon a move shows on the page, in Chromium, against an agent that takes no time."""

import argparse
import re
import shutil
import subprocess
import sys

import numpy as np
from playwright.sync_api import Page, sync_playwright

from benchmarks.strength import row

MOVES = {  # what to click
    "nogo": ".legal",
    "nolimit-holdem": "[data-key=call]",
    "leduc": "[data-key=call]",
    "rps": ".throws button",
    "puyo": "[data-key=Drop]",
}
_WARM_UP_MOVES = 3
# From the click to the first paint with the move in the log, or in Puyo with its pair falling.
_TIMED_CLICK = """async (selector) => {
  const logged = () => document.querySelectorAll(".log .move").length;
  const before = logged();
  const isShown = () => document.querySelector(".puyo.room")
    ? document.getAnimations().some(({ effect }) => effect.target.matches("g.puyo"))
    : logged() !== before;
  const began = performance.now();
  document.querySelector(selector).click();
  while (!isShown() && performance.now() - began < 60000) await new Promise(requestAnimationFrame);
  await new Promise(requestAnimationFrame);
  return performance.now() - began;
}"""


def milliseconds(page: Page, game: str, moves: int) -> list[float]:
    page.goto(f"/#/play?game={game}")
    page.select_option("[name=opponent]", "named:random")
    page.click("button.primary")
    times: list[float] = []
    while len(times) < _WARM_UP_MOVES + moves:
        room = page.locator(".room:not([data-state=waiting])")
        if room.get_attribute("data-state") == "over":
            page.keyboard.press("n")
            continue
        while game == "puyo" and not page.locator(".ghost").count():
            page.keyboard.press("x")
        times.append(page.evaluate(_TIMED_CLICK, MOVES[game]))
    return times[_WARM_UP_MOVES:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--moves", type=int, default=40, help="for each game")
    parser.add_argument("--python", default=sys.executable, help="that runs the server")
    arguments = parser.parse_args()

    command = [arguments.python, "-P", "-m", "counterplay", "ui", "--no-browser", "--agent=random"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            [address] = re.findall(r"http://[^;]+", server.stdout.readline())
            with sync_playwright() as driver:
                browser = driver.chromium.launch(
                    executable_path=shutil.which("chromium"),
                    args=["--disable-gpu", "--disable-background-networking"],
                )
                page = browser.new_page(base_url=address)
                page.set_default_timeout(120_000)
                print(row("game", "median, ms", "slowest, ms"))
                print(row("---", "---", "---"))
                for game in MOVES:
                    times = milliseconds(page, game, arguments.moves)
                    print(row(f"`{game}`", f"{np.median(times):.0f}", f"{max(times):.0f}"))
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
