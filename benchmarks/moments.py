"""Spoken term detection: recall of rare words, false alarms on unspoken words, and the timing error of `at`."""

import random
import shutil
from collections import defaultdict
from pathlib import Path

import numpy as np
from common import english, is_right, located, parts, rare_places, read_tsv, samples, table, write_opus
from wordfreq import top_n_list, zipf_frequency

from raadi import Archive
from raadi.readers.audio import RATE


def unsaid_words(rare, utterances, count):
    """Words that the recordings lack, as rare and as long as the rare words. Inflections of spoken words may occur."""
    vocabulary = {word for row in utterances for word in row["text"].split()}
    by_length = defaultdict(list)
    for word in top_n_list("en", 120_000):
        if word.isascii() and word.isalpha() and word not in vocabulary and zipf_frequency(word, "en") < 2.5:
            by_length[len(word)].append(word)
    generator = random.Random(0)
    for words in by_length.values():
        generator.shuffle(words)
    return [by_length[len(word)].pop() for word in generator.choices(sorted(rare), k=count)]


def rare_words(options):
    archive, folder, rare = english(options), options.data / "speech/english", rare_places(options)
    rows = [[method, *located(archive, rare, method)] for method in ("keyword", "fused")]
    table([f"{len(rare)} rare words", "First hit", "In the top ten"], rows)

    recall = np.mean([any(is_right(hit, at) for hit in archive.find(word)) for word, at in rare.items()])
    false_alarms = [bool(archive.find(word)) for word in unsaid_words(rare, read_tsv(folder / "reference.tsv"), 1000)]
    header = ["find", "Rare words found", "Hits for 200 unsaid words", "For 1,000"]
    table(header, [["", f"{recall:.1%}", f"{np.mean(false_alarms[:200]):.1%}", f"{np.mean(false_alarms):.1%}"]])


def onset(sound):
    """When a clip first reaches a tenth of its greatest loudness."""
    loudness = np.sqrt(np.square(sound[: len(sound) // 160 * 160]).reshape(-1, 160).mean(axis=1))
    return np.argmax(loudness > loudness.max() / 10) / 100


def errors(archive, openings):
    """For each clip whose first three words are found: how far the nearest place lies from the clip's onset."""
    places = [
        ([h.at for h in archive.find(" ".join(text.split()[:3])) if Path(h.path).name == name], time)
        for name, time, text in openings
    ]
    return [min(abs(at - time) for at in ats) for ats, time in places if ats]


def times(options):
    archive = english(options)
    folder, openings = options.data / "speech/english", []
    sounds = {file.name: samples(file) for file in (folder / "audio").iterdir()}
    for row in read_tsv(folder / "reference.tsv"):
        name, start, end = Path(row["path"]).name, float(row["start"]), float(row["end"])
        openings.append((name, start + onset(sounds[name][int(start * RATE) : int(end * RATE)]), row["text"]))
    measured = {"Utterances of speech/english": (len(openings), errors(archive, openings))}

    generator, tape, openings = random.Random(0), [], []
    for row in read_tsv(options.data / "speech/english-short/test.tsv"):
        tape.append(np.zeros(int(RATE * generator.choice([0, 0.3, 1, 3, 8, 40])), np.float32))
        sound = samples(options.data / "speech/english-short" / row["path"])
        openings.append(("joined.opus", sum(map(len, tape)) / RATE + onset(sound), row["sentence"]))
        tape.append(sound)
    write_opus(options.work / "joined.opus", np.concatenate(tape))
    shutil.rmtree(options.work / "joined", ignore_errors=True)
    with Archive(options.work / "joined") as joined:
        joined.add(options.work / "joined.opus", model=options.model)
        measured["speech/english-short, joined with pauses of 0 to 40 s"] = (
            len(openings),
            errors(joined, openings),
        )
    rows = [
        [
            name,
            f"{len(offsets)} of {count}",
            f"{np.mean(np.array(offsets) <= 1):.1%}",
            f"{np.median(offsets):.2f} s",
        ]
        for name, (count, offsets) in measured.items()
    ]
    table(["`at` of a clip's first words", "Found", "Within 1 s", "Median error"], rows)


if __name__ == "__main__":
    parts(__doc__, rare_words, times)
