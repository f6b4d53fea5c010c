"""Checks the page numbers that search cites against an independent reader, poppler's pdftotext."""

import re
import subprocess
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from memstow_client import Memstow

_LEAST_WORDS = 8


@dataclass(frozen=True)
class PageCheck:
    pages: int
    asked: int
    found: int
    """Lines that one of the top five passages holds."""
    rightly_cited: int
    """Of those, the lines whose every such passage cites pdftotext's page."""


def check_pages(client: Memstow, pdf: Path, user_id: str) -> PageCheck:
    """Searches an uploaded PDF for one line of each page: the longest that no other page has."""
    text = subprocess.run(["pdftotext", pdf.resolve(), "-"], capture_output=True, check=True).stdout.decode()
    pages = text.removesuffix("\f").split("\f")
    everything = _letters(text)
    asked = found = rightly_cited = 0
    for number, page in enumerate(pages, 1):
        lines = [line for line in page.splitlines() if len(re.findall(r"\w{2,}", line)) >= _LEAST_WORDS]
        # A line of the contents rightly stands on two pages, even where its page number makes it look unique.
        lines = [line for line in lines if ". . ." not in line]
        lines.sort(key=lambda line: -len(_letters(line)))
        line = next((line for line in lines if everything.count(_letters(line)) == 1), None)
        if line is None:
            continue
        hits = client.search(line, top_k=5, user_id=user_id)
        cited = {hit.source.page for hit in hits if hit.source and _letters(line) in _letters(hit.memory)}
        asked += 1
        found += bool(cited)
        rightly_cited += cited == {number}
    return PageCheck(len(pages), asked, found, rightly_cited)


def _letters(text: str) -> str:
    """The text's letters and digits alone, because readers differ in spacing, hyphens and ligatures."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text)).lower()
