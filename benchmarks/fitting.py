"""Fit the weights of `fused` and `ufcnl`, and the calibration of confidence, and write them into the package.

The weights are also fitted with each collection left out in turn. ranking.py reports a collection by those.
"""

import json
import random
import string
from collections import defaultdict
from dataclasses import replace
from itertools import islice
from pathlib import Path

import judged
import numpy as np
from common import english, parts, rare_places, read_tsv, table
from moments import unsaid_words
from scipy.optimize import minimize
from scipy.special import expit, logsumexp
from wordfreq import zipf_frequency

from raadi.retrieval import phonetic_match
from raadi.retrieval.calibration import LOOKUP, best_of, probability
from raadi.retrieval.hits import hit_at
from raadi.retrieval.params import FITTED, FITTED_FILE, METHODS
from raadi.retrieval.query import terms_by_language
from raadi.retrieval.scope import Scope
from raadi.retrieval.selection import candidates

HELD_OUT = Path(__file__).with_name("held_out.json")
HEAVIEST = {"root": 4, "unembedded": 2}  # else Somali's scores outgrow other languages', at no cost in this fit
DEPTH = 60  # candidates of a question
IMPORTANCE = {"meetings": 2, "spoken-squad": 2}  # speech is what raadi is for; other sets count once
LOST = {"answerable": 0.04, "relevant": 0.01}  # shares of answered questions, and of right hits, that are hidden
START = {
    "fused": dict.fromkeys("phonetic concept root lsa unembedded gram window rocchio context speaker".split(), 0.5)
    | {"dense": 3},
    "ufcnl": {"concept": 1.0, "lsa": 0.5},
}


def training_sets(options):
    sets = {name: judged.of_collection(options, name) for name in judged.CLASSIC}
    sets["spoken-squad"] = [
        q for n, name in enumerate(judged.NOISY) for q in judged.of_collection(options, name)[5 * n :: 30]
    ]
    sets["masakhanews-som"] = judged.of_collection(options, "masakhanews-som")[::5]
    return sets | {"meetings": judged.of_meetings(options, "train")}


def examples(questions, params, names, depth=DEPTH):
    """Each question's best candidates: the signal behind each weight, the rest of the score, and their grades."""
    signals, rest = np.zeros((len(questions), depth, len(names))), np.full((len(questions), depth), -1e3)
    grades = np.zeros((len(questions), depth))
    for row, question in enumerate(questions):
        ranking = question.archive.ranking(question.text, method=params, under=question.under)
        best, seen = ranking.best(depth), set()
        for column, name in enumerate(names):
            if name in ranking.signals:  # a short query has a share of the weight
                share = getattr(ranking.analysis.params, name) / getattr(params, name)
                signals[row, : len(best), column] = share * ranking.signals[name][best]
        rest[row, : len(best)] = ranking.scores[best] - signals[row, : len(best)] @ [getattr(params, n) for n in names]
        for column, passage in enumerate(best.tolist()):
            shard, own = ranking.snapshot.locate(passage)
            name, middle = shard.id(shard.documents[own]), shard.intervals[own].mean()
            if question.under:
                grades[row, column] = any(start <= middle <= end for start, end in question.spans)
            elif name in seen:  # a document is ranked by its best passage
                rest[row, column] = -1e3
            else:
                grades[row, column] = question.grades.get(name, 0)
                seen.add(name)
    kept = grades.any(axis=1)
    return signals[kept], rest[kept], grades[kept]


def listwise(sets, free):
    """Weights of at least zero, by the softmax loss. Each set has a temperature of its own."""

    def loss(parameters):
        weights, total, gradient = parameters[: len(free)], 0, np.zeros(len(parameters))
        for place, (name, (signals, rest, grades)) in enumerate(sets.items(), len(free)):
            scores, shares = rest + signals @ weights, grades / grades.sum(axis=1, keepdims=True)
            logs = parameters[place] * scores - logsumexp(parameters[place] * scores, axis=1, keepdims=True)
            if name == "meetings":  # any one passage of the answer will do
                shares = np.exp(logs - (right := logsumexp(logs, axis=1, b=grades, keepdims=True))) * grades
            total -= IMPORTANCE.get(name, 1) * (right.mean() if name == "meetings" else (shares * logs).sum(1).mean())
            errors = IMPORTANCE.get(name, 1) * (np.exp(logs) - shares) / len(scores)
            gradient[: len(free)] += parameters[place] * np.einsum("qc,qcf->f", errors, signals)
            gradient[place] = (errors * scores).sum()
        return total, gradient

    bounds = [(0, HEAVIEST.get(name, 10) * is_free) for name, is_free in free.items()] + [(0.1, None)] * len(sets)
    return minimize(
        loss, [0.5 * is_free for is_free in free.values()] + [3] * len(sets), jac=True, bounds=bounds, tol=1e-12
    ).x[: len(free)]


def quality(example, weights):
    """nDCG@10 among the candidates."""
    signals, rest, grades = example
    order, discounts = np.argsort(-(rest + signals @ weights))[:, :10], 1 / np.log2(np.arange(2, 12))
    return np.mean(np.take_along_axis(grades, order, 1) @ discounts / (-np.sort(-grades)[:, :10] @ discounts))


def fitted(sets, names):
    """On all the sets, under "", and without each."""
    return {
        left: dict(
            zip(
                names,
                listwise({n: s for n, s in sets.items() if n != left}, dict.fromkeys(names, True)).round(3),
                strict=True,
            )
        )
        for left in ["", *sets]
    }


def weights(options):
    questions, held_out = training_sets(options), {}
    for method, start in START.items():
        names, base, current = list(start), replace(METHODS[method], rerank=0), start
        for _ in range(2):  # feedback and context depend on the weights of the stage before
            params = replace(base, **{name: max(weight, 0.01) for name, weight in current.items()})
            sets = {name: examples(own, params, names) for name, own in questions.items()}
            held_out[method] = fitted(sets, names)
            current = held_out[method][""]
        rows = []
        for dropped in ["nothing", *names]:
            free = {name: name != dropped for name in names}
            # No other set has speakers or neighbours, so the meetings are scored as fitted, and held out by `val`.
            others = {n: {m: own for m, own in sets.items() if m != n or m == "meetings"} for n in sets}
            scores = [quality(sets[n], listwise(others[n], free)) for n in sets]
            rows.append([dropped, current.get(dropped, ""), *(f"{score:.3f}" for score in [*scores, np.mean(scores)])])
        table([f"{method}, held out, without", "Its weight", *sets, "Mean"], rows)
    params = replace(METHODS["fused"], **held_out["fused"][""], rerank=0.1)
    english_sets = {name: own for name, own in questions.items() if name != "masakhanews-som"}
    sets = {name: examples(own, params, ["rerank"], params.rerank_depth) for name, own in english_sets.items()}
    reranks = fitted(sets, ["rerank"])
    for left, own in held_out["fused"].items():
        own |= reranks.get(left, reranks[""])
    FITTED.update({method: by_set.pop("") for method, by_set in held_out.items()})
    save(HELD_OUT, held_out)
    save(FITTED_FILE, FITTED)


def logistic(features, labels, rising=0):
    """A bias and weights, with a slight penalty on those. The first `rising` weights are at least zero."""
    features, labels = np.column_stack([np.ones(len(labels)), features]), np.array(labels, float)

    def loss(weights):
        logits = features @ weights
        penalty = 0.1 * weights[1:] @ weights[1:]
        gradient = features.T @ (expit(logits) - labels) + 0.2 * np.append(0, weights[1:])
        return (np.logaddexp(0, logits) - labels * logits).sum() + penalty, gradient

    bounds = [(0 if 0 < column <= rising else None, None) for column in range(features.shape[1])]
    return minimize(loss, np.zeros(features.shape[1]), jac=True, bounds=bounds).x.round(3).tolist()


def phonetic(options):
    """On two small Whispers' transcripts, and other words than those reported on: as many said as unsaid."""
    utterances, rare, places = (
        read_tsv(options.data / "speech/english/reference.tsv"),
        rare_places(options),
        defaultdict(list),
    )
    for row in utterances:
        for word in row["text"].split():
            if word not in rare and word.isalpha() and len(word) > 3 and zipf_frequency(word, "en") < 3.3:
                places[word].append((Path(row["path"]).stem, float(row["start"]), float(row["end"])))
    generator, features, labels = random.Random(1), [], []
    unsaid = unsaid_words(rare, utterances, 1000 + len(places) // 2)[1000:]
    unsaid += ["".join(generator.choices(string.ascii_lowercase, k=generator.randint(5, 10))) for _ in list(unsaid)]
    for options.model in ("whisper-tiny", "whisper-base"):
        snapshot = english(options).ranking("").snapshot
        for word in [*places, *unsaid]:
            terms = terms_by_language(word, snapshot)["en"]
            for sought in phonetic_match.sought_in(snapshot, terms):
                for shard, _, spans, rows in phonetic_match.candidates(snapshot, terms, sought, Scope(snapshot.live)):
                    for first, passage, row in zip(spans.firsts, shard.passages_of(spans.firsts), rows, strict=True):
                        name, time = Path(shard.path(shard.documents[passage])).stem, shard.times[first]
                        if shard.words(first, first) != [word]:
                            features.append(row)
                            labels.append(any(name == n and a <= time <= b for n, a, b in places.get(word, ())))
    FITTED["calibration"]["phonetic"] = logistic(features, labels)
    save(FITTED_FILE, FITTED)


def supports(question, params):
    ranking = question.archive.ranking(question.text, method=params, under=question.under)
    found = islice(candidates(ranking, 10), 10)
    return [(c.support, question.grade(hit_at(*ranking.snapshot.locate(c.passage), c.matches, 0)) > 0) for c in found]


def calibration(options):
    """On the first hits of judged questions, and of questions on subjects that the archive lacks."""
    sets, params = training_sets(options), replace(METHODS["fused"], **FITTED["fused"])
    meetings, others = sets["meetings"], (sets[name][0].archive for name in ("spoken-squad", "med"))
    asked = [supports(question, params) for own in sets.values() for question in own]
    lacking = [
        *judged.absent(options, meetings[0].archive, 0),
        *(judged.Question(a, q.text) for a in others for q in meetings[::10]),
    ]
    lacking = [supports(question, params) for question in lacking]
    for kind, hidden in {"reranked": {}, "dense": {"logit": None}, "lexical": {"logit": None, "cosine": None}}.items():
        calibrate(kind, asked, lacking, hidden, 0.5 if hidden else 1)  # on less evidence, less is hidden


def calibrate(kind, asked, lacking, hidden, strictness):
    """`asked` and `lacking` have the `supports` of each question. `hidden` is evidence that this kind does not have."""
    answered = [own for own in asked if any(label for _, label in own)]
    hits = [pair for own in answered for pair in own]
    queries = [
        (best_of([s for s, _ in own]), label)
        for label, side in ((True, answered), (False, lacking))
        for own in side
        if own
    ]
    for model, pairs in {"answerable": queries, "relevant": hits}.items():
        own = [(s, label) for full, label in pairs if (s := full._replace(**hidden)).kind == kind and s.terms > LOOKUP]
        features, labels = np.array([support.features for support, _ in own]), np.array([label for _, label in own])
        FITTED["calibration"][name := f"{model}, {kind}"] = logistic(features, labels, rising=3)
        lost = strictness * LOST[model]
        FITTED["thresholds"][name] = round(np.quantile(probability(name, features[labels]), lost), 3)
    save(FITTED_FILE, FITTED)


def save(file, content):
    groups = (
        ",\n".join(f"    {json.dumps(key)}: {json.dumps(value)}" for key, value in own.items())
        for own in content.values()
    )
    file.write_text(
        "{\n"
        + ",\n".join(f'  "{name}": {{\n{lines}\n  }}' for name, lines in zip(content, groups, strict=True))
        + "\n}\n"
    )


if __name__ == "__main__":
    parts(__doc__, weights, phonetic, calibration)
