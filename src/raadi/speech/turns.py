"""Cut a transducer's hypotheses into turns, and decode again each turn that came out badly.

Given two languages in one window, it drops one, blends them, or turns both into English. Heard alone, each is right.
"""

from bisect import bisect
from collections.abc import Callable, Sequence
from itertools import pairwise
from statistics import fmean

from raadi.language import GENERAL
from raadi.language.identification import by_stop_words, contradiction
from raadi.records import Word
from raadi.speech.vad import FRAME_SECONDS
from raadi.speech.windows import Window

SURE, PLAUSIBLE = 0.65, 0.4  # mean word probabilities: enough alone, and enough if Whisper hears a known language
_UNBLENDED = 0.85  # the same, that a turn needs unless all around it is English
_SENTENCE = 8  # words, of which some are stop words in any language
_MIN_WORD_RATE = 1.0  # words for each second of speech; people say two or three
_MIN_HALVED = 8.0  # seconds
_EARLY = 0.1  # seconds by which a transducer's words tend to precede their sound
_ROUNDS = 3

Heard = list[tuple[Window, list[Word]]]  # the words' times are in their window


def confidence(words: Sequence[Word]) -> float:
    return fmean(word.probability for word in words) if words else 0.0


def written_language(words: Sequence[Word]) -> str | None:
    return contradiction([word.text for word in words[:200]], GENERAL)


def likely_language(words: Sequence[Word]) -> str:
    """On less evidence than `written_language` needs."""
    return by_stop_words("".join(word.text for word in words))


def mended(decode: Callable[[Window], list[Word]], drafts: Heard) -> Heard:
    """A turn is decoded by itself first, and then in halves."""
    alone, settled = {window for window, _ in drafts}, set[Window]()
    turns = [pair for draft in drafts for pair in _cut(*draft)]
    for _ in range(_ROUNDS):
        # One round may bring out a language that was all turned into English.
        is_mixed = any(
            len(words) >= _SENTENCE and confidence(words) >= SURE and likely_language(words) != "en"
            for _, words in turns
        )
        earlier, turns = turns, Heard()
        for turn, words in earlier:
            again = Heard()
            if turn not in settled and _is_poor(turn, words, is_mixed, turn in alone):
                again = [(part, decode(part)) for part in (_halves(turn) if turn in alone else [turn[:]])]
                alone.update(part for part, _ in again)
                settled.add(turn)
            turns += max([(turn, words)], again, key=_expected_right)
    return turns


def _is_poor(turn: Window, words: Sequence[Word], is_mixed: bool, was_alone: bool) -> bool:
    if was_alone and words and confidence(words) < PLAUSIBLE:
        return False  # it is in a language that the transducer lacks
    if len(words) >= _SENTENCE and (is_mixed or not written_language(words)):
        least = _UNBLENDED
    else:
        least = 0 if was_alone else SURE
    return confidence(words) < least or len(words) < _MIN_WORD_RATE * turn.speech_between(0, turn.seconds)


def _cut(window: Window, words: list[Word]) -> Heard:
    bounds = window.turn_bounds()
    turns: Heard = [(window[first:end], []) for first, end in pairwise(bounds)]
    for word in words:
        # By its middle, since a turn's first word may be timed a little before the turn.
        number = bisect(bounds[1:-1], ((word.start + word.end) / 2 + _EARLY) / FRAME_SECONDS)
        start = bounds[number] * FRAME_SECONDS
        turns[number][1].append(word._replace(start=max(word.start - start, 0), end=max(word.end - start, _EARLY)))
    is_foreign = words and all(confidence(heard) < PLAUSIBLE for _, heard in turns)
    return turns if len(turns) > 1 and not is_foreign else [(window, words)]


def _halves(turn: Window) -> list[Window]:
    if turn.seconds < _MIN_HALVED:
        return []
    cut = turn.pause(0.25, 0.75)
    return [turn[:cut], turn[cut:]]


def _expected_right(heard: Heard) -> float:
    return sum(word.probability for _, words in heard for word in words)
