"""Searches a second from many clients, and the CPU that a search costs with a replica and without."""

import shutil
import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from os import cpu_count
from pathlib import Path
from statistics import median

import click
import psutil

from benchmarks.documents import Figure
from benchmarks.locomo import Query
from benchmarks.recall_memstow import MemstowStore
from benchmarks.recall_sets import read_set
from memstow.adapters.embedder import Embedder
from memstow.adapters.embedder_loading import load_embedder
from memstow.settings import EmbeddingSettings
from tests.support.serving import Serving
from tests.support.standby import serving_with_standby

EMBEDDER_SHARE_BAR, PRIMARY_SHARE_BAR = 0.55, 1 / 3
_ROUNDS = 9
_ENVIRONMENT = {"MEMORY__API__PROCESSES": "0", "MEMORY__LIMITS__REQUESTS_PER_SECOND": "100000"}


@dataclass(frozen=True)
class Round:
    a_second: float
    milliseconds: Mapping[str, float]
    """Each server's CPU for one search."""


@click.command()
@click.argument("data_folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--clients", type=click.IntRange(1), default=16, show_default=True)
@click.option("--searches", type=click.IntRange(1), default=470, show_default=True, help="In each round.")
@click.option("--data-dir", type=click.Path(path_type=Path), help="Keep the loaded data here, and reuse it.")
def throughput(data_folder: Path, clients: int, searches: int, data_dir: Path | None) -> None:
    """Search the pooled LongMemEval user. Fails if a bar is missed."""
    [chat] = read_set(data_folder, "longmemeval")
    asked = [chat.questions[number % len(chat.questions)] for number in range(searches)]
    embedder = load_embedder(EmbeddingSettings(threads=1))
    with tempfile.TemporaryDirectory() as temporary:
        folder, copy = data_dir or Path(temporary, "data"), Path(temporary, "copy")
        with Serving(folder, _ENVIRONMENT) as serving:
            MemstowStore(serving).load([chat])
        shutil.copytree(folder, copy)
        with (
            Serving(folder, _ENVIRONMENT) as serving,
            serving_with_standby(copy, _ENVIRONMENT) as (replicated, standby),
        ):
            standby.catch_up()
            for each in (serving, replicated):
                _round(each, chat.questions, clients)
            bares, alone, shared = [], [], []
            # They take turns, so that the machine's other load falls on all three.
            for _ in range(_ROUNDS):
                bares.append(_embedded(embedder, asked))
                alone.append(_round(serving, asked, clients))
                shared.append(_round(replicated, asked, clients, standby.process()))
    bare, served = median(bares), median(each.a_second for each in alone)
    without, beside = _costs(alone), _costs(shared)
    primary_share = beside["primary"] / without["primary"]
    figures = [
        Figure(
            "Searches a second",
            f"{served / bare:.2f} of the embedder's ({served:.0f} against {bare:.0f})",
            f"{EMBEDDER_SHARE_BAR} or more",
            served / bare >= EMBEDDER_SHARE_BAR,
        ),
        *(
            Figure(name, ", ".join(f"{server} {ms:.2f} ms" for server, ms in costs.items()))
            for name, costs in (("CPU for a search", without), ("With a replica", beside))
        ),
        Figure(
            "The primary's CPU",
            f"{primary_share:.3f} of that without a replica",
            "a third or less",
            primary_share <= PRIMARY_SHARE_BAR,
        ),
    ]
    click.echo("\n".join(map(str, figures)))
    if not all(figure.met for figure in figures):
        raise click.ClickException("A bar was missed.")


def _embedded(embedder: Embedder, asked: Sequence[Query]) -> float:
    """Queries a second through the fp32 model, one at a time on each core."""
    embedder.embed(["Warming up."])
    began = time.perf_counter()
    with ThreadPoolExecutor(cpu_count()) as pool:
        list(pool.map(lambda query: embedder.embed([query.text]), asked))
    return len(asked) / (time.perf_counter() - began)


def _round(
    serving: Serving, asked: Sequence[Query], clients: int, replica: psutil.Process | None = None
) -> Round:
    pids = serving.pids
    servers = {
        "API": [psutil.Process(pid) for name, pid in pids.items() if name.startswith("api")],
        "primary": [psutil.Process(pids["postgres"])],
    } | ({"replica": [replica]} if replica else {})
    queries = iter(asked)

    def drive(_: int) -> None:
        store = MemstowStore(serving)
        for query in queries:
            body = {
                "query": query.text,
                "user_id": query.user_id,
                "reference_date": query.asked_at.isoformat(),
            }
            store.call("POST", "/v1/memories/search", body)
        store.disconnect()

    before, began = {name: _cpu_seconds(each) for name, each in servers.items()}, time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(drive, range(clients)))
    a_second = len(asked) / (time.perf_counter() - began)
    return Round(
        a_second,
        {name: (_cpu_seconds(each) - before[name]) * 1000 / len(asked) for name, each in servers.items()},
    )


def _cpu_seconds(servers: Sequence[psutil.Process]) -> float:
    """What these processes and their children, living or ended, have used."""
    total = 0.0
    for process in (each for server in servers for each in (server, *server.children())):
        with suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total


def _costs(rounds: Sequence[Round]) -> dict[str, float]:
    return {name: median(each.milliseconds[name] for each in rounds) for name in rounds[0].milliseconds}
