"""Commands that describe an archive."""

from typing import Annotated, Any

from typer import Argument, Option

from raadi.cli.console import plain, print_json, say, short
from raadi.cli.options import ArchiveDir, File, Json, open_archive
from raadi.errors import NotFoundError, UsageError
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


def metadata(
    path: File,
    fields: Annotated[
        list[str] | None, Argument(metavar="[FIELD=VALUE]...", help="With no value, the field is hidden.")
    ] = None,
    reset: Annotated[list[str] | None, Option(metavar="FIELD", help="Give it back to the file or its sheet.")] = None,
    json: Json = False,
    archive: ArchiveDir = None,
) -> None:
    """Show or edit a file's metadata.

    Example: raadi metadata tape.mp3 title="The long dry season" date=1974-08-02
    """
    if not all("=" in field for field in fields or ()):
        raise UsageError("give each field as FIELD=VALUE")
    edits: dict[str, str | None] = {name: value for name, _, value in (field.partition("=") for field in fields or ())}
    with open_archive(archive) as opened:
        if edits or reset:
            opened.describe(path, edits | dict.fromkeys(reset or ()))
        elif len(opened.files(path)) != 1:
            raise NotFoundError(f"{path} is no file of the archive")
        shown = next(iter(opened.metadata(path).values()), {})
    if json:
        print_json(shown)
    for name, value in () if json else shown.items():
        print(plain(f"{name}: {value}"))
