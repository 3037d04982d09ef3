"""Send each stretch of speech to the recogniser that knows its language, when the user has named neither.

The transducer hears everything first. It is sure of its words in a language that it knows, even in a strong accent,
and unsure in any other, so its confidence tells more than Whisper's language identification does.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any

from raadi.models.known import DEFAULT_RECOGNISER, LANGUAGE_IDENTIFIER
from raadi.records import Segment, Word
from raadi.speech.coverage import Recognised, fill_gaps, recognise_all
from raadi.speech.postprocess import sentences
from raadi.speech.turns import PLAUSIBLE, SURE, Heard, confidence, likely_language, mended, written_language
from raadi.speech.windows import Window

_ACCENTED = 0.5  # the mean word probability that is enough, with the stop words of a known language
_BRIEF = 4.0  # seconds: a doubtful window this short goes with the rest of its batch
_PROBE = 8.0  # seconds that the transducer tries, after a window in another language
_BID_SECONDS = 30.0  # of a batch, that each trained model hears
_CERTAIN = 0.9  # probability from which Whisper's word on a window's language is taken over any bid


class Router:
    def __init__(
        self, load: Callable[[str], Any], trained: Mapping[str, str], broad: str, helpers: Executor | None = None
    ) -> None:
        """`load` gives a model's recogniser. `trained` names models by language, and `broad` takes the rest."""
        self._broad, self._helpers = broad, helpers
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
        drafts, doubtful = Heard(), list[tuple[Window, list[Word] | None]]()
        follows_foreign = False
        # Threads with no batch of their own, as on a short tape, take windows from the end.
        offers = {w: self._helpers.submit(self._transducer.words, w) for w in windows[:0:-1]} if self._helpers else {}
        for window in windows:
            is_taken = window in offers and not offers[window].cancel()
            if follows_foreign and window.seconds > 2 * _PROBE and self._is_foreign(window, self._probe(window)):
                doubtful.append((window, None))
            else:
                words = offers[window].result() if is_taken else self._transducer.words(window)
                drafts.append((window, words))
                follows_foreign = window.seconds > _BRIEF and confidence(words) < PLAUSIBLE
        known = Heard()
        for turn, words in mended(self._transducer.words, drafts):
            (known if confidence(words) >= SURE else doubtful).append((turn, words))
        around = written_language([word for _, words in known for word in words])
        verdicts = [heard is None or self._is_foreign(window, heard, around) for window, heard in doubtful]
        foreign_seconds = sum(
            window.seconds for (window, _), verdict in zip(doubtful, verdicts, strict=True) if verdict
        )
        is_mostly_foreign, foreign = 2 * foreign_seconds > sum(window.seconds for window in windows), []
        for (window, heard), verdict in zip(doubtful, verdicts, strict=True):
            if heard is None or is_mostly_foreign or (verdict and window.seconds >= _BRIEF):
                foreign.append(window)
            else:
                known.append((window, heard))
        return known, foreign

    def _probe(self, window: Window) -> list[Word]:
        return self._transducer.words(window[: int(len(window) * _PROBE / window.seconds)])

    def _is_foreign(self, window: Window, words: Sequence[Word], around: str | None = None) -> bool:
        """`around` is the language of the windows beside it that the transducer was sure of."""
        languages = self._transducer.languages
        if confidence(words) >= (_ACCENTED if likely_language(words) in languages else SURE):
            return False
        return is_foreign(words, self._identify(window), languages, around if window.seconds <= _PROBE else None)

    def _label(self, known: Heard) -> list[Recognised]:
        """The transducer does not name its language. The words mostly show it, and otherwise Whisper tells."""
        usual, results = written_language([word for _, words in known for word in words]), []
        for window, words in known:
            language = written_language(words) or self._guess_language(window, words, usual)
            segments: list[Segment] = list(sentences(words, window, language))
            results.append(
                fill_gaps(self._transducer, [window], [language], segments)._replace(models=(DEFAULT_RECOGNISER,))
            )
        return results

    def _guess_language(self, window: Window, words: Sequence[Word], usual: str | None) -> str:
        guess = likely_language(words)
        if usual and (window.seconds < _BRIEF or guess == usual):
            return usual
        probs, guess = self._identify(window), usual or guess
        language = max(self._transducer.languages, key=lambda code: probs.get(code, 0))
        # An accent leaves Whisper unsure, and then fewer stop words will do.
        is_possible = guess in self._transducer.languages and probs[language] < min(0.5 + probs[guess], _CERTAIN)
        return guess if is_possible else language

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
                winner = max((code for code in bids if bids[code] > 0), key=bids.__getitem__, default="")
            key = (self._trained[winner], winner) if winner in self._trained else (self._broad, None)
            groups.setdefault(key, []).extend(open_to_bids)
        return groups

    def _identify(self, window: Window) -> dict[str, float]:
        if window not in self._language_probs:
            self._language_probs[window] = self._load(LANGUAGE_IDENTIFIER).language_probs(window)
        return self._language_probs[window]


def is_foreign(words: Sequence[Word], probs: Mapping[str, float], languages: Iterable[str], around: str | None) -> bool:
    """Whether a doubtful draft is of speech in none of the transducer's languages, given Whisper's probabilities."""
    known = sum(probs.get(code, 0) for code in languages)
    if confidence(words) < PLAUSIBLE:
        return known < (0.7 if words and probs["en"] < 0.5 else 0.5)
    if likely_language(words) == around:  # Whisper takes a strong accent for the speaker's first language
        return known < 0.2 and max(probs.values()) >= _CERTAIN
    return known < (0.2 if written_language(words) else 0.5)


def _first_seconds(windows: Sequence[Window], seconds: float) -> list[Window]:
    taken = []
    for window in sorted(windows, key=len, reverse=True):
        if seconds > 0:
            taken.append(window)
            seconds -= window.seconds
    return taken
