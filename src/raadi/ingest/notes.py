"""Keep notes on their words when a transcript has been shifted or replaced."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from raadi.errors import NotFoundError
from raadi.quoting import Excerpt, Stretch, running_text
from raadi.running import Running
from raadi.store.catalogue import Catalogue
from raadi.store.notes import StoredNote


def follow_words(catalogue: Catalogue, paths: Collection[str]) -> None:
    """In files that were just indexed. A note whose words are not found keeps its time or page."""
    by_file = catalogue.notes.by_file()
    for path in by_file.keys() & paths:
        wholes: dict[tuple[str | None, str | None], Running] = {}
        for note in by_file[path]:
            with suppress(NotFoundError):
                if (note.name, note.tier) not in wholes:
                    wholes[note.name, note.tier] = running_text(catalogue, Path(path), _layer(note))
                _follow(catalogue, Path(path), note, wholes[note.name, note.tier])


def _layer(note: StoredNote) -> Stretch:
    return Stretch(name=note.name, tier=note.tier)


def _follow(catalogue: Catalogue, path: Path, note: StoredNote, whole: Running) -> None:
    near = running_text(catalogue, path, _layer(note) | Stretch(start=note.start, end=note.end, page=note.page))
    for text in (near, whole):
        if found := text.resembling(note.anchor):
            moved = Excerpt(text.parts(*found), text.quote(*found))
            first, (start, end) = moved.segments[0], moved.times
            layer = catalogue.layers[first.layer or 0]
            was_here = note.source and catalogue.sources.producer(note.source) == "model"
            if not (layer.by_machine and was_here):  # a recogniser's times are the tape's own
                source = catalogue.sources.origin(layer.source)[1]
                catalogue.notes.put(
                    note._replace(start=start, end=end, page=first.page, anchor=moved.quote, source=source)
                )
            return
