"""The frozen records that stages share. Times are seconds in the source file."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

from raadi.times import clock

Kind = Literal["transcript", "translation", "notes", "markers", "text", "ocr"]  # of a layer; the last two, of documents
TOPICS = "index"  # the tier of OHMS's index of topics
NOTES = "notes"  # that of a transcript's header, footnotes and appendices
NOTE = "note"  # the tier of hits in users' notes
METADATA = "metadata"  # the tier of hits in a file's fields


class Word(NamedTuple):
    text: str  # with its leading space, if it has one: some scripts do not
    start: float
    end: float
    probability: float = 1.0


class Turn(NamedTuple):
    """A stretch in which one speaker talks. Turns overlap where several do."""

    start: float
    end: float
    speaker: str
    tier: str | None = None  # set if it is on one channel only


@dataclass(frozen=True, slots=True)
class Segment:
    """A sentence, cue or paragraph. If it has words, its text is those words joined; on a page, they have no times."""

    text: str
    start: float | None = None
    end: float | None = None
    page: int | None = None
    language: str | None = None
    words: tuple[Word, ...] = ()
    speaker: str | None = None
    tier: str | None = None  # one of several transcripts of the same time: a translation, say, or a channel
    correction: int | None = None  # the number of the user's correction that it is
    layer: int | None = field(default=None, compare=False)  # in an archive, the id of its layer
    id: int | None = field(default=None, compare=False)  # within that layer; it lasts while its words do

    @property
    def is_speech(self) -> bool:
        return self.tier != TOPICS and not (self.tier == NOTES and self.start is None)

    @property
    def timed_words(self) -> list[Word]:
        """A cue has no word times, so its words share its time by their length."""
        if self.words:
            first, *rest = self.words
            return [first._replace(text=" " + first.text.lstrip()), *rest]
        start, text = self.start or 0.0, " " + self.text
        pace = ((self.end or start) - start) / len(text)
        spans = re.finditer(r"\s*\S{1,40}", text)
        return [Word(w[0], round(start + pace * w.start(), 3), round(start + pace * w.end(), 3)) for w in spans]

    @classmethod
    def of(cls, words: list[Word], language: str | None = None) -> Self:
        text = "".join(word.text for word in words).strip()
        return cls(text, words[0].start, words[-1].end, language=language, words=tuple(words))


@dataclass(frozen=True, slots=True)
class Transcript:
    """What a recording says or a document holds."""

    segments: tuple[Segment, ...]
    name: str | None = None  # set when a file holds many documents, as a corpus does
    media: tuple[str, ...] = ()  # how its file names the recording
    fields: tuple[tuple[str, str], ...] = ()  # title, date and the like, from its file
    gaps: tuple[tuple[float, float], ...] = ()  # speech that a recogniser gave no words for
    turns: tuple[Turn, ...] = ()
    origins: tuple[tuple[str, float], ...] = ()  # for each link in `media`, the seconds to add to these times
    scans: tuple[int, ...] = ()  # pages that are still to be read by OCR

    @property
    def text(self) -> str:
        return " ".join(segment.text for segment in self.segments)

    @property
    def words(self) -> list[Word]:
        return [word for segment in self.segments for word in segment.words]

    @property
    def language(self) -> str | None:
        """The language of most of the text."""
        lengths: dict[str | None, int] = {}
        for segment in self.segments:
            lengths[segment.language] = lengths.get(segment.language, 0) + len(segment.text)
        return max(lengths, key=lengths.__getitem__, default=None)


@dataclass(frozen=True, slots=True)
class Document:
    """What is indexed as one: a block of a layer, under the path of a file that has the layer."""

    number: int  # a changed document gets a new one
    position: int  # its first number, which keeps it in reading order
    name: str | None  # set when its file holds many documents
    path: str
    segments: tuple[Segment, ...]
    cuts: tuple[float, ...] = ()  # the times at which its passages begin
    continues: bool = False  # whether it goes on from the document in the position before
    by_machine: bool = False


@dataclass(frozen=True, slots=True)
class Unplaced:
    """A correction that is kept but not in force, because the words that it was made on cannot be found."""

    path: str  # where its recording lies, or last lay
    segment: Segment
    cause: str

    def as_json(self) -> dict[str, Any]:
        facts = {name: getattr(self.segment, name) for name in ("start", "end", "text", "correction")}
        return {"path": self.path, **facts, "cause": self.cause}


@dataclass(frozen=True, slots=True)
class Speaker:
    """One speaker of one recording."""

    path: str
    name: str
    seconds: float
    at: float | None  # the start of the longest turn
    suggestion: str | None = None  # the name of a like voice on another tape; it counts for nothing until accepted
    confidence: float | None = None


@dataclass(frozen=True, slots=True)
class SpeakerChange:
    """What a user's change did in one recording: it gave `name` to the speech of `speaker`, or of anybody."""

    number: int
    path: str
    speaker: str | None
    name: str
    start: float | None  # None for the whole recording
    end: float | None


Turns = tuple[tuple[int, str | None], ...]  # where in a text each speaker begins


@dataclass(frozen=True, slots=True)
class Passage:
    """The unit of search: about half a minute of speech, or a long paragraph of text."""

    text: str
    turns: Turns
    language: str
    page: int | None = None
    words: tuple[Word, ...] = ()  # empty for text; otherwise they join to the text
    tier: str | None = None
    confidences: bytes = b""  # of each character, out of 255, if OCR read it


@dataclass(frozen=True, slots=True)
class Query:
    typed: str
    text: str  # without the words that have a minus
    loose: str  # the text outside quotation marks
    phrases: tuple[str, ...] = ()
    relation: str | None = None  # P, N, G or S: look for the concepts so related, in place of the words
    without: frozenset[str] = frozenset()  # concepts that are not to be added, in lower case
    excluded: tuple[str, ...] = ()  # words and phrases that were given with a minus


RELATIONS = {"related": "P", "opposite": "N", "broader": "G", "narrower": "S"}


class Concept(NamedTuple):
    label: str
    relation: str  # P, N, G or S
    degree: float
    source: str  # "wordnet", "archive", "thesaurus" or, for a translation, "lexicon"
    of: str  # the word of the query that led to it
    language: str | None = None  # of a thesaurus's label, if it states one

    @property
    def is_synonym(self) -> bool:
        return self.relation == "P" and self.degree == 1


class Gloss(NamedTuple):
    """What a word may mean in another language."""

    begin: int  # the word, as a slice of its text
    end: int
    text: str


class Place(NamedTuple):
    """Some words on a tape."""

    path: str
    at: float
    text: str
    tier: str | None = None


@dataclass(frozen=True, slots=True)
class Hit:
    id: str  # the document's: its `_id` in a corpus, otherwise its path
    path: str
    start: float | None
    end: float | None
    at: float | None  # the start of the best-matching word
    page: int | None
    text: str
    score: float
    marks: tuple[tuple[int, int], ...] = ()  # the matched words, as slices of `text`
    by: tuple[str, ...] = ()  # which of "word", "sound" and "meaning" matched; or "voice"
    language: str | None = None
    passage: str = field(default="", compare=False)  # names it for `Archive.similar`, until its document changes
    speaker: str | None = None  # of the answer
    tier: str | None = None
    metadata: dict[str, str] = field(default_factory=dict, hash=False)  # of its file
    confidence: float = 1.0  # the chance that it is relevant
    answer: tuple[int, int] = (0, 0)  # the sentence that answers best, as a slice of `text`
    play_at: float | None = None  # the start of that sentence
    turns: Turns = ()  # if it has several
    glosses: tuple[Gloss, ...] = ()  # in another language than the query's: the query's word for each matched one

    @property
    def place(self) -> Place:
        """Of its first match."""
        return Place(self.path, self.at or 0.0, self.text[slice(*self.marks[0])] if self.marks else "", self.tier)

    def as_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__slots__}


class Hits(list[Hit]):
    """A search's hits, the best first, and what it left out."""

    weaker: int = 0  # how many more it would give with `weak=True`
    absent: tuple[str, ...] = ()  # the query's words that occur nowhere in the archive
    untranslated: tuple[str, ...] = ()  # and those that may be there in another language, under a word no table has

    def left_out(self) -> dict[str, Any]:
        return {"weaker": self.weaker, "absent": self.absent, "untranslated": self.untranslated}


@dataclass(frozen=True, slots=True)
class Replacement:
    """A name that was put in many places in one step."""

    number: int
    name: str
    segments: int  # that it changed, and that have not been corrected since


@dataclass(frozen=True, slots=True)
class Note:
    """A user's note and tags on a stretch of words."""

    number: int
    path: str
    text: str
    tags: tuple[str, ...]
    start: float | None
    end: float | None
    page: int | None
    tier: str | None
    name: str | None  # of one of several documents in the file
    words: str  # on tape, as they read now
    before: str  # the text that precedes them
    speakers: tuple[str, ...]
    made: str  # in UTC
    is_placed: bool  # False while its file is not in the archive


@dataclass(frozen=True, slots=True)
class Citation:
    """A quotation and its source. As a string, it is ready to paste."""

    path: str
    words: str  # a line for each turn, with its speaker if there are several
    speakers: tuple[str, ...]
    title: str
    date: str | None
    identifier: str
    start: float | None
    end: float | None
    page: int | None
    link: str

    def __str__(self) -> str:
        place = self.page and f"p. {self.page}" if self.start is None else f"{clock(self.start)}–{clock(self.end or 0)}"
        facts = " and ".join(self.speakers), self.title, self.date, self.identifier, place
        return f"“{self.words}”\n{', '.join(str(fact) for fact in dict.fromkeys(facts) if fact)}. {self.link}"


@dataclass(frozen=True, slots=True)
class Chapter:
    start: float
    end: float
    terms: tuple[str, ...]  # that set it apart from the others
    opening: str  # its first words


@dataclass(frozen=True, slots=True)
class Subject:
    text: str
    count: int
    at: float | None  # where a name is first said, or a subject most
    page: int | None


@dataclass(frozen=True, slots=True)
class Overview:
    """What is on one tape, or in one document."""

    chapters: list[Chapter]
    names: list[Subject]
    subjects: list[Subject]


@dataclass(frozen=True, slots=True)
class Name:
    """An entry in an archive's index of names."""

    text: str  # its commonest spelling
    count: int
    files: int
    spellings: dict[str, int] = field(hash=False)


@dataclass(frozen=True, slots=True)
class Progress:
    """How far one stage of long work has come."""

    stage: str
    done: float
    total: float | None
    detail: str = ""


OnProgress = Callable[[Progress], None]


def quiet(progress: Progress) -> None:
    """The progress callback of a caller who gave none."""


@dataclass(frozen=True, slots=True)
class Explanation:
    """How a search came to its hits."""

    query: str
    unl: str
    words: list[dict[str, Any]]  # the graph's nodes: headword, restrictions, attributes
    arcs: list[tuple[str, int, int]]  # relation, head, dependent, as places in `words`
    concepts: list[Concept]
    hits: Hits
    reasons: list[dict[str, Any]]  # for each hit: `evidence` by channel, and `associations` with the query's words

    def as_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("query", "unl", "words", "arcs")} | {
            **self.hits.left_out(),
            "concepts": [concept._asdict() for concept in self.concepts],
            "hits": [hit.as_json() | reason for hit, reason in zip(self.hits, self.reasons, strict=True)],
        }
