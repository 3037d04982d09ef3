"""Conversations joined from read speech, with known turns. The diarizer's parameters are fitted on these."""

import numpy as np
from common import samples, write_opus
from scipy.signal import butter, fftconvolve, sosfilt

from raadi.readers.audio import RATE
from raadi.speech.vad import FRAME, segment


def phrases(sound):
    """The sound between its pauses."""
    is_speech = np.concatenate([activity.speech_probs for activity in segment([sound])]) > 0.5
    bounds = np.flatnonzero(np.diff(is_speech, prepend=False, append=False)).reshape(-1, 2) * FRAME
    return [sound[first:end] for first, end in bounds if end - first > RATE // 4]


def conversation(voices, seconds, generator):
    """Turns of 0.4 to 20 s in unequal shares, some overlapping. Returns the samples, and (start, end, speaker)s."""
    left = {name: list(voice) for name, voice in voices.items()}
    shares = dict(zip(left, generator.dirichlet([2] * len(left)) + 0.05, strict=True))
    gains = {name: 10 ** generator.uniform(-0.3, 0.3) / np.concatenate(left[name]).std() / 30 for name in left}
    tape, turns, now, speaker = np.zeros((seconds + 60) * RATE), [], 0, None
    while now < seconds * RATE and (
        others := [name for name in left if left[name] and (name != speaker or len(left) == 1)]
    ):
        weights = np.array([shares[name] for name in others])
        speaker = others[generator.choice(len(others), p=weights / weights.sum())]
        wanted = int(np.clip(generator.lognormal(np.log(8 * shares[speaker]), 1), 0.4, 20) * RATE)
        now = max(now + int(generator.normal(0.25, 0.45) * RATE), 0)
        while wanted > 0 and left[speaker]:
            phrase = left[speaker].pop(0)[: max(wanted, int(0.4 * RATE))]
            tape[now : now + len(phrase)] += gains[speaker] * phrase
            turns.append((now / RATE, (now + len(phrase)) / RATE, speaker))
            wanted -= len(phrase)
            now += len(phrase) + (int(generator.uniform(0.1, 0.5) * RATE) if wanted > 0 else 0)
    return tape[: now + RATE], turns


def degraded(sound, kind, generator):
    if kind == "room":
        tail = generator.normal(0, 0.03, RATE // 2) * np.exp(-np.arange(RATE // 2) / (0.06 * RATE))
        sound = sound + fftconvolve(sound, tail)[: len(sound)]
    noise = sosfilt(butter(1, 1000, fs=RATE, output="sos"), generator.normal(0, 1, len(sound)))
    sound = sound + noise / noise.std() * sound.std() / (100 if kind == "clean" else 8)
    if kind == "telephone":
        sound = sosfilt(butter(8, (300, 3400), "band", fs=RATE, output="sos"), sound)
    return (0.7 * sound / np.abs(sound).max()).astype(np.float32)


def tapes(options):
    """Their files, each with its RTTM beside it."""
    if not (folder := options.work / "joined-conversations").exists():
        generator = np.random.default_rng(0)
        readers = {file.stem: phrases(samples(file)) for file in sorted(options.data.glob("speech/english/audio/*"))}
        for kind in ("clean", "telephone", "room"):
            for number, (count, seconds) in enumerate(
                [(1, 90), (2, 30), (2, 90), (2, 180), (3, 30), (3, 120), (4, 90), (6, 180)]
            ):
                voices = {str(name): readers[name] for name in generator.choice(list(readers), count, replace=False)}
                sound, turns = conversation(voices, seconds, generator)
                write_opus(file := folder / f"{kind}-{number}.opus", degraded(sound, kind, generator))
                lines = (
                    f"SPEAKER {file.stem} 1 {a:.3f} {b - a:.3f} <NA> <NA> {name} <NA> <NA>\n" for a, b, name in turns
                )
                file.with_suffix(".rttm").write_text("".join(lines))
    return sorted(folder.glob("*.opus"))
