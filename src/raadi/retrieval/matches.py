"""The words of a passage that explain why it is a hit."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from raadi.records import Concept
from raadi.retrieval.bm25 import idf
from raadi.retrieval.crossing import LIKELY
from raadi.retrieval.expansion import TRUST
from raadi.retrieval.ranking import Ranking
from raadi.retrieval.roots import pairs_of
from raadi.retrieval.variants import is_variant, is_word
from raadi.store.shard import Shard

_OTHER_FORM = 0.9  # the weight of an inflection, against the term as it was typed
_ASSOCIATED = 0.15  # of its chance, for a word that is only derived from the term, or like it
_SPELLING = 0.9  # the chance that another spelling means the term
_MOST_COMMON = 0.05  # share of passages above which a linked concept, if commoner than its word, explains nothing
_NEAR_BEST = 0.7  # of the best stand-in's chance, down to which others for the same term are marked too


class Match(NamedTuple):
    first: int  # token
    last: int
    by: str
    terms: tuple[str, ...] = ()  # of the query, that it stands for
    chance: float = 1.0  # that it does
    weight: float = 1.0  # those terms' idf, times that chance


class Matcher:
    def __init__(self, ranking: Ranking) -> None:
        self._ranking, snapshot = ranking, ranking.snapshot
        self.rarities: dict[str, dict[str, float]] = {}  # by language, of each term that is no stop word
        self._terms: dict[str, dict[int, str]] = {}  # by language and stem
        for code, terms in ranking.analysis.terms.items():
            frequencies = snapshot.frequencies("stem", np.array(terms.stems, np.uint64))
            self._terms[code] = dict(zip(terms.stems, terms.content, strict=True))
            by_stem = dict(zip(terms.stems, idf(snapshot, frequencies).tolist(), strict=True))
            self.rarities[code] = {self._terms[code][stem]: rarity for stem, rarity in by_stem.items()}
        for (code, term), forms in ranking.analysis.forms.items():
            self._terms[code] = dict.fromkeys(forms, term) | self._terms[code]
        self._translated: dict[tuple[str, int], tuple[str, float]] = {}  # by language and stem: a term, and its chance
        for own in ranking.analysis.translations:
            for stem, probability in zip(own.stems.tolist(), own.probabilities.tolist(), strict=True):
                known = self._translated.get((own.language, stem), ("", 0.0))
                self._translated[own.language, stem] = max(known, (own.term, probability), key=lambda pair: pair[1])
            frequency = own.probabilities @ snapshot.frequencies("stem", own.stems)
            self.rarities[own.language][own.term] = float(idf(snapshot, np.minimum(frequency, snapshot.passages)))
        self._concepts = {
            (held.language, held.stems[0]): held.concept
            for held in reversed(ranking.analysis.concepts)
            if len(held.stems) == 1
            and (ranking.analysis.query.relation or not held.is_commoner_than(_MOST_COMMON * snapshot.passages + 10))
        }

    def matches(self, shard: Shard, passage: int) -> list[Match]:
        """A word stands in for a term only where the term itself is missing, and only the likeliest does."""
        begin, end = shard.token_bounds.data[passage : passage + 2]
        keys = shard.postings["stem"].keys[shard.stems_of(slice(begin, end))]
        if self._ranking.scope.turns:
            keys = keys * self._ranking.scope.owns(shard, np.arange(begin, end))
        terms, found = self._terms.get(shard.language, {}), list(self._spanning(shard, passage))
        for token, key in enumerate(keys.tolist(), begin):
            if key in terms:
                # The term itself comes before its other forms.
                is_same = shard.spans.data[token, 1] - shard.spans.data[token, 0] == len(terms[key])
                found.append(Match(token, token, "word", (terms[key],), weight=1 if is_same else _OTHER_FORM))
            elif (translated := self._translated.get((shard.language, key))) and translated[1] >= LIKELY:
                # The probability is spread over synonyms, any of which would do.
                found.append(Match(token, token, "meaning", translated[:1], translated[1] ** 0.5))
            elif concept := self._concepts.get((shard.language, key)):
                found.append(
                    Match(token, token, "meaning", tuple(shard.profile.terms(concept.of)), self._chance(concept))
                )
        if not self._ranking.analysis.params.phonetic and (split := self._ranking.analysis.split.get(shard.language)):
            found += (match for match in _by_roots(shard, begin, end, split) if keys[match.first - begin])
        literal = {term for match in found if match.by == "word" for term in match.terms}
        best, rarities = chances(found), self.rarities.get(shard.language, {})
        return [
            match._replace(
                weight=match.weight * match.chance * (sum(rarities.get(term, 0) for term in match.terms) or 1)
            )
            for match in found
            if match.by == "word"
            or any(term not in literal and match.chance >= _NEAR_BEST * best[term] > 0 for term in match.terms)
        ]

    def _spanning(self, shard: Shard, passage: int) -> Iterator[Match]:
        begin, end = shard.token_bounds.data[passage : passage + 2]
        for owner, spans, by, terms, concept in self._ranking.occurrences:
            if owner is not shard:
                continue
            for first, last, chance in spans.where((begin <= spans.firsts) & (spans.firsts < end)).listed():
                if concept:
                    chance = self._chance(concept)
                elif by == "sound" and not shard.is_heard.data[passage]:
                    # What a person typed was not misheard. But the file may be a recogniser's, which errs on names.
                    if is_variant(shard.profile, terms, shard.words(first, last)):
                        chance = max(chance, _SPELLING * min(2 * chance, 1))
                    elif all(len(term) < 5 or is_word(shard.profile, term) for term in terms):
                        continue
                yield Match(first, last, by, terms, chance)

    def _chance(self, concept: Concept) -> float:
        if self._ranking.analysis.query.relation:
            return 1.0
        chance = (TRUST[concept.source] * concept.degree) ** 2
        if concept.source == "thesaurus":
            return chance
        if concept.source == "archive" or concept.relation == "G":
            return 0.0  # a word that is broader, or only tends to occur with it, does not say the same
        return chance if concept.is_synonym or concept.relation == "S" else _ASSOCIATED * chance


def chances(matches: list[Match]) -> dict[str, float]:
    """For each term, that of its best match."""
    best: dict[str, float] = {}
    for match in matches:
        for term in match.terms:
            best[term] = max(best.get(term, 0), match.chance)
    return best


def _by_roots(shard: Shard, begin: int, end: int, split: list[str]) -> Iterator[Match]:
    """For each term, the words that have half of its roots or, failing those, the one that has most."""
    heard = [pairs_of(shard.profile, word) for word in shard.words(begin, end - 1)]
    for term in split:
        sought = set(pairs_of(shard.profile, term))
        shares = [len(sought.intersection(pairs)) / len(sought) for pairs in heard]
        least = min(max(shares), 0.5) or 1
        yield from (
            Match(at, at, "sound", (term,), share**2) for at, share in enumerate(shares, begin) if share >= least
        )
