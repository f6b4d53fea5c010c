"""Facts that leave their subject out, as models and imports write them."""

import pytest

from memstow.passages.standing.gists import gist_of
from memstow.passages.standing.third_person import in_first_person


@pytest.mark.parametrize(
    ("fact", "spoken"),
    [
        ("Suffers from asthma", "I suffer from asthma"),
        ("Teaches chemistry", "I teach chemistry"),
        ("Usually commutes by tram", "I usually commute by tram"),
        ("Goes climbing every week", "I go climbing every week"),
        ("Watches are expensive", None),
        ("Runs of the nightly build fail", None),
    ],
)
def test_an_opening_verb_is_the_users_unless_it_is_a_noun(fact, spoken):
    assert in_first_person(fact, []) == spoken


@pytest.mark.parametrize(
    "subject", ["Emily", "Kelly", "Carly", "Kimberly", "Sally", "Charly", "Billy", "molly", "Italy", "Family"]
)
@pytest.mark.parametrize("rest", ["is allergic to peanuts", "lives in Lima", "no longer drinks coffee"])
def test_a_name_that_ends_like_an_adverb_is_somebody_else(subject, rest):
    assert in_first_person(f"{subject} {rest}", []) is None
    assert in_first_person(f"{subject} {rest}", [subject]).startswith("I ")


@pytest.mark.parametrize(
    "adverb",
    ["Currently", "Rarely", "Really", "Only", "Regularly", "Mainly", "Strongly", "Routinely", "Utterly"],
)
def test_an_adverb_may_come_before_the_opening_verb(adverb):
    assert in_first_person(f"{adverb} prefers trains", []) == f"I {adverb.lower()} prefer trains"


def test_any_adverb_may_follow_the_user():
    assert in_first_person("User weirdly prefers trains", []) == "I weirdly prefer trains"


@pytest.mark.parametrize("opening", ["Luckily", "Turns out"])
def test_a_name_after_an_opening_word_is_no_adverb(opening):
    assert not gist_of(f"{opening} Emily is not allergic to nuts", "constraint").marks_change
    assert gist_of(f"{opening} I am weirdly not allergic to nuts", "constraint").marks_change


def test_another_persons_cure_is_not_the_users():
    assert not gist_of("Emily is not allergic to nuts", "constraint").marks_change
    assert gist_of("Luckily, I am not allergic to nuts", "constraint").marks_change
