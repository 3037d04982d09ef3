"""Questions in one language and passages in another, on FLORES. The shipped tables never saw `flores-devtest`."""

import json
import random
import re
import shutil
import sys
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import islice, product
from pathlib import Path
from statistics import fmean

import numpy as np
from common import collection, milliseconds, parts, read_tsv, table, write_opus
from common import english as english_tape
from fitting import calibrate
from wordfreq import zipf_frequency

from raadi import Archive, models
from raadi.language import profile
from raadi.models.card import Card
from raadi.readers.corpus import records
from raadi.retrieval.hits import hit_at
from raadi.retrieval.params import METHODS
from raadi.retrieval.selection import candidates
from raadi.translation import available

SPOKEN = 200  # sentences
NAMES = {"so": "Somali", "ha": "Hausa", "sw": "Swahili"}


def pairs(options, code, part="devtest"):
    lines = (options.data / f"parallel/en-{code}/flores-{part}.tsv").read_text("utf-8").splitlines()
    return [line.split("\t") for line in lines]


def four_words(sentence):
    """Its four rarest lower-case words, in their order."""
    words = [word for word in dict.fromkeys(re.findall(r"[^\W\d_]+", sentence)) if word.islower()]
    rarest = sorted(words, key=lambda word: zipf_frequency(word, "en"))[:4]
    return " ".join(word for word in words if word in rarest)


def indexed(options, name, **texts):
    """An archive of sentences, by language and number."""
    archive = Archive(options.work / "flores" / name)
    for code, numbered in texts.items():
        if not (file := archive.path.with_name(f"{name}-{code}") / "corpus.jsonl").exists():
            file.parent.mkdir(parents=True)
            file.write_text("".join(json.dumps({"_id": str(n), "text": text}) + "\n" for n, text in numbered))
        archive.add(file, language=code)
    return archive


def reciprocal_rank(archive, numbered, **settings):
    """The mean, to a depth of ten."""
    ranked = (([name for name, _ in archive.rank(query, **settings)], str(number)) for number, query in numbered)
    return fmean(1 / (names.index(right) + 1) if right in names else 0 for names, right in ranked)


def text(options):
    rows = []
    for code, name in NAMES.items():
        english, other = (list(enumerate(side)) for side in zip(*pairs(options, code), strict=True))
        four = [(number, four_words(sentence)) for number, sentence in english]
        with indexed(options, code, **{code: other}) as archive, indexed(options, "en", en=english) as in_english:
            scores = (
                reciprocal_rank(archive, english),
                reciprocal_rank(archive, four),
                reciprocal_rank(in_english, other),
            )
            rows.append([name, *(f"{score:.3f}" for score in scores)])
    table(["MRR@10", "From an English sentence", "From four words", "Its sentence to English"], rows)


def halves(options, code, part):
    """An archive with every other sentence in English, and the rest in the other language."""
    numbered = list(enumerate(pairs(options, code, part)))
    texts = {"en": [(n, pair[0]) for n, pair in numbered[::2]], code: [(n, pair[1]) for n, pair in numbered[1::2]]}
    return indexed(options, f"{part}-{code}-mixed", **texts), [(n, four_words(pair[0])) for n, pair in numbered]


def with_somali_news(options):
    """Spoken-SQuAD beside the Somali news, and every twentieth of its questions."""
    alone, judged = collection(options, "spoken-squad-wer23")
    alone.close()
    if not (folder := options.work / "squad-and-somali").exists():
        shutil.copytree(alone.path, folder)
    archive = Archive(folder)
    archive.add(options.data / "collections/masakhanews-som/corpus.jsonl", language="so")
    return archive, [(next(iter(judged.judgements[name])), text) for name, text in judged.queries.items()]


def mixed(options):
    """Neither language should crowd the other out. The questions are English, and are not reranked."""
    (archive, four), (squad, questions) = halves(options, "so", "devtest"), with_somali_news(options)
    cases = {
        "FLORES, to its English half": (archive, four[::2], "en"),
        "FLORES, to its Somali half": (archive, four[1::2], "so"),
        "Spoken-SQuAD beside Somali news": (squad, questions[1::20], "en"),
    }
    rows = [
        [name, *(f"{reciprocal_rank(own, asked, rerank=False, language=only):.3f}" for only in (code, None))]
        for name, (own, asked, code) in cases.items()
    ]
    table(["MRR@10", "In the answer's language alone", "In both"], rows)


def silence(options):
    """With weak hits hidden. The questions on other subjects come from cranfield and cacm."""
    english, somali = zip(*pairs(options, "so"), strict=True)
    others = [
        text
        for name in ("cranfield", "cacm")
        for *_, text in records(options.data / f"collections/{name}/queries.jsonl")
    ]
    rows = []
    with indexed(options, "so", so=enumerate(somali)) as archive:
        for name, shorten in {"sentences": str, "four words": four_words}.items():
            found = [(str(n), shorten(text)) for n, text in list(enumerate(english))[::3]]
            found = [(n, text) for n, text in found if n in dict(archive.rank(text))]
            kept = fmean(n in [hit.id for hit in archive.search(text)] for n, text in found)
            rows.append([name, f"{kept:.0%}", f"{fmean(not archive.search(shorten(text)) for text in others):.0%}"])
    table(["English", "Keep their right hit", f"Of {len(others)} on other subjects, no hits"], rows)


def speech(options):
    """Synthetic Somali in a voice that the model never heard, of the sentences that its language model never saw."""
    from somali_voices import by_espeak, by_piper, speakable

    known, somali = (options.data / "somali/translated.txt").read_text("utf-8"), profile("so")
    known = " ".join(somali.spoken_words(known))
    said = {
        number: (english, other, words)
        for number, (english, other) in enumerate(pairs(options, "so"))
        if speakable(words := somali.spoken_words(other))
        and not any(" ".join(words[at : at + 8]) in known for at in range(max(len(words) - 7, 1)))
    }
    said = dict(list(said.items())[:: len(said) // SPOKEN][:SPOKEN])
    voices = {
        "Piper": lambda words, generator: by_piper("john", words, generator),
        "eSpeak": lambda words, generator: by_espeak(words, generator, "om", "travis"),
    }
    archives = {"text": (indexed(options, "spoken", so=[(n, text) for n, (_, text, _) in said.items()]), str)}
    for voice, say in voices.items():
        folder = options.work / f"flores-{voice}"
        for number, (*_, words) in said.items():
            if not (file := folder / f"{number}.opus").exists():
                write_opus(file, say(words, random.Random(number)))
        archive = Archive(options.work / "flores" / f"{voice}-{Card.read(models.fetch('somali')).encoder}")
        archive.add(folder, language="so", speakers=0)
        archives[voice] = archive, lambda number, folder=folder: str(folder.resolve() / f"{number}.opus")
    rows = []
    for name, (archive, id_of) in archives.items():
        asked = ([(id_of(n), shorten(english)) for n, (english, *_) in said.items()] for shorten in (str, four_words))
        rows.append([name, *(f"{reciprocal_rank(archive, own):.3f}" for own in asked)])
    table([f"MRR@10, {len(said)} sentences", "From an English sentence", "From four words"], rows)


def speed(options):
    """The same questions with and without translation, in the Somali news, and in that beside English."""
    four = [four_words(english) for english, _ in pairs(options, "so")]
    sentences, plain = [english for english, _ in pairs(options, "so")], replace(METHODS["fused"], translation=0)
    rows = []
    for name, archive in {
        "Somali": collection(options, "masakhanews-som")[0],
        "both": with_somali_news(options)[0],
    }.items():
        row = [name]
        for queries in (four, sentences):
            without, crossed = (
                np.median(milliseconds(partial(archive.search, rerank=False, method=method), queries[start:400:2]))
                for start, method in enumerate((plain, "fused"))
            )
            row.append(f"{without:.1f} / {crossed:.1f}")
        rows.append(row)
    table(["Median ms, without / with", "Four words", "A sentence"], rows)


def european(options):
    """Real tape in five languages beside an hour of English. The questions are model-labelled."""
    questions = read_tsv(Path(__file__).with_name("european_questions.tsv"))
    clips = read_tsv(options.data / "speech/multilingual/test.tsv")
    (alone := english_tape(options)).close()
    if not (folder := options.work / "european").exists():
        shutil.copytree(alone.path, folder)
    with Archive(folder) as archive:
        files = [(options.data / "speech/multilingual" / clip["path"]).resolve() for clip in clips]
        archive.add(files, speakers=0)
        right = Counter()
        for row in questions:
            (answer,) = (str(file) for file, clip in zip(files, clips, strict=True) if row["holds"] in clip["sentence"])
            first = [hit.path for hit in archive.search(row["question"], k=1)]
            right[row["language"], first == [answer]] += 1
    rows = [[code, right[code, True], right[code, True] + right[code, False]] for code in sorted({c for c, _ in right})]
    table(["Asked in", "First hit right", "Of"], rows)


def without_dev(options):
    """From here on, tables that were built without flores-dev take the place of the shipped ones."""
    sys.path.insert(0, str(Path(__file__).parents[1] / "scripts"))
    from make_tables import build

    available.SHIPPED = options.work / "tables"
    if not available.SHIPPED.exists():
        available.SHIPPED.mkdir()
        build(options.data, available.SHIPPED, ("flores-dev", "flores-devtest"))
    available.shipped.cache_clear()
    available.shipped_directions.cache_clear()


def calibration(options):
    """Of translated hits, on flores-dev as sentences and as passages of four. It writes fitted.json."""
    without_dev(options)
    others = [
        text for name in ("med", "cisi") for *_, text in records(options.data / f"collections/{name}/queries.jsonl")
    ]
    others = [text for text in others if len(text) < 300] + [
        row["question"] for row in read_tsv(options.data / "meetings/train.tsv")[::20]
    ]
    asked, lacking = [], []
    for code, size in (("so", 1), ("so", 4), ("ha", 4)):
        english, other = zip(*pairs(options, code, "dev"), strict=True)
        passages = enumerate(" ".join(other[at : at + size]) for at in range(0, len(other), size))
        archive = indexed(options, f"dev-{code}-{size}", **{code: passages})

        def first_hits(text, right=None, archive=archive):
            ranking = archive.ranking(text)
            found = islice(candidates(ranking, 10), 10)
            return [(c.support, hit_at(*ranking.snapshot.locate(c.passage), [], 0).id == right) for c in found]

        for shorten, step in ((str, 12), (four_words, 4)):
            asked += [first_hits(shorten(english[n]), str(n // size)) for n in range(0, len(english), step)]
            lacking += [first_hits(shorten(text)) for text in others]
    calibrate("translated", asked, lacking, {}, 2.5)  # four rare words are a harder question than most


def weights(options):
    """Those of `across` in fitted.json, on flores-dev."""
    without_dev(options)
    (archive, four), (squad, questions) = halves(options, "so", "dev"), with_somali_news(options)
    sentences = [(number, english) for number, (english, _) in enumerate(pairs(options, "so", "dev"))]
    cases = (archive, four[::4]), (archive, four[1::4]), (archive, sentences[3::8]), (squad, questions[::40])
    rows = []
    for distilled, crossed in product((1.5, 3.0), (0.3, 0.6, 1.0)):
        method = replace(METHODS["fused"], distilled=distilled, crossed=crossed, rerank=0)
        scores = [reciprocal_rank(*case, method=method) for case in cases]
        rows.append([distilled, crossed, *(f"{score:.3f}" for score in (*scores, fmean(scores)))])
    table(["distilled", "crossed", "English", "Somali", "Somali, by sentence", "Spoken-SQuAD", "Mean"], rows)


if __name__ == "__main__":
    parts(__doc__, text, mixed, silence, speech, european, speed, weights, calibration)
