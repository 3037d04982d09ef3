"""Whisper against faster-whisper on the same model and cores; spoken questions; memory; and a cluster."""

import json
import sys
import time
from functools import partial

import numpy as np
from common import (
    RAADI,
    TRANSCRIBE,
    english,
    fresh,
    located,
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
from faster_whisper import WhisperModel

from raadi import Archive, models
from raadi.machine import cores
from raadi.readers.audio import RATE, Audio

WHISPER = "whisper-base"
PEER = """
import json, sys
from faster_whisper import BatchedInferencePipeline, WhisperModel
model = WhisperModel(sys.argv[1], device="cpu", compute_type="int8", cpu_threads=int(sys.argv[2]))
for file in sys.argv[3:]:
    segments, _ = BatchedInferencePipeline(model).transcribe(file, beam_size=1, word_timestamps=True)
    print(json.dumps({"text": "".join(segment.text for segment in segments)}))
"""


def compare(options, title, texts, indexings=()):
    seconds, output = sum(Audio(file).duration for file in texts), options.work / "transcripts.jsonl"
    commands = {
        "faster-whisper, batched": [sys.executable, "-c", PEER, models.fetch(WHISPER), cores(), *texts],
        "raadi transcribe": [*TRANSCRIBE, "--model", WHISPER, *texts],
    }
    rows = []
    for name, command in commands.items():
        elapsed, peak = measure(command, output)
        hypotheses = [json.loads(line)["text"] for line in output.read_text("utf-8").splitlines()]
        rows.append([name, elapsed, word_error_rate(texts.values(), hypotheses), peak, "", ""])
    for flags in indexings:
        elapsed, peak = measure([*RAADI, "index", *texts, *flags, "--archive", fresh(options.work / "fast")])
        with Archive(options.work / "fast") as archive:
            errors = word_error_rate(texts.values(), [archive.transcript(file).text for file in texts])
            rows.append(
                [" ".join(["raadi index", *flags]), elapsed, errors, peak, *located(archive, rare_places(options))]
            )
    rows = [
        [name, f"{seconds / elapsed:.1f}x", f"{rows[0][1] / elapsed:.2f}", f"{errors:.1%}", f"{peak} MB", *rest]
        for name, elapsed, errors, peak, *rest in rows
    ]
    table([title, "Real time", "Ratio", "WER", "Peak memory", "Rare words first", "In the top ten"], rows)


def transcription(options):
    compare(options, "speech/english", readings(options), [["--fast"]])


def noisy(options):
    """Other speech, with pauses, in a room, under hiss at 10 dB and in a telephone's band."""
    from scipy.signal import fftconvolve, resample_poly

    rows, generator = read_tsv(options.data / "speech/english-short/test.tsv"), np.random.default_rng(0)
    clips = [
        np.pad(samples(options.data / "speech/english-short" / row["path"]), (0, generator.integers(2 * RATE)))
        for row in rows
    ]
    sound, echo = np.concatenate(clips), generator.standard_normal(4000) * np.exp(-np.arange(4000) / 600) / 40
    sound = sound + fftconvolve(sound, echo)[: len(sound)] + generator.normal(0, sound.std() / 10**0.5, len(sound))
    write_opus(tape := options.work / "noisy.opus", resample_poly(resample_poly(sound, 1, 2), 2, 1).astype(np.float32))
    compare(options, "speech/english-short, joined and degraded", {tape: " ".join(row["sentence"] for row in rows)})


def unseen(options):
    folder = options.data / "speech/english-tape"
    texts = {folder / row["path"]: row["sentence"] for row in read_tsv(folder / "test.tsv")}
    compare(options, "speech/english-tape", texts)


def questions(options):
    clips = read_tsv(options.data / "speech/english-short/test.tsv")
    peer = WhisperModel(str(models.fetch(WHISPER)), device="cpu", compute_type="int8", cpu_threads=cores())

    def by_peer(file):
        segments, _ = peer.transcribe(str(file), language="en", beam_size=1, without_timestamps=True)
        return "".join(segment.text for segment in segments)

    with english(options) as archive:

        def to_hits(file):
            archive.search(text := archive.hear(file))
            return text

        results = {by_peer: [], archive.hear: [], to_hits: []}
        for clip in [clips[0], *clips]:  # the first warms both up
            for system, timings in results.items():
                began = time.perf_counter()
                timings.append(
                    (system(options.data / "speech/english-short" / clip["path"]), time.perf_counter() - began)
                )
    rows, base = [], np.mean([seconds for _, seconds in results[by_peer][1:]])
    names = "faster-whisper base, to text", "raadi, to text", "raadi, to hits"
    for name, timings in zip(names, results.values(), strict=True):
        hypotheses, seconds = zip(*timings[1:], strict=True)
        errors = word_error_rate([clip["sentence"] for clip in clips], hypotheses)
        rows.append([name, f"{1000 * np.mean(seconds):.0f} ms", f"{base / np.mean(seconds):.2f}", f"{errors:.1%}"])
    table(["Spoken question, warm", "Mean", "Ratio", "WER"], rows)


def tape_of(options, minutes):
    if not (tape := options.work / f"tape-{minutes}.opus").exists():
        write_opus(tape, np.resize(np.concatenate(list(map(samples, readings(options)))), minutes * 60 * RATE))
    return tape


def memory(options):
    rows = []
    for minutes in (10, 100):
        command = [
            *RAADI,
            "index",
            tape_of(options, minutes),
            "--model",
            options.model,
            "--archive",
            fresh(options.work / "scratch"),
        ]
        rows.append([f"{minutes} minutes", f"{measure(command)[1]} MB"])
    table(["raadi index, one file", "Peak memory"], rows)


def cluster(options):
    """Measured in CPU time, so it does not matter that all the processes share one machine."""
    import subprocess

    import psutil

    def spent(process):
        return sum(process.cpu_times()[:2])

    address, dask = "tcp://127.0.0.1:8799", [sys.executable, "-m", "dask"]
    clips, tapes = sorted(options.data.glob("speech/english-short/**/*.opus")), list(readings(options))[:8]
    hours = sum(Audio(tape).duration for tape in tapes) / 3600
    commands = (
        [*dask, "scheduler", "--host", address],
        *[[*dask, "worker", address, "--nthreads", "1", "--no-nanny"]] * cores(),
    )
    others = [
        psutil.Popen([*command, "--dashboard-address", "127.0.0.1:0"], stderr=subprocess.DEVNULL)
        for command in commands
    ]
    try:
        with Archive(fresh(options.work / "scratch")) as archive:
            processes = [psutil.Process(), *others]

            def cost(work, *arguments):
                before = np.array([time.perf_counter(), *map(spent, processes)])
                work(*arguments)
                return np.array([time.perf_counter(), *map(spent, processes)]) - before

            add = partial(archive.add, model=options.model, cluster=address)
            add(clips[:2])  # sends the models
            work, idle = -cost(add, clips[2]) + cost(add, tapes), cost(time.sleep, 10)
            # A run's start, and Dask's heartbeats, do not grow with the hours that are heard.
            _, coordinator, scheduler, *workers = (work - idle * work[0] / idle[0]) / hours
            with english(options) as local:
                same = sum(archive.transcript(tape) == local.transcript(tape) for tape in tapes)
    finally:
        for process in others:
            process.kill()
    seconds = [f"{seconds:.1f}" for seconds in (coordinator, scheduler, sum(workers))]
    header = ["Core-seconds an hour: coordinator", "Scheduler", "Workers", "Cores that one feeds", "As a local run"]
    table(header, [[*seconds, f"{sum(workers) / max(coordinator, scheduler):.0f}", f"{same} of {len(tapes)}"]])


if __name__ == "__main__":
    parts(__doc__, transcription, noisy, unseen, questions, memory, cluster)
