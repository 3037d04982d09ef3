"""Rerank the first candidates with a cross-encoder (Nogueira and Cho, 2019), fused with their scores so far."""

from collections.abc import Sequence

import numpy as np

from raadi.labels import is_anonymous
from raadi.language import GENERAL
from raadi.retrieval.answers import Answer
from raadi.retrieval.ranking import Judgement, Ranking
from raadi.retrieval.sentences import sentences_of

_LANGUAGES = "en", GENERAL  # that the model knows; text in no known language is mostly a short English note


def rerank(ranking: Ranking) -> Ranking:
    params, snapshot = ranking.analysis.params, ranking.snapshot
    if not params.rerank or ranking.analysis.language not in _LANGUAGES:
        return ranking
    best = ranking.best(params.rerank_depth)
    texts = {passage: _sentences(ranking, passage) for passage in best.tolist() if _is_readable(ranking, passage)}
    if not (judgements := dict(zip(texts, _judged(ranking, list(texts.values())) if texts else (), strict=False))):
        return ranking
    logits = [judgement.logit for judgement in judgements.values()]
    signal = np.zeros(snapshot.size, np.float32)
    signal[best] = np.mean(logits) - min(logits)  # a passage in another language neither gains nor loses
    signal[list(judgements)] = np.subtract(logits, min(logits))
    signals = {**ranking.signals, "rerank": signal}
    return ranking._replace(scores=ranking.scores + params.rerank * signal, signals=signals, judgements=judgements)


def best_answer(ranking: Ranking, passage: int, rivals: Sequence[Answer]) -> Answer:
    """The model's attention goes to the query's words wherever they stand, so close rivals are read by themselves."""
    if len(rivals) == 1 or passage not in ranking.judgements:
        return rivals[0]
    logits = [judgement.logit for judgement in _judged(ranking, [[rival.exchange] for rival in rivals])]
    return rivals[logits.index(max(logits))]


def _judged(ranking: Ranking, passages: list[list[str]]) -> list[Judgement]:
    """Empty if the model cannot be had."""
    from raadi.concepts.cross_encoder import cross_encoder

    question, model = " ".join(ranking.analysis.text.split()), cross_encoder()
    return list(map(Judgement._make, model.judge(question, passages))) if model else []


def _is_readable(ranking: Ranking, passage: int) -> bool:
    shard, own = ranking.snapshot.locate(passage)
    return shard.language == "en" or (shard.language == GENERAL and shard.texts[own].isascii())


def _sentences(ranking: Ranking, passage: int) -> list[str]:
    """A turn begins with its speaker's name. Those outside the scope are left empty."""
    shard, own = ranking.snapshot.locate(passage)
    text, texts, latest = shard.texts[own], [], None
    for begin, end, speaker, is_own in sentences_of(shard, own, ranking.scope):
        is_named = speaker and speaker != latest and not is_anonymous(speaker) and "_" not in speaker
        texts.append((f"{speaker}: " if is_named else "") + text[begin:end] if is_own else "")
        latest = speaker if is_own else latest
    return texts
