"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from raadi.records import RELATIONS
from raadi.retrieval.params import METHODS
from raadi.times import seconds

if TYPE_CHECKING:
    from raadi.archive import Archive
    from raadi.quoting import Stretch
    from raadi.retrieval.filters import Filters

ArchiveDir = Annotated[
    Path | None,
    Option("--archive", metavar="DIR", help="The archive. Default: RAADI_ARCHIVE, else your data folder."),
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Language = Annotated[str | None, Option(metavar="CODE", help="Such as en or so. Default: detect it (auto).")]
Model = Annotated[str | None, Option(metavar="NAME_OR_DIR", help="The recogniser; see `raadi models`.")]
Speakers = Annotated[
    str | None, Option(metavar="N", help="How many speak in each recording; 0 to find none. Default: auto.")
]
Weak = Annotated[bool, Option("--all", help="Also show hits that are unlikely to be relevant.")]
NoRerank = Annotated[bool, Option("--no-rerank", help="Skip the cross-encoder: faster, and less exact.")]
Text = Annotated[list[str] | None, Argument(metavar="[TEXT]", help='A question, words or a "phrase".')]
Audio = Annotated[Path | None, Option(metavar="FILE", help="A spoken question.")]
Mic = Annotated[bool, Option("--mic", help="Ask through the microphone.")]
Count = Annotated[int, Option("-k", metavar="N", min=1, help="How many to show.")]
Method = Annotated[str, Option(metavar="NAME", help=", ".join(METHODS))]
Relation = Annotated[str | None, Option(metavar="|".join(RELATIONS), help="Concepts so related to the words.")]
Under = Annotated[str | None, Option(metavar="PATH", help="Only in this folder or file.")]
InLanguage = Annotated[str | None, Option("--language", metavar="CODE", help="Only in this language.")]
Kind = Annotated[str | None, Option(metavar="recording|document", help="Only in files of this kind.")]
Where = Annotated[
    list[str] | None, Option(metavar="FIELD=VALUE", help="Only where metadata says so, as in date=1974..1979.")
]
Clips = Annotated[Path | None, Option(metavar="DIR", help="Save each hit's sound there.")]
File = Annotated[Path, Argument(metavar="PATH", help="A file of the archive.")]
Words = Annotated[str | None, Option(metavar="TEXT", help="The words, as the file has them.")]
From = Annotated[str | None, Option("--from", metavar="TIME", help="Such as 12:30. Alone, the sentence at that time.")]
To = Annotated[str | None, Option(metavar="TIME", help="Where the stretch ends.")]
Page = Annotated[int | None, Option(metavar="N", min=1, help="The page of the words.")]
Tier = Annotated[str | None, Option(metavar="NAME", help="Only this tier; the one with no name is 'main'.")]


def stretch(words: str | None, start: str | None, end: str | None, tier: str | None, page: int | None) -> Stretch:
    first, last = (None if time is None else seconds(time) for time in (start, end))
    return {"words": words, "start": first, "end": last, "tier": tier, "page": page}


def filters(under: str | None, language: str | None, kind: str | None, where: list[str] | None) -> Filters:
    from raadi.retrieval.filters import where_from

    return {"under": under, "language": language, "kind": kind, "where": where_from(where or ())}


def open_archive(path: Path | None, create: bool = False) -> Archive:
    from raadi.archive import Archive

    return Archive(path, create=create)
