"""Find the directions in which a telephone line moves a speaker embedding. Give it a folder of clean speech."""

import sys
from pathlib import Path

import numpy as np
from scipy.signal import butter, sosfilt

from raadi import models
from raadi.diarization.embedder import BINS, embed
from raadi.diarization.pieces import unit
from raadi.diarization.voiceprints import TELEPHONE
from raadi.models.known import SPEAKER_MODEL
from raadi.readers.audio import RATE, Audio
from raadi.speech.features import kaldi_features
from raadi.speech.windows import windows

generator, embedder, shifts = np.random.default_rng(0), models.fetch(SPEAKER_MODEL), []
for file in sorted(Path(sys.argv[1]).glob("*.opus")):
    for window in windows(Audio(file)):
        for clean in np.array_split(window.samples, max(round(window.seconds / 3), 1)):
            band = butter(8, generator.uniform((100, 3200), (400, 4000)), "band", fs=RATE, output="sos")
            noisy = clean + generator.normal(0, clean.std() / generator.uniform(5, 60), len(clean))
            line = sosfilt(band, noisy) + generator.normal(0, 10 ** generator.uniform(-5, -3), len(clean))
            before, after = (unit(embed(embedder, kaldi_features(sound, BINS))) for sound in (clean, line))
            shifts.append(after - before * (after @ before))
np.save(TELEPHONE, np.linalg.svd(shifts, full_matrices=False)[2][:4].astype(np.float32))
