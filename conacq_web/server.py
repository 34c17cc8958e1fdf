"""Serve the app to this computer alone."""

import secrets
import socket
import webbrowser
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from conacq import InputError
from conacq_web.routes import App
from conacq_web.templating import FOLDER
from hybrid.projects import Workspace

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "frame-ancestors 'none'; form-action 'self'; base-uri 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def application(folder: Path, token: str) -> Starlette:
    """The token is the first part of every path. A cookie would also go to other servers on this computer."""

    async def guard(request: Request, call_next: RequestResponseEndpoint) -> Response:
        own = f"http://{request.headers['host']}"
        if not secrets.compare_digest(request.url.path.split("/")[1].encode(), token.encode()):
            return PlainTextResponse("Open the address that conacq serve printed.", 403)
        origin, site = request.headers.get("origin", own), request.headers.get("sec-fetch-site", "none")
        if origin != own or site not in ("none", "same-origin"):
            return PlainTextResponse("Requests from other sites are refused.", 403)
        response = await call_next(request)
        response.headers.update(_HEADERS)
        return response

    routes = [
        Mount("/static", StaticFiles(directory=FOLDER / "static")),
        *App(Workspace(folder), f"/{token}").routes,
    ]
    hosts = Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])
    return Starlette(
        routes=[Mount(f"/{token}", routes=routes)],
        middleware=[hosts, Middleware(BaseHTTPMiddleware, dispatch=guard)],
    )


def serve(folder: Path, port: int, opens_browser: bool) -> None:
    """Print the address, and serve until interrupted. Port 0 is any free one."""
    app = application(folder, token := secrets.token_urlsafe(16))
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(f"port {port} cannot be used ({error.strerror}); choose another --port") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address = f"http://127.0.0.1:{listener.getsockname()[1]}/{token}/"
    print(f"conacq is at {address}\nProjects are kept in {folder}. Press Ctrl-C to stop.", flush=True)
    if opens_browser:
        webbrowser.open(address)
    uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)).run([listener])
