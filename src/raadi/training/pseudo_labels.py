"""Texts for clips that came without any: from an untimed transcript, or from the model's own hypotheses."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from anyascii import anyascii
from rapidfuzz.distance import Levenshtein

from raadi.alignment import align
from raadi.records import Segment, Word
from raadi.training.clips import Clip, Tape, misfit

_MOST_ERRORS = 0.4  # share of letters in which a clip's hypothesis may differ from the text that is aligned with it
_KEPT = 0.8  # share of untranscribed clips, the surest first
_GAP = 1.0  # seconds put between clips, so that a word at the edge of one is not timed into the next


def text_of(words: Sequence[Word]) -> str:
    return "".join(word.text for word in words).strip()


def aligned(tape: Tape, hypotheses: Sequence[Sequence[Word]]) -> list[Clip]:
    """The clips whose part of the tape's text fits what was heard. Transcripts leave things out, and add others."""
    starts = list(accumulate((clip.seconds + _GAP for clip in tape.clips[:-1]), initial=0.0))
    heard = [
        Segment.of([word._replace(start=word.start + start, end=word.end + start) for word in words])
        for start, words in zip(starts, hypotheses, strict=True)
        if words
    ]
    written: list[list[Word]] = [[] for _ in starts]
    for word in (word for sentence in align([Segment(tape.text)], heard) or () for word in sentence.words):
        written[bisect_right(starts, (word.start + word.end + _GAP) / 2) - 1].append(word)
    return [
        replace(clip, text=text)
        for clip, text, words in zip(tape.clips, map(text_of, written), hypotheses, strict=True)
        if text
        and not misfit(text, clip.seconds)
        and Levenshtein.normalized_distance(text, text_of(words), processor=anyascii) <= _MOST_ERRORS
    ]


def confident(clips: Sequence[Clip], hypotheses: Sequence[Sequence[Word]]) -> dict[int, str]:
    """By the clip's place. The surest are kept, as in noisy student training (Park et al., 2020)."""
    sureness = {
        place: sum(word.probability ** (1 / len(word.text)) * len(word.text) for word in words) / (len(text) + 1)
        for place, (clip, words) in enumerate(zip(clips, hypotheses, strict=True))
        if (text := text_of(words)) and not misfit(text, clip.seconds)
    }
    kept = sorted(sureness, key=sureness.__getitem__, reverse=True)[: round(_KEPT * len(sureness))]
    return {place: text_of(hypotheses[place]) for place in sorted(kept)}
