import pytest

MARCH, AUGUST = "2024-03-01T10:00:00Z", "2024-08-01T10:00:00Z"
OLD, NEW = "I live in Edinburgh", "I live in Manchester"
CHANGED = [
    ("what is the wifi password", "The wifi password is otter99.", "I changed the wifi password to heron42."),
    (
        "when is the review",
        "The design review is on Monday at 10.",
        "The design review has moved to Wednesday.",
    ),
    ("do I like sushi", "I love sushi.", "I don't like sushi anymore."),
    ("what is my shoe size", "My shoe size is 42.", "My shoe size is 43."),
    ("what is the code for locker 12", "The code for locker 12 is 4471.", "The code for locker 12 is 9902."),
    ("is the review in room 7", "The review is in room 7.", "The review has moved to room 11."),
    ("is my desk still in room 7", "My desk is in room 7.", "My desk is in room 11."),
    ("do I run iOS 16", "I run iOS 16 on my phone.", "I run iOS 17 on my phone."),
    ("door code", "The door code is 1234.", "The front door code is 8765."),
    ("my weight", "My current weight is 80 kg.", "My latest weight is 75 kg."),
    ("wifi password", "The wifi password is otter99.", "The new wi-fi password is heron42."),
    ("where does Anna live", "Anna lives in Lyon.", "Anna moved to Nantes."),
    (
        "how many postcards do I have",
        "Any tips for storing old paper? By the way, I have 17 postcards in my collection.",
        "I have 25 postcards in my collection. Could you suggest a film for tonight?",
    ),
]
UNCHANGED = [
    ("where do I live", OLD, "My sister lives in Manchester"),
    ("where do I live", OLD, "What's the weather like in Edinburgh?"),
    ("where do I live", OLD, "As I said, I live in Edinburgh."),
    ("where do I live", OLD, "I used to live in Manchester"),
    ("what am I allergic to", "I'm allergic to peanuts.", "I'm allergic to shellfish."),
    ("what languages do I speak", "I speak French.", "I also speak German."),
    ("what did I spend on coffee", "I spent $4 on coffee today.", "I spent $5.20 on coffee this morning."),
    ("what is the wifi password", "The wifi password is otter99.", "The laptop password is heron42."),
    ("what is my shoe size", "My shoe size is 42.", "My shirt size is 40."),
    ("password", "My laptop password is tulip42.", "My work password is maple77."),
    ("front door code", "Front door code is 1234", "Back door code is now 8765"),
    ("car insurance cost", "My car insurance costs 600 a year.", "My home insurance costs 300 a year."),
    (
        "when does my morning train leave",
        "My morning train leaves at 7:10.",
        "My evening train leaves at 18:40.",
    ),
    ("how old are my kids", "My daughter is 7.", "My son is 4."),
    ("how many queens are in hive 7", "Hive 7 has 2 queens.", "Hive 11 has 3 queens."),
    ("what is the code for locker 12", "The code for locker 12 is 4471.", "The code for locker 30 is 9902."),
    ("who rents flat 2b", "Flat 2B is rented by Ines.", "Flat 3A is now rented by Omar."),
]


def labels(stack, query, *filters, **fields):
    """Each result's text, in order, with the text of what outdates it."""

    def text_of(memory_id):
        return memory_id and stack.call("GET", f"/v1/memories/{memory_id}").ok()["memory"]

    return [(hit["memory"], text_of(hit["outdated_by"])) for hit in stack.search(query, *filters, **fields)]


def id_of(stack, text):
    return next(hit["id"] for hit in stack.search(text) if hit["memory"] == text)


@pytest.fixture
def moved(stack):
    # The later one is stored first, so only the timestamps tell.
    stack.add(NEW, timestamp=AUGUST, run_id="august")
    stack.add(OLD, timestamp=MARCH, run_id="march")
    return stack


def test_only_a_later_statement_on_the_same_thing_outdates(stack):
    for number, (query, earlier, later) in enumerate(CHANGED + UNCHANGED):
        user = f"user-{number}"
        stack.add(
            [{"content": earlier, "timestamp": MARCH}, {"content": later, "timestamp": AUGUST}], user_id=user
        )
        found = labels(stack, query, {"user_id": user})
        if number < len(CHANGED):
            assert found == [(later, None), (earlier, later)]
        else:
            assert dict(found) == {earlier: None, later: None}


def test_a_standing_fact_is_outdated_by_one_of_its_kind_in_other_words(stack):
    old, new = "I work at Siemens as a test engineer.", "I started a new job at Bosch this week."
    stack.add([{"content": old, "timestamp": MARCH}, {"content": new, "timestamp": AUGUST}])
    assert labels(stack, "where do I work") == [(new, None), (old, new)]


def test_the_update_comes_first_and_explain_says_why(moved):
    assert labels(moved, "where do I live now") == [(NEW, None), (OLD, NEW)]
    update, outdated = moved.search("Edinburgh", explain=True)
    assert (update["memory"], update["score"] > outdated["score"]) == (NEW, True)
    assert update["explain"]["current"] > 0
    assert sum(update["explain"].values()) == pytest.approx(update["score"])
    moved.configure("search", signals_off=["current"])
    assert labels(moved, "Edinburgh") == [(OLD, None), (NEW, None)]


def test_a_question_about_the_past_is_labelled_but_not_reordered(moved):
    assert labels(moved, "did I use to live in Edinburgh") == [(OLD, NEW), (NEW, None)]
    assert labels(moved, "did I use to live in Edinburgh", top_k=1) == [(OLD, NEW)]
    assert labels(moved, "where did I live in March", reference_date="2024-12-01")[0] == (OLD, NEW)


def test_the_update_comes_along_past_a_threshold_and_a_filter_leaves_the_label(moved):
    score = moved.search("Edinburgh")[1]["score"]
    assert labels(moved, "Edinburgh", threshold=score - 0.001) == [(NEW, None), (OLD, NEW)]
    assert labels(moved, "where do I live", {"user_id": "me", "run_id": "march"}) == [(OLD, NEW)]


def test_nothing_is_outdated_by_what_cannot_be_seen(moved):
    assert labels(moved, "where do I live", as_of="2024-05-01") == [(OLD, None)]
    moved.add("I live in Leeds", user_id="other", run_id="march")
    assert dict(labels(moved, "where do I live", {"run_id": "march"}))[OLD] == NEW
    moved.call("DELETE", f"/v1/memories/{id_of(moved, NEW)}").ok()
    assert dict(labels(moved, "where do I live", {"run_id": "march"}))[OLD] is None


def test_a_persons_mark_overrules_the_guess(moved):
    moved.call("PUT", f"/v1/memories/{id_of(moved, NEW)}", {"superseded": True}).ok()
    assert labels(moved, "where do I live") == [(OLD, None), (NEW, None)]
    moved.call("PUT", f"/v1/memories/{id_of(moved, NEW)}", {"superseded": False}).ok()
    moved.call("PUT", f"/v1/memories/{id_of(moved, OLD)}", {"superseded": False}).ok()
    assert dict(labels(moved, "where do I live")) == {OLD: None, NEW: None}


def test_saying_the_old_thing_again_makes_it_current(stack):
    for text in (OLD, NEW, OLD):
        stack.add(text)
    assert labels(stack, "where do I live") == [(OLD, None), (NEW, OLD)]


@pytest.mark.parametrize("run", [{}, {"run_id": "chat"}])
def test_cancel_it_belongs_to_the_appointment_that_it_answers(stack, run):
    dentist, ferry = (
        "I have a dentist appointment on Tuesday at three.",
        "I take the ferry to Mull on Saturday.",
    )
    lines = [ferry, "Have a good crossing.", dentist, "Shall I keep that in your calendar?", "Cancel it."]
    stack.add(
        [{"role": ("user", "assistant")[at % 2], "content": line} for at, line in enumerate(lines)], **run
    )
    assert labels(stack, "when is my dentist appointment")[:2] == [
        ("Cancel it.", None),
        (dentist, "Cancel it."),
    ]
    assert labels(stack, "when is my ferry")[0] == (ferry, None)
