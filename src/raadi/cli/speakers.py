"""Commands that list and change speakers."""

from dataclasses import asdict
from itertools import groupby
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer
from typer.core import TyperGroup

from raadi.cli.console import counted, plain, print_json, say, short
from raadi.cli.options import ArchiveDir, Json, open_archive
from raadi.records import SpeakerChange
from raadi.times import clock, seconds

if TYPE_CHECKING:
    from raadi.archive import Archive


class _ListByDefault(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if args not in (["-h"], ["--help"]):
            place = next((place for place, word in enumerate(args) if word in self.commands), len(args))
            args = [*(args[place : place + 1] or ["list"]), *args[:place], *args[place + 1 :]]
        return super().parse_args(ctx, args)


app = Typer(cls=_ListByDefault, rich_markup_mode=None)
Under = Annotated[str | None, Argument(metavar="[PATH]", help="Only this file or folder.")]
Tape = Annotated[str, Argument(metavar="PATH", help="A recording, or a transcript that stands alone.")]
Name = Annotated[str, Argument(metavar="NAME", help="Put a name of several words in quotes.")]
From = Annotated[str | None, Option("--from", metavar="TIME", help="Such as 12:30. Default: the start.")]
To = Annotated[str | None, Option("--to", metavar="TIME", help="Default: the end.")]


@app.callback()
def speakers() -> None:
    """List speakers with their minutes; rename, merge and reassign them.

    Example: raadi speakers rename tape.mp3 "Speaker 1" "Amina Cali"
    """


@app.command("list")
def list_(
    under: Under = None,
    forget: Annotated[bool, Option("--forget", help="Erase their voiceprints. Turns and names stay.")] = False,
    json: Json = False,
    archive: ArchiveDir = None,
) -> None:
    """List each recording's speakers, with the names that are offered for them. This is the default.

    Example: raadi speakers tapes/1974
    """
    with open_archive(archive) as opened:
        if forget:
            say(f"Erased the voiceprints of {counted(opened.forget_voices(under), 'recording')}.")
            return
        found = opened.list_speakers(under)
    if json:
        print_json([asdict(speaker) | {"minutes": round(speaker.seconds / 60, 2)} for speaker in found])
        return
    width = min(max((len(speaker.name) for speaker in found), default=0), 30)
    for path, own in groupby(found, lambda speaker: speaker.path):
        print(plain(short(path)))
        for speaker in own:
            line = f"  {speaker.name:<{width}}  {speaker.seconds / 60:6.1f} min"
            line += "" if speaker.at is None else f"  heard at {clock(speaker.at)}"
            line += f"  may be {speaker.suggestion} ({min(speaker.confidence, 0.99):.0%})" if speaker.confidence else ""
            print(plain(line))
    if any(speaker.suggestion for speaker in found):
        say("To take an offered name: raadi speakers accept PATH [SPEAKER]")
    if not found:
        say("No speakers yet. `raadi index` finds them, and `raadi speakers assign` sets them by hand.")


@app.command()
def rename(
    path: Annotated[str, Argument(metavar="PATH", help="A recording; for a named speaker, also a folder.")],
    speaker: Annotated[str, Argument(metavar="SPEAKER", help='As listed. For "Speaker 2", 2 will do.')],
    name: Name,
    start: From = None,
    end: To = None,
    archive: ArchiveDir = None,
) -> None:
    """Name a speaker. If another has that name, the two become one.

    Example: raadi speakers rename tape.mp3 1 "Amina Cali"
    """
    with open_archive(archive) as opened:
        _report(opened, opened.rename_speaker(path, speaker, name, **_stretch(start, end)))


@app.command()
def merge(
    path: Tape,
    speakers: Annotated[list[str], Argument(metavar="SPEAKER...", help="Those who are really the last one.")],
    into: Annotated[str, Argument(metavar="INTO")],
    start: From = None,
    end: To = None,
    archive: ArchiveDir = None,
) -> None:
    """Make several speakers one.

    Example: raadi speakers merge tape.mp3 3 4 "Amina Cali"
    """
    with open_archive(archive) as opened:
        _report(opened, opened.merge_speakers(path, speakers, into, **_stretch(start, end)))


@app.command()
def assign(path: Tape, name: Name, start: From = None, end: To = None, archive: ArchiveDir = None) -> None:
    """Give all that is said in a stretch to one speaker. It needs no model.

    Example: raadi speakers assign tape.mp3 Cali --from 12:30 --to 12:48
    """
    with open_archive(archive) as opened:
        _report(opened, opened.assign_speaker(path, name, **_stretch(start, end)))


@app.command()
def accept(
    path: Annotated[str, Argument(metavar="PATH", help="A recording or a folder.")],
    speakers: Annotated[list[str] | None, Argument(metavar="[SPEAKER]...", help="Default: all.")] = None,
    archive: ArchiveDir = None,
) -> None:
    """Take the names that are offered.

    Example: raadi speakers accept tape.mp3 2
    """
    with open_archive(archive) as opened:
        _report(opened, opened.accept_speakers(path, speakers or ()))


@app.command()
def changes(under: Under = None, json: Json = False, archive: ArchiveDir = None) -> None:
    """List your changes of speakers, each with its number.

    Example: raadi speakers changes tape.mp3
    """
    with open_archive(archive) as opened:
        made = opened.speaker_changes(under)
    if json:
        print_json(list(map(asdict, made)))
    for change in () if json else made:
        print(plain(f"{change.number:>4}  {_described(change)}"))


@app.command()
def undo(
    under: Under = None,
    change: Annotated[int | None, Option(metavar="NUMBER", min=1, help="Default: the latest.")] = None,
    archive: ArchiveDir = None,
) -> None:
    """Take a change back.

    Example: raadi speakers undo tape.mp3
    """
    with open_archive(archive) as opened:
        for undone in opened.undo_speakers(under, change=change):
            say(f"Undone: {_described(undone)}")


def _stretch(start: str | None, end: str | None) -> dict[str, float]:
    return {name: seconds(time) for name, time in (("start", start), ("end", end)) if time is not None}


def _report(archive: Archive, number: int) -> None:
    for change in archive.speaker_changes():
        if change.number == number:
            say(_described(change))


def _described(change: SpeakerChange) -> str:
    times = "" if change.start is None or change.end is None else f" from {clock(change.start)} to {clock(change.end)}"
    return f"{short(change.path)}: {change.speaker or 'the speaker'}{times} is {change.name}"
