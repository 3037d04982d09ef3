"""A test collection in BEIR's layout."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from raadi.errors import UnreadableError, about
from raadi.readers import sheets
from raadi.readers.corpus import records


@dataclass(frozen=True)
class Collection:
    corpus: Path
    queries: dict[str, str]  # only those with a relevant document
    judgements: dict[str, dict[str, int]]

    @classmethod
    def read(cls, folder: Path, queries: Path | None = None) -> Self:
        corpus, qrels, queries = folder / "corpus.jsonl", folder / "qrels/test.tsv", queries or folder / "queries.jsonl"
        with about(corpus):
            corpus.stat()
        with about(qrels):
            judgements = _judgements(qrels)
        with about(queries):
            judged = {name: text for name, _, text in records(queries) if any(judgements.get(name, {}).values())}
            if not judged:
                raise UnreadableError("none of its queries has a relevant document in qrels/test.tsv")
        return cls(corpus, judged, {name: judgements[name] for name in judged})


def _judgements(file: Path) -> dict[str, dict[str, int]]:
    judgements: dict[str, dict[str, int]] = {}
    for line, cells in sheets.rows(file):
        cells = [cell for cell in cells if cell]
        try:
            query, *_, document, grade = cells if len(cells) > 1 else cells[0].split()
            level = max(int(float(grade)), 0)
        except ValueError, OverflowError:
            if not judgements:
                continue  # a header
            raise UnreadableError(f"line {line} needs a query's id, a document's id and a whole number") from None
        judgements.setdefault(query, {})[document] = level
    return judgements
