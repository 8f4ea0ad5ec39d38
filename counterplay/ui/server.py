"""`serve`: the page's server, on this computer alone."""

import socket
import webbrowser
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated

from counterplay.core.registry import GameLike
from counterplay.core.sources import AgentLike
from counterplay.support.memory import MEMORY, Memory
from counterplay.support.options import Range, checked
from counterplay.ui.menu import Menu
from counterplay.ui.rooms import Rooms

if TYPE_CHECKING:
    import uvicorn

LOOPBACK = "127.0.0.1"
Port = Annotated[int, Range(0, 65535)]


def serve(
    games: Sequence[GameLike] = (),
    agents: Mapping[str, AgentLike] | None = None,
    *,
    port: int = 0,
    browser: bool = True,
    memory: float = MEMORY,
) -> None:
    """Serve the page for playing, watching and studying, until Ctrl-C.

    Args:
        games: Games or specs to offer, beside all that are registered.
        agents: By name, anything that `cp.agent` takes, to offer beside the ladders' levels.
        port: By default, any that is free.
        browser: Whether to open the page in one.
        memory: The most MiB that a spot may take.

    Returns:
        None.

    Example:
        >>> from counterplay.ui import serve
        >>> serve(agents={"quick": "mcts:simulations=100"})  # doctest: +SKIP
    """
    rooms = Rooms(Menu(games, agents or {}, checked("memory", memory, Memory)))
    with socket.create_server((LOOPBACK, checked("port", port, Port))) as listener:
        server = server_for(rooms, listener)
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        print(f"counterplay is at {address}; Ctrl-C stops it", flush=True)
        if browser:
            webbrowser.open(address)
        try:
            server.run([listener])
        finally:
            rooms.close_all()


def server_for(rooms: Rooms, listener: socket.socket) -> "uvicorn.Server":
    try:
        import uvicorn

        from counterplay.ui.app import app_for
    except ModuleNotFoundError as error:
        raise ValueError(
            f"the page needs {error.name}: in counterplay's folder, run pip install '.[ui]'"
        ) from None
    # Without this, the second part of each answer waits 40 ms for the first to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    app = app_for(rooms, port=listener.getsockname()[1])
    config = uvicorn.Config(app, log_level="warning", lifespan="off", timeout_graceful_shutdown=1)
    return uvicorn.Server(config)
