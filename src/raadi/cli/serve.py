"""The `serve` command, which starts the web app."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from raadi.cli.console import say
from raadi.cli.options import ArchiveDir, open_archive


def serve(
    roots: Annotated[
        list[Path] | None, Argument(metavar="[FOLDER]...", help="The page may index what lies in these.")
    ] = None,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes any that is free.")] = 8765,
    host: Annotated[str, Option(metavar="ADDRESS", help="Any but loopback needs a token.")] = "127.0.0.1",
    token: Annotated[str | None, Option(envvar="RAADI_TOKEN", help="Default: made up when one is needed.")] = None,
    name: Annotated[list[str] | None, Option(metavar="HOST", help="Another name that this machine goes by.")] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Do not open the page.")] = False,
    archive: ArchiveDir = None,
) -> None:
    """Open the archive in your browser: search, listen, correct, annotate, quote and add files.

    Example: raadi serve tapes/ --port 8765
    """
    from raadi.web.server import serve

    with open_archive(archive, create=True) as opened:
        serve(
            opened,
            host,
            port,
            token,
            name or [],
            roots or [],
            not no_browser,
            lambda url: say(f"raadi is at {url} (Ctrl-C stops it)"),
        )
