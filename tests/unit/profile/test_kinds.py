"""A fact hides an earlier one of its kind, so a remark that gives no value must have no kind."""

import pytest

from memstow.passages.standing.kinds import kinds_of

# For a fact: what gives it anew, and what only sounds as if it did.
CASES = {
    "I live in Leeds": (
        [
            "i moved to york",
            "i live in beijing",
            "I'm now based in Berlin",
            "I've been living in Paris",
            "I'm a vet living in Hull",
        ],
        [
            *(
                "I live in fear of spiders",
                "I live near Roundhay Park",
                "I moved to marketing",
                "My home is cold",
            ),
            *(
                "We moved to Kubernetes at work",
                "I manage a team based in Pune",
                "I have family living in Peru",
            ),
        ],
    ),
    "I work at Bosch": (
        [
            "i work at google now",
            "I work at a hospital",
            "I work at 3M",
            "I work at Home Depot",
            "I started working for the NHS",
        ],
        [
            *("I work at a standing desk", "I work at my kitchen table", "I work for eight hours a day"),
            *(
                "I work at least ten hours",
                "I work for fun",
                "I'm working at the moment",
                "I'm working for another hour",
                "I'm working for a while",
                "I start work at 9am",
                "I have a retired greyhound",
                "I have two cousins working at Google",
            ),
        ],
    ),
    "I work as a nurse": (["My job is now a vet's assistant"], ["I work as fast as I can", "My job is hard"]),
    "I'm married": (["I'm engaged", "I got divorced"], ["I am engaged in research", "I'm married to my job"]),
    "My name is Ines": (["my name is ana", "My name is Inês Costa"], ["My name is hard to spell"]),
    "Call me Nessa": (["call me ness from now on"], ["Call me when you are done", "Call me tomorrow"]),
    "I drive a Golf": (
        ["My car is a Fiat 500", "I drive a van"],
        ["My car is red", "My car is in the shop", "I drive a lot for work", "I drive an hour to work"],
    ),
    "My laptop is a ThinkPad": (
        ["My new laptop is an iBook"],
        ["My laptop is really slow", "My laptop is 5 years old"],
    ),
    "My doctor is Dr Patel": (["my doctor is dr jones"], ["My doctor is on holiday"]),
    "My email is a@b.org": (["My email is now c@d.org"], ["My email is full of spam"]),
    "My rent is 900": (
        ["My rent is now about £1,100", "My rent is nine hundred"],
        ["My rent is due on the 1st", "My rent is 3 days late"],
    ),
    "My budget is 500": (
        ["My budget is under 300 euros", "My budget is down to $300"],
        ["My budget is pretty tight", f"My budget is {'only ' * 60}tight"],
    ),
    "My favourite film is Alien": (
        ["My favourite film is On the Waterfront", "my favourite film is heat"],
        ["My favourite film is on Netflix"],
    ),
}


@pytest.mark.parametrize("fact", CASES)
def test_only_a_new_value_is_of_a_facts_kind(fact):
    changes, remarks = CASES[fact]
    kinds = kinds_of(fact, "identity")
    assert [clause for clause in changes + remarks if kinds & kinds_of(clause, "identity")] == changes
