"""The server's addresses. Bad input in a field is no failed request: its room reports it."""

import re
import shutil
import tempfile
from pathlib import Path, PurePath

from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from counterplay.support.errors import unknown
from counterplay.ui.bodies import json_of, store
from counterplay.ui.fields import FieldError
from counterplay.ui.guard import Guard
from counterplay.ui.play import PlayRoom
from counterplay.ui.rooms import BusyError, Room, Rooms
from counterplay.ui.scenes import seat_names
from counterplay.ui.study import StudyRoom
from counterplay.ui.watch import WatchRoom

_KINDS: dict[str, type[Room]] = {kind.kind: kind for kind in (PlayRoom, WatchRoom, StudyRoom)}


def app_for(rooms: Rooms, port: int) -> Starlette:
    routes = [
        Route("/api/menu", _menu),
        Route("/api/agents", _agents),
        Route("/api/new/{kind}", _new, methods=["POST"]),
        Route("/api/upload/{kind}", _upload, methods=["POST"]),
        Route("/api/rooms/{id}", _snapshot),
        Route("/api/rooms/{id}", _close, methods=["DELETE"]),
        Route("/api/rooms/{id}/file", _download),
        Route("/api/rooms/{id}/stop", _stop, methods=["POST"]),
        Route("/api/rooms/{id}/{verb}", _do, methods=["POST"]),
        Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
    ]
    app = Starlette(
        routes=routes,
        middleware=[Middleware(Guard, port=port)],
        exception_handlers={BusyError: lambda _, error: PlainTextResponse(str(error), 409)},
    )
    app.state.rooms = rooms
    return app


def _rooms(request: Request) -> Rooms:
    return request.app.state.rooms


def _room(request: Request) -> Room:
    room = _rooms(request).get(request.path_params["id"])
    if room is None:
        raise HTTPException(404, "this was closed, or the server has been restarted since")
    return room


def _kind(request: Request) -> type[Room]:
    name = request.path_params["kind"]
    if name not in _KINDS:
        raise HTTPException(404, str(unknown("kind of room", name, _KINDS)))
    return _KINDS[name]


async def _answer(room: Room) -> Response:
    return JSONResponse(await run_in_threadpool(room.first_snapshot))


def _menu(request: Request) -> Response:
    rooms = _rooms(request)
    opened = [{"id": room.id, "kind": room.kind, "title": room.title} for room in rooms]
    uploads = {name: kind.uploads for name, kind in _KINDS.items()}
    return JSONResponse(rooms.menu.as_json() | {"rooms": opened, "uploads": uploads})


def _agents(request: Request) -> Response:
    menu = _rooms(request).menu
    try:
        game = menu.game(request.query_params.get("spec", ""))
    except FieldError as error:
        return JSONResponse({"error": error.as_json()})
    found = {"agents": menu.agents(game), "usual": menu.usual_agent(game)}
    return JSONResponse(found | {"seats": seat_names(game)})


async def _new(request: Request) -> Response:
    given = await json_of(request)
    room = _rooms(request).add(_kind(request))
    room.do("open", given)
    return await _answer(room)


async def _upload(request: Request) -> Response:
    kind = _kind(request)
    name = request.query_params.get("name", "")
    ending = PurePath(name).suffix.lower()
    if ending not in kind.uploads:
        raise HTTPException(415, str(unknown("kind of file", ending, kind.uploads)))
    rooms = _rooms(request)
    room = rooms.add(kind)
    try:
        path = room.folder / f"upload{ending}"
        await store(request, path, kind.uploads[ending])
    except BaseException:
        rooms.close(room)
        raise
    room.take(path, name)
    return await _answer(room)


def _version(request: Request, name: str) -> int | None:
    text = request.query_params.get(name, "")
    return int(text) if re.fullmatch("[0-9]{1,15}", text) else None


def _snapshot(request: Request) -> Response:
    return JSONResponse(_room(request).snapshot(_version(request, "after")))


async def _do(request: Request) -> Response:
    room = _room(request)
    room.do(request.path_params["verb"], await json_of(request), _version(request, "seen"))
    return await _answer(room)


async def _stop(request: Request) -> Response:
    _room(request).stop()
    return JSONResponse({})


async def _close(request: Request) -> Response:
    await run_in_threadpool(_rooms(request).close, _room(request))
    return JSONResponse({})


def _download(request: Request) -> Response:
    room = _room(request)
    if not room.title:
        raise BusyError("there is nothing to save yet")
    folder = Path(tempfile.mkdtemp(dir=room.folder))
    path = room.save(folder)
    return FileResponse(path, filename=path.name, background=BackgroundTask(shutil.rmtree, folder))
