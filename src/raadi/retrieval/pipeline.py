"""The pipeline: analyse, gather each channel's evidence, fuse it, rescore the best candidates, and rerank the first."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from raadi.records import Query
from raadi.retrieval import (
    conversation,
    dense,
    feedback,
    lexical,
    phonetic_match,
    proximity,
    roots,
    structure,
    translated,
)
from raadi.retrieval.analysis import Analysis, analyse
from raadi.retrieval.evidence import Evidence
from raadi.retrieval.params import SearchParams
from raadi.retrieval.ranking import Ranking
from raadi.retrieval.reranking import rerank
from raadi.retrieval.scope import Scope
from raadi.store.snapshot import Snapshot

POOL = 200  # candidates that are rescored
_CHANNELS: dict[str, Callable[[Snapshot, Analysis, Scope], Evidence]] = {
    "word": lexical.word,
    "phonetic": phonetic_match.phonetic,
    "concept": lexical.concept,
    "graph": structure.graph,
    "root": roots.root,
    "translation": translated.translation,
    "lsa": dense.lsa,
}
# Each gives a signal of at least 0 for the candidates, which come best first.
_RESCORERS: dict[str, Callable[[Ranking, np.ndarray], np.ndarray]] = {
    "gram": proximity.gram,
    "window": proximity.window,
    "rocchio": feedback.rocchio,
    "context": conversation.context,
    "speaker": conversation.speaker,
}
_COSINES = "dense", "lsa", "distilled"
_ASIDE = ThreadPoolExecutor(thread_name_prefix="dense")
_LEAST_SCALE = np.float32(0.1)  # so that a faint match with no rival stays faint
_FAINT = np.float32(1e-6)  # the least that a hit scores, since zero means no hit


def rank(snapshot: Snapshot, query: Query, params: SearchParams, scope: Scope, lexicons: roots.Lexicons) -> Ranking:
    analysis = analyse(snapshot, query, params)
    if not analysis.concepts and not analysis.translations and not any(terms.all for terms in analysis.terms.values()):
        return Ranking(snapshot, analysis, scope, np.zeros(snapshot.size, np.float32))
    if params.root:
        analysis = analysis._replace(split=roots.split_terms(snapshot, analysis, lexicons))
    if query.excluded or (params.graph and analysis.graph.excluded):
        scope = scope.within(~structure.excluded(snapshot, analysis, scope))
    evidence = {}
    if query.phrases:
        evidence["phrase"] = lexical.phrase(snapshot, analysis, scope)
        if (holding := evidence["phrase"].matched) is not None and lexical.is_required(analysis, holding):
            scope = scope.within(holding)
    ranking = fuse(snapshot, analysis, scope, evidence | _gather(snapshot, analysis, scope))
    return ranking if analysis.params.is_lexical else rerank(_with_rm3(_rescored(ranking)))


def _gather(snapshot: Snapshot, analysis: Analysis, scope: Scope) -> dict[str, Evidence]:
    params = analysis.params
    # The model and the scan of its vectors release the interpreter, so they run beside the rest.
    aside = _ASIDE.submit(dense.sentence_vectors, snapshot, analysis, scope) if params.dense else None
    is_idle = {"root": not analysis.split, "concept": not analysis.concepts, "translation": not analysis.translations}
    channels = (
        (name, channel) for name, channel in _CHANNELS.items() if getattr(params, name) and not is_idle.get(name)
    )
    evidence = {name: channel(snapshot, analysis, scope) for name, channel in channels}
    return evidence | aside.result() if aside else evidence


def fuse(snapshot: Snapshot, analysis: Analysis, scope: Scope, evidence: Mapping[str, Evidence]) -> Ranking:
    """The evidence's arrays become the ranking's: in a large archive, copies would take as long as the search."""
    params, signals = analysis.params, {name: own.scores for name, own in evidence.items()}
    occurrences = tuple(found for own in evidence.values() for found in own.occurrences)
    if evidence.keys() == {"word"} and params.is_lexical and scope.passages is snapshot.live and snapshot.is_all_live:
        return Ranking(snapshot, analysis, scope, signals["word"], signals)
    is_hit, scores = np.zeros(snapshot.size, bool), np.zeros(snapshot.size, np.float32)
    for matched in (own.matched for own in evidence.values() if own.matched is not None):
        is_hit |= matched
    is_hit &= scope.passages
    lexical_names = [name for name in signals if name not in _COSINES]

    def add(names: Iterable[str]) -> None:
        for name in names:
            np.add(scores, np.float32(getattr(params, name)) * signals[name], out=scores)

    add(lexical_names)
    if not params.is_lexical:
        # BM25 has no fixed scale and cosines do, so it is measured against its own best.
        scale = np.float32(1 / max(np.multiply(scores, is_hit, out=scores).max(), _LEAST_SCALE))
        for part in (scores, *(signals[name] for name in lexical_names)):
            part *= scale
        if params.unembedded and "dense" in signals:
            signals["unembedded"] = scores * (signals["dense"] == 0) * (signals.get("distilled", 0) == 0)
        add(name for name in signals if name not in lexical_names)
        if params.crossed and analysis.foreign:
            signals["crossed"] = scores * snapshot.in_languages(analysis.foreign)
            add(["crossed"])
    np.multiply(np.maximum(scores, _FAINT, out=scores), is_hit, out=scores)
    return Ranking(snapshot, analysis, scope, scores, signals, occurrences)


def _rescored(ranking: Ranking) -> Ranking:
    if len(pool := ranking.best(POOL)) < 2:
        return ranking
    params, scores, signals = ranking.analysis.params, ranking.scores.copy(), dict(ranking.signals)
    for name, rescorer in _RESCORERS.items():
        if weight := getattr(params, name):
            signals[name] = np.zeros(len(scores), np.float32)
            signals[name][pool] = rescorer(ranking, pool)
            scores[pool] += weight * signals[name][pool]
    return ranking._replace(scores=scores, signals=signals)


def _with_rm3(ranking: Ranking) -> Ranking:
    """It may bring new hits."""
    if not (weight := ranking.analysis.params.rm3) or len(best := ranking.best(feedback.FB_DOCS)) < 2:
        return ranking
    signal = feedback.relevance_model(ranking, best) * ranking.scope.passages
    return ranking._replace(scores=ranking.scores + weight * signal, signals={**ranking.signals, "rm3": signal})
