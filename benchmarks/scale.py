"""Search from ten thousand passages to a million.

The text is generated: words drawn by their frequency in English, 80 to a passage, about half a minute of speech.
The sentence vectors are random, and are put in place beforehand. So this measures time and memory, not quality.
"""

import json
import random
import shutil
import string
import time
from multiprocessing import get_context

import numpy as np
import psutil
from common import fresh, milliseconds, parts, plot, table
from wordfreq import get_frequency_dict

from raadi import Archive
from raadi.concepts.derived_indexes import WIDTH, unembedded
from raadi.language import profile
from raadi.machine import cores
from raadi.store.embeddings import digests_of

SIZES, FILE, WORDS = (10_000, 100_000, 300_000, 1_000_000), 10_000, 80


def corpus(options, number):
    file = options.work / "generated" / f"{number:03}" / "corpus.jsonl"
    if not file.exists():
        frequencies = {
            word: share for word, share in get_frequency_dict("en").items() if word.isascii() and word.isalpha()
        }
        words, chances = np.array(list(frequencies), object), np.array(list(frequencies.values()))
        rows = words[np.random.default_rng(number).choice(len(words), (FILE, WORDS), p=chances / chances.sum())]
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(
            "".join(json.dumps({"_id": f"{number}-{n}", "text": " ".join(row)}) + "\n" for n, row in enumerate(rows))
        )
    return file


def questions(file, count, seed=0):
    """Two to five words of some passage; and, for `find`, its longest word, every other time misspelled."""
    generator, stop_words = random.Random(seed), profile("en").stop_words
    texts = generator.sample(file.read_text().splitlines(), count)
    words = [[word for word in json.loads(text)["text"].split() if word not in stop_words] for text in texts]
    terms = [max(passage, key=len) for passage in words]
    terms[::2] = [term[:4] + generator.choice(string.ascii_lowercase) + term[5:] for term in terms[::2]]
    return [" ".join(generator.sample(passage, generator.randint(2, 5))) for passage in words], terms


def grow(folder, files):
    with Archive(folder) as archive:
        began = time.process_time()
        archive.add(files, language="en", embeddings=False)
        elapsed = time.process_time() - began
        for model, shard, passages in unembedded(archive._index.snapshot()):
            digests = digests_of(model, map(shard.texts.__getitem__, passages.tolist()))
            archive._catalogue.embeddings.save(
                digests,
                np.random.default_rng(len(shard)).integers(-127, 127, (len(digests), WIDTH), np.int8),
            )
        archive._index.update()
    (folder / "seconds").write_text(str(elapsed))


def probe(folder, file, note):
    queries, terms = questions(file, 200)
    with Archive(folder) as archive:
        archive.search("to warm it", rerank=False)
        searches = (
            (lambda query: archive.search(query, rerank=False), queries),
            (lambda term: archive.find(term, k=100), terms),
        )
        times = [np.percentile(milliseconds(*search), (50, 95)) for search in searches]
        memory = psutil.Process().memory_info()
        note.write_text(f"A note on pelicans, written at {time.time()}.")
        return (
            times,
            (memory.rss >> 20, (memory.rss - memory.shared) >> 20),
            milliseconds(archive.add, [note])[0] / 1000,
        )


def apart(function, *arguments):
    """In a process of its own, so that its memory is its own."""
    with get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments)


def archives(options):
    """Each grows from a copy of the one before. They are kept between runs."""
    folders = [options.work / f"scale-{size}" for size in SIZES]
    for size, folder, smaller in zip(SIZES, folders, [None, *folders], strict=False):
        if not (folder / "seconds").exists():
            if smaller:
                shutil.copytree(smaller, fresh(folder), ignore=shutil.ignore_patterns("seconds"))
            apart(grow, folder, [corpus(options, number) for number in range(size // FILE)])
    return folders


def million(options):
    rows, points, spent = [], [], 0
    for size, folder in zip(SIZES, archives(options), strict=True):
        spent += float((folder / "seconds").read_text())
        (fused, find), (resident, private), adding = apart(probe, folder, corpus(options, 0), options.work / "note.txt")
        disk = sum(file.stat().st_size for file in folder.rglob("*")) >> 20
        rows.append(
            [
                f"{size:,}",
                f"{spent:.0f} s",
                *("{:.0f} / {:.0f}".format(*times) for times in (fused, find)),
                f"{resident} / {private}",
                disk,
                f"{adding:.1f} s",
            ]
        )
        points.append((size, fused[1], find[1], resident, private))
    table(
        [
            "Passages",
            "Indexing, one core",
            "fused p50 / p95, ms",
            "find p50 / p95, ms",
            "MB resident / not mapped",
            "MB on disk",
            "Adding a file",
        ],
        rows,
    )
    sizes, *columns = np.array(points).T
    with plot(options, "scale", 2) as axes:
        for number, label in enumerate(("fused", "find", "resident", "not mapped from files")):
            axes[number // 2].loglog(sizes, columns[number], "o-", label=label)
        for axis, label in zip(axes, ("95th percentile, ms", "Memory, MB"), strict=True):
            axis.set(xlabel="Passages", ylabel=label)
            axis.legend()


def keyword(options):
    """Queries that neither side has seen, to the ids of the best ten of 100,000 passages."""
    from peers import Bm25

    whole = options.work / "generated/all.jsonl"
    whole.write_bytes(b"".join(corpus(options, number).read_bytes() for number in range(10)))
    warm, single, batch = (questions(whole, 2000, seed)[0] for seed in range(3))
    with Archive(options.work / "hundred-thousand") as archive:
        archive.add(whole, language="en", embeddings=False)
        systems = {f"bm25s, {backend}": Bm25(whole, backend=backend) for backend in ("numpy", "numba")}
        runs = {
            name: [lambda queries, peer=peer, n=n: peer.best(queries, 10, n) for n in (0, cores())]
            for name, peer in systems.items()
        }
        runs["raadi"] = [lambda queries: [archive.rank(query, method="keyword") for query in queries]]
        rows = []
        for name, ways in runs.items():
            for way in ways:
                way(warm[:200])
            one = milliseconds(ways[0], [[query] for query in single]).mean()
            rows.append([name, 1000 * one, 1000 * min(milliseconds(way, [batch])[0] for way in ways) / len(batch)])
    best = [min(row[column] for row in rows[:-1]) for column in (1, 2)]
    table(
        ["keyword, µs a query (ratio to the fastest peer)", "Single", "Batched"],
        [
            [name, *(f"{time:.0f} ({peer / time:.2f})" for time, peer in zip(times, best, strict=True))]
            for name, *times in rows
        ],
    )


if __name__ == "__main__":
    parts(__doc__, keyword, archives, million)
