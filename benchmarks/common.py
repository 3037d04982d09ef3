"""What the benchmarks share: their arguments, tables, test data and synthetic speech."""

import argparse
import csv
import os
import platform
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import av
import numpy as np
import psutil

from raadi import Archive
from raadi.evaluation.collection import Collection
from raadi.machine import cores
from raadi.readers.audio import RATE, Audio

RAADI = [sys.executable, "-m", "raadi"]
TRANSCRIBE = [*RAADI, "transcribe", "--format", "json", "--speakers", "0"]  # as the peers, which find none
VOICES = {"ljspeech": "en_US-ljspeech-medium", "john": "en_US-john-medium", "cori": "en_GB-cori-high"}


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of test data; see docs/benchmarks.md")
    parser.add_argument("--work", type=Path, default=Path("build/benchmarks"), help="kept between runs")
    parser.add_argument("--plots", type=Path, default=Path("build/plots"))
    parser.add_argument("--model", default="default", help="the recogniser, where no peer runs the same one")
    return parser


def english(options):
    """An archive of speech/english, transcribed only the first time."""
    archive = Archive(options.work / f"english-{options.model}")
    archive.add(options.data / "speech/english/audio", model=options.model)
    return archive


def table(header, rows):
    print(f"\n{platform.system()} {platform.machine()}, {cores()} cores\n")
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)


def read_tsv(file):
    with file.open(encoding="utf-8") as stream:
        return list(csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE))


def readings(options):
    """Each file of speech/english with its text."""
    texts = {}
    for row in read_tsv(options.data / "speech/english/reference.tsv"):
        texts.setdefault(options.data / "speech/english" / row["path"], []).append(row["text"])
    return {file: " ".join(sentences) for file, sentences in texts.items()}


def rare_places(options):
    """For each rare word of speech/english, its occurrences as (file's stem, start, end)."""
    places = {}
    for row in read_tsv(options.data / "speech/english/rare-words.tsv"):
        places.setdefault(row["word"], []).append((Path(row["path"]).stem, float(row["start"]), float(row["end"])))
    return places


def collection(options, name, queries=None):
    """An archive of a test collection, indexed only the first time, and its judged queries."""
    folder, archive = options.data / "collections" / name, Archive(options.work / "collections" / name)
    archive.add(folder / "corpus.jsonl")
    return archive, Collection.read(folder, queries and folder / queries)


def milliseconds(function, inputs):
    """How long each call takes, in order."""
    times = []
    for argument in inputs:
        began = time.perf_counter()
        function(argument)
        times.append(1000 * (time.perf_counter() - began))
    return np.array(times)


def measure(command, output=os.devnull):
    """A command's seconds, and the peak of resident memory over its whole tree of processes, in MB."""
    with open(output, "w") as stream:  # noqa: PTH123
        began, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), stdout=stream, stderr=subprocess.DEVNULL)
        while True:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(member.memory_info().rss for member in (process, *process.children(True))))
            with suppress(psutil.TimeoutExpired):
                if process.wait(0.1):
                    raise SystemExit(f"{command[:6]} failed")
                return time.perf_counter() - began, peak >> 20


@contextmanager
def plot(options, name, columns):
    """Axes in a row, which are saved when the block ends."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4.2 * columns, 3.4), layout="constrained")
    yield figure.subplots(1, columns, squeeze=False)[0]
    options.plots.mkdir(parents=True, exist_ok=True)
    figure.savefig(options.plots / f"{name}.png", dpi=90)


def is_right(hit, places):
    """`places` holds (file's stem, start, end)."""
    return hit.at is not None and any(Path(hit.path).stem == name and a <= hit.at <= b for name, a, b in places)


def located(archive, words, method="fused"):
    """Hit rates at 1 and at 10, as percentages. `words` maps each word to its true occurrences."""
    right = [[is_right(hit, places) for hit in archive.search(word, method=method)] for word, places in words.items()]
    return f"{np.mean([any(flags[:1]) for flags in right]):.1%}", f"{np.mean(list(map(any, right))):.1%}"


def fresh(folder):
    shutil.rmtree(folder, ignore_errors=True)
    return folder


def parts(description, *functions):
    """Run each part of a benchmark, or those named with --only."""
    parser, named = arguments(description), {function.__name__: function for function in functions}
    parser.add_argument("--only", choices=named, nargs="+", default=list(named))
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    for name in options.only:
        named[name](options)


def samples(file):
    return np.concatenate(list(Audio(Path(file))))


def word_error_rate(references, hypotheses, letters=False):
    """Case and punctuation are ignored; nothing else is normalised."""
    import jiwer

    def plain(texts):
        return [" ".join(re.sub(r"[^\w']", " ", text.lower().replace("’", "'")).split()) for text in texts]

    return (jiwer.cer if letters else jiwer.wer)(plain(references), plain(hypotheses))


def write_opus(file, sound):
    file.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(file), "w") as container:
        stream = container.add_stream("libopus", RATE, layout="mono", bit_rate=20_000)
        for begin in range(0, len(sound), 60 * RATE):
            frame = av.AudioFrame.from_ndarray(sound[None, begin : begin + 60 * RATE], "flt", "mono")
            frame.sample_rate = RATE
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))


class Voice:
    def __init__(self, name):
        from huggingface_hub import hf_hub_download
        from piper import PiperVoice

        region, speaker, quality = VOICES[name].split("-")
        file = f"en/{region}/{speaker}/{quality}/{VOICES[name]}.onnx"
        self.piper = PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", f) for f in (file, f"{file}.json")))

    def say(self, text):
        return self._joined([sentence.audio_float_array for sentence in self.piper.synthesize(text)])

    def pronounce(self, ipa, pace):
        from piper import SynthesisConfig

        sound = self.piper.phoneme_ids_to_audio(
            self.piper.phonemes_to_ids(list(ipa)), SynthesisConfig(length_scale=pace)
        )
        return self._joined([sound / np.abs(sound).max()])

    def _joined(self, sentences):
        from scipy.signal import resample_poly

        pause = np.zeros(int(0.4 * RATE))
        spoken = [resample_poly(sentence, RATE, self.piper.config.sample_rate) for sentence in sentences]
        pieces = [pause, *(part for sentence in spoken for part in (sentence, pause))]
        return 0.7 * np.concatenate(pieces).astype(np.float32)
