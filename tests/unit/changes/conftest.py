import socket
import threading
from dataclasses import dataclass

import httpx
import pytest
import uvicorn

from memstow.web.routes import ROUTES
from memstow_local.gateway import Gateway
from memstow_local.request_threads import RequestThreads
from tests.support.stack import Answer, Stack, handler_of


@dataclass
class OverHttp(Stack):
    http: httpx.Client = None

    def call(self, method, path, body=None, *, headers=None, **query):
        headers = {"Authorization": f"Bearer {self.key}"} | (headers or {})
        reply = self.http.request(method, path, json=body, params=query, headers=headers)
        return Answer(reply.status_code, dict(reply.headers), reply.text)


@pytest.fixture(scope="module")
def loopback_http():
    """Local mode's HTTP server, on the handlers of whichever `stack` is current."""
    handlers = {route.function: handler_of(route.function) for route in ROUTES}
    with socket.create_server(("127.0.0.1", 0)) as listener, RequestThreads(1) as threads:
        config = uvicorn.Config(Gateway(handlers, threads, 2**23), lifespan="off", log_config=None)
        server = uvicorn.Server(config)
        serving = threading.Thread(target=server.run, args=([listener],))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        serving.start()
        try:
            with httpx.Client(
                base_url=url, trust_env=False, timeout=120, limits=httpx.Limits(keepalive_expiry=1)
            ) as http:
                yield http
        finally:
            server.should_exit = True
            serving.join()


@pytest.fixture
def api(stack, loopback_http):
    """The `stack`, called through a socket."""
    return OverHttp(stack.runtime, stack.owner_dsn, stack.key, loopback_http)
