"""The changes to an archive that only one process may make at a time."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from raadi import models
from raadi.diarization import setting_from
from raadi.exports import backup
from raadi.ingest.pipeline import ingest
from raadi.ingest.removal import remove
from raadi.ingest.run import IngestRun, Report
from raadi.language import language_code
from raadi.locks import exclusive
from raadi.models.known import DEFAULT, OUTCLASSED
from raadi.records import OnProgress
from raadi.store.catalogue import Catalogue
from raadi.store.index import Effort, Index


class Writer:
    def __init__(self, catalogue: Catalogue, index: Index) -> None:
        self._catalogue, self._index = catalogue, index

    def lock(self) -> AbstractContextManager[None]:
        folder = self._catalogue.home.folder
        return exclusive(folder / "raadi-writer.lock", f"another raadi is changing {folder}")

    def add(
        self,
        roots: Sequence[Path],
        language: str | None,
        model: str | None,
        speakers: int | str | None,
        transcripts_only: bool,
        embeddings: bool,
        cluster: str | None,
        growing: Collection[Path],
        on_progress: OnProgress,
    ) -> Report:
        given = {"language": language_code(language)} if language else {}
        given |= {"model": models.resolve(model)} if model else {}
        given |= {} if speakers is None else {"speakers": setting_from(speakers)}
        with self.lock():
            run = IngestRun(self._catalogue, self._index, on_progress, embeddings, transcripts_only)
            return ingest(run, roots, given, growing, cluster)

    def retranscribe(self, under: Path | None, cluster: str | None, on_progress: OnProgress) -> Report:
        paths = map(Path, self._catalogue.sources.heard_by(OUTCLASSED))
        roots = [path for path in paths if not under or path.is_relative_to(under)]
        return self.add(roots, None, DEFAULT, None, False, True, cluster, (), on_progress)

    def remove(self, roots: Sequence[Path], forget: bool, keep_transcripts: bool) -> list[int]:
        with self.lock():
            return remove(self._catalogue, self._index, roots, forget, keep_transcripts)

    def rebuild(self, on_progress: OnProgress) -> None:
        with self.lock():
            self._index.update(Effort.AFRESH, on_progress)

    def restore(self, folder: Path, on_progress: OnProgress) -> None:
        with self.lock():
            backup.read(folder, self._catalogue)
            self.take_fingerprints()
            self._index.update(Effort.AFRESH, on_progress)

    def take_fingerprints(self) -> None:
        from raadi.ingest.identity import fingerprint_migrated

        fingerprint_migrated(self._catalogue)
