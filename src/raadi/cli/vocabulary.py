"""Commands for the words that the recogniser should expect."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option, Typer

from raadi.cli.console import plain, print_json, say
from raadi.cli.options import ArchiveDir, Json, open_archive
from raadi.errors import UsageError, about

app = Typer(rich_markup_mode=None)
Phrases = Annotated[list[str] | None, Argument(metavar="[WORD]...", help="Put a name of several words in quotes.")]


@app.callback(invoke_without_command=True)
def list_(context: Context, json: Json = False, archive: ArchiveDir = None) -> None:
    """List, add and remove the words and names that the recogniser should expect.

    Example: raadi vocabulary add Garbahaarrey "Amina Cali"
    """
    context.obj = archive
    if context.invoked_subcommand:
        return
    with open_archive(archive) as opened:
        phrases = opened.vocabulary()
    if json:
        print_json(phrases)
    for phrase in () if json else phrases:
        print(plain(phrase))


@app.command()
def add(
    context: Context,
    phrases: Phrases = None,
    file: Annotated[Path | None, Option(help="A text with one to a line.")] = None,
    archive: ArchiveDir = None,
) -> None:
    """Add words, for later transcripts and spoken questions.

    Example: raadi vocabulary add --file names.txt
    """
    from raadi import readers

    if not phrases and not file:
        raise UsageError("give words, or --file FILE")
    with about(file):
        lines = readers.lines(file) if file else []
    with open_archive(archive or context.obj, create=True) as opened:
        opened.add_vocabulary([*(phrases or ()), *lines])
        say(f"The vocabulary has {len(opened.vocabulary()):,} entries.")


@app.command()
def remove(context: Context, phrases: Phrases, archive: ArchiveDir = None) -> None:
    """Take out words that you added.

    Example: raadi vocabulary remove Garbahaarrey
    """
    with open_archive(archive or context.obj) as opened:
        opened.remove_vocabulary(phrases or ())
