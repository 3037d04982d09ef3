"""The default recogniser on real tape, with no language given, against whisper-base and Parakeet in transformers."""

import json
import re
import sys
from collections import Counter

import jiwer
from common import RAADI, measure, parts, rare_places, read_tsv, readings, table
from moments import unsaid_words
from speech import PEER as FASTER_WHISPER
from whisper_normalizer.basic import BasicTextNormalizer
from whisper_normalizer.english import EnglishTextNormalizer

from raadi import models
from raadi.machine import cores
from raadi.readers.audio import Audio
from raadi.speech.scheduling import Job, run

ENGLISH, OTHER = EnglishTextNormalizer(), BasicTextNormalizer()
PEER = """
import json, sys, numpy, pathlib, torch, transformers
from raadi.readers.audio import Audio
name = "nvidia/parakeet-tdt-0.6b-v3"
processor = transformers.AutoProcessor.from_pretrained(name)
model = transformers.ParakeetForTDT.from_pretrained(name, dtype=torch.float32)
for file in sys.argv[1:]:
    samples, texts = numpy.concatenate(list(Audio(pathlib.Path(file)))), []
    for piece in numpy.array_split(samples, -(-len(samples) // 480_000)):
        inputs = processor(piece, sampling_rate=16_000, return_tensors="pt")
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
    return sets | {"alternating.opus": {speech / "multilingual/alternating.opus": (turns, OTHER)}}


def row(options, label, command, files):
    elapsed, peak = measure([*command, *files], output := options.work / "transcripts.jsonl")
    texts = [json.loads(line)["text"] for line in output.read_text("utf-8").splitlines()]
    pairs = [
        (normalise(truth), normalise(text)) for (truth, normalise), text in zip(files.values(), texts, strict=True)
    ]
    errors, seconds = jiwer.wer(*map(list, zip(*pairs, strict=True))), sum(Audio(file).duration for file in files)
    return [label, f"{errors:.1%}", f"{seconds / elapsed:.1f}x", f"{peak} MB"]


def accuracy(options):
    command = [*RAADI, "transcribe", "--format", "json"]
    rows = [row(options, name, command, files) for name, files in references(options).items()]
    table(["Speech", "WER", "Real time", "Peak memory"], rows)


def peers(options):
    commands = {
        "raadi transcribe": [*RAADI, "transcribe", "--format", "json"],
        "raadi transcribe --model whisper-base": [*RAADI, "transcribe", "--format", "json", "--model", "whisper-base"],
        "faster-whisper base, batched": [sys.executable, "-c", FASTER_WHISPER, models.fetch("whisper-base"), cores()],
        "transformers, float32, in pieces of 30 s": [sys.executable, "-c", PEER],
    }
    files = references(options)["english-tape"]
    table(
        ["english-tape", "WER", "Real time", "Peak memory"], [row(options, *pair, files) for pair in commands.items()]
    )


def vocabulary(options):
    """With the rare words and 200 that are never said. The bonus was chosen on the other half of the files."""
    rare, texts = rare_places(options), dict(list(readings(options).items())[::2])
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
    parts(__doc__, accuracy, peers, vocabulary, routing)
