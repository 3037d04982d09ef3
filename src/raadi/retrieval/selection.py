"""From a ranking to the hits that are shown: each with its confidence, one to a stretch of tape, and none weak."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from raadi.records import METADATA, Gloss, Hit, Hits
from raadi.retrieval.answers import answers
from raadi.retrieval.calibration import FIRST, Support, best_of, verdict
from raadi.retrieval.crossing import LIKELY
from raadi.retrieval.dense import LEAST_EMBEDDED, LEAST_LATENT
from raadi.retrieval.hits import hit_at, is_same_stretch, merged
from raadi.retrieval.matches import Match, Matcher, chances
from raadi.retrieval.ranking import Ranking
from raadi.retrieval.reranking import best_answer
from raadi.store.postings import stem_keys

_MARKED = 0.15  # the chance from which a stand-in is marked beside better matches


class Candidate(NamedTuple):
    passage: int
    matches: list[Match]
    support: Support
    is_foreign: bool


def select(ranking: Ranking, k: int, weak: bool) -> tuple[Hits, list[int]]:
    """Also gives each hit's passage."""
    params, found, weaker = ranking.analysis.params, dict[int, Hit](), 0
    by_recording: dict[str, list[int]] = {}
    coverages: dict[int, float] = {}
    first = list(islice(rest := candidates(ranking, max(k, FIRST)), FIRST))
    best: dict[bool, Support] = {}  # apart for translated passages, which the cross-encoder cannot speak for
    for candidate in first:
        best[candidate.is_foreign] = best_of([best.get(candidate.is_foreign, candidate.support), candidate.support])
    for examined, candidate in enumerate(chain(first, rest), 1):
        confidence, is_weak = verdict(candidate.support, best.get(candidate.is_foreign, candidate.support))
        if weak or not is_weak:
            hit, coverages[candidate.passage] = _hit(ranking, candidate, confidence), candidate.support.coverage
            others = by_recording.setdefault(hit.id, []) if hit.at is not None else []
            if (twin := next((n for n in others if is_same_stretch(found[n], hit)), None)) is not None:
                found[twin] = merged(found[twin], hit)
            else:
                others.append(candidate.passage)
                found[candidate.passage] = hit
        else:
            weaker += 1
        is_deep = examined >= max(k, params.rerank_depth)
        has_rows = len(found) >= k and any(hit.tier == METADATA for hit in found.values())
        if (len(found) >= k and (is_deep or not has_rows)) or (is_deep and len(found) + weaker >= k):
            break
    found = dict(list(_rows_after_tape(found, coverages).items())[:k])
    hits = Hits(found.values())
    hits.weaker, lacking = min(weaker, k - len(hits)), absent_words(ranking)
    unknown = {own.word for own in ranking.analysis.translations if not own.likeliest or own.likeliest[1] < LIKELY}
    hits.absent = tuple(word for word in lacking if word not in unknown)
    hits.untranslated = tuple(word for word in lacking if word in unknown)
    return hits, list(found)


def candidates(ranking: Ranking, expected: int) -> Iterator[Candidate]:
    """The best first."""
    matcher, analysis, snapshot = Matcher(ranking), ranking.analysis, ranking.snapshot
    # Below the reranked ones, a passage is taken to be as good as the worst of them.
    lowest = min((judgement.logit for judgement in ranking.judgements.values()), default=None)
    length, foreign = analysis.length, analysis.foreign
    cosines = [ranking.signals[name] for name in ("dense", "distilled") if name in ranking.signals]
    for passage in ranking.passages(expected):
        shard, own = snapshot.locate(passage)
        matches, rarities = matcher.matches(shard, own), matcher.rarities.get(shard.language, {})
        best, judgement = chances(matches), ranking.judgements.get(passage)
        support = Support(
            judgement.logit if judgement else lowest if shard.language == "en" else None,
            sum(float(own[passage]) for own in cosines) or None,
            sum(best.get(term, 0) * rarity for term, rarity in rarities.items()) / (sum(rarities.values()) or 1),
            min((best.get(term, 0) for term in rarities), default=0),
            length,
            shard.language in foreign
            and "distilled" in ranking.signals
            and bool(ranking.signals["distilled"][passage]),
        )
        if analysis.query.relation:  # only the concepts that were asked for count
            support = Support(None, None, 0, any(match.by == "meaning" for match in matches), 1)
        elif any(len(match.terms) > 1 and match.by == "word" for match in matches) and not analysis.query.loose.strip():
            support = support._replace(weakest=1, terms=1)  # a quotation is one term
        yield Candidate(passage, matches, support, shard.language in foreign)


def absent_words(ranking: Ranking) -> tuple[str, ...]:
    """As they were typed. A word is absent if no language's stem of it is in the archive."""
    analysis, is_present = ranking.analysis, dict[tuple[int, int], bool]()
    crossed = {own.word for own in analysis.translations}
    translated = {own.word for own in analysis.translations if own.probabilities.max(initial=0) >= LIKELY}
    for terms in analysis.terms.values() if not analysis.query.relation else ():
        tokens = terms.profile.tokens(analysis.text)
        keys = np.array(stem_keys(terms.profile, (token.term for token in tokens)), np.uint64)
        for (term, *span), frequency in zip(tokens, ranking.snapshot.frequencies("stem", keys).tolist(), strict=True):
            place = span[0], span[1]
            word = analysis.text[slice(*place)]
            is_held = frequency > 0 or (terms.profile.code, term) in analysis.forms or word in translated
            is_held = is_held or (term not in terms.content and word not in crossed)
            is_present[place] = is_present.get(place, False) or is_held
    found = [span for span, flag in is_present.items() if flag]
    lacking = (span for span in sorted(is_present) if not any(low < span[1] and span[0] < high for low, high in found))
    return tuple(dict.fromkeys(analysis.text[begin:end] for begin, end in lacking))


def _hit(ranking: Ranking, candidate: Candidate, confidence: float) -> Hit:
    passage, matches, support, _ = candidate
    least = min(_MARKED, max((match.chance for match in matches), default=0))
    matches, judgement = [match for match in matches if match.chance >= least], ranking.judgements.get(passage)
    place, attention = ranking.snapshot.locate(passage), judgement.attention if judgement else ()
    rivals = answers(*place, matches, ranking.scope, attention, wants_reply=support.terms > 1)
    hit = hit_at(*place, matches, float(ranking.scores[passage]), best_answer(ranking, passage, rivals))
    cosines = ((ranking.signals.get(name), least) for name, least in (("dense", LEAST_EMBEDDED), ("lsa", LEAST_LATENT)))
    is_alike = not matches or any(signal is not None and signal[passage] >= least for signal, least in cosines)
    by = (*hit.by, "meaning") if is_alike and "meaning" not in hit.by else hit.by
    return replace(hit, by=by, confidence=confidence, glosses=_glosses(ranking, passage, matches))


def _glosses(ranking: Ranking, passage: int, matches: list[Match]) -> tuple[Gloss, ...]:
    shard, _ = ranking.snapshot.locate(passage)
    words = {own.term: own.word for own in ranking.analysis.translations if own.language == shard.language}
    by_span = {
        (shard.spans.data[match.first, 0], shard.spans.data[match.last, 1]): words[match.terms[0]]
        for match in sorted(matches, key=lambda match: match.chance)
        if match.by != "word" and match.terms[0] in words
    }
    return tuple(Gloss(*span, word) for span, word in sorted(by_span.items()) if span[0] < span[1])


def _rows_after_tape(found: dict[int, Hit], coverages: dict[int, float]) -> dict[int, Hit]:
    """A catalogue's row follows the timed hits that match as much of the query, since those can be played."""
    for passage, row in [(passage, hit) for passage, hit in found.items() if hit.tier == METADATA]:
        scores = [hit.score for n, hit in found.items() if hit.at is not None and coverages[n] >= coverages[passage]]
        found[passage] = replace(row, score=min([row.score, *scores]))
    return dict(sorted(found.items(), key=lambda item: (-item[1].score, item[1].tier == METADATA)))
