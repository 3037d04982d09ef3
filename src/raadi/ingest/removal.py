"""Take files out of the archive, and forget them."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from raadi.concepts.derived_indexes import embedded
from raadi.ingest.merge_layers import merge_layers, origin_of
from raadi.ingest.metadata import merge_metadata
from raadi.ingest.run import log
from raadi.store import erasure
from raadi.store.catalogue import Catalogue
from raadi.store.files import Entry
from raadi.store.home import derived_files, erase
from raadi.store.index import Effort, Index


def remove(
    catalogue: Catalogue, index: Index, roots: Sequence[Path], forget: bool, keep_transcripts: bool
) -> list[int]:
    """How many files there were at each root."""
    with catalogue.transaction():
        found = [catalogue.files.all(root) for root in roots]
        entries = {entry.path: entry for at_root in found for entry in at_root}
        counts = [sum(entry.kind != "transcript" for entry in at_root) or len(at_root) for at_root in found]
        _remove_files(catalogue, list(entries.values()))
        for transcript in catalogue.files.unused_transcripts():
            if keep_transcripts:
                catalogue.files.put(replace(transcript, kind="document", state="waiting", recipe=None))
            else:
                catalogue.files.remove(transcript.path)
        if forget:
            remembered, kept = erasure.forget(catalogue, roots)
            counts = [count or earlier for count, earlier in zip(counts, remembered, strict=True)]
            for recording in kept:
                for copy in catalogue.files.of_recording(recording)[:1]:
                    log.warning("%s is a copy of a forgotten file, and keeps its words; forget it too", copy.path)
        merge_metadata(catalogue)
        catalogue.sources.sweep()
    index.update(Effort.PURGE if forget else Effort.FULL)
    if forget:  # a vector tells something of its text
        catalogue.embeddings.keep_only(arrays["digests"] for *_, arrays in embedded(index.snapshot()))
        for file in derived_files(catalogue.home.cache):
            erase(file)
        erasure.scrub(catalogue.database)
    return counts


def _remove_files(catalogue: Catalogue, entries: Sequence[Entry]) -> None:
    sources, paths = catalogue.sources, {entry.path for entry in entries}
    read = (source for entry in entries if entry.media for source in sources.read_from(entry.path))
    bereft = {path for source in read for path in sources.users(source.id)} - paths
    for path in paths:
        catalogue.files.remove(path)
    for tape in filter(None, map(catalogue.files.get, bereft)):
        _untie(catalogue, tape, paths)


def _untie(catalogue: Catalogue, tape: Entry, removed: Collection[str]) -> None:
    """A recording that loses a transcript shows its other texts, or what a model once heard on it."""
    tied = catalogue.sources.tied_to(tape.path)
    remaining = [source for source in tied if source.path not in removed]
    has_text = any(source.fit == "whole" or source.producer == "model" for source in remaining)
    if not has_text:
        heard = [source for source in catalogue.sources.of_recording(tape.recording or 0, "model") if source.finished]
        remaining, has_text = remaining + heard[:1], bool(heard)
    catalogue.sources.tie(tape.path, remaining)
    merge_layers(catalogue, tape.path)
    tags = {name for source in tied if source.path in removed for name in source.fields}
    catalogue.metadata.drop_tags(tape.path, tags)
    state = tape.state if has_text else "waiting"
    catalogue.files.put(replace(tape, state=state, origin=origin_of(remaining), recipe={}))
