import json
from datetime import date, timedelta

import pytest

from memstow.facts import add_job
from memstow.orm.database import Transaction
from memstow.passages import backfill, indexing
from memstow.sessions import after_turn
from tests.support.costs import NUMBERS, add_small_owners, prose, tool_results

ANY_KIND = json.dumps({"kind": ["turn", "fact"]})
pytestmark = pytest.mark.usefixtures("embedded")


def imported(stack, texts, user_id="me", **fields):
    memories = [{"memory": text, "user_id": user_id, **fields} for text in texts]
    for start in range(0, len(memories), 200):
        stack.call("POST", "/v1/imports", {"memories": memories[start : start + 200]}).ok()
    stack.work()
    return [
        str(id_)
        for (id_,) in stack.sql("SELECT memory_id FROM memories WHERE user_id = %s ORDER BY seq", user_id)
    ]


def edit(stack, texts_by_id):
    return stack.call(
        "PUT", "/v1/batch", {"memories": [{"memory_id": id_, "text": text} for id_, text in texts_by_id]}
    )


def turn(stack, messages):
    return stack.call("POST", "/v1/sessions/s/after_turn", {"user_id": "me", "messages": messages})


def found_by_word(stack, word):
    return [hit["memory"] for hit in stack.search(word, top_k=50) if word in hit["memory"]]


@pytest.fixture
def statements(monkeypatch):
    seen, execute = [], Transaction.execute
    monkeypatch.setattr(Transaction, "execute", lambda tx, *args: seen.append(args[0]) or execute(tx, *args))
    return seen


@pytest.mark.parametrize("same_memory", [False, True])
def test_ten_times_the_edits_cost_about_ten_times_the_buffers_and_no_more_statements(
    stack, cost_of, statements, same_memory
):
    costs, counts = [], []
    for size in (40, 400):
        ids = imported(stack, [prose(50, seed) for seed in range(1 if same_memory else size)], f"user-{size}")
        statements.clear()
        with cost_of() as cost:
            edit(stack, [(ids[at % len(ids)], prose(50, -at - 1000)) for at in range(size)]).ok()
        costs.append(cost.buffers)
        counts.append(len(statements))
    assert costs[1] < 14 * costs[0]
    assert counts[1] < counts[0] + 10


def test_a_job_embeds_what_a_batch_left_at_a_level_cost_for_each_memory(stack, cost_of, monkeypatch):
    monkeypatch.setattr(indexing, "TOKENS_IN_REQUEST", 0)
    monkeypatch.setattr(backfill, "_ITEMS_A_STEP", 10)
    monkeypatch.setattr(add_job, "fill_profile", lambda *_: None)
    ids = imported(stack, [prose(50, seed) for seed in range(400)])
    edit(stack, [(id_, prose(50, -at - 1000)) for at, id_ in enumerate(ids)]).ok()
    with cost_of() as cost:
        stack.work()
    assert stack.sql("SELECT count(*) FROM passages WHERE embedding IS NULL OR sentences IS NULL") == [(0,)]
    assert cost.updated["passages"] == 400
    assert cost.read["memories"] < 20 * 400


def test_several_edits_of_a_memory_in_one_batch_each_leave_a_version(stack):
    one, other = imported(stack, ["a one", "b one"])
    edit(stack, [(one, "a two"), (other, "the same"), (one, "a three"), (one, "the same")]).ok()
    assert [new for _, _, new in stack.history(one)] == ["a one", "a two", "a three", "the same"]
    assert stack.texts() == ["the same", "the same"]


def test_a_request_compares_only_so_many_standing_facts_and_a_job_does_the_rest(stack, monkeypatch):
    monkeypatch.setattr(indexing, "STANDING_IN_REQUEST", 2)
    foods = ["peanuts", "shellfish", "penicillin", "latex", "sesame"]
    monkeypatch.delattr(stack.runtime.embedder, "_encode")
    turn(stack, [f"I am allergic to {food}." for food in foods]).ok()
    stored = "SELECT count(*) FROM standing_facts JOIN owners USING (owner_id) WHERE user_id = 'me'"
    assert stack.sql(stored) == [(2,)]
    stack.work()
    assert stack.sql(stored) == [(5,)]


def test_an_import_rewrites_its_usage_counter_once(stack, cost_of):
    imported(stack, ["first"])
    with cost_of() as cost:
        memories = [{"memory": f"line {number}", "user_id": "me"} for number in range(200)]
        stack.call("POST", "/v1/imports", {"memories": memories}).ok()
    assert cost.updated["usage_counters"] == 1


def test_nothing_is_embedded_under_an_owners_lock(stack, monkeypatch):
    upload_id = stack.upload({"empty.txt": b" "})
    fact = imported(stack, ["old words"])[-1]
    stack.call("POST", "/v1/imports", {"memories": [{"memory": "queued", "user_id": "me", "key": "k"}]}).ok()
    encode, locked = stack.runtime.embedder._encode, []

    def checking(texts):
        free = stack.sql("SELECT 1 FROM owners WHERE user_id = 'me' FOR NO KEY UPDATE SKIP LOCKED")
        locked.append(not free)
        return encode(texts)

    monkeypatch.setattr(stack.runtime.embedder, "_encode", checking)
    stack.accept("I like its successor.", key="k", infer=False)
    stack.call("PUT", f"/v1/memories/{upload_id}", {"filename": "renamed.txt"}).ok()
    edit(stack, [(fact, "I live in Oslo. It rains.")]).ok()
    turn(stack, ["I am a vet. I like owls."]).ok()
    stack.call("POST", "/v3/memories/add/", {"messages": "Said once.", "user_id": "me", "infer": False}).ok()
    stack.work()
    assert len(locked) > 5
    assert not any(locked)
    assert stack.sql("SELECT count(*) FROM passages WHERE embedding IS NULL") == [(0,)]


@pytest.mark.parametrize("metadata", [NUMBERS, {str(key): key for key in range(1400)}], ids=["list", "keys"])
def test_large_metadata_writes_wal_in_proportion_to_its_size(stack, cost_of, metadata):
    with cost_of() as adding:
        stack.add([f"message {number}" for number in range(20)], metadata=metadata)
    key, value = next(iter(metadata.items()))
    assert len(stack.search("message", {"user_id": "me", "metadata": {key: value}}, top_k=50)) == 20
    assert stack.search("message", {"user_id": "me", "metadata": {key: [1]}}) == []
    with cost_of() as forgetting:
        stack.call("DELETE", "/v1/memories", user_id="me").ok()
        stack.work()
    sent = 20 * len(json.dumps(metadata))
    assert adding.wal_bytes < 3 * sent
    assert forgetting.wal_bytes < sent


def test_a_filter_on_metadata_reads_only_its_matches(stack, cost_of):
    stack.add([f"filler {number}" for number in range(200)], metadata={"shelf": 1, "row": "a"})
    stack.add("wanted", metadata={"shelf": 2, "row": "a"})
    stack.add("another's", metadata={"shelf": 2, "row": "a"}, user_id="other")
    with cost_of() as cost:
        hits = stack.search("wanted", {"user_id": "me", "metadata": {"shelf": 2.0, "row": "a"}})
    assert [hit["memory"] for hit in hits] == ["wanted"]
    assert cost.read["memories"] < 50


def test_a_large_owner_among_small_ones_reads_only_the_rows_that_a_write_concerns(stack, cost_of):
    add_small_owners(stack.owner_dsn, 2000)
    ids = imported(stack, [prose(60, seed) for seed in range(400)])
    stack.runtime.database.unscoped("SELECT set_config('plan_cache_mode', 'force_generic_plan', false)")
    own = stack.with_key(user_id="me")
    writes = {
        "delete": lambda: stack.call("DELETE", f"/v1/memories/{ids[0]}").ok(),
        "delete with the user's key": lambda: own.call("DELETE", f"/v1/memories/{ids[2]}").ok(),
        "edit": lambda: edit(stack, [(ids[1], "The river is new.")]).ok(),
        "add": lambda: stack.accept("The market is new."),
        "keyed add": lambda: stack.accept("The table is new.", key="k", infer=False),
        "turn": lambda: turn(stack, ["The road is new."]).ok(),
    }
    too_much = {}
    for name, write in writes.items():
        with cost_of() as cost:
            write()
            stack.work()
        too_much |= {(name, table): rows for table, rows in cost.read.items() if rows > 200}
    assert too_much == {}


@pytest.fixture
def small_requests(monkeypatch):
    monkeypatch.setattr(indexing, "CHARACTERS_IN_REQUEST", 2000)


def test_a_huge_turn_tokenizes_and_indexes_only_a_part_in_the_request(stack, monkeypatch):
    embedder, counted = stack.runtime.embedder, []
    count = embedder.count_tokens
    monkeypatch.setattr(embedder, "count_tokens", lambda text: counted.append(len(text)) or count(text))
    monkeypatch.setattr(indexing, "CHARACTERS_IN_REQUEST", 20_000)
    monkeypatch.setattr(after_turn, "CHARACTERS_IN_REQUEST", 20_000)
    results = [{"role": "tool", "content": prose(9_000)}] * 50
    turn(stack, [*results, {"role": "user", "content": "Find the xylophone."}]).ok()
    assert sum(counted) < 4 * indexing.CHARACTERS_IN_REQUEST
    assert stack.sql("SELECT sum(length(text)) FROM passages")[0][0] < indexing.CHARACTERS_IN_REQUEST + 100
    assert found_by_word(stack, "xylophone") == ["Find the xylophone."]
    [(estimate,)] = stack.sql("SELECT tokens FROM session_messages WHERE position = 1")
    assert estimate == pytest.approx(max(count(results[0]["content"]), 3000), rel=0.1)


@pytest.mark.usefixtures("small_requests")
@pytest.mark.parametrize("route", ["turn", "mem0", "edit"])
def test_text_that_a_request_had_no_time_for_can_be_read_at_once_and_found_after_its_job(stack, route):
    texts = [f"{prose(3000)} xylophone", "a short zither"]
    if route == "turn":
        turn(stack, texts).ok()
    elif route == "mem0":
        stack.call("POST", "/v3/memories/add/", {"messages": texts, "user_id": "me", "infer": False}).ok()
    else:
        edit(stack, zip(imported(stack, ["old bassoon", "old oboe"]), texts, strict=True)).ok()
    assert sorted(stack.texts(filters=ANY_KIND)) == sorted(texts)
    assert [len(found_by_word(stack, word)) for word in ("xylophone", "zither", "bassoon")] == [0, 1, 0]
    queued = "SELECT sum(queued_passages) FROM usage_counters"
    assert stack.sql(queued) == [(4,)]
    stack.work()
    assert len(found_by_word(stack, "xylophone")) == 1
    assert stack.sql(queued) == [(0,)]
    assert stack.sql("SELECT count(*) FROM passages WHERE embedding IS NULL OR sentences IS NULL") == [(0,)]


@pytest.mark.usefixtures("small_requests")
def test_text_left_to_a_job_counts_against_the_quota(stack):
    stack.configure("quotas", passages=3)
    assert turn(stack, tool_results(1, 9000)).body["error"] == "quota_exceeded"


@pytest.mark.usefixtures("small_requests")
def test_a_memory_edited_before_its_job_is_indexed_once_with_its_new_text(stack):
    turn(stack, [prose(3000)]).ok()
    edit(stack, [(stack.listed(user_id="me", filters=ANY_KIND)[0]["id"], "Short now.")]).ok()
    stack.work()
    assert stack.sql(
        "SELECT passages.text FROM passages JOIN owners USING (owner_id) WHERE user_id = 'me'"
    ) == [("Short now.",)]


@pytest.mark.usefixtures("small_requests")
def test_the_sweep_queues_indexing_that_an_older_worker_passed_over(stack):
    turn(stack, [f"{prose(3000)} xylophone"]).ok()
    stack.sql("UPDATE jobs SET status = 'SUCCEEDED', finished_at = now()")
    stack.sweep()
    stack.sweep()
    assert stack.sql("SELECT count(*) FROM jobs WHERE status = 'PENDING'") == [(1,)]
    stack.work()
    assert len(found_by_word(stack, "xylophone")) == 1


def test_a_list_of_dates_is_one_condition_and_each_stands_for_its_whole_day(stack):
    times = [
        "2024-01-01T00:00:00Z",
        "2024-01-01T23:59:59.999999Z",
        "2024-01-02T00:00:00Z",
        "2024-01-04T09:30:00Z",
    ]
    stack.add([{"content": time, "timestamp": time} for time in times])
    days = [str(date(2024, 1, 1) + timedelta(days=2 * number)) for number in range(999)]

    def matching(filters):
        return sorted(stack.texts(filters=json.dumps(filters)))

    assert matching({"created_at": {"in": [*days, "2024-01-04T10:30:00+01:00"]}}) == [*times[:2], times[3]]
    assert matching({"NOT": {"created_at": days}}) == times[2:]
    assert matching({"OR": [{"created_at": day} for day in days[:100]]}) == times[:2]
    assert matching({"created_at": {"in": []}}) == []
    assert len(stack.search("2024", {"user_id": "me", "created_at": {"in": days}})) == 2
    assert (
        stack.call("DELETE", "/v1/memories", user_id="me", filters=json.dumps({"created_at": days})).ok()[
            "deleted_count"
        ]
        == 2
    )
