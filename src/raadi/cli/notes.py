"""Commands for notes and tags."""

import sys
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Context, Option, Typer

from raadi.cli import options
from raadi.cli.console import plain, print_json, say, short
from raadi.cli.options import ArchiveDir, Json, open_archive
from raadi.errors import UsageError
from raadi.records import Note
from raadi.times import clock

app = Typer(rich_markup_mode=None)
Number = Annotated[int, Argument(metavar="NUMBER", min=1, max=1 << 62, help="As `raadi note` lists it.")]
Text = Annotated[str | None, Argument(metavar="[TEXT]", help="The note.")]
Tags = Annotated[list[str] | None, Option("--tag", metavar="TAG", help="May be given several times.")]


@app.callback(invoke_without_command=True)
def list_(
    context: Context,
    tag: Annotated[str | None, Option("--tag", metavar="TAG", help="Only notes with this tag.")] = None,
    under: options.Under = None,
    output: Annotated[str | None, Option("--format", metavar="csv", help="For a spreadsheet.")] = None,
    json: Json = False,
    archive: ArchiveDir = None,
) -> None:
    """List, add, edit and remove notes and tags on stretches of words.

    Example: raadi note add tape.mp3 "Ask her sister" --words "the wells ran dry" --tag drought
    """
    from raadi.exports.notes import as_csv

    context.obj = archive
    if context.invoked_subcommand:
        return
    if output not in (None, "csv") or (output and json):
        raise UsageError("give --format csv or --json")
    with open_archive(archive) as opened:
        notes = opened.notes(under, tag=tag)
        if output:
            sys.stdout.write(as_csv(notes, opened.metadata()))
        elif json:
            print_json(list(map(asdict, notes)))
        elif not notes:
            say("No notes.")
    for note in () if json or output else notes:
        _show(note)


@app.command()
def add(
    context: Context,
    path: options.File,
    text: Text = None,
    words: options.Words = None,
    start: options.From = None,
    to: options.To = None,
    page: options.Page = None,
    tier: options.Tier = None,
    tags: Tags = None,
    archive: ArchiveDir = None,
) -> None:
    """Put a note, tags or both on some words or a stretch of time.

    Example: raadi note add tape.mp3 --from 12:30 --to 13:10 --tag drought
    """
    with open_archive(archive or context.obj) as opened:
        _show(opened.add_note(path, text or "", tags or (), **options.stretch(words, start, to, tier, page)))


@app.command()
def edit(context: Context, number: Number, text: Text = None, tags: Tags = None, archive: ArchiveDir = None) -> None:
    """Give a note another text or other tags.

    Example: raadi note edit 3 --tag drought --tag water
    """
    with open_archive(archive or context.obj) as opened:
        _show(opened.edit_note(number, text, tags or None))


@app.command()
def remove(context: Context, number: Number, archive: ArchiveDir = None) -> None:
    """Delete a note.

    Example: raadi note remove 3
    """
    with open_archive(archive or context.obj) as opened:
        opened.remove_note(number)


def _show(note: Note) -> None:
    place = (
        f"{clock(note.start)}–{clock(note.end or 0)}" if note.start is not None else note.page and f"page {note.page}"
    )
    facts = short(note.path), place, *note.speakers, *(f"#{tag}" for tag in note.tags)
    heading = "  ".join(str(fact) for fact in facts if fact) + "  (its file is not in the archive)" * (
        not note.is_placed
    )
    print(plain("\n   ".join([f"{note.number}. {heading}", f"“{note.words}”", *note.text.splitlines()])))
