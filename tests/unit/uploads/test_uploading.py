import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote

import httpx
import pytest

from memstow.uploads.cleanup import sweep_stray_multiparts
from tests.support.events import S3_TEST_EVENT, s3_event_body

PART = 5 * 1024**2
NOTE = b"The spare key is under the blue pot."


def counts(body):
    return body["memory_upload_status"], body["completed_upload_count"], body["failed_upload_count"]


def sent(stack, files):
    started = stack.start(files)
    for upload, content in zip(started["uploads"], files.values(), strict=True):
        stack.send(upload, content)
    return started["memory_id"], started["uploads"]


def finish_in_the_bucket_only(stack, upload):
    """What a `complete` leaves behind when it dies before its commit."""
    [(multipart_id,)] = stack.sql("SELECT multipart_id FROM files WHERE key = %s", upload["key"])
    objects = stack.runtime.objects
    objects.complete_multipart(upload["key"], multipart_id, objects.list_parts(upload["key"], multipart_id))


def test_the_status_follows_the_files(stack):
    started = stack.start({"a.txt": NOTE, "b.png": NOTE})
    memory_id, (first, second) = started["memory_id"], started["uploads"]
    memory = stack.get(memory_id)
    assert counts(memory) == ("started", 0, 0)
    assert (memory["memory"], memory["memory_type"]) == ("a.txt, b.png", "upload")
    assert (memory["text"], memory["photos"]) == ([first["key"]], [second["key"]])
    assert "embedding_vector" not in memory
    stack.send(first, NOTE)
    assert counts(stack.get(memory_id)) == ("in_progress", 0, 0)
    assert counts(stack.settle(first).ok()) == ("in_progress", 1, 0)
    assert counts(stack.settle(second, "abort").ok()) == ("uploaded", 1, 1)
    stack.work()
    memory = stack.get(memory_id)
    assert (counts(memory), memory["photos"]) == (("processed", 1, 1), [])


def test_a_file_of_one_part_gets_its_url_with_the_start(stack):
    files = {"a.txt": NOTE, "empty.txt": b"", "long.txt": bytes(2 * PART)}
    *short, long = stack.start(files)["uploads"]
    assert long["url"] is None
    for upload in short:
        httpx.put(upload["url"], content=files[upload["filename"]], trust_env=False).raise_for_status()
    assert [counts(stack.settle(upload).ok())[1] for upload in short] == [1, 2]


def test_twenty_files_completing_at_once_are_all_counted_and_ingested_once(stack):
    memory_id, uploads = sent(stack, {f"{number}.txt": NOTE for number in range(20)})
    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(lambda upload: stack.settle(upload).ok(), uploads * 2))
    assert {answer["completed_upload_count"] for answer in answers} == set(range(1, 21))
    assert counts(stack.get(memory_id)) == ("uploaded", 20, 0)
    assert stack.sql("SELECT count(*) FROM jobs") == [(1,)]


@pytest.mark.parametrize(
    ("verb", "other", "outcome"),
    [("complete", "abort", ("uploaded", 1, 0)), ("abort", "complete", ("aborted", 0, 1))],
)
def test_repeating_counts_once_and_the_other_verb_conflicts(stack, verb, other, outcome):
    _, [upload] = sent(stack, {"a.txt": NOTE})
    assert counts(stack.settle(upload, verb).ok()) == counts(stack.settle(upload, verb).ok()) == outcome
    assert stack.settle(upload, other).status == 409
    assert stack.call("POST", f"/v1/uploads/{upload['upload_id']}/parts", {"part_numbers": [1]}).status == 409
    assert len(stack.object_keys()) == (verb == "complete")


def test_a_race_of_complete_and_abort_has_one_winner(stack):
    _, uploads = sent(stack, {f"{number}.txt": NOTE for number in range(6)})
    with ThreadPoolExecutor(12) as pool:
        calls = [
            [pool.submit(stack.settle, upload, verb) for verb in ("complete", "abort")] for upload in uploads
        ]
    statuses = [[call.result().status for call in pair] for pair in calls]
    assert all(sorted(pair) == [200, 409] for pair in statuses)
    completed = {upload["key"] for upload, pair in zip(uploads, statuses, strict=True) if pair[0] == 200}
    assert set(stack.object_keys()) == completed


@pytest.mark.parametrize(
    "steps", ["event complete", "complete event", "event event complete event", "complete", "event"]
)
def test_the_s3_event_may_come_before_after_twice_or_never(stack, steps):
    memory_id, [upload] = sent(stack, {"a.txt": NOTE})
    finish_in_the_bucket_only(stack, upload)
    for step in steps.split():
        if step == "event":
            assert stack.deliver("ingest", s3_event_body(upload["key"])) == {"batchItemFailures": []}
        else:
            stack.settle(upload).ok()
    stack.work()
    assert counts(stack.get(memory_id)) == ("processed", 1, 0)
    assert [hit["memory"] for hit in stack.search("spare key")] == [NOTE.decode()]


def test_only_the_unreadable_message_of_a_batch_fails(stack):
    memory_id = stack.upload({"a.txt": NOTE}, work=False)
    reply = stack.deliver(
        "ingest", S3_TEST_EVENT, "not json", s3_event_body("some other+key"), '{"wake": "ingest"}'
    )
    assert len(reply["batchItemFailures"]) == 1
    assert stack.get(memory_id)["memory_upload_status"] == "processed"


def test_an_interrupted_upload_resumes_from_the_parts_received(stack):
    content = bytes(range(256)) * (PART // 128) + b"tail"
    started = stack.start({"a.bin": content})
    [upload] = started["uploads"]
    stack.put_part(upload, 2, content[PART : 2 * PART])
    refusal = stack.settle(upload)
    assert (refusal.status, refusal.body["message"][:20]) == (409, "Missing parts: 1, 3.")
    [part] = stack.call("GET", f"/v1/uploads/{upload['upload_id']}/parts").ok()["parts"]
    assert (part["part_number"], part["size"]) == (2, PART)
    stack.put_part(upload, 1, content[:PART])
    stack.put_part(upload, 3, b"tail!")
    assert "Part 3 has the wrong size: 5 bytes" in stack.settle(upload).body["message"]
    stack.put_part(upload, 3, b"tail")
    stack.settle(upload).ok()
    assert stack.download(stack.get(started["memory_id"])["files"][0]["download_url"]).content == content


def test_a_file_name_is_only_a_label(stack):
    names = ["../../etc/passwd", "a b+c%20d%.txt", "отчёт 年报 📎.txt", 'x";\r\nSet-Cookie: a.txt', " "]
    memory = stack.get(stack.upload(dict.fromkeys(names, NOTE)))
    assert [file["filename"] for file in memory["files"]] == names
    assert all(re.fullmatch(r"uploads/[0-9a-f-]{36}/[0-9a-f-]{36}", key) for key in stack.object_keys())
    assert {hit["source"]["filename"] for hit in stack.search("spare key")} == set(names)
    headers = stack.download(memory["files"][2]["download_url"]).headers
    assert unquote(headers["content-disposition"]) == f"attachment; filename*=UTF-8''{names[2]}"


def test_the_sweeper_aborts_only_what_was_abandoned(stack):
    memory_id, (done, crashed, left) = sent(
        stack, dict.fromkeys(["done.txt", "crashed.txt", "left.txt"], NOTE)
    )
    stack.settle(done).ok()
    finish_in_the_bucket_only(stack, crashed)
    stack.sql("UPDATE files SET checked_at = now() - interval '1 hour'")
    stack.sweep()
    assert counts(stack.get(memory_id)) == ("in_progress", 2, 0)
    stack.sql(
        "UPDATE files SET checked_at = now() - interval '1 hour', touched_at = now() - interval '25 hours'"
    )
    stack.sweep()
    assert counts(stack.get(memory_id)) == ("uploaded", 2, 1)
    assert stack.settle(left).status == 409
    assert list(stack.runtime.objects.multiparts()) == []


def test_the_sweeper_aborts_a_multipart_upload_that_has_no_row(stack):
    [upload] = stack.start({"a.txt": NOTE})["uploads"]
    [own] = stack.runtime.objects.multiparts()
    # A start that is sent again after a lost reply leaves a second one under the file's key.
    for key in ("uploads/stray", "someone-elses", upload["key"]):
        stack.runtime.objects.start_multipart(key)
    sweep_stray_multiparts(stack.runtime, datetime.now(UTC) + timedelta(hours=1))
    left = sorted(stack.runtime.objects.multiparts(), key=lambda multipart: multipart.key)
    assert [multipart.key for multipart in left] == ["someone-elses", upload["key"]]
    assert left[1] == own


@pytest.mark.parametrize(
    ("changes", "status", "named"),
    [
        ({"user_id": None, "agent_id": "a"}, 400, "user_id"),
        ({"user_id": ""}, 400, "user_id"),
        ({"files": []}, 400, "files"),
        ({"files": [{"filename": "a", "size": -1}]}, 400, "files.0.size"),
        ({"files": [{"filename": "a", "size": 5 * 1024**3 + 1}]}, 413, "5 GiB"),
        ({"files": [{"filename": "a", "size": 1}] * 101}, 400, "at most 100"),
        ({"metadata": {"k": "v" * 17_000}}, 400, "16 KB"),
        ({"metadata": {"k": [[[[[[[[1]]]]]]]]}}, 400, "8 levels"),
        ({"workspace": "other"}, 400, "workspace"),
    ],
)
def test_a_bad_start_names_its_cause_and_stores_nothing(stack, changes, status, named):
    answer = stack.call(
        "POST", "/v1/uploads", {"files": [{"filename": "a", "size": 1}], "user_id": "me"} | changes
    )
    assert (answer.status, answer.body["status"]) == (status, status)
    assert named in answer.body["message"]
    assert stack.sql("SELECT count(*) FROM memories") == [(0,)]


def test_a_part_past_the_last_is_refused(stack):
    [upload] = stack.start({"a.txt": NOTE})["uploads"]
    answer = stack.call("POST", f"/v1/uploads/{upload['upload_id']}/parts", {"part_numbers": [1, 2]})
    assert (answer.status, "no part 2" in answer.body["message"]) == (400, True)
