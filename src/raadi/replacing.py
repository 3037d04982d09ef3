"""Fix a name everywhere: list the places that sound like it, and respell the chosen ones in one step."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from raadi import splicing, vocabulary
from raadi.alignment import counterpart
from raadi.anchoring import letters
from raadi.editing import Editor
from raadi.errors import BusyError, NotFoundError, UsageError
from raadi.records import Hit, Place, Replacement, Segment
from raadi.retrieval.filters import Filters
from raadi.running import Range, Running
from raadi.searcher import Searcher
from raadi.store.catalogue import Catalogue
from raadi.store.documents import Located
from raadi.times import clock

MOST_PLACES = 2000
LEAST = 0.8  # score; lower than that of `find`, since a person listens to each place
_MOST_SPELLINGS, _SHORTEST = 12, 3
_POSSESSIVE = re.compile(r"['’]s$")
_SAME_TIME = 0.03  # seconds; a hit's times are rounded
_LONGEST_NAME = 10.0  # seconds


def soundalikes(
    catalogue: Catalogue, searcher: Searcher, filters: Filters, name: str, heard: Iterable[str]
) -> list[Hit]:
    """The likeliest first. A known mishearing counts as much as the name itself."""
    name, best = vocabulary.checked(name), dict[tuple[object, ...], Hit]()
    for spelling in list(dict.fromkeys([name, *heard, *_mishearings(catalogue, name)]))[:_MOST_SPELLINGS]:
        for hit in searcher.find(spelling, None, filters, LEAST):
            key = hit.id, hit.tier, hit.at
            if hit.at is not None and (key not in best or hit.score > best[key].score):
                best[key] = hit
    kept, by_passage = list[Hit](), dict[str, list[Hit]]()
    for hit in sorted(best.values(), key=lambda hit: (-hit.score, hit.id, hit.at)):
        taken = by_passage.setdefault(hit.passage, [])
        if len(kept) == MOST_PLACES or _has_name(hit, name) or any(_overlap(hit, other) for other in taken):
            continue
        if _sought(catalogue, hit.place):  # a marker or a note has times too, and is no part of the transcript
            kept.append(hit)
            taken.append(hit)
    return kept


def replace_all(catalogue: Catalogue, editor: Editor, places: list[Place], name: str) -> Replacement:
    name = vocabulary.checked(name)
    if not 0 < len(places) <= MOST_PLACES:
        raise UsageError(f"choose 1 to {MOST_PLACES:,} places to replace")
    with editor.changing():
        edits: dict[tuple[object, ...], tuple[Located, dict[Range, str]]] = {}
        for place in places:
            if not (found := _sought(catalogue, place)):
                where = f"{Path(place.path).name} at {clock(place.at)}"
                raise BusyError(
                    f"{where} no longer says '{place.text}'; nothing was replaced, so list the places again"
                )
            for order, (located, own) in enumerate(found):
                key = located.block, located.segment.id, located.segment.start  # the same in copies of a recording
                ending = "".join(_POSSESSIVE.findall(place.text))
                edits.setdefault(key, (located, {}))[1][own] = "" if order else name + ending
        step = catalogue.corrections.next_id()
        for located, texts in edits.values():
            editor.rewrite([located], [_respelled(located.segment, texts)], step, name)
    return Replacement(step, name, len(edits))


def undo(catalogue: Catalogue, editor: Editor, number: int | None) -> Replacement:
    """A segment that has been corrected again since stays as it is."""
    with editor.changing():
        made = [own for own in catalogue.corrections.replacements() if number in (None, own.number)]
        if not made:
            raise NotFoundError(f"there is no replacement {f'numbered {number}' if number else 'to undo'}")
        undone = catalogue.corrections.active_in(made[-1].number)
        for correction in undone:
            catalogue.corrections.undo(correction.id)
        for recording in {correction.recording for correction in undone}:
            catalogue.placements.renew(recording)
    return made[-1]


def _mishearings(catalogue: Catalogue, name: str) -> Iterator[str]:
    """What stood where users have written the name."""
    sought = letters(name)
    for correction in catalogue.corrections.all_active():
        written, heard = letters(correction.segment.text), correction.anchor.quote or ""
        if (at := written.find(sought)) >= 0 and sought not in heard:
            begin, end = counterpart(written, heard, at, at + len(sought))
            if max(_SHORTEST, len(sought) / 2) <= end - begin <= 2 * len(sought):
                yield heard[begin:end]


def _has_name(hit: Hit, name: str) -> bool:
    """Also with an ending, or where the match is only part of it."""
    begin, end = hit.marks[0]
    return hit.text.find(name, max(begin - len(name) + 1, 0), end + len(name) - 1) >= 0


def _overlap(one: Hit, other: Hit) -> bool:
    (begin, end), (other_begin, other_end) = one.marks[0], other.marks[0]
    return begin < other_end and other_begin < end


def _sought(catalogue: Catalogue, place: Place) -> list[tuple[Located, Range]]:
    """The segments that hold a place's words, each with its range of them."""
    near = catalogue.documents.within(Path(place.path), place.at - 1, place.at + _LONGEST_NAME)
    near = [located for located in near if located.segment.tier == place.tier and located.segment.text]
    for layer in dict.fromkeys(located.segment.layer for located in near):
        own = [located for located in near if located.segment.layer == layer]
        text = Running([located.segment for located in own])
        for found in re.finditer(re.escape(place.text), text.text):
            begin, end = found.span()
            word_begin = text.text.rfind(" ", 0, begin) + 1
            times = (text.parts(at, end)[0].words[0].start for at in (begin, word_begin))
            if any(abs(time - place.at) <= _SAME_TIME for time in times):
                return [
                    (located, (max(begin - at, 0), min(end - at, len(located.segment.text))))
                    for located, at in zip(own, text.begins, strict=False)
                    if at < end and begin < at + len(located.segment.text)
                ]
    return []


def _respelled(segment: Segment, texts: dict[Range, str]) -> Segment:
    limit = len(segment.text)
    for (begin, end), text in sorted(texts.items(), reverse=True):
        if end <= limit:
            segment, limit = splicing.respelled(segment, begin, end, text), begin
    return replace(segment, correction=None)
