"""The other words of an archive that say a term: its equivalents, it with particles attached, and its compounds."""

import re
from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from raadi.language import Profile, compounds
from raadi.language.equivalents import equivalents, numeral_of
from raadi.language.particles import core, is_with_particles, takes_particles
from raadi.retrieval.spans import NOWHERE, Spans
from raadi.store.postings import stem_key, stem_keys
from raadi.store.shard import Shard

WITH_PARTICLES, IN_COMPOUND = 0.9, 0.88  # their scores, where the term itself and its equivalents have 1
_REMEMBERED = 5000  # terms for each shard

Forms = dict[int, float]  # by stem

_known = WeakKeyDictionary[Shard, tuple[str, dict[str, Forms]]]()


def may_have_forms(language: Profile, term: str) -> bool:
    return bool(equivalents(term)) or term in language.function_words or _may_be_joined(language, term)


def forms_of(shard: Shard, term: str) -> Forms:
    """Those that the shard has, besides the term's own stem."""
    language, postings = shard.profile, shard.postings["stem"]
    same = (*equivalents(term), *[term.upper()] * (term in language.function_words))
    forms = {key: 1.0 for key in stem_keys(language, same) if postings.slice_of(key)}
    if _may_be_joined(language, term):
        if shard not in _known or len(_known[shard][1]) > _REMEMBERED:
            _known[shard] = f" {shard.vocabulary.text()} ", {}
        vocabulary, by_term = _known[shard]
        if term not in by_term:
            by_term[term] = {stem_key(language.stem(word)): score for word, score in _hosts(shard, vocabulary, term)}
        forms = by_term[term] | forms
    forms.pop(stem_key(language.stem(term)), None)
    return forms


def in_other_forms(shard: Shard, terms: Sequence[str], least: float = 0.0) -> Spans:
    """Where the terms follow one another, and at least one is in another form."""
    language, postings = shard.profile, shard.postings["stem"]
    others = [{key: score for key, score in forms_of(shard, term).items() if score >= least} for term in terms]
    numerals = [stem_keys(language, numeral_of(term)) if at else [] for at, term in enumerate(terms)]
    if not any(others) and not any(numerals):
        return NOWHERE
    own = stem_keys(language, terms)
    by_offset = [
        forms | dict.fromkeys([key, *more], 1.0) for forms, key, more in zip(others, own, numerals, strict=True)
    ]
    keys = [np.array(list(forms), np.uint64) for forms in by_offset]
    rarest = int(np.argmin([postings.lengths(offered).sum() for offered in keys]))
    passages = np.unique(np.concatenate([postings.holders(key) for key in by_offset[rarest]]))
    firsts = shard.tokens_of(passages) - rarest
    firsts = firsts[(firsts >= 0) & (firsts + len(terms) <= len(shard.terms))]
    for offset in (rarest, *range(len(terms))):
        firsts = firsts[np.isin(shard.stems_of(firsts + offset), postings.rows(keys[offset]))]
    scores, is_other = np.ones(len(firsts)), np.zeros(len(firsts), bool)
    for offset, forms in enumerate(by_offset):
        found = postings.keys[shard.stems_of(firsts + offset)]
        scores = np.minimum(scores, [forms[key] for key in found.tolist()])
        is_other |= found != np.uint64(own[offset])
        for at in np.flatnonzero(np.isin(found, np.array(numerals[offset], np.uint64))):
            scores[at] *= shard.written(firsts[at : at + 1] + offset - 1)[0][0].isupper()
    lasts = firsts + len(terms) - 1
    return Spans(firsts, lasts, scores).where(is_other & (scores > 0) & shard.is_whole(firsts, lasts))


def _may_be_joined(language: Profile, term: str) -> bool:
    is_part = language.code in compounds.COMPOUNDING and len(term) >= compounds.SHORTEST
    return (is_part or takes_particles(term)) and term.isalpha() and term not in language.stop_words


def _hosts(shard: Shard, vocabulary: str, term: str) -> Iterator[tuple[str, float]]:
    """The words that hold a term."""
    language = shard.profile
    if takes_particles(term):
        hosts = _holding(vocabulary, core(term))
        yield from ((word, WITH_PARTICLES) for word in hosts if is_with_particles(term, word))
    elif len(stem := language.stem(term)) >= compounds.SHORTEST:
        # Dutch doubles a vowel that its stem has once, and a stem may end in other letters than its word.
        for word in _holding(vocabulary, stem if stem in term else term[:-2]):
            if len(word) >= len(stem) + compounds.SHORTEST and word.isalpha():
                found = compounds.parts(_as_written(shard, word), language.code)
                if any(len(part) >= compounds.SHORTEST and _is_form(language, part, term) for part in found):
                    yield word, IN_COMPOUND


def _is_form(language: Profile, part: str, term: str) -> bool:
    """A stem alone is too loose for a piece of a word."""
    return language.stem(part) == language.stem(term) and -2 <= len(part) - len(term) <= 3


def _holding(vocabulary: str, piece: str) -> set[str]:
    return {
        vocabulary[vocabulary.rfind(" ", 0, found.start()) + 1 : vocabulary.find(" ", found.end())]
        for found in re.finditer(re.escape(piece), vocabulary)
    }


def _as_written(shard: Shard, word: str) -> str:
    """Hyphenation needs the umlauts that a term has lost."""
    postings = shard.postings["stem"]
    for passage in postings.holders(stem_key(shard.profile.stem(word))).tolist():
        first, end = shard.token_bounds.data[passage : passage + 2]
        if word in (words := shard.words(first, end - 1)):
            return shard.written(np.array([first + words.index(word)]))[0]
    return word
