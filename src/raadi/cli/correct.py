"""The `correct` and `replace` commands."""

import re
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from raadi.cli import options
from raadi.cli.console import counted, plain, print_json, say, show_results
from raadi.cli.options import ArchiveDir, Json, open_archive
from raadi.errors import NotFoundError, UsageError
from raadi.exports.transcripts import MAIN
from raadi.records import Hit, Segment
from raadi.times import clock, seconds

if TYPE_CHECKING:
    from raadi.archive import Archive


def correct(
    path: options.File,
    at: Annotated[str, Argument(metavar="TIME", help="Within the segment, such as 12:30.")],
    text: Annotated[str | None, Argument(metavar="[TEXT]", help="What is really said.")] = None,
    split: Annotated[str | None, Option(metavar="WORDS", help="Begin a new segment at these words.")] = None,
    join: Annotated[bool, Option("--join", help="Join it with the next.")] = False,
    undo: Annotated[bool, Option("--undo", help="Take back its last change.")] = False,
    tier: options.Tier = None,
    archive: ArchiveDir = None,
) -> None:
    """Show the segment at a time, or correct, split or join it.

    Example: raadi correct tape.mp3 12:30 "We walked to Garbahaarrey."
    """
    from raadi.running import spoken

    if (text is not None) + (split is not None) + join + undo > 1:
        raise UsageError("give one of TEXT, --split, --join and --undo")
    with open_archive(archive) as opened:
        whole, time = opened.transcript(path), seconds(at)
        chosen = [s for s in whole.segments if (s.tier or MAIN) == tier] if tier else list(spoken(whole.segments))
        segment = _segment_at([*chosen, *(Segment("", *gap) for gap in whole.gaps)], time)
        shown = [segment]
        if text is not None:
            shown = [opened.correct(path, segment, text)]
        elif split is not None:
            if segment.text.count(split) != 1:
                raise UsageError(f"give words that stand once in the segment: {segment.text}")
            shown = opened.split(path, segment, segment.text.index(split))
        elif join:
            layer = [other for other in chosen if other.layer == segment.layer]
            if segment not in layer[:-1]:
                raise UsageError("no segment follows that one")
            shown = [opened.join(path, segment, layer[layer.index(segment) + 1])]
        elif undo:
            opened.undo(path, segment)
            near = opened.transcript(path, within=((segment.start or 0) + 0.01, (segment.end or 0) - 0.01)).segments
            shown = [other for other in near if other.layer == segment.layer]
    for segment in shown:
        print(plain(f"{clock(segment.start or 0)}  {f'{segment.speaker}: ' if segment.speaker else ''}{segment.text}"))


def replace(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="Its right spelling.")] = None,
    heard: Annotated[list[str] | None, Option(metavar="WORDS", help="What the recogniser made of it.")] = None,
    pick: Annotated[str | None, Option(metavar="1,3-5", help="Replace these places of the list.")] = None,
    every: Annotated[bool, Option("--all", help="Replace all places of the list.")] = False,
    undo: Annotated[bool, Option("--undo", help="Take back the last replacement, or the last of NAME.")] = False,
    under: options.Under = None,
    where: options.Where = None,
    clips: options.Clips = None,
    json: Json = False,
    archive: ArchiveDir = None,
) -> None:
    """List the places that sound like a name, and write it in those that you pick.

    Example: raadi replace Garbahaarrey --pick 1-4,6
    """
    from raadi.exports.hits import write_clips

    if bool(pick) + every + undo > 1 or ((pick or every) and not name):
        raise UsageError("give a NAME with one of --pick and --all, or give --undo")
    with open_archive(archive) as opened:
        if undo or not name:
            return _undo(opened, name) if undo else _list_replacements(opened, json)
        hits = opened.soundalikes(name, heard or (), **options.filters(under, None, None, where))
        chosen = _picked(hits, pick) if pick else hits
        show_results(chosen, json, 100)
        if clips:
            say(f"Saved {counted(len(write_clips(chosen, clips)), 'clip')} in {clips}.")
        if chosen and (pick or every):
            opened.replace(chosen, name)
            say(f"Wrote {name} in {counted(len(chosen), 'place')}. `raadi replace --undo` takes that back.")
        elif chosen:
            say("Nothing is changed yet. Give the same command with --pick 1,3-5 or --all.")


def _segment_at(segments: list[Segment], time: float) -> Segment:
    """A time that was read off a timecode is up to a second early."""
    near = [s for s in segments if s.start is not None and s.start - 1 < time <= (s.end or 0)]
    if not near:
        raise NotFoundError(f"nothing is said at {clock(time)}")
    return min(near, key=lambda segment: abs((segment.start or 0) - time))


def _picked(hits: list[Hit], pick: str) -> list[Hit]:
    numbers = set[int]()
    for part in pick.replace(" ", "").split(","):
        found = re.fullmatch(r"(\d{1,6})(?:-(\d{1,6}))?", part)
        if not found or not 1 <= int(found[1]) <= int(found[2] or found[1]) <= len(hits):
            raise UsageError(f"'{part}' is not among the {counted(len(hits), 'place')} of the list")
        numbers.update(range(int(found[1]), int(found[2] or found[1]) + 1))
    return [hits[number - 1] for number in sorted(numbers)]


def _undo(archive: Archive, name: str | None) -> None:
    numbers = [made.number for made in archive.replacements() if made.name == name]
    if name and not numbers:
        raise NotFoundError(f"there is no replacement with '{name}' to undo")
    undone = archive.undo_replacement(max(numbers, default=None))
    say(f"Took {undone.name} back out of {counted(undone.segments, 'segment')}.")


def _list_replacements(archive: Archive, json: bool) -> None:
    made = archive.replacements()
    if json:
        print_json(list(map(asdict, made)))
    elif not made:
        say("Nothing has been replaced. Give a name to list the places that sound like it.")
    for replacement in () if json else made:
        print(plain(f"{replacement.name}: {counted(replacement.segments, 'segment')}"))
