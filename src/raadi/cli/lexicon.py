"""The `lexicon` and `gloss` commands."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from raadi.cli.console import counted, glossed, plain, print_json, progress, say
from raadi.cli.options import ArchiveDir, Json, open_archive
from raadi.errors import UsageError
from raadi.times import clock


def lexicon(
    files: Annotated[
        list[Path] | None, Argument(metavar="[FILE]...", help="Sheets of sentence pairs or words, in two columns.")
    ] = None,
    languages: Annotated[str | None, Option(metavar="CODE,CODE", help="Of the columns, such as en,om.")] = None,
    remove: Annotated[bool, Option("--remove", help="Take these files out again.")] = False,
    json: Json = False,
    archive: ArchiveDir = None,
) -> None:
    """Learn to search across two languages. With no file, list what was added.

    Example: raadi lexicon pairs.tsv words.csv --languages en,om
    """
    if not files and (remove or languages):
        raise UsageError("name the files")
    if files and not remove and not languages:
        raise UsageError("give the languages of the columns, such as --languages en,om")
    with open_archive(archive, create=bool(languages)) as opened:
        if files and remove:
            for file in files:
                opened.remove_lexicon(file.name)
        elif files and languages:
            with progress() as on_progress:
                count = opened.add_lexicon(files, languages, on_progress)
            say(f"Learned from {counted(count, 'pair')}.")
        if json:
            print_json(opened.lexicons())
        elif not files:
            for own in opened.lexicons():
                print(plain(f"{own['name']}  {','.join(own['languages'])}  {counted(own['pairs'], 'pair')}"))


def gloss(
    path: Annotated[Path, Argument(help="An indexed file.")],
    into: Annotated[str, Option(metavar="CODE", help="The language of the gloss.")] = "en",
    json: Json = False,
    archive: ArchiveDir = None,
) -> None:
    """Show a file's text with a word-by-word gloss. It is not a translation.

    Example: raadi gloss tapes/1974.mp3
    """
    with open_archive(archive) as opened:
        segments = opened.transcript(path).segments
        languages = opened.glossed_languages(into)
        if not any(segment.language in languages for segment in segments):
            raise UsageError(f"there is no table from this file's language to '{into}'; see `raadi lexicon`")
        for segment in segments:
            glosses = opened.gloss(segment.text, segment.language or "", into) if segment.language in languages else []
            if json:
                print_json({"start": segment.start, "page": segment.page, "text": segment.text, "glosses": glosses})
            else:
                place = "" if segment.start is None else f"{clock(segment.start)}  "
                print(plain(place + glossed(segment.text, glosses)))
