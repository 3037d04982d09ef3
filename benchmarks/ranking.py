"""Ranking quality on the test collections, with one set of defaults, beside the peers."""

import random
import string
import time
from statistics import fmean

import numpy as np
from common import collection, english, fresh, milliseconds, parts, table
from peers import Bm25, Hybrid, minilm

from raadi import Archive
from raadi.evaluation.measures import relevance

CLASSIC = ("cacm", "cisi", "med", "cranfield")


def score(rank, judged, measure="nDCG@10"):
    """`rank` gives, for some queries, their best documents to some depth."""
    ranked = rank(list(judged.queries.values()), 1000 if measure == "MAP" else 10)
    return fmean(relevance(dict(zip(judged.queries, ranked, strict=True)), judged.judgements)[measure].values())


def by_raadi(archive, method):
    return lambda queries, k: [[name for name, _ in archive.rank(query, k=k, method=method)] for query in queries]


def show(title, names, columns, mean=False):
    rows = []
    for system in columns[0]:
        scores = [column[system] for column in columns]
        if mean:
            scores.append(fmean(scores))
        rows.append([system, *(f"{value:.3f}" for value in scores)])
    table([title, *names, "Mean"] if mean else [title, *names], rows)


def classic(options):
    """Quality, and in the same run the speed of indexing and of searching against the hybrid peer."""
    model, results, speeds = minilm(), {"nDCG@10": [], "MAP": []}, []
    for name in CLASSIC:
        _, judged = collection(options, name)
        began = time.perf_counter()
        hybrid, middle = Hybrid(judged.corpus, model), time.perf_counter()
        with Archive(fresh(options.work / "scratch")) as archive:
            archive.add(judged.corpus)
            indexing = middle - began, time.perf_counter() - middle
            archive.search("to warm it")
            hybrid.rank(["to warm it"], 10)
            queries = list(judged.queries.values())
            searching = [
                np.median(milliseconds(search, queries))
                for search in (lambda query, peer=hybrid: peer.rank([query], 10), archive.search)
            ]
            speeds.append([name, *(f"{a:.1f} / {b:.1f} ({a / b:.2f})" for a, b in (indexing, searching))])
            systems = {"bm25s": Bm25(judged.corpus).rank, "bm25s and MiniLM, by RRF": hybrid.rank}
            systems |= {method: by_raadi(archive, method) for method in ("keyword", "expansion", "ufcnl", "fused")}
            for measure, columns in results.items():
                columns.append({system: score(rank, judged, measure) for system, rank in systems.items()})
    for measure, columns in results.items():
        show(measure, CLASSIC, columns, mean=True)
    table(["Peer / raadi fused (ratio)", "Indexing, s", "Median query, ms"], speeds)


def noisy(options):
    names, columns = [f"spoken-squad-{kind}" for kind in ("wer23", "wer44", "wer54")], []
    for name in names:
        archive, judged = collection(options, name)
        columns.append(
            {"bm25s": score(Bm25(judged.corpus).rank, judged), "fused": score(by_raadi(archive, "fused"), judged)}
        )
        archive._index.snapshot().is_large = True
        columns[-1]["fused, with the short cuts of a large archive"] = score(by_raadi(archive, "fused"), judged)
    show("nDCG@10", names, columns)


def somali(options):
    sets = {
        "masakhanews-som": ("masakhanews-som",),
        "respelled": ("masakhanews-som", "queries-respelled.jsonl"),
        "somali-ir": ("somali-ir",),
    }
    columns = []
    for arguments in sets.values():
        archive, judged = collection(options, *arguments)
        systems = {"bm25s": Bm25(judged.corpus, english=False).rank}
        systems |= {method: by_raadi(archive, method) for method in ("word", "root", "hybrid", "fused")}
        columns.append({system: score(rank, judged) for system, rank in systems.items()})
    show("nDCG@10", sets, columns)


def nonsense(options):
    """Queries of one to three words, each of five to ten random letters."""
    generator = random.Random(2027)
    lengths = [[generator.randint(5, 10) for _ in range(generator.randint(1, 3))] for _ in range(100)]
    queries = [
        " ".join("".join(generator.choices(string.ascii_lowercase, k=k)) for k in word_lengths)
        for word_lengths in lengths
    ]
    archives = {"speech/english": english(options), "cacm": collection(options, "cacm")[0]}
    table(
        ["100 queries of random letters", "With no hits"],
        [[name, sum(not archive.search(query) for query in queries)] for name, archive in archives.items()],
    )


if __name__ == "__main__":
    parts(__doc__, classic, noisy, somali, nonsense)
