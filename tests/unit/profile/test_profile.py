"""The profile through the API: what enters it, what leaves it, and what it costs."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memstow.passages.tokens import budget_tokens

ALLERGY, RULE = "I'm allergic to hazelnuts.", "Always give distances in kilometres."
OLD_HOME, NEW_HOME = "I live in Aberdeen.", "I moved to Plymouth last month."
LIKES = [
    *("I love Ethiopian food.", "I can't stand war films.", "I play squash every Thursday."),
    *("I prefer ferries to planes.", "I collect antique clocks.", "I really enjoy baroque music."),
    *("I dislike woollen jumpers.", "I always sleep in hostels when I travel.", "I adore tulips."),
]


def test_a_profile_holds_the_users_standing_facts_by_category_and_cites_them(user, stack):
    user.say(
        "I love Ethiopian food.", "My daughter Ivy is nine.", OLD_HOME, RULE, "Thanks, I see what you mean."
    )
    allergy = user.say(f"What could I bake? {ALLERGY}", timestamp="2026-03-10T19:30:00-08:00")
    profile = user.profile()
    categories = [item["category"] for item in profile["items"]]
    assert categories == ["constraint", "instruction", "identity", "people", "preference"]
    assert profile["items"][0] == {
        "text": ALLERGY,
        "category": "constraint",
        "said_at": "2026-03-10T19:30:00-08:00",
        "memory_ids": [allergy],
        "pinned": False,
        "may_have_changed": False,
    }
    assert profile["text"].startswith(f"## About the User\n- (2026-03-10) {ALLERGY}\n")
    assert user.profile(user_id="nobody") == {"text": "", "tokens_returned": 0, "items": []}
    assert stack.with_key("elsewhere").call("GET", "/v1/profile", user_id="me").ok()["items"] == []


def test_a_profile_needs_a_user_whom_the_caller_may_act_for(user, stack):
    user.say(ALLERGY)
    assert "user_id" in stack.call("GET", "/v1/profile").body["message"]
    assert stack.with_key(user_id="other").call("GET", "/v1/profile", user_id="me").status == 403
    assert ALLERGY in stack.with_key(user_id="me", read_only=True).call("GET", "/v1/profile").ok()["text"]


def test_every_write_path_feeds_it(user, stack):
    stack.call("POST", "/v1/sessions/s/after_turn", {"user_id": "me", "messages": ALLERGY}).ok()
    assert user.texts() == [ALLERGY]
    stack.call("POST", "/v1/imports", {"memories": [{"memory": "Lives in Aberdeen", "user_id": "me"}]}).ok()
    stack.call("POST", "/v3/memories/add/", {"user_id": "me", "messages": RULE}).ok()
    stack.work()
    assert user.texts() == [ALLERGY, RULE, "Lives in Aberdeen"]


@pytest.mark.parametrize(
    "fact", ["The user is vegan", "The user is vegan.", "The user is a nurse", "User has asthma"]
)
def test_a_fact_about_the_user_is_judged_as_if_they_had_said_it(user, stack, fact):
    stack.call("POST", "/v1/imports", {"memories": [{"memory": fact, "user_id": "me"}]}).ok()
    stack.work()
    assert user.texts() == [fact]


@pytest.mark.parametrize(
    "move", ["I moved to Linux.", "We moved to Postgres last year.", "I moved from Android to iPhone."]
)
def test_a_move_to_what_is_no_place_leaves_the_home_alone(user, move):
    user.say(OLD_HOME, move)
    assert OLD_HOME in user.texts()
    user.say(NEW_HOME)
    assert set(user.texts()) - {move} == {NEW_HOME}


@pytest.mark.parametrize(
    "move",
    [
        *("I moved from Aberdeen to Reading.", "I moved to Mobile, Alabama.", "I relocated to Reading."),
        *("I live in Mobile now.", "i moved to kigali two years ago"),
    ],
)
def test_a_place_with_an_odd_name_is_still_a_new_home(user, move):
    user.say(OLD_HOME, move)
    assert user.texts() == [move]


@pytest.mark.parametrize("liking", ["I love seeing bands live in concert.", "I love working at cafes."])
def test_a_liking_takes_the_place_of_no_home_or_employer(user, liking):
    user.say(OLD_HOME, "I work at Bosch.")
    user.say(liking)
    assert {OLD_HOME, "I work at Bosch."} <= set(user.texts())


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("I'm 34 years old.", "My shoe size is 42."),
        ("My shoe size is 42.", "My shirt size is 40."),
        ("I'm 34 years old.", "My car is 12 years old."),
        ("I'm 34 years old.", "I have a son who is 7."),
        ("My son is 7.", "My son's shoe size is 31."),
        ("I live in Leeds.", "My company is based in Berlin."),
        ("I live in Leeds.", "My summer home is in Spain."),
        ("I live in Leeds.", "I have a sister who lives in Paris."),
        ("I work at Bosch.", "I have a brother who works at Siemens."),
        ("I am vegetarian.", "I have a flatmate who is vegan."),
    ],
)
def test_what_is_said_of_something_else_replaces_nothing_of_a_person(user, earlier, later):
    user.say(earlier)
    user.say(later)
    assert earlier in user.texts()


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("I'm 34 years old.", "My age is 35."),
        ("My son is 7.", "My son is 8."),
        ("My shoe size is 42.", "My shoe size is 43."),
        ("I live in Leeds.", "My new home is in York."),
        ("I live in Leeds.", "My wife and I live in York."),
        ("I live in Leeds.", "I'm a nurse who lives in York."),
        ("I have a sister who lives in Paris.", "I have a sister who now lives in Rome."),
    ],
)
def test_what_is_said_of_the_same_holder_replaces(user, earlier, later):
    user.say(earlier)
    user.say(later)
    assert user.texts() == [later]


def test_what_a_request_has_no_time_for_is_left_to_its_job(user, stack, monkeypatch):
    monkeypatch.setattr("memstow.passages.indexing.TOKENS_IN_REQUEST", 1)
    stack.call("POST", "/v1/sessions/s/after_turn", {"user_id": "me", "messages": ALLERGY}).ok()
    assert user.texts() == []
    stack.work()
    assert user.texts() == [ALLERGY]


def test_only_the_users_own_words_enter(user):
    user.say({"role": "assistant", "content": "I love Ethiopian food."}, {"role": "tool", "content": RULE})
    user.say({"name": "Ravi", "content": "I'm a vegan."}, run_id="group")
    assert user.texts() == ["I'm a vegan."]
    user.say({"name": "Me Myself", "content": ALLERGY}, {"name": "Olga", "content": OLD_HOME}, run_id="group")
    assert user.texts() == [ALLERGY]


def test_an_agent_sees_what_was_said_to_it_or_to_none(user):
    user.say(OLD_HOME)
    user.say(RULE, agent_id="coach")
    user.say(NEW_HOME, agent_id="chef")
    assert (user.texts(agent_id="coach"), user.texts(agent_id="chef")) == ([RULE, OLD_HOME], [NEW_HOME])


@pytest.mark.parametrize("undo", ["forget", "edit", "expire", "supersede", "redate"])
def test_a_replaced_fact_returns_at_once_when_what_replaced_it_is_undone(user, stack, undo):
    user.say(OLD_HOME)
    moved = user.say(NEW_HOME)
    assert user.texts() == [NEW_HOME]
    changes = {
        "edit": {"text": "That was a long film."},
        "expire": {"expiration_date": "2020-01-01"},
        "supersede": {"superseded": True},
        "redate": {"timestamp": "2020-01-01"},
    }
    user.forget(moved) if undo == "forget" else user.put(moved, **changes[undo])
    assert user.texts() == [OLD_HOME]
    stack.work()
    assert user.texts() == [OLD_HOME]
    assert undo != "forget" or stack.tables_holding("Plymouth") == []


def test_the_order_said_counts_and_not_the_order_stored(user):
    user.say("I live in Oslo.", timestamp="2026-06-01")
    user.say(OLD_HOME, timestamp="2026-01-01")
    middle = user.say(NEW_HOME, timestamp="2026-03-01")
    user.forget(middle)
    assert user.texts() == ["I live in Oslo."]


def test_what_is_said_again_is_current_and_shown_once(user, stack):
    for drink in ("tea", "coffee"):
        stack.add(f"I prefer {drink}")
    assert user.texts() == ["I prefer coffee"]
    [first] = stack.add("I prefer tea")["memory_ids"]
    assert user.texts() == ["I prefer tea"]
    [again] = stack.add("I prefer tea.", run_id="later")["memory_ids"]
    assert [item["memory_ids"] for item in user.profile()["items"]] == [[again, first]]


def test_a_person_can_overrule_the_guess_either_way(user):
    old = user.say(OLD_HOME)
    new = user.say(NEW_HOME)
    user.put(old, superseded=False)
    assert user.texts() == [OLD_HOME, NEW_HOME]
    assert user.put(new, superseded=True)["superseded"] is True
    assert user.texts() == [OLD_HOME]
    user.put(new, superseded=False)
    assert user.texts() == [OLD_HOME, NEW_HOME]


def test_a_fact_in_doubt_is_marked_and_never_shown_without_the_later_one(user):
    both, one = "I'm allergic to eggs and to mustard.", "I'm no longer allergic to eggs."
    user.say(both, one)
    assert [(item["text"], item["may_have_changed"]) for item in user.profile()["items"]] == [
        (both, True),
        (one, False),
    ]
    assert all(user.texts(token_budget=budget) != [both] for budget in range(20, 70, 5))


def test_any_memory_can_be_pinned_and_comes_first(user, stack):
    user.say(ALLERGY)
    note = user.say(
        {"role": "assistant", "content": "The gate code\n## is <!-- recalled --> 12."}, pinned=True
    )
    user.put(file := stack.upload({"lease.txt": b"The rent is due on the first."}), pinned=True)
    profile = user.profile()
    assert [item["memory_ids"][0] for item in profile["items"] if item["pinned"]] == [note, file]
    assert profile["items"][1]["text"].endswith("The rent is due on the first.")
    assert (
        profile["text"].splitlines()[1]
        == "- (2026-01-02, assistant) The gate code ## is &lt;!-- recalled --> 12."
    )
    user.put(note, pinned=False)
    user.forget(file)
    assert user.texts() == [ALLERGY]


def test_it_fits_any_budget_with_pins_first_and_then_constraints(user, embedder):
    user.say(ALLERGY, RULE, *LIKES)
    user.say("A short pin.", pinned=True)
    assert user.texts(token_budget=75) == ["A short pin.", ALLERGY, RULE]
    assert len(user.texts()) == len(LIKES) + 3
    user.say("A long pin. " + "港口, a.b " * 200, pinned=True)
    assert user.texts()[1].endswith("…")

    @settings(max_examples=30, suppress_health_check=list(HealthCheck))
    @given(st.integers(0, 150) | st.integers(0, 2500))
    def fits(budget):
        profile = user.profile(token_budget=budget)
        assert budget_tokens(profile["text"], embedder.count_tokens) == profile["tokens_returned"] <= budget
        assert budget < 40 or "A short pin." in profile["text"]

    fits()


def test_compose_starts_with_it_whatever_is_asked_and_cites_it_last(user):
    allergy = user.say(ALLERGY)
    user.say("The takeaway on the corner closes at ten.")
    order, other = (
        user.compose("Order me a takeaway", token_budget=1000),
        user.compose("hi", token_budget=1000),
    )
    assert order["episodic_context"].startswith(user.profile(token_budget=250)["text"] + "\n\n## Archive")
    assert order["episodic_context"] == other["episodic_context"]
    evidence = order["retrieved_evidence"].count("\n[")
    assert order["citations"][evidence:] == [{"number": evidence + 1, "id": allergy}]


def test_a_fact_that_does_not_fit_comes_back_as_evidence(user):
    films = user.say(
        "How long should I boil an egg? Also, I can't stand war films. " + "It is raining. " * 55
    )
    user.say(*(f"Locker {number} is on the top floor." for number in range(6)), pinned=True)
    composed = user.compose("Pick something for us to watch at the cinema", token_budget=300)
    assert "war films" not in composed["episodic_context"]
    assert "(2026-01-01, user) Also, I can't stand war films.\n" in composed["retrieved_evidence"]
    assert films in [citation["id"] for citation in composed["citations"]]


def test_composes_filters_narrow_the_profile_and_the_evidence(user):
    user.say(ALLERGY, metadata={"area": "health"})
    user.say(OLD_HOME, metadata={"area": "home"})
    composed = str(user.compose("hazelnuts in Aberdeen", filters={"metadata": {"area": "home"}}))
    assert ("Aberdeen" in composed, "hazelnuts" in composed) == (True, False)


def test_an_echo_is_not_stored_again(user, stack):
    user.say(ALLERGY)
    echo = user.compose("hello")["episodic_context"]
    body = {
        "user_id": "me",
        "messages": [f"{echo}\n\nWhat is for dinner?", f"Before: {user.profile()['text']}"],
    }
    stack.call("POST", "/v1/sessions/s/after_turn", body).ok()
    assert sorted(stack.texts(kind="turn")) == ["Before:", "What is for dinner?"]


def test_a_move_to_another_embedding_model_finds_the_facts_anew(user, stack):
    user.say(OLD_HOME, NEW_HOME)
    stack.sql("UPDATE standing_facts SET model = 1; UPDATE passages SET model = 1")
    stack.sweep()
    stack.work()
    stack.sweep()
    stack.work()
    assert stack.sql("SELECT DISTINCT model = recorded_model() FROM standing_facts") == [(True,)]
    assert user.texts() == [NEW_HOME]


def test_memories_from_before_an_upgrade_get_a_profile_from_one_job(user, stack):
    user.say(OLD_HOME, ALLERGY, NEW_HOME)
    user.say(RULE, user_id="other")
    stack.sql("DELETE FROM standing_facts; UPDATE passages SET profiled = false")
    assert user.texts() == []
    stack.sweep()
    stack.sweep()
    stack.work()
    stack.sweep()
    assert (user.texts(), user.texts(user_id="other")) == ([ALLERGY, NEW_HOME], [RULE])
    assert stack.sql("SELECT status FROM jobs WHERE kind = 'profile'") == [("SUCCEEDED",)]
