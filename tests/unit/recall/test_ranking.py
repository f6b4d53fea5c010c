import random

import psycopg
import pytest

from memstow.orm import slot_blocks

CHORES = ["The bins go out on the kerb.", "Water the fern.", "The boiler was serviced.", "Buy stamps."]


def said(name, text):
    return {"role": "user", "name": name, "content": text}


def top(stack, query, **fields):
    return stack.search(query, **fields)[0]["memory"]


def test_a_russian_fact_comes_first_among_others(stack):
    wanted = "Предпочитает отчёты в формате xlsx"
    stack.add(["Живёт в Казани", wanted, "В пятницу присылает счета", "Не ест мясо", *CHORES])
    assert top(stack, "в каком формате присылать отчёт") == wanted


def test_an_exact_identifier_beats_its_lookalikes(stack):
    versions = ["v2.1.3", "v2.3.10", "v2.3.1", "v2.3"]
    stack.add([f"Release {version} fixed the login bug." for version in versions])
    assert [top(stack, f"what did {version} fix").split()[1] for version in versions] == versions


def test_a_date_in_the_query_is_counted_from_the_reference_date(stack):
    for timestamp, place in (
        ("2022-05-10", "the coast"),
        ("2023-05-10", "the hills"),
        ("2023-09-10", "the lake"),
    ):
        stack.add(f"We went hiking by {place}.", timestamp=timestamp)
    assert "hills" in top(stack, "where did we hike last May", reference_date="2024-01-15")
    assert "coast" in top(stack, "where did we hike last May", reference_date="2023-01-15")


def test_the_speaker_is_boosted_but_what_another_said_of_them_is_still_found(stack):
    lines = [said("Teacher", "I play the cello."), said("Student", "I play the drums.")]
    stack.add(
        [*lines, said("Teacher", "Student keeps a tortoise as a pet."), *(said("Student", c) for c in CHORES)]
    )
    assert "drums" in top(stack, "What instrument does Student play?")
    assert "cello" in top(stack, "What instrument does Teacher play?")
    assert "tortoise" in top(stack, "What pet does Student keep?")


def test_a_bare_answer_is_found_through_its_question_even_when_runs_interleave(stack):
    stack.add("Which dentist do you go to?", run_id="one")
    stack.add(CHORES, run_id="two")
    stack.add("The one on the corner.", run_id="one")
    shares = {hit["memory"]: hit["explain"] for hit in stack.search("dentist", explain=True)}
    assert shares["The one on the corner."]["neighbours"] > 0
    assert not any("neighbours" in shares[chore] for chore in CHORES)


@pytest.mark.parametrize("query", ["what is the confirmation number", "where is my table booked"])
def test_a_plain_question_finds_what_only_the_assistant_said(stack, query):
    booked = "Done. Your table at Osteria Lupa is booked for 8pm, confirmation number 55821."
    stack.add(CHORES, run_id="chores")
    stack.add(["Find me something for Friday.", {"role": "assistant", "content": booked}], run_id="dinner")
    assert top(stack, query, threshold=0.5) == booked


def test_shares_add_up_to_the_score_and_a_signal_can_be_switched_off(stack):
    stack.add(CHORES)
    [hit] = stack.search("boiler", explain=True, top_k=1)
    assert sum(hit["explain"].values()) == pytest.approx(hit["score"])
    stack.configure("search", signals_off=["keywords"])
    assert hit["explain"].keys() - stack.search("boiler", explain=True)[0]["explain"].keys() == {"keywords"}


def test_near_duplicates_are_demoted_and_never_dropped(stack):
    for day in range(1, 7):
        stack.add("The nightly backup of the server finished.", timestamp=f"2024-01-0{day}")
    stack.add("The backup drive is kept in the safe.")
    hits = [hit["memory"] for hit in stack.search("nightly server backup")]
    assert ("safe" in hits[1], len(hits)) == (True, 7)
    assert "safe" in stack.search("nightly server backup", top_k=2)[1]["memory"]


def test_a_threshold_keeps_noise_out_even_with_one_memory(stack):
    stack.add("I am allergic to peanuts.")
    assert len(stack.search("which foods must I avoid", threshold=0.2)) == 1
    assert stack.search("when did the Roman empire fall", threshold=0.2) == []


def test_another_owners_data_never_changes_a_score(stack):
    stack.add(CHORES)
    before = stack.search("boiler service")
    stack.add([f"The boiler in room {number} leaks." for number in range(20)], user_id="other")
    assert stack.search("boiler service") == before


def test_the_shortlist_agrees_with_the_exact_scan_across_owners_gaps_and_filters(stack, monkeypatch):
    chance, words = random.Random(0), " ".join(CHORES).split()
    for user, run in (("me", "a"), ("me", "b"), ("other", "a"), ("me", "c")):
        lines = [f"{' '.join(chance.sample(words, 4))} {n}" for n in range(slot_blocks.BLOCK_SLOTS + 50)]
        stack.add(lines, user_id=user, run_id=run, agent_id="shared", metadata={"run": run})
    stack.call("DELETE", "/v1/memories", user_id="me", filters='{"run_id": ["a", "b"]}').ok()
    monkeypatch.setattr("memstow.recall.weighing._MEASURED_EACH", 2)
    monkeypatch.setattr("memstow.recall.weighing._MEASURED_BY_ROOT", 0)
    for purged in (False, True):
        if purged:
            stack.work()
        for filters in (
            {"user_id": "me"},
            {"agent_id": "shared"},
            {"agent_id": "shared", "metadata": {"run": "a"}},
        ):
            stack.configure("search", exact_up_to=10_000)
            exact = stack.search("boiler fern", filters, top_k=3)
            stack.configure("search", exact_up_to=0)
            assert stack.search("boiler fern", filters, top_k=3) == exact
            assert len(exact) == 3
            assert {(hit["user_id"], hit["run_id"]) for hit in exact} <= {("me", "c"), ("other", "a")}


def test_a_large_owner_with_no_vectors_yet_is_searched_by_keywords(stack):
    stack.add(CHORES)
    with psycopg.connect(stack.owner_dsn) as connection:
        connection.execute("UPDATE passages SET embedding = NULL")
        connection.execute("DELETE FROM slot_blocks WHERE field = %s", [int(slot_blocks.Field.SIGNS)])
    stack.configure("search", exact_up_to=0)
    assert top(stack, "boiler") == "The boiler was serviced."
