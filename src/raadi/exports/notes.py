"""Notes as a spreadsheet."""

from collections.abc import Mapping, Sequence

from raadi.exports.spreadsheet import with_metadata
from raadi.records import Note
from raadi.times import timecode

_COLUMNS = "path", "time", "until", "page", "speaker", "words", "note", "tags", "made", "start", "end"


def as_csv(notes: Sequence[Note], metadata: Mapping[str, Mapping[str, str]]) -> str:
    rows = [
        (
            *(note.path, timecode(note.start), timecode(note.end), note.page, "; ".join(note.speakers), note.words),
            *(note.text, "; ".join(note.tags), note.made, note.start, note.end),
        )
        for note in notes
    ]
    return with_metadata(_COLUMNS, rows, [metadata.get(note.path, {}) for note in notes])
