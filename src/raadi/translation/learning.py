"""Learn a translation table from sentence pairs: IBM Model 1 (Brown et al., 1993) in both directions at once.

Links near the diagonal are preferred (Dyer et al., 2013), and the two directions must agree (Liang et al., 2006).
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from raadi.language import Profile, profile
from raadi.store.arrays import Arrays, ranges
from raadi.translation.features import form_of
from raadi.translation.table import pack

Pair = tuple[str, str]

MOST_PAIRS, MOST_WORDS = 30_000, 120  # and the words of one side that are aligned
_ROUNDS = 6
_TENSION = 4.0  # with which the prior of a link falls off from the diagonal
_UNLINKED = 0.1  # the prior of a word that translates none
_UNLIKE = 0.2  # of the prior, for a link between a stop word and another word
_SMOOTHING = 0.01
_LEAST_COUNT = 0.03
_ENTRY_WORDS, _ENTRY_WORTH = 2, 2.0  # words of a side in a word list; the sentences that such an entry is worth


class _Text(NamedTuple):
    words: list[str]
    tokens: np.ndarray  # rows of `words`
    is_stop: np.ndarray  # for each token
    lengths: np.ndarray  # of the sentences
    views: list[np.ndarray]  # for each word, its class: words of a class pool their evidence


def learn(pairs: Iterable[Pair], languages: Sequence[str]) -> Arrays | None:
    """None if no pair has words on both sides."""
    profiles = list(map(profile, languages))
    split = ([own.terms(text)[:MOST_WORDS] for own, text in zip(profiles, pair, strict=True)] for pair in pairs)
    if not (sentences := list(filter(all, split))):
        return None
    texts = [_text(own, [pair[side] for pair in sentences]) for side, own in enumerate(profiles)]
    first, second = texts
    worth = np.where(np.minimum(first.lengths, second.lengths) <= _ENTRY_WORDS, _ENTRY_WORTH, 1).astype(np.float32)

    # Every link that a sentence pair allows, as the places of its two tokens.
    sizes = first.lengths * second.lengths
    within = np.divmod(ranges(0 * sizes, sizes).astype(np.int32), second.lengths.repeat(sizes))
    shares = [
        (own + np.float32(0.5)) / text.lengths.astype("f").repeat(sizes)
        for own, text in zip(within, texts, strict=True)
    ]
    nearness = np.exp(-_TENSION * np.abs(shares[0] - shares[1])).astype(np.float32)
    places = [
        own + (np.cumsum(text.lengths, dtype=np.int32) - text.lengths).repeat(sizes)
        for own, text in zip(within, texts, strict=True)
    ]
    del within, shares
    nearness[first.is_stop[places[0]] != second.is_stop[places[1]]] *= _UNLIKE
    kinds, kind_of = np.unique(
        first.tokens[places[0]] * len(second.words) + second.tokens[places[1]], return_inverse=True
    )
    ends = np.divmod(kinds, len(second.words))
    pools = [
        np.unique(one[ends[0]] * len(second.words) + other[ends[1]], return_inverse=True)
        for one, other in zip(first.views, second.views, strict=True)
    ]
    counts = [np.bincount(text.tokens, worth.repeat(text.lengths)) for text in texts]
    priors = [nearness / np.bincount(own, nearness).astype("f")[own] for own in places]
    unlinked = [_UNLINKED * (own / own.sum())[text.tokens] for own, text in zip(counts, texts, strict=True)]

    probabilities = np.ones((2, len(kinds)), np.float32)
    for _ in range(_ROUNDS):
        agreed = np.square(worth).repeat(sizes)
        for side, own in enumerate(places):
            odds = probabilities[side][kind_of] * priors[side]
            agreed *= odds / (np.bincount(own, odds) + unlinked[side]).astype("f")[own]
        together, probabilities[:] = np.bincount(kind_of, np.sqrt(agreed)), 0
        for classes, class_of in pools:
            pooled = np.bincount(class_of, together)
            for side, given in enumerate(np.divmod(classes, len(second.words))[::-1]):
                probabilities[side] += (pooled / (np.bincount(given, pooled)[given] + _SMOOTHING))[class_of] / len(
                    pools
                )
    kept = together >= _LEAST_COUNT
    return pack([text.words for text in texts], counts, [own[kept] for own in ends], together[kept])


def _text(language: Profile, sentences: list[list[str]]) -> _Text:
    terms = [term for sentence in sentences for term in sentence]
    commonest = {form_of(language, term): term for term, _ in Counter(terms).most_common()[::-1]}
    words, rows = list(commonest.values()), {key: row for row, key in enumerate(commonest)}
    # The beginning, the stem and the end: a language may inflect at either edge.
    views: list[Callable[[str], str]] = [lambda w: w[:4], lambda w: w[:6], language.stem, lambda w: w[-5:]]
    classes = [
        np.unique([(view if language.has_roots else str)(w) for w in words], return_inverse=True)[1] for view in views
    ]
    tokens = np.array([rows[form_of(language, term)] for term in terms])
    is_stop = np.array([word in language.stop_words for word in words])[tokens]
    return _Text(words, tokens, is_stop, np.array(list(map(len, sentences)), np.int32), classes)
