"""The `transcribe` command, which needs no archive."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from raadi.cli.console import print_json, progress, say
from raadi.cli.options import Language, Model, Speakers
from raadi.errors import UsageError
from raadi.exports.transcripts import FORMATS, JOINABLE, encoded, format_named


def transcribe(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Audio or video.")],
    language: Language = None,
    model: Model = None,
    speakers: Speakers = None,
    output: Annotated[str, Option("--format", metavar="|".join(FORMATS), help="What to print.")] = "txt",
) -> None:
    """Print what recordings say, with no archive.

    Example: raadi transcribe talk.mp3 --format srt > talk.srt
    """
    if (output := format_named(output)) not in JOINABLE and len(files) > 1:
        raise UsageError(f"{output} holds one recording; transcribe each file by itself")
    if output == "docx" and sys.stdout.isatty():
        raise UsageError("DOCX is no text; send it to a file, with > talk.docx")
    from raadi.speech.transcription import diarize_all, transcribe_all

    failed = False
    with progress() as on_progress:
        if output == "rttm":
            results = diarize_all(files, speakers, on_progress)
        else:
            results = transcribe_all(files, language, model, speakers, on_progress)
        for file, result in zip(files, results, strict=True):
            if isinstance(result, Exception):
                failed = True
                say(str(result))
                if output == "json":  # so that line n is always file n
                    print_json({"language": None, "text": "", "segments": [], "error": str(result)})
            else:
                sys.stdout.flush()
                sys.stdout.buffer.write(encoded(result, output, file))
            sys.stdout.flush()
    raise Exit(int(failed))
