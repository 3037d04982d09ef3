"""Give files their metadata, from themselves, sheets and users, and make it and the notes on them searchable."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from raadi.errors import UnreadableError
from raadi.ingest.run import log
from raadi.language import GENERAL
from raadi.language.identification import by_stop_words
from raadi.readers import dates
from raadi.readers.text import tidy
from raadi.records import METADATA, NOTE, Segment, Transcript
from raadi.store.catalogue import Catalogue
from raadi.store.documents import Shown
from raadi.store.files import Entry
from raadi.store.layers import drafts
from raadi.store.metadata import Fields, SheetRow, Stored
from raadi.store.notes import StoredNote
from raadi.store.sources import Source
from raadi.times import DAMAGED, listed


class Tags(NamedTuple):
    fields: Fields
    markers: tuple[Segment, ...]
    damage: str | None  # what cannot be played; with a transcript it is searchable all the same


def read_tags(path: str, transcripts: Iterable[Source], is_spared: bool) -> Tags:
    """A recording's own fields with those of its transcripts, and its markers.

    One that `is_spared` the recogniser is never decoded, so it is checked for damage here.
    """
    from raadi.readers import tags
    from raadi.readers.excerpts import lost_in

    try:
        tagged = tags.read(Path(path))
        damage = listed(DAMAGED, lost_in(Path(path))) if is_spared else None
    except UnreadableError as error:
        tagged, damage = Transcript(()), f"it cannot be played: {error}"
    fields = dict(tagged.fields) | {name: value for source in transcripts for name, value in source.fields.items()}
    return Tags(iso_dates(path, fields), tagged.segments, damage)


def iso_dates(path: str, fields: Fields) -> Fields:
    try:
        return fields | {"date": dates.iso(fields["date"])} if "date" in fields else fields
    except ValueError as error:
        log.warning("%s: %s", path, error)
        return {"date as written" if name == "date" else name: value for name, value in fields.items()}


def sheet_fields(rows: Iterable[SheetRow]) -> dict[str, Fields]:
    """For each file. Its rows in one sheet are joined, as for several speakers; a newer sheet overrules an older."""
    by_file: dict[str, dict[str, tuple[int, str]]] = {}
    for (path, _), group in groupby(
        sorted(rows, key=lambda row: (row.path, row.sheet)), lambda row: (row.path, row.sheet)
    ):
        parts, written = dict[str, dict[str, None]](), dict[str, int]()
        for row in group:
            for name, value in row.fields.items():
                parts.setdefault(name, {}).update(dict.fromkeys(value.split("; ")))
                written[name] = max(written.get(name, row.written), row.written)
        fields = by_file.setdefault(path, {})
        for name, values in parts.items():
            if name not in fields or written[name] >= fields[name][0]:
                fields[name] = written[name], "; ".join(values)
    return {path: {name: value for name, (_, value) in fields.items()} for path, fields in by_file.items()}


def merge_metadata(catalogue: Catalogue, paths: Iterable[str] | None = None) -> None:
    """Edits overrule a sheet, and that a file's own tags. Only what has changed is indexed again."""
    metadata = catalogue.metadata
    with catalogue.transaction():
        for under in [None] if paths is None else map(Path, paths):
            stored, from_sheets = metadata.stored(under), sheet_fields(metadata.sheet_rows(under))
            edited, notes = metadata.edited(under), catalogue.notes.by_file(under)
            for path in sorted({*stored, *from_sheets, *edited, *notes}):
                tags, *indexed = stored.get(path, Stored({}, {}, ()))
                fields = tags | from_sheets.get(path, {}) | edited.get(path, {})
                fields = {name: value for name, value in fields.items() if value}
                segments = tuple(filter(None, map(_as_segment, notes.get(path, ()))))
                if [fields, segments] != indexed and (entry := catalogue.files.get(path)):
                    metadata.set_merged(path, fields, segments)
                    _make_searchable(catalogue, entry, fields, segments)


def _as_segment(note: StoredNote) -> Segment | None:
    text = " · ".join(filter(None, [tidy(note.text), *note.tags]))
    return Segment(text, note.start, note.end, note.page, tier=NOTE) if text else None


def _make_searchable(catalogue: Catalogue, entry: Entry, fields: Fields, notes: Sequence[Segment]) -> None:
    text = " · ".join(fields.values())
    language = _language(text, entry)
    summary = drafts([Segment(text, language=language, tier=METADATA)] if text else [], "notes")
    markers = drafts(
        (replace(marker, language=language) for marker in catalogue.metadata.markers(entry.path)), "markers"
    )
    noted = drafts((replace(note, language=_language(note.text, entry)) for note in notes), "notes")
    source = catalogue.sources.put(Source("metadata", path=entry.path))
    catalogue.layers.put(source.id, summary + markers + noted)
    shown = [Shown(layer.id, layer.tier) for layer in catalogue.layers.of_source(source.id)]
    catalogue.documents.show(entry.path, shown, is_metadata=True)


def _language(text: str, entry: Entry) -> str:
    return code if (code := by_stop_words(text)) != GENERAL else entry.language or GENERAL
