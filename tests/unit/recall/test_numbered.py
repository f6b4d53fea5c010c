import pytest

from memstow.passages.terms import analyse, query_words
from memstow.recall.numbered import numbered_things

LOOKALIKES = [
    ("Hive {n} has {m} queens. It stands by the gate.", "how many queens are in hive {n}"),
    ("Invoice 44{n} was paid, {m} euros.", "how much was invoice 44{n}"),
    ("Order #{n} was for {m} chairs.", "what was order number {n} for"),
    ("Flight BA24{n} leaves from gate {m}.", "where does ba24{n} leave from"),
    ("PROJ-1{n} is due in {m} days.", "when is proj-1{n} due"),
    ("Invoice №44{n} is for {m} euros.", "how much is invoice №44{n}"),
    ("Straße {n} has {m} flats.", "how many flats has Straße {n}"),
    ("Invoice 44{n} is for {m} euros.", "invoice 44{n} status"),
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
    ("lines", "queries"),
    [
        (
            ["Invoice 4400 is unpaid.", "Invoice 4401 is paid."],
            ["invoice 4400 details", "is the 4400 invoice paid", "is any invoice unpaid"],
        ),
        (["Invoice 4400 is paid.", "Invoice 4401 is paid."], ["which invoices are paid"]),
        (
            ["Locker 12 has the code 4471.", "Locker 30 now has the code 9902."],
            ["locker 12 access code", "what code locker 12 uses", "codes for lockers 12 and 30"],
        ),
    ],
)
def test_two_of_a_kind_stay_apart_however_the_query_is_worded(stack, lines, queries):
    for line in lines:
        stack.add([line])
    for query in queries:
        assert [hit["outdated_by"] for hit in stack.search(query)] == [None, None], query


@pytest.mark.parametrize(
    ("earlier", "later", "query"),
    [
        ("Production runs on v2.3.", "v2.4 now runs in production.", "does production run on v2.3"),
        ("My office is room 7.", "Room 11 is my office now.", "is my office room 7"),
        ("My phone is a Pixel 7.", "My Pixel 9 is my phone now.", "is my phone a Pixel 9"),
        ("Version 2 is live.", "Version 3 is live.", "which version is live"),
    ],
)
def test_a_number_that_is_a_value_is_outdated_by_the_next(stack, earlier, later, query):
    for line in (earlier, later):
        stack.add([line])
    first, second = stack.search(query)
    assert (first["memory"], second["outdated_by"]) == (later, first["id"])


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
    ("text", "word"), [("Счёт №131", "131"), ("Счёт№131", "131"), ("Acme™ glue", "acme"), ("Relay℠", "relay")]
)
def test_a_word_is_found_without_the_sign_that_is_joined_to_it(text, word):
    [asked] = query_words(word, [])
    assert not asked.terms.isdisjoint(analyse(text).counts)


def test_a_sign_leaves_the_terms_that_earlier_releases_stored():
    assert analyse("X-200tm").counts < analyse("X-200™").counts
    assert analyse("产品tm很好").counts == analyse("产品™很好").counts


def test_a_part_of_an_identifier_is_not_one():
    words = query_words("is v10.2.1 on ba2490", [])
    assert {word.text for word in words if word.is_identifier} == {"v10.2.1", "ba2490"}
