"""The default recogniser on real tape, with no language given, and its peers."""

import json
import random
import re
import subprocess
import sys
from collections import Counter
from itertools import islice
from pathlib import Path

import jiwer
import numpy as np
from common import (
    RAADI,
    TRANSCRIBE,
    measure,
    parts,
    rare_places,
    read_tsv,
    readings,
    samples,
    table,
    word_error_rate,
    write_opus,
)
from moments import unsaid_words
from speech import PEER as FASTER_WHISPER
from whisper_normalizer.basic import BasicTextNormalizer
from whisper_normalizer.english import EnglishTextNormalizer

from raadi import models
from raadi.machine import cores
from raadi.readers.audio import Audio
from raadi.speech.jobs import Job
from raadi.speech.scheduling import run

ENGLISH, OTHER = EnglishTextNormalizer(), BasicTextNormalizer()
COLUMNS = "WER", "Real time", "Peak memory"
FIRST_RELEASE = "17d4278"
# A converted folder does not say that this model takes 128 mel bins.
TURBO = FASTER_WHISPER.replace("beam_size=1", "language='en', beam_size=1").replace(
    "for file in", "model.feature_extractor = type(model.feature_extractor)(feature_size=128)\nfor file in"
)
PEER = """
import json, sys, numpy, pathlib, torch, transformers
from raadi.readers.audio import Audio
name = "nvidia/parakeet-tdt-0.6b-v3"
processor = transformers.AutoProcessor.from_pretrained(name)
model = transformers.ParakeetForTDT.from_pretrained(name, dtype=getattr(torch, sys.argv[1]))
for file in sys.argv[2:]:
    samples, texts = numpy.concatenate(list(Audio(pathlib.Path(file)))), []
    for piece in numpy.array_split(samples, -(-len(samples) // 480_000)):
        inputs = processor(piece, sampling_rate=16_000, return_tensors="pt").to(model.dtype)
        output = model.generate(**inputs, return_dict_in_generate=True)
        texts += processor.decode(output.sequences, skip_special_tokens=True)
    print(json.dumps({"text": " ".join(texts)}))
"""


def references(options):
    """For each set, its files, each with its text and its normaliser."""
    speech = options.data / "speech"
    sets = {"english": {file: (text, ENGLISH) for file, text in readings(options).items()}}
    for name in ("english-accented", "english-tape", "multilingual"):
        sets[name] = {
            speech / name / row["path"]: (row["sentence"], ENGLISH if row.get("language", "en") == "en" else OTHER)
            for row in read_tsv(speech / name / "test.tsv")
            if row.get("language") not in ("ja", "zh")
        }
    turns = " ".join(row["sentence"] for row in read_tsv(speech / "multilingual/alternating.tsv"))
    sets["alternating.opus"] = {speech / "multilingual/alternating.opus": (turns, OTHER)}
    sets["three mixed tapes"] = mixed(options, 1, [("en", "es"), ("de", "en"), ("pt", "fr")])
    sets["three others"] = mixed(options, 2, [("fr", "de"), ("es", "pt"), ("pt", "en")])
    return sets


def mixed(options, seed, pairs):
    """Tapes that alternate between two languages, joined from the clips of `multilingual` at their own levels."""
    folder, generator, tapes = options.data / "speech/multilingual", random.Random(seed), {}
    for pair in pairs:
        sides = [[clip for clip in read_tsv(folder / "test.tsv") if clip["language"] == code] for code in pair]
        for side in sides:
            generator.shuffle(side)
        clips = [clip for turns in zip(*sides, strict=True) for clip in turns]
        if not (tape := options.work / f"{'-'.join(pair)}.opus").exists():
            write_opus(tape, np.concatenate([samples(folder / clip["path"]) for clip in clips]))
        tapes[tape] = " ".join(clip["sentence"] for clip in clips), OTHER
    return tapes


def row(options, label, command, files):
    elapsed, peak = measure([*command, *files], output := options.work / "transcripts.jsonl")
    texts = [json.loads(line)["text"] for line in output.read_text("utf-8").splitlines()]
    pairs = [
        (normalise(truth), normalise(text)) for (truth, normalise), text in zip(files.values(), texts, strict=True)
    ]
    errors, seconds = jiwer.wer(*map(list, zip(*pairs, strict=True))), sum(Audio(file).duration for file in files)
    return [label, f"{errors:.1%}", f"{seconds / elapsed:.1f}x", f"{peak} MB"]


def accuracy(options):
    rows = [row(options, name, TRANSCRIBE, files) for name, files in references(options).items()]
    table(["Speech", *COLUMNS], rows)


def peers(options):
    """Start-up included, on few files since the large model is slow. The first release comes from git."""
    if not (released := options.work / "released").exists():
        subprocess.run(["git", "clone", "--quiet", Path(__file__).parents[1], released], check=True)
        subprocess.run(["git", "-C", released, "checkout", "--quiet", FIRST_RELEASE], check=True)
    sets = references(options)
    commands = {
        "raadi transcribe": TRANSCRIBE,
        "raadi 0.1.0, whisper-base": [
            "env",
            f"PYTHONPATH={released / 'src'}",
            *RAADI,
            "transcribe",
            "--format",
            "json",
        ],
        "transformers, float32": [sys.executable, "-c", PEER, "float32"],
        "faster-whisper large-v3-turbo": [sys.executable, "-c", TURBO, models.fetch("whisper-large-v3-turbo"), cores()],
    }
    files = dict([*list(sets["english-tape"].items())[2:4], next(iter(sets["english-accented"].items()))])
    table(
        ["Three files of english-tape and english-accented", *COLUMNS],
        [row(options, *pair, files) for pair in commands.items()],
    )


def bfloat16(options):
    """On two files, since it is very slow on a processor without bfloat16."""
    files = dict(list(references(options)["english-tape"].items())[:2])
    commands = {
        "raadi transcribe": TRANSCRIBE,
        "transformers, bfloat16": [sys.executable, "-c", PEER, "bfloat16"],
    }
    table(["Two files of english-tape", *COLUMNS], [row(options, *pair, files) for pair in commands.items()])


def other_languages(options):
    """Which Whisper suits a laptop, in languages that Parakeet lacks."""
    speech, rows = options.data / "speech", []
    clips = read_tsv(speech / "swahili/test.tsv")[:30]
    write_opus(
        tape := options.work / "swahili.opus", np.concatenate([samples(speech / "swahili" / c["path"]) for c in clips])
    )
    sets = {
        "sw": {tape: " ".join(clip["sentence"] for clip in clips)},
        "ja, zh": {
            speech / "multilingual" / clip["path"]: clip["sentence"]
            for clip in read_tsv(speech / "multilingual/test.tsv")
            if clip["language"] in ("ja", "zh")
        },
    }
    files, output = [file for texts in sets.values() for file in texts], options.work / "transcripts.jsonl"
    for model in ("whisper-base", "whisper-small", "whisper-large-v3-turbo"):
        elapsed, peak = measure([*TRANSCRIBE, "--model", model, *files], output)
        heard = (re.sub(r"\W", "", json.loads(line)["text"]) for line in output.read_text("utf-8").splitlines())
        errors = [
            word_error_rate([re.sub(r"\W", "", text) for text in texts.values()], islice(heard, len(texts)), True)
            for texts in sets.values()
        ]
        speed = sum(Audio(file).duration for file in files) / elapsed
        rows.append([model, *(f"{rate:.1%}" for rate in errors), f"{speed:.1f}x", f"{peak} MB"])
    table(["Model", *(f"CER, {name}" for name in sets), *COLUMNS[1:]], rows)


def vocabulary(options):
    """With the rare words and 200 that are never said."""
    rare, texts = rare_places(options), readings(options)
    unsaid = unsaid_words(rare, read_tsv(options.data / "speech/english/reference.tsv"), 200)
    heard, right, said = {file: Counter() for file in texts}, 0, 0
    for part in run(Job(file, "default", vocabulary=(*rare, *unsaid)) for file in texts):
        heard[part.job.path].update(re.findall(r"[a-z']+", " ".join(s.text for s in part.segments).lower()))
    for file, text in texts.items():
        spoken = Counter(word for word in text.split() if word in rare)
        right, said = right + (spoken & heard[file]).total(), said + spoken.total()
    planted = sum(any(counts[word] for counts in heard.values()) for word in unsaid)
    table(["Rare words spelled right", "Unsaid words written"], [[f"{right} of {said}", f"{planted} of {len(unsaid)}"]])


def routing(options):
    """How many files each model takes part in."""
    speech, rows = options.data / "speech", []
    sets = {
        "somali": sorted(speech.glob("somali/*.mp3")),
        "amharic": sorted(speech.glob("amharic/*.opus")),
        "swahili": sorted(speech.glob("swahili/audio/*.opus"))[7::15][:15],
        "hausa": sorted(speech.glob("hausa/audio/*.opus"))[7::100][:15],
    }
    for name, files in sets.items():
        chosen = {
            (part.job.path, model) for part in run(Job(file, "default") for file in files) for model in part.models
        }
        counts = Counter(model for _, model in chosen)
        rows.append([name, len(files), *(counts[model] for model in ("parakeet", "somali", "whisper-small"))])
    table(["Speech", "Files", "parakeet", "somali", "whisper-small"], rows)


if __name__ == "__main__":
    parts(__doc__, accuracy, peers, bfloat16, other_languages, vocabulary, routing)
