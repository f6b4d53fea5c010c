"""Keyword evidence: in a passage, beside it, and anywhere in its episode."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from memstow.orm.postings import Postings
from memstow.orm.slot_blocks import Flag
from memstow.recall.corpus import Corpus, Rows, Values, once_a_corpus
from memstow.recall.questions import Question

_K1, _B = 1.2, 0.75
# With one or two passages every word would look common, so rarity is counted as if there were this many more.
_ASSUMED_PASSAGES = 20
# The number of episodes at which the weights were chosen. Rarity among more is scaled back to it.
_TYPICAL_EPISODES = 30
_WORTH_OF_NUMBERED = 0.6


@dataclass(frozen=True)
class Match:
    """The rows that hold one of the query's words, and each one's BM25 for it."""

    rows: Rows
    weights: Values


@dataclass(frozen=True)
class Keywords:
    corpus: Corpus
    matches: Sequence[Match]
    own: Values
    """Each row's BM25."""
    coverage: Values
    """The share of the query's words that each row holds, the rarer ones counting more."""
    identifiers: Values | None
    """The share of the query's identifiers that each row holds, if the query has any."""
    by_episode: Values
    """The summed rarity of the words that occur anywhere in each episode."""

    def measure(self, rows: Rows) -> dict[str, Values]:
        corpus, around = self.corpus, rows_around(self.corpus, rows)
        nearby, of_row = np.zeros(len(rows), np.float32), np.zeros(len(corpus), np.float32)
        for match in self.matches:
            of_row[match.rows] = match.weights
            nearby += of_row.take(around).max(axis=0)
            of_row[match.rows] = 0
        before, coverage = around[1], self.coverage.take(rows)
        return {
            "words_own": self.own.take(rows),
            # For each word, its best BM25 within two passages.
            "words_nearby": nearby,
            # The BM25 of the question that the passage follows.
            "words_answering": self.own.take(before) * (corpus.has(Flag.ASKS, before) & (before != rows)),
            "words_episode": self.by_episode[corpus.episodes[rows]],
            "words_coverage": coverage,
            "words_complete": coverage**2,
        } | ({} if self.identifiers is None else {"words_identifiers": self.identifiers.take(rows)})


def match_keywords(
    corpus: Corpus, question: Question, postings: Postings, passage_count: int, term_count: int
) -> Keywords:
    """The two counts cover all of the owners' passages, whatever the filter keeps."""
    words = question.words
    spans = [[postings.spans[term] for term in word.terms if term in postings.spans] for word in words]
    holding = (max((span.stop - span.start for span in each), default=0) for each in spans)
    rarities = [_rarity(count, passage_count + _ASSUMED_PASSAGES) for count in holding]
    # A long query matches more by chance, so its words count for less each.
    scale = math.sqrt(10 / math.sqrt(9 + sum(rarity**2 for rarity in rarities)))
    episode_numbers, episode_count = _episodes(corpus)
    episode_scale = scale * math.log(_TYPICAL_EPISODES) / math.log(max(episode_count, _TYPICAL_EPISODES))
    all_rarity = 2 + sum(rarities)
    entry_rows = corpus.rows_of(postings.keys)
    entry_weights = _saturated(postings, max(term_count / passage_count, 1))
    matches: dict[frozenset[int], Match] = {}
    by_episode = np.zeros(episode_numbers, np.float32)
    own, coverage = np.zeros((2, len(corpus)), np.float32)
    for word, its_spans, rarity in zip(words, spans, rarities, strict=True):
        if not its_spans:
            continue
        rows, weights = _best_of(entry_rows, entry_weights, its_spans, len(corpus))
        match = matches[word.terms] = Match(rows, weights * (rarity * scale))
        np.add.at(own, rows, match.weights)
        np.add.at(coverage, rows, np.float32(rarity / all_rarity))
        matched = np.zeros(episode_numbers, np.float32)
        matched[corpus.episodes.take(rows)] = 1
        by_episode += matched * (episode_scale * _rarity(int(matched.sum()), episode_count))
    identifiers = _identifiers(question, matches, len(corpus))
    return Keywords(corpus, list(matches.values()), own, coverage, identifiers, by_episode)


def _identifiers(question: Question, matches: Mapping[frozenset[int], Match], count: int) -> Values | None:
    """A numbered thing is an identifier of two words. A row needs both, and may hold them by chance."""
    wanted = [([word], 1.0) for word in question.words if word.is_identifier]
    wanted += [(list(thing.words), _WORTH_OF_NUMBERED) for thing in question.numbered if thing.words]
    if not wanted:
        return None
    shares = np.zeros(count, np.float32)
    for words, worth in wanted:
        if all(word.terms in matches for word in words):
            rows = reduce(
                partial(np.intersect1d, assume_unique=True), (matches[word.terms].rows for word in words)
            )
            shares[rows] += worth / len(wanted)
    return shares


def rows_around(corpus: Corpus, rows: Rows) -> Rows:
    """The rows, those before them, those after, and those two before and two after."""
    before, after = corpus.previous.take(rows), corpus.following.take(rows)
    return np.array([rows, before, after, corpus.previous.take(before), corpus.following.take(after)])


@once_a_corpus
def _episodes(corpus: Corpus) -> tuple[int, int]:
    """How many episodes have a row, and how many begin with one."""
    return int(corpus.episodes.max()) + 1, max(int(np.count_nonzero(corpus.traits["episode"] == 0)), 1)


def _rarity(holding: int, among: int) -> float:
    return math.log1p((max(among - holding, 0) + 0.5) / (holding + 0.5))


def _saturated(postings: Postings, mean_length: float) -> Values:
    counts, lengths = postings.counts.astype(np.float32), postings.lengths.astype(np.float32)
    return counts * (_K1 + 1) / (counts + (_K1 * (1 - _B) + lengths * (_K1 * _B / mean_length)))


def _best_of(
    entry_rows: Rows, entry_weights: Values, spans: Sequence[slice], count: int
) -> tuple[Rows, Values]:
    """Which of `count` rows hold any of a word's stems, once each, with the best stem's weight."""
    rows, weights = entry_rows[spans[0]], entry_weights[spans[0]]
    if len(spans) > 1:
        # The last place takes the entries that have no row.
        best = np.zeros(count + 1, np.float32)
        for span in spans:
            np.maximum.at(best, entry_rows[span], entry_weights[span])
        rows = np.flatnonzero(best[:-1] > 0)
        return rows, best[rows]
    here = rows >= 0
    return (rows, weights) if here.all() else (rows[here], weights[here])
