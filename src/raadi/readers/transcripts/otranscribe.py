"""oTranscribe's OTR: HTML within JSON, and the name of the recording."""

from dataclasses import replace
from pathlib import Path

from raadi.errors import UnreadableError
from raadi.readers import markup
from raadi.readers.transcripts import structured, typed
from raadi.records import Transcript


def read(path: Path) -> list[Transcript]:
    document = structured.load(path)
    if not isinstance(document, dict) or not isinstance(document.get("text"), str):
        raise UnreadableError('it needs a "text", as oTranscribe writes')
    transcript = typed.of_body(markup.of_html(document["text"], with_times=True))
    return [replace(transcript, media=(str(document.get("media", "")),))]
