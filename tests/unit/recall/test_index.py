import random
from datetime import UTC, datetime

from memstow.copies import Copies
from memstow.memories import filters
from memstow.orm.database import Transaction
from memstow.orm.postings import ENTRY
from memstow.recall import index

FILTERS = [{}, {"metadata": {"n": 1}}, {"metadata": {"n": True}}, {"metadata": {"n": {"gte": 1}}}]


def test_a_kept_index_answers_as_a_fresh_one_after_any_change(stack, monkeypatch):
    monkeypatch.setattr(index, "_LEAST_BYTES_OF_POSTINGS", 0)
    chance, kept, ids = random.Random(1), stack.runtime.copies, []

    def answers(copies):
        stack.runtime.copies = copies
        return [stack.search("bees", {"user_id": "me", **each}) for each in FILTERS]

    for step, change in enumerate(["add", "add", "add", "label", "edit", "forget", "work", "add"]):
        if change == "add":
            ids += stack.add(f"Hive {step} has bees.", infer=False, metadata={"n": step % 2})["memory_ids"]
        elif change == "work":
            stack.work()
        elif change == "forget":
            stack.call("DELETE", f"/v1/memories/{ids.pop()}").ok()
        elif change == "label":
            stack.call("PUT", f"/v1/memories/{ids[0]}", {"metadata": {"n": 1}}).ok()
        else:
            stack.call("PUT", f"/v1/memories/{chance.choice(ids)}", {"text": "The bees swarmed."}).ok()
        fresh = answers(Copies(0))
        assert answers(kept) == answers(kept) == fresh
        assert {hit["id"] for hit in fresh[0]} == set(ids)


def test_a_second_search_reads_no_index_and_still_sees_what_expired(stack, monkeypatch):
    stack.add("The bees are out.", infer=False)
    stack.add("The bees are for sale.", infer=False, expiration_date="2999-01-01")
    assert len(stack.search("bees")) == 2
    queries, execute = [], Transaction.execute
    monkeypatch.setattr(Transaction, "execute", lambda *call: queries.append(call[1]) or execute(*call))

    assert len(stack.search("bees")) == 2
    assert not any("slot_blocks" in query or "halfvec_send" in query for query in queries)

    class Later(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime(3000, 1, 1, tzinfo=UTC)

    monkeypatch.setattr(filters, "datetime", Later)
    assert [hit["memory"] for hit in stack.search("bees", top_k=1)] == ["The bees are out."]
    assert len(stack.search("bees")) == 1


def test_only_a_common_words_postings_are_kept_and_only_for_their_owner(stack, monkeypatch):
    monkeypatch.setattr(index, "_LEAST_BYTES_OF_POSTINGS", 3 * ENTRY.itemsize)
    stack.add(["The bees are out.", "The bees have swarmed.", "The bees fear wasps."], infer=False)
    stack.add(["Nothing to do.", "I sold the bees."], infer=False, user_id="other")
    stack.work()
    asked, read = [], index.read_packed_postings
    monkeypatch.setattr(
        index, "read_packed_postings", lambda *call: asked.append(len(call[2])) or read(*call)
    )

    first = stack.search("bees and wasps", explain=True)
    assert stack.search("bees and wasps", explain=True) == first
    assert len(stack.search("bees")) == 3
    assert asked == [2, 1]

    [theirs, _] = stack.search("bees", {"user_id": "other"}, explain=True)
    assert (theirs["memory"], "keywords" in theirs["explain"], asked) == ("I sold the bees.", True, [2, 1, 1])


def test_vectors_are_kept_after_a_few_searches_and_change_no_answer(stack, monkeypatch):
    monkeypatch.setattr(index, "_VECTORS_A_SEARCH", 5)
    stack.add(
        [f"Hive {number} has {3 * number} queens. It stands by the gate." for number in range(12)], run_id="a"
    )
    stack.work()
    queries, execute = [], Transaction.execute
    monkeypatch.setattr(Transaction, "execute", lambda *call: queries.append(call[1]) or execute(*call))
    answers, read = [], []
    for _ in range(4):
        queries.clear()
        answers.append(stack.search("how many queens are in hive 7", explain=True))
        read.append({name for name in ("<#>", "halfvec_send") if any(name in query for query in queries)})
    assert read == [{"<#>", "halfvec_send"}, {"<#>", "halfvec_send"}, {"halfvec_send"}, set()]
    assert len(answers[0]) == 10
    assert answers == [answers[0]] * 4


def test_a_search_does_not_plan_its_statements_anew(stack, monkeypatch):
    monkeypatch.setattr(index, "_VECTORS_A_SEARCH", 1)
    stack.runtime.copies = Copies(0)
    stack.add(["I live in Leeds.", "The bees are out.", "I moved to York."])
    stack.work()
    stack.runtime.database.close()
    for _ in range(12):
        assert len(stack.search("where do I live", top_k=2)) == 2
    plans = stack.runtime.database.unscoped("SELECT statement, generic_plans FROM pg_prepared_statements")
    by_key = [generic for statement, generic in plans if "unnest" in statement or "postings" in statement]
    assert len(by_key) >= 5
    assert all(by_key)


def test_copies_stay_within_their_bytes_and_keep_the_latest_used():
    copies, made = Copies(250_000), []

    def get(name, version=1, size=100_000):
        return copies.get(name, version, lambda: made.append(name) or (name, version), lambda _: size)

    for name in "abacab":
        get(name)
    assert get("huge", size=10**6) == ("huge", 1)
    assert (get("a"), get("b", 2)) == (("a", 1), ("b", 2))
    assert made == ["a", "b", "c", "b", "huge", "b"]
    assert 200_000 <= copies.bytes <= 250_000
