"""Notes and tags on stretches of words, and users' own metadata."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from raadi.editing import Editor
from raadi.errors import NotFoundError, UsageError
from raadi.exports.transcripts import MAIN
from raadi.ingest.metadata import merge_metadata
from raadi.quoting import Excerpt, Stretch, excerpt
from raadi.readers import dates
from raadi.readers.text import tidy
from raadi.records import Note
from raadi.store.catalogue import Catalogue
from raadi.store.files import Entry
from raadi.store.notes import StoredNote

MOST_CHARACTERS, MOST_TAGS, LONGEST_NAME, MOST_FIELDS = 10_000, 50, 100, 1000


class Annotator:
    def __init__(self, catalogue: Catalogue, editor: Editor) -> None:
        self._catalogue, self._editor, self._notes = catalogue, editor, catalogue.notes

    def add(self, path: Path, text: str, tags: Iterable[str], stretch: Stretch) -> Note:
        catalogue = self._catalogue
        with self._editor.changing():
            entry, found = self._entry(path), excerpt(catalogue, path, stretch)
            first, tiers = found.segments[0], {segment.tier or MAIN for segment in found.segments}
            source = catalogue.sources.origin(catalogue.layers[first.layer or 0].source)[1]
            (start, end), (recording, link) = found.times, entry.owner
            name, tier = stretch.get("name"), tiers.pop() if len(tiers) == 1 else None
            text, tags = _checked(text), self._tags(tags)
            note = StoredNote(0, recording, link, source, name, tier, start, end, first.page, found.quote, text, tags)
            return self._save(note, str(path))

    def edit(self, number: int, text: str | None, tags: Iterable[str] | None) -> Note:
        with self._editor.changing():
            note = self._stored(number)
            note = note._replace(text=note.text if text is None else _checked(text))
            return self._save(note._replace(tags=note.tags if tags is None else self._tags(tags, number)))

    def remove(self, number: int) -> None:
        with self._editor.changing():
            paths = self._notes.paths(self._stored(number))
            self._notes.remove(number)
            merge_metadata(self._catalogue, paths)

    def listed(self, under: Path | None, tag: str | None) -> list[Note]:
        placed = {note.id: (path, note) for path, own in reversed(self._notes.by_file(under).items()) for note in own}
        orphans = [(path, note) for path, note in self._notes.orphans() if Path(path).is_relative_to(under or path)]
        return [
            self._shown(path, note, note.id in placed)
            for path, note in [*sorted(placed.values(), key=lambda pair: pair[0]), *orphans]
            if not tag or _tag(tag).casefold() in map(str.casefold, note.tags)
        ]

    def describe(self, path: Path, fields: Mapping[str, str | None]) -> None:
        metadata = self._catalogue.metadata
        with self._editor.changing():
            entry = self._entry(path)
            earlier, edits = metadata.edited(path).get(entry.path, {}), dict(_field(*pair) for pair in fields.items())
            if unknown := {name for name, value in edits.items() if value is None} - earlier.keys():
                raise NotFoundError(f"the field '{min(unknown)}' of {path.name} has not been edited")
            edited = earlier | edits
            if len(edited) > MOST_FIELDS:
                raise UsageError(f"a file may have at most {MOST_FIELDS:,} fields")
            metadata.set_edited(entry.owner, {name: value for name, value in edited.items() if value is not None})
            copies = self._catalogue.files.of_recording(entry.recording) if entry.recording else [entry]
            merge_metadata(self._catalogue, [copy.path for copy in copies])

    def _save(self, note: StoredNote, path: str | None = None) -> Note:
        note = self._stored(self._notes.put(note))
        merge_metadata(self._catalogue, paths := self._notes.paths(note))
        return self._shown(path or next(iter(paths), ""), note, bool(paths))

    def _shown(self, path: str, note: StoredNote, is_placed: bool) -> Note:
        found = self._words_now(Path(path), note) if is_placed and note.start is not None else None
        quote, speakers = (found.quote, found.speakers) if found else (note.anchor, [])
        place = note.start, note.end, note.page, note.tier, note.name
        words = quote.exact, quote.before, tuple(speakers)
        return Note(note.id, path, note.text, tuple(note.tags), *place, *words, note.made, is_placed)

    def _words_now(self, path: Path, note: StoredNote) -> Excerpt | None:
        """Its own words, if they still stand at its time; or else those that do."""
        for words, tier in ((note.anchor.exact, note.tier), (None, note.tier), (None, None)):
            with suppress(NotFoundError):
                stretch = Stretch(start=note.start, end=note.end, words=words, tier=tier, name=note.name)
                found = excerpt(self._catalogue, path, stretch)
                if not words or abs((found.times[0] or 0) - (note.start or 0)) < 0.5:
                    return found
        return None

    def _tags(self, tags: Iterable[str], note: int | None = None) -> list[str]:
        """A tag that other notes have keeps their spelling."""
        own = {_tag(tag).casefold(): _tag(tag) for given in tags for tag in given.split(",") if _tag(tag)}
        if len(own) > MOST_TAGS or any(len(tag) > LONGEST_NAME for tag in own):
            raise UsageError(f"a note may have {MOST_TAGS} tags, of {LONGEST_NAME} characters each")
        known = {tag.casefold(): tag for tag in self._notes.tags(but=note)}
        return [known.get(key, tag) for key, tag in own.items()]

    def _stored(self, number: int) -> StoredNote:
        if not (note := self._notes.get(number)):
            raise NotFoundError(f"there is no note numbered {number}")
        return note

    def _entry(self, path: Path) -> Entry:
        entry = self._catalogue.files.get(path)
        if not entry or entry.kind not in ("recording", "document"):
            raise NotFoundError(f"the archive has no recording or document {path}")
        return entry


def _tag(tag: str) -> str:
    return tidy(tag).removeprefix("#")


def _checked(text: str) -> str:
    if len(text) > MOST_CHARACTERS:
        raise UsageError(f"a note or a field may have at most {MOST_CHARACTERS:,} characters")
    return "\n".join(map(tidy, text.splitlines())).strip()


def _field(name: str, value: str | None) -> tuple[str, str | None]:
    name, value = tidy(name).casefold(), value and tidy(_checked(value))
    if not 0 < len(name) <= LONGEST_NAME or "=" in name:
        raise UsageError(f"a field's name has 1 to {LONGEST_NAME} characters, and no equals sign")
    try:
        return name, dates.iso(value) if value and name == "date" else value
    except ValueError as error:
        raise UsageError(str(error)) from None
