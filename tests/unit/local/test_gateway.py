import asyncio
import base64
import json

import httpx
import pytest

from memstow.web.requests import body_too_large
from memstow.web.routes import ROUTES
from memstow_local.gateway import Gateway
from memstow_local.request_threads import RequestThreads

LIMIT = 100


def echo(event, context):
    return {"statusCode": 201, "headers": {"X-Function": context.function_name}, "body": json.dumps(event)}


def request(method, path, handler=echo, **options):
    async def send():
        with RequestThreads(1) as threads:
            gateway = Gateway({route.function: handler for route in ROUTES}, threads, LIMIT)
            async with httpx.AsyncClient(transport=httpx.ASGITransport(gateway)) as client:
                return await client.request(method, f"http://127.0.0.1{path}", **options)

    return asyncio.run(send())


def test_a_request_reaches_its_routes_function_as_a_proxy_event():
    headers = [("X-Tag", "a"), ("X-Tag", "b")]
    reply = request("POST", "/v1/uploads/a%2Fb/parts?k=1&k=%D0%AF+2&blank=", headers=headers, content="Я")
    event = reply.json()
    assert (reply.status_code, reply.headers["X-Function"]) == (201, "upload_parts")
    assert (event["path"], event["resource"]) == ("/v1/uploads/a%2Fb/parts", "/v1/uploads/{upload_id}/parts")
    assert event["queryStringParameters"] == {"k": "Я 2", "blank": ""}
    assert event["multiValueQueryStringParameters"]["k"] == ["1", "Я 2"]
    assert event["multiValueHeaders"]["x-tag"] == ["a", "b"]
    assert (event["body"], event["isBase64Encoded"]) == ("Я", False)


def test_a_body_that_is_not_text_arrives_in_base64():
    event = request("POST", "/v1/uploads", content=b"\xff\x00").json()
    assert (base64.b64decode(event["body"]), event["isBase64Encoded"]) == (b"\xff\x00", True)


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_a_header_keeps_its_letters_in_either_encoding(encoding):
    event = request("GET", "/v1/memories", headers={"X-User-Id": "jörg".encode(encoding)}).json()
    assert event["headers"]["x-user-id"] == "jörg"


@pytest.mark.parametrize("target", ["/v1/memories?user_id=j%F6rg", "/v2/entities/user/j%F6rg"])
def test_a_url_that_is_not_utf8_is_refused(target):
    reply = request("DELETE", target)
    assert (reply.status_code, "UTF-8" in reply.json()["message"]) == (400, True)


def test_an_unknown_path_is_left_to_the_query_function():
    assert request("GET", "/nowhere").headers["X-Function"] == "query"


def test_a_body_is_taken_up_to_the_limit_and_no_further():
    assert request("POST", "/v1/uploads", content=b"x" * LIMIT).status_code == 201
    reply = request("POST", "/v1/uploads", content=b"x" * (LIMIT + 1))
    assert reply.status_code == 413
    assert reply.json()["message"] == body_too_large(LIMIT).message


def test_a_body_with_no_end_is_refused_once_it_passes_the_limit():
    async def endless():
        while True:
            yield b"x" * 30

    assert request("POST", "/v1/uploads", content=endless()).status_code == 413


def test_a_crashed_function_answers_500_without_its_details():
    def crash(event, context):
        raise RuntimeError("stored text")

    reply = request("GET", "/health", crash)
    assert reply.status_code == 500
    assert "stored text" not in reply.text
