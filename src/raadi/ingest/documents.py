"""Index a document, or a transcript that has no recording beside it."""

from collections.abc import Sequence
from pathlib import Path

from raadi import readers
from raadi.ingest.metadata import iso_dates
from raadi.ingest.run import IngestRun
from raadi.ingest.ties import Ties
from raadi.ingest.transcripts import TranscriptReader
from raadi.readers import PAGED, TIMED, TURNS
from raadi.readers.layout import Line
from raadi.readers.pairing import Member
from raadi.records import Kind, Transcript
from raadi.store.documents import Shown
from raadi.store.files import Entry
from raadi.store.layers import drafts
from raadi.store.sources import Source


def untied(entry: Entry, ties: Ties) -> list[str]:
    """The names of the transcripts in a file that no recording takes."""
    return [name for name in entry.media or {"": []} if not ties.tapes.get(Member(Path(entry.path), name))]


def take_document(run: IngestRun, entry: Entry, names: Sequence[str], reader: TranscriptReader) -> None:
    catalogue, path = run.catalogue, Path(entry.path)
    if path.suffix.lower() == TURNS:
        readers.parse(path)  # so that a damaged one is named as such
        note = "it gives speakers' turns, and no recording of its name is beside it"
        run.save(entry, state="waiting", note=note, recipe={"names": list(names)})
        run.report_unmatched(entry.path, note)
        return
    recipe: dict[str, object] = {"digest": entry.digest, "language": run.language_setting(entry), "names": list(names)}
    if recipe == entry.recipe and entry.state in ("indexed", "offline"):
        run.save(entry, state="indexed")
        run.report.unchanged.append(entry.path)
        return
    if path.suffix.lower() in TIMED:
        earlier = {source.name: source for source in catalogue.sources.read_from(path)}
        earlier |= {source.name: source for source in catalogue.sources.tied_to(path) if source.path == entry.path}
        tied = {name for name, source in earlier.items() if source.fit and catalogue.sources.users(source.id)}
        with catalogue.transaction():
            sources = [reader.alone(Member(path, name), None if name in tied else earlier.get(name)) for name in names]
            _show(run, entry.path, sources, recipe)
        run.report.indexed.append(entry.path)
    else:
        _take_text(run, entry, recipe)


def take_scans(run: IngestRun, entry: Entry) -> None:
    """After OCR has read its pages."""
    _take_text(run, entry, entry.recipe or {})


def _take_text(run: IngestRun, entry: Entry, recipe: dict[str, object]) -> None:
    """Pages with text are searchable while the scans among them wait."""
    path, scans = Path(entry.path), {}
    if path.suffix.lower() in PAGED:
        scans = {page: list(map(Line._make, lines)) for page, lines in run.catalogue.scans.of(entry.digest).items()}
    transcripts = readers.read(path, run.language(entry), insist=bool(run.file_language(entry)), scans=scans)
    waiting, illegible = transcripts[0].scans, [page for page, lines in scans.items() if not lines]
    if not waiting and scans and not transcripts[0].segments:
        run.skip(entry.path, "OCR found no text that it can read in it", entry.stamp)
        return
    with run.catalogue.transaction():
        _show(run, entry.path, [_store(run, entry, transcripts, "ocr" if scans else "text")], recipe)
        if waiting:
            run.save(run.entries[entry.path], state="waiting", note=_wait_for_ocr(run, entry.path, waiting))
        elif illegible:
            pages = ", ".join(map(str, illegible[:20])) + " and later" * (len(illegible) > 20)
            run.save(run.entries[entry.path], note=f"OCR found no text on page {pages}")
    if not waiting:
        run.report.indexed.append(entry.path)


def _wait_for_ocr(run: IngestRun, path: str, pages: tuple[int, ...]) -> str:
    from raadi.readers.paged import has_ocr

    if has_ocr() and not run.transcripts_only:
        run.scans[path] = pages
        return "its scanned pages wait for OCR"
    run.report.unread[path] = (
        "its scanned pages wait for a run without --transcripts-only"
        if has_ocr()
        else "its scanned pages need raadi's 'ocr' extra: in its folder, run pip install \".[ocr]\""
    )
    return run.report.unread[path]


def _store(run: IngestRun, entry: Entry, transcripts: Sequence[Transcript], kind: Kind) -> Source:
    earlier = next((source for source in run.catalogue.sources.read_from(entry.path) if not source.recording), None)
    source = Source("file", path=entry.path, digest=entry.digest, id=earlier.id if earlier else 0)
    source = run.catalogue.sources.put(source)
    layers = (layer for text in transcripts for layer in drafts(text.segments, kind, text.name))
    run.catalogue.layers.put(source.id, layers)
    return source


def _show(run: IngestRun, path: str, sources: Sequence[Source], recipe: dict[str, object]) -> None:
    catalogue = run.catalogue
    layers = [layer for source in sources for layer in catalogue.layers.of_source(source.id)]
    catalogue.sources.tie(path, sources)
    catalogue.documents.show(path, [Shown(layer.id, layer.tier) for layer in layers])
    for recording in {source.recording for source in sources if source.recording}:
        catalogue.renew(recording)
    catalogue.metadata.set_tags(path, iso_dates(path, sources[0].fields))
    run.save(
        run.entries[path],
        kind="document",
        state="indexed",
        note=None,
        recipe=recipe,
        recording=sources[0].recording if len(sources) == 1 else None,
        duration=catalogue.documents.end(path) if sources[0].recording else None,
        language=catalogue.documents.language(path),
    )
