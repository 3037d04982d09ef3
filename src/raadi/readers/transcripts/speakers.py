"""Speakers' names in typed text. One line says little, so a name is known by its place and by coming again."""

from collections import Counter
from collections.abc import Collection, Sequence

import regex

from raadi.labels import cleaned

_WORD = r"[\p{L}\d(\"“'][\p{L}\p{M}\d.'’_@()\"”/|&+-]*"
_POSSIBLE = regex.compile(rf"/*{_WORD}(?:(?:,? |, ?| [-|&] ){_WORD}){{0,6}}")
_ENDS_SENTENCE = regex.compile(r"(?<!\b(?:\p{Lu}|Jr|Sr))\.$|(?:\p{Ll}{4}|\b\p{Ll}+)\. ")
_CAPITAL = r"[\p{Lu}\d(][\p{L}\p{M}\d.'’_()/-]*"
_PARTICLE = r"(?:van|von|de[lnr]?|d[aiou]s?|l[ae]|ter?|ten|bint?|ibn|al|el|af|zu|y|\p{Ll}{1,2}['’-]\p{Lu}\p{L}+)"
_CAPITALISED = regex.compile(rf"/*(?=\p{{Lu}}){_CAPITAL}(?:,? (?:{_CAPITAL}|{_PARTICLE})){{0,4}}")
_CLAUSE = regex.compile(r"\p{Lu}.* \p{Ll}+")  # such as "He said"
_LABEL = regex.compile(r"([^:：]{1,60}?) ?(?::(?: |$)|：)")
_MOSTLY, _OFTEN = 0.6, 0.1  # shares of the places where a name could stand

Labelled = tuple[str | None, str]  # a label, and the text after it


def may_be_name(text: str) -> bool:
    is_short = len(text) <= 60 and bool(_POSSIBLE.fullmatch(text))
    return is_short and not _ENDS_SENTENCE.search(text) and any(map(str.isalpha, text))


def are_names(texts: Sequence[str]) -> bool:
    """Whether what stands at one place of each turn is its speaker."""
    counts = Counter(filter(may_be_name, texts))
    is_likely = (count for text, count in counts.items() if count > 1 or _CAPITALISED.fullmatch(text))
    is_varied = len(counts) > 8 and len(counts) > len(texts) / 2
    return counts.total() >= _MOSTLY * len(texts) and 2 * sum(is_likely) > counts.total() and not is_varied


def labelled(texts: Sequence[str], known: Collection[str] = ()) -> list[Labelled]:
    """Each text without the name and colon that it begins with. Beside `known` names, a new one must come twice.

    A heading is a label too, since it ends a turn, but it stays in the text.
    """
    found = [match if (match := _LABEL.match(text)) and may_be_name(match[1]) else None for text in texts]
    counts = Counter(match[1] for match in found if match)
    is_usual = counts.total() >= 0.8 * len(texts) > 1

    def is_speaker(label: str) -> bool:
        if _CAPITALISED.fullmatch(label) and ", " not in label and not known:
            return True
        is_often = counts[label] >= max(2 + (len(texts) > 8), _OFTEN * len(texts))
        return label in known or is_often or (is_usual and not _CLAUSE.fullmatch(label))

    speakers = set(filter(is_speaker, counts))
    split: list[Labelled] = []
    for text, match in zip(texts, found, strict=True):
        if match and match[1] in speakers:
            rest = text[match.end() :] if cleaned(match[1]) else text
            split.append((match[1], rest.rstrip("/ ") if match[1].startswith("/") else rest))
        else:
            split.append((None, text))
    return split
