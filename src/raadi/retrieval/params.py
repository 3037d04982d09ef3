"""A method is one set of parameters for the pipeline. A stage whose weight is zero does not run."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from raadi.errors import UsageError

FITTED_FILE = Path(__file__).with_name("fitted.json")  # by benchmarks/fitting.py
FITTED: dict[str, Any] = json.loads(FITTED_FILE.read_bytes())


@dataclass(frozen=True)
class SearchParams:
    # Lexical channels, in BM25's units. Where later stages follow, their sum is scaled so that its best is 1.
    word: float = 1.0
    phrase: float = 0.5  # a quotation that is not required
    phonetic: float = 0.0
    concept: float = 0.0
    graph: float = 0.0  # the query's UNL graph; it also drops and excludes words
    root: float = 0.0
    translation: float = 0.0  # into the languages that have a table
    # Cosines with the query
    dense: float = 0.0
    lsa: float = 0.0  # for passages that have no sentence vector
    unembedded: float = 0.0  # more weight for those passages' lexical score, to make up for the missing vector
    distilled: float = 0.0  # for a query and a passage of which one is in such a language, and the other in another
    crossed: float = 0.0  # more weight for such a passage, which the signals below pass over
    # On the best candidates so far
    gram: float = 0.0  # BM25 on n-grams of sounds, across word boundaries
    window: float = 0.0  # how close together the terms stand
    rocchio: float = 0.0  # in the LSA space
    context: float = 0.0  # the scores of the passages around
    speaker: float = 0.0  # the share said by a speaker whom the query names
    rm3: float = 0.0
    rerank: float = 0.0  # the cross-encoder's logit

    rerank_depth: int = 16
    word_confidence: bool = False  # a match counts for less where the recogniser was unsure
    split: Literal["all", "oov", "suited"] = "all"  # words that are split into roots; "suited" goes by the language
    synonyms_only: bool = False
    composition: str = "max-product"

    @property
    def is_lexical(self) -> bool:
        return not any(getattr(self, name) for name in _NOT_LEXICAL)

    def for_length(self, terms: int) -> SearchParams:
        """A query of one word is mostly a name to be found, however it was heard: other evidence grows up to three.

        A long one describes a subject: it gains more from feedback, and less from any one word's sound or place.
        """
        share, length = min(terms / 3, 1) ** 2, min(terms / _QUESTION, 2)
        weights: dict[str, Any] = {name: share * getattr(self, name) for name in (*_NOT_LEXICAL, "root", "concept")}
        weights["phonetic"] = self.phonetic if terms > 1 else 1.0
        for name in ("gram", "window", "rerank"):
            weights[name] *= terms > 1
        for name in ("phonetic", "gram", "window", "rerank"):
            weights[name] /= max(length, 1) ** 2
        weights["rocchio"] *= length
        return replace(self, **weights)


_NOT_LEXICAL = (
    "dense",
    "lsa",
    "distilled",
    "unembedded",
    "gram",
    "window",
    "rocchio",
    "context",
    "speaker",
    "rm3",
    "rerank",
)
_QUESTION = 8  # terms
DEFAULT_METHOD = "fused"
METHODS = {
    # No judged set tells the graph's weight: few of their queries have an "or" or a place.
    "fused": SearchParams(graph=0.5, word_confidence=True, split="suited", **FITTED["fused"], **FITTED["across"]),
    "keyword": SearchParams(),
    "expansion": SearchParams(concept=1.0, synonyms_only=True, rm3=1.0),
    "ufcnl": SearchParams(graph=1.0, translation=1.0, **FITTED["ufcnl"]),
    "ufcnl+rm3": SearchParams(graph=1.0, translation=1.0, concept=1.0, lsa=0.5, rocchio=1.0, rm3=1.0),
    "word": SearchParams(word_confidence=True),
    "root": SearchParams(word=0.0, word_confidence=True, root=1.0),
    "hybrid": SearchParams(word_confidence=True, root=2.0, split="oov"),
}


def method_named(name: str | SearchParams) -> SearchParams:
    if isinstance(name, SearchParams):
        return name
    if name.replace(" ", "+") not in METHODS:  # a plus in an address arrives as a space
        raise UsageError(f"there is no method '{name}'; choose from {', '.join(METHODS)}")
    return METHODS[name.replace(" ", "+")]
