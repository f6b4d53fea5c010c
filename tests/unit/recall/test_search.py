import threading
import time

import pytest
from psycopg.pq import TransactionStatus

from memstow.adapters.embedder import EmbeddingError
from memstow.passages.tokens import budget_tokens
from memstow.recall import index

FILES = {
    "pets.txt": b"Our dog needs his rabies shot every spring.",
    "server.txt": b"The gateway logs XK7Q when its disk is full.",
    "food.txt": b"Bake the bread for forty minutes, then let it cool on a rack before you slice it.",
}


@pytest.fixture
def filled(stack):
    stack.upload(FILES)
    return stack


def test_a_passage_is_found_by_meaning_and_by_a_rare_word(filled):
    assert filled.search("puppy vaccination")[0]["source"]["filename"] == "pets.txt"
    hits = filled.search("xk7q")
    assert hits[0]["memory"] == FILES["server.txt"].decode()
    assert 1 >= hits[0]["score"] > hits[1]["score"] >= hits[2]["score"] >= 0


def test_a_failing_model_does_not_end_the_transaction_under_the_keyword_search(filled, embedder, monkeypatch):
    read_postings, states, started = index.read_packed_postings, [], threading.Event()

    def read_late(tx, *rest):
        started.set()
        time.sleep(0.2)
        states.append(tx.connection.info.transaction_status)
        return read_postings(tx, *rest)

    def fail(text):
        started.wait(60)
        raise EmbeddingError("The model is away.")

    with monkeypatch.context() as patch:
        patch.setattr(index, "read_packed_postings", read_late)
        patch.setattr(embedder, "embed_query", fail)
        answer = filled.call("POST", "/v1/memories/search", {"query": "bread", "user_id": "me"})
    assert (answer.body["error"], states) == ("embedding_failed", [TransactionStatus.INTRANS])
    assert filled.search("bread")[0]["source"]["filename"] == "food.txt"


def test_results_fit_the_token_budget_and_the_threshold(filled, embedder):
    for budget in (0, 16, 31, 1000):
        body = {"query": "bread", "user_id": "me", "token_budget": budget}
        reply = filled.call("POST", "/v1/memories/search", body).ok()
        costs = [budget_tokens(hit["memory"], embedder.count_tokens) for hit in reply["results"]]
        assert reply["tokens_returned"] == sum(costs) <= budget
        assert bool(costs) == (budget > 0)
    assert len(filled.search("how long to bake bread", threshold=0.3)) == 1


def test_a_list_of_results_stops_at_the_size_limit(filled):
    filled.configure("limits", reply_bytes=4000)
    answer = filled.call("POST", "/v1/memories/search", {"query": "bread", "user_id": "me"})
    assert (answer.body["truncated"], 0 < len(answer.body["results"]) < 3, len(answer.text) < 4000) == (
        True,
    ) * 3


def test_a_search_that_breaks_a_rule_names_it(stack):
    for changes, named in [
        ({"filters": {}}, "user_id"),
        ({"query": " "}, "query"),
        ({"query": "q" * 8001}, "8000"),
        ({"top_k": 1001}, "1000"),
        ({"filters": {"user_id": "me", "colour": "red"}}, "colour"),
    ]:
        answer = stack.call(
            "POST", "/v1/memories/search", {"query": "q", "filters": {"user_id": "me"}} | changes
        )
        assert (answer.status, named in answer.body["message"]) == (400, True)


def test_lists_are_paged_newest_first(stack):
    ids = [stack.start({f"{number}.txt": b"x"})["memory_id"] for number in range(5)]
    page = stack.call("GET", "/v1/memories", user_id="me", page=2, page_size=2).ok()
    assert (page["count"], [memory["id"] for memory in page["results"]]) == (5, [ids[2], ids[1]])
