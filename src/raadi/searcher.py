"""Searching an archive: from a question and filters to hits with their metadata."""

import weakref
from collections.abc import Container, Iterable
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Unpack, cast

import numpy as np

from raadi import models
from raadi.errors import NotFoundError, UsageError
from raadi.language import language_code
from raadi.lexicons import lexicon_of
from raadi.models.known import DEFAULT_RECOGNISER
from raadi.records import Concept, Explanation, Gloss, Hit, Hits, Name, OnProgress, Overview, quiet
from raadi.retrieval import voices
from raadi.retrieval.crossing import translations_of
from raadi.retrieval.explanation import explain
from raadi.retrieval.filters import Filters, allowed
from raadi.retrieval.hierarchy import around
from raadi.retrieval.hits import hit_at
from raadi.retrieval.params import DEFAULT_METHOD, SearchParams, method_named
from raadi.retrieval.pipeline import rank
from raadi.retrieval.query import parse
from raadi.retrieval.ranking import Ranking
from raadi.retrieval.review import to_correct
from raadi.retrieval.selection import select
from raadi.retrieval.similar import passage_at, passage_named, similar
from raadi.retrieval.term_detection import LEAST, find
from raadi.retrieval.vocabulary import is_english, select_hypothesis
from raadi.store.catalogue import Catalogue
from raadi.store.index import Index
from raadi.store.snapshot import Snapshot
from raadi.translation.available import tables
from raadi.translation.gloss import gloss
from raadi.vocabulary import gather

if TYPE_CHECKING:
    from raadi.speech.question import Voice


class Options(Filters, total=False):
    method: str | SearchParams
    relation: str | None  # look for the related, opposite, broader or narrower concepts in place of the words
    without: Iterable[str]  # concepts not to add
    rerank: bool


class Searcher:
    def __init__(self, catalogue: Catalogue, index: Index) -> None:
        self._catalogue, self._index = catalogue, index
        self._gathered: tuple[object, tuple[str, ...]] = None, ()

    def ranking(
        self,
        text: str,
        speakers: voices.Heard | None = None,
        *,
        method: str | SearchParams = DEFAULT_METHOD,
        relation: str | None = None,
        without: Iterable[str] = (),
        rerank: bool = True,
        **filters: Unpack[Filters],
    ) -> Ranking:
        snapshot, query, params = self._index.snapshot(), parse(text, relation, without), method_named(method)
        scope = allowed(snapshot, self._catalogue, filters)
        if speakers is not None:
            scope = voices.spoken_by(snapshot, self._catalogue, speakers, scope)
        return rank(snapshot, query, params if rerank else replace(params, rerank=0), scope, self.lexicon)

    def lexicon(self, language: str) -> Container[str] | None:
        return lexicon_of(self._catalogue.sources.models(), language)

    def search(
        self, text: str | None, audio: Voice | None, voice: str | Path | None, k: int, weak: bool, options: Options
    ) -> Hits:
        if (text is not None and audio is not None) or (text is None and audio is None and voice is None):
            raise UsageError("give either a text or audio to search for, or a voice")
        _check_count(k)
        places = None if voice is None else voices.heard(self._catalogue, voice, quiet)
        if places is not None and text is None and audio is None:
            snapshot = self._index.snapshot()
            filters = cast(Filters, {name: v for name, v in options.items() if v and name in Filters.__annotations__})
            scope = allowed(snapshot, self._catalogue, filters) if filters else None
            return self._with_metadata(Hits(islice(voices.tapes(snapshot, self._catalogue, places, scope), k)))
        ranking = self.ranking(text or "" if audio is None else self.hear(audio, quiet), places, **options)
        return self._with_metadata(select(ranking, k, weak)[0])

    def rank(self, text: str, k: int, options: Options) -> list[tuple[str, float]]:
        _check_count(k)
        ranking = self.ranking(text, **options)
        return [(name, float(ranking.scores[passage])) for name, passage in ranking.documents(k).items()]

    def explain(self, text: str, k: int, weak: bool, options: Options) -> Explanation:
        _check_count(k)
        explanation = explain(self.ranking(text, **options), k, weak)
        self._with_metadata(explanation.hits)
        return explanation

    def find(self, term: str, k: int | None, filters: Filters, least: float = LEAST) -> list[Hit]:
        _check_count(k)
        snapshot = self._index.snapshot()
        return self._with_metadata(find(snapshot, parse(term), k, allowed(snapshot, self._catalogue, filters), least))

    def places(self, term: str, k: int | None, filters: Filters) -> dict[str, list[Hit]]:
        by_document: dict[str, list[Hit]] = {}
        for hit in sorted(self.find(term, k, filters), key=_reading_order):
            by_document.setdefault(hit.id, []).append(hit)
        return by_document

    def names(self, filters: Filters) -> list[Name]:
        from raadi.overview import names

        snapshot = self._index.snapshot()
        return names(snapshot, allowed(snapshot, self._catalogue, filters))

    def overview(self, path: Path, name: str | None) -> Overview:
        from raadi.overview import overview

        return overview(self._index.snapshot(), self._catalogue.documents.transcript(path, name))

    def similar(self, name: str, k: int, filters: Filters) -> list[Hit]:
        _check_count(k)
        snapshot = self._index.snapshot()
        scope = allowed(snapshot, self._catalogue, filters)
        return self._with_metadata(similar(snapshot, passage_named(snapshot, name), scope, k))

    def passage(self, path: Path, at: float | None, page: int | None) -> Hit:
        snapshot = self._index.snapshot()
        passage = passage_at(snapshot, self._catalogue.documents.text_numbers(path)[0], at, page)
        if passage is None:
            raise NotFoundError(f"the archive has no text of {path}")
        return hit_at(*snapshot.locate(passage), [], 1.0)

    def passage_named(self, name: str) -> Hit:
        snapshot = self._index.snapshot()
        return hit_at(*snapshot.locate(passage_named(snapshot, name)), [], 1.0)

    def concepts(self, term: str, relation: str | None) -> list[Concept]:
        query = parse(term, relation)
        snapshot = self._index.snapshot()
        translated = [] if query.relation not in (None, "P") else list(translations_of(snapshot, query.text))
        return sorted([*translated, *around(snapshot, query.text, query.relation)], key=lambda own: -own.degree)

    def gloss(self, text: str, language: str, into: str) -> list[Gloss]:
        if not (table := tables(self._index.snapshot()).get((language_code(language), language_code(into)))):
            raise UsageError(f"there is no table from '{language}' to '{into}'; see `raadi lexicon`")
        return gloss(table, text)

    def glossed_languages(self, into: str) -> list[str]:
        code = language_code(into)
        return sorted(source for source, target in tables(self._index.snapshot()) if target == code)

    def to_correct(self, k: int, filters: Filters) -> list[Hit]:
        _check_count(k)
        snapshot = self._index.snapshot()
        return self._with_metadata(to_correct(snapshot, allowed(snapshot, self._catalogue, filters), k))

    def hear(self, audio: Voice, on_progress: OnProgress) -> str:
        from raadi.speech.question import hypotheses, samples_of
        from raadi.speech.recogniser import load

        snapshot = self._index.snapshot()
        sound = samples_of(audio)
        if question := self._in_english(snapshot, sound):
            return question
        # The model that heard the tapes will mishear a name in the same way.
        names = models.for_questions(self._catalogue.sources.models(), snapshot.languages, on_progress)
        recognisers = (load(models.fetch(name, on_progress), vocabulary=self._vocabulary(snapshot)) for name in names)
        return select_hypothesis(snapshot, hypotheses(sound, recognisers, list(snapshot.languages)))

    def _in_english(self, snapshot: Snapshot, sound: np.ndarray) -> str | None:
        """If the question is plainly in English, and the archive has none, but a language that a table leads to."""
        from raadi.speech.question import hypotheses
        from raadi.speech.recogniser import load

        is_reached = any(("en", language) in tables(snapshot) for language in snapshot.languages)
        if "en" in snapshot.languages or not is_reached or not (folder := models.folder_of(DEFAULT_RECOGNISER)):
            return None
        return next((own.text for own in hypotheses(sound, [load(folder)], ["en"]) if is_english(own)), None)

    def _vocabulary(self, snapshot: Snapshot) -> tuple[str, ...]:
        """Gathered again only when the index, or the user's own list, has changed."""
        key = weakref.ref(snapshot), self._catalogue.vocabulary.all()
        if self._gathered[0] != key:
            self._gathered = key, gather(self._catalogue)
        return self._gathered[1]

    def _with_metadata[Found: list[Hit]](self, found: Found) -> Found:
        """In place."""
        fields = self._catalogue.metadata.merged(hit.path for hit in found)
        found[:] = [replace(hit, metadata=fields[hit.path]) if hit.path in fields else hit for hit in found]
        return found


def _reading_order(hit: Hit) -> tuple[object, ...]:
    return hit.path, hit.id, hit.at is None, hit.at or 0, hit.page or 0, int(hit.passage.rpartition("-")[2]), hit.marks


def _check_count(k: int | None) -> None:
    if k is not None and k < 1:
        raise UsageError("the number of hits must be at least 1")
