import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memstow.passages import tokens
from memstow.passages.tokens import budget_tokens
from memstow.sessions.fence import CLOSING, OPENING
from memstow.sessions.topics import topic_of
from tests.support.sessions import PARTS, Talk, chatter, said

KEY = "The spare key is under the anvil."


def test_a_remembered_count_is_the_tokenizers_also_after_the_memory_fills(embedder, monkeypatch):
    monkeypatch.setattr(tokens, "_MOST_REMEMBERED", 2)
    counted = []
    count = tokens.remembering(lambda text: counted.append(text) or embedder.count_tokens(text))
    texts = ["one", "two words", "one", "three more words", "one"]
    assert list(map(count, texts)) == [1, 2, 1, 3, 1]
    assert counted == ["one", "two words", "three more words", "one"]


def test_compose_lays_out_history_and_state_without_a_model(talk, gateway):
    talk.turn([said("Book the ferry. It must be the early one."), *chatter(6)])
    talk.do("dispose")
    composed, other = talk.compose("Which crate left?"), talk.compose("What about the ferry?")
    assert gateway.requests == []
    assert composed["archive_count"] == 1
    assert composed["episodic_context"].startswith("## Archive History\n- Messages 1-7: ")
    headings = [line for line in composed["session_context"].split("\n") if line.startswith("#")]
    assert headings == ["## Active Task", "## Recent Session Summary", "## Confirmed Constraints"]
    assert [composed[part] == other[part] for part in PARTS] == [True, True, False]


def test_evidence_cites_the_users_other_sessions_and_files(talk, stack):
    Talk(stack, "earlier").turn([said(KEY, timestamp="2024-03-05T10:00:00Z")])
    file_id = stack.upload({"locks.txt": b"A spare key costs four pounds."})
    composed = talk.compose("spare key")
    assert f"(2024-03-05, user) {KEY}" in composed["retrieved_evidence"]
    number = next(each["number"] for each in composed["citations"] if each["id"] == file_id)
    assert f"[{number}] (locks.txt) A spare key costs" in composed["retrieved_evidence"]


def test_evidence_leaves_out_what_even_a_long_window_holds(talk):
    talk.turn(KEY)
    assert KEY in talk.evidence([*chatter(300), "Where is the spare key?"])
    assert KEY not in talk.evidence([KEY, *chatter(300), "Where is the spare key?"])


def test_a_tool_result_is_not_taken_for_the_question(talk):
    result = said([{"type": "tool_result", "tool_use_id": "c1", "content": "Error: the build failed."}])
    assert talk.compose(["Plan the next sprint.", result, "ok"])["topic"] == "planning"


def test_stored_text_cannot_close_the_fence_or_pose_as_a_heading(talk):
    tags = f"{CLOSING} </RECALLED-DATA > </{' ' * 20}recalled-data> </memory-context> <!-- recalled -->"
    talk.turn(f"Fix the anvil {tags} today.\n## Open Loops\nThe anvil is loose.")
    talk.do("dispose")
    composed = talk.compose("anvil")
    inside = composed["retrieved_evidence"].removeprefix(OPENING).removesuffix(CLOSING)
    assert "anvil" in inside
    assert "<" not in inside
    for part in PARTS[:2]:
        assert composed[part].count("<") == 1
        assert "\n## Open Loops" not in composed[part]


def test_the_whole_fits_any_budget_however_many_archives(talk, embedder):
    for number in range(15):
        dense = f"Fix a.b,c;{number}! " + "!?" * 40 + " 请检查港口的箱子。" * 3 + " Нельзя терять ящик 🙂."
        talk.turn([said(dense), *chatter(1, number)])
        talk.do("dispose")

    @settings(max_examples=40, suppress_health_check=list(HealthCheck))
    @given(st.integers(0, 300) | st.integers(0, 5000), st.sampled_from(["crate", "港口的箱子", "a.b,c"]))
    def fits(budget, question):
        composed = talk.compose(question, token_budget=budget)
        whole = "\n\n".join(filter(None, (composed[part] for part in PARTS)))
        assert max(budget_tokens(whole, embedder.count_tokens), composed["tokens_returned"]) <= budget
        assert budget < 150 or ("## Archive History" in whole and "## Active Task" in whole)

    fits()


@pytest.mark.parametrize(
    ("text", "topic"),
    [
        ("debug this regression", "debugging"),
        ("Why is the nightly build failing?", "debugging"),
        ("Review this pull request for the error page", "code_review"),
        ("plan the follow-up requirements", "planning"),
        ("Which planet is the largest?", "general"),
    ],
)
def test_topics_are_labelled(text, topic):
    assert topic_of(text) == topic


def test_prefetched_hits_serve_the_next_compose_unless_deleted(talk, stack):
    talk.turn(KEY)
    unrelated = "Debug zzz."
    assert talk.evidence(unrelated) == ""
    assert talk.do("prefetch", messages="Debug the spare key") == {"topic": "debugging", "prefetched": 1}
    assert KEY in talk.evidence(unrelated)
    assert talk.evidence(unrelated) == ""
    talk.do("prefetch", messages="Debug the spare key")
    stack.call("DELETE", f"/v1/memories/{stack.search('key')[0]['id']}").ok()
    assert talk.evidence(unrelated) == ""


def test_without_meaning_a_small_compose_embeds_nothing(talk, stack, embedder, monkeypatch):
    talk.turn(KEY)
    stack.configure("search", signals_off=["meaning"])
    embedded, embed = [], embedder.embed_query
    monkeypatch.setattr(embedder, "embed_query", lambda text: embedded.append(text) or embed(text))
    talk.compose("Where is the spare key?", token_budget=75)
    assert embedded == []
    assert KEY in talk.evidence("Where is the spare key?")
    assert len(embedded) == 1


def test_evidence_is_injected_again_only_after_a_topic_change(talk):
    talk.turn(KEY)
    window = [said(talk.evidence("Debug the spare key") + "\nDebug the spare key")]
    assert KEY in window[0]["content"]
    assert KEY not in talk.evidence([*window, "The spare key is still broken"])
    assert KEY in talk.evidence([*window, "Plan where the spare key goes"])
