"""Lines on pages to paragraphs, without running headers, line numbers and the hyphens of line ends."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from raadi.records import Segment, Word

_MARGIN_LINES = 3  # at the top and at the bottom, that may be a header or a footer
_RUNNING = 0.4  # share of the pages that have a header, since odd and even ones may differ
_PAGE_NUMBER = re.compile(r"[-–— ]*\d{1,3}[-–— ]*")
_LINE_NUMBER = re.compile(r"(\d{1,4})(?: |$)")
_BROKEN = re.compile(r"((?:[^\W\d_]+-)*[^\W\d_]+)[-‐\u00ad]$")
_FIRST_WORD, _WORD = re.compile(r"\w+"), re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_SENTENCE_END = re.compile(r"[.?!:؟。][\"”’)]*$")
_LABEL = re.compile(r"[A-Z][\w. ]{0,30}: |[QA]\. |[•●▪] ")


class Line(NamedTuple):
    text: str
    left: float
    right: float
    top: float  # from the top of the page
    height: float
    confidences: Sequence[float] = ()  # of each word, if it was read by OCR

    def without(self, count: int) -> Line:
        """Its first words."""
        return self._replace(text=" ".join(self.text.split()[count:]), confidences=self.confidences[count:])


def segments(pages: Mapping[int, Sequence[Line]]) -> tuple[Segment, ...]:
    headers, cleaned = _without_headers(pages)
    cleaned = {number: _without_line_numbers(lines) for number, lines in cleaned.items()}
    _mend_hyphens(cleaned)
    found = [
        _segment(lines, page) for page, own in cleaned.items() for lines in _paragraphs([n for n in own if n.text])
    ]
    # A header is kept once, where it parts no sentence.
    return (*(_segment([line], min(pages)) for line in headers), *found)


def _segment(lines: Sequence[Line], page: int) -> Segment:
    words = (
        Word(f" {word}", 0.0, 0.0, confidence)
        for line in lines
        if line.confidences
        for word, confidence in zip(line.text.split(), line.confidences, strict=True)
    )
    return Segment(" ".join(line.text for line in lines), page=page, words=tuple(words))


def _without_headers(pages: Mapping[int, Sequence[Line]]) -> tuple[list[Line], dict[int, list[Line]]]:
    """A header has the same letters at the same height on many pages."""

    def key(line: Line) -> str:
        return re.sub(r"[\W\d]+", "", line.text).lower()

    margins = {}
    for number, lines in pages.items():
        order = sorted(lines, key=lambda line: line.top)
        margins[number] = order[:_MARGIN_LINES], order[::-1][:_MARGIN_LINES]
    places: dict[str, dict[int, Line]] = {}
    for number, (top, bottom) in margins.items():
        for line in (*top, *bottom):
            places.setdefault(key(line), {}).setdefault(number, line)
    heights = {
        letters: median(line.top for line in own.values())
        for letters, own in places.items()
        if letters and len(own) >= max(2, _RUNNING * len(pages))
    }
    headers, kept = dict[str, Line](), {}
    for number, lines in pages.items():
        dropped = []
        for margin in margins[number]:
            for line in margin:
                if abs(heights.get(key(line), -1e9) - line.top) < 3 * line.height and not _SENTENCE_END.search(
                    line.text
                ):
                    headers.setdefault(key(line), line)
                elif not (_PAGE_NUMBER.fullmatch(line.text) and len(pages) > 1):
                    break
                dropped.append(line)
        kept[number] = [line for line in lines if line not in dropped]
    return list(headers.values()), kept


def _without_line_numbers(lines: list[Line]) -> list[Line]:
    """They count the lines: every one, or every fifth. They may also stand in a column of their own."""
    numbers = {at: int(found[1]) for at, line in enumerate(lines) if (found := _LINE_NUMBER.match(line.text))}
    if len(numbers) < 3:
        return lines
    ((offset, _),) = Counter(number - at for at, number in numbers.items()).most_common(1)
    counting = [at for at, number in numbers.items() if number - at == offset]
    are_alone = all(lines[at].text.isdigit() for at in counting)
    step = 5 if all(numbers[at] % 5 == 0 for at in counting) else 1
    are_years = all(1500 < numbers[at] < 2100 for at in counting)
    if len(counting) < 3 or are_years or len(counting) < (10 if are_alone else 0.7 * len(lines) / step):
        return lines
    return [line.without(1) if at in counting else line for at, line in enumerate(lines)]


def _mend_hyphens(pages: Mapping[int, list[Line]]) -> None:
    """The rest of a broken word moves up to its beginning, also from the next page."""
    places = [(number, at) for number, lines in pages.items() for at, line in enumerate(lines) if line.text]
    seen: set[str] = set()
    for (page, at), (next_page, next_at) in pairwise(places):
        line, following = pages[page][at], pages[next_page][next_at]
        is_broken = line.text.endswith(("-", "‐", "\u00ad")) and next_page - page < 2
        if not (
            is_broken and (head := _BROKEN.search(line.text[-80:])) and (tail := _FIRST_WORD.match(following.text))
        ):
            continue
        seen = seen or {word for lines in pages.values() for own in lines for word in _WORD.findall(own.text.lower())}
        hyphen = "-" * (line.text[-1] != "\u00ad" and _keeps_hyphen(head[1], tail[0], following.text, seen))
        pages[page][at] = line._replace(text=line.text[:-1] + hyphen + following.text.split()[0])
        pages[next_page][next_at] = following.without(1)


def _keeps_hyphen(head: str, tail: str, following: str, seen: set[str]) -> bool:
    """By how the document spells the word elsewhere, or else a dictionary."""
    from raadi.concepts.wordnet import wordnet

    def is_word(word: str) -> bool:
        return bool(wordnet().senses(word.lower()))

    whole = "".join(_WORD.findall(following)[:1])
    if f"{head}-{whole}".lower() in seen or not (tail[0].islower() or head.isupper()):
        return True
    joined = head.rpartition("-")[2] + tail
    if (head + whole).lower() in seen or joined.lower() in seen or is_word(joined):
        return False
    are_words = min(len(head), len(tail)) > 2 and is_word(head) and is_word(tail)
    return are_words or is_word(f"{head} {whole}".replace("-", " ")) or "-" in head + whole


def _paragraphs(lines: Sequence[Line]) -> Iterator[list[Line]]:
    if not lines:
        return
    pitch = median([below.top - above.top for above, below in pairwise(lines) if below.top > above.top] or [0])
    paragraph = [lines[0]]
    for above, line in pairwise(lines):
        width = max(own.right - own.left for own in (*paragraph[-3:], line))
        is_apart = line.top - above.top > min(1.4 * pitch, 3.5 * line.height)
        is_new = above.right - above.left < 0.8 * width or abs(line.left - above.left) > line.height
        if is_apart or (_SENTENCE_END.search(above.text) and (is_new or _LABEL.match(line.text))):
            yield paragraph
            paragraph = []
        paragraph.append(line)
    yield paragraph
