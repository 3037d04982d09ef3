"""Commands that export, import and check an archive."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from raadi.cli.console import counted, plain, print_json, progress, say
from raadi.cli.options import ArchiveDir, Json, Tier, Under, open_archive
from raadi.cli.status import unplaced_line
from raadi.errors import UsageError
from raadi.exports.transcripts import FORMATS


def export(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new folder.")],
    output: Annotated[str | None, Option("--format", metavar="|".join(FORMATS), help="Only the transcripts.")] = None,
    under: Under = None,
    tier: Tier = None,
    archive: ArchiveDir = None,
) -> None:
    """Write the whole archive as open files, or its transcripts in one format.

    Example: raadi export backup-2027
    """
    if (under or tier) and not output:
        raise UsageError("--under and --tier go with --format; a backup is always whole")
    with open_archive(archive) as opened:
        if output:
            written = opened.export_transcripts(folder, output, under, tier=tier)
            say(f"Wrote {counted(len(written), 'transcript')} to {folder}.")
        else:
            opened.export(folder)
            say(f"Wrote the archive to {folder}. The recordings and documents themselves are not in it.")


def import_(
    folder: Annotated[Path, Argument(metavar="DIR", help="Made by `raadi export`.")], archive: ArchiveDir = None
) -> None:
    """Make an archive from an export, with no recogniser.

    Example: raadi import backup-2027 --archive restored
    """
    with open_archive(archive, create=True) as opened, progress() as on_progress:
        opened.restore(folder, on_progress)
        say(f"Imported {counted(len(opened.files()), 'file')}.")


def check(json: Json = False, archive: ArchiveDir = None) -> None:
    """Verify the archive, and mend its index.

    Example: raadi check
    """
    with open_archive(archive) as opened, progress() as on_progress:
        findings = opened.check(on_progress)
    unplaced = [correction.as_json() for correction in findings.unplaced]
    if json:
        print_json(asdict(findings) | {"unplaced": unplaced})
    else:
        missing = [f"{path}: out of reach, and still searchable" for path in findings.missing]
        for line in [*findings.problems, *findings.mended, *missing, *map(unplaced_line, unplaced)]:
            print(plain(line))
        if not findings.problems:
            print("The archive is sound.")
    raise Exit(1 if findings.problems else 0)
