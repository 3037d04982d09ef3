"""Post-process a recogniser's output: group tokens into words, remove repetition loops, and form sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import prod

from tokenizers import Tokenizer

from raadi.records import Segment, Word
from raadi.sentences import group
from raadi.speech.windows import Window

_UNSPACED = {"zh", "yue", "ja", "th", "lo", "my", "km", "bo"}
_LOOP_REPEATS, _LOOP_PERIOD = 4, 30  # people may repeat a phrase three times; more is a decoding loop


def split_words(
    tokenizer: Tokenizer, tokens: list[int], starts: list[float], probabilities: list[float], language: str
) -> list[Word]:
    """Group tokens into words. `starts` has one more entry, for the end of the last token."""
    words: list[list[tuple[str, int, int]]] = []
    first = 0
    for last in range(1, len(tokens) + 1):
        piece = tokenizer.decode(tokens[first:last])
        if piece.endswith("\ufffd") and last - first < 4:
            continue  # the next token holds the rest of this letter
        if not words or piece.startswith(" ") or (language in _UNSPACED and piece.isalpha()):
            words.append([])
        words[-1].append((piece.replace("\ufffd", ""), first, last))
        first = last

    timed = []
    for pieces in words:
        # Punctuation is aligned to the pause beside a word, so it counts for neither its times nor its confidence.
        spoken = [piece for piece in pieces if any(map(str.isalnum, piece[0]))] or pieces
        first, last = spoken[0][1], spoken[-1][2]
        text = "".join(piece[0] for piece in pieces)
        timed.append(Word(text, starts[first], starts[last], round(prod(probabilities[first:last]), 3)))
    return timed


def without_loops(words: Sequence[Word]) -> list[Word]:
    """Keep one copy of each looping phrase, and drop any long word that is itself a loop, such as "hahaha..."."""
    keys = ["".join(filter(str.isalnum, word.text.casefold())) for word in words]
    kept, at = list[Word](), 0
    while at < len(words):
        period, end = _loop(keys, at)
        kept.extend(words[at : at + period])
        at = end
    return [word for word in kept if len(word.text) < 24 or 4 * len(set(word.text)) > min(len(word.text), 40)]


def _loop(keys: list[str], at: int) -> tuple[int, int]:
    """The period and the end of the loop that starts at `at`; (1, at + 1) if there is none."""
    for period in range(1, _LOOP_PERIOD + 1):
        end = at + period
        while end < len(keys) and keys[end] == keys[end - period]:
            end += 1
        if end - at >= period * (_LOOP_REPEATS if period < 5 else _LOOP_REPEATS - 1):
            return period, end
    return 1, at + 1


def sentences(words: Sequence[Word], window: Window, language: str) -> Iterator[Segment]:
    """Group a window's words into segments, with times in the recording."""
    located = (Word(word.text, *window.locate(word.start, word.end), word.probability) for word in words)
    segments = (replace(Segment.of(sentence, language), tier=window.tier) for sentence in group(located))
    return (segment for segment in segments if any(map(str.isalnum, segment.text)))
