"""Choose among the hypotheses for a spoken query, by the archive's vocabulary."""

from collections.abc import Iterable
from statistics import fmean

import numpy as np

from raadi.language import GENERAL, Profile, profile
from raadi.records import Transcript, Word
from raadi.retrieval.phonetic_scoring import sounds_like
from raadi.retrieval.variants import is_word
from raadi.store.postings import stem_keys
from raadi.store.snapshot import Snapshot

_FITS = 0.75  # share of known words at which no other language is tried
_UNSURE = 0.6  # probability below which a word may be respelled
_SAME_SOUND = 0.92


def select_hypothesis(snapshot: Snapshot, hypotheses: Iterable[Transcript]) -> str:
    """The hypothesis that fits the archive best, its doubtful words spelled as the archive spells them."""
    best, best_score = None, 0.0
    for hypothesis in hypotheses:
        language = profile(hypothesis.language or GENERAL)
        known = [_is_known(snapshot, language, word) for word in hypothesis.words]
        if not known:
            continue
        score = fmean(known) + fmean(word.probability for word in hypothesis.words)
        if best is None or score > best_score:
            best, best_score = (language, hypothesis.words, known), score
        if fmean(known) >= _FITS:
            break
    if best is None:
        return ""
    language, words, known = best
    return "".join(
        word.text if is_known or word.probability > _UNSURE else _respelled(snapshot, language, word.text)
        for word, is_known in zip(words, known, strict=True)
    ).strip()


def is_english(hypothesis: Transcript) -> bool:
    """A recogniser writes English words for any speech, but is seldom sure of them."""
    english = profile("en")
    if not (terms := english.terms(hypothesis.text)):
        return False
    return min(fmean(is_word(english, term) for term in terms), fmean(w.probability for w in hypothesis.words)) >= _FITS


def _is_known(snapshot: Snapshot, language: Profile, word: Word) -> bool:
    keys = stem_keys(language, language.terms(word.text))
    return bool(snapshot.frequencies("stem", np.array(keys, np.uint64)).all())


def _respelled(snapshot: Snapshot, language: Profile, text: str) -> str:
    tokens = language.tokens(text)
    best, spelling = 0.0, text
    for shard in snapshot.shards:
        if shard.language == language.code:
            places = sounds_like(shard, [token.term for token in tokens], _SAME_SOUND)
            places = places.where(places.firsts == places.lasts)
            if len(places.firsts) and places.scores[0] > best:
                (written,) = shard.written(places.firsts[:1])
                best, spelling = places.scores[0], text[: tokens[0].begin] + written + text[tokens[-1].end :]
    return spelling
