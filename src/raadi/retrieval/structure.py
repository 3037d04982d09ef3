"""What a query's UNL graph does to the ranking, beyond the words that it drops."""

import numpy as np

from raadi.concepts.unl import UniversalWord
from raadi.language.spelling import fold
from raadi.records import Concept
from raadi.retrieval.analysis import Analysis
from raadi.retrieval.bm25 import by_stems
from raadi.retrieval.crossing import equivalents
from raadi.retrieval.evidence import Evidence
from raadi.retrieval.expansion import Seed, held, holders, linked
from raadi.retrieval.hierarchy import so_related
from raadi.retrieval.query import MOST_PHRASES, QUOTES, stems_by_language
from raadi.retrieval.quotations import quoted
from raadi.retrieval.scope import Scope
from raadi.retrieval.spans import Spans, exactly
from raadi.store.snapshot import Snapshot

_ENTRY = 0.1  # added to the weight of the entry concept
_BOTH = 0.25  # share of the lesser of two joined concepts that is added for holding both
_BOUND, _REACH = 0.5, 12  # likewise for a place or time right beside its concept; tokens at which that has faded
_MOST_ARCS, _MOST_PASSAGES = 8, 500  # that are looked at


def graph(snapshot: Snapshot, analysis: Analysis, scope: Scope) -> Evidence:
    """What to add to each passage's BM25 score."""
    text, graph = analysis.query.text, analysis.graph
    wanted = {word for word in graph.words if not any(begin <= word.begin < end for begin, end in graph.dropped)}
    scores = np.zeros(snapshot.size, np.float32)
    if len(wanted) < 2:
        return Evidence(scores)

    def score(word: UniversalWord) -> np.ndarray:
        stems = stems_by_language(snapshot, text[word.begin : word.end])
        return by_stems(snapshot, {language: dict.fromkeys(own, 1.0) for language, own in stems.items()}, scope)

    for word in wanted:
        if "entry" in word.attributes and graph.arcs:
            scores += _ENTRY * score(word)
    arcs = [arc for arc in graph.arcs if arc.relation in ("and", "or", "plc", "tim") and wanted.issuperset(arc[1:])]
    for relation, head, dependent in arcs[:_MOST_ARCS]:
        lesser = np.minimum(score(head), score(dependent))
        if relation == "and":
            scores += _BOTH * lesser
        elif relation == "or":  # either will do, so the second counts for little
            scores -= (1 - _BOTH) * lesser
        else:
            both = np.flatnonzero(lesser)
            both = np.sort(both[np.argsort(-lesser[both])[:_MOST_PASSAGES]])
            words = (text[word.begin : word.end] for word in (head, dependent))
            scores[both] += _BOUND * lesser[both] * _nearness(snapshot, both, *words)
    return Evidence(scores)


def excluded(snapshot: Snapshot, analysis: Analysis, scope: Scope) -> np.ndarray:
    """Passages that hold a word with a minus; or what "but not" rules out, by any name, or a part or kind of it."""
    text, ruled_out = analysis.query.text, np.zeros(snapshot.size, bool)
    for words in analysis.graph.excluded[:MOST_PHRASES] if analysis.params.graph else ():
        seed = Seed(text[words[0].begin : words[-1].end], words[0].sense if len(words) == 1 else None)
        implied = [c for c in linked(snapshot, seed) if c.is_synonym] + so_related(snapshot, seed, "S")
        implied = [concept for concept in implied if concept.source != "archive"]
        named = [Concept(seed.text, "P", 1.0, "lexicon", seed.text), *implied]
        implied += equivalents(snapshot, analysis.language or "", named) if analysis.translations else ()
        ruled_out |= holders(snapshot, held(snapshot, seed, implied, set(), len(implied)), scope)[0] > 0
        ruled_out |= _holding(snapshot, seed.text, scope)
    ruled_out &= ~_holding(snapshot, text, scope)  # where the query is said word for word, it was no instruction
    for phrase in analysis.query.excluded:
        ruled_out |= _holding(snapshot, phrase, scope)
    return ruled_out


def _holding(snapshot: Snapshot, phrase: str, scope: Scope) -> np.ndarray:
    holding = np.zeros(snapshot.size, bool)
    for shard, part in zip(snapshot.shards, snapshot.parts, strict=True):
        firsts = quoted(shard, phrase if phrase.startswith(QUOTES) else fold(phrase)).firsts
        holding[part][shard.passages_of(firsts[scope.owns(shard, firsts)])] = True
    return holding


def _nearness(snapshot: Snapshot, passages: np.ndarray, first: str, second: str) -> np.ndarray:
    nearness = np.zeros(len(passages), np.float32)
    stems = [stems_by_language(snapshot, word) for word in (first, second)]
    for shard, places, own in snapshot.by_shard(passages):
        heads, bound = (exactly(shard, each[shard.language], own) for each in stems)
        where = (places[0] + own.searchsorted(shard.passages_of(heads.firsts))).clip(max=len(passages) - 1)
        np.maximum.at(nearness, where, np.float32(1 - _gaps(heads, bound) / _REACH))
    return nearness


def _gaps(heads: Spans, bound: Spans) -> np.ndarray:
    """From each head to the nearest bound word. One before it counts double: it may belong to the clause before."""
    spans = np.concatenate([[-(1 << 30)], bound.firsts, [1 << 30]])
    after = spans.searchsorted(heads.firsts)
    return np.minimum(spans[after] - heads.lasts, 2 * (heads.firsts - spans[after - 1]))
