"""Write whichever of the API's listing and the playthroughs are missing.

To add to the API, delete api.txt and run `python -m tests.frozen`; no old line may lose anything.
A playthrough never changes, since other rules get a new env id. Nor does a stored file.
"""

from pathlib import Path

from tests.frozen import api, playthrough
from tests.helpers import ENV_IDS

FOLDER = Path(__file__).parent
TEXTS = {"api.txt": api.lines} | {
    f"playthroughs/{env_id.partition('/')[2]}.txt": lambda game=game: playthrough.lines(game)
    for game, env_id in ENV_IDS.items()
}

if __name__ == "__main__":
    for name, lines in TEXTS.items():
        if not (FOLDER / name).exists():
            (FOLDER / name).write_text("\n".join(lines()).rstrip() + "\n", "utf-8")
