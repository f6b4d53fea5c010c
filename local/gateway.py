"""An ASGI application that does API Gateway's job: a request becomes a proxy event for a Lambda handler."""

import base64
from collections.abc import Awaitable, Callable, Collection, Mapping
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from urllib.parse import parse_qs, unquote_to_bytes

from memstow.errors import BadRequest
from memstow.web.cors import cors_headers
from memstow.web.replies import error_reply
from memstow.web.requests import body_too_large
from memstow.web.routes import MEM0_SEARCH, SEARCH, Route, match
from memstow_local.lambda_context import Handler, LambdaContext
from memstow_local.request_threads import RequestThreads
from memstow_local.search_line import SearchLine
from memstow_local.write_seats import WriteSeats

Message = Mapping[str, Any]
Matched = tuple[Route[Any, Any], Mapping[str, str]]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

# Every handler matches the path itself, so any of them can answer 404 and 405.
FALLBACK_FUNCTION = "query"
# What API Gateway allows a request.
REQUEST_SECONDS = 29


@dataclass(frozen=True)
class Gateway:
    handlers: Mapping[str, Handler]
    threads: RequestThreads
    body_limit: int
    on_reply: Callable[[int], None] = lambda status: None
    origins: Collection[str] = ()
    """Pages on these origins may read the errors that come from no handler."""
    seats: WriteSeats = field(default_factory=lambda: WriteSeats(16))
    searches: SearchLine = field(default_factory=lambda: SearchLine(16))

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if _declared_length(scope) > self.body_limit:
            return await self._refuse_body(scope, send)
        body = bytearray()
        more = True
        while more:
            message = await receive()
            if message["type"] == "http.disconnect":
                return None
            body += message.get("body", b"")
            if len(body) > self.body_limit:
                return await self._refuse_body(scope, send)
            more = message.get("more_body", False)
        matched = match(scope["method"], _path(scope))
        async with self._seat(scope, matched[0] if matched else None):
            reply = await self.threads.run(partial(self._invoke, scope, matched, body))
        self.on_reply(reply["statusCode"])
        return await _send_reply(reply, send)

    def _seat(self, scope: Message, route: Route[Any, Any] | None) -> AbstractAsyncContextManager[None]:
        headers = dict(scope["headers"])
        caller = headers.get(b"authorization"), headers.get(b"x-workspace-id")
        # Beside writes, searches that took turns would only lose their share of the core.
        if (route is SEARCH or route is MEM0_SEARCH) and self.seats.are_empty:
            return self.searches.turn(caller)
        if route and (route.writes or route.access == "by_tool"):
            return self.seats.taken_by(caller)
        return nullcontext()

    async def _refuse_body(self, scope: Message, send: Send) -> None:
        await _send_reply(self._own_error(scope, body_too_large(self.body_limit)), send)

    def _own_error(self, scope: Message, error: Exception, request_id: str = "") -> Message:
        reply = error_reply(error, request_id)
        reply["headers"] |= cors_headers(self.origins, _header_fields(scope["headers"])["headers"])
        return reply

    def _invoke(self, scope: Message, matched: Matched | None, body: bytearray) -> Message:
        path = _path(scope)
        function = matched[0].function if matched else FALLBACK_FUNCTION
        context = LambdaContext(function, REQUEST_SECONDS)
        # Replacing the bad bytes would give two users one id.
        is_utf8 = all(_is_utf8(unquote_to_bytes(scope[part])) for part in ("raw_path", "query_string"))
        # A preflight goes through, or the page could not read this error.
        if not is_utf8 and scope["method"] != "OPTIONS":
            return self._own_error(
                scope, BadRequest("The URL is not UTF-8. Percent-encode its text as UTF-8.")
            )
        event = {
            "httpMethod": scope["method"],
            "path": path,
            "resource": matched[0].path if matched else "/{proxy+}",
            "pathParameters": (matched[1] or None) if matched else {"proxy": path[1:]},
            "requestContext": {"requestId": context.aws_request_id},
            **_header_fields(scope["headers"]),
            **_query_fields(scope["query_string"]),
            **_body_fields(body),
        }
        try:
            reply: Message = self.handlers[function](event, context)
        except Exception as error:
            return self._own_error(scope, error, context.aws_request_id)
        return reply


def _path(scope: Message) -> str:
    path: str = scope["raw_path"].decode("latin-1")
    return path


def _declared_length(scope: Message) -> int:
    return next((int(value) for name, value in scope["headers"] if name == b"content-length"), 0)


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def _header_fields(pairs: list[tuple[bytes, bytes]]) -> dict[str, Any]:
    headers: dict[str, list[str]] = {}
    for name, value in pairs:
        # curl sends a header as UTF-8; fetch and Python's http.client send it as Latin-1.
        text = value.decode("utf-8" if _is_utf8(value) else "latin-1")
        headers.setdefault(name.decode("latin-1"), []).append(text)
    return {"headers": {name: values[-1] for name, values in headers.items()}, "multiValueHeaders": headers}


def _query_fields(query: bytes) -> dict[str, Any]:
    fields = parse_qs(query.decode(errors="replace"), keep_blank_values=True) if query else {}
    return {
        "queryStringParameters": {name: values[-1] for name, values in fields.items()} or None,
        "multiValueQueryStringParameters": fields or None,
    }


def _body_fields(body: bytearray) -> dict[str, Any]:
    try:
        return {"body": body.decode() or None, "isBase64Encoded": False}
    except UnicodeDecodeError:
        return {"body": base64.b64encode(body).decode(), "isBase64Encoded": True}


async def _send_reply(reply: Message, send: Send) -> None:
    text = reply.get("body") or ""
    body = base64.b64decode(text) if reply.get("isBase64Encoded") else text.encode()
    headers = [(name.encode(), value.encode()) for name, value in (reply.get("headers") or {}).items()]
    headers.append((b"content-length", b"%d" % len(body)))
    await send({"type": "http.response.start", "status": reply["statusCode"], "headers": headers})
    await send({"type": "http.response.body", "body": body})
