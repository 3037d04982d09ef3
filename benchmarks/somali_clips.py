"""Synthetic Somali test speech: news stories and a voice that are both absent from all training data."""

import json
import random

import numpy as np
from common import write_opus
from somali_voices import by_espeak, by_piper, speakable

from raadi.language import profile
from raadi.readers.audio import RATE
from raadi.speech import lm

STORIES, CLIPS, WORDS = 20, 25, 10
VOICES = {
    "john": lambda words, generator: by_piper("john", words, generator),
    "espeak": lambda words, generator: by_espeak(words, generator, "om", "travis"),
}


def stories(options, voice="john"):
    """For each story's recording, its clips as (start, end, text). The first 20 stories that are long enough."""
    folder = options.work / f"somali-{voice}"
    listing = options.work / f"somali-{voice}.json"
    if not listing.exists():
        listed, generator = {}, random.Random(0)
        for line in (options.data / "collections/masakhanews-som/corpus.jsonl").read_text("utf-8").splitlines():
            sentences = lm.sentences([json.loads(line)["text"]], profile("so"))
            parts = [sentence[at : at + WORDS] for sentence in sentences for at in range(0, len(sentence), WORDS)]
            parts = [words for words in parts if len(words) >= 4 and speakable(words)][:CLIPS]
            if len(parts) == CLIPS and len(listed) < STORIES:
                sounds = [np.pad(VOICES[voice](words, generator), (0, RATE // 4)) for words in parts]
                ends = np.cumsum([0, *map(len, sounds)]) / RATE
                name = f"{len(listed):02}.opus"
                write_opus(folder / name, np.concatenate(sounds))
                listed[name] = [(ends[at], ends[at + 1], " ".join(words)) for at, words in enumerate(parts)]
        listing.write_text(json.dumps(listed))
    return {folder / name: clips for name, clips in json.loads(listing.read_text()).items()}
