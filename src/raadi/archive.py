"""Archive: the one entry object. Each method hands its work to the part that has that job."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from raadi import status, vocabulary
from raadi.concepts import thesaurus
from raadi.concepts.derived_indexes import derive
from raadi.errors import NotFoundError, RaadiError, UsageError, about
from raadi.readers.discovery import absolute
from raadi.readers.text import tidy
from raadi.records import (
    Citation,
    Concept,
    Explanation,
    Gloss,
    Hit,
    Hits,
    Name,
    Note,
    OnProgress,
    Overview,
    Place,
    Replacement,
    Segment,
    Speaker,
    SpeakerChange,
    Transcript,
    Unplaced,
    quiet,
)
from raadi.retrieval.filters import Filters
from raadi.retrieval.ranking import Ranking
from raadi.searcher import Options, Searcher
from raadi.store.files import Entry
from raadi.store.home import Home
from raadi.store.index import Effort, Index
from raadi.store.migrations import open_catalogue
from raadi.store.verification import Findings, check

if TYPE_CHECKING:
    from raadi.annotating import Annotator
    from raadi.editing import Editor
    from raadi.ingest.run import Report
    from raadi.naming import Naming
    from raadi.quoting import Stretch
    from raadi.speech.question import Voice
    from raadi.writer import Writer

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]


class Archive:
    """A searchable collection, kept in one folder. Threads may share it; processes may search it at once."""

    def __init__(self, path: PathLike | None = None, *, create: bool = True) -> None:
        self.home = Home(path)
        self.path = self.home.folder
        if not create and not self.exists(self.path):
            raise RaadiError(f"there is no archive in {self.path}; make one with `raadi index FOLDER`")
        with ExitStack() as resources:
            self._catalogue, is_migrated = open_catalogue(self.home, resources)
            self._index = Index(self._catalogue, partial(derive, self._catalogue))
            resources.callback(self._index.close)
            self._searcher = Searcher(self._catalogue, self._index)
            if is_migrated:
                self._writer.take_fingerprints()
            self._resources = resources.pop_all()

    @staticmethod
    def exists(path: PathLike | None = None) -> bool:
        return Home(path).catalogue.is_file()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._resources.close()

    # Searching

    def search(
        self,
        text: str | None = None,
        *,
        audio: "Voice | None" = None,
        voice: PathLike | None = None,
        k: int = 10,
        weak: bool = False,
        **options: Unpack[Options],
    ) -> Hits:
        """The best passages for a typed or a spoken question. With `weak`, also those unlikely to be relevant.

        `voice` is a speaker's name or a sound file. Alone it gives a hit for each tape where that voice is heard, and
        with a question only that voice's passages.
        """
        sought = voice if voice is None or isinstance(voice, str) else Path(voice)
        return self._searcher.search(text, audio, sought, k, weak, options)

    def rank(self, text: str, *, k: int = 10, **options: Unpack[Options]) -> list[tuple[str, float]]:
        """The ids of the best documents, each with the score of its best passage."""
        return self._searcher.rank(text, k, options)

    def explain(self, text: str, *, k: int = 5, weak: bool = False, **options: Unpack[Options]) -> Explanation:
        """A search's graph, concepts and hits, with the evidence for each hit."""
        return self._searcher.explain(text, k, weak, options)

    def ranking(self, text: str, **options: Unpack[Options]) -> Ranking:
        """Every passage's score, from which the three above are made."""
        return self._searcher.ranking(text, **options)

    def find(self, term: str, *, k: int | None = None, **filters: Unpack[Filters]) -> list[Hit]:
        """Every place where a word or name is said or written, the likeliest first."""
        return self._searcher.find(term, k, filters)

    def places(self, term: str, *, k: int | None = None, **filters: Unpack[Filters]) -> dict[str, list[Hit]]:
        """The hits of `find` by tape or document, in the order in which they are said."""
        return self._searcher.places(term, k, filters)

    def similar(self, to: Hit | str, *, k: int = 10, **filters: Unpack[Filters]) -> list[Hit]:
        """Passages like a hit, or like the passage of that name."""
        return self._searcher.similar(to if isinstance(to, str) else to.passage, k, filters)

    def passage(self, path: PathLike, *, at: float | None = None, page: int | None = None) -> Hit:
        """The passage at a time or on a page of an indexed file."""
        return self._searcher.passage(absolute(path), at, page)

    def passage_named(self, name: str) -> Hit:
        return self._searcher.passage_named(name)

    def concepts(self, term: str, relation: str | None = None) -> list[Concept]:
        """Concepts that are "related", "opposite", "broader" or "narrower", or all of them; the strongest first."""
        return self._searcher.concepts(term, relation)

    def gloss(self, text: str, language: str, into: str = "en") -> list[Gloss]:
        """For each word of a text, the likeliest in another language. It is not a translation."""
        return self._searcher.gloss(text, language, into)

    def glossed_languages(self, into: str = "en") -> list[str]:
        """Those from which there is a table."""
        return self._searcher.glossed_languages(into)

    def hear(self, audio: "Voice", on_progress: OnProgress = quiet) -> str:
        """What a spoken question says, if anything: from a file, its bytes, or samples at 16 kHz."""
        return self._searcher.hear(audio, on_progress)

    # What it holds

    def files(self, under: PathLike | None = None) -> list[Entry]:
        return self._catalogue.files.listed(_optional(under))

    def folders(self) -> Counter[str]:
        """How many files lie directly in each."""
        return self._catalogue.files.folders()

    def links(self, paths: Iterable[str]) -> dict[str, str]:
        """The ids by which the web app names these files."""
        return self._catalogue.files.links(paths)

    def linked(self, link: str) -> Entry:
        """The file with such an id, wherever it has moved since."""
        if not (entry := self._catalogue.files.linked(link)):
            raise NotFoundError("the archive has no such file")
        return entry

    def transcript(
        self, path: PathLike, name: str | None = None, *, within: tuple[float, float] | None = None
    ) -> Transcript:
        """What an indexed file says; of a file of several documents, the one with that id or else the first."""
        return self._catalogue.documents.transcript(absolute(path), name, within)

    def overview(self, path: PathLike, name: str | None = None) -> Overview:
        """A tape's chapters, and the names and subjects that set it apart."""
        return self._searcher.overview(absolute(path), name)

    def names(self, **filters: Unpack[Filters]) -> list[Name]:
        """An index of the names that are said or written, with the spellings of each."""
        return self._searcher.names(filters)

    def markers(self, path: PathLike) -> Transcript:
        """A recording's own cue markers and chapters."""
        return Transcript(self._catalogue.metadata.markers(str(absolute(path))))

    def metadata(self, under: PathLike | None = None) -> dict[str, dict[str, str]]:
        """For each file that has any, its fields."""
        return self._catalogue.metadata.merged(None if under is None else [entry.path for entry in self.files(under)])

    def describe(self, path: PathLike, fields: Mapping[str, str | None]) -> None:
        """Edit a file's metadata. An empty value hides a field, and None gives it back to the file or its sheet."""
        self._annotator.describe(absolute(path), fields)

    def speakers(self) -> list[str]:
        """The names of all who have words in the archive."""
        return list(self._index.snapshot().speakers)

    def status(self) -> dict[str, Any]:
        return status.status(self._catalogue, self._index.snapshot())

    # Indexing

    def add(
        self,
        paths: Paths,
        *,
        language: str | None = None,
        model: PathLike | None = None,
        speakers: int | str | None = None,
        transcripts_only: bool = False,
        embeddings: bool = True,
        cluster: str | None = None,
        growing: Collection[Path] = (),
        on_progress: OnProgress = quiet,
    ) -> "Report":
        """Index new and changed files.

        `language`, `model` and `speakers` (their number, 0 or "auto") are remembered for these paths' recordings.
        """
        name = os.fspath(model) if model else None
        return self._writer.add(
            _absolute(paths), language, name, speakers, transcripts_only, embeddings, cluster, growing, on_progress
        )

    def retranscribe(
        self, under: PathLike | None = None, *, cluster: str | None = None, on_progress: OnProgress = quiet
    ) -> "Report":
        """Give the default model the files that `status` lists as improvable. Corrections are kept."""
        return self._writer.retranscribe(_optional(under), cluster, on_progress)

    def watch(self, paths: Paths, *, settle: float = 5.0, **options: Any) -> Iterator["Report"]:
        """Index files as they arrive, once unchanged for `settle` seconds, without end. The options are `add`'s."""
        from raadi.ingest.watch import watch

        roots = _absolute(paths)
        return watch(roots, lambda growing: self.add(roots, growing=growing, **options), settle)

    def remove(self, paths: Paths, *, forget: bool = False) -> int:
        """Take files out, and count them. Only `forget` erases their transcripts and corrections."""
        return sum(self.remove_counting(paths, forget=forget))

    def remove_counting(self, paths: Paths, *, forget: bool = False, keep_transcripts: bool = False) -> list[int]:
        """As `remove`, with a count for each of the paths. Kept transcripts wait to be indexed by themselves."""
        return self._writer.remove(_absolute(paths), forget, keep_transcripts)

    def rebuild(self, on_progress: OnProgress = quiet) -> None:
        """Make the index afresh from the catalogue. Neither the files nor a recogniser are needed."""
        self._writer.rebuild(on_progress)

    # Corrections

    def correct(self, path: PathLike, segment: Segment, text: str) -> Segment:
        """Give a segment of `transcript(path)` a new text. BusyError if it has changed since it was read."""
        return self._editor.correct(absolute(path), segment, text)

    def split(self, path: PathLike, segment: Segment, at: int) -> list[Segment]:
        """Make two of a segment, the second from its character `at` on."""
        return self._editor.split(absolute(path), segment, at)

    def join(self, path: PathLike, first: Segment, second: Segment) -> Segment:
        return self._editor.join(absolute(path), first, second)

    def undo(self, path: PathLike, segment: Segment) -> None:
        """Take back the correction that this segment is, whether it is in force or unplaced."""
        self._editor.undo(absolute(path), segment)

    def corrected(self) -> list[tuple[str, Segment]]:
        """Every confirmed correction in force, with its file: what `train` takes from an archive."""
        return self._catalogue.documents.corrected()

    def to_correct(self, *, k: int = 10, **filters: Unpack[Filters]) -> list[Hit]:
        """The passages whose correction would teach a recogniser most, with their doubtful words marked."""
        return self._searcher.to_correct(k, filters)

    def unplaced(self) -> list[Unplaced]:
        """The corrections that are kept but not in force."""
        return self._catalogue.corrections.unplaced()

    def soundalikes(self, name: str, heard: Iterable[str] = (), **filters: Unpack[Filters]) -> list[Hit]:
        """Places on tape that sound like a name, or like what it was corrected from or `heard` as, and lack it."""
        from raadi.replacing import soundalikes

        return soundalikes(self._catalogue, self._searcher, filters, name, _texts(heard))

    def replace(self, places: Iterable[Hit | Place], name: str) -> Replacement:
        """Write a name in these places, as one step. It joins the vocabulary."""
        from raadi.replacing import replace_all

        chosen = [place.place if isinstance(place, Hit) else place for place in places]
        return replace_all(self._catalogue, self._editor, chosen, name)

    def replacements(self) -> list[Replacement]:
        return self._catalogue.corrections.replacements()

    def undo_replacement(self, number: int | None = None) -> Replacement:
        """Take back a replacement, or the latest."""
        from raadi.replacing import undo

        return undo(self._catalogue, self._editor, number)

    # Notes and quotations. A stretch is given by its `words`, by its `start` and `end`, or by both.

    def add_note(self, path: PathLike, text: str = "", tags: Iterable[str] = (), **stretch: Unpack["Stretch"]) -> Note:
        return self._annotator.add(absolute(path), text, _texts(tags), stretch)

    def edit_note(self, number: int, text: str | None = None, tags: Iterable[str] | None = None) -> Note:
        return self._annotator.edit(number, text, None if tags is None else _texts(tags))

    def remove_note(self, number: int) -> None:
        self._annotator.remove(number)

    def notes(self, under: PathLike | None = None, *, tag: str | None = None) -> list[Note]:
        """File by file, in the order of their words."""
        return self._annotator.listed(_optional(under), tag)

    def tags(self) -> list[str]:
        return self._catalogue.notes.tags()

    def cite(self, path: PathLike, *, address: str | None = None, **stretch: Unpack["Stretch"]) -> Citation:
        """A quotation with its source. Its link leads to the web app at `address`."""
        from raadi import quoting

        return quoting.cite(self._catalogue, absolute(path), stretch, address or quoting.ADDRESS)

    def clip(self, path: PathLike, **stretch: Unpack["Stretch"]) -> bytes:
        """Exactly that stretch of a recording, as WAV."""
        from raadi.listening import clip

        return clip(self._catalogue, absolute(path), stretch)

    def waveform(self, path: PathLike) -> bytes:
        """A recording's level in decibels, a byte for each tenth of a second."""
        from raadi.listening import waveform

        return waveform(self._catalogue, absolute(path))

    def within_reach(self, path: PathLike) -> Entry:
        """A recording's file or, if that is on a drive that is unplugged, a copy of it."""
        from raadi.listening import within_reach

        return within_reach(self._catalogue, absolute(path))

    # Speakers. Each change returns its number, by which it can be undone.

    def list_speakers(self, under: PathLike | None = None) -> list[Speaker]:
        """Each recording's, with the name that is offered for one who has none."""
        return self._naming.listed(_optional(under))

    def rename_speaker(
        self, path: PathLike, speaker: str, name: str, *, start: float | None = None, end: float | None = None
    ) -> int:
        """In one recording, or a stretch of it; or, for a speaker who has a name, in all of a folder."""
        return self._naming.rename(absolute(path), [speaker], name, start, end)

    def merge_speakers(
        self,
        path: PathLike,
        speakers: Iterable[str],
        into: str,
        *,
        start: float | None = None,
        end: float | None = None,
    ) -> int:
        return self._naming.merge(absolute(path), _texts(speakers), into, start, end)

    def assign_speaker(self, path: PathLike, name: str, *, start: float | None = None, end: float | None = None) -> int:
        """Give all that is said in a stretch to one speaker."""
        return self._naming.assign(absolute(path), name, start, end)

    def accept_speakers(self, path: PathLike, speakers: Iterable[str] = ()) -> int:
        """Take the names that are offered for these speakers, or for all."""
        return self._naming.accept(absolute(path), _texts(speakers))

    def speaker_changes(self, under: PathLike | None = None) -> list[SpeakerChange]:
        return self._naming.changes(_optional(under))

    def undo_speakers(self, under: PathLike | None = None, *, change: int | None = None) -> list[SpeakerChange]:
        """Take back a change, or the latest, in all the recordings that it was made in."""
        return self._naming.undo(_optional(under), change)

    def forget_voices(self, under: PathLike | None = None) -> int:
        """Erase recordings' voiceprints, and count the recordings. Turns and names stay."""
        with self._writer.lock():
            return self._naming.forget_voices(None if under is None else _absolute(under)[0])

    # Vocabulary, thesauri and lexicons

    def vocabulary(self) -> list[str]:
        """All that the recogniser expects: the words that were listed, and the names that the archive has gathered."""
        return list(vocabulary.gather(self._catalogue))

    def add_vocabulary(self, phrases: str | Iterable[str]) -> None:
        """For later transcripts and spoken questions."""
        vocabulary.add(self._catalogue, _texts(phrases))

    def remove_vocabulary(self, phrases: str | Iterable[str]) -> None:
        vocabulary.remove(self._catalogue, _texts(phrases))

    def thesauri(self) -> dict[str, int]:
        """Their names, and how many concepts each has."""
        return {name: len(content.labels) for name, content in thesaurus.stored(self._catalogue.thesauri).items()}

    def add_thesaurus(self, path: PathLike) -> int:
        """Add SKOS or a sheet of relations, in place of any of the same file name. Returns how many concepts it has."""
        from raadi.concepts.thesaurus_files import read

        with about(path):
            content = read(Path(path))
        self._catalogue.thesauri.put(tidy(Path(path).name), content)
        self._index.update(Effort.INTERIM)
        return len(content.labels)

    def remove_thesaurus(self, name: str) -> None:
        if not self._catalogue.thesauri.remove(tidy(Path(name).name)):
            raise RaadiError(f"the archive has no thesaurus named '{name}'")
        self._index.update(Effort.INTERIM)

    def lexicons(self) -> list[dict[str, Any]]:
        """The `name`, `languages` and number of `pairs` of each that was added."""
        return self._catalogue.lexicons.listed()

    def add_lexicon(self, paths: Paths, languages: str | Iterable[str], on_progress: OnProgress = quiet) -> int:
        """Learn from sheets of sentence pairs or words, each in place of any of its name. Returns how many pairs."""
        from raadi.translation import user

        count = user.add(self._catalogue, _absolute(paths), languages, on_progress)
        self._index.update(Effort.INTERIM)
        return count

    def remove_lexicon(self, name: str) -> None:
        if not self._catalogue.lexicons.remove(tidy(Path(name).name)):
            raise RaadiError(f"the archive has no lexicon named '{name}'")
        self._index.update(Effort.INTERIM)

    # Backups and exports

    def check(self, on_progress: OnProgress = quiet) -> Findings:
        """Verify the catalogue and the index, and mend the index."""
        return check(self._catalogue, self._index, on_progress)

    def export(self, folder: PathLike) -> None:
        """The whole archive as open files, in a new folder. Indexing may go on meanwhile."""
        from raadi.exports import backup

        backup.write(self._catalogue, absolute(folder))

    def restore(self, folder: PathLike, on_progress: OnProgress = quiet) -> None:
        """Fill this empty archive from an export. It needs neither the files nor a recogniser."""
        self._writer.restore(absolute(folder), on_progress)

    def export_transcript(
        self, path: PathLike, format: str, name: str | None = None, *, tier: str | None = None
    ) -> bytes:
        """One file's transcript, with its corrections: DOCX, or text in UTF-8. The tier that has no name is "main"."""
        from raadi.exports.folders import render

        return render(self._catalogue, absolute(path), format, name, tier)

    def export_transcripts(
        self, folder: PathLike, format: str, under: PathLike | None = None, *, tier: str | None = None
    ) -> list[Path]:
        """A file for each timed transcript, in a new folder that has the subfolders of the sources."""
        from raadi.exports.folders import write_transcripts

        return write_transcripts(self._catalogue, self.files(under), absolute(folder), format, tier)

    # These are imported on first use, so that a search starts quickly.

    @cached_property
    def _writer(self) -> "Writer":
        from raadi.writer import Writer

        return Writer(self._catalogue, self._index)

    @cached_property
    def _editor(self) -> "Editor":
        from raadi.editing import Editor

        return Editor(self._catalogue, self._index)

    @cached_property
    def _annotator(self) -> "Annotator":
        from raadi.annotating import Annotator

        return Annotator(self._catalogue, self._editor)

    @cached_property
    def _naming(self) -> "Naming":
        from raadi.naming import Naming

        return Naming(self._catalogue, self._index)


def _optional(path: PathLike | None) -> Path | None:
    return None if path is None else absolute(path)


def _texts(texts: Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def _absolute(paths: Paths) -> list[Path]:
    listed = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if "" in listed:  # an unset shell variable must not mean the current folder
        raise UsageError("a path is empty")
    return list(map(absolute, listed))
