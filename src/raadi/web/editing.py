"""Routes that change a transcript: its words, its segments and its speakers."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from raadi.errors import NotFoundError
from raadi.records import Hit, Place, Replacement, Segment, Speaker
from raadi.replacing import MOST_PLACES
from raadi.web.files import SegmentShape, segment_json
from raadi.web.search import Places, Scope, places_json
from raadi.web.shapes import Named, Number, Opened, Seconds, reply

router = APIRouter(tags=["editing"])
_Id = Annotated[int, Field(ge=0, lt=1 << 63)]


class Seen(BaseModel):
    """A segment as it was read. If it has changed since, the reply is 409 and nothing is written."""

    start: float
    end: float
    text: str
    tier: str | None = None
    correction: _Id | None = None
    layer: _Id | None = None
    id: _Id | None = None

    @property
    def segment(self) -> Segment:
        return Segment(**self.model_dump())


class Correction(BaseModel):
    segment: Seen = Field(description="For a gap, its times and no text.")
    text: str = Field(description="What is really said. The same text confirms it; none deletes it.")


class Split(BaseModel):
    segment: Seen
    at: int = Field(description="The code point of its text at which the second half begins.")


class Naming(BaseModel):
    name: str
    speaker: str | None = Field(None, description="Whose speech gets the name. Without one, anybody's.")
    start: Seconds | None = None
    end: Seconds | None = None


class Change(BaseModel):
    number: int


class Sought(Scope):
    name: str
    heard: list[str] = Field([], description="What the recogniser made of it.", max_length=10)


class Chosen(BaseModel):
    file: str
    at: Seconds
    text: str = Field(description="The words that were matched.", min_length=1)
    tier: str | None = None


class Replacing(BaseModel):
    name: str
    places: list[Chosen] = Field(max_length=MOST_PLACES)


@router.post("/files/{file}/corrections", response_model=SegmentShape)
def correct(archive: Opened, entry: Named, correction: Correction) -> Response:
    """Correct one segment, and get it back as it now is."""
    return reply(segment_json(archive.correct(entry.path, correction.segment.segment, correction.text)))


@router.post("/files/{file}/split", response_model=tuple[SegmentShape, SegmentShape])
def split(archive: Opened, entry: Named, given: Split) -> Response:
    """Make two segments of one."""
    return reply(list(map(segment_json, archive.split(entry.path, given.segment.segment, given.at))))


@router.post("/files/{file}/join", response_model=SegmentShape)
def join(archive: Opened, entry: Named, neighbours: tuple[Seen, Seen]) -> Response:
    """Make one segment of two."""
    return reply(segment_json(archive.join(entry.path, neighbours[0].segment, neighbours[1].segment)))


@router.post("/files/{file}/undo", status_code=204)
def undo(archive: Opened, entry: Named, seen: Seen) -> None:
    """Take back the correction, split or join that made a segment."""
    archive.undo(entry.path, seen.segment)


@router.delete("/unplaced/{correction}", status_code=204)
def discard(archive: Opened, correction: Number) -> None:
    """Discard a correction that is not in force."""
    if not (found := next((own for own in archive.unplaced() if own.segment.correction == correction), None)):
        raise NotFoundError("there is no such unplaced correction")
    archive.undo(found.path, found.segment)


@router.get("/files/{file}/speakers", response_model=list[Speaker])
def speakers(archive: Opened, entry: Named) -> Response:
    """Its speakers, with the name that is offered for one who has none."""
    return reply(list(map(asdict, archive.list_speakers(entry.path))))


@router.post("/files/{file}/speakers")
def name_speaker(archive: Opened, entry: Named, naming: Naming) -> Change:
    """Give a name to a speaker, or to a stretch. Two speakers of one name are one."""
    path, name, start, end = entry.path, naming.name, naming.start, naming.end
    if naming.speaker:
        return Change(number=archive.rename_speaker(path, naming.speaker, name, start=start, end=end))
    return Change(number=archive.assign_speaker(path, name, start=start, end=end))


@router.delete("/speaker-changes/{change}", status_code=204)
def undo_speakers(archive: Opened, change: Number) -> None:
    """Take back a change of speakers."""
    archive.undo_speakers(change=change)


@router.get("/soundalikes", response_model=Places)
def soundalikes(archive: Opened, params: Annotated[Sought, Query()]) -> Response:
    """The places that sound like a name and do not have it."""
    by_tape: dict[str, list[Hit]] = {}
    hits = archive.soundalikes(params.name, params.heard, **params.filters)
    for hit in sorted(hits, key=lambda hit: (hit.id, hit.at)):
        by_tape.setdefault(hit.id, []).append(hit)
    return reply(places_json(archive, by_tape.values(), MOST_PLACES))


@router.get("/replacements")
def replacements(archive: Opened) -> list[Replacement]:
    """Those that can be undone, the latest last."""
    return archive.replacements()


@router.post("/replacements", status_code=201)
def replace(archive: Opened, given: Replacing) -> Replacement:
    """Write a name in these places, as one step."""
    places = [Place(archive.linked(own.file).path, own.at, own.text, own.tier) for own in given.places]
    return archive.replace(places, given.name)


@router.delete("/replacements/{replacement}")
def undo_replacement(archive: Opened, replacement: Number) -> Replacement:
    """Take a replacement back."""
    return archive.undo_replacement(replacement)
