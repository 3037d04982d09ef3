"""The `cite` and `clip` commands."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from raadi.cli import options
from raadi.cli.console import plain, print_json, say
from raadi.cli.options import ArchiveDir, Json, open_archive
from raadi.errors import UsageError

Words = Annotated[str | None, Argument(metavar="[WORDS]", help="As the file has them.")]


def cite(
    path: options.File,
    words: Words = None,
    start: options.From = None,
    to: options.To = None,
    page: options.Page = None,
    tier: options.Tier = None,
    address: Annotated[str | None, Option(metavar="URL", help="Of the web app, for the link.")] = None,
    json: Json = False,
    archive: ArchiveDir = None,
) -> None:
    """Quote some words, with their speaker, title, date, identifier, timecode and a link.

    Example: raadi cite tape.mp3 "the wells ran dry"
    """
    with open_archive(archive) as opened:
        citation = opened.cite(path, address=address, **options.stretch(words, start, to, tier, page))
    if json:
        print_json(asdict(citation) | {"text": str(citation)})
    else:
        print(plain(str(citation)))


def clip(
    path: options.File,
    words: Words = None,
    start: options.From = None,
    to: options.To = None,
    tier: options.Tier = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="A new WAV file. Default: named after the tape.")] = None,
    archive: ArchiveDir = None,
) -> None:
    """Save exactly the sound of some words, or of a stretch of time.

    Example: raadi clip tape.mp3 --from 12:30 --to 12:45 --out wells.wav
    """
    from raadi.exports.folders import unused

    if out and (out.suffix.lower() != ".wav" or out.exists()):
        raise UsageError(f"{out} exists already" if out.exists() else "a clip is WAV; give a name that ends in .wav")
    with open_archive(archive) as opened:
        sound = opened.clip(path, **options.stretch(words, start, to, tier, None))
    with (out := out or unused(Path(f"{path.stem} clip.wav"))).open("xb") as file:
        file.write(sound)
    say(f"Saved {out}.")
