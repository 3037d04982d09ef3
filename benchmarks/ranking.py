"""Ranking quality on the test collections, beside the peers. A collection is ranked by weights fitted without it."""

import json
import random
import string
import time
from dataclasses import replace
from statistics import fmean

import numpy as np
from common import collection, english, fresh, milliseconds, parts, table
from fitting import HELD_OUT
from judged import CLASSIC, NOISY, absent, of_meetings
from peers import Bm25, Hybrid, Reranked, minilm

from raadi import Archive
from raadi.evaluation.measures import relevance
from raadi.retrieval.params import METHODS


def held_out(method, name):
    by_set = json.loads(HELD_OUT.read_text()).get(method, {})
    return replace(METHODS[method], **next((own for left, own in by_set.items() if name.startswith(left)), {}))


def scores(rank, judged, depth=10):
    """`rank` gives, for some queries, their best documents to some depth."""
    ranked = dict(zip(judged.queries, rank(list(judged.queries.values()), depth), strict=True))
    return {measure: fmean(own.values()) for measure, own in relevance(ranked, judged.judgements).items()}


def score(rank, judged):
    return scores(rank, judged)["nDCG@10"]


def by_raadi(archive, method, name, rerank=True):
    options = {"method": held_out(method, name), "rerank": rerank}
    return lambda queries, k: [[document for document, _ in archive.rank(query, k=k, **options)] for query in queries]


def show(title, names, columns, mean=False):
    rows = []
    for system in columns[0]:
        values = [column[system] for column in columns]
        rows.append([system, *(f"{value:.3f}" for value in [*values, fmean(values)][: len(values) + mean])])
    table([title, *names, "Mean"] if mean else [title, *names], rows)


def classic(options):
    model, columns = minilm(), []
    for name in CLASSIC:
        archive, judged = collection(options, name)
        systems = {"bm25s": Bm25(judged.corpus).rank, "hybrid peer": Hybrid(judged.corpus, model, options.work).rank}
        systems |= {
            method: by_raadi(archive, method, name) for method in ("keyword", "expansion", "ufcnl", "ufcnl+rm3")
        }
        systems |= {
            "fused, not reranked": by_raadi(archive, "fused", name, False),
            "fused": by_raadi(archive, "fused", name),
        }
        columns.append({system: scores(rank, judged, 1000) for system, rank in systems.items()})
    for measure in ("nDCG@10", "MAP"):
        show(measure, CLASSIC, [{system: own[measure] for system, own in column.items()} for column in columns], True)


def speed(options):
    """The median of each collection's first 50 queries, to ten hits, against the hybrid peer."""
    model, rows = minilm(), []
    for name in (*CLASSIC, NOISY[0]):
        archive, judged = collection(options, name)
        hybrid, queries, row = Hybrid(judged.corpus, model, options.work), list(judged.queries.values())[:50], [name]
        for peer, rerank in ((hybrid, False), (Reranked(hybrid, METHODS["fused"].rerank_depth), True)):
            searches = lambda q, peer=peer: peer.rank([q], 10), lambda q, a=archive, r=rerank: a.search(q, rerank=r)
            asked = ["to warm it up first", *queries[: 15 if rerank else None]]
            theirs, ours = (np.median(milliseconds(search, asked)[1:]) for search in searches)
            row.append(f"{theirs:.1f} / {ours:.1f} ({theirs / ours:.2f})")
        rows.append(row)
    table(["Peer / raadi, ms (ratio)", "Not reranked", "Reranked, first 15"], rows)


def indexing(options):
    model, rows = minilm(), []
    for name in CLASSIC:
        corpus, began = collection(options, name)[1].corpus, time.perf_counter()
        Hybrid(corpus, model)
        with Archive(fresh(options.work / "scratch")) as archive:
            theirs, ours = time.perf_counter() - began, milliseconds(archive.add, [corpus])[0] / 1000
        rows.append([name, f"{theirs:.1f} / {ours:.1f} ({theirs / ours:.2f})"])
    table(["Indexing", "Peer / raadi, s (ratio)"], rows)


def noisy(options):
    """Every fifth question; none of them was fitted on."""
    columns = []
    for name in NOISY:
        archive, judged = collection(options, name)
        asked = list(judged.queries)[1::5]
        judged = replace(
            judged, queries={q: judged.queries[q] for q in asked}, judgements={q: judged.judgements[q] for q in asked}
        )
        systems = {"bm25s": Bm25(judged.corpus).rank, "fused, not reranked": by_raadi(archive, "fused", name, False)}
        systems["fused"] = by_raadi(archive, "fused", name)
        columns.append({system: score(rank, judged) for system, rank in systems.items()})
    show("nDCG@10", NOISY, columns)


def meetings(options):
    """meetings/val, and the half of the other collections' questions that the calibration did not see."""
    questions, rows = of_meetings(options, "val"), []
    lacking = absent(options, questions[0].archive, 1)
    for label, settings in {
        "keyword": {"method": "keyword"},
        "fused, not reranked": {"rerank": False},
        "fused": {},
    }.items():
        everything, shown = (
            [[(q.grade(hit), hit.confidence) for hit in q.search(weak=weak, **settings)] for q in questions]
            for weak in (True, False)
        )
        first = fmean(bool(hits and hits[0][0]) for hits in everything)
        kept = fmean(
            any(grade for grade, _ in own)
            for own, hits in zip(shown, everything, strict=True)
            if any(grade for grade, _ in hits)
        )
        refused = fmean(not question.search(**settings) for question in lacking)
        rows.append(
            [
                label,
                *(
                    f"{share:.1%}"
                    for share in (first, fmean(bool(hits and hits[0][0]) for hits in shown), kept, refused)
                ),
            ]
        )
    table(
        [
            f"{len(questions)} questions",
            "First hit right",
            "The same, weak hits hidden",
            "Keep a right hit",
            f"Of {len(lacking)} on other subjects, no hits",
        ],
        rows,
    )
    pairs = np.array([pair for hits in everything for pair in hits])
    bins = np.digitize(pairs[:, 1], edges := [0.1, 0.2, 0.3, 0.5])
    rows = [
        [f"from {[0, *edges][n]}", (bins == n).sum(), *pairs[bins == n].mean(axis=0)[::-1].round(2)]
        for n in np.unique(bins)
    ]
    table(["Confidence", "Hits", "Mean", "Share that are right"], rows)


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
        systems |= {method: by_raadi(archive, method, arguments[0]) for method in ("word", "root", "hybrid", "fused")}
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
    parts(__doc__, classic, noisy, meetings, speed, indexing, somali, nonsense)
