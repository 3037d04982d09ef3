"""The `overview` command."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument

from raadi.cli import options
from raadi.cli.console import counted, plain, print_json, say
from raadi.cli.options import ArchiveDir, Json, open_archive
from raadi.errors import NotFoundError
from raadi.records import Name, Overview, Subject
from raadi.times import clock


def overview(
    path: Annotated[Path | None, Argument(metavar="[PATH]", help="A file; or a folder, for its names.")] = None,
    where: options.Where = None,
    json: Json = False,
    archive: ArchiveDir = None,
) -> None:
    """Show a tape's chapters, names and subjects; or an index of the names in a folder or the archive.

    Example: raadi overview tapes/1974.mp3
    """
    from raadi.readers.discovery import absolute

    with open_archive(archive) as opened:
        files = [entry.path for entry in opened.files(path)] if path else []
        if path and not files:
            raise NotFoundError(f"the archive has no file at {path}")
        if path and files == [str(absolute(path))]:
            found = opened.overview(path)
            return print_json(asdict(found)) if json else _show_overview(found)
        names = opened.names(**options.filters(str(path) if path else None, None, None, where))
    if json:
        print_json(list(map(asdict, names)))
    elif not names:
        say("No names were found. They are known by their capitals.")
    for name in () if json else names:
        print(plain(_name_line(name)))


def _show_overview(found: Overview) -> None:
    def mention(subject: Subject) -> str:
        place = clock(subject.at) if subject.at is not None else subject.page and f"page {subject.page}"
        return f"{subject.text} ({subject.count}{f', {place}' if place else ''})"

    for chapter in found.chapters:
        print(plain(f"{clock(chapter.start):>8}  {', '.join(chapter.terms)}\n{'':10}“{chapter.opening}”"))
    for heading, subjects in (("Names", found.names), ("Subjects", found.subjects)):
        print(plain(f"{heading}: {', '.join(map(mention, subjects)) or 'none found'}"))


def _name_line(name: Name) -> str:
    others = ", ".join(f"{spelling} ({count})" for spelling, count in name.spellings.items() if spelling != name.text)
    return f"{name.text}: {name.count:,} in {counted(name.files, 'file')}{f'; also as {others}' if others else ''}"
