import hashlib
import json

import pytest

from memstow_client import ConflictError, File, TransferError

FILE = File(b"aaaabbbbcc", "f.txt")
SLOT = {"upload_id": "up", "part_size": 4, "part_count": 3}
STARTED = (201, {"memory_id": "m", "uploads": [SLOT]})
OK = (200, {})


def urls(server, numbers, version="old"):
    return 200, {"parts": [{"part_number": n, "url": f"{server.url}/s3/{n}?{version}"} for n in numbers]}


def puts(server):
    return [(request.path, request.body) for request in server.received if request.method == "PUT"]


def test_parts_go_to_the_bucket_bare_and_are_retried_whole(server, client, memory):
    server.replies += [STARTED, urls(server, [1, 2, 3]), None, OK, (500, b""), OK, OK, OK, (200, memory())]
    seen = []
    client.upload(FILE, user_id="u", progress=lambda *report: seen.append(report))
    assert [body for _, body in puts(server)] == [b"aaaa", b"aaaa", b"bbbb", b"bbbb", b"cc"]
    assert {name for r in server.received if r.method == "PUT" for name in r.headers} == {
        "Host",
        "Content-Length",
    }
    assert seen == [(4, 10), (8, 10), (10, 10)]


@pytest.mark.parametrize("status", [400, 403])
def test_expired_urls_are_renewed_once_for_the_batch(server, client, memory, status):
    server.replies += [STARTED, urls(server, [1, 2, 3]), OK, (status, b""), urls(server, [1, 2, 3], "new")]
    server.replies += [OK, OK, OK, (200, memory())]
    client.upload(FILE, user_id="u")
    assert [path for path, _ in puts(server)] == ["/s3/1?old", "/s3/2?old", "/s3/2?new", "/s3/3?new"]


def test_a_url_that_the_bucket_keeps_hanging_up_on_is_renewed(server, client, memory):
    server.replies += [STARTED, urls(server, [1, 2, 3]), None, None, None, urls(server, [1, 2, 3], "new")]
    server.replies += [OK, OK, OK, OK, (200, memory())]
    client.upload(FILE, user_id="u")
    assert [path for path, _ in puts(server)][3:] == ["/s3/1?new", "/s3/2?new", "/s3/3?new"]


@pytest.mark.parametrize("expired", [False, True])
def test_the_url_that_comes_with_the_start_is_used_and_renewed_if_refused(server, client, memory, expired):
    slot = SLOT | {"part_size": 10, "part_count": 1, "url": f"{server.url}/s3/1?given"}
    server.replies += [(201, {"memory_id": "m", "uploads": [slot]})]
    server.replies += [*[(403, b""), urls(server, [1], "new")] * expired, OK, OK, (200, memory())]
    client.upload(FILE, user_id="u")
    assert [path for path, _ in puts(server)] == ["/s3/1?given", *["/s3/1?new"] * expired]
    assert sum(request.path.endswith("/parts") for request in server.received) == expired


def test_urls_are_fetched_in_batches(server, client, memory):
    server.replies += [(201, {"memory_id": "m", "uploads": [SLOT | {"part_size": 1, "part_count": 65}]})]
    server.replies += [urls(server, range(1, 65)), *[OK] * 64, urls(server, [65]), OK, OK, (200, memory())]
    client.upload(File(bytes(65), "f"), user_id="u")
    asked = [json.loads(r.body)["part_numbers"] for r in server.received if r.path.endswith("/parts")]
    assert asked == [list(range(1, 65)), [65]]


def test_a_failed_upload_names_its_memory_and_hides_the_url(server, client):
    server.replies += [STARTED, urls(server, [1, 2, 3], "signature"), *[(500, b"")] * 3]
    with pytest.raises(TransferError) as raised:
        client.upload(FILE, user_id="u")
    assert raised.value.memory_id == "m"
    assert "signature" not in raised.value.message


def test_resuming_sends_the_parts_that_are_missing_or_different(server, client, memory):
    pending = memory(files=[{"filename": "f.txt", "size": 10, "status": "pending", **SLOT}])
    parts = [
        {"part_number": number, "size": 4, "etag": f'"{hashlib.md5(data).hexdigest()}"'}
        for number, data in ((1, b"aaaa"), (2, b"xxxx"))
    ]
    server.replies += [
        (200, pending),
        (200, {"parts": parts}),
        urls(server, [2, 3]),
        OK,
        OK,
        OK,
        (200, pending),
    ]
    client.resume("m", FILE)
    assert json.loads(server.received[2].body) == {"part_numbers": [2, 3]}
    assert [body for _, body in puts(server)] == [b"bbbb", b"cc"]


def test_resuming_a_file_whose_parts_are_already_joined_only_completes_it(server, client, memory):
    pending = (200, memory(files=[{"filename": "f.txt", "size": 10, "status": "pending", **SLOT}]))
    server.replies += [
        pending,
        (200, {"parts": [{"part_number": n, "etag": ""} for n in (1, 2, 3)]}),
        OK,
        pending,
    ]
    client.resume("m", FILE)
    assert server.received[2].path.endswith("/complete")


def test_an_upload_that_the_bucket_dropped_is_a_conflict(server, client):
    server.replies += [STARTED, urls(server, [1, 2, 3]), (404, b"<Code>NoSuchUpload</Code>")]
    with pytest.raises(ConflictError, match="Start a new one"):
        client.upload(FILE, user_id="u")


def test_a_file_that_changes_on_the_way_is_not_completed(server, client, tmp_path):
    path = tmp_path / "f.txt"
    path.write_bytes(b"aaaabbbbcc")
    server.replies += [STARTED, urls(server, [1, 2, 3]), OK, OK, OK]
    with pytest.raises(TransferError, match="changed"):
        client.upload(path, user_id="u", progress=lambda *_: path.write_bytes(b"aaaabbbbcc and more"))
    assert not any(request.path.endswith("/complete") for request in server.received)


def test_a_download_is_whole_or_absent(server, client, memory, tmp_path):
    stored = (200, memory(files=[{"filename": "f", "status": "processed", "download_url": server.url}]))
    cut = (200, b"who", {"Content-Length": "5"})
    server.replies += [stored, cut, cut, cut, stored, cut, (200, b"whole")]
    with pytest.raises(TransferError):
        client.download("m", tmp_path / "copy")
    assert list(tmp_path.iterdir()) == []
    assert client.download("m", tmp_path / "copy").read_bytes() == b"whole"
    assert "Authorization" not in server.received[-1].headers
