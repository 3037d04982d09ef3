"""Judged questions, from the test collections and the meetings, in one shape."""

from pathlib import Path
from typing import NamedTuple

from common import collection, read_tsv

from raadi import Archive

CLASSIC = ("cacm", "cisi", "med", "cranfield")
NOISY = tuple(f"spoken-squad-{kind}" for kind in ("wer23", "wer44", "wer54"))


class Question(NamedTuple):
    archive: Archive
    text: str
    grades: dict | None = None  # of documents
    under: Path | None = None  # a meeting
    spans: tuple = ()  # its times that answer

    def grade(self, hit):
        if not self.under:
            return (self.grades or {}).get(hit.id, 0)
        return int(any(start <= hit.at <= end for start, end in self.spans))

    def search(self, **options):
        return self.archive.search(self.text, under=self.under, **options)


def of_collection(options, name):
    archive, judged = collection(options, name)
    return [Question(archive, text, judged.judgements[query]) for query, text in judged.queries.items()]


def of_meetings(options, part):
    folder, archive = options.data.resolve() / "meetings", Archive(options.work / f"meetings-{part}")
    archive.add(folder / part)
    return [
        Question(archive, row["question"], {}, folder / row["path"], tuple(map(_span, row["answer_spans"].split())))
        for row in read_tsv(folder / f"{part}.tsv")
    ]


def absent(options, archive, half):
    """Half of each collection's questions, at most 60, asked of an archive on other subjects."""
    texts = ([question.text for question in of_collection(options, name)][half::2] for name in (*CLASSIC, NOISY[0]))
    return [Question(archive, text) for own in texts for text in own[:: -(-len(own) // 60)]]


def _span(text):
    return tuple(map(float, text.strip(",;").split("-")))
