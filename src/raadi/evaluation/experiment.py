"""Compare methods on a collection."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

from raadi.archive import Archive, PathLike
from raadi.errors import UnreadableError
from raadi.evaluation.collection import Collection
from raadi.evaluation.measures import DEPTH, TOP, coherence, holm, relevance, significance
from raadi.records import OnProgress, Progress, quiet
from raadi.retrieval.params import SearchParams, method_named

DEFAULT_METHODS = ("keyword", "expansion", "ufcnl", "fused")


@dataclass
class Results:
    """`scores[method][measure][query]`. The first method is the baseline for significance tests."""

    scores: dict[str, dict[str, dict[str, float]]] = field(default_factory=dict)

    def mean(self, method: str, measure: str) -> float | None:
        values = self.scores[method].get(measure)
        return fmean(values.values()) if values else None

    def as_json(self) -> dict[str, Any]:
        baseline, baseline_scores = next(iter(self.scores.items()))
        measures = list(dict.fromkeys(measure for method_scores in self.scores.values() for measure in method_scores))
        others = {method: scores for method, scores in self.scores.items() if method != baseline}
        p = {
            measure: holm(
                {
                    method: significance(own.get(measure, {}), baseline_scores.get(measure, {}))
                    for method, own in others.items()
                }
            )
            for measure in measures
        }
        methods = {
            method: {
                "measures": {measure: self.mean(method, measure) for measure in measures},
                "p": {measure: p[measure][method] for measure in measures if method in others},
            }
            for method in self.scores
        }
        return {"queries": len(baseline_scores["MAP"]), "baseline": baseline, "methods": methods}


def evaluate(
    folder: PathLike,
    methods: Sequence[str] = DEFAULT_METHODS,
    *,
    language: str | None = None,
    queries: PathLike | None = None,
    on_progress: OnProgress = quiet,
) -> Results:
    """Index a BEIR folder into a temporary archive, and score each method on its judged queries."""
    chosen = {name: method_named(name) for name in methods}
    collection = Collection.read(Path(folder), None if queries is None else Path(queries))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch, Archive(scratch) as archive:
        embeddings = any(method.dense for method in chosen.values())
        report = archive.add(collection.corpus, language=language, embeddings=embeddings, on_progress=on_progress)
        if report.failed:
            raise UnreadableError("the corpus could not be indexed")
        return compare(archive, collection, chosen, on_progress)


def compare(
    archive: Archive, collection: Collection, methods: Mapping[str, str | SearchParams], on_progress: OnProgress = quiet
) -> Results:
    results = Results()
    for name, method in methods.items():
        run, coherences = {}, dict[str, dict[str, float]]()
        for done, (query, text) in enumerate(collection.queries.items(), 1):
            ranking = archive.ranking(text, method=method)
            best = ranking.documents(DEPTH + 1)
            if not collection.judgements[query].get(query):
                best.pop(query, None)  # as BEIR does: in some collections the queries are documents too
            run[query] = list(best)
            for measure, value in coherence(ranking.snapshot, list(best.values())[:TOP]).items() if best else ():
                coherences.setdefault(measure, {})[query] = value
            on_progress(Progress(f"Ranking by {name}", done, len(collection.queries)))
        results.scores[name] = relevance(run, collection.judgements) | coherences
    return results
