import pytest

from memstow.passages.terms import analyse, query_words
from memstow.recall.numbered import numbered_things

LOOKALIKES = [
    ("Hive {n} has {m} queens. It stands by the gate.", "how many queens are in hive {n}"),
    ("Invoice 44{n} was paid, {m} euros.", "how much was invoice 44{n}"),
    ("Order #{n} was for {m} chairs.", "what was order number {n} for"),
    ("Flight BA24{n} leaves from gate {m}.", "where does ba24{n} leave from"),
    ("PROJ-1{n} is due in {m} days.", "when is proj-1{n} due"),
    ("Счёт №1{n} оплачен, {m} евро.", "сколько стоил счёт 1{n}"),
    ("Счёт 1{n} оплачен, {m} евро.", "сколько стоил счёт №1{n}"),
]


@pytest.mark.parametrize(("line", "query"), LOOKALIKES)
def test_the_thing_whose_number_is_asked_for_comes_first_and_none_outdates_another(stack, line, query):
    lines = {n: line.format(n=n, m=3 * n) for n in range(10, 20)}
    stack.add(list(lines.values()), run_id="one")
    for n, wanted in lines.items():
        hits = stack.search(query.format(n=n))
        assert hits[0]["memory"] == wanted
        assert not any(hit["outdated_by"] for hit in hits)


@pytest.mark.parametrize(
    ("query", "things"),
    [
        ("Is Room 7B free, or gate no. 12?", [("room", ["room", "7b"]), ("gate", ["gate", "12"])]),
        ("what did v2.3.1 fix", [("v", [])]),
        ("who bought 3 apples", []),
        ("when did I run 3.5 km", []),
        ("what happened in 2019, and on March 3", []),
        ("did sales rise 20%", []),
    ],
)
def test_an_amount_or_a_date_numbers_nothing(query, things):
    found = numbered_things(query, ["english"])
    assert [(thing.kind, [word.text for word in thing.words]) for thing in found] == things


@pytest.mark.parametrize(
    ("text", "word"), [("Счёт №131", "131"), ("Acme™ glue", "acme"), ("Relay℠", "relay")]
)
def test_a_word_is_found_without_the_sign_that_is_joined_to_it(text, word):
    [asked] = query_words(word, [])
    assert not asked.terms.isdisjoint(analyse(text).counts)
