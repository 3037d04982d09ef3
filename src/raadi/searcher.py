"""The half of Archive that only reads: opening, searching and looking into."""

import os
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

import platformdirs

from raadi import models
from raadi.concepts import thesaurus
from raadi.concepts.attachments import derive, unembedded
from raadi.errors import NotFoundError, RaadiError, UsageError, describe
from raadi.readers.discovery import absolute
from raadi.records import Concept, Explanation, Hit, OnProgress, Segment, Transcript, quiet
from raadi.retrieval.expansion import around
from raadi.retrieval.explanation import explain
from raadi.retrieval.filters import Filters, allowed
from raadi.retrieval.finding import find
from raadi.retrieval.hits import hit_at, hits
from raadi.retrieval.methods import DEFAULT_METHOD, Method, method_named
from raadi.retrieval.pipeline import rank
from raadi.retrieval.query import parse
from raadi.retrieval.ranking import Ranking
from raadi.retrieval.similar import passage_at, passage_named, similar
from raadi.retrieval.vocabulary import select_hypothesis
from raadi.store import corrections, descriptions
from raadi.store.catalogue import Catalogue, Entry
from raadi.store.database import FORMAT
from raadi.store.index import Index

if TYPE_CHECKING:
    from raadi.speech.question import Voice

PathLike = str | os.PathLike[str]
_CATALOGUE = "catalogue.sqlite"


class Options(Filters, total=False):
    method: str | Method
    relation: str | None  # look for the related, opposite, broader or narrower concepts in place of the words
    without: Iterable[str]  # concepts not to add


class Searcher:
    def __init__(self, path: PathLike | None = None, *, create: bool = True) -> None:
        self.path = self.location(path)
        if not create and not self.exists(self.path):
            raise RaadiError(f"there is no archive in {self.path}; make one with `raadi index FOLDER`")
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)  # archives hold testimony
        except OSError as error:
            raise RaadiError(f"no archive can be kept in {self.path}: {describe(error)}") from error
        self._catalogue = Catalogue(self.path / _CATALOGUE)
        self._index = Index(self.path / "index", self._catalogue, partial(derive, self._catalogue))

    @staticmethod
    def location(path: PathLike | None = None) -> Path:
        default = os.environ.get("RAADI_ARCHIVE") or platformdirs.user_data_path("raadi", False) / "archive"
        return Path(default if path is None else path).expanduser().resolve()

    @classmethod
    def exists(cls, path: PathLike | None = None) -> bool:
        return (cls.location(path) / _CATALOGUE).is_file()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._index.close()
        self._catalogue.close()

    # Searching it

    def search(
        self, text: str | None = None, *, audio: "Voice | None" = None, k: int = 10, **options: Unpack[Options]
    ) -> list[Hit]:
        """The best passages for a typed or a spoken question."""
        if (text is None) == (audio is None):
            raise UsageError("give either a text or audio to search for")
        _check(k)
        ranking = self.ranking(text or "" if audio is None else self.hear(audio), **options)
        return self._described(hits(ranking, k).values())

    def rank(self, text: str, *, k: int = 10, **options: Unpack[Options]) -> list[tuple[str, float]]:
        """The ids of the best documents, each with the score of its best passage."""
        _check(k)
        ranking = self.ranking(text, **options)
        return [(name, float(ranking.scores[passage])) for name, passage in ranking.documents(k).items()]

    def explain(self, text: str, *, k: int = 5, **options: Unpack[Options]) -> Explanation:
        """A search's graph, concepts and hits, with the evidence for each hit."""
        _check(k)
        found = explain(self.ranking(text, **options), parse(text), k)
        return replace(found, hits=self._described(found.hits))

    def ranking(
        self,
        text: str,
        *,
        method: str | Method = DEFAULT_METHOD,
        relation: str | None = None,
        without: Iterable[str] = (),
        **filters: Unpack[Filters],
    ) -> Ranking:
        """Every passage's score, from which the three above are made."""
        snapshot, query = self._index.snapshot(), parse(text, relation, without)
        return rank(snapshot, query, method_named(method), allowed(snapshot, self._catalogue, filters))

    def find(self, term: str, *, k: int | None = None, **filters: Unpack[Filters]) -> list[Hit]:
        """Every place where a word or name is said or written, the likeliest first."""
        _check(k)
        snapshot = self._index.snapshot()
        return self._described(find(snapshot, parse(term), k, allowed(snapshot, self._catalogue, filters)))

    def similar(self, to: Hit | str, *, k: int = 10, **filters: Unpack[Filters]) -> list[Hit]:
        """Passages like a hit, or like the passage of that name."""
        _check(k)
        snapshot = self._index.snapshot()
        passage = passage_named(snapshot, to if isinstance(to, str) else to.passage)
        ranking = similar(snapshot, passage, allowed(snapshot, self._catalogue, filters))
        return self._described(hits(ranking, k).values())

    def passage(self, path: PathLike, *, at: float | None = None, page: int | None = None) -> Hit:
        """The passage at a time or on a page of an indexed file."""
        snapshot = self._index.snapshot()
        passage = passage_at(snapshot, [self._catalogue.text_of(absolute(path)).number], at, page)
        if passage is None:
            raise NotFoundError(f"the archive has no text of {absolute(path)}")
        return hit_at(*snapshot.locate(passage), [], 1.0)

    def passage_named(self, name: str) -> Hit:
        snapshot = self._index.snapshot()
        return hit_at(*snapshot.locate(passage_named(snapshot, name)), [], 1.0)

    def concepts(self, term: str, relation: str | None = None) -> list[Concept]:
        """Concepts that are "related", "opposite", "broader" or "narrower", or all of them; the strongest first."""
        query = parse(term, relation)
        return [each for each in around(self._index.snapshot(), query.text) if query.relation in (None, each.relation)]

    def hear(self, audio: "Voice", on_progress: OnProgress = quiet) -> str:
        """What a spoken question says, if anything: from a file, its bytes, or samples at 16 kHz."""
        from raadi.speech.question import hypotheses
        from raadi.speech.recogniser import load

        snapshot = self._index.snapshot()
        # The model that heard the tapes will mishear a name in the same way.
        names = models.for_questions(self._catalogue.models(), snapshot.languages)
        recognisers = (load(models.fetch(name, on_progress)) for name in names)
        return select_hypothesis(snapshot, hypotheses(audio, recognisers, list(snapshot.languages)))

    def _described(self, found: Collection[Hit]) -> list[Hit]:
        fields = descriptions.merged(self._catalogue, (hit.path for hit in found))
        return [replace(hit, metadata=fields[hit.path]) if hit.path in fields else hit for hit in found]

    # Looking into it

    def files(self, under: PathLike | None = None) -> list[Entry]:
        return self._catalogue.entries(None if under is None else absolute(under))

    def transcript(self, path: PathLike, name: str | None = None) -> Transcript:
        """What an indexed file says; of a file of several documents, the one with that id or else the first."""
        return self._catalogue.text_of(absolute(path), name).transcript

    def metadata(self, under: PathLike | None = None) -> dict[str, dict[str, str]]:
        """For each file that has any, its fields."""
        return descriptions.merged(
            self._catalogue, None if under is None else [each.path for each in self.files(under)]
        )

    def speakers(self) -> list[str]:
        """Those whom transcripts name."""
        snapshot = self._index.snapshot()
        pairs = zip(snapshot.shards, snapshot.parts, strict=True)
        return sorted(
            {shard.labels[n] for shard, part in pairs for n in set(shard.speakers[snapshot.live[part]].tolist())} - {""}
        )

    def markers(self, path: PathLike) -> Transcript:
        """A recording's own cue markers and chapters."""
        return descriptions.markers(self._catalogue, str(absolute(path)))

    def corrected(self) -> list[tuple[str, Segment]]:
        """Every correction in force, with its file: what `train` takes from an archive."""
        paths = corrections.corrected_paths(self._catalogue)
        documents = self._catalogue.documents(self._catalogue.numbers_of(paths))
        return [
            (each.path, segment) for each in documents for segment in each.transcript.segments if segment.correction
        ]

    def thesauri(self) -> dict[str, int]:
        """Their names, and how many concepts each has."""
        return {name: len(content.labels) for name, content in thesaurus.stored(self._catalogue).items()}

    def status(self) -> dict[str, Any]:
        entries, snapshot = self.files(), self._index.snapshot()
        states = Counter(entry.state for entry in entries)
        return {
            "archive": str(self.path),
            "format": FORMAT,
            "files": len(entries),
            "recordings": sum(entry.kind == "recording" for entry in entries),
            "documents": self._catalogue.value("SELECT count(*) FROM documents WHERE NOT about"),
            "passages": snapshot.passages,
            "unembedded": sum(len(passages) for *_, passages in unembedded(snapshot)),
            "hours": round(sum(entry.duration or 0 for entry in entries) / 3600, 3),
            "languages": snapshot.languages,
            **{state: states[state] for state in ("indexed", "waiting", "failed", "offline")},
        }


def _check(k: int | None) -> None:
    if k is not None and k < 1:
        raise UsageError("the number of hits must be at least 1")
