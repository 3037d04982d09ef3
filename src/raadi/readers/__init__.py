"""A file to audio, or to transcripts: one module a family of formats."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from raadi.errors import UnreadableError, describe
from raadi.language import identify
from raadi.language.identification import contradiction, tagged_language
from raadi.readers.text import Body
from raadi.records import Segment, Transcript

if TYPE_CHECKING:
    from raadi.readers.layout import Line

MOST_BYTES = 2 << 30  # of a file that is not a recording


def _suffixes(names: str) -> list[str]:
    return [f".{name}" for name in names.split()]


RECORDINGS = frozenset(
    _suffixes("aac ac3 aif aifc aiff amr ape au bwf caf dss flac gsm m4a m4b mka mp2 mp3 mpga oga ogg opus qta ra")
    + _suffixes("rf64 sph spx w64 wav wave weba wma wv")
    + _suffixes("3g2 3gp asf avi dv flv m2ts m4v mkv mov mp4 mpeg mpg mts mxf ogv rm ts vob webm wmv")
)
# Modules are named rather than imported, since most runs need few of them.
_TIMED = dict.fromkeys(_suffixes("srt vtt ass ssa"), "subtitles") | {
    ".trs": "transcriber",
    ".eaf": "elan",
    ".textgrid": "textgrid",
    ".ctm": "ctm",
    ".rttm": "rttm",
    ".json": "structured",
    ".otr": "otranscribe",
    ".sbv": "typed",
    ".lrc": "typed",
    ".xml": "ohms",
}
_BODIES = {
    **dict.fromkeys(_suffixes("txt text"), "text"),
    **dict.fromkeys(_suffixes("md markdown html htm xhtml"), "markup"),
    **dict.fromkeys(_suffixes("docx docm odt"), "office"),
    ".rtf": "rtf",
}
PAGED = frozenset(_suffixes("pdf png jpg jpeg tif tiff bmp webp jp2"))
TIMED = frozenset(_TIMED)
TYPED = frozenset(_BODIES)  # transcripts if they lie beside a recording of their name
TEXTS = TIMED | TYPED | PAGED | {".jsonl"}
LINKED = frozenset(_suffixes("trs eaf ctm rttm xml otr"))  # they name their recording
TURNS = ".rttm"  # it has speakers and no words
_MOST_TIMED_BYTES = 200 << 20

Scans = Mapping[int, Sequence["Line"]]  # what OCR has read, by page


def read(
    path: Path,
    language: str | None = None,
    as_transcript: bool = False,
    insist: bool = False,
    scans: Scans | None = None,
) -> list[Transcript]:
    """The documents in a file, each segment marked with its language.

    A tag in a transcript's name, as in talk.en.srt, overrules `language`, and so does a tier that is plainly in
    another language, unless `insist`.
    """
    transcripts = parse(path, as_transcript, scans)
    segments = [segment for transcript in transcripts for segment in transcript.segments]
    if not (segments or scans or any(text.fields or text.turns or text.scans for text in transcripts)):
        raise UnreadableError("it holds no text")
    if not insist and (as_transcript or path.suffix.lower() in TIMED):
        language = tagged_language(path.stem) or language
    codes = iter([language] * len(segments) if insist else _languages(segments, language))
    return [
        replace(transcript, segments=tuple(replace(segment, language=next(codes)) for segment in transcript.segments))
        for transcript in transcripts
    ]


def parse(path: Path, as_transcript: bool = False, scans: Scans | None = None) -> list[Transcript]:
    if (suffix := path.suffix.lower()) in TYPED:
        if not as_transcript:
            return body(path).as_document()
        return [import_module(f"{__name__}.transcripts.typed").of_body(body(path, with_times=True))]
    with _checked(path):
        if suffix in PAGED:
            return import_module(f"{__name__}.paged").read(path, scans or {})
        return import_module(f"{__name__}.{'corpus' if suffix == '.jsonl' else f'transcripts.{_TIMED[suffix]}'}").read(
            path
        )


def body(path: Path, with_times: bool = False) -> Body:
    """`with_times` also gives the timecodes that markup keeps out of sight."""
    name = _BODIES.get(path.suffix.lower(), "text")
    with _checked(path):
        reader = import_module(f"{__name__}.{name}")
        return reader.body(path, with_times) if name == "markup" else reader.body(path)


@contextmanager
def _checked(path: Path) -> Iterator[None]:
    try:
        size, most = path.stat().st_size, _MOST_TIMED_BYTES if path.suffix.lower() in TIMED else MOST_BYTES
        if not size:
            raise UnreadableError("the file is empty")
        if size > most:
            raise UnreadableError(f"it is larger than the limit of {most >> 20:,} MB; split it")
        yield
    except OSError as error:
        raise UnreadableError(describe(error)) from error


def _languages(segments: list[Segment], given: str | None) -> Iterator[str]:
    """Each tier by itself, since one may translate another."""
    tiers: dict[str | None, list[str]] = {}
    for segment in segments:
        tiers.setdefault(segment.tier, []).append(segment.text)
    if given:
        by_tier = {tier: contradiction(texts, given) or given for tier, texts in tiers.items()}
        return (by_tier[segment.tier] for segment in segments)
    guesses = {tier: iter(identify(texts)) for tier, texts in tiers.items()}
    return (segment.language or guess for segment in segments for guess in [next(guesses[segment.tier])])


def lines(path: Path) -> list[str]:
    """The paragraphs of any document; in plain text, where a line is often a sentence, the lines."""
    if path.suffix.lower() not in TEXTS or _BODIES.get(path.suffix.lower()) == "text":
        return body(path).lines
    return [segment.text for transcript in parse(path) for segment in transcript.segments]
