"""Which transcripts each recording's file takes. Names and links decide, unless a tape has changed its name since."""

import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from raadi.ingest.lineage import is_revision
from raadi.ingest.run import IngestRun, log
from raadi.readers import TIMED
from raadi.readers.names import Names
from raadi.readers.pairing import Member, has_namesake, pair
from raadi.store.sources import Source


class Ties:
    def __init__(self, run: IngestRun, found: Collection[str]) -> None:
        self._run, self._files_of = run, dict[int | None, list[Path]]()
        for entry in run.entries.values():
            if entry.kind == "recording":
                self._files_of.setdefault(entry.recording, []).append(Path(entry.path))
        names = Names(path for paths in self._files_of.values() for path in paths)
        texts = {Path(entry.path): entry.media for entry in run.entries.values() if entry.media}
        self.tapes = pair(texts, names)  # of each transcript

        earlier: dict[Member, list[Source]] = {}
        for source in run.catalogue.sources.tied_transcripts():
            if source.recording in self._files_of and source.finished:
                earlier.setdefault(Member(Path(source.path or ""), source.name), []).append(source)
        for member, sources in (earlier | self._copies(earlier)).items():
            if member in self.tapes:
                self._keep_with_sound(member, sources, is_found=str(member.path) in found)

        self.transcripts: dict[str, list[Member]] = {}  # of each tape
        for member, tapes in sorted(self.tapes.items()):
            for tape in tapes:
                self.transcripts.setdefault(str(tape), []).append(member)
            is_alone = not tapes and member.path.suffix.lower() in TIMED and str(member.path) in found
            if is_alone and not member.name and has_namesake(member, texts[member.path][""], names):
                run.report_unmatched(
                    str(member.path), "it is indexed alone: no recording of its name is surely its own"
                )

    def recordings(self, member: Member) -> set[int | None]:
        return {self._run.entries[str(tape)].recording for tape in self.tapes.get(member, ())}

    def is_copied_with(self, original: str, copy: str, recording: int | None) -> bool:
        """Whether a recording lies by the copy of a transcript or a sheet just as it lies by the original."""
        tapes = self._files_of.get(recording, [])
        is_elsewhere = Path(original).parent != Path(copy).parent
        return is_elsewhere and not _seen_from(original, tapes).isdisjoint(_seen_from(copy, tapes))

    def _is_misnamed(self, member: Member, sources: Iterable[Source]) -> bool:
        """Whether its name leads to none of the sounds that it was tied to."""
        return self.recordings(member).isdisjoint(source.recording for source in sources)

    def _copies(self, earlier: Mapping[Member, list[Source]]) -> dict[Member, list[Source]]:
        """New copies of misnamed transcripts, made together with their tapes, and the sources of their originals."""
        originals: dict[tuple[str | None, str, str], list[Source]] = {}
        for member, sources in earlier.items():
            for source in sources if self._is_misnamed(member, sources) else ():
                originals.setdefault((source.digest, member.path.name, member.name), []).append(source)
        copies = {}
        for member in self.tapes.keys() - earlier.keys():
            if (entry := self._run.entries[str(member.path)]).recipe is None:
                copies[member] = [
                    source
                    for source in originals.get((entry.digest, member.path.name, member.name), ())
                    if self.is_copied_with(source.path or "", entry.path, source.recording)
                ]
        return copies

    def _keep_with_sound(self, member: Member, sources: list[Source], is_found: bool) -> None:
        named = self.tapes[member]
        if not self._is_misnamed(member, sources):
            return
        digest = self._run.entries[str(member.path)].digest
        kept = [
            source
            for source in sources
            if not (named and source.fit == "notes" and member.path.suffix.lower() in TIMED)
            and (source.digest == digest or is_revision(self._run.catalogue, source, member))
        ]
        if kept:
            tapes = (tape for source in kept for tape in self._files_of[source.recording])
            self.tapes[member] = list(dict.fromkeys(tapes))
        if kept and named and is_found:
            log.warning(
                "%s: it stays with %s, whose sound it was tied to. To give it to %s, remove it and index it again",
                member.path,
                self.tapes[member][0].name,
                named[0].name,
            )


def _seen_from(file: str, tapes: Iterable[Path]) -> set[str]:
    """Their paths, relative to a file's folder."""
    relative = set()
    for tape in tapes:
        with suppress(ValueError):  # on another drive of Windows
            relative.add(os.path.relpath(tape, Path(file).parent))
    return relative
