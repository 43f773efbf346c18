"""The HTTP interface. It serves the player's files, which are read at the start, and never a path from a request."""

import asyncio
import gc
import logging
import socket
import sys
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path

import uvicorn
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.locks import acquire_lock
from yomiato.study.paradigms import MethodName
from yomiato.study.study import Study
from yomiato.web.limits import RateLimiter, get_address_key
from yomiato.web.protocol import Identity, RefusalError, ResultRequest, StartRequest
from yomiato.web.registrations import get_web_directory
from yomiato.web.service import Reply, StudyService

STATIC_DIRECTORY = Path(__file__).with_name("static")
MAX_BODY_BYTES = 256_000
BODY_TIMEOUT_S = 30
MAX_ADDRESS_REQUESTS_PER_MINUTE = 30_000
MAX_CONNECTION_COUNT = 4000
OPEN_FILE_LIMIT = 8192
SWEEP_INTERVAL_S = 60
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    # Browsers give a cross-origin isolated page their finest timer resolution.
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Embedder-Policy": "require-corp",
}
_logger = logging.getLogger(__name__)

type Operation = Callable[[bytes, str], Awaitable[Reply]]
"""Takes a request's body and the key of its address."""


def create_app(service: StudyService) -> Starlette:
    """Return the ASGI application of `service`."""
    limiter = RateLimiter(MAX_ADDRESS_REQUESTS_PER_MINUTE, 60)

    def create_api_route(name: str, operation: Operation) -> Route:
        async def handle_request(request: Request) -> Response:
            address = get_address_key(request.client.host if request.client else "")
            try:
                if not limiter.try_acquire(address):
                    raise RefusalError("busy", 429)
                return JSONResponse(await operation(await _read_body(request), address), headers=HEADERS)
            except RefusalError as error:
                return JSONResponse({"refusal": error.code}, error.status, HEADERS)
            except ValidationError:
                return JSONResponse({"refusal": "invalid_request"}, 400, HEADERS)
            except (YomiatoError, OSError) as error:
                _logger.error("A request failed, and the browser will repeat it: %s", error)
                return JSONResponse({"refusal": "busy"}, 503, HEADERS)

        return Route(f"/api/{name}", handle_request, methods=["POST"])

    @asynccontextmanager
    async def run_sweeps(_: Starlette) -> AsyncIterator[None]:
        async def close_sessions_periodically() -> None:
            while True:
                await asyncio.sleep(SWEEP_INTERVAL_S)
                service.close_idle_sessions()

        task = asyncio.create_task(close_sessions_periodically())
        yield
        task.cancel()

    routes = [
        create_api_route("check", lambda body, _: service.check_identity(Identity.model_validate_json(body))),
        create_api_route(
            "start", lambda body, key: service.start_page(StartRequest.model_validate_json(body), key)
        ),
        create_api_route(
            "result", lambda body, _: service.submit_result(ResultRequest.model_validate_json(body))
        ),
        _create_constant_route(
            "/configuration.json", bytes(JSONResponse(service.configuration).body), "application/json"
        ),
    ]
    for path in STATIC_DIRECTORY.iterdir():
        if media_type := MEDIA_TYPES.get(path.suffix):
            routes.append(
                _create_constant_route(
                    f"/{path.name.removesuffix('index.html')}", path.read_bytes(), media_type
                )
            )
    return Starlette(routes=routes, lifespan=run_sweeps)


def serve_study(
    study: Study, method: MethodName, host: str, port: int, on_ready: Callable[[str], None]
) -> None:
    """Serve `study` until the process is interrupted. `on_ready` gets the address. Port 0 selects a free port."""
    directory = get_web_directory(study)
    directory.mkdir(parents=True, exist_ok=True)
    with (
        acquire_lock(directory / ".server.lock", study.directory, "already-served"),
        closing(StudyService(study, method)) as service,
        _open_listener(host, port) as listener,
    ):
        _raise_open_file_limit()
        threading.Thread(target=service.preload_tiles, daemon=True).start()
        # A full collection of the imported modules would pause every session.
        gc.freeze()
        # An access log would hold IP addresses and platform ids.
        config = uvicorn.Config(
            create_app(service),
            access_log=False,
            log_level="warning",
            server_header=False,
            ws="none",
            limit_concurrency=MAX_CONNECTION_COUNT,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=5,
        )
        on_ready(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/")
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _create_constant_route(path: str, content: bytes, media_type: str) -> Route:
    async def handle_request(_: Request) -> Response:
        return Response(content, headers=HEADERS, media_type=media_type)

    return Route(path, handle_request)


async def _read_body(request: Request) -> bytes:
    # Another site's page cannot send this media type without a preflight request, which is never granted.
    if request.headers.get("content-type", "").partition(";")[0] != "application/json":
        raise RefusalError("invalid_request", 415)
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_TIMEOUT_S):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    raise RefusalError("invalid_request", 413)
    except (TimeoutError, ClientDisconnect) as error:
        raise RefusalError("busy", 408) from error
    return bytes(body)


def _open_listener(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        message = f"cannot listen on {host}, port {port} ({error.strerror}). Give another --host or --port."
        raise YomiatoError(message, "cannot-listen", Location(name="--port")) from error
    # Accepted sockets inherit this. Without it, a response's body waits 40 ms for the headers' acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _raise_open_file_limit() -> None:
    """Raise the soft limit, which is often 256 or 1024. A participant needs a socket, a journal and a lock."""
    if sys.platform != "win32":
        import resource

        soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
        limit = OPEN_FILE_LIMIT if hard_limit == resource.RLIM_INFINITY else min(OPEN_FILE_LIMIT, hard_limit)
        if 0 <= soft_limit < limit:
            resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard_limit))
