"""Reading what a request brings, up to a limit."""

import json
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request

MAX_JSON_BYTES = 250_000  # which holds two ranges of the longest kind


async def _chunks(request: Request, most: int) -> AsyncIterator[bytes]:
    too_big = HTTPException(413, f"that is over the limit of {most:,} bytes")
    if int(request.headers.get("content-length", 0)) > most:
        raise too_big
    size = 0
    async for chunk in request.stream():
        size += len(chunk)
        if size > most:
            raise too_big
        yield chunk


async def json_of(request: Request) -> dict[str, Any]:
    content = b"".join([chunk async for chunk in _chunks(request, MAX_JSON_BYTES)])
    try:
        given = json.loads(content or b"{}")
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, f"the request is not JSON: {error}") from None
    if not isinstance(given, dict):
        raise HTTPException(400, "the request must be a JSON object")
    return given


async def store(request: Request, path: Path, most: int) -> None:
    with path.open("wb") as file:
        async for chunk in _chunks(request, most):
            file.write(chunk)
