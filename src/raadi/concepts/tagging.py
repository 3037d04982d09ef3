"""A part-of-speech tagger for English, from WordNet's sense counts and a few rules. It needs no capitals or commas."""

import re
from dataclasses import dataclass

from raadi.concepts.wordnet import PARTS, Sense, key_of, wordnet
from raadi.language import profile
from raadi.language.spelling import fold

_CLOSED_CLASSES = {
    word: tag
    for tag, words in {
        "def": "the this these those my your his her its our their",
        "indef": "a an some any",
        "be": "am is are was were be been being isnt arent wasnt werent",
        "aux": "do does did has have had will shall would should can could may might must cannot "
        "dont doesnt didnt hasnt havent hadnt wont cant couldnt wouldnt shouldnt",
        "not": "not never nor neither",
        "no": "no",
        "except": "except excluding",
        "and": "and but",
        "or": "or",
        "wh": "what which who whom whose when where why how that",
        "pronoun": "i you he she it we they me him us them",
        "prep": "about above across after against along among around as at before behind below between by "
        "concerning during for from in inside into near of on outside over regarding since through throughout "
        "to toward towards under until upon using via with within without",
        "named": "named called",
    }.items()
    for word in words.split()
}
_PIECE = re.compile(r'["“„«][^"“”„«»]*["“”»]|\w+(?:[\'’.-]\w+)*|[,;.?!]')
_LONGEST_COMPOUND = 3


@dataclass
class Tagged:
    word: str
    begin: int
    end: int
    tag: str = ""  # a part of speech, a closed class above, "number", "stop" or a punctuation mark
    senses: tuple[Sense, ...] = ()
    possessive: bool = False


def tag(text: str) -> list[Tagged]:
    words = _join(_split(text), text)
    has_verb = awaits_verb = False
    for number, word in enumerate(words):
        if not word.tag:
            before = next((w.tag for w in reversed(words[:number]) if w.tag not in ("r", "stop", "not")), "")
            after = words[number + 1] if number + 1 < len(words) else Tagged("", 0, 0, ".")
            word.tag = _part_of_speech(word, before, after, has_verb, awaits_verb)
            word.senses = tuple(sense for sense in word.senses if sense.part == word.tag)
        awaits_verb = word.tag == "aux" or (awaits_verb and word.tag != "v")
        has_verb = word.tag == "v" or (has_verb and word.tag not in ("wh", ".", "?", ";"))
    return words


def _split(text: str) -> list[Tagged]:
    english, words = profile("en"), []
    for piece in _PIECE.finditer(text):
        written = fold(piece[0])
        word = Tagged(key_of(written.removesuffix("'s")), *piece.span(), possessive=written.endswith("'s"))
        if written[0] in ",;.?!":
            word.tag = written
        elif not written[0].isalnum():  # a quotation is treated as one noun
            word.word, word.tag = f'"{piece[0][1:-1]}"', "n"
        elif len(written) > 1 and piece[0].isupper() and not text.isupper() and written not in ("and", "or", "not"):
            word.tag, word.senses = "n", tuple(s for s in wordnet().senses(word.word) if s.part == "n")
        elif word.word in _CLOSED_CLASSES:
            word.tag = _CLOSED_CLASSES[word.word]
        elif word.word in english.stop_words:
            word.tag = "stop"
        elif all(token.term[0].isdigit() for token in english.tokens(piece[0])):
            word.tag = "number"
        else:
            word.senses = wordnet().senses(word.word)
        words.append(word)
    return words


def _join(words: list[Tagged], text: str) -> list[Tagged]:
    """Merge compounds ("New York") and numbers ("nineteen seventy seven") into single words."""
    joined: list[Tagged] = []
    while words:
        first, count = words[0], 1
        if first.tag == "number":
            count = next((n for n, word in enumerate(words) if word.tag != "number"), len(words))
            end = words[count - 1].end
            terms = profile("en").terms(text[first.begin : end])
            first = Tagged(" ".join(terms), first.begin, end, "number")
        elif not first.tag:
            for length in range(min(_LONGEST_COMPOUND, len(words)), 1, -1):
                last, compound = words[length - 1], " ".join(word.word for word in words[:length])
                if not last.tag and (senses := tuple(s for s in wordnet().senses(compound) if s.part == "n")):
                    first, count = Tagged(compound, first.begin, last.end, "n", senses, last.possessive), length
                    break
        joined.append(first)
        words = words[count:]
    return joined


def _part_of_speech(word: Tagged, before: str, after: Tagged, has_verb: bool, awaits_verb: bool) -> str:
    counts = dict.fromkeys(PARTS, 0.0)
    for sense in word.senses:
        counts[sense.part] += sense.uses + 1
    if not word.senses or word.possessive:
        return "n"
    in_phrase = before in ("def", "indef", "a", "number", "no")
    noun_follows = not after.tag or after.tag == "n"
    verb_follows = noun_follows and any(sense.part == "v" for sense in after.senses)
    is_inflected = all(sense.lemma != word.word for sense in word.senses if sense.part == "v")
    participle = is_inflected and not word.word.endswith("s")
    if counts["v"] and not in_phrase:
        if before in ("aux", "pronoun") and not (before == "aux" and counts["n"] and verb_follows):
            return "v"
        if before in ("n", "be", "wh") and participle and not (before == "wh" and noun_follows):
            return "v"
        if before == "n" and awaits_verb and (counts["v"] >= counts["n"] or not verb_follows):
            return "v"
        if (
            before == "n"
            and not has_verb
            and (after.tag in ("def", "indef", "pronoun") or counts["v"] > 2 * counts["n"])
        ):
            return "v"
    # Queries are mostly noun phrases, so nouns get a higher prior.
    counts["n"] *= 3
    if counts["n"] and not (before == "prep" and counts["v"] > 3 * counts["n"]):
        counts["v"] = 0
    best = max(counts, key=counts.__getitem__)
    return "a" if best == "v" and noun_follows and participle and before != "n" else best
