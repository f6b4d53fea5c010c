"""Which moves are to no new home. None of these names is among the examples."""

import pytest

from memstow.passages.standing.moves import are_other_moves

OF_HOME = [
    *(
        "I moved to Kew",
        "I moved to Woking last May",
        "i moved to mobile, alabama",
        "I moved to study in Berlin",
    ),
    *("I moved to Reading in Berkshire", "I moved to Linux and then moved to Berlin", "I live in Reading"),
    *("I moved to Linux and I live in Berlin now", "I moved from Leeds to Reading"),
]
OTHERS = [
    *("I moved to Linux at home", "I moved to Debian-based Linux", "I moved to Linux in March 2024"),
    *("I moved to Linux from Windows", "We moved to Postgres two years ago", "I moved to Firefox, I think"),
]


def test_a_move_is_of_home_if_any_of_its_names_is_a_place(embedder):
    clauses = OF_HOME + OTHERS
    judged = dict(zip(clauses, are_other_moves(embedder, clauses), strict=True))
    assert [clause for clause, is_other in judged.items() if is_other] == OTHERS


@pytest.mark.parametrize(
    "name", ["a1/" * 600, "really " * 280, "x to " * 400], ids=["word", "adverbs", "ends"]
)
def test_a_long_name_is_read_without_trying_every_way_to_split_it(embedder, name):
    assert are_other_moves(embedder, [f"I moved from {name} and I live in Graz"]) == [False]
