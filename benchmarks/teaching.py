"""Models trained on human Hausa and Swahili: training time, error rates, term detection and speed."""

import time
from collections import Counter

import numpy as np
from common import located, parts, read_tsv, samples, table, word_error_rate, write_opus

from raadi import Archive, train, transcribe
from raadi.language import profile

LANGUAGES = {"hausa": ("ha", "train.tsv", []), "swahili": ("sw", "dev.tsv", ["text.txt"])}


def trained(options, name):
    """The model's folder. It is trained only the first time."""
    code, manifest, texts = LANGUAGES[name]
    source, folder = options.data / "speech" / name, options.work / name
    if not (folder / "raadi.json").exists():
        began = time.perf_counter()
        train(source / manifest, code, folder, text=[source / text for text in texts])
        print(f"Trained {name} in {(time.perf_counter() - began) / 60:.1f} minutes.")
    return folder


def clips(options, name, manifest="test.tsv"):
    """Each clip's file with its words."""
    source, language = options.data / "speech" / name, profile(LANGUAGES[name][0])
    return {source / row["path"]: language.spoken_words(row["sentence"]) for row in read_tsv(source / manifest)}


def measure(options, name, is_sought):
    references, places = clips(options, name), {}
    for file, words in references.items():
        for word in filter(is_sought, words):
            places.setdefault(word, []).append((file.stem, 0, 1000))
    with Archive(options.work / f"{name}-test") as archive:
        archive.add(references, language=LANGUAGES[name][0], model=trained(options, name))
        pair = list(map(" ".join, references.values())), [archive.transcript(file).text for file in references]
        rates = [f"{word_error_rate(*pair, letters):.1%}" for letters in (False, True)]
        rows = [[method, *rates, *located(archive, places, method)] for method in ("keyword", "hybrid", "fused")]
    table([f"{name}, {len(places)} words sought", "WER", "CER", "First hit", "In the top ten"], rows)


def hausa(options):
    """Search for the test clips' words that are absent from the training transcripts."""
    seen = {word for words in clips(options, "hausa", "train.tsv").values() for word in words}
    measure(options, "hausa", lambda word: word not in seen)


def swahili(options):
    """Search for the words of six letters or more that occur once."""
    counts = Counter(word for words in clips(options, "swahili").values() for word in words)
    measure(options, "swahili", lambda word: len(word) >= 6 and counts[word] == 1)


def speed(options):
    tape, sound = options.work / "swahili-tape.opus", np.concatenate(list(map(samples, clips(options, "swahili"))))
    write_opus(tape, sound)
    rows = []
    for title, model in [(name, name) for name in ("whisper-small", "whisper-base")] + [
        ("CTC on whisper-small's encoder, with beam search", trained(options, "swahili"))
    ]:
        began = time.perf_counter()
        hypothesis = transcribe(tape, language="sw", model=model).text
        elapsed, reference = time.perf_counter() - began, " ".join(map(" ".join, clips(options, "swahili").values()))
        rows.append(
            [title, f"{len(sound) / 16000 / elapsed:.0f}x", f"{word_error_rate([reference], [hypothesis]):.1%}"]
        )
    table(["The Swahili test clips, joined", "Real time", "WER"], rows)


if __name__ == "__main__":
    parts(__doc__, hausa, swahili, speed)
