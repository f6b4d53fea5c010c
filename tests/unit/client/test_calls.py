import json
from types import SimpleNamespace

import pytest

import memstow_client as sdk
from memstow_client.operations import memories, polling

DELETED = (200, {"deleted_count": 3})


def test_a_write_is_retried_under_one_idempotency_key(server, client):
    server.replies += [None, (503, {}), DELETED, DELETED]
    assert client.delete_all(user_id="u").deleted_count == 3
    client.delete_all(user_id="u")
    keys = [request.headers["Idempotency-Key"] for request in server.received]
    assert keys[0] == keys[1] == keys[2] != keys[3]
    assert server.received[0].path == "/stage/v1/memories?user_id=u"
    assert server.received[0].headers["Authorization"] == "Bearer secret"


def test_retry_after_sets_the_pause(server, monkeypatch):
    pauses = []
    monkeypatch.setattr("time.sleep", pauses.append)
    server.replies += [(429, {}, {"Retry-After": "7"}), DELETED]
    with sdk.Memstow(server.url, "secret") as client:
        client.delete_all(user_id="u")
    assert 7 in pauses


@pytest.mark.parametrize("pause", ["3600", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_very_long_retry_after_is_left_to_the_caller(server, client, pause):
    server.replies += [(429, {"message": "Slow down"}, {"Retry-After": pause})]
    with pytest.raises(sdk.ServerError, match="Slow down"):
        client.get("m")
    assert len(server.received) == 1


def test_a_silent_server_is_reported_with_how_to_start_it(server, client):
    server.replies += [None] * 3
    with pytest.raises(sdk.UnreachableError, match="memstow serve"):
        client.health()
    assert len(server.received) == 3


@pytest.mark.parametrize(
    ("status", "kind"),
    [
        (400, sdk.BadRequestError),
        (403, sdk.AuthError),
        (404, sdk.NotFoundError),
        (409, sdk.ConflictError),
        (500, sdk.ServerError),
    ],
)
def test_a_refusal_is_typed_and_not_retried(server, client, status, kind):
    server.replies += [(status, {"status": status, "error": "code", "message": "Why"})]
    with pytest.raises(kind) as raised:
        client.delete("m")
    assert (raised.value.status, raised.value.error, raised.value.message) == (status, "code", "Why")


def test_another_kind_of_server_is_recognised(server, client):
    server.replies += [(200, b"<html>")]
    with pytest.raises(sdk.ApiError, match="not Memstow's"):
        client.get("m")


def test_a_delete_whose_answer_was_lost_succeeds(server, client):
    server.replies += [None, (404, {})]
    assert client.delete("m") is None


def test_degraded_health_is_a_result(server, client):
    server.replies += [(503, {"status": "degraded", "components": {"bucket": "error"}})]
    assert client.health().components == {"bucket": "error"}


def test_new_fields_are_kept_in_raw(server, client, memory):
    hit = memory(score=0.5, source={"filename": "a.pdf", "page": 2, "column": 1}, mood="calm")
    server.replies += [(200, {"results": [hit], "took": 1})]
    (found,) = client.search("lone \ud800", user_id="u", filters={"user_id": "v"})
    assert (found.source.page, found.raw["mood"], found.created_at.year) == (2, "calm", 2024)
    sent = json.loads(server.received[0].body)
    assert sent == {"query": "lone \ud800", "filters": {"AND": [{"user_id": "u"}, {"user_id": "v"}]}}


def test_a_slip_cannot_widen_a_delete(server, client):
    with pytest.raises(TypeError, match="agent"):
        client.delete_all(user_id="u", agent="a")
    for memory_id in ("", "..", "/"):
        with pytest.raises(sdk.NotFoundError):
            client.delete(memory_id)
    server.replies += [(200, {}), DELETED]
    client.delete("?user_id=u")
    client.delete_all(user_id="u", agent_id="")
    assert [request.path for request in server.received] == [
        "/stage/v1/memories/%3Fuser_id%3Du",
        "/stage/v1/memories?user_id=u&agent_id=",
    ]


def test_iterating_reaches_the_rest_of_a_truncated_page(server, client, memory):
    def page(ids, **more):
        return 200, {"count": 4, "results": [memory(id) for id in ids], **more}

    server.replies += [page("abc", truncated=True), page("ab"), page("cd")]
    assert [found.id for found in client.iterate(user_id="u", page_size=4)] == list("abcd")
    assert server.received[-1].path.endswith("page=2&page_size=2")


@pytest.mark.parametrize(("age", "pause"), [(0, 0.05), (3, 0.3), (3600, 0.5), (-3600, 0.05)])
def test_waiting_asks_less_often_about_an_older_upload_whatever_the_clocks_say(
    memory, monkeypatch, age, pause
):
    queued = sdk.Memory.parse(memory(memory_upload_status="uploaded"))
    clock = SimpleNamespace(time=lambda: queued.updated_at.timestamp() + age, monotonic=lambda: 0)
    monkeypatch.setattr(polling, "time", clock)
    plan = memories.wait("m")
    next(plan)
    assert plan.send(queued).seconds == pytest.approx(pause)


def test_waiting_ends_when_settled_or_out_of_time(server, client, memory):
    server.replies += [(200, memory(memory_upload_status=s)) for s in ("uploaded", "uploaded", "failed")]
    with pytest.raises(sdk.WaitTimeoutError, match="still uploaded"):
        client.wait("m", timeout=0)
    assert client.wait("m").memory_upload_status == "failed"
