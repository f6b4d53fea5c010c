"""Files in, cited passages out: answer rate, ingest speed, worker memory and start time."""

import shutil
import statistics
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import click
import psutil

from benchmarks.bare_embedder import BareEmbedder
from benchmarks.pdf_pages import check_pages
from benchmarks.xquad import Article, read_articles
from memstow.adapters.embedder import Embedder
from memstow.ingest.detection import detect
from memstow.ingest.readers import read_blocks
from memstow.passages.chunking import cut_passages
from memstow.settings import EmbeddingSettings, LimitSettings
from memstow_client import File, Memstow
from tests.support.serving import Serving

ANSWER_RATE_BARS = {"en": 0.98, "ru": 0.93, "zh": 0.93}
INGEST_SHARE_BAR, SMALL_FILES_SHARE_BAR = 0.70, 0.75
MEMORY_GROWTH_BAR = 1.3
START_SECONDS_BAR = 10
_ROUNDS = 5


@dataclass(frozen=True)
class Figure:
    name: str
    value: str
    bar: str = ""
    met: bool = True

    def __str__(self) -> str:
        verdict = f"{'met' if self.met else 'MISSED'}: {self.bar}" if self.bar else ""
        return f"{self.name:<25} {self.value:<57} {verdict}".rstrip()


@click.command()
@click.argument("xquad_folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--language", type=click.Choice(list(ANSWER_RATE_BARS)), default="en", show_default=True)
@click.option("--answers-only", is_flag=True, help="Leave out ingest's speed and memory, which take longest.")
@click.option(
    "--copies",
    type=click.IntRange(1),
    default=1,
    show_default=True,
    help="Copies of the articles in the smaller single file. The larger has ten times as many.",
)
@click.option(
    "--pdf",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Also check this PDF's cited page numbers against pdftotext.",
)
def documents(xquad_folder: Path, language: str, answers_only: bool, copies: int, pdf: Path | None) -> None:
    """Upload XQuAD's articles to a real `memstow serve` and ask its questions. Fails if a bar is missed."""
    source = xquad_folder / f"xquad.{language}.json"
    if not source.is_file():
        raise click.ClickException(f"{source} is missing. XQuAD is at github.com/google-deepmind/xquad.")
    if pdf and not shutil.which("pdftotext"):
        raise click.ClickException("--pdf needs pdftotext. On Debian or Ubuntu: apt install poppler-utils")
    articles = read_articles(source)
    figures = []

    def report(figure: Figure) -> None:
        figures.append(figure)
        click.echo(figure)

    with tempfile.TemporaryDirectory() as temporary, Serving(Path(temporary, "data")) as serving:
        folder = Path(temporary)
        small_files = [_write(folder / article.filename, article.markdown) for article in articles]
        with Memstow(serving.url, serving.api_key) as client:
            _warm_up(client)
            _ingest(client, small_files, "articles")
            report(_answer_rate(client, articles, ANSWER_RATE_BARS[language]))
            if not answers_only:
                embedder = BareEmbedder(EmbeddingSettings())
                report(_small_files(client, embedder, small_files))
                whole = "\n".join(article.markdown for article in articles) * copies
                for figure in _large_files(serving, client, embedder, folder, whole):
                    report(figure)
            if pdf:
                report(_page_numbers(client, pdf))
    if not all(figure.met for figure in figures):
        raise click.ClickException("A bar was missed.")


def _small_files(client: Memstow, embedder: Embedder, paths: Sequence[Path]) -> Figure:
    """A round takes seconds, and the machine's speed changes as fast, so the two sides take several turns."""
    passages = _passages(embedder, paths)
    rounds = [
        (_ingest(client, paths, f"round-{number}"), _embed(embedder, passages)) for number in range(_ROUNDS)
    ]
    seconds, bare = map(statistics.median, zip(*rounds, strict=True))
    return _speed(f"Ingest, {len(paths)} small files", len(passages), seconds, bare, SMALL_FILES_SHARE_BAR)


def _large_files(
    serving: Serving, client: Memstow, embedder: Embedder, folder: Path, text: str
) -> Iterator[Figure]:
    smaller, larger = _write(folder / "smaller.md", text), _write(folder / "larger.md", text * 10)
    _, smaller_peak = _ingest_in_new_worker(serving, client, smaller)
    start = serving.start_seconds
    yield Figure("Second serve", f"{start:.1f} s", f"under {START_SECONDS_BAR} s", start < START_SECONDS_BAR)
    seconds, larger_peak = _ingest_in_new_worker(serving, client, larger)
    passages = _passages(embedder, [larger])
    yield _speed(
        "Ingest, one large file", len(passages), seconds, _embed(embedder, passages), INGEST_SHARE_BAR
    )
    yield _memory(smaller, smaller_peak, larger, larger_peak)


def _write(path: Path, text: str) -> Path:
    path.write_text(text, encoding="utf-8")
    return path


def _warm_up(client: Memstow) -> None:
    """Makes the worker load its model, which the bare embedder is not timed for either."""
    client.wait(client.upload(File(b"Warming up.", "warm.txt"), user_id="warm-up").id)


def _ingest(client: Memstow, paths: Sequence[Path], user_id: str) -> float:
    """Seconds from the first request until the server marks the last file searchable, one memory a file."""
    began = time.time()
    with ThreadPoolExecutor(4) as pool:
        uploaded = list(pool.map(lambda path: client.upload(path, user_id=user_id), paths))
    memories = [client.wait(memory.id) for memory in uploaded]
    if errors := [
        f"{file.filename}: {file.error}" for memory in memories for file in memory.files if file.error
    ]:
        raise click.ClickException("\n".join(errors))
    # The server shares this clock, and its own record leaves out the pause between two polls.
    return max(memory.updated_at.timestamp() for memory in memories) - began


def _ingest_in_new_worker(serving: Serving, client: Memstow, path: Path) -> tuple[float, int]:
    """The seconds taken and the worker's peak resident bytes, which no earlier file has raised."""
    serving.restart()
    _warm_up(client)
    worker = psutil.Process(serving.pids["worker"])
    done = threading.Event()

    def watch() -> int:
        peak = worker.memory_info().rss
        while not done.wait(0.02):
            peak = max(peak, worker.memory_info().rss)
        return peak

    with ThreadPoolExecutor(1) as pool:
        watching = pool.submit(watch)
        try:
            seconds = _ingest(client, [path], path.stem)
        finally:
            done.set()
    return seconds, watching.result()


def _passages(embedder: Embedder, paths: Sequence[Path]) -> list[str]:
    passages: list[str] = []
    for path in paths:
        blocks = read_blocks(path, detect(path, path.name), LimitSettings(), click.echo)
        passages += (passage.text for passage in cut_passages(blocks, embedder.count_tokens, embedder.window))
    return passages


def _embed(embedder: Embedder, passages: Sequence[str]) -> float:
    embedder.embed(passages[:16])
    began = time.perf_counter()
    embedder.embed(passages)
    return time.perf_counter() - began


def _speed(name: str, count: int, seconds: float, bare: float, bar: float) -> Figure:
    share = bare / seconds
    value = (
        f"{share:.0%} of the embedder ({count / seconds:.0f} and {count / bare:.0f}/s, {count:,} passages)"
    )
    return Figure(name, value, f"{bar:.0%} or more", share >= bar)


def _answer_rate(client: Memstow, articles: Sequence[Article], bar: float) -> Figure:
    answered, seconds = 0, []
    for question in (question for article in articles for question in article.questions):
        began = time.perf_counter()
        hits = client.search(question.text, top_k=5, user_id="articles")
        seconds.append(time.perf_counter() - began)
        answered += any(map(question.is_answered_by, hits))
    rate, median = answered / len(seconds), statistics.median(seconds) * 1000
    name, value = (
        "Answer in the top five",
        f"{rate:.1%} ({answered:,} of {len(seconds):,}; median search {median:.0f} ms)",
    )
    return Figure(name, value, f"{bar:.0%} or more", rate >= bar)


def _memory(smaller: Path, smaller_peak: int, larger: Path, larger_peak: int) -> Figure:
    growth = larger_peak / smaller_peak
    peaks = ", ".join(
        f"{peak / 1e6:.0f} MB for {path.stat().st_size / 1e6:.1f} MB"
        for path, peak in ((smaller, smaller_peak), (larger, larger_peak))
    )
    return Figure(
        "Worker's peak memory",
        f"{growth:.2f} times ({peaks})",
        f"{MEMORY_GROWTH_BAR} or less",
        growth <= MEMORY_GROWTH_BAR,
    )


def _page_numbers(client: Memstow, pdf: Path) -> Figure:
    _ingest(client, [pdf], "pdf")
    check = check_pages(client, pdf, "pdf")
    value = f"{check.rightly_cited} right of {check.found} found ({check.asked} lines, {check.pages} pages)"
    return Figure("PDF page numbers", value, "all right", 0 < check.found == check.rightly_cited)
