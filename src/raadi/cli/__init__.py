"""The command line. Commands import what they need when they run, so that help is instant."""

import io
import logging
import os
import sys

import typer

from raadi.cli import (
    backup,
    concepts,
    correct,
    demo,
    evaluate,
    index,
    lexicon,
    models,
    notes,
    overview,
    quote,
    search,
    serve,
    speakers,
    status,
    train,
    transcribe,
    vocabulary,
)
from raadi.cli.console import Messages, say
from raadi.errors import RaadiError, UsageError, describe

app = typer.Typer(
    help="Search recordings and documents by word, sound and meaning, offline.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    demo.demo,
    index.index,
    search.search,
    search.find,
    serve.serve,
    correct.correct,
    correct.replace,
    quote.cite,
    quote.clip,
    overview.overview,
    status.metadata,
    concepts.explain,
    concepts.similar,
    concepts.concepts,
    lexicon.lexicon,
    lexicon.gloss,
    evaluate.eval_,
    transcribe.transcribe,
    train.lm,
    train.train,
    train.review,
    status.status,
    status.list_,
    index.retranscribe,
    index.remove,
    index.rebuild,
    backup.export,
    backup.import_,
    backup.check,
):
    app.command(command.__name__.rstrip("_"))(command)
app.add_typer(notes.app, name="note")
app.add_typer(speakers.app, name="speakers")
app.add_typer(concepts.thesaurus, name="thesaurus")
app.add_typer(vocabulary.app, name="vocabulary")
app.add_typer(models.app, name="models")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe on Windows would otherwise get a code page that cannot hold most languages.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    logging.getLogger("raadi").addHandler(Messages())
    try:
        app(prog_name="raadi")
    except RaadiError as error:
        say(f"raadi: {error}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        say(f"raadi: {describe(error)}{f': {os.fsdecode(error.filename)}' if error.filename else ''}")
        sys.exit(1)
