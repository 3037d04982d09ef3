"""Commands that describe an archive."""

from typing import Annotated, Any

from typer import Argument

from raadi.cli.console import plain, print_json, say, short
from raadi.cli.options import ArchiveDir, Json, open_archive
from raadi.times import clock


def status(json: Json = False, archive: ArchiveDir = None) -> None:
    """Count what the archive holds.

    Example: raadi status --json
    """
    with open_archive(archive, create=True) as opened:
        facts = opened.status()
    if json:
        print_json(facts)
        return
    facts["languages"] = ", ".join(facts["languages"]) or "none"
    unplaced, facts["unplaced"] = facts["unplaced"], len(facts["unplaced"])
    improvable, facts["improvable"] = facts["improvable"], len(facts["improvable"])
    for name, value in facts.items():
        print(f"{name:<11}{plain(str(value))}")
    for correction in unplaced:
        print(plain(f"  {unplaced_line(correction)}"))
    if improvable:
        names = ", ".join(map(short, improvable[:3])) + (f" and {len(improvable) - 3:,} more" if improvable[3:] else "")
        say(f"The default model makes fewer errors than the one that heard {names}.")
        say("`raadi retranscribe` uses it, and keeps corrections.")
    if not facts["files"]:
        say("The archive is empty; fill it with `raadi index FOLDER`.")


def list_(
    under: Annotated[str | None, Argument(metavar="[PATH]", help="Only files in this folder.")] = None,
    json: Json = False,
    archive: ArchiveDir = None,
) -> None:
    """List the files, each with its state, language and length.

    Example: raadi list tapes/
    """
    with open_archive(archive, create=True) as opened:
        entries, fields = opened.files(under), opened.metadata(under)
    if json:
        print_json([entry.as_json() | {"metadata": fields.get(entry.path, {})} for entry in entries])
        return
    for entry in entries:
        length, described = clock(entry.duration) if entry.duration else "", fields.get(entry.path, {})
        note = "".join(f"  {described[name]}" for name in ("title", "date") if name in described)
        note += f"  ({entry.note})" if entry.note else ""
        print(plain(f"{entry.state:<8}{entry.language or '':<4}{length:>8}  {short(entry.path)}{note}"))


def unplaced_line(correction: dict[str, Any]) -> str:
    place = f"{short(correction['path'])}, at {clock(correction['start'])}"
    return f'{place}: the correction "{correction["text"]}" is kept but not in force, since {correction["cause"]}'
