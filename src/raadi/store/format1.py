"""Migrate a catalogue of format 1, which knew a recording by its bytes and a correction by its path.

Every file shows afterwards what it showed before. No recogniser runs, and no file has to be within reach.
"""

import hashlib
import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from raadi.anchoring import Anchor, Words
from raadi.records import METADATA, Kind, Segment
from raadi.store import schema
from raadi.store.catalogue import Catalogue
from raadi.store.database import Database
from raadi.store.documents import Shown
from raadi.store.files import FILE_LANGUAGE, Entry, Settings, Stamp, link_of
from raadi.store.home import MODELS, UPLOADS
from raadi.store.layers import Layer, drafts
from raadi.store.metadata import SheetRow
from raadi.store.segments import decode
from raadi.store.sources import Source

# In an order in which they can be dropped.
_COLUMNS = {
    "documents": "number, path, name, segments, recognition, about",
    "recognised": "recognition, segments",
    "descriptions": "path, own, markers, merged",
    "sheets": "path, rows",
    "sources": "path, kind, state, stamp, digest, duration, language, origin, note",
    "recognitions": "number, digest, size, model, language, heard_until, whole, note",
    "recognised_from": "path, digest",
    "settings": "path, name, value",
    "corrections": "number, path, digest, segment, made, undone",
    "thesauri": "number, name, content",
    "embeddings": "digest, vector",
}
# As format 1 read them.
_LINKED = {".trs", ".eaf", ".ctm", ".xml"}
_TIMED = _LINKED | {".srt", ".vtt", ".ass", ".ssa", ".textgrid", ".json"}
_TYPED = {".txt", ".text", ".docx"}
_CARRIED_NAME = re.compile(r"\d+-")  # uploads are named by their date, and imported models by a number


def create(database: Database) -> None:
    for table, columns in _COLUMNS.items():
        database.run(f"CREATE TABLE {table} ({columns})")
    database.run("PRAGMA user_version = 1")


def migrate(catalogue: Catalogue) -> None:
    database = catalogue.database
    for index in database.column("SELECT name FROM sqlite_master WHERE type = 'index' AND sql IS NOT NULL"):
        database.run(f"DROP INDEX {index}")
    for table in _COLUMNS:
        database.run(f"ALTER TABLE {table} RENAME TO old_{table}")
    database.run("CREATE INDEX old_documents_by_path ON old_documents (path)")
    database.run("CREATE INDEX old_documents_by_recognition ON old_documents (recognition)")
    database.run("CREATE INDEX old_recognised_by_recognition ON old_recognised (recognition)")
    schema.create(database)
    database.run("INSERT INTO thesauri SELECT * FROM old_thesauri")
    database.run("INSERT INTO embeddings SELECT * FROM old_embeddings")
    migration = _Migration(catalogue)
    migration.recognitions()
    migration.files()
    migration.metadata()
    migration.corrections()
    for table in _COLUMNS:
        database.run(f"DROP TABLE old_{table}")


class _Migration:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._database = catalogue, catalogue.database
        self._recordings: dict[str, int] = {}  # by digest
        self._recognitions: dict[int, Source] = {}  # by their old numbers
        self._paths = {self._path(key) for key in self._database.column("SELECT path FROM old_sources")}
        self._readers: dict[str, int] = {}  # how many recordings each transcript file has
        self._settings: dict[Path, Settings] = {}
        for key, name, value in self._database.rows("SELECT * FROM old_settings"):
            self._settings.setdefault(Path(path := self._path(key)), {})[name] = self._relocated(value, MODELS)
            if path not in self._paths:
                catalogue.files.set_folder_setting(Path(path), name, self._relocated(value, MODELS), overrule=False)

    def recognitions(self) -> None:
        catalogue, by_words, encoded = self._catalogue, dict[tuple[float, int], int](), set[str]()
        for number, digest, size, model, language, progress, whole, note in self._database.rows(
            "SELECT * FROM old_recognitions ORDER BY number"
        ):
            stored = self._database.column(
                "SELECT segments FROM old_recognised WHERE recognition = ? ORDER BY rowid", number
            )
            segments = [segment for text in stored for segment in decode(text)]
            # A retagged file was recognised again, to the same words at the same times.
            words = progress, hash(tuple(segments))
            recording = self._recordings.get(digest) or (by_words.get(words) if segments else None)
            by_words[words] = self._recordings[digest] = recording = recording or catalogue.recordings.add(progress)
            if digest not in encoded and (segments or not whole):
                encoded.add(digest)
                catalogue.recordings.add_encoding(recording, size, None, digest)
            source = Source("model", recording, self._relocated(model, MODELS), language=language, note=note)
            is_used = bool(self._database.rows("SELECT 1 FROM old_documents WHERE recognition = ? LIMIT 1", number))
            source = catalogue.sources.put(replace(source, progress=progress, finished=bool(whole), used=is_used))
            self._recognitions[number] = source
            if whole:
                catalogue.layers.put(source.id, drafts(sorted(segments, key=lambda s: s.start or 0)), by_machine=True)
            else:
                catalogue.sources.add_checkpoint(source, segments)

    def files(self) -> None:
        rows = self._database.rows("SELECT * FROM old_sources ORDER BY kind = 'recording', path")
        for key, kind, _, stamp, *_ in rows:
            for name, *_ in json.loads(stamp)[0][1:] if stamp and kind == "recording" else ():
                path = os.path.normpath(Path(self._path(key)).parent / name)
                self._readers[path] = self._readers.get(path, 0) + 1
        for key, kind, state, stamp, *facts in rows:
            files, language, model, _ = json.loads(stamp) if stamp else ([], None, None, [])
            entry = Entry(self._path(key), kind, state, Stamp(*files[0][1:]) if files else None, *facts)
            entry = replace(entry, link=link_of(os.fsdecode(key)), settings=self._settings_of(Path(entry.path)))
            sql = "SELECT name, segments, recognition FROM old_documents WHERE path = ? AND NOT about ORDER BY number"
            documents = self._database.rows(sql, key)
            if kind == "recording":
                self._recording(entry, documents, files[1:], language, model)
            elif kind == "document":
                self._document(entry, documents, language)
            else:
                self._catalogue.files.put(replace(entry, recipe={"digest": entry.digest}))
        for key, digest in self._database.rows("SELECT * FROM old_recognised_from"):
            if recording := self._recordings.get(digest):
                self._remember(self._path(key), recording)

    def _document(self, entry: Entry, documents: list[Any], language: str | None) -> None:
        catalogue, suffix = self._catalogue, Path(entry.path).suffix.lower()
        names = [name or "" for name, *_ in documents] if suffix in _TIMED else [""]
        read = Source("file", path=entry.path, digest=entry.digest, finished=False)
        if suffix in _TIMED:
            sources = []
            for name, stored, _ in documents:
                recording = catalogue.sources.recording_of(entry.digest or "", name or "") or catalogue.recordings.add()
                sources.append(catalogue.sources.put(replace(read, recording=recording, name=name or "")))
                catalogue.layers.put(sources[-1].id, drafts(decode(stored), name=name))
        else:
            sources = [catalogue.sources.put(read)]
            layers = (layer for name, stored, _ in documents for layer in drafts(decode(stored), "text", name))
            catalogue.layers.put(sources[0].id, layers)
        entry = replace(entry, recording=sources[0].recording if len(sources) == 1 else None)
        media = {name: list[str]() for name in names or [""]} if suffix in _TIMED | _TYPED else None
        recipe = {"digest": entry.digest, "language": language, "names": names} if entry.stamp else None
        if recipe and suffix != ".jsonl":
            recipe["reader"] = "0.1.0"  # which garbled code pages, so the next run reads it again
        self._put(replace(entry, media=media, recipe=recipe), sources, self._shown(sources))

    def _recording(
        self, entry: Entry, documents: list[Any], transcripts: list[Any], language: str | None, model: str | None
    ) -> None:
        catalogue = self._catalogue
        _, stored, number = documents[0] if documents else (None, None, None)
        heard = self._recognitions.get(number or 0)
        if heard and not catalogue.layers.of_source(heard.id) and catalogue.files.has_sound(heard.recording or 0):
            # Two silent files are not one recording.
            heard = catalogue.sources.put(replace(heard, id=0, recording=catalogue.recordings.add(heard.progress)))
        recording = heard.recording if heard else catalogue.recordings.add(entry.duration) if documents else None
        if recording:
            catalogue.recordings.set_settings(recording, entry.settings)

        segments, sources, recipe = decode(stored) if stored else (), list[Source](), list[list[Any]]()
        for place, (relative, size, modified) in enumerate(transcripts):
            digest = entry.digest if not place and not heard else None
            source = self._transcript(entry, relative, Stamp(size, modified), digest)
            source = replace(source, recording=recording, fit="untimed" if heard else "whole", verified=False)
            sources.append(catalogue.sources.put(source))
            recipe.append([relative, source.name, source.digest, None])
        if segments and not sources:  # untimed text beside a recording that waits
            sources.append(catalogue.sources.put(Source("file", recording, finished=False)))
        shown = self._split(segments, sources) if segments else self._shown([heard] if heard else [])
        made_from = {"file": entry.stamp and list(entry.stamp[:2]), "transcripts": recipe, "language": language}
        made_from["model"] = model and catalogue.home.portable(self._relocated(model, MODELS))
        entry = replace(entry, recording=recording, digest=entry.digest if heard else None)
        self._put(replace(entry, recipe=made_from if entry.stamp else None), [*sources, *filter(None, [heard])], shown)

    def _transcript(self, tape: Entry, relative: str, stamp: Stamp, digest: str | None) -> Source:
        """Its words are read again at the first change, so it is left unfinished."""
        files, path = self._catalogue.files, os.path.normpath(Path(tape.path).parent / relative)
        entry = files.get(path) or Entry(path, "transcript", "indexed", stamp, digest, link=link_of(path), recipe={})
        with suppress(OSError):
            if not entry.digest and Stamp.of(path)[:2] == stamp[:2]:
                entry = replace(entry, digest=hashlib.sha256(Path(path).read_bytes()).hexdigest())
        is_shared = path.lower().endswith(".ctm") and (self._readers[path] > 1 or entry.kind == "document")
        name = Path(tape.path).stem if is_shared else ""
        links = [*(entry.media or {}).get(name, ()), tape.path] if Path(path).suffix.lower() in _LINKED else []
        files.put(replace(entry, media=(entry.media or {}) | {name: links}))
        return Source("file", name=name, path=path, digest=entry.digest, finished=False)

    def _split(self, segments: tuple[Segment, ...], sources: list[Source]) -> list[Shown]:
        """Format 1 joined a recording's transcripts, and named all but one after their files."""
        by_name = {Path(source.path or "").name: source.id for source in sources}
        parts: dict[int, list[Segment]] = {}
        for segment in segments:
            name, _, tier = (segment.tier or "").partition(": ")
            parts.setdefault(by_name.get(name, 0) if name else 0, []).append(
                replace(segment, tier=tier or None) if name and name in by_name else segment
            )
        main = next((source.id for source in sources if source.id not in parts), None)
        shown = []
        for source_id, part in sorted(parts.items()):
            owner = source_id or main or self._catalogue.sources.put(replace(sources[0], id=0, fit=None, path=None)).id
            if not source_id and not main:
                sources.append(replace(sources[0], id=owner))
            self._catalogue.layers.put(owner, drafts(part))
            name = next((name for name, id in by_name.items() if id == source_id), "")
            for layer in self._catalogue.layers.of_source(owner):
                shown.append(Shown(layer.id, ": ".join(filter(None, (name, layer.tier))) or None))
        return shown

    def metadata(self) -> None:
        catalogue, by_stem = self._catalogue, dict[str, list[tuple[str, dict[str, str]]]]()
        for key, tags, markers, merged in self._database.rows("SELECT * FROM old_descriptions"):
            catalogue.metadata.set_tags(path := self._path(key), json.loads(tags), decode(markers))
            if merged:
                catalogue.metadata.set_merged(path, fields := json.loads(merged), ())
                by_stem.setdefault(_stem(path), []).append((path, fields))
        for key, stored in self._database.rows("SELECT path, segments FROM old_documents WHERE about"):
            source = catalogue.sources.put(Source("metadata", path=self._path(key)))
            kinds: dict[str | None, Kind] = {METADATA: "notes"}
            layers = (
                draft._replace(kind=kinds.get(draft.segments[0].tier, "markers")) for draft in drafts(decode(stored))
            )
            catalogue.layers.put(source.id, layers)
            catalogue.documents.show(self._path(key), self._shown([source]), is_metadata=True)
        for key, stored in self._database.rows("SELECT * FROM old_sheets"):
            sheet = catalogue.files.get(self._path(key))
            if sheet:
                written = sheet.stamp.modified if sheet.stamp else 0
                rows = [
                    SheetRow(sheet.path, line, name, fields, written, path, self._sound_at(path))
                    for line, name, fields in json.loads(stored)
                    for path, merged in by_stem.get(_stem(name), ())
                    if all(value in merged.get(field, "") for field, value in fields.items())
                ]
                catalogue.metadata.set_sheet_rows(sheet.path, rows)

    def _sound_at(self, path: str) -> int | None:
        entry = self._catalogue.files.get(path)
        return entry.recording if entry and entry.kind == "recording" else None

    def corrections(self) -> None:
        catalogue, latest, recordings = self._catalogue, dict[object, int](), set[int]()
        words = cache(lambda layer: Words(catalogue.layers.segments(layer)))
        for number, key, digest, stored, made, undone in self._database.rows(
            "SELECT * FROM old_corrections ORDER BY 1"
        ):
            path, segment = self._path(key), decode(stored)[0]
            if layer := self._layer_under(path, segment, words):
                source = catalogue.sources.get(layer.source)
                recording = (source and source.recording) or 0
                placement = words(layer.id).by_cue(segment) or words(layer.id).by_time(segment)
                anchor = words(layer.id).quoted(layer.anchor(), placement.spans)
            else:
                source = None if digest in self._recordings else self._lost_transcript(path, digest)
                recording = (source.recording or 0) if source else self._recordings[digest]
                anchor = Anchor(None, "transcript", not source, segment.language, segment.tier)
                self._remember(path, recording)
            place = recording, anchor.layer, segment.start, segment.end, segment.tier, segment.speaker
            replaces = None if undone else latest.get(place)
            catalogue.corrections.add(
                recording, source.id if source else None, anchor, segment, replaces, id=number, made=made, undone=undone
            )
            latest |= {} if undone else {place: number}
            recordings.add(recording)
        for recording in recordings | catalogue.speakers.recordings().keys():
            catalogue.renew(recording)

    def _layer_under(self, path: str, segment: Segment, words: Callable[[int], Words]) -> Layer | None:
        """The one that format 1 laid a correction over. In a file of several recordings, the only one that fits."""
        shown = self._catalogue.documents.timed_layers(path)
        layers = [self._catalogue.layers[layer] for layer, tier in shown if tier == segment.tier]
        layers = layers or [self._catalogue.layers[layer] for layer, _ in shown[:1]]
        if any(layer.name for layer in layers):
            layers = [layer for layer in layers if words(layer.id).by_cue(segment)]
            return layers[0] if len(layers) == 1 else None
        return next(iter(layers), None)

    def _lost_transcript(self, path: str, digest: str | None) -> Source:
        """Only its digest is left, by which its corrections find it if it comes back."""
        sources = self._catalogue.sources
        recording = sources.recording_of(digest or "", "") or self._catalogue.recordings.add()
        earlier = (source for source in sources.of_recording(recording, "file") if source.digest == digest)
        return next(earlier, None) or sources.put(Source("file", recording, path=path, digest=digest, finished=False))

    def _put(self, entry: Entry, sources: list[Source], shown: list[Shown]) -> None:
        self._catalogue.files.put(entry)
        self._catalogue.sources.tie(entry.path, sources)
        self._catalogue.documents.show(entry.path, shown)

    def _shown(self, sources: list[Source]) -> list[Shown]:
        return [
            Shown(layer.id, layer.tier) for source in sources for layer in self._catalogue.layers.of_source(source.id)
        ]

    def _remember(self, path: str, recording: int) -> None:
        """So that --forget finds it by this path."""
        files = self._catalogue.files
        if not files.has_sound(recording):
            files.add_link(files.new_link(path, recording), path, recording, None)

    def _settings_of(self, path: Path) -> Settings:
        settings: Settings = {}
        for place in (*reversed(path.parents), path):
            settings |= self._settings.get(place, {})
        given = self._settings.get(path, {}).get("language")
        return settings | ({FILE_LANGUAGE: given} if given else {})

    def _path(self, key: bytes) -> str:
        return self._relocated(os.fsdecode(key), UPLOADS)

    def _relocated(self, path: str, folder: str) -> str:
        """The archive may have moved since, with its uploads and models."""
        _, found, rest = path.rpartition(f"{os.sep}{folder}{os.sep}")
        here = self._catalogue.home.folder / folder
        is_carried = found and os.path.exists(here / rest.partition(os.sep)[0].partition("#")[0])  # noqa: PTH110
        return str(here / rest) if is_carried and _CARRIED_NAME.match(rest) else path


def _stem(name: str) -> str:
    return name.replace("\\", "/").rpartition("/")[2].partition(".")[0].casefold()
