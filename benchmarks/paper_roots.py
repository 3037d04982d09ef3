"""Nimaan and colleagues' experiments: recognition and retrieval with word, root and hybrid models.

Hausa and Swahili are human speech; Somali is synthetic. No test sentence is in any language model.
The third experiment, on real queries, is `ranking.py --only somali`.
"""

import math
import pickle
from collections import Counter
from dataclasses import replace
from functools import cache
from multiprocessing import get_context
from pathlib import Path

import jiwer
import numpy as np
from common import fresh, parts, plot, samples, table
from somali_clips import stories
from teaching import LANGUAGES, clips, trained

from raadi import Archive, Transcript, models
from raadi.exports.transcripts import write
from raadi.language import profile
from raadi.machine import cores
from raadi.models.card import Card
from raadi.readers.audio import Audio
from raadi.retrieval.params import METHODS
from raadi.speech import lm
from raadi.speech.beam import BeamSearch
from raadi.speech.postprocess import sentences
from raadi.speech.recogniser import load
from raadi.speech.windows import windows

CODES = {"hausa": "ha", "swahili": "sw", "somali": "so"}
VOICES = {"somali": "john", "somali-espeak": "espeak"}
SIZES = (200, 700, 2000, 5000, 20_000)
# The news stories of the Swahili test set, as ranges of its rows. Model-labelled, from the transcripts.
SWAHILI_STORIES = [
    (4, 19),
    (19, 36),
    (36, 43),
    (43, 49),
    (53, 66),
    (66, 75),
    (75, 82),
    (82, 88),
    (89, 103),
    (103, 117),
    (118, 156),
    (156, 194),
]
RECALLS = np.linspace(0.1, 1, 10)


def tapes(options, name):
    """Each recording's audio and reference words. A Swahili or Somali one is a story; a Hausa one is a sentence."""
    if name in VOICES:
        told = stories(options, VOICES[name])
        return [(Audio(file), " ".join(text for *_, text in story).split()) for file, story in told.items()]
    references = list(clips(options, name).items())
    spans = SWAHILI_STORIES if name == "swahili" else [(at, at + 1) for at in range(len(references))]
    return [
        (map(samples, dict(references[a:b])), [word for _, words in references[a:b] for word in words])
        for a, b in spans
    ]


def prepare(options, name):
    """Cache the acoustic log-probs, which all language models share, and the text to build those from."""
    file, language = options.work / f"{name}-scores.pickle", profile(CODES.get(name, "so"))
    if not file.exists():
        folder = models.fetch("somali") if name in VOICES else trained(options, name)
        acoustic = [
            ([(replace(window, frames=None), load(folder).log_probs(window)) for window in windows(sound)], words)
            for sound, words in tapes(options, name)
        ]
        if name in VOICES:
            text, tested = lm.read_sentences([options.data / "somali/wikipedia.txt"], language), []
        else:
            text = lm.read_sentences(
                [options.data / "speech" / name / source for source in LANGUAGES[name][2]], language
            )
            text, tested = text + list(clips(options, name, LANGUAGES[name][1]).values()), clips(options, name).values()
        tested = set(map(tuple, tested))
        file.write_bytes(
            pickle.dumps(
                (Card.read(folder).labels, acoustic, [sentence for sentence in text if tuple(sentence) not in tested])
            )
        )
    return file


@cache
def prepared(file):
    return pickle.loads(file.read_bytes())


def decode(file, code, units, size=lm.LEXICON):
    labels, acoustic, text = prepared(file)
    model = lm.build(text, profile(code), units, size)
    search = BeamSearch(labels, model, profile(code))
    transcripts = [
        Transcript(
            tuple(
                segment
                for window, log_probs in recording
                for segment in sentences(search.decode(log_probs, window.seconds / len(log_probs)), window, code)
            )
        )
        for recording, _ in acoustic
    ]
    return transcripts, set(model.vocabulary)


def recognition(options):
    settings = [("root", 0), *((units, size) for units in ("word", "hybrid") for size in SIZES)]
    rows, files = [], {name: prepare(options, name) for name in CODES}
    with (
        plot(options, "roots-errors", 3) as by_oov,
        plot(options, "roots-accuracy", 3) as by_size,
        get_context("spawn").Pool(cores()) as pool,
    ):
        for (name, code), left, right in zip(CODES.items(), by_oov, by_size, strict=True):
            references, results = [words for _, words in prepared(files[name])[1]], {}

            def as_roots(texts, code=code):
                return [" ".join(root for word in words for root in profile(code).roots(word)) for words in texts]

            for setting, (transcripts, lexicon) in zip(
                settings, pool.starmap(decode, [(files[name], code, *setting) for setting in settings], 1), strict=True
            ):
                hypotheses = [transcript.text.split() for transcript in transcripts]
                words = jiwer.process_words(list(map(" ".join, references)), list(map(" ".join, hypotheses)))
                oov_rate = np.mean([word not in lexicon for reference in references for word in reference])
                results[setting] = 100 * np.array(
                    [
                        oov_rate,
                        words.wer,
                        jiwer.wer(as_roots(references), as_roots(hypotheses)),
                        words.hits / sum(map(len, hypotheses)),
                    ]
                )
                if setting[1] in (0, 700, lm.LEXICON):
                    rows.append([name, setting[0], setting[1] or "", *(f"{rate:.1f}" for rate in results[setting])])
            title = f"{name.title()} ({'synthetic' if name == 'somali' else 'human'})"
            for units in ("word", "hybrid"):
                curve = np.array([results[units, size] for size in SIZES])
                left.plot(curve[:, 0], curve[:, 2], "o-", label=units)
                right.semilogx(SIZES, curve[:, 3], "o-", label=units)
            for axis, column in ((left, 2), (right, 3)):
                axis.axhline(results["root", 0][column], color="grey", linestyle="--", label="root")
                axis.legend()
            left.set(title=title, xlabel="Words out of vocabulary, %", ylabel="Root error rate, %")
            right.set(title=title, xlabel="Words kept whole (N)", ylabel="Word accuracy, %")
    table(["Language", "Model", "N", "Out of vocabulary, %", "WER", "Root error rate", "Word accuracy"], rows)


def topic_queries(references, language):
    """For each story, its words by tf-idf over the stories."""
    counts = [
        Counter(word for word in words if language.words(word)[0] not in language.stop_words) for words in references
    ]
    story_counts = Counter(word for story in counts for word in story)
    return [
        sorted(story, key=lambda word: (-story[word] * math.log(len(references) / story_counts[word]), word))
        for story in counts
    ]


def precisions(archive, queries, method):
    """Interpolated precision at each recall, over the stories. A story's passages are the relevant ones."""
    curves = []
    for story, query in enumerate(queries):
        ranking = archive.ranking(" ".join(query), method=method)
        owners = [
            int(Path(shard.path(document)).stem)
            for shard in ranking.snapshot.shards
            for document in shard.documents.tolist()
        ]
        right = np.array([owners[passage] == story for passage in ranking.passages(len(owners))], bool)
        precision, recall = right.cumsum() / np.arange(1, len(right) + 1), right.cumsum() / owners.count(story)
        curves.append([precision[recall >= level - 1e-9].max(initial=0) for level in RECALLS])
    return 100 * np.mean(curves, axis=0)


def heard_shares(file, transcripts, lexicon, terms):
    """Of the times that a query's terms in the lexicon are said in its story, those that the recogniser wrote."""
    by_story = [
        (Counter(words), Counter(transcript.text.split()), own)
        for (_, words), transcript, own in zip(prepared(file)[1], transcripts, terms, strict=True)
    ]
    for n in (5, 10, 20):
        counts = [(said[t], min(said[t], heard[t])) for said, heard, own in by_story for t in own[:n] if t in lexicon]
        said, heard = np.sum(counts, axis=0)
        yield f"{100 * heard / said:.0f}"


def retrieval(options):
    rows = []
    with plot(options, "roots-retrieval", 3) as axes:
        for name, axis in zip((*VOICES, "swahili"), axes, strict=True):
            file, language = prepare(options, name), profile(CODES.get(name, "so"))
            terms = topic_queries([words for _, words in prepared(file)[1]], language)

            def as_bag(words, language=language):
                return [root for word in words for root in language.roots(word)]

            for units in lm.UNITS:
                transcripts, lexicon = decode(file, language.code, units)
                if units == "word":
                    cells = []
                    for n in (5, 10, 20):
                        oov = sum(term not in lexicon for story_terms in terms for term in story_terms[:n])
                        cells.append(f"{oov} of {n * len(terms)}")
                    rows.append([name, "terms out of vocabulary", *cells])
                if units == "hybrid":
                    rows.append([name, "known terms heard, %", *heard_shares(file, transcripts, lexicon, terms)])
                runs = {
                    units: METHODS[units],
                    f"{units}, no confidence": replace(METHODS[units], word_confidence=False),
                }
                runs |= {"root": {"bag of roots": METHODS["keyword"]}, "hybrid": {"fused": METHODS["fused"]}}.get(
                    units, {}
                )
                for title, method in runs.items():
                    is_bag, folder = title == "bag of roots", fresh(options.work / "scratch-files")
                    folder.mkdir()
                    for story, transcript in enumerate(transcripts):
                        segments = [
                            replace(s, text=" ".join(as_bag(s.text.split())), words=()) if is_bag else s
                            for s in transcript.segments
                        ]
                        (folder / f"{story}.json").write_text(write(Transcript(tuple(segments)), "json"), "utf-8")
                    with Archive(fresh(options.work / "scratch")) as archive:
                        archive.add(folder, language="und" if is_bag else language.code, embeddings=False)
                        kept_whole = set(language.terms(", ".join(lexicon)))
                        archive._searcher.lexicon = lambda _, terms=kept_whole: terms  # the transcripts are files here
                        curves = [
                            precisions(
                                archive,
                                [as_bag(story_terms[:n]) if is_bag else story_terms[:n] for story_terms in terms],
                                method,
                            )
                            for n in (5, 10, 20)
                        ]
                    rows.append([name, title, *(f"{curve[4]:.1f}" for curve in curves)])
                    if "confidence" not in title:
                        axis.plot(100 * RECALLS, curves[0], "o-", label=title)
            axis.set(title=f"{name.title()}, five terms", xlabel="Recall, %", ylabel="Precision, %")
        axes[0].legend()
    table(["Precision at 50% recall", "Method", "5 terms", "10 terms", "20 terms"], rows)


if __name__ == "__main__":
    parts(__doc__, recognition, retrieval)
