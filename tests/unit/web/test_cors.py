import asyncio
from dataclasses import replace

import httpx
import pytest

from memstow.errors import SetupError
from memstow.settings import load_settings
from memstow.web.routes import ROUTES
from memstow_local.gateway import Gateway
from memstow_local.request_threads import RequestThreads
from tests.support.stack import handler_of

PAGE = "https://app.example.com"
ALLOWED = "Access-Control-Allow-Origin"
ASKING = {
    "Origin": PAGE,
    "Access-Control-Request-Method": "POST",
    "Access-Control-Request-Headers": "authorization,idempotency-key",
}


def origins_from(text, **variables):
    return load_settings({"MEMORY__BROWSERS__ORIGINS": text, **variables}).browsers.origins


def test_no_origin_is_allowed_by_default(stack):
    refusal = stack.call("OPTIONS", "/v1/memories", headers=ASKING)
    assert (refusal.status, refusal.body["error"]) == (403, "origin_not_allowed")
    assert "browsers.origins" in refusal.body["message"]
    listing = stack.call("GET", "/v1/memories", headers={"Origin": PAGE}, user_id="me")
    assert ALLOWED not in refusal.headers | listing.headers


def test_a_preflight_is_answered_at_any_path_without_a_key_or_the_database(stack, monkeypatch):
    stack.configure("browsers", origins=["http://localhost:5173", PAGE])
    monkeypatch.setattr(stack.runtime.database, "_first_use", None)
    for path in {route.path for route in ROUTES} | {"/v1/misspelt"}:
        answer = replace(stack, key=None).call("OPTIONS", path, headers=ASKING)
        assert (answer.status, answer.headers[ALLOWED], answer.headers["Vary"]) == (200, PAGE, "Origin")
        assert answer.headers["Access-Control-Allow-Headers"] == "authorization, idempotency-key"
    assert all(route.method in answer.headers["Access-Control-Allow-Methods"] for route in ROUTES)


def test_a_page_can_read_replies_and_errors_alike(stack):
    stack.configure("browsers", origins=[PAGE])
    headers = {"Origin": PAGE}
    answers = [
        stack.call("GET", "/v1/memories", headers=headers, user_id="me"),
        stack.call("GET", "/v1/memories", headers=headers),
        replace(stack, key="unknown").call("GET", "/v1/memories", headers=headers),
        stack.call("GET", "/v1/misspelt", headers=headers),
        stack.call("PATCH", "/v1/memories", headers=headers),
    ]
    assert [answer.status for answer in answers] == [200, 400, 401, 404, 405]
    for answer in answers:
        assert answer.headers[ALLOWED] == PAGE
        assert "X-Request-Id, Retry-After" in answer.headers["Access-Control-Expose-Headers"]


def test_an_origin_must_match_whole(stack):
    stack.configure("browsers", origins=[PAGE])
    for origin in (f"{PAGE}.example.org", f"{PAGE}:8443", "http://app.example.com", "null", ""):
        answer = stack.call("OPTIONS", "/v1/memories", headers=ASKING | {"Origin": origin})
        assert (answer.status, ALLOWED in answer.headers) == (403, False)


def test_a_star_admits_any_page_except_where_headers_are_trusted(stack):
    stack.configure("browsers", origins=origins_from("*"))
    assert stack.call("OPTIONS", "/v1/memories", headers=ASKING).headers[ALLOWED] == "*"
    with pytest.raises(SetupError, match="any page name any user"):
        origins_from("*", MEMORY__AUTH__MODE="headers")


def test_the_local_gateways_own_errors_can_be_read_too(stack):
    stack.configure("browsers", origins=[PAGE])

    async def send():
        with RequestThreads(1) as threads:
            gateway = Gateway({"query": handler_of("query")}, threads, 10, origins=[PAGE])
            transport = httpx.ASGITransport(gateway)
            async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as client:
                return [
                    await client.post("/v1/memories", content="x" * 11, headers={"Origin": PAGE}),
                    await client.options("/v1/memories/%FF", headers=ASKING),
                    await client.get("/v1/memories/%FF", headers={"Origin": PAGE}),
                ]

    replies = [(reply.status_code, reply.headers[ALLOWED]) for reply in asyncio.run(send())]
    assert replies == [(413, PAGE), (200, PAGE), (400, PAGE)]


def test_origins_are_kept_as_a_browser_sends_them():
    given = "HTTPS://App.Example.com:443/, http://localhost:5173,http://[::1]:80,capacitor://localhost"
    assert origins_from(given) == [PAGE, "http://localhost:5173", "http://[::1]", "capacitor://localhost"]


@pytest.mark.parametrize(
    "text",
    ["app.example.com", "localhost:5173", f"{PAGE}/chat", "https://*.example.com", "null", f"{PAGE}:x"],
)
def test_what_could_never_match_is_refused(text):
    with pytest.raises(SetupError, match=r"browsers\.origins.*must be an origin"):
        origins_from(text)
