"""Build the shipped Somali model from redistributable data. It needs espeak-ng, and the bench and train extras.

python scripts/make_somali.py DATA

No transcribed human Somali was available. So the CTC head learns Somali spelling from synthetic speech, and human
voices from Hausa and English, whose transcripts are respelled as Somali.
"""

import random
import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent / "benchmarks"))
from common import arguments, read_tsv, samples, write_opus
from somali_voices import by_espeak, by_piper, speakable

from raadi import train
from raadi.language import profile
from raadi.language.spelling import rewriter
from raadi.models.card import FILE, Card
from raadi.models.known import SHIPPED
from raadi.readers.audio import RATE
from raadi.speech import lm
from raadi.store.arrays import write_arrays

SOMALI = profile("so")
CLIPS = {"espeak": 2400, "ljspeech": 1000, "cori": 400}  # Piper's "john" is kept for testing
FROM_HAUSA = rewriter(
    [["c", "j"], ["ɓ", "b"], ["ɗ", "dh"], ["ƙ", "q"], ["ƴ|'y", "y"], ["ts", "s"], ["ai", "ay"], ["au", "aw"]]
)
FROM_IPA = rewriter(
    [
        ["[ˈˌ̩]", ""], ["j", "y"], ["tʃ|dʒ|ʒ", "j"], ["ʃ", "sh"], ["θ", "t"], ["ð", "d"], ["ŋ[ɡ]?", "n"], ["ɡ", "g"],
        ["[ɹɾ]", "r"], ["ʔ", "'"], ["x", "kh"], ["aɪ", "ay"], ["eɪ", "ey"], ["ɔɪ", "oy"], ["aʊ", "aw"], ["oʊ", "ow"],
        ["ɚr?|ɜːr?", "ar"], ["[æʌɐəɑ]", "a"], ["ɛ", "e"], ["[ɪᵻ]", "i"], ["[ɔɒ]", "o"], ["ʊ", "u"], ["(.)ː", r"\1\1"],
        ["[^a-z' ]", ""],
    ]
)  # fmt: skip


def synthetic(text, folder):
    generator = random.Random(0)
    phrases = [list(sentence[: generator.randint(5, 11)]) for sentence in text if len(sentence) >= 5]
    phrases = generator.sample(list(filter(speakable, phrases)), sum(CLIPS.values()))
    for voice, count in CLIPS.items():
        for number in range(count):
            words, file = phrases.pop(), folder / f"{voice}-{number}.opus"
            if not file.exists():
                clip_generator = random.Random(file.name)
                write_opus(
                    file,
                    by_espeak(words, clip_generator) if voice == "espeak" else by_piper(voice, words, clip_generator),
                )
            yield file, " ".join(words)


def hausa(source):
    for row in read_tsv(source / "train.tsv") + read_tsv(source / "test.tsv"):
        words = FROM_HAUSA(" ".join(profile("ha").spoken_words(row["sentence"]))).split()
        if speakable(words):
            yield source / row["path"], " ".join(words)


def english(source, folder):
    from piper.phonemize_espeak import EspeakPhonemizer

    phonemiser, tape = EspeakPhonemizer(), (None, None)
    for number, row in enumerate(read_tsv(source / "reference.tsv")):
        file = folder / f"english-{number}.opus"
        if not file.exists():
            tape = tape if tape[0] == row["path"] else (row["path"], samples(source / row["path"]))
            write_opus(file, tape[1][int(float(row["start"]) * RATE) : int(float(row["end"]) * RATE)])
        sounds = " ".join(map("".join, phonemiser.phonemize("en-us", row["text"].lower())))
        yield file, re.sub(" +", " ", FROM_IPA(sounds))


def ship(trained, text):
    """The head, and a language model without the n-grams seen once, in half precision."""
    target = SHIPPED / "somali"
    target.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(trained / "model.onnx", target / "model.onnx")
    # The figures of its held-out clips are for synthetic speech. This fit suits the one human broadcast that we have.
    (target / FILE).write_bytes(replace(Card.read(trained), training={"fit": -0.94}).as_bytes())
    arrays = lm.build([sentence for sentence in text if speakable(sentence)], SOMALI, min_count=2).arrays
    write_arrays(
        target / lm.BINARY, {name: a.astype(np.float16) if a.dtype.kind == "f" else a for name, a in arrays.items()}
    )


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--only", choices=["speech", "training", "shipping"], help="one step, so that a GPU can train")
    parser.add_argument("--encoder", default="small", help="parakeet measured no better for Somali")
    options = parser.parse_args()
    work, speech = options.work.resolve() / "somali", options.data.resolve() / "speech"
    text = lm.read_sentences([options.data / "somali/wikipedia.txt", options.data / "somali/translated.txt"], SOMALI)
    if options.only in (None, "speech"):
        rows = [*synthetic(text, work), *hausa(speech / "hausa"), *english(speech / "english", work)]
        (work / "train.tsv").write_text(
            "path\tsentence\n" + "".join(f"{file}\t{sentence}\n" for file, sentence in rows), "utf-8"
        )
    if options.only in (None, "training"):
        print(train(work / "train.tsv", "so", work / "model", encoder=options.encoder))
    if options.only in (None, "shipping"):
        ship(work / "model", text)
