"""JSON from recognisers. Each names its fields in its own way, so the lists that hold timed text are looked for."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from statistics import median
from typing import Any

from raadi.errors import UnreadableError, UsageError
from raadi.language import AUTO, language_code
from raadi.readers.text import decode, tidy
from raadi.readers.transcripts import in_order, said, time_of
from raadi.records import Segment, Transcript, Word
from raadi.sentences import group
from raadi.times import seconds

# Keys in lower case and without underscores, the preferred first.
_TEXT = "punctuatedword", "word", "text", "transcript", "content", "value", "sentence"
_START = "start", "starttime", "startoffset", "startms", "begin", "begintime", "from", "ts"
_END = "end", "endtime", "endoffset", "endms", "to", "endts"
_SPAN = "timestamps", "timestamp", "offsets"
_SPEAKER = "speaker", "speakerlabel", "speakername", "speakerid", "speakertag"
_CONFIDENCE = "probability", "confidence", "score", "conf", "p"
_LANGUAGE = "language", "languagecode"
_SPECIAL_TOKEN = re.compile(r"\[_\w+\]")
_MOST_DEPTH = 12


@dataclass(slots=True)
class _Entry:
    """A segment, a word, or a speaker's turn with no text."""

    text: str
    start: Any
    end: Any
    speaker: str | None
    fields: dict[str, Any]
    parent: _Entry | None
    words: list[_Entry] = field(default_factory=list)


def load(path: Path) -> Any:
    try:
        return json.loads(decode(path), strict=False)
    except (ValueError, RecursionError) as error:
        raise UnreadableError(f"it is not JSON: {error}") from error


def read(path: Path) -> list[Transcript]:
    tables: dict[tuple[str, ...], list[_Entry]] = {}
    _gather(document := load(path), (), None, tables)
    timed = [entries for entries in tables.values() if any(entry.start is not None for entry in entries)]
    letters = [sum(len(entry.text.replace(" ", "")) for entry in entries) for entries in timed]
    if not any(letters):
        raise UnreadableError('it needs a list of segments or words, each with a "text" and a "start"')
    texts = [entries for entries, count in zip(timed, letters, strict=True) if count]
    # Paragraphs, sentences and words may each be listed. The two finest are taken.
    texts.sort(key=lambda entries: (len(entries), bool(entries[0].parent and entries[0].parent.text)))
    *_, coarse, fine = [[], *texts]
    if not _are_words(fine, bool(coarse)):
        coarse, fine = fine, []
    turns = next((entries for entries, count in zip(timed, letters, strict=True) if not count), [])
    _set_times([coarse, fine, turns])
    _set_speakers(coarse or fine, turns)
    language = _language(document)
    segments = _with_words(coarse, fine, language) if coarse else _of_words(fine, language)
    return [Transcript(in_order(segments))]


def _plain(node: dict[str, Any]) -> dict[str, Any]:
    return {name.lower().replace("_", ""): value for name, value in node.items()}


def _first(fields: dict[str, Any], names: Sequence[str]) -> Any:
    return next((fields[name] for name in names if fields.get(name) is not None), None)


def _gather(node: Any, place: tuple[str, ...], parent: _Entry | None, tables: dict[Any, list[_Entry]]) -> None:
    """The items of all lists, by the keys that lead to them."""
    for name, child in node.items() if isinstance(node, dict) else [("", node)]:
        if len(place) > _MOST_DEPTH or not isinstance(child, list | dict):
            continue
        if isinstance(child, dict):
            _gather(child, (*place, name), parent, tables)
            continue
        for item in child[:1] if name == "alternatives" else child:
            if isinstance(item, dict):
                tables.setdefault((*place, name), []).append(entry := _entry(_plain(item), parent))
                _gather(item, (*place, name), entry, tables)


def _entry(fields: dict[str, Any], parent: _Entry | None) -> _Entry:
    if isinstance(best := fields.get("alternatives"), list) and best and isinstance(best[0], dict):
        fields = _plain(best[0]) | fields
    span = _first(fields, _SPAN)
    times = _plain(span) if isinstance(span, dict) else fields
    start, end = _first(times, _START), _first(times, _END)
    if isinstance(span, list) and len(span) == 2:
        start, end = span
    text, speaker = _first(fields, _TEXT), _first(fields, _SPEAKER)
    text = tidy(text) if isinstance(text, str) and not _SPECIAL_TOKEN.fullmatch(text) else ""
    speaker = str(speaker) if isinstance(speaker, str | int) else parent.speaker if parent else None
    return _Entry(text, start, end, speaker, fields, parent)


def _are_words(entries: Sequence[_Entry], has_others: bool) -> bool:
    """Chinese sentences have no spaces either, but are longer."""
    is_short = median(len(entry.text) for entry in entries) < (15 if entries[0].text.isascii() or has_others else 5)
    return is_short and sum(" " in entry.text for entry in entries) <= len(entries) / 10


def _set_times(tables: Sequence[list[_Entry]]) -> None:
    """In seconds. A word with no time, such as a mark or a number in WhisperX, takes the end of the one before."""
    stated = [entry for entry in tables[0] or tables[1] if type(entry.start) is type(entry.end) is int and entry.text]
    are_milliseconds = bool(stated) and median((entry.end - entry.start) / len(entry.text) for entry in stated) > 8
    for entries in tables:
        time, parent = 0.0, None
        for number, entry in enumerate(entries, 1):
            if entry.parent is not parent and (parent := entry.parent) and isinstance(parent.start, float):
                time = parent.start
            start, end = (_seconds(value, are_milliseconds, f"entry {number}") for value in (entry.start, entry.end))
            entry.start = time if start is None else start
            entry.end = None if end is None else max(end, entry.start)
            time = entry.end or entry.start


def _seconds(value: Any, are_milliseconds: bool, where: str) -> float | None:
    if isinstance(value, str) and ":" in value:
        with suppress(UsageError):
            value = seconds(value)
    elif are_milliseconds and isinstance(value, int):
        value = f"{value}e-3"
    return None if value is None else time_of(str(value).removesuffix("s"), where)


def _set_speakers(entries: Sequence[_Entry], turns: Sequence[_Entry]) -> None:
    turns = sorted((turn for turn in turns if turn.speaker), key=lambda turn: turn.start)
    for entry in entries if turns and not any(entry.speaker for entry in entries) else ():
        if entry.end is not None:
            entry.speaker = turns[_holder(turns, entry)].speaker


def _holder(entries: Sequence[_Entry], inner: _Entry) -> int:
    """A word with no end is a mark, and belongs to what ends at its time."""
    middle = inner.start - 1e-6 if inner.end is None else (inner.start + inner.end) / 2
    return max(bisect_right(entries, middle, key=lambda entry: entry.start) - 1, 0)


def _language(fields: Any) -> str | None:
    """A segment's, or a document's, which may state it in its "result"."""
    places = [fields, *(fields.get(name) for name in ("result", "results"))] if isinstance(fields, dict) else []
    for name in (_first(_plain(place), _LANGUAGE) for place in places if isinstance(place, dict)):
        with suppress(UsageError):
            if isinstance(name, str) and (code := language_code(name)) != AUTO:
                return code
    return None


def _word(entry: _Entry, is_spaced: bool) -> Word:
    confidence = 1.0
    with suppress(TypeError, ValueError, OverflowError):
        confidence = float(_first(entry.fields, _CONFIDENCE))
    text = f" {entry.text}" if is_spaced else entry.text
    return Word(text, entry.start, entry.end or entry.start, confidence if 0 <= confidence <= 1 else 1.0)


def _joined(entries: Sequence[_Entry], spaces: Sequence[bool]) -> list[Word]:
    """A mark of punctuation is part of the word before it."""
    words: list[Word] = []
    for entry, is_spaced in zip(entries, spaces, strict=True):
        if words and not is_spaced and not re.search(r"\w", entry.text):
            words[-1] = words[-1]._replace(text=words[-1].text + entry.text)
        else:
            words.append(_word(entry, is_spaced))
    return words


def _with_words(entries: list[_Entry], words: Sequence[_Entry], language: str | None) -> Iterator[Segment]:
    rising, listed = sorted(entries, key=lambda entry: entry.start), set(map(id, entries))
    for word in (word for word in words if word.text):
        (word.parent if word.parent and id(word.parent) in listed else rising[_holder(rising, word)]).words.append(word)
    for entry in entries:
        tier = None if entry.fields.get("tier") is None else str(entry.fields["tier"])
        for segment in said(entry.text, entry.start, entry.end, entry.speaker, tier):
            own = _fitted(entry.words, segment.text)
            text = "".join(word.text for word in own).strip() or segment.text
            yield replace(segment, text=text, words=tuple(own), language=_language(entry.fields) or language)


def _fitted(entries: Sequence[_Entry], text: str) -> list[Word]:
    """The words with the text's spaces and marks. If the text was edited and the words were not, they are dropped."""
    fitted, spaces, at = list[_Entry](), list[bool](), 0
    for entry in entries:
        begin = text.find(entry.text, at)
        if begin < 0 or re.search(r"\w", between := text[at:begin]):
            return []
        before, space, after = between.rpartition(" ") if fitted else ("", " ", between)
        if fitted:
            fitted[-1].text += before if space else after
        fitted.append(replace(entry, text=(after if space else "") + entry.text))
        spaces.append(bool(space))
        at = begin + len(entry.text)
    if not fitted or re.search(r"\w", text[at:]):
        return []
    fitted[-1].text += text[at:]
    return _joined(fitted, spaces)


def _of_words(entries: Sequence[_Entry], language: str | None) -> Iterator[Segment]:
    entries = [entry for entry in entries if entry.text]
    spaces = [bool(re.search(r"\w", entry.text)) for entry in entries]
    for at in range(1, len(entries)):
        entries[at].speaker = entries[at].speaker if spaces[at] else entries[at - 1].speaker
    for speaker, turn in groupby(zip(entries, spaces, strict=True), lambda pair: pair[0].speaker):
        for sentence in group(_joined(*zip(*turn, strict=True))):
            yield replace(Segment.of(sentence, language), speaker=speaker)
