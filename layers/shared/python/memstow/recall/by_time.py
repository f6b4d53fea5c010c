"""Questions that are answered by when a thing was said. No public set asks these, so the weights are not fitted."""

from datetime import date

import numpy as np

from memstow.orm.slot_blocks import CERTAIN, Flag
from memstow.recall.corpus import Corpus, Rows, Values
from memstow.recall.measures import Measures, crowding, nearness
from memstow.recall.questions import Question

_AT_THE_TIME, _AT_ANOTHER_TIME = 2.0, -6.0
_REPLY, _DOCUMENT, _SMALL_TALK, _ANOTHER_SPEAKER = -1.0, -2.0, -3.0, -2.0
_EACH_STEP_AWAY, _CROWDING = -1.2, -0.7
# Two of a line's terms are its month and year.
_MOST_TERMS_OF_SMALL_TALK = 4
_NEARLY_AS_GOOD, _LEAST_COSINE_ON_SUBJECT = 2.0, 0.15


def totals_by_time(corpus: Corpus, question: Question, today: date) -> Values:
    """Each row's total for a question with no subject, such as "what did we talk about yesterday"."""
    own, reply = corpus.has(Flag.OWN), corpus.has(Flag.REPLY)
    telling = np.maximum(corpus.speech["standing"], corpus.speech["news"]) / CERTAIN
    small_talk = (corpus.traits["length"] <= _MOST_TERMS_OF_SMALL_TALK) & (telling < 0.5)
    near = nearness(corpus.days, question.period) if question.period else corpus.days <= today.toordinal()
    totals = np.where(near == 1, _AT_THE_TIME, _AT_ANOTHER_TIME + 4 * near)
    totals += _REPLY * reply + _DOCUMENT * ~(own | reply) + _SMALL_TALK * small_talk
    if question.speakers:
        totals += _ANOTHER_SPEAKER * ~np.isin(corpus.traits["speaker"], question.speakers)
    if question.end:
        # A step is one thing that a person said, so a reply keeps the place of the message that it answers.
        counted = (near == 1) & ~small_talk
        steps = np.sort(corpus.moments[counted & own if (counted & own).any() else counted])
        passed = np.searchsorted(steps, corpus.moments, side="right")
        away = len(steps) - passed if question.end == "latest" else np.maximum(passed - 1, 0)
        totals += _EACH_STEP_AWAY * np.log1p(away)
    else:
        totals += telling + 0.1 * np.log1p(corpus.traits["length"])
    # Each conversation gets a place before any gets many, and a long reply gets few.
    order = np.argsort(-totals, kind="stable")
    crowded = crowding((2 * corpus.episodes + reply)[order])
    totals[order] += _CROWDING * crowded * (reply[order] | (question.end is None))
    return np.asarray(totals, np.float32)


def lift_for_end(
    corpus: Corpus, question: Question, rows: Rows, totals: Values, measures: Measures
) -> Values:
    """For "the last book I mentioned": what puts the latest, or earliest, of the nearly best `rows` first."""
    lift = np.zeros(len(rows), np.float32)
    spoken = corpus.has(Flag.OWN | Flag.REPLY, rows)
    # When the best match is weak, a line on another subject is nearly as good.
    on_subject = (measures.get("cosine", 0) >= _LEAST_COSINE_ON_SUBJECT) | (measures["words_own"] > 0)
    (rivals,) = np.nonzero((totals >= totals.max() - _NEARLY_AS_GOOD) & spoken & on_subject)
    if len(rivals):
        moments = corpus.moments[rows[rivals]]
        chosen = rivals[moments.argmax() if question.end == "latest" else moments.argmin()]
        lift[chosen] = totals.max() - totals[chosen] + 0.1
    return lift
