"""Infer the layout of a typed transcript from its repeated pattern: where a turn's time, speaker and speech stand."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from raadi.labels import cleaned
from raadi.readers.transcripts import speakers, timecodes
from raadi.readers.transcripts.timecodes import Stamp

_AROUND_NAME = " []-–—|·:"
_SENTENCE = re.compile(r"[.?!…؟。？！।።][\"”’)\]]*$|.{100}")
_APPENDIX = re.compile(
    r"\W*((appendix|addendum|annex|bibliography|glossary|index|references|(end|foot)?notes)( \w{1,3})?(:.*)?|"
    r"end of (the )?(interview|recording|transcript(ion)?))\W*",
    re.IGNORECASE,
)


@dataclass
class Row:
    """One line, as its timecodes and the texts between them."""

    line: str
    parts: list[Stamp | str] = field(default_factory=list)
    speaker: str | None = None  # who begins to speak here

    @property
    def stamps(self) -> list[Stamp]:
        return [part for part in self.parts if isinstance(part, Stamp)]

    @property
    def text(self) -> str:
        return " ".join(part for part in self.parts if isinstance(part, str))

    @property
    def shape(self) -> str:
        """Such as "Tx" for a time and then a text."""
        return "".join("x" if isinstance(part, str) else "T" for part in self.parts)


def infer(lines: list[str]) -> tuple[list[Row], list[str]]:
    """The rows of speech, and the lines before and after them."""
    lines = timecodes.spelled_out(lines)
    rows = _without_repeated_times(_rows(lines, timecodes.stamps(lines)))
    rows = _without_echoes(rows) if _take_names(rows) else rows
    _take_labels(rows)
    first, end = _speech(rows)
    return rows[first:end], [row.line for row in (*rows[:first], *rows[end:]) if row.parts]


def _rows(lines: Sequence[str], stamps: Sequence[Stamp]) -> list[Row]:
    rows, ends = [Row(line) for line in lines], [0] * len(lines)
    for stamp in stamps:
        rows[stamp.line].parts += filter(None, (lines[stamp.line][ends[stamp.line] : stamp.begin].strip(), stamp))
        ends[stamp.line] = stamp.end
    for row, end in zip(rows, ends, strict=True):
        row.parts += filter(None, [row.line[end:].strip()])
    return rows


def _without_repeated_times(rows: list[Row]) -> list[Row]:
    return [
        row
        for row, following in zip(rows, [*rows[1:], Row("")], strict=False)
        if row.shape != "T" or following.shape != "xT" or row.stamps[0].start != following.stamps[0].start
    ]


def _places(rows: Sequence[Row]) -> Iterator[list[tuple[Row, Row]]]:
    """For each place where a layout may have the name: each row with a time, and the row that holds that place."""
    padded = [Row(""), *rows, Row(""), Row("")]
    heads = [(at, row) for at, row in enumerate(rows, 1) if row.stamps and row.stamps[0].style != "#"]

    def has_colon(row: Row) -> bool:
        return row.line[: row.stamps[0].end].endswith(":")

    # A name on the line of its time, with no speech
    for shape in ("xT", "Tx"):
        own = [(at, row) for at, row in heads if row.shape == shape and ": " not in f"{row.text} "[:-2]]
        if 2 * sum(padded[at + 1].shape == "x" for at, _ in own) > len(own) and 4 * len(own) >= len(heads):
            yield [(row, row) for _, row in own]
    inline = [row for _, row in heads if row.shape.startswith("xTx") and ":" not in str(row.parts[0])]
    yield [(row, row) for row in inline if has_colon(row) or 2 * len(inline) > len(heads)]
    alone = [(at, row) for at, row in heads if row.shape == "T"]
    if 2 * sum(padded[at + 1].shape == padded[at + 2].shape == "x" for at, _ in alone) > len(alone):
        yield [(row, padded[at + 1]) for at, row in alone]
    yield [(row, padded[at - 1]) for at, row in alone]


def _take_names(rows: Sequence[Row]) -> bool:
    """Whether the layout has a place for names."""

    def name_in(row: Row) -> str:
        return next((part for part in row.parts if isinstance(part, str)), "").strip(_AROUND_NAME)

    has_names = False
    for place in _places(rows):
        free = [(head, holder) for head, holder in place if not head.speaker]
        if free and len(free) == len(place) and speakers.are_names([name_in(holder) for _, holder in free]):
            for head, holder in free:
                if speakers.may_be_name(name := name_in(holder)) and (holder is head or holder.shape == "x"):
                    head.speaker, has_names = name, True
                    del holder.parts[holder.shape.index("x")]
            if any(holder is not head for head, holder in free):
                break
    return has_names


def _without_echoes(rows: list[Row]) -> list[Row]:
    """A window shows a speaker's initials and name again above the turn."""
    kept: list[Row] = []
    for row in rows:
        if row.speaker:
            initials = {word[0].upper() for word in re.findall(r"\w+", row.speaker)}
            while kept and kept[-1].shape in ("x", ""):
                line = kept[-1].line
                if line != row.speaker and not (1 < len(line) <= 3 and initials.issuperset(line)):
                    break
                kept.pop()
        kept.append(row)
    return kept


def _take_labels(rows: Sequence[Row]) -> None:
    known = {row.speaker for row in rows if row.speaker}
    places = [(row, row.shape.index("x")) for row in rows if "x" in row.shape and not row.speaker]
    for (row, at), (label, text) in zip(
        places, speakers.labelled([str(row.parts[at]) for row, at in places], known), strict=True
    ):
        if label:
            row.speaker, row.parts[at] = label, text


def _speech(rows: Sequence[Row]) -> tuple[int, int]:
    """Its first row, and the one after its last."""
    counts = Counter(row.speaker for row in rows if row.speaker and cleaned(row.speaker))
    timed = [at for at, row in enumerate(rows) if any(stamp.start is not None for stamp in row.stamps)]
    named = [at for at, row in enumerate(rows) if counts[row.speaker or ""] > 1]
    are_sentences = [bool(_SENTENCE.search(row.text)) for row in rows]
    first = 0
    if timed:
        begins = (
            at
            for at, row in enumerate(rows[: timed[0]])
            if (row.speaker and row.stamps) or (are_sentences[at] and (row.speaker in counts or not counts))
        )
        first = next(begins, timed[0])
        while first and rows[first - 1].speaker in counts and not rows[first - 1].text and not rows[first].speaker:
            first -= 1  # a name above its time
    last = max(named[-1:] or timed[-1:] or [len(rows) // 2])
    last = max([last, *(at for at in timed if rows[at].speaker in counts)])
    end = next((at for at in range(last + 1, len(rows)) if _APPENDIX.fullmatch(rows[at].line)), len(rows))
    # A program's last words, such as who transcribed it
    while timed and end - 1 > timed[-1] + 1 and not (are_sentences[end - 1] or rows[end - 1].speaker):
        if not any(are_sentences[max(end - 3, timed[-1]) : end - 1]):
            break
        end -= 1
    return first, end
