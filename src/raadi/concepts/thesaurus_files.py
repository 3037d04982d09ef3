"""A user's thesaurus, as SKOS or as a sheet of relations."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from raadi.concepts.network import Link, Relation
from raadi.concepts.thesaurus import Thesaurus, tagged
from raadi.errors import UnreadableError
from raadi.readers import sheets
from raadi.readers.text import decode, tidy

MOST_BYTES = 200 << 20
_SKOS = {".ttl": "turtle", ".n3": "turtle", ".nt": "turtle", ".rdf": "xml", ".xml": "xml", ".skos": "xml"}
_SYNONYM = Relation.P, 1.0
_RELATED, _OPPOSITE, _BROADER, _NARROWER = (Relation.P, 0.6), (Relation.N, 0.9), (Relation.G, 0.6), (Relation.S, 0.8)
_NAMES = {
    name: relation
    for relation, names in {
        _SYNONYM: "synonym equ use uf usedfor altlabel exactmatch",
        (Relation.P, 0.9): "closematch",
        _RELATED: "related p rt relatedterm relatedmatch",
        _OPPOSITE: "opposite n antonym",
        _BROADER: "broader g bt broaderterm broadmatch broadertransitive",
        _NARROWER: "narrower s nt narrowerterm narrowmatch narrowertransitive",
    }.items()
    for name in names.split()
}
_FIRST_TERM, _OTHER_TERM = ("term", "concept", "word", "source", "from"), ("other", "related", "target", "to")
_FORM = "term, relation, term and an optional degree, as in: camel, broader, livestock, 0.8"


def read(path: Path) -> Thesaurus:
    suffix = path.suffix.lower()
    if suffix not in _SKOS and suffix not in sheets.SUFFIXES:
        raise UnreadableError("a thesaurus is SKOS (.ttl, .nt, .rdf, .xml) or a sheet (.csv, .tsv, .xlsx)")
    if path.stat().st_size > MOST_BYTES:
        raise UnreadableError(f"it is larger than the limit of {MOST_BYTES >> 20} MB")
    thesaurus = _skos(path, _SKOS[suffix]) if suffix in _SKOS else _sheet(path)
    if not thesaurus.labels:
        raise UnreadableError("it holds no concepts with labels" if suffix in _SKOS else f"it needs rows of {_FORM}")
    return thesaurus


def _sheet(path: Path) -> Thesaurus:
    numbers: dict[str, int] = {}
    labels, links = list[list[str]](), list[Link]()
    for line, (first, name, second, degree) in _relations(path):
        if not (first and name and second):
            raise UnreadableError(f"{sheets.place(line)} needs {_FORM}")
        if (known := _NAMES.get(re.sub(r"^skos:|[\s_-]", "", name.lower()))) is None:
            raise UnreadableError(
                f"{sheets.place(line)}: '{name}' is not synonym, related, opposite, broader or narrower"
            )
        for label in (first, second):
            if numbers.setdefault(label.casefold(), len(numbers)) == len(labels):
                labels.append([label])
        links += _both_ways(numbers[first.casefold()], numbers[second.casefold()], known, _degree(degree, line))
    return Thesaurus(labels, links)


def _relations(path: Path) -> Iterator[sheets.Row]:
    for rows in sheets.tables(path):
        # Rows above the header are a title.
        header = next((n for n, (_, cells) in enumerate(rows[:20]) if "relation" in map(str.lower, cells)), -1)
        columns = _columns([cell.lower() for cell in rows[header][1]]) if header >= 0 else [0, 1, 2, 3]
        for line, cells in rows[header + 1 :]:
            yield line, [cells[at] if 0 <= at < len(cells) else "" for at in columns]


def _columns(names: list[str]) -> list[int]:
    """The columns of the term, the relation, the other term and the degree; -1 for a missing one."""
    terms = [at for at, name in enumerate(names) if name not in ("", "relation", "degree")]
    terms.sort(key=lambda at: (names[at] not in _FIRST_TERM, names[at] not in _OTHER_TERM))
    first, second = [*terms, -1, -1][:2]
    return [first, names.index("relation"), second, names.index("degree") if "degree" in names else -1]


def _degree(text: str, line: int) -> float | None:
    if not text:
        return None
    try:
        degree = float(text.rstrip("% ").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        degree = math.nan
    if not 0 <= degree <= 1:
        raise UnreadableError(f"{sheets.place(line)}: the degree '{text}' is not a number from 0 to 1")
    return degree


def _both_ways(source: int, target: int, known: tuple[Relation, float], degree: float | None = None) -> list[Link]:
    relation, back = known, {_BROADER: _NARROWER, _NARROWER: _BROADER}.get(known, known)
    pairs = [(source, target, *relation), (target, source, *back)] if source != target else []
    return [Link(start, end, kind, default if degree is None else degree) for start, end, kind, default in pairs]


def _skos(path: Path, syntax: str) -> Thesaurus:
    from rdflib import SKOS, Literal, Namespace

    graph, extended = _graph(path, syntax), Namespace("http://www.w3.org/2008/05/skos-xl#")
    labels: dict[Any, list[str]] = {}
    for kind in ("prefLabel", "altLabel", "hiddenLabel"):
        indirect = graph.subject_objects(extended[kind] / extended.literalForm)
        for concept, label in sorted([*graph.subject_objects(SKOS[kind]), *indirect]):
            if isinstance(label, Literal) and (text := tidy(label)):
                code = (label.language or "").partition("-")[0].lower()
                labels.setdefault(concept, []).append(
                    tagged(text, code if code != "und" and len(code) in (2, 3) else "")
                )
    numbers = {concept: number for number, concept in enumerate(labels)}
    links = [
        link
        for source, predicate, target in sorted(
            triple for triple in graph if triple[0] in numbers and triple[2] in numbers
        )
        if (known := _NAMES.get(re.split("[#/]", predicate)[-1].lower()))
        for link in _both_ways(numbers[source], numbers[target], known)
    ]
    return Thesaurus([list(dict.fromkeys(concept_labels)) for concept_labels in labels.values()], links)


def _graph(path: Path, syntax: str) -> Any:
    from rdflib import Graph
    from rdflib.plugins.parsers.notation3 import BadSyntax

    from raadi.readers import xml

    # Our XML reader goes first, to limit entities and nesting. rdflib gets data, not a path, so it fetches nothing.
    data = xml.checked(path) if syntax == "xml" else decode(path)
    try:
        return Graph().parse(data=data, format=syntax, publicID="file:///thesaurus/")
    except BadSyntax as error:
        cause = re.search(r"Bad syntax \((.*?)\) at", str(error))
        raise UnreadableError(f"line {error.lines + 1}: {cause[1] if cause else 'bad syntax'}") from error
    except Exception as error:  # rdflib's parsers raise errors of many kinds
        place = re.search(r":(\d+):\d+: (.*)", str(error))
        last = str(data).rstrip().count("\n") + 1
        raise UnreadableError(
            f"line {place[1]}: {place[2]}" if place else f"line {last}: it ends in mid-statement"
        ) from error
