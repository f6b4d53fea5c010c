"""An API process. Its one argument is the descriptor of a listening socket."""

import gc
import os
import signal
import socket
import sys
import threading
from functools import partial

import uvicorn

from memstow import runtime
from memstow.metrics import record_request
from memstow.web.routes import ROUTES
from memstow_local.children import ENDS_WITH_PARENT
from memstow_local.gateway import Gateway
from memstow_local.lambda_context import load_handler
from memstow_local.request_threads import RequestThreads
from memstow_local.search_line import SearchLine
from memstow_local.write_seats import WriteSeats

DRAIN_SECONDS = 10
# Longer than clients keep an idle connection, so that none sends on one that is being closed.
KEEP_ALIVE_SECONDS = 120


def main(listener: socket.socket) -> None:
    current = runtime.current()
    handlers = {function: load_handler(function) for function in {route.function for route in ROUTES}}
    current.embedder.warm_up()
    # What is loaded by now lives for ever. Walking it in each full collection would stall a request.
    gc.freeze()
    # A request makes thousands of objects and no cycles, so frequent collections would find nothing.
    gc.set_threshold(10_000)
    thread_count = current.settings.api.thread_count
    with RequestThreads(thread_count) as threads:
        config = uvicorn.Config(
            Gateway(
                handlers,
                threads,
                current.settings.limits.body_bytes,
                partial(record_request, current.settings.metrics),
                current.settings.browsers.origins,
                seats=WriteSeats(thread_count),
                searches=SearchLine.for_process(current.settings),
            ),
            interface="asgi3",
            http="httptools",
            loop="uvloop",
            ws="none",
            lifespan="off",
            proxy_headers=False,
            server_header=False,
            # Query strings hold user ids and filters.
            access_log=False,
            log_level="warning",
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=DRAIN_SECONDS,
        )
        uvicorn.Server(config).run(sockets=[listener])


def _end_with_parent() -> None:
    """Without this, the children of a killed role would hold its port against the next start."""
    while os.read(sys.stdin.fileno(), 1):
        pass
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    if ENDS_WITH_PARENT in os.environ:
        threading.Thread(target=_end_with_parent, daemon=True).start()
    main(socket.socket(fileno=int(sys.argv[1])))
