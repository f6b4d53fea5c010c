"""Fit the ranking's classifiers and weights, and write them into the source."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple, replace
from pathlib import Path
from statistics import fmean

import click
import numpy as np

from benchmarks.fit_cases import MIXED, SMALL, TOLD, UNRELATED, Measured, measure, questions_asked
from benchmarks.fit_terms import FITTED, OFFSETS, ROUGH, SET_BY_JUDGEMENT, is_never_negative
from benchmarks.fit_weights import Case, fit_weights
from benchmarks.recall_sets import LOCOMO_FIRST, LOCOMO_LAST, SETS, read_set
from benchmarks.recall_vectors import keep_vectors
from memstow.adapters.embedder import Embedder
from memstow.adapters.embedder_loading import load_embedder
from memstow.passages import classifiers
from memstow.passages.remark_examples import REMARKS
from memstow.passages.standing.place_examples import PLACES
from memstow.recall import signals
from memstow.recall.query_examples import QUERIES
from memstow.recall.signals import Model, Term
from memstow.recall.statement_examples import STATEMENTS
from memstow.settings import EmbeddingSettings

EXAMPLES = (REMARKS, QUERIES, STATEMENTS, PLACES)
# Every other set counts as 1. XQuAD's languages share their questions, and the harder sets count for more.
_IMPORTANCE = {
    "xquad-en": 0.3,
    "xquad-ru": 0.3,
    "xquad-zh": 0.3,
    MIXED: 0.7,
    TOLD: 0.25,
    UNRELATED: 0.15,
    "beam": 2,
    "cranfield": 1.5,
    "longmemeval": 2,
    LOCOMO_FIRST: 2,
}
# A score of 0.5 keeps this much of the evidence found in every set, which leaves a margin over the promised 0.9.
_KEPT_AT_HALF = 0.93


@click.command()
@click.argument("data_folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--vectors", type=click.Path(dir_okay=False, path_type=Path), help="Keep and reuse vectors here."
)
@click.option("--leave-out", is_flag=True, help="Also score each set with weights fitted to the others.")
def fit(data_folder: Path, vectors: Path | None, leave_out: bool) -> None:
    """Rewrite classifiers.json from the examples, and weights.json from every set but LoCoMo's last five."""
    sets = {name: read_set(data_folder, name) for name in SETS if name != LOCOMO_LAST}
    if vectors:
        keep_vectors(vectors)
    embedder = load_embedder(EmbeddingSettings())
    write_classifiers(embedder)
    asked, model = list(questions_asked(embedder, sets)), ROUGH
    # The second round has the candidates that the fitted weights really choose.
    for _ in range(2):
        measured = [measure(embedder, each, model) for each in asked]
        model = fit_model(measured)
    write_model(model)
    click.echo(f"{'Recall@10 before current-first':<32}{'fitted':>8}{'left out' * leave_out:>10}")
    for name in (*sets, MIXED, SMALL, TOLD):
        models = [
            model,
            *([fit_model([one for one in measured if one.set_name != name])] if leave_out else []),
        ]
        recalls = (fmean(one.recall(each) for one in measured if one.set_name == name) for each in models)
        click.echo(f"{name:<30}" + "".join(f"{recall:10.3f}" for recall in recalls))


def fit_model(measured: Sequence[Measured], fitted: Sequence[Term] = FITTED) -> Model:
    sizes = Counter(one.set_name for one in measured)
    cases = [_case(one, fitted, _IMPORTANCE.get(one.set_name, 1) / sizes[one.set_name]) for one in measured]
    bounded = np.array([*map(is_never_negative, fitted), *[False] * len(OFFSETS)])
    weights = np.round(fit_weights(cases, bounded), 2).tolist()
    terms = [replace(term, weight=weight) for term, weight in zip(fitted, weights, strict=False) if weight]
    model = Model([*terms, *SET_BY_JUDGEMENT], dict(zip(OFFSETS, weights[len(fitted) :], strict=True)))
    found = (
        [total for one in measured if one.set_name == name for total in one.found(model)] for name in sizes
    )
    lowest = min(float(np.quantile(totals, 1 - _KEPT_AT_HALF)) for totals in found if totals)
    return replace(model, offsets={**model.offsets, "any": round(model.offsets["any"] - lowest, 2)})


def _case(one: Measured, fitted: Sequence[Term], importance: float) -> Case:
    """Returning nothing is one more candidate, with a total of 0. It is right for a question with no answer."""
    offsets = np.tile([one.intents.get(intent, 0) for intent in OFFSETS], (len(one.evidence), 1))
    values = np.pad(np.hstack([one.values(fitted), offsets], dtype=np.float32), ((0, 1), (0, 0)))
    given = np.append(one.totals(Model(SET_BY_JUDGEMENT, {})), np.float32(0))
    return Case(
        values, given, np.append(one.evidence, -1 if one.wanted else 0), importance / max(one.wanted, 1)
    )


def write_classifiers(embedder: Embedder) -> None:
    trained = {examples.name: classifiers.train(embedder, examples) for examples in EXAMPLES}
    rounded = {
        name: dict(zip(each.labels, np.round(each.weights.T.astype(float), 3).tolist(), strict=True))
        for name, each in trained.items()
    }
    text = json.dumps(rounded, separators=(",", ":")).replace("],", "],\n").replace("},", "},\n")
    Path(str(classifiers.SHIPPED)).write_text(text + "\n", encoding="utf-8")


def write_model(model: Model) -> None:
    terms = ",\n".join(f"    {json.dumps(astuple(term))}" for term in model.terms)
    text = f'{{\n  "offsets": {json.dumps(model.offsets)},\n  "terms": [\n{terms}\n  ]\n}}\n'
    Path(str(signals.SHIPPED)).write_text(text, encoding="utf-8")
