"""Graphs in the Universal Networking Language (2005 specification)."""

from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass(eq=False)
class UniversalWord:
    headword: str
    begin: int  # character offsets in the query
    end: int
    restrictions: list[str] = field(default_factory=list)  # such as icl>person
    attributes: list[str] = field(default_factory=list)  # such as pl, without the @
    sense: int | None = None  # its concept in WordNet

    def __str__(self) -> str:
        restrictions = f"({','.join(self.restrictions)})" if self.restrictions else ""
        attributes = sorted(self.attributes, key=lambda attribute: attribute != "entry")
        return self.headword + restrictions + "".join(f".@{attribute}" for attribute in attributes)


class Arc(NamedTuple):
    relation: str
    head: UniversalWord
    dependent: UniversalWord


@dataclass
class Graph:
    words: list[UniversalWord] = field(default_factory=list)
    arcs: list[Arc] = field(default_factory=list)
    excluded: list[list[UniversalWord]] = field(default_factory=list)  # phrases that hits must not hold
    dropped: list[tuple[int, int]] = field(default_factory=list)  # spans such as "find me" that are not search terms

    def __str__(self) -> str:
        linked = {word for arc in self.arcs for word in arc[1:]}
        alone = [str(word) for word in self.words if word not in linked]
        lines = [f"{relation}({head}, {dependent})" for relation, head, dependent in self.arcs]
        return "\n".join(["{unl}", *lines, *(["[W]", *alone, "[/W]"] if alone else []), "{/unl}"])
