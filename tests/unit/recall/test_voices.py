"""One ranking for a user's words, an assistant's replies and documents."""

import json

import psycopg
import pytest

from memstow.ops.sweep import sweep
from memstow.passages import classifiers
from memstow.passages.standing.place_examples import PLACES
from memstow.recall.statement_examples import STATEMENTS

DIET = "I never eat meat or fish."
COMMAND = "To free the disk, run docker system prune --all and confirm."
ASIDE = (
    "I need a formula that sums a column in my spreadsheet only where the date falls in the current quarter. "
    "The sheet has about four thousand rows and several merged header cells. Oh, my tortoise is called Biscuit. "
    "The totals should update when rows are added, and blank cells must be ignored by the formula."
)
CHAT = [
    ("user", DIET),
    (
        "assistant",
        "For dinner, a good restaurant offers steak, seafood and a tasting menu. I recommend booking.",
    ),
    ("user", "My disk is full, what command can I run?"),
    ("assistant", COMMAND),
    ("user", ASIDE),
    ("assistant", "Use SUMIFS. Pets and names of animals are a different matter."),
    ("user", "What is a good dinner in general?"),
]


@pytest.fixture
def chat(stack):
    stack.add([{"role": role, "content": content} for role, content in CHAT], run_id="chat")
    return stack


def top(stack, query, *filters):
    return stack.search(query, *filters, explain=True)[0]


def test_each_kind_of_query_finds_its_kind_of_text(chat):
    chat.upload({"boiler.txt": b"The boiler's warranty lasts five years from the day of installation."})
    assert top(chat, "Suggest somewhere to eat dinner tonight")["memory"] == DIET
    assert top(chat, "what was that command you gave me for the disk")["memory"] == COMMAND
    assert top(chat, "how long is my boiler's warranty")["source"]["filename"] == "boiler.txt"
    assert top(chat, "dinner", {"user_id": "me", "role": "assistant"})["role"] == "assistant"
    aside = top(chat, "what is my pet's name")
    assert (aside["memory"], aside["explain"]["sentence"] > 0) == (ASIDE, True)


def test_passages_of_the_previous_release_stay_searchable_until_the_sweep_has_them_described(chat):
    queries = ("what is my pet's name", "Suggest somewhere to eat dinner tonight")
    described = [chat.search(query) for query in queries]
    with psycopg.connect(chat.owner_dsn) as connection:
        connection.execute("UPDATE passages SET sentences = NULL; DELETE FROM slot_blocks WHERE field = 2")
    assert top(chat, "docker system prune")["memory"] == COMMAND
    assert [chat.search(query) for query in queries] != described
    for _ in range(2):
        sweep(chat.runtime)
    chat.work()
    assert [chat.search(query) for query in queries] == described
    sweep(chat.runtime)
    assert chat.sql("SELECT status FROM jobs WHERE kind = 'describe'") == [("SUCCEEDED",)]


@pytest.mark.parametrize("examples", [STATEMENTS, PLACES], ids=lambda examples: examples.name)
def test_a_shipped_classifier_is_what_its_examples_train(embedder, examples):
    shipped = json.loads(classifiers.SHIPPED.read_bytes())[examples.name]
    trained = classifiers.train(embedder, examples)
    assert list(shipped) == trained.labels
    assert trained.weights.T.tolist() == [pytest.approx(weights, abs=0.02) for weights in shipped.values()]
