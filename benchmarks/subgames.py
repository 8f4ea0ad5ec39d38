"""The exploitability of each way of solving Leduc's subgames: `python -m benchmarks.subgames`."""

from typing import Any

import counterplay as cp

ITERATIONS = 2000


def coarse(view: cp.View) -> tuple[str, str, str]:
    """No suits; and in the second round a hand is only a pair, or a king, or neither."""
    seat, cards, betting = view.infoset.split(":")
    own, board = cards[0], cards[2:3]
    return seat, own if not board else "pair" if own == board else str(own == "K"), betting


def one_bet_a_round(view: cp.View) -> list[int]:
    """No raise after a bet."""
    legal = view.legal_actions()
    return legal[:2] if 0 in legal else legal


def main() -> None:
    blueprints = {
        "an equilibrium": cp.solve("leduc", "dcfr", target=1e-5),
        "coarse cards": cp.solve("leduc", "cfr+", ITERATIONS, abstraction=coarse),
        "no raise after a bet": cp.solve("leduc", "cfr+", ITERATIONS, menu=one_bet_a_round),
    }
    methods: dict[str, dict[str, Any]] = {
        name: {"method": name} for name in ("unsafe", "safe", "max-margin")
    }
    methods["nested"] = {"method": "nested", "menu": one_bet_a_round}
    methods["depth-limited, 1 continuation"] = {"method": "depth-limited", "continuations": 1}
    methods["depth-limited, 4 continuations"] = {"method": "depth-limited"}

    def print_row(name: str, agents: Any) -> None:
        print(
            f"| {name} |",
            *(f"{cp.exploitability('leduc', a):.4f} |" if a else "|" for a in agents),
            flush=True,
        )

    print("| method |", *(f"{name} |" for name in blueprints), "\n|---|---|---|---|")
    print_row("the blueprint itself", blueprints.values())
    for name, options in methods.items():
        solved = (
            cp.solve("leduc", "subgame", ITERATIONS, blueprint=blueprint, **options)
            if name != "nested" or "menu" in blueprint.info["solver"]
            else None
            for blueprint in blueprints.values()
        )
        print_row(name, solved)


if __name__ == "__main__":
    main()
