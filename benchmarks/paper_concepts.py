"""Onifade and Ibitoye's experiment: spoken queries on CACM, by keyword spotting, query expansion and UFCNL.

The queries are the first 20 judged ones, in the order of their numbers. Their speech is synthetic.
"""

from dataclasses import replace
from statistics import fmean

import numpy as np
from common import VOICES, Voice, collection, parts, plot, table, word_error_rate, write_opus
from judged import CLASSIC
from ranking import held_out

from raadi.evaluation.experiment import Results, compare
from raadi.evaluation.measures import coherence, significance
from raadi.retrieval.params import METHODS

PAPER = ("keyword", "expansion", "ufcnl")
MEASURES = ("set precision@10", "set recall@10", "cohesion", "cohesion above 0.5", "entropy", "nDCG@10")
SIZES = (0, 10, 25, 50, 75, 100, 1000)  # words that are not stop words


def spoken(options, archive, typed):
    """For each voice, the collection with the recogniser's hypotheses as its queries."""
    for name in VOICES:
        voice, hypotheses = None, {}
        for query, text in typed.queries.items():
            if not (file := options.work / "cacm-queries" / f"{name}-{query}.opus").exists():
                voice = voice or Voice(name)
                write_opus(file, voice.say(text))
            hypotheses[query] = archive.hear(file)
        yield name, replace(typed, queries=hypotheses)


def averaged(runs):
    """The mean over the voices, for each method, measure and query."""
    first = runs[0].scores
    return Results(
        {
            method: {
                measure: {query: fmean(run.scores[method][measure].get(query, 0) for run in runs) for query in by_query}
                for measure, by_query in measures.items()
            }
            for method, measures in first.items()
        }
    )


def experiment(options):
    archive, judged = collection(options, "cacm")
    first = sorted(judged.queries, key=int)[:20]
    typed = replace(
        judged, queries={q: judged.queries[q] for q in first}, judgements={q: judged.judgements[q] for q in first}
    )
    methods, voices = (
        {name: held_out(name, "cacm") for name in (*PAPER, "fused")},
        dict(spoken(options, archive, typed)),
    )
    by_voice, by_typing = (
        averaged([compare(archive, recognised, methods) for recognised in voices.values()]),
        compare(archive, typed, methods),
    )
    scores = by_voice.scores

    rows = [
        [q, *(f"{100 * scores[method][measure][q]:.0f}" for measure in MEASURES[:2] for method in PAPER)] for q in first
    ]
    table(["Table 1: query", *(f"{kind} %, {method}" for kind in ("Precision", "Recall") for method in PAPER)], rows)

    def cell(method, measure):
        p = significance(scores[method][measure], scores["keyword"][measure])
        mean = f"{by_voice.mean(method, measure):.3f}"
        return mean if method == "keyword" else f"{mean} (p={p:.2f})"

    rows = [
        [
            method,
            *(cell(method, measure) for measure in MEASURES),
            f"{by_voice.mean(method, 'nDCG@10') / by_typing.mean(method, 'nDCG@10'):.1%}",
        ]
        for method in methods
    ]
    table(["Table 2", *MEASURES, "Of the typed nDCG@10"], rows)
    errors = [word_error_rate(typed.queries.values(), recognised.queries.values()) for recognised in voices.values()]
    table(["Voice", "WER of the queries"], [[name, f"{error:.1%}"] for name, error in zip(voices, errors, strict=True)])
    by_size(options, archive, [text for recognised in voices.values() for text in recognised.queries.values()])


def by_size(options, archive, queries):
    from raadi.concepts.vectors import unit
    from raadi.retrieval.dense import latent_vectors

    with plot(options, "cohesion", 2) as axes:
        for method in PAPER:
            points = []
            for text in queries:
                ranking = archive.ranking(text, method=method)
                top = list(ranking.documents(10).values())
                vectors = latent_vectors(ranking.snapshot, np.array(top))
                for passage, cosine in zip(top, vectors @ unit(vectors.mean(axis=0)), strict=True):
                    shard, row = ranking.snapshot.locate(passage)
                    points.append((shard.lengths[row], cosine, coherence(ranking.snapshot, [passage])["entropy"]))
            points = np.array(points)
            bins = np.digitize(points[:, 0], SIZES)
            means = np.array([points[bins == size_bin].mean(axis=0) for size_bin in np.unique(bins)])
            for column, (axis, label) in enumerate(zip(axes, ("Cohesion", "Entropy, bits"), strict=True), 1):
                axis.plot(means[:, 0], means[:, column], "o-", label=method)
                axis.set(xlabel="Size of the hit, in words", ylabel=label)
        axes[1].legend()


def ablations(options):
    """On the typed queries of four collections: twenty are too few to tell these apart."""
    results = [compare(*collection(options, name), variants(held_out("ufcnl", name))) for name in CLASSIC]
    rows = [[name, *(f"{result.mean(name, 'MAP'):.3f}" for result in results)] for name in results[0].scores]
    rows = [[*row, f"{fmean(result.mean(row[0], 'MAP') for result in results):.3f}"] for row in rows]
    table(["MAP", *CLASSIC, "Mean"], rows)


def variants(ufcnl):
    return {
        "ufcnl": ufcnl,
        "without UNL": replace(ufcnl, graph=0),
        "without the network": replace(ufcnl, concept=0),
        "without LSA": replace(ufcnl, lsa=0),
        "ufcnl+rm3": METHODS["ufcnl+rm3"],
        "max-min for max-product": replace(ufcnl, composition="max-min"),
    }


if __name__ == "__main__":
    parts(__doc__, experiment, ablations)
