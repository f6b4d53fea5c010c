from datetime import date

import pytest

from memstow.recall.questions import read_question

TODAY = {"reference_date": "2024-06-12T09:00:00Z"}
TAXES, FERN = "I need to file my tax return before the deadline.", "My fern has brown tips on its leaves."


@pytest.fixture
def talks(stack):
    for day, line in (
        ("01", "Yesterday we talked about things, and discussed the last one."),
        ("10", FERN),
        ("11", TAXES),
    ):
        messages = [
            line,
            {"role": "assistant", "content": f"Here is some general advice, number {day}."},
            "Thanks, bye!",
        ]
        stack.add(messages, run_id=day, timestamp=f"2024-06-{day}T20:00:00Z")
    return stack


def test_a_question_with_no_subject_is_answered_by_when(talks):
    for query, first in (
        ("What did we talk about yesterday?", TAXES),
        ("what was the last thing we discussed", TAXES),
        ("What did I tell you on Monday?", FERN),
        ("what did we discuss two days ago", FERN),
    ):
        assert talks.search(query, **TODAY)[0]["memory"] == first
    assert talks.search("What was the first thing I said?", **TODAY)[0]["run_id"] == "01"
    assert {
        hit["run_id"] for hit in talks.search("what did we discuss yesterday", threshold=0.5, **TODAY)
    } == {"11"}
    assert talks.search("what did we discuss last year", threshold=0.5, **TODAY) == []
    assert (
        talks.search("the last thing we discussed", reference_date="2024-06-10T23:00:00Z")[0]["memory"]
        == FERN
    )


def test_a_question_that_spans_time_gets_hits_from_across_it(stack):
    plot = ["ending", "villain", "opening", "narrator", "pacing", "setting", "cover", "sequel"]
    stack.add(
        [f"I mentioned the book Dune, and its {part} impressed me." for part in plot],
        run_id="may",
        timestamp="2024-05-01",
    )
    stack.add("I started the book Middlemarch.", run_id="january", timestamp="2024-01-01")
    stack.add("I finished reading the book Beloved.", run_id="march", timestamp="2024-03-01")
    assert {hit["run_id"] for hit in stack.search("all the books I mentioned", top_k=5)} == {
        "january",
        "march",
        "may",
    }
    assert stack.search("what was the first book I mentioned")[0]["run_id"] == "january"


@pytest.mark.parametrize("query", ["When is the last boat?", "When was the last boat I could take?"])
def test_last_lifts_no_later_line_on_another_subject(stack, query):
    ferry = "The last ferry to the island leaves at 21:15."
    stack.add(ferry, run_id="trip", timestamp="2024-05-01")
    stack.add("I am allergic to peanuts", run_id="food", timestamp="2024-06-01")
    assert stack.search(query)[0]["memory"] == ferry


@pytest.mark.parametrize(
    ("query", "end"),
    [
        ("when is the last train", None),
        ("what does the last chapter cover", None),
        ("what was the last train", "latest"),
        ("the last book I mentioned", "latest"),
        ("the last message", "latest"),
        ("One more question.\nWhat was the last book I mentioned about?", "latest"),
        ("my last dentist appointment", "latest"),
    ],
)
def test_last_is_an_end_only_in_a_question_that_looks_back(query, end):
    assert read_question(query, [], [], date(2024, 6, 12)).end == end


@pytest.mark.parametrize(
    ("query", "about_the_past"),
    [
        ("where did I use to live", True),
        ("what was my previous job", True),
        ("where did I work before Bosch", True),
        ("when did I move", True),
        ("where do I live", False),
        ("when is the first session", False),
        ("what is used to store the keys", False),
        ("how many pages did I read", False),
    ],
)
def test_a_question_about_the_past_is_told_by_its_words(query, about_the_past):
    assert read_question(query, [], [], date(2024, 6, 12)).about_the_past == about_the_past
