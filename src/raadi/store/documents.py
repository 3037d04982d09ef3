"""Documents: the layers that each file shows, block by block, with their corrections in force."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from raadi.anchoring import Placement, Span, overlay
from raadi.attribution import overlay_speakers
from raadi.errors import NotFoundError, RaadiError
from raadi.records import Document, Segment, Transcript
from raadi.store.database import Database
from raadi.store.diarizations import decode_turns
from raadi.store.segments import decode

_JOINED = "documents JOIN blocks ON blocks.id = block JOIN layers ON layers.id = layer"
_TURNS = (
    "SELECT turns FROM speakers WHERE recording = coalesce((SELECT recording FROM files WHERE path = ?1), "
    "(SELECT recording FROM ties JOIN sources ON id = source WHERE ties.path = ?1 AND name = ?2))"
)
# A correction that joins two blocks' words, or fills a gap, may reach beyond the block that shows it.
_WITHIN = (
    "timed AND (end >= ? OR EXISTS (SELECT 1 FROM placements WHERE placements.block = blocks.id AND (spans = '[]' OR "
    "EXISTS (SELECT 1 FROM placements AS later WHERE later.correction = placements.correction "
    "AND later.block = blocks.id + 1)))) AND (start <= ? OR NOT continues)"
)

Times = tuple[float, float]


class Shown(NamedTuple):
    """A layer as one file shows it."""

    layer: int
    tier: str | None


class Located(NamedTuple):
    """A segment as users see it, and the producer's words that it stands for."""

    segment: Segment
    spans: tuple[Span, ...] | None  # None for all of its own
    block: int
    own_speaker: str | None  # its producer's


class Documents:
    def __init__(self, database: Database) -> None:
        self._database = database

    def show(self, path: str, layers: Sequence[Shown], is_metadata: bool = False) -> None:
        """Make these a file's text, or its searchable metadata. What it shows already is not indexed again."""
        database, key = self._database, self._database.key(path)
        sql = f"SELECT layer, documents.tier, number FROM {_JOINED} WHERE path = ? AND is_metadata = ?"
        current, wanted = database.rows(sql, key, is_metadata), set(layers)
        present = {Shown(layer, tier) for layer, tier, _ in current}
        with database.transaction():
            stale = ((number,) for layer, tier, number in current if (layer, tier) not in wanted)
            database.run_many("DELETE FROM documents WHERE number = ?", stale)
            database.run_many(
                "INSERT INTO documents (path, block, tier, continues, is_metadata) "
                "SELECT ?1, id, ?3, id > (SELECT min(id) FROM blocks WHERE layer = ?2), ?4 "
                "FROM blocks WHERE layer = ?2 ORDER BY id",
                ((key, *shown, is_metadata) for shown in layers if shown not in present),
            )

    def renumber(self, blocks: Iterable[int]) -> list[int]:
        """Mark the documents of these blocks as changed, and return their new numbers."""
        last, columns = self.last_number(), "path, block, tier, continues, is_metadata"
        for block in sorted(blocks):
            self._database.run(
                f"INSERT INTO documents (position, {columns}) SELECT coalesce(position, number), {columns} "
                "FROM documents WHERE block = ? ORDER BY 1",
                block,
            )
            self._database.run("DELETE FROM documents WHERE block = ? AND number <= ?", block, last)
        return list(range(last + 1, self.last_number() + 1))

    # For the index

    def generation(self) -> list[int]:
        """Differs after any change to the documents, since their numbers are never used twice."""
        sql = "SELECT (SELECT coalesce(max(number), 0) FROM documents), (SELECT count(*) FROM documents)"
        return list(self._database.rows(sql)[0])

    def last_number(self) -> int:
        return self._database.value("SELECT seq FROM sqlite_sequence WHERE name = 'documents'") or 0

    def numbers(self, under: Path | None = None, kind: str | None = None) -> list[int]:
        """In reading order."""
        where, bounds = self._database.below(under)
        if kind:
            where, bounds = f"{where} AND path IN (SELECT path FROM files WHERE kind = ?)", (*bounds, kind)
        sql = f"SELECT number FROM documents WHERE {where} ORDER BY coalesce(position, number)"
        return self._database.column(sql, *bounds)

    def numbers_of(self, paths: Iterable[str]) -> list[int]:
        sql = "SELECT number FROM documents WHERE path = ?"
        return [number for path in paths for number in self._database.column(sql, self._database.key(path))]

    def read(self, numbers: Iterable[int]) -> Iterator[Document]:
        sql = "SELECT coalesce(position, number), name, path, cuts, continues, by_machine, block, layer, "
        sql += "documents.tier, segments"
        for number in numbers:
            with self._database.transaction("DEFERRED"):
                rows = self._database.rows(f"{sql} FROM {_JOINED} WHERE number = ?", number)
                if not rows:
                    continue
                position, name, key, cuts, continues, by_machine, *block = rows[0]
                segments = tuple(located.segment for located in self._overlaid(key, *block))
            path, times = self._database.path(key), tuple(json.loads(cuts or "[]"))
            yield Document(number, position, name, path, segments, times, bool(continues), bool(by_machine))

    def in_two_languages(self) -> list[int]:
        """File after file, the documents of timed layers that people wrote, where a file has those in two languages."""
        written = f"FROM {_JOINED} WHERE timed AND NOT by_machine AND NOT is_metadata"
        paths = f"SELECT path {written} GROUP BY path HAVING count(DISTINCT language) > 1"
        return self._database.column(f"SELECT number {written} AND path IN ({paths}) ORDER BY path, number")

    # For users

    def count(self) -> int:
        """A file counts once, unless it holds several named documents."""
        sql = f"SELECT count(*) FROM (SELECT DISTINCT path, name FROM {_JOINED} WHERE NOT is_metadata)"
        return self._database.value(sql)

    def names(self, path: Path) -> list[str | None]:
        """Of the documents in a file."""
        sql = f"SELECT DISTINCT name FROM {_JOINED} WHERE path = ? AND NOT is_metadata ORDER BY layer"
        return self._database.column(sql, self._database.key(path))

    def timed_layers(self, path: str) -> list[Shown]:
        sql = f"SELECT DISTINCT layer, documents.tier FROM {_JOINED} WHERE path = ? AND timed AND NOT is_metadata"
        return list(map(Shown._make, self._database.rows(f"{sql} ORDER BY 2, 1", self._database.key(path))))

    def end(self, path: str) -> float | None:
        """The time at which a file's text ends."""
        sql = f"SELECT max(end) FROM {_JOINED} WHERE path = ? AND NOT is_metadata"
        return self._database.value(sql, self._database.key(path))

    def language(self, path: str) -> str | None:
        """That of most of a file's text."""
        sql = f"SELECT language FROM {_JOINED} WHERE path = ? AND NOT is_metadata GROUP BY language"
        return self._database.value(f"{sql} ORDER BY sum(length(segments)) DESC", self._database.key(path))

    def text_numbers(
        self, path: Path, name: str | None = None, within: Times | None = None
    ) -> tuple[list[int], str | None]:
        """Of a file that holds several documents: the one of that name, or else the first. Also returns the name."""
        key, source = self._database.key(path), f"FROM {_JOINED} WHERE path = ? AND NOT is_metadata"
        if name is None:
            name = self._database.value(f"SELECT name {source} ORDER BY layer LIMIT 1", key)
        order = "ORDER BY documents.tier IS NOT NULL, layer, block"
        sql = f"SELECT number {source} AND name IS ? AND {_WITHIN if within else 1} {order}"
        return self._database.column(sql, key, name, *within or ()), name

    def transcript(self, path: Path, name: str | None = None, within: Times | None = None) -> Transcript:
        """Timed segments in order of time, and then the others; or only those that overlap a span of time."""
        with self._database.transaction("DEFERRED"):
            numbers, found_name = self.text_numbers(path, name, within)
            segments = [segment for document in self.read(numbers) for segment in document.segments]
            sql = "SELECT 1 FROM files WHERE path = ? AND kind = 'recording' AND origin IS NOT NULL"
            if (
                not numbers
                and not (within and self.text_numbers(path, name)[0])
                and (name or not self._database.rows(sql, self._database.key(path)))
            ):
                raise NotFoundError(f"the archive has no text of {path}")
            sql = "SELECT gaps FROM sources JOIN ties ON source = id WHERE ties.path = ? AND producer = 'model'"
            gaps = json.loads(self._database.value(sql, self._database.key(path)) or "[]")
            turns = [] if within else decode_turns(*self._database.column(_TURNS, self._database.key(path), found_name))
        typed = [s for s in segments if s.start is not None and s.text] if gaps else []
        gaps = [(start, end) for start, end in gaps if not any(s.start <= (start + end) / 2 <= s.end for s in typed)]
        if within:
            segments = [segment for segment in segments if _overlaps(segment.start, segment.end, within)]
            gaps = [gap for gap in gaps if _overlaps(gap[0], gap[1], within)]
        segments.sort(key=lambda segment: (segment.start is None, segment.start or 0))
        return Transcript(tuple(segments), found_name, gaps=tuple(gaps), turns=tuple(turns))

    def near(self, path: Path, seen: Segment) -> list[Located]:
        """The segments of each block that could hold this one."""
        key = self._database.key(path)
        sql = f"SELECT block, layer, documents.tier, segments FROM {_JOINED} WHERE path = ?1 AND NOT is_metadata AND "
        if seen.correction:
            rows = self._database.rows(
                f"{sql} block IN (SELECT block FROM placements WHERE correction = ?2)", key, seen.correction
            )
        else:
            rows = self._database.rows(f"{sql} ?2 BETWEEN start - 1 AND end + 1", key, seen.start)
        return [located for row in rows for located in self._overlaid(key, *row)]

    def within(self, path: Path, start: float, end: float) -> list[Located]:
        """The segments that overlap a span of time, layer by layer."""
        key = self._database.key(path)
        sql = f"SELECT block, layer, documents.tier, segments FROM {_JOINED} WHERE path = ? AND NOT is_metadata"
        rows = self._database.rows(f"{sql} AND {_WITHIN} ORDER BY block", key, start, end)
        near = (located for row in rows for located in self._overlaid(key, *row))
        return [located for located in near if _overlaps(located.segment.start, located.segment.end, (start, end))]

    def gap(self, path: Path, seen: Segment) -> list[Located]:
        """The place for what is said in a gap, if `seen` has the times of one."""
        times = seen.start or 0, seen.end or 0
        if times not in self.transcript(path, None, times).gaps:
            return []
        sql = f"SELECT block, layer, documents.tier, language FROM {_JOINED} WHERE path = ?1 AND by_machine AND timed "
        sql += "ORDER BY layer, start > ?2, abs(start - ?2) LIMIT 1"
        return [
            Located(Segment("", *times, language=language, tier=tier, layer=layer), (), block, None)
            for block, layer, tier, language in self._database.rows(sql, self._database.key(path), seen.start)
        ]

    def corrected(self) -> list[tuple[str, Segment]]:
        """Each correction in force whose words a person has all confirmed, once, with a file that shows it.

        That is one within reach, if there is any.
        """
        rows = self._database.rows(
            "SELECT correction, path, segment, tier FROM placements JOIN documents USING (block) "
            "JOIN files USING (path) WHERE segment IS NOT NULL ORDER BY state != 'offline', number"
        )
        by_id = {
            correction: (self._database.path(key), decode(stored, correction=correction, tier=tier)[0])
            for correction, key, stored, tier in rows
        }
        confirmed = (pair for pair in by_id.values() if all(word.probability == 1 for word in pair[1].words))
        return sorted(confirmed, key=lambda pair: (pair[0], pair[1].start))

    def _overlaid(self, key: bytes, block: int, layer: int, tier: str | None, stored: str) -> list[Located]:
        try:
            segments = decode(stored, layer=layer, tier=tier)
        except (AttributeError, TypeError, ValueError) as error:
            raise RaadiError(f"the stored text of {self._database.path(key)} is damaged; run `raadi check`") from error
        shown = overlay(segments, self._placements(block, layer, tier) if segments[0].start is not None else [])
        if not (runs := self._database.value("SELECT runs FROM attributions WHERE block = ?", block)):
            return [Located(segment, spans, block, segment.speaker) for segment, spans in shown]
        return [
            Located(part, spans, block, own_speaker)
            for part, spans, own_speaker in overlay_speakers(segments, json.loads(runs), shown)
        ]

    def _placements(self, block: int, layer: int, tier: str | None) -> list[Placement]:
        rows = self._database.rows("SELECT correction, spans, segment FROM placements WHERE block = ?", block)
        return [
            Placement(
                tuple(map(Span._make, json.loads(spans))),
                decode(segment, correction=correction, layer=layer, tier=tier)[0] if segment else None,
            )
            for correction, spans, segment in rows
        ]


def _overlaps(start: float | None, end: float | None, times: Times) -> bool:
    return start is not None and start <= times[1] and times[0] <= (end or start)
