"""What is measured of each passage for one query. `signals.py` weighs the measures.

No measure is scaled to the other candidates, so a total means the same for any query and any number of passages.
"""

import numpy as np
from numpy.typing import NDArray

from memstow.adapters.embedder import Embedder
from memstow.orm.slot_blocks import CERTAIN, Flag
from memstow.passages.dates import Period
from memstow.recall.best import in_order, numbers_in_groups
from memstow.recall.closeup import Closeup
from memstow.recall.corpus import Corpus, Rows, Values, once_a_corpus
from memstow.recall.keywords import Keywords
from memstow.recall.questions import Question

Measure = NDArray[np.float32] | NDArray[np.bool_]
Measures = dict[str, Measure]

LEAST_COSINE = -0.1
_JUST_AFTER, _DAYS_AFTER = 0.25, 7
_STEPS_OF_COSINE = 512
_LEADERS = 4
# This much agreement comes with any cosine. Less is no fault, since the one right answer may be like no other.
_AGREEMENT_EXPECTED = 0.3
# Passages this alike only repeat each other, which is no support.
_REPEATING = 0.9
_WORDINGS = {
    "first_person": Flag.FIRST_PERSON,
    "continues": Flag.SAME_PARAGRAPH,
    "second_person": Flag.SECOND_PERSON,
    "ends_asking": Flag.ENDS_ASKING,
    "tells_time": Flag.TELLS_TIME,
    "names_something": Flag.NAMES_SOMETHING,
    "has_number": Flag.HAS_NUMBER,
}


def measure_rows(corpus: Corpus, question: Question, keywords: Keywords, rows: Rows) -> Measures:
    """The measures that need no vector. One that is 0 everywhere may be left out."""
    measures: Measures = {**keywords.measure(rows), **measure_wording(corpus, rows)}
    if question.speakers:
        measures["speaker"] = measure_speaker(corpus, question, rows)
    if question.period:
        measures["in_period"] = nearness(corpus.days[rows], question.period)
    return measures


def measure_wording(corpus: Corpus, rows: Rows) -> Measures:
    return {name: values[rows] for name, values in _whatever_the_query(corpus).items()}


def measure_speaker(corpus: Corpus, question: Question, rows: Rows | slice) -> Measure:
    """Whether the rows were said by the first whom the question names. That counts half if it names others."""
    is_first: Measure = corpus.speakers[rows] == question.speakers[0]
    return is_first if len(question.speakers) == 1 else is_first * np.float32(0.5)


def measure_cosines(embedder: Embedder, cosines: Values) -> Values:
    return np.maximum(embedder.above_chance(cosines), LEAST_COSINE)


@once_a_corpus
def _whatever_the_query(corpus: Corpus) -> Measures:
    measures: Measures = {name: corpus.has(flag) for name, flag in _WORDINGS.items()}
    standing, news = (corpus.speech[name] * np.float32(1 / CERTAIN) for name in ("standing", "news"))
    # "The door code is 4471" tells as much of its speaker's life as a line with "I" in it.
    personal = np.maximum(corpus.has(Flag.FIRST_PERSON), np.clip(2 * (standing + news) - 0.7, 0, 1))
    worded = corpus.has(Flag.STANDING_WORDS) * np.float32(0.6)
    measures |= {"standing": standing + worded - standing * worded, "news": news, "personal": personal}
    measures["one"] = np.ones(len(corpus), np.float32)
    measures["length"] = np.log1p(np.minimum(corpus.traits["length"], 40).astype(np.float32))
    return measures


def nearness(days: NDArray[np.int32], period: Period) -> Values:
    """1 for a day in the period. It fades afterwards, since people tell of things some days late."""
    late = (days - period.last.toordinal()).astype(np.float32)
    after = _JUST_AFTER * np.exp(np.clip(late, 0, 10 * _DAYS_AFTER) / -_DAYS_AFTER)
    near: Values = np.where(late > 0, after, days >= period.first.toordinal())
    return near


def measure_context(cosines_beside: Values) -> Measures:
    # PostgreSQL's cosines and those of kept vectors differ in the seventh place, which should not reach a score.
    before, after = np.rint(cosines_beside * _STEPS_OF_COSINE) / _STEPS_OF_COSINE
    return {"cosine_before": before, "cosine_after": after}


def measure_closely(corpus: Corpus, rows: Rows, totals: Values, closeup: Closeup) -> Measures:
    """The further measures of the best rows, given their totals so far."""
    order = in_order(rows, totals)
    whole, leaders, wholes = closeup.cosines, order[:_LEADERS], closeup.vectors.wholes
    alike = closeup.embedder.above_chance(np.vecdot(wholes[:, None], wholes[leaders]))
    alike[alike >= _REPEATING] = 0
    others = np.full(len(rows), len(leaders), np.float32)
    others[leaders] = max(len(leaders) - 1, 1)
    agreement = np.vecdot(alike, np.maximum(whole[leaders], 0)) / others
    ordered, crowded = rows[order], np.empty((2, len(rows)), np.float32)
    is_reply = corpus.has(Flag.REPLY, ordered)
    crowded[0, order] = crowding(2 * corpus.episodes[ordered] + is_reply)
    crowded[1, order] = crowding(2 * corpus.days[ordered] + is_reply)
    return {
        "sentence_gain": closeup.nearest_sentences[0] - whole,
        "like_leaders": np.maximum(agreement - _AGREEMENT_EXPECTED * whole, 0),
        "crowding_episode": crowded[0],
        "crowding_day": crowded[1],
    }


def crowding(groups: NDArray[np.integer]) -> Values:
    """For each row, the logarithm of its place among the rows of its group."""
    order = groups.argsort(kind="stable")
    places = np.empty(len(groups), np.float32)
    places[order] = numbers_in_groups(groups[order])
    return np.log1p(places)
