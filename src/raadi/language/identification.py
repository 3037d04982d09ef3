"""Text language identification: by py3langid, which knows 140 languages, and by profiles' stop words."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

from raadi.language.profile import GENERAL, described, settings

_SAMPLE = 2000  # characters of each text that are looked at
_SAMPLED_TEXTS = 50  # of a file
_SHORT, _LONG = 40, 60  # bytes below which the model only guesses, and from which a text may differ from its file
# Below this share of a text, stop words may be another language's homographs. English's have few of those.
_MIN_SHARE, _MIN_ENGLISH_SHARE, _PLAIN_ENGLISH = 0.11, 0.04, 0.12
_MIN_VARIETY = 1.5  # votes from distinct words
_SURE_OF_FILE, _SURE_OF_TEXT = 0.5, 0.9
_MACROLANGUAGES = {"ary": "ar", "arz": "ar", "wuu": "zh", "yue": "zh", "uzs": "uz", "hbo": "he", "pcm": "en"}
_CONFUSABLE = [group.split() for group in ("id ms", "bs hr sr", "da nb nn no", "es ext gl an", "fr oc wa gcf gcr")]
# The share of another language's stop words that overrules a given language: with a profile, and without.
_CONTRADICTING_SHARE, _CONTRADICTING_SHARE_UNDESCRIBED = 0.2, 0.36
_ISO_639_1 = set(
    """aa ab ae af ak am an ar as av ay az ba be bg bi bm bn bo br bs ca ce ch co cr cs cu cv cy da de dv dz ee el en eo
    es et eu fa ff fi fj fo fr fy ga gd gl gn gu gv ha he hi ho hr ht hu hy hz ia id ie ig ii ik io is it iu ja jv ka kg
    ki kj kk kl km kn ko kr ks ku kv kw ky la lb lg li ln lo lt lu lv mg mh mi mk ml mn mr ms mt my na nb nd ne ng nl nn
    no nr nv ny oc oj om or os pa pi pl ps pt qu rm rn ro ru rw sa sc sd se sg si sk sl sm sn so sq sr ss st su sv sw ta
    te tg th ti tk tl tn to tr ts tt tw ty ug uk ur uz ve vi vo wa wo xh yi yo za zh zu""".split()
)


def identify(texts: Sequence[str]) -> list[str]:
    """A language for each text of one file: the file's main language, unless the text is clearly in another."""
    sample = " ".join(text[: _SAMPLE // min(len(texts), 10)] for text in texts[:: len(texts) // _SAMPLED_TEXTS + 1])
    main = by_stop_words(sample)
    # Plain English needs no model, whose loading takes half a second. Nor does it know a user's own language.
    is_plain = main == "en" and _votes(words := sample[:_SAMPLE].lower().split())["en"] >= _PLAIN_ENGLISH * len(words)
    if not is_plain and _size(sample) >= _SHORT and (main == GENERAL or main in _identifier().labels):
        main = _classified(sample, _SURE_OF_FILE, main)
    return [main] if len(texts) == 1 else [_language_beside(main, text[:_SAMPLE]) for text in texts]


def _language_beside(main: str, text: str) -> str:
    if _size(text) < _LONG or (own := by_stop_words(text)) == main:
        return main
    is_unknown_to_model = own != GENERAL and own not in _identifier().labels
    return own if is_unknown_to_model else _classified(text, _SURE_OF_TEXT, main)


def by_stop_words(text: str) -> str:
    """Among the languages that have a profile. It suits a few words, a list of names, or a recogniser's rough draft."""
    words = text[:_SAMPLE].lower().split()
    votes, variety = _votes(words), _votes(list(dict.fromkeys(words)))
    enough = [
        code
        for code, count in votes.items()
        if (count >= len(words) * _MIN_SHARE and variety[code] >= _MIN_VARIETY)
        or (code == "en" and count >= len(words) * _MIN_ENGLISH_SHARE)
    ]
    return max(enough, key=votes.__getitem__, default=GENERAL)


def _classified(text: str, least: float, otherwise: str) -> str:
    code, probability = _identifier().classify(text.encode(errors="replace").decode())
    code = _MACROLANGUAGES.get(code, code)
    return otherwise if probability < least or code == "zxx" or _are_confusable(code, otherwise) else code


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _votes(words: list[str]) -> dict[str, float]:
    languages = _stop_word_languages()
    votes: dict[str, float] = {}
    for word, count in Counter(words).items():
        codes = languages.get(unicodedata.normalize("NFC", word), ())
        for code in codes:
            # One word repeated proves little: "de" fills lists of names in any language.
            votes[code] = votes.get(code, 0) + min(count, 3) / len(codes)
    return votes


def _are_confusable(one: str, other: str) -> bool:
    return any(one in group and other in group for group in _CONFUSABLE)


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def contradiction(texts: Sequence[str], given: str) -> str | None:
    """The language that these texts are plainly in, if that is not the given one."""
    sample = " ".join(text[:_SAMPLE] for text in texts[:: len(texts) // 200 + 1])
    words = re.findall(r"[^\W\d_]+", unicodedata.normalize("NFC", sample.lower()))
    counts, distinct = Counter[str](), Counter[str]()
    for word, count in Counter(words).items():
        for code in _stop_word_languages().get(word, ()):
            counts[code] += count
            distinct[code] += 1
    best = max(counts, key=counts.__getitem__, default=given)
    least = _CONTRADICTING_SHARE if given in described() else _CONTRADICTING_SHARE_UNDESCRIBED
    is_plain = distinct[best] > 1 and counts[best] >= max(least * len(words), 2 * counts[given])
    return best if is_plain and best != given else None


def tagged_language(stem: str) -> str | None:
    """The language in a name such as talk.en, talk.pt-BR or talk.som."""
    if not (tag := re.search(r"\.([a-z]{2,3})(-\w+)?$", stem.lower())):
        return None
    named = (code for code in described() if tag[1] in (code, *map(str.lower, settings(code)["names"])))
    return next(named, tag[1] if tag[1] in _ISO_639_1 else None)


@cache
def _stop_word_languages() -> dict[str, list[str]]:
    languages: dict[str, list[str]] = {}
    for code in described():
        for word in sorted(set(settings(code)["stop_words"].split())):
            if len(word) > 1 or not word.isascii():  # lone letters are mostly initials
                languages.setdefault(word, []).append(code)
    return languages
