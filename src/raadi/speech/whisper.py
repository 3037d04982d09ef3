"""Whisper on CTranslate2."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from raadi.language import profile
from raadi.models.known import BY_LANGUAGE, SHIPPED
from raadi.models.runtime import tokenizer_in
from raadi.readers.audio import RATE
from raadi.records import Segment, Word
from raadi.speech.biasing import Vocabulary
from raadi.speech.encoder import STEP, Encoder, view
from raadi.speech.postprocess import sentences, split_words, without_loops
from raadi.speech.respelling import Respeller
from raadi.speech.vad import FRAME_SECONDS
from raadi.speech.windows import Window

_MAX_INPUT, _MIN_INPUT = 30, 10  # seconds of encoder input; below ten, errors rise steeply
_MAX_TOKEN_RATE = 14  # tokens a second: more than any speech needs, so only a repetition loop reaches it
# Languages whose scripts Whisper mostly spells in bytes, and that need far more tokens.
_BYTE_BY_BYTE = set("am as bn bo el gu hi hy ka km kn lo ml mr my ne pa sa si ta te th yi".split())
_MAX_WORD_SECONDS = 2.5  # a word that spans more speech than this means that its neighbours were deleted
_BATCH, _GPU_BATCH = 3, 16  # windows decoded together: more gain little on a CPU, and each takes 60 MB in whisper-base
_MAX_TOKENS = 224  # that Whisper writes for one window
_MAX_SPLITS = 3  # how many times a suspect window is split and decoded again
_LANGUAGE_CERTAIN = 0.98  # above this probability, a window is not searched for a change of language
_LANGUAGE_PLAIN = 0.85  # that a part of a window must have in another language, to be cut from the rest
_LANGUAGE_UNCERTAIN = 0.5  # below this, a window takes the language of its batch
_PART_SECONDS = 5  # the resolution of the search for a change of language inside a window

_LanguageProbs = dict[str, float]


class Whisper:
    is_told_language = True
    vocabulary: Vocabulary | None = None

    def __init__(self, folder: Path, workers: int, threads: int) -> None:
        self._encoder, self._tokenizer = Encoder(folder, workers, threads), tokenizer_in(folder)
        self._model = self._encoder.model
        self._suppressed, self._respeller = cache(self._tokens_outside_alphabet), cache(_respeller)
        self._end = self._id("endoftext")
        tags = range(self._id("startoftranscript") + 1, self._id("translate"))
        self.languages = (
            [self._tokenizer.decode([tag], skip_special_tokens=False)[2:-2] for tag in tags]
            if self._model.is_multilingual
            else ["en"]
        )

    def recognise(self, windows: Sequence[Window], languages: Sequence[str], timed: bool = True) -> list[Segment]:
        size = _GPU_BATCH if self._model.device == "cuda" else _BATCH
        # Windows of like length go together, since all in a batch are padded to the longest.
        falling, prior = sorted(windows, key=len, reverse=True), Counter[str]()
        segments: list[Segment] = []
        for first in range(0, len(falling), size):
            segments += self._recognise(
                falling[first : first + size], languages or self.languages, _MAX_SPLITS, prior, timed
            )
            prior = Counter(
                segment.language or ""
                for segment in segments
                for _ in range(round((segment.end or 0) - (segment.start or 0)))
            )
        return sorted(segments, key=lambda segment: segment.start or 0)

    def language_probs(self, window: Window) -> _LanguageProbs:
        """Of all its languages, from at most ten seconds of the middle of a window."""
        samples, length = window.samples, _MIN_INPUT * RATE
        excerpt = samples[max(len(samples) - length, 0) // 2 :][:length]
        return self._detect_language(self._encoder.padded([excerpt], length), self.languages)[0]

    def _recognise(
        self, windows: Sequence[Window], allowed: Sequence[str], splits: int, batch_probs: Counter[str], timed: bool
    ) -> Iterator[Segment]:
        """A window with a change of language, deleted words or a loop is split at a pause and decoded again."""
        # Pad to twice the speech's length: with less, Whisper misses the end and loops.
        seconds = int(np.clip(2 * max(window.seconds for window in windows), _MIN_INPUT, _MAX_INPUT))
        encoded = self._encoder.padded([window.samples for window in windows], seconds * RATE)
        language_probs = self._detect_language(encoded, allowed)
        for window, probs in zip(windows, language_probs, strict=True):
            batch_probs = batch_probs + Counter({code: p * window.seconds for code, p in probs.items()})
        languages = [
            _argmax(probs if max(probs.values()) > _LANGUAGE_UNCERTAIN else batch_probs) for probs in language_probs
        ]
        hypotheses = self._decode(encoded, languages, max(window.seconds for window in windows))

        for window, states, probs, language, (tokens, confidence) in zip(
            windows, encoded, language_probs, languages, hypotheses, strict=True
        ):
            if timed and tokens:
                words = self._align(states, tokens, language, window)
            else:
                starts = np.linspace(0, window.seconds, len(tokens) + 1).tolist()
                words = split_words(self._tokenizer, tokens, starts, [confidence] * len(tokens), language)
            clean = without_loops(words)
            cut = None
            if splits and window.seconds > _PART_SECONDS:
                if len(allowed) > 1:
                    cut = self._turn_in_other_language(window, states, language, allowed)
                if cut is None and probs[language] < _LANGUAGE_CERTAIN:
                    cut = self._language_change(window, states, language, allowed)
                skipped = any(window.speech_between(word.start, word.end) > _MAX_WORD_SECONDS for word in words)
                is_cut_off = len(tokens) >= _MAX_TOKENS - 8  # other scripts take several tokens a letter
                if cut is None and (skipped or is_cut_off or len(clean) < len(words)):
                    cut = window.pause(0.3, 0.7)
            if cut:
                # A half whose language is uncertain takes its window's, and not that of the rest of the batch.
                prior = Counter({language: round(window.seconds)})
                yield from self._recognise([window[:cut], window[cut:]], allowed, splits - 1, prior, timed)
            else:
                clean = self._respeller(language)(clean)
                if self.vocabulary:
                    clean = self.vocabulary.respell(clean, partial(self._log_prob, clean, states, language))
                yield from sentences(clean, window, language)

    def _log_prob(
        self, words: Sequence[Word], states: np.ndarray, language: str, first: int, end: int, text: str | None
    ) -> float:
        """Of the words up to the one after a run, with `text` in the run's place."""
        texts = [word.text for word in words[: end + 1]]
        texts[first:end] = [f" {text}"] if text else texts[first:end]
        tokens = self._tokenizer.encode("".join(texts), add_special_tokens=False).ids
        (result,) = self._model.align(view(states[None]), self._prompt(language), [tokens], 2, median_filter_width=1)
        return float(np.log(np.array(result.text_token_probs) + 1e-30).sum())

    def _detect_language(self, encoded: np.ndarray, allowed: Sequence[str]) -> list[_LanguageProbs]:
        """For each window, the probability of each allowed language."""
        if len(allowed) == 1:
            return [{allowed[0]: 1.0}] * len(encoded)
        language_probs = []
        for states in encoded:
            probs = {tag[2:-2]: p + 1e-9 for tag, p in self._model.detect_language(view(states[None]))[0]}
            total = sum(probs[code] for code in allowed)
            language_probs.append({code: probs[code] / total for code in allowed})
        return language_probs

    def _turn_in_other_language(
        self, window: Window, states: np.ndarray, language: str, allowed: Sequence[str]
    ) -> int | None:
        for first, end in pairwise(bounds) if len(bounds := window.turn_bounds()) > 2 else ():
            turn = states[None, int(first * FRAME_SECONDS / STEP) : int(end * FRAME_SECONDS / STEP)]
            probs = self._detect_language(turn, allowed)[0]
            if _argmax(probs) != language and max(probs.values()) > _LANGUAGE_PLAIN:
                return first or end
        return None

    def _language_change(self, window: Window, states: np.ndarray, language: str, allowed: Sequence[str]) -> int | None:
        """The frame at which to cut a window that is clearly in `language` in one part and clearly not in another."""
        parts = int(window.seconds / _PART_SECONDS)
        if parts < 2:
            return None
        steps = int(window.seconds / STEP) // parts
        language_probs = self._detect_language(states[: parts * steps].reshape(parts, steps, -1), allowed)
        shares = np.array([part[language] for part in language_probs])
        is_other_plain = any(max(part.values()) > _LANGUAGE_PLAIN > part[language] for part in language_probs)
        if shares.max() < _LANGUAGE_PLAIN or not is_other_plain:
            return None
        # The change point is where the cumulative sum of deviations from the mean peaks.
        border = 1 + int(np.abs(np.cumsum(shares - shares.mean())[:-1]).argmax())
        return window.pause((border - 0.6) / parts, (border + 0.6) / parts)

    def _decode(self, encoded: np.ndarray, languages: list[str], seconds: float) -> list[tuple[list[int], float]]:
        """Greedy decoding. For each window, its tokens and the geometric mean of their probabilities."""
        rate = _MAX_TOKEN_RATE * (4 if _BYTE_BY_BYTE.intersection(languages) else 1)
        results = self._model.generate(
            view(encoded),
            [[*self._prompt(language), self._id("notimestamps")] for language in languages],
            beam_size=1,
            max_length=2 * min(_MAX_TOKENS, int(rate * (seconds + 2))),  # CTranslate2 halves it
            suppress_tokens=[-1, *self._suppressed(languages[0])] if len(set(languages)) == 1 else [-1],
            return_scores=True,
            return_no_speech_prob=True,
        )
        hypotheses: list[tuple[list[int], float]] = []
        for result in results:
            mean_log_prob = result.scores[0]
            # The test for hallucination over non-speech from Radford et al. (2022).
            if result.no_speech_prob > 0.6 and mean_log_prob < -1:
                hypotheses.append(([], 0))
            else:
                tokens = [token for token in result.sequences_ids[0] if token < self._end]
                hypotheses.append((tokens, math.exp(mean_log_prob)))
        return hypotheses

    def _align(self, states: np.ndarray, tokens: list[int], language: str, window: Window) -> list[Word]:
        """Words with their times in the window, by forced alignment (DTW on the cross-attention)."""
        mel_frames = 2 * round(window.seconds / STEP)
        result = self._model.align(
            view(states[None]), self._prompt(language), [tokens], mel_frames, median_filter_width=1
        )[0]
        path = np.array(result.alignments)
        starts = path[np.unique(path[:, 0], return_index=True)[1], 1] * STEP
        return split_words(self._tokenizer, tokens, starts.tolist(), result.text_token_probs, language)

    def _tokens_outside_alphabet(self, language: str) -> list[int]:
        """The tokens to suppress, because they hold letters that the language's alphabet lacks."""
        if not (alphabet := profile(language).alphabet):
            return []
        allowed = {*alphabet, *alphabet.upper(), *" .,?!-%’0123456789"}
        if not alphabet.isascii():
            allowed.add("\ufffd")  # how a token decodes if it holds part of a multi-byte letter
        texts = self._tokenizer.decode_batch([[token] for token in range(self._end)])
        return [token for token, text in enumerate(texts) if not allowed.issuperset(text)]

    def _prompt(self, language: str) -> list[int]:
        task = [self._id(language), self._id("transcribe")] if self._model.is_multilingual else []
        return [self._id("startoftranscript"), *task]

    def _id(self, tag: str) -> int:
        return self._tokenizer.encode(f"<|{tag}|>", add_special_tokens=False).ids[0]


def _argmax(probs: _LanguageProbs | Counter[str]) -> str:
    return max(probs, key=probs.__getitem__)


def _respeller(language: str) -> Callable[[Sequence[Word]], list[Word]]:
    """A spelling corrector if raadi ships an LM for the language; otherwise words pass through unchanged."""
    name = BY_LANGUAGE.get(language)
    return Respeller(SHIPPED / name, profile(language)) if name else list
