"""Synthetic Somali. No synthesiser has a Somali voice, so Somali phonemes are fed to other languages' voices."""

import io
import re
import subprocess
from functools import cache

import numpy as np
from common import Voice

from raadi.readers.audio import Audio

LETTER = re.compile(r"dh|kh|sh|([aeiou])\1|.")
# Grapheme-to-phoneme tables: each letter's possible pronunciations. Other letters stand for themselves.
# Piper's English voices have no pharyngeal or uvular consonants, so they get the nearest English ones.
IPA = {
    "a": "æ ʌ ɑ", "aa": "ɑː", "e": "ɛ", "ee": "ɛː", "i": "ɪ i", "ii": "iː", "o": "ɔ", "oo": "ɔː oː", "u": "ʊ",
    "uu": "uː", "c": "ʔ", "dh": "d", "g": "ɡ", "j": "dʒ", "kh": "k x", "q": "k", "r": "ɹ ɾ", "sh": "ʃ", "x": "h",
    "y": "j", "'": "ʔ",
}  # fmt: skip
ESPEAK = {
    "aa": "a:", "ee": "e:", "ii": "i:", "oo": "o:", "uu": "u:", "c": "A", "dh": "d[ d", "j": "dZ tS", "kh": "X",
    "r": "R *", "sh": "S", "x": "H", "y": "j", "'": "?",
}  # fmt: skip
VARIANTS = (
    "m1 m2 m3 m4 m5 m6 m7 m8 f1 f2 f3 f4 f5 klatt klatt2 klatt3 klatt4 Alex Andy Annie Denis Gene Jacky Lee Michael "
    "adam anika antonio belinda benjamin boris caleb david edward iven linda max paul pedro quincy rob steph victor"
).split()
piper = cache(Voice)


def phonemes(word, table, stress, generator):
    letters = [match[0] for match in LETTER.finditer(word)]
    vowels = [at for at, letter in enumerate(letters) if letter[0] in "aeiou"]
    stressed = generator.choice(vowels[-2:]) if vowels and len(word) > 2 else None
    phones = [generator.choice(table.get(letter, letter).split()) for letter in letters]
    return [stress + phone if at == stressed else phone for at, phone in enumerate(phones)]


def by_piper(name, words, generator):
    sounds = " ".join("".join(phonemes(word, IPA, "ˈ", generator)) for word in words)
    return piper(name).pronounce(f"{sounds}.", pace=generator.uniform(0.75, 1.05))


def by_espeak(words, generator, accent=None, variant=None):
    """The Arabic voice has Somali's pharyngeals. The Oromo and Swahili voices read the text by their own rules."""
    accent, text = accent or generator.choice(["ar", "ar", "om", "sw"]), " ".join(words)
    if accent == "ar":
        text = "[[" + " ".join("|".join(phonemes(word, ESPEAK, "'", generator)) for word in words) + "]]"
    elif generator.random() < 0.5:
        text = text.replace("c", "'").replace("x", "h")
    voice = f"{accent}+{variant or generator.choice(VARIANTS)}"
    prosody = ["-s", str(generator.randint(140, 210)), "-p", str(generator.randint(25, 70))]
    wave = subprocess.run(
        ["espeak-ng", "-v", voice, *prosody, "--stdout"], input=text.encode(), capture_output=True, check=True
    )
    return np.concatenate(list(Audio(io.BytesIO(wave.stdout))))


def speakable(words):
    return all(re.fullmatch("[a-z']{1,20}", word) for word in words)
