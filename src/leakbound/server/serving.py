"""Listen on the loopback address, and serve a review until the user stops it."""

import logging
import os
import secrets
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from leakbound.api.review import Review
from leakbound.core.errors import Fault, InputError, require
from leakbound.server.app import app_of

_HOST = "127.0.0.1"
_USUAL_PORT = 8737
_SECONDS_TO_FINISH = 2


def listening_socket(port: int | None) -> socket.socket:
    """Without a port, take the usual one, so that an SSH tunnel can stay, or else any free one."""
    if port is None:
        with suppress(InputError):
            return listening_socket(_USUAL_PORT)
        port = 0
    require({"--port must be from 0 to 65535": 0 <= port <= 65535})
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        cause = f"port {port} cannot be used ({os.strerror(error.errno or 0).lower()})"
        raise InputError(Fault(cause, "Give another --port, or leave it out.")) from None
    # Connections inherit this. Without it each reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(
    review: Review, listener: socket.socket, guidelines: str | None, announce: Callable[[str], None]
) -> None:
    """Give `announce` the page's address, and serve it until Ctrl-C or SIGTERM."""
    secret = secrets.token_hex(16)
    config = uvicorn.Config(
        app_of(review, guidelines, secret),
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        # A request's path holds the secret, and a library's error may quote the corpus.
        log_config=None,
        log_level=logging.CRITICAL + 1,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    server = uvicorn.Server(config)
    # Uvicorn raises the signal again once it has stopped, and the result is still to be printed.
    stops = signal.SIGINT, signal.SIGTERM
    earlier = {stop: signal.signal(stop, server.handle_exit) for stop in stops}
    try:
        announce(f"http://{_HOST}:{listener.getsockname()[1]}/{secret}/")
        server.run([listener])
    finally:
        for stop, handler in earlier.items():
            signal.signal(stop, handler)


def open_browser(address: str) -> None:
    """Open the page where there is a desktop. Elsewhere a text browser would take the terminal."""
    has_desktop = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
    if has_desktop or sys.platform in ("darwin", "win32"):
        # Some browsers do not return until they are closed.
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
