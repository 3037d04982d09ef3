"""Commands that list, fetch and import models."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option, Typer

from raadi import models
from raadi.cli.console import plain, print_json, progress, say
from raadi.cli.options import Json
from raadi.diarization import has_model
from raadi.models.known import DEFAULTS, MODELS, SPEAKER_MODEL, Model

app = Typer(rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def list_(context: Context, json: Json = False) -> None:
    """List, fetch and import models.

    Example: raadi models fetch whisper-small
    """
    if context.invoked_subcommand:
        return
    installed = models.installed()
    imported = {name: Model(name, "", 0, "imported") for name in installed if name not in MODELS}
    listed = (MODELS | imported).values()
    if json:
        print_json([asdict(model) | {"installed": model.name in installed} for model in listed])
        return
    for model in listed:
        state = "installed" if model.name in installed else f"{model.megabytes} MB"
        print(plain(f"{model.name:<24}{state:>10}  {model.use}"))
    say(f"Models are kept in {models.home()}")


@app.command()
def fetch(
    names: Annotated[list[str] | None, Argument(metavar="[NAME]...", help="Default: the default models.")] = None,
) -> None:
    """Download models now, to work offline later.

    Example: raadi models fetch whisper-small
    """
    with progress() as on_progress:
        for name in names or DEFAULTS:
            print(models.fetch(name, on_progress))
        if not names and has_model(on_progress):  # it is on another hub, and the others work without it
            print(models.fetch(SPEAKER_MODEL))


@app.command("import")
def import_(
    folder: Annotated[Path, Argument(help="A model's folder, or a folder of them.")],
    name: Annotated[str | None, Option(help="Default: the folder's name.")] = None,
) -> None:
    """Install models from a disk, on a machine that is never online.

    Example: raadi models import /media/stick/whisper-base
    """
    for installed in models.import_folder(folder, name):
        say(f"{installed} is installed.")
