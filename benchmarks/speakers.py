"""Who speaks when, against Senko; and voices known again on other tapes."""

import resource
import time
from pathlib import Path

import joined
import numpy as np
from common import RAADI, fresh, measure, parts, readings, samples, table, write_opus
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate

import raadi
from raadi import Archive
from raadi.readers import parse
from raadi.readers.audio import RATE, Audio


def annotation(turns):
    result = Annotation()
    for track, (start, end, speaker, *_) in enumerate(turns):
        result[Segment(start, end), track] = speaker
    return result.support()


def senko():
    from senko import Diarizer

    diarizer = Diarizer(device="cpu", quiet=True)

    def diarize(file):
        found = diarizer.diarize_samples(samples(file).clip(-1, 1), sample_rate=RATE)
        return [(turn["start"], turn["end"], turn["speaker"]) for turn in found["merged_segments"]] if found else []

    return diarize


def compare(title, files, systems):
    """pyannote.metrics' collar is the whole width. Each system is warm, and decodes the files itself."""
    references = {file: annotation(parse(file.with_suffix(".rttm"))[0].turns) for file in files}
    durations, rows = {file: Audio(file).duration for file in files}, []
    long = [file for file in files if durations[file] > 60]
    for name, diarize in systems.items():
        diarize(min(long, key=durations.get))
        began = time.process_time()
        found = {file: annotation(diarize(file)) for file in files}
        spent, everywhere, in_long = time.process_time() - began, *(DiarizationErrorRate(0.5) for _ in range(2))
        for metric, file in [*((everywhere, file) for file in files), *((in_long, file) for file in long)]:
            metric(references[file], found[file], uem=Timeline([Segment(0, durations[file])]))
        counted = sum(len(found[file].labels()) == len(references[file].labels()) for file in long)
        confusion = in_long["confusion"] / in_long["total"]
        speed = sum(durations.values()) / spent
        rows.append([name, f"{abs(everywhere):.1%}", f"{confusion:.2%}", f"{counted} of {len(long)}", f"{speed:.0f}x"])
    table([title, "DER", "Confusion, over a minute", "Counted right, over a minute", "Real time a core"], rows)


def with_count(file):
    return raadi.diarize(file, speakers=len({turn.speaker for turn in parse(file.with_suffix(".rttm"))[0].turns}))


def conversations(options):
    files = sorted(options.data.glob("speech/conversations/*.opus"))
    compare("conversations", files, {"Senko": senko(), "raadi": raadi.diarize, "raadi, given the count": with_count})


def joined_tapes(options):
    systems = {"Senko": senko(), "raadi": raadi.diarize, "raadi, given the count": with_count}
    compare("joined tapes", joined.tapes(options), systems)


def readers(options):
    counts = [len({turn.speaker for turn in raadi.diarize(file)}) for file in readings(options)]
    table(["Lone readers who stay one speaker"], [[f"{counts.count(1)} of {len(counts)}"]])


def cost(options):
    """Processor time of whole commands."""
    files, seconds = sorted(options.data.glob("speech/conversations/*.opus")), []
    for count in ("0", "auto"):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        measure([*RAADI, "transcribe", "--speakers", count, *files])
        seconds.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    row = [*(f"{spent:.0f} s" for spent in seconds), f"{seconds[1] / seconds[0] - 1:.0%}"]
    table(["raadi transcribe --speakers 0", "With speakers", "Added"], [row])


def memory(options):
    """The conversations, joined and repeated."""
    sound, rows = (
        np.concatenate([samples(file) for file in sorted(options.data.glob("speech/conversations/*.opus"))]),
        [],
    )
    for hours in (1, 10):
        if not (tape := options.work / f"conversations-{hours}h.opus").exists():
            write_opus(tape, np.resize(sound, hours * 3600 * RATE))
        elapsed, peak = measure([*RAADI, "transcribe", "--format", "rttm", tape])
        rows.append([hours, f"{elapsed:.0f} s", f"{peak} MB"])
    table(["Hours", "Time", "Peak memory"], rows)


def stretches(options):
    """Each voice's first stretch, and its others. Learners have some 30 s in all, and are told apart by raadi."""
    for file in readings(options):
        sound = samples(file)
        yield "english", file.stem, np.split(sound[: len(sound) - len(sound) % (30 * RATE)], len(sound) // (30 * RATE))
    for file in sorted(options.data.glob("speech/english-accented/*.opus")):
        sound, turns = samples(file), raadi.diarize(file, speakers=5)
        for number, speaker in enumerate(dict.fromkeys(turn.speaker for turn in turns)):
            own = [sound[int(start * RATE) : int(end * RATE)] for start, end, label, _ in turns if label == speaker]
            yield "english-accented", f"{file.stem}-{number}", np.array_split(np.concatenate(own), 2)


def voices(options):
    """Half of the voices have names at a time, so that the other half are strangers."""
    if not (folder := options.work / "voices").exists():
        generator = np.random.default_rng(0)
        for name, voice, (first, *others) in stretches(options):
            write_opus(folder / "named" / f"{voice}.opus", first)
            for number, sound in enumerate(others):
                write_opus(folder / name / f"{voice}_{number}.opus", sound)
                if name == "english" and number < 2:
                    line = joined.degraded(sound, "telephone", generator)
                    write_opus(folder / "english, on a simulated line" / f"{voice}_{number}.opus", line)
    outcomes = {}
    with Archive(fresh(options.work / "scratch")) as archive:
        archive.add(folder, model="whisper-tiny", language="en", embeddings=False)
        for half in (0, 1):
            named = sorted((folder / "named").iterdir())[half::2]
            for file in named:
                main = max(archive.list_speakers(file), key=lambda speaker: speaker.seconds)
                archive.rename_speaker(file, main.name, f"Reader {file.stem}")
            offers = {}
            for speaker in archive.list_speakers():
                offers.setdefault(Path(speaker.path), set()).update(filter(None, [speaker.suggestion]))
            for file in folder.glob("english*/*"):
                voice, offered = file.stem.rpartition("_")[0], offers.get(file, set())
                found, false = outcomes.setdefault(file.parent.name, ([], []))
                found += [f"Reader {voice}" in offered] if any(voice == own.stem for own in named) else []
                false.append(bool(offered - {f"Reader {voice}"}))
            for _ in named:
                archive.undo_speakers()
    rows = [[name, *(f"{sum(flags)} of {len(flags)}" for flags in pair)] for name, pair in sorted(outcomes.items())]
    table(["Stretches", "Offered the right name", "Offered a wrong name"], rows)


if __name__ == "__main__":
    parts(__doc__, conversations, joined_tapes, readers, cost, memory, voices)
