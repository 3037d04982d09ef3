"""Which transcripts each recording's file takes. Names and links decide, unless a tape has changed its name since."""

from collections.abc import Collection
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
        for member, sources in earlier.items():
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

    def _keep_with_sound(self, member: Member, sources: list[Source], is_found: bool) -> None:
        named = self.tapes[member]
        if not self.recordings(member).isdisjoint(source.recording for source in sources):
            return
        digest = self._run.entries[str(member.path)].digest
        kept = [
            source
            for source in sources
            if not (named and source.fit == "notes" and member.path.suffix.lower() in TIMED)
            and (source.digest == digest or is_revision(self._run.catalogue, source, member))
        ]
        if kept:
            self.tapes[member] = [tape for source in kept for tape in self._files_of[source.recording]]
        if kept and named and is_found:
            log.warning(
                "%s: it stays with %s, whose sound it was tied to. To give it to %s, remove it and index it again",
                member.path,
                self.tapes[member][0].name,
                named[0].name,
            )
