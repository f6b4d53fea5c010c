"""Cuts blocks into passages that fit the embedder's window, with nothing lost."""

import math
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from memstow.passages.blocks import Block

CountTokens = Callable[[str], int]

# WordPiece counts a giant word as one token, so tokens alone do not bound a passage. Prose has about 5 characters
# a token.
CHARACTERS_PER_TOKEN_LIMIT = 10

# It begins with one class of characters, for which a search is quick.
_SENTENCE_END = re.compile(
    r"""[.!?…؟।。！？](?:(?<=[。！？])[。！？]*[”’」』）》]*|[.!?…؟।]*["'”’»)\]]*(?:\[\w{1,4}\])*(?=\s))"""
)
_WEAKER_BREAKS = [
    re.compile(pattern)
    for pattern in (
        r"\n",
        r";(?=\s)|；",
        r",(?=\s)|，|\s(?=[—–(]\s?\w)",
        r"(?<!:)[ \t]|、",
        r"[\s/&,;:)\]}>-]",
    )
]
_LAST_WORD = re.compile(r"[\w.]*\Z")
_FOLLOWING = re.compile(r"(\s*)(\S?)")
_ABBREVIATION = re.compile(
    r"""[^\W\d] | (?:[^\W\d]{1,2}\.)+[^\W\d]{1,2}
    | mrs?|ms|dr|prof|sr|jr|st|mt|ft|rev|hon|gen|col|lt|sgt|capt|gov|sen|rep|pres|inc|ltd|co|corp|bros
    | vs|cf|al|ca|approx|nos?|nr|vol|pp|figs?|eq|ch|sec|art|ed|ave|jan|feb|mar|apr|ju[nl]|aug|sept?|oct|nov|dec
    | bzw|ggf|vgl|mme|mlle|sra|dept|руб|долл|дж
    | гг|вв|им|ул|пр|св|ст|см|ср|стр|рис|табл|проф|акад|доц|тов|ок|тыс|млн|млрд|англ|лат|нем|фр|греч
    """,
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class Passage:
    text: str
    """What is stored, embedded and shown."""
    context: str
    """The heading path, for keyword search only."""
    page: int | None
    start_seconds: float | None
    end_seconds: float | None
    paragraph: int
    """The index of the first block drawn on. The pieces of one paragraph share it."""
    restarts: bool
    """Cutting with `first_block=paragraph` gives exactly this passage and all later ones."""
    line: int | None = None
    sheet: str | None = None
    member: str | None = None


@dataclass(frozen=True, slots=True)
class _Counted:
    index: int
    block: Block
    text: str
    tokens: int
    """The count is exact if the text can fit a passage, and otherwise estimated from its start."""


@dataclass(frozen=True, slots=True)
class _Window:
    count: CountTokens
    tokens: int
    characters: int

    def holds(self, tokens: int, characters: int) -> bool:
        return tokens <= self.tokens and characters <= self.characters

    def estimate(self, text: str) -> int:
        if len(text) <= self.characters:
            return self.count(text)
        sample = text[: self.characters // 4]
        return self.count(sample) * len(text) // len(sample)


def cut_passages(
    blocks: Iterable[Block], count_tokens: CountTokens, window: int, *, first_block: int = 0
) -> Iterator[Passage]:
    """Yields passages of at most `window` tokens. Blocks before `first_block` are never tokenised."""
    size = _Window(count_tokens, window, window * CHARACTERS_PER_TOKEN_LIMIT)
    counted = (
        _Counted(index, block, text, size.estimate(text))
        for index, block in islice(enumerate(blocks), first_block, None)
        if (text := block.text.strip())
    )
    for group, texts in _group(counted, size):
        first, last = group[0], group[-1]
        for position, (text, line) in enumerate(_with_lines(group, texts)):
            yield Passage(
                text=text,
                context=" > ".join(last.block.headings),
                page=first.block.page,
                start_seconds=first.block.start_seconds,
                end_seconds=last.block.end_seconds,
                paragraph=first.index,
                restarts=position == 0,
                line=line,
                sheet=first.block.sheet,
                member=first.block.member,
            )


def _with_lines(group: Sequence[_Counted], texts: Iterable[str]) -> Iterator[tuple[str, int | None]]:
    """Pair each of a run's passages with the line on which it starts."""
    whole, end = _join(group), 0
    for text in texts:
        start = whole.index(text, end)
        end = start + len(text)
        for counted in group:
            if start < len(counted.text):
                line = counted.block.line
                yield text, line and line + counted.text.count("\n", 0, start)
                break
            start -= len(counted.text) + 2


def _group(source: Iterator[_Counted], size: _Window) -> Iterator[tuple[list[_Counted], Iterable[str]]]:
    """Yields runs of blocks with their passages. A run never depends on earlier ones, so each can restart."""
    waiting: deque[_Counted] = deque()

    def take() -> _Counted | None:
        return waiting.popleft() if waiting else next(source, None)

    while first := take():
        group = [first]
        tokens, characters = first.tokens, len(first.text)
        while size.holds(tokens, characters) and (following := take()):
            if not _joins(group, tokens, characters, following, size):
                waiting.appendleft(following)
                break
            group.append(following)
            tokens += following.tokens
            characters += len(following.text) + 2
        if not size.holds(tokens, characters):
            yield group, _split(_join(group), tokens, size)
            continue
        # Not every tokenizer counts a whole as the sum of its parts.
        while len(group) > 1 and size.count(_join(group)) > size.tokens:
            waiting.appendleft(group.pop())
        yield group, [_join(group)]


def _joins(
    group: Sequence[_Counted], tokens: int, characters: int, following: _Counted, size: _Window
) -> bool:
    last, block = group[-1].block, following.block
    if block.starts_passage or (block.page, block.sheet, block.member) != (
        last.page,
        last.sheet,
        last.member,
    ):
        return False
    if last.is_heading:
        # A heading alone is a poor hit, so it leads the text or the subheading beneath it.
        if (block.headings[:-1] if block.is_heading else block.headings) != last.headings:
            return False
        if not block.is_heading and not size.holds(following.tokens, len(following.text)):
            return True
    elif block.is_heading or block.headings != last.headings:
        return False
    total = tokens + following.tokens
    # A vector blurs when it covers several subjects, so only scraps are merged past half a window.
    worthwhile = last.is_heading or tokens <= size.tokens // 8 or total <= size.tokens // 2
    return worthwhile and size.holds(total, characters + 2 + len(following.text))


def _join(group: Sequence[_Counted]) -> str:
    return "\n\n".join(counted.text for counted in group)


def _split(text: str, tokens: int, size: _Window) -> Iterator[str]:
    """Cut a long text into passages. Each cut is estimated first, so a passage costs about one tokenizer call."""
    density = max(tokens, 1) / len(text)
    while text:
        # The estimate is rough, so a sentence that seems a little too long is still tried.
        limit = min(size.characters, math.ceil(1.15 * size.tokens / density))
        while True:
            pieces = math.ceil(len(text) / min(size.characters, 0.95 * size.tokens / density))
            whole = len(text) <= limit and tokens <= size.tokens
            cut = len(text) if whole else find_cut(text, len(text) // max(pieces, 2), limit)
            piece = text[:cut].rstrip()
            used = size.count(piece)
            if used <= size.tokens or cut == 1:
                break
            limit = max(1, min(len(piece) - 1, math.ceil(1.05 * cut * size.tokens / used)))
            density = used / cut
        yield piece
        text = text[cut:].lstrip()
        density = (density + max(used, 1) / cut) / 2
        tokens = tokens - used if tokens > used and len(text) <= size.characters else int(density * len(text))


def find_cut(text: str, target: int, limit: int) -> int:
    """The most natural place to cut near `target`: at least 1, at most `limit`, and inside the text."""
    limit = max(1, min(limit, len(text) - 1))
    target = max(1, min(target, limit))

    def nearest(places: Iterable[int], least: float, most: float = limit) -> int | None:
        allowed = [place for place in places if least <= place <= min(most, limit)]
        return min(allowed, key=lambda place: abs(place - target), default=None)

    sentences = [end.end() for end in _SENTENCE_END.finditer(text, 0, limit + 8) if _ends_sentence(text, end)]
    lines = (place for place in sentences if text.startswith("\n", place))
    if cut := nearest(lines, target * 0.6, target * 1.4) or nearest(sentences, target / 5):
        return cut
    for pattern in _WEAKER_BREAKS:
        if cut := nearest((found.end() for found in pattern.finditer(text, 0, limit + 3)), target / 2):
            return cut
    return target


def _ends_sentence(text: str, mark: re.Match[str]) -> bool:
    if mark[0][0] in "。！？":
        return True
    following = _FOLLOWING.match(text, mark.end())
    if following and following[2].islower():
        return False
    if mark[0] != ".":
        return True
    word = _LAST_WORD.search(text, max(0, mark.start() - 12), mark.start())
    if word is None:
        return True
    numbers_an_item = word[0].isdigit() and text[max(0, word.start() - 1) : word.start()] in ("", "\n")
    return not numbers_an_item and not _ABBREVIATION.fullmatch(word[0])


def sentence_ends(text: str) -> list[int]:
    return [end.end() for end in _SENTENCE_END.finditer(text) if _ends_sentence(text, end)]
