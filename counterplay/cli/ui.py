"""`counterplay ui`"""

from typing import Annotated

import typer

from counterplay.cli.common import name_and_agent
from counterplay.support.memory import MEMORY

Texts = list[str] | None


def command(
    agent: Annotated[
        Texts, typer.Option(help="One more to offer, as AGENT or NAME=AGENT. Repeatable.")
    ] = None,
    game: Annotated[
        Texts, typer.Option(help="One more to offer, such as py:module.Class. Repeatable.")
    ] = None,
    port: Annotated[int, typer.Option(help="By default, any that is free.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in one.")] = True,
    memory: Annotated[float, typer.Option(help="The most MiB that a spot may take.")] = MEMORY,
) -> None:
    """Play, watch and study in a browser."""
    from counterplay.ui import serve

    agents = dict(map(name_and_agent, agent or ()))
    if len(agents) < len(agent or ()):
        raise ValueError("two agents have the same name; give each its own, as in NAME=AGENT")
    serve(game or (), agents, port=port, browser=browser, memory=memory)
