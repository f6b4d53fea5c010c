"""Which sentences are standing facts, and which replace which. None of these is among the training examples."""

from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.profile_fit import read_examples
from memstow.orm.statements import Statement
from memstow.passages.standing.classifier import STANDING, shipped_weights
from memstow.passages.standing.clauses import clauses_of, core_of
from memstow.passages.standing.finding import standing_in
from memstow.standing import effect_of


@pytest.fixture
def found(embedder):
    def find(text, **fields):
        fields = {"role": "user", "user_id": "ada", "created_at": datetime.now(UTC)} | fields
        memory = Statement(raw_memory=text, **fields)
        return standing_in(embedder, [memory], {})[memory.memory_id]

    return find


@pytest.mark.parametrize(
    ("text", "category"),
    [
        ("I work as a dental hygienist.", "identity"),
        ("i live in tromsø", "identity"),
        ("I’m a civil engineer.", "identity"),
        ("Our dog Waffles is a three-year-old corgi.", "people"),
        ("My husband's name is Emeka.", "people"),
        ("Shellfish gives me hives.", "constraint"),
        ("No walnuts please, I'm allergic.", "constraint"),
        ("By the way, I keep halal.", "constraint"),
        ("I can't spend more than 40 pounds a week on groceries.", "constraint"),
        ("Remember that I have Crohn's disease.", "constraint"),
        ('My favourite novel is "The Master and Margarita".', "preference"),
        ("I love cheese but I hate blue cheese.", "preference"),
        ("Never reply with more than three sentences.", "instruction"),
        ("If I ask for a recipe, always give weights in grams.", "instruction"),
        ("From now on, answer in Dutch.", "instruction"),
    ],
)
def test_a_standing_fact_is_kept_word_for_word(found, text, category):
    assert [(fact.text, fact.gist.category) for fact in found(text)] == [(text, category)]


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        ("I'm coeliac, can you find me a bakery?", ["I'm coeliac"]),
        ("What can I cook, given that I'm vegetarian?", ["I'm vegetarian"]),
        ("I live in Bath and I'm allergic to mould.", ["I live in Bath", "I'm allergic to mould."]),
        ("hey. i have two sons. whats a good board game", ["i have two sons."]),
        ("I'm diabetic. Proofread this:\nI live in Rome.", ["I'm diabetic."]),
        ("About me:\n- I'm a pharmacist\n- I hate cruises", ["- I'm a pharmacist", "- I hate cruises"]),
        ("Could you always answer in Dutch?", ["Could you always answer in Dutch"]),
        ("Unfortunately I'm allergic to cats.", ["Unfortunately I'm allergic to cats."]),
        ("Note: I'm allergic to celery.", ["Note: I'm allergic to celery."]),
        ("I got a text today. I'm allergic to celery.\n\nAny ideas?", ["I'm allergic to celery."]),
    ],
)
def test_a_fact_said_in_passing_is_cut_out(found, text, facts):
    assert [fact.text for fact in found(text)] == facts


@pytest.mark.parametrize(
    "text",
    [
        *(
            "Am I allergic to peanuts?",
            "do i live in Leeds",
            "I'm vegan?",
            "Should I tell them that I'm vegan?",
        ),
        *("If I were vegan, I would eat lentils.", "Imagine this. I live on Mars. I have three wives."),
        *("Let's say I'm allergic to fish.", "I wish I lived in Rome.", "Pretend I'm a doctor."),
        *('My friend said "I am allergic to cats. I hate them."', "She said, I live in Paris."),
        *("Translate into German: I live in Berlin.", "> I am a vegan.", "```\nI live in Rome.\n```"),
        *(
            "Here is the email from Tom.\n\nI am allergic to nuts.",
            "Dear Ms Lee,\nI am a nurse.",
            "Bob: I am a vegan.",
        ),
        *("I am a pilot. I live in Oslo. Can you proofread that?", "I'm a billionaire. Just kidding."),
        *("Write a diary entry for a pirate. I live on a ship, he begins.", "Tom is allergic to peanuts."),
        *("I love that!", "I had a burger for lunch.", "I'm not sure about my dog's food.", "Make it rhyme."),
        *("Thanks, I always learn something here.", "I'm looking for a vegan cookbook for a friend."),
        *("I'm working at my desk right now.", "I'm working for another hour.", "I'm working at the moment."),
        *("I've been working for hours.", "I'm working at the library this afternoon."),
        "## About the User\n- (2026-01-01) I'm vegan.\n<!-- recalled -->",
    ],
)
def test_what_the_user_does_not_assert_of_themselves_is_left_out(found, text):
    assert [fact.text for fact in found(text)] == []


@pytest.mark.parametrize(
    ("text", "categories"),
    [
        ("The user is allergic to peanuts.", ["constraint"]),
        ("Prefers aisle seats", ["preference"]),
        ("Ada works at a shipyard.", ["identity"]),
        ("User's sister lives in Lima.", ["people"]),
        ("Grace is allergic to peanuts.", []),
        ("User asked about the weather.", []),
    ],
)
def test_a_fact_about_the_user_in_the_third_person_counts(found, text, categories):
    assert [fact.gist.category for fact in found(text, role=None)] == categories


@pytest.mark.parametrize(
    ("earlier", "later", "effect"),
    [
        ("I have a double espresso every day.", "I have given up caffeine.", "replaces"),
        ("I love a pint of beer on Fridays.", "I quit drinking.", "replaces"),
        ("I work at Nokia.", "I started a new job at Ericsson.", "replaces"),
        ("I work at Nokia.", "I quit my job.", "replaces"),
        ("I work at Nokia.", "I'm working at Siemens now.", "replaces"),
        ("I work at Nokia.", "I am currently working for the NHS.", "replaces"),
        ("I work at Nokia.", "I'm working remotely for a Canadian startup now.", "replaces"),
        ("I have a daughter called Emily.", "I have a daughter called Molly.", None),
        ("i have a sister called kelly", "i have a sister called sally", None),
        ("I have a daughter called Anne.", "I have a daughter called Ann.", None),
        ("I love C++.", "I love C#.", None),
        ("I love C++.", "I hate C now.", "may_replace"),
        ("I love C++.", "I hate C++ now.", "replaces"),
        ("I love programming in Go.", "I love programming.", None),
        ("I take vitamin A every day.", "i take vitamin d every day", None),
        ("I take vitamin D every day.", "i take vitamin d every day", "repeats"),
        ("I take vitamin A every day.", "I stopped taking vitamin D.", "may_replace"),
        ("My blood type is B+.", "My blood type is B-.", None),
        ("I prefer tea to coffee.", "I prefer coffee to tea.", "replaces"),
        ("I prefer tea to coffee.", "I much prefer tea over coffee.", "repeats"),
        ("Always translate from French to English.", "Always translate from English to French.", None),
        ("I love Italy.", "I hate Italy now.", "replaces"),
        ("I'm allergic to jelly.", "I'm no longer allergic to jelly.", "replaces"),
        ("I love Monopoly.", "I absolutely love Monopoly.", "repeats"),
        ("I love sushi.", "I actually hate sushi now.", "replaces"),
        ("I'm a teacher.", "I'm a nurse now.", "replaces"),
        ("I'm vegetarian.", "I'm no longer vegetarian.", "replaces"),
        ("I'm vegan.", "I'm pescatarian these days.", "replaces"),
        ("I love sushi.", "I hate sushi now.", "replaces"),
        ("I play the oboe.", "I don't play the oboe anymore.", "replaces"),
        ("My favourite colour is red.", "My favourite colour is teal.", "replaces"),
        ("My budget is 300 a month.", "My budget is now 450 a month.", "replaces"),
        ("Always cite in MLA.", "From now on, cite in Harvard style.", "replaces"),
        ("I have a cat called Tofu.", "My cat Tofu died last week.", "replaces"),
        ("My brother lives in Riga.", "My brother moved to Malmö.", "replaces"),
        ("I can't wake up without a cappuccino.", "I have given up caffeine.", "replaces"),
        ("I live in Hull.", "I used to live in Leeds but now I live in York.", "replaces"),
        ("I'm allergic to figs and to kiwi.", "I'm no longer allergic to figs.", "may_replace"),
        ("I love steak.", "I went vegan last year.", "may_replace"),
        ("I love coffee.", "I used to hate coffee.", "may_replace"),
        ("I'm allergic to figs.", "I'm no longer allergic to figs.", "replaces"),
        ("I'm allergic to figs.", "I love figs.", "may_replace"),
        ("I live in Bath and work as a vet.", "I moved to Derby.", "may_replace"),
        ("I'm allergic to figs.", "I'm allergic to plums.", None),
        ("I'm allergic to figs.", "I gave up figs.", None),
        ("I'm allergic to figs.", "I'm no longer allergic to plums.", None),
        ("I love coffee.", "I can't drink coffee after 4pm.", None),
        ("My sister lives in Paris.", "My other sister lives in Rome.", None),
        ("I work at Nokia.", "I work for myself on Fridays.", None),
        ("My parents live in Cork.", "My parents have moved to Galway.", "replaces"),
        ("My sister lives in Lyon.", "My sister recently moved to Nice.", "replaces"),
        ("My sister lives in Lyon.", "My sister-in-law lives in Nice.", None),
        ("I'm vegetarian.", "I'm not vegan.", None),
        ("I prefer tea.", "I prefer tea without milk.", None),
        ("I'm allergic to figs.", "I'm not allergic to figs anymore.", "replaces"),
        ("I have a peanut allergy.", "I have outgrown my peanut allergy.", "replaces"),
        ("My son is allergic to eggs.", "My son is no longer allergic to eggs.", "replaces"),
        ("I love reggae.", "I love ska.", None),
        ("I love playing football.", "I love watching football.", None),
        ("I play tennis every week.", "I gave up tennis.", "replaces"),
        ("I love playing football.", "I stopped watching football.", "may_replace"),
        ("I love watching football.", "I stopped playing football.", "may_replace"),
        ("I love chess.", "I love playing chess.", "repeats"),
        ("I love tennis.", "I stopped playing tennis.", "replaces"),
        ("I love horror movies.", "I hate watching horror movies.", "replaces"),
        ("I love watching horror movies.", "I hate horror movies.", "replaces"),
        ("I love playing chess.", "I hate playing chess.", "replaces"),
        ("I live in Bath.", "I hastily moved to Graz.", "replaces"),
        ("I'm allergic to figs.", "I am weirdly no longer allergic to figs.", "replaces"),
        ("I always run before breakfast.", "I always run after breakfast.", None),
        ("I have a daughter called carly.", "I have a daughter called kimberly.", None),
        ("I live in Bath.", "My brother lives in Riga.", None),
        ("I live in Bath.", "I live in a bungalow.", None),
        ("I live in Bath.", "I no longer live in Derby.", None),
        ("I'm vegan.", "My wife is vegetarian.", None),
        ("I have a cat called Tofu.", "I have a dog called Bean.", None),
        ("I prefer aisle seats.", "I prefer dark chocolate.", None),
        ("My favourite colour is red.", "My favourite band is Muse.", None),
        ("Always cite in MLA when I ask about essays.", "Always cite in IEEE when I ask about papers.", None),
    ],
)
def test_a_later_statement_replaces_only_its_own_kind(found, earlier, later, effect):
    [old], [new] = found(earlier), found(later)
    assert effect_of(new.gist, old.gist, float(old.vector @ new.vector)) == effect


@pytest.mark.parametrize(
    "later",
    [
        "I have not outgrown my nut allergy.",
        "I haven't outgrown my nut allergy.",
        "I never outgrew my nut allergy.",
        "I'm not only allergic to nuts but also to sesame.",
        "I'm not severely allergic to nuts.",
        "I'm not allergic to pine nuts.",
        "I have a son who is not allergic to nuts.",
        "My family is not allergic to nuts.",
        "I'm glad Emily is no longer allergic to nuts.",
    ],
)
def test_only_its_plain_end_takes_an_allergy_away(found, later):
    [old] = found("I'm allergic to nuts.")
    assert "replaces" not in {effect_of(new.gist, old.gist, 1) for new in found(later)}


def test_another_embedding_model_leaves_the_choice_to_the_wording(found, embedder, monkeypatch):
    monkeypatch.setattr(embedder, "is_default", False)
    monkeypatch.setattr(embedder, "embed", lambda texts: [embedder.embed_query("noise")] * len(texts))
    facts = found("I see what you mean. I'm allergic to celery. Always reply in Dutch.")
    assert [fact.gist.category for fact in facts] == ["constraint", "instruction"]


def test_the_shipped_weights_were_fitted_to_todays_features_and_examples():
    texts, labels = read_examples()
    taken = 1 - shipped_weights().chances(list(map(core_of, texts)))[:, 0] >= STANDING
    assert (taken == (labels > 0)).mean() > 0.95, "Run `scripts/bench profile-fit --write`."


PIECES = [
    "I'm vegan",
    "I live in Rome",
    "if",
    "and",
    "can you",
    ", ",
    ". ",
    "?",
    "\n",
    '"',
    "```",
    ": ",
    "é",
    " ",
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map(" ".join))
def test_a_clause_is_always_the_senders_own_text_and_no_question(message):
    for clause in clauses_of(message):
        assert clause.text in message
        assert "?" not in clause.text
