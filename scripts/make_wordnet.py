"""Build the shipped WordNet table from Debian's wordnet-base.

python scripts/make_wordnet.py [/usr/share/wordnet]
"""

import re
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from raadi.concepts.network import Link, Network, Relation
from raadi.concepts.wordnet import FOLDER, PARTS, base_forms, key_of
from raadi.store.arrays import Strings, bounds, write_arrays

FILES = dict(zip(PARTS, ("noun", "verb", "adj", "adv"), strict=True))
LOCATION = 15  # the lexicographer's file of places
# WordNet has no degrees. These are ours: a narrower concept answers a query better than a broader one does.
POINTERS = {
    "!": (Relation.N, 0.9),  # antonym
    "+": (Relation.P, 0.7),  # derived form
    "\\": (Relation.P, 0.7),  # pertains to
    "&": (Relation.P, 0.6),  # similar
    "$": (Relation.P, 0.6),  # verb group
    "^": (Relation.P, 0.5),  # see also
    "=": (Relation.P, 0.4),  # attribute
    "@": (Relation.G, 0.5),
    "@i": (Relation.G, 0.5),
    "~": (Relation.S, 0.6),
    "~i": (Relation.S, 0.6),
}
PLACE_POINTERS = {"#p": (Relation.G, 0.45), "%p": (Relation.S, 0.6)}  # Nairobi is in Kenya

# WordNet files things as science does, and so lacks the kinds of some everyday groups. These links are ours.
ANIMAL, PLANT, STATE = 5, 20, 26
EVERYDAY_KINDS = {
    ("disease", STATE): "infection cancer",
    ("livestock", ANIMAL): "cattle sheep goat swine horse donkey mule camel poultry",
    ("pet", ANIMAL): "dog cat rabbit hamster parrot canary goldfish",
    ("predator", ANIMAL): "lion leopard tiger cheetah hyena wolf jackal fox bear crocodile eagle hawk shark",
    ("vermin", ANIMAL): "rat mouse louse flea cockroach bedbug",
    ("pest", ANIMAL): "locust aphid weevil termite mosquito rat",
    (
        "crop",
        PLANT,
    ): "wheat barley oat rye maize rice millet sorghum cassava potato bean cotton tobacco sugarcane sesame",
}


class Synset(NamedTuple):
    part: str
    field: int
    words: list[str]
    pointers: list[tuple[str, tuple[str, str]]]
    gloss: str


def lines(file):
    return [line for line in file.read_text("latin-1").splitlines() if not line.startswith(" ")]


def read_synsets(source):
    synsets = {}
    for part, name in FILES.items():
        for line in lines(source / f"data.{name}"):
            head, _, gloss = line.partition(" | ")
            offset, field, _, count, *rest = head.split()
            end = 2 * int(count, 16)
            words = [re.sub(r"\(.*\)", "", word).replace("_", " ") for word in rest[:end:2]]
            starts = range(end + 1, end + 1 + 4 * int(rest[end]), 4)
            pointers = [(rest[at], (rest[at + 2].replace("s", "a"), rest[at + 1])) for at in starts]
            synsets[part, offset] = Synset(part, int(field), words, pointers, gloss)
    return synsets


def read_senses(source, numbers):
    """For each word, its synsets with how often each was meant in WordNet's tagged texts."""
    tagged = Counter()
    for line in lines(source / "cntlist.rev"):
        sense_key, number, count = line.split()
        lemma, _, kind = sense_key.partition("%")
        tagged[lemma, "nvara"[int(kind[0]) - 1], int(number)] = int(count)
    senses = defaultdict(dict)
    for part, name in FILES.items():
        for line in lines(source / f"index.{name}"):
            lemma, _, count, *rest = line.split()
            for number, offset in enumerate(rest[-int(count) :], 1):
                senses[key_of(lemma)][numbers[part, offset]] = tagged[lemma, part, number]
    return senses


def main(source):
    synsets = read_synsets(source)
    numbers = {name: number for number, name in enumerate(synsets)}
    senses = read_senses(source, numbers)
    keys = {key: number for number, key in enumerate(sorted(senses))}
    links, parents = {}, []
    for number, synset in enumerate(synsets.values()):
        known = POINTERS | PLACE_POINTERS if synset.field == LOCATION else POINTERS
        for symbol, target in synset.pointers:
            if symbol in known and numbers[target] != number:
                links.setdefault((number, numbers[target]), Link(number, numbers[target], *known[symbol]))
        symbol, parent = next((p for p in synset.pointers if p[0] in ("@", "@i")), ("", None))
        parents.append((numbers.get(parent, -1), symbol == "@i"))

    fields = [synset.field for synset in synsets.values()]
    for (group, field), kinds in EVERYDAY_KINDS.items():
        broader, *narrower = (next(n for n in senses[word] if fields[n] == field) for word in (group, *kinds.split()))
        for kind in narrower:
            links[broader, kind], links[kind, broader] = (
                Link(broader, kind, *POINTERS["~"]),
                Link(kind, broader, *POINTERS["@"]),
            )

    def gloss_keys(gloss):
        words = re.findall("[a-z]{3,}", gloss.lower())
        forms = ([word, *(base for part in "nv" for base in base_forms(word, part))] for word in words)
        return sorted({keys[form] for word_forms in forms for form in word_forms if form in keys})

    glosses = [gloss_keys(synset.gloss) for synset in synsets.values()]
    # A word that occurs in very many glosses is useless for telling senses apart.
    gloss_counts = Counter(key for gloss in glosses for key in gloss)
    glosses = [[key for key in gloss if gloss_counts[key] < 2000] for gloss in glosses]
    irregular = sorted(
        f"{part} {key_of(form)}\t{key_of(base)}"
        for part, name in FILES.items()
        for form, base, *_ in map(str.split, lines(source / f"{name}.exc"))
    )
    write_arrays(
        FOLDER / "wordnet.safetensors",
        {
            **Network.pack(
                [s.words for s in synsets.values()], {k: list(v) for k, v in senses.items()}, links.values()
            ),
            "counts": np.array([count for key in keys for count in senses[key].values()], np.uint16),
            "parts": np.array([PARTS.index(synset.part) for synset in synsets.values()], np.uint8),
            "fields": np.array([synset.field for synset in synsets.values()], np.uint8),
            "parents": np.array([parent for parent, _ in parents], np.int32),
            "is_instance": np.array([instance for _, instance in parents], np.uint8),
            "gloss_rows": bounds(list(map(len, glosses))),
            "gloss_keys": np.array([key for gloss in glosses for key in gloss], np.int32),
            **Strings.pack("irregular", irregular),
        },
    )
    header = [line for line in (source / "data.noun").read_text("latin-1").splitlines() if line.startswith(" ")]
    (FOLDER / "LICENSE").write_text("".join(re.sub(r"^ +\d+ ?", "", line).rstrip() + "\n" for line in header))


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "/usr/share/wordnet"))
