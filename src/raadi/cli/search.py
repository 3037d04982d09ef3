"""The `search` and `find` commands."""

import sys
from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from raadi.cli import options
from raadi.cli.console import counted, progress, say, say_left_out, short, show_results
from raadi.cli.options import ArchiveDir, Json, open_archive
from raadi.errors import UsageError, about
from raadi.records import Hit, Progress
from raadi.retrieval.params import DEFAULT_METHOD, method_named

if TYPE_CHECKING:
    from raadi.archive import Archive
    from raadi.searcher import Options


class Format(StrEnum):
    csv = "csv"
    trec = "trec"


Output = Annotated[Format | None, Option("--format", help="csv for hits; trec for --queries.")]


def search(
    text: options.Text = None,
    audio: options.Audio = None,
    mic: options.Mic = False,
    voice: Annotated[
        str | None, Option(metavar="FILE_OR_NAME", help="List the tapes with this voice, or search only its words.")
    ] = None,
    queries: Annotated[Path | None, Option(metavar="FILE", help="A BEIR queries.jsonl, to rank documents for.")] = None,
    output: Output = None,
    k: Annotated[int | None, Option("-k", metavar="N", min=1, help="Default: 10 hits, or all tapes.")] = None,
    method: options.Method = DEFAULT_METHOD,
    relation: options.Relation = None,
    weak: options.Weak = False,
    no_rerank: options.NoRerank = False,
    gloss: Annotated[
        bool, Option("--gloss", help="Give each word's likeliest English, where there is a table.")
    ] = False,
    under: options.Under = None,
    language: options.InLanguage = None,
    kind: options.Kind = None,
    where: options.Where = None,
    clips: options.Clips = None,
    json: Json = False,
    archive: ArchiveDir = None,
) -> None:
    """Find the moments and passages that answer a question.

    Example: raadi search "when did the wells run dry"
    """
    questions = sum(map(bool, (text, audio, mic, queries)))
    if questions > 1 or not (questions or voice):
        raise UsageError("give one of TEXT, --audio FILE, --mic and --queries FILE; or --voice")
    if queries and (json or voice or clips or output == Format.csv):
        raise UsageError("--queries goes with --format trec alone")
    show = _hit_printer(None if queries else output, json, clips, 240)
    search_options: Options = {
        "method": method,
        "relation": relation,
        "without": (),
        "rerank": not no_rerank,
        **options.filters(under, language, kind, where),
    }
    method_named(method)
    with open_archive(archive) as opened:
        if queries:
            _write_trec_run(opened, queries, k or 10, search_options)
        else:
            asked = question(opened, text, audio) if questions else None
            count = k or (10 if questions else sys.maxsize)
            hits = opened.search(asked, voice=voice, k=count, weak=weak, **search_options)
            show([_glossed(opened, hit) for hit in hits] if gloss else hits)
            say_left_out(hits)


def find(
    term: Annotated[list[str], Argument(metavar="TERM", help="A word or name.")],
    k: Annotated[int | None, Option("-k", metavar="N", min=1, help="At most this many places.")] = None,
    output: Output = None,
    by_tape: Annotated[bool, Option("--by-tape", help="In the order said, with a count for each tape.")] = False,
    under: options.Under = None,
    language: options.InLanguage = None,
    kind: options.Kind = None,
    where: options.Where = None,
    clips: options.Clips = None,
    json: Json = False,
    archive: ArchiveDir = None,
) -> None:
    """List every place where a word or name is said, also misheard.

    Example: raadi find Hargeisa
    """
    show = _hit_printer(output, json, clips, 100)
    with open_archive(archive) as opened:
        filters = options.filters(under, language, kind, where)
        if not by_tape:
            return show(opened.find(" ".join(term), k=k, **filters))
        places = opened.places(" ".join(term), k=k, **filters)
        show([hit for hits in places.values() for hit in hits])
        for document, hits in places.items():
            say(f"{len(hits):>6,}  {short(document)}")


def question(archive: Archive, text: list[str] | None, audio: Path | None) -> str:
    """The query's text: as typed, or else recognised from the audio file, or else from the microphone."""
    if text:
        return " ".join(text)
    from raadi.speech.microphone import record

    recording = audio or record(lambda: say("Listening…"))
    with progress() as on_progress:
        recognised = archive.hear(recording, on_progress)
    say(f"Heard: {recognised}" if recognised else "No speech was heard.")
    return recognised


def _glossed(archive: Archive, hit: Hit) -> Hit:
    if hit.language not in archive.glossed_languages():
        return hit
    by_word = {gloss.begin: gloss for gloss in (*archive.gloss(hit.text, hit.language or ""), *hit.glosses)}
    return replace(hit, glosses=tuple(sorted(by_word.values())))


def _write_trec_run(archive: Archive, file: Path, k: int, search_options: Options) -> None:
    from raadi.exports.hits import as_trec
    from raadi.readers.corpus import records

    with about(file):
        queries = list(records(file))
    with progress() as on_progress:
        for done, (name, _, text) in enumerate(queries, 1):
            sys.stdout.write(
                as_trec(name, archive.rank(text, k=k, **search_options), f"raadi-{search_options['method']}")
            )
            on_progress(Progress("Searching", done, len(queries)))


def _hit_printer(output: Format | None, json: bool, clips: Path | None, width: int) -> Callable[[list[Hit]], None]:
    if output == Format.trec or (output and json):
        raise UsageError("--format trec goes with --queries; for hits, give --format csv or --json")

    def show(hits: list[Hit]) -> None:
        from raadi.exports.hits import as_csv, write_clips

        if output:
            sys.stdout.write(as_csv(hits))
        else:
            show_results(hits, json, width)
        if clips:
            say(f"Saved {counted(len(write_clips(hits, clips)), 'clip')} in {clips}.")

    return show
