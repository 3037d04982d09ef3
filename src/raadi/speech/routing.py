"""Send each stretch of speech to the recogniser that knows its language, when the user has named neither.

The transducer hears everything first. It is sure of its words in a language that it knows, even in a strong accent,
and unsure in any other, so its confidence tells more than Whisper's language identification does.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from statistics import fmean
from typing import Any

from raadi.language import GENERAL, identify
from raadi.language.identification import contradiction
from raadi.models.known import DEFAULT_RECOGNISER, LANGUAGE_IDENTIFIER
from raadi.records import Segment, Word
from raadi.speech.coverage import Recognised, fill_gaps, recognise_all
from raadi.speech.postprocess import sentences
from raadi.speech.vad import FRAME_SECONDS
from raadi.speech.windows import Window

_SURE, _PLAUSIBLE = 0.65, 0.4  # mean word probabilities: enough alone, and enough if Whisper hears a known language
_SENTENCE, _UNBLENDED = 8, 0.85  # so many words in no plain language need this mean probability
_MIN_WORD_RATE = 1.0  # words for each second of speech; people say two or three
_BRIEF = 4.0  # seconds: a doubtful window this short goes with the rest of its batch
_PROBE = 8.0  # seconds that the transducer tries, after a window in another language
_BID_SECONDS = 30.0  # of a batch, that each trained model hears
_WINNING_BID = -1.2  # see `Ctc.bid`
_CERTAIN = 0.9  # probability from which Whisper's word on a window's language is taken over any bid

Heard = list[tuple[Window, list[Word]]]


class Router:
    def __init__(self, load: Callable[[str], Any], trained: Mapping[str, str], broad: str) -> None:
        """`load` gives a model's recogniser. `trained` names models by language, and `broad` takes the rest."""
        self._broad = broad
        self._load, self._trained, self._transducer = load, trained, load(DEFAULT_RECOGNISER)
        self._language_probs: dict[Window, dict[str, float]] = {}

    def recognise(self, windows: Sequence[Window]) -> Recognised:
        known, foreign = self._divide(windows)
        results = self._label(known)
        for (model, language), group in self._assign(foreign).items():
            recogniser = self._load(model)
            recognised = recognise_all(recogniser, group, [language] if language else [])
            results.append(recognised._replace(models=(model,)))
        return Recognised.joined(results)

    def _divide(self, windows: Sequence[Window]) -> tuple[Heard, list[Window]]:
        known, doubtful = Heard(), list[tuple[Window, list[Word] | None]]()
        for window in windows:
            follows_foreign = doubtful and doubtful[-1][0].seconds > _BRIEF and not known
            if follows_foreign and window.seconds > 2 * _PROBE and self._is_foreign(window, self._probe(window)):
                doubtful.append((window, None))
                continue
            for turn, words in self._by_turn(window):
                if _confidence(words) >= _SURE:
                    known.append((turn, words))
                else:
                    doubtful.append((turn, words))
        verdicts = [heard is None or self._is_foreign(window, heard) for window, heard in doubtful]
        foreign_seconds = sum(
            window.seconds for (window, _), is_foreign in zip(doubtful, verdicts, strict=True) if is_foreign
        )
        is_mostly_foreign, foreign = 2 * foreign_seconds > sum(window.seconds for window in windows), []
        for (window, heard), is_foreign in zip(doubtful, verdicts, strict=True):
            if heard is None or is_mostly_foreign or (is_foreign and window.seconds >= _BRIEF):
                foreign.append(window)
            else:
                known.append((window, heard))
        return known, foreign

    def _by_turn(self, window: Window) -> Heard:
        """The transducer drops or blends two languages in one window, so a turn that came out badly is heard alone."""
        words, bounds = self._transducer.words(window), window.turn_bounds()
        if len(bounds) == 2:
            return [(window, words)]
        turns = Heard()
        for first, end in pairwise(bounds):
            turn, start, stop = window[first:end], first * FRAME_SECONDS, end * FRAME_SECONDS
            within = (word for word in words if start <= word.start < stop)
            heard = [word._replace(start=word.start - start, end=word.end - start) for word in within]
            turns.append((turn, self._transducer.words(turn) if _is_poor(turn, heard) else heard))
        return turns

    def _probe(self, window: Window) -> list[Word]:
        return self._transducer.words(window[: int(len(window) * _PROBE / window.seconds)])

    def _is_foreign(self, window: Window, words: Sequence[Word]) -> bool:
        if _confidence(words) >= _SURE:
            return False
        probs = self._identify(window)
        is_known = sum(probs.get(code, 0) for code in self._transducer.languages) > 0.5
        return not (is_known and (not words or _confidence(words) >= _PLAUSIBLE or probs["en"] > 0.5))

    def _label(self, known: Heard) -> list[Recognised]:
        """The transducer does not name its language. The words mostly show it, and otherwise Whisper tells."""
        written = {window: _written_language(words) for window, words in known}
        usual = _written_language([word for _, words in known for word in words])
        results = []
        for window, words in known:
            language = written[window] or (usual if window.seconds < _BRIEF else None)
            if not language:
                probs = self._identify(window)
                language = max(self._transducer.languages, key=lambda code: probs.get(code, 0))
                if probs[language] < _CERTAIN:  # an accent leaves Whisper unsure, and then fewer stop words will do
                    guess = usual or identify(["".join(word.text for word in words)])[0]
                    is_possible = guess in self._transducer.languages and probs[language] < 0.5 + probs[guess]
                    language = guess if is_possible else language
            segments: list[Segment] = list(sentences(words, window, language))
            results.append(
                fill_gaps(self._transducer, [window], [language], segments)._replace(models=(DEFAULT_RECOGNISER,))
            )
        return results

    def _assign(self, windows: Sequence[Window]) -> dict[tuple[str, str | None], list[Window]]:
        """By model and language. Trained models bid for the windows together, since one is too little to go by."""
        groups: dict[tuple[str, str | None], list[Window]] = {}
        open_to_bids, votes = [], Counter[str]()
        for window in windows:
            probs = self._identify(window)
            language = max(probs, key=probs.__getitem__)
            if probs[language] >= _CERTAIN and language not in self._trained and window.seconds > _PROBE:
                groups.setdefault((self._broad, None), []).append(window)
            else:
                open_to_bids.append(window)
                votes.update({code: probability * window.seconds for code, probability in probs.items()})
        if open_to_bids:
            ((winner, _),) = votes.most_common(1)
            if winner not in self._trained:
                sample = _first_seconds(open_to_bids, _BID_SECONDS)
                bids = {code: self._load(model).bid(sample) for code, model in self._trained.items()}
                winner = max((code for code in bids if bids[code] > _WINNING_BID), key=bids.__getitem__, default="")
            key = (self._trained[winner], winner) if winner in self._trained else (self._broad, None)
            groups.setdefault(key, []).extend(open_to_bids)
        return groups

    def _identify(self, window: Window) -> dict[str, float]:
        if window not in self._language_probs:
            self._language_probs[window] = self._load(LANGUAGE_IDENTIFIER).language_probs(window)
        return self._language_probs[window]


def _confidence(words: Sequence[Word]) -> float:
    return fmean(word.probability for word in words) if words else 0.0


def _is_poor(turn: Window, words: Sequence[Word]) -> bool:
    may_be_blended = len(words) >= _SENTENCE and not _written_language(words)
    is_sparse = len(words) < _MIN_WORD_RATE * turn.speech_between(0, turn.seconds)
    return is_sparse or _confidence(words) < (_UNBLENDED if may_be_blended else _SURE)


def _written_language(words: Sequence[Word]) -> str | None:
    return contradiction([word.text for word in words[:200]], GENERAL)


def _first_seconds(windows: Sequence[Window], seconds: float) -> list[Window]:
    taken = []
    for window in sorted(windows, key=len, reverse=True):
        if seconds > 0:
            taken.append(window)
            seconds -= window.seconds
    return taken
