"""Commands that change an archive."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from raadi.cli.console import counted, progress, resumable, say, short
from raadi.cli.options import ArchiveDir, Language, Model, Speakers, open_archive
from raadi.errors import UsageError
from raadi.models.known import FAST_RECOGNISER

if TYPE_CHECKING:
    from raadi.ingest.run import Report

Paths = Annotated[list[str], Argument(metavar="PATH...", help="Folders and files.")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="Recognise on a Dask cluster.")]


def index(
    paths: Paths,
    language: Language = None,
    model: Model = None,
    speakers: Speakers = None,
    transcripts_only: Annotated[bool, Option("--transcripts-only", help="Never start a recogniser.")] = False,
    no_embeddings: Annotated[bool, Option("--no-embeddings", help="Leave sentence vectors for later.")] = False,
    fast: Annotated[bool, Option("--fast", help=f"Short for --model {FAST_RECOGNISER}.")] = False,
    watch: Annotated[bool, Option("--watch", help="Go on, and take up files as they arrive.")] = False,
    cluster: Cluster = None,
    archive: ArchiveDir = None,
) -> None:
    """Index new and changed recordings and documents.

    Stop it at any time: the next run goes on where this one ended.

    Example: raadi index tapes/ --language en
    """
    if fast and model:
        raise UsageError("give --fast or --model, not both")
    model = FAST_RECOGNISER if fast else model
    options: dict[str, Any] = {"language": language, "model": model, "transcripts_only": transcripts_only}
    options |= {"embeddings": not no_embeddings, "cluster": cluster, "speakers": speakers}
    with resumable(), open_archive(archive, create=True) as opened, progress() as on_progress:
        if watch:
            say("Watching. Stop with Ctrl-C.")
            for report in opened.watch(paths, on_progress=on_progress, **options):
                _summarise(report)
        report = opened.add(paths, on_progress=on_progress, **options)
    _summarise(report)
    raise Exit(1 if report.failed else 0)


def retranscribe(
    under: Annotated[str | None, Argument(metavar="[PATH]", help="Only files in this folder.")] = None,
    cluster: Cluster = None,
    archive: ArchiveDir = None,
) -> None:
    """Transcribe again, with the default model, what a weaker one has transcribed. Corrections are kept.

    Example: raadi retranscribe tapes/1974
    """
    with resumable(), open_archive(archive) as opened, progress() as on_progress:
        report = opened.retranscribe(under, cluster=cluster, on_progress=on_progress)
    _summarise(report)
    raise Exit(1 if report.failed else 0)


def _summarise(report: Report) -> None:
    others = {
        "transcribed": report.recognised,
        "with speakers found": report.diarized,
        "unchanged": report.unchanged,
        "waiting for a transcript": report.waiting,
        "moved or deleted": report.removed,
        "out of reach but still searchable": report.offline,
        "failed": report.failed,
    }
    counts = [f"{len(files):,} {what}" for what, files in others.items() if files]
    say(f"Indexed {'; '.join([counted(len(report.indexed), 'file'), *counts])}.")
    by_cause: dict[str, list[str]] = {}
    for path, cause in report.unread.items():
        by_cause.setdefault(cause, []).append(path)
    if by_cause:
        say(f"Not read, or not all of it: {counted(len(report.unread), 'file')}. `raadi list` names each.")
    for cause, paths in sorted(by_cause.items(), key=lambda item: -len(item[1])):
        say(f"  {short(paths[0])}{f' and {len(paths) - 1:,} more' * (len(paths) > 1)}: {cause}")


def remove(
    paths: Paths,
    forget: Annotated[bool, Option("--forget", help="Also erase their transcripts and corrections.")] = False,
    archive: ArchiveDir = None,
) -> None:
    """Take files out of the archive. The files themselves are not touched.

    Example: raadi remove tapes/1987/
    """
    with open_archive(archive) as opened:
        paths = list(dict.fromkeys(paths))
        counts = dict(zip(paths, opened.remove_counting(paths, forget=forget), strict=True))
    for path in (path for path, count in counts.items() if not count):
        say(f"{path}: not in the archive")
    if total := sum(counts.values()):
        kept = "" if forget else " Recognised text is kept in case you index them again; --forget erases it."
        say(f"Removed {counted(total, 'file')}.{kept}")
    raise Exit(0 if all(counts.values()) else 1)


def rebuild(archive: ArchiveDir = None) -> None:
    """Make the index afresh, with no recogniser and no source files.

    Example: raadi rebuild
    """
    with open_archive(archive) as opened, progress() as on_progress:
        opened.rebuild(on_progress)
        say(f"Indexed {counted(opened.status()['passages'], 'passage')}.")
