"""`Guard`: only our own page may use the server.

Any site that the user visits can make the browser send requests to this computer. Those name
another origin; or, if the site has pointed its own name at this computer, another host.
"""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_NAMES = "127.0.0.1", "localhost"
_OWN_SITES = "same-origin", "none"  # the second is an address that the user typed
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


class Guard:
    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app = app
        self._hosts = [f"{name}:{port}" for name in _NAMES]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = PlainTextResponse(f"only the page at http://{self._hosts[0]}/ may ask", 403)
        app = self._app if self._is_allowed(scope) else refusal
        await app(scope, receive, send_with_headers)

    def _is_allowed(self, scope: Scope) -> bool:
        headers = Headers(scope=scope)
        host = headers.get("host")
        own_origin = f"http://{host}"
        is_link_to_page = scope["path"] == "/"
        return (
            host in self._hosts
            and headers.get("origin", own_origin) == own_origin
            and (headers.get("sec-fetch-site", "none") in _OWN_SITES or is_link_to_page)
        )
