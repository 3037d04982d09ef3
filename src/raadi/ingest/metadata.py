"""Give files their metadata, from themselves and from sheets, and make it searchable."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from raadi.errors import UnreadableError
from raadi.ingest.run import log
from raadi.language import GENERAL
from raadi.language.identification import by_stop_words
from raadi.readers import dates
from raadi.records import METADATA, Segment, Transcript
from raadi.store.catalogue import Catalogue
from raadi.store.documents import Shown
from raadi.store.files import Entry
from raadi.store.layers import drafts
from raadi.store.metadata import Fields, SheetRow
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


def merge_metadata(catalogue: Catalogue) -> None:
    """A sheet overrules a file's own tags. Only what has changed is indexed again."""
    stored, from_sheets = catalogue.metadata.tags_and_merged(), sheet_fields(catalogue.metadata.sheet_rows())
    with catalogue.transaction():
        for path in sorted(stored.keys() | from_sheets.keys()):
            tags, merged = stored.get(path, ({}, {}))
            if (fields := tags | from_sheets.get(path, {})) != merged and (entry := catalogue.files.get(path)):
                catalogue.metadata.set_merged(path, fields)
                _make_searchable(catalogue, entry, fields)


def _make_searchable(catalogue: Catalogue, entry: Entry, fields: Fields) -> None:
    text = " · ".join(fields.values())
    language = code if (code := by_stop_words(text)) != GENERAL else entry.language or GENERAL
    summary = drafts([Segment(text, language=language, tier=METADATA)] if text else [], "notes")
    markers = drafts(
        (replace(marker, language=language) for marker in catalogue.metadata.markers(entry.path)), "markers"
    )
    source = catalogue.sources.put(Source("metadata", path=entry.path))
    catalogue.layers.put(source.id, summary + markers)
    shown = [Shown(layer.id, layer.tier) for layer in catalogue.layers.of_source(source.id)]
    catalogue.documents.show(entry.path, shown, is_metadata=True)
