"""N-gram language models over words, roots, or both."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path

from safetensors import SafetensorError
from safetensors.numpy import load

from raadi import readers
from raadi.errors import RaadiError, UsageError, about
from raadi.language import Profile, language_code, profile
from raadi.readers.text import decode
from raadi.speech.lm import arpa
from raadi.speech.lm.estimation import estimate
from raadi.speech.lm.ngrams import UNKNOWN, NGrams
from raadi.speech.lm.units import UNITS, as_roots, tokens_of
from raadi.store.home import write_file

ORDER, MAX_ORDER = 3, 6
BINARY = "lm.safetensors"
LEXICON = 20_000  # words, as in Nimaan et al.
_HOLD_OUT_EVERY = 50  # sentences
_SENTENCE_END = re.compile(r"[.?!؟।።;]\s|\n")

Sentence = Sequence[str]


@dataclass(frozen=True)
class Measures:
    """A language model's perplexity and out-of-vocabulary (OOV) rates on held-out text."""

    words: int
    perplexity: float | None  # per token, with OOV tokens left out
    oov_words: float  # the share of words that are not a single token in the vocabulary
    oov_tokens: float  # the share of tokens that are OOV, once words have been split into roots


def sentences(texts: Iterable[str], language: Profile) -> Iterator[Sentence]:
    return filter(None, (language.spoken_words(part) for text in texts for part in _SENTENCE_END.split(text)))


def read_sentences(files: Iterable[str | PathLike[str]], language: Profile) -> list[Sentence]:
    text: list[Sentence] = []
    for file in map(Path, files):
        with about(file):
            text += sentences(readers.lines(file), language)
    return text


def build(
    text: Sequence[Sentence],
    language: Profile,
    units: str = "hybrid",
    size: int = LEXICON,
    order: int = ORDER,
    min_count: int = 1,
) -> NGrams:
    """The `size` most frequent words stay whole. N-grams seen fewer than `min_count` times are pruned."""
    if units not in UNITS or size < 0 or not 1 <= order <= MAX_ORDER:
        raise UsageError(f"the units are {', '.join(UNITS)}; the order is from 1 to {MAX_ORDER}")
    counts = Counter(word for sentence in text for word in sentence)
    if not counts:
        raise RaadiError("the text holds no words")
    ranked = sorted(counts, key=lambda word: (-counts[word], word))
    # A hybrid model always splits words seen once, so that it learns what OOV words look like.
    lexicon = {"word": ranked[:size], "root": [], "hybrid": [word for word in ranked[:size] if counts[word] > 1]}[units]
    tokens = {word: (UNKNOWN,) if units == "word" else as_roots(word, language) for word in ranked[len(lexicon) :]}
    tokens |= {word: (word,) for word in lexicon}
    return estimate(([token for word in sentence for token in tokens[word]] for sentence in text), order, min_count)


def model_in(folder: Path) -> NGrams | None:
    """The language model in a model's folder. A user's lm.arpa takes precedence over the trained one."""
    if (folder / "lm.arpa").is_file():
        with about(folder / "lm.arpa"):
            text = decode(folder / "lm.arpa")
            # Labels are in lower case, and LibriSpeech's models, for one, are in capitals.
            return arpa.read(text.lower() if re.sub(r"<\S+>|\\\S+|ngram|e-", "", text[:100_000]).isupper() else text)
    try:  # not mapped into memory: Windows could then not replace the file when the model is trained again
        return NGrams(load((folder / BINARY).read_bytes())) if (folder / BINARY).is_file() else None
    except (KeyError, SafetensorError) as error:
        raise RaadiError(f"{folder / BINARY} is damaged") from error


def measure(model: NGrams, text: Sequence[Sentence], language: Profile) -> Measures:
    words = [word for sentence in text for word in sentence]
    total, scored, oov = 0.0, 0, 0
    for sentence in text:
        state = model.start
        for token in [*(token for word in sentence for token in tokens_of(word, model, language)), "</s>"]:
            score, state = model.score(state, token)
            if token in model:
                total += score
                scored += 1
            else:
                oov += 1
    return Measures(
        len(words),
        10 ** (-total / scored) if scored else None,
        sum(word not in model for word in words) / max(len(words), 1),
        oov / max(scored + oov - len(text), 1),
    )


def language_model(
    files: Iterable[str | PathLike[str]],
    language: str,
    out: str | PathLike[str],
    *,
    units: str = "hybrid",
    size: int = LEXICON,
    order: int = ORDER,
    test: str | PathLike[str] | None = None,
) -> Measures:
    """Write `out`/lm.arpa from all the text.

    It is evaluated on `test`. Without that, a second model is built and evaluated on held-out sentences.
    """
    language_profile = profile(language_code(language))
    text = read_sentences(files, language_profile)
    held_out = read_sentences([test], language_profile) if test else text[_HOLD_OUT_EVERY - 1 :: _HOLD_OUT_EVERY]
    model = build(text, language_profile, units, size, order)
    Path(out).mkdir(parents=True, exist_ok=True)
    write_file(Path(out, "lm.arpa"), arpa.write(model).encode())
    if held_out and not test:
        model = build(
            [sentence for n, sentence in enumerate(text, 1) if n % _HOLD_OUT_EVERY],
            language_profile,
            units,
            size,
            order,
        )
    measures = measure(model, held_out, language_profile)
    summary = {"language": language_profile.code, "units": units, "size": size, "order": order} | asdict(measures)
    write_file(Path(out, "lm.json"), json.dumps(summary).encode())
    return measures
