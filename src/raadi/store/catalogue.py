"""The catalogue: one SQLite file, and a part for each group of its tables."""

from contextlib import AbstractContextManager
from pathlib import Path

from raadi.store.corrections import Corrections
from raadi.store.database import Database
from raadi.store.diarizations import Diarizations
from raadi.store.documents import Documents
from raadi.store.embeddings import Embeddings
from raadi.store.files import Files
from raadi.store.home import Home
from raadi.store.layers import Layers
from raadi.store.lexicons import Lexicons
from raadi.store.metadata import Metadata
from raadi.store.notes import Notes
from raadi.store.placements import Placements
from raadi.store.recordings import Recordings
from raadi.store.scans import Scans
from raadi.store.sources import Sources
from raadi.store.speaker_changes import SpeakerChanges
from raadi.store.speakers import Speakers
from raadi.store.thesauri import Thesauri
from raadi.store.vocabulary import Vocabulary


class Catalogue:
    def __init__(self, home: Home, file: Path | None = None) -> None:
        """To open one, use `migrations.open_catalogue`, which also checks its format."""
        self.home, self.database = home, Database(file or home.catalogue, home)
        self.files, self.recordings = Files(self.database), Recordings(self.database)
        self.sources, self.layers = Sources(self.database), Layers(self.database)
        self.documents, self.corrections = Documents(self.database), Corrections(self.database)
        self.placements = Placements(self.database, self.layers, self.corrections, self.documents)
        self.metadata, self.thesauri = Metadata(self.database), Thesauri(self.database)
        self.embeddings, self.vocabulary = Embeddings(self.database), Vocabulary(self.database)
        self.lexicons, self.scans, self.notes = Lexicons(self.database), Scans(self.database), Notes(self.database)
        self.diarizations, self.speaker_changes = Diarizations(self.database), SpeakerChanges(self.database)
        self.speakers = Speakers(self.database, self.layers, self.documents, self.diarizations, self.speaker_changes)

    def renew(self, recording: int) -> None:
        """What is laid over its layers, after those have changed."""
        self.placements.renew(recording)
        self.speakers.renew(recording)

    @property
    def is_writable(self) -> bool:
        return self.database.is_writable

    def transaction(self) -> AbstractContextManager[None]:
        return self.database.transaction()

    def flush(self) -> None:
        """Onto the disk now, and not with the next checkpoint."""
        self.database.rows("PRAGMA wal_checkpoint(PASSIVE)")

    def close(self) -> None:
        self.database.close()
