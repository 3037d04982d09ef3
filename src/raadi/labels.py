"""Speakers' labels: which of them name nobody in particular, and which are not speakers at all."""

import re

_AUTOMATIC = re.compile(r"(Speaker|Channel) \d+")
_ANONYMOUS = re.compile(
    r"((unknown|unidentified)?[ _-]?(speaker|spk|channel|voice|locuteur|sprecher|hablante|s|p)?[ _#-]*\d*|"
    r"(speaker|spk|channel)?[ _-]?[a-z])",
    re.IGNORECASE,
)
_HEADING = re.compile(
    r"(abstract|acknowledge?ments?|addendum|annex|appendix|bibliography|chapter|contents|(end|foot)?notes?|glossary|"
    r"index|introduction|keywords|part|preface|references|section|side|summary|tape|transcript(ion)?)"
    r"( (\d+|[a-z]|[ivx]+))?",
    re.IGNORECASE,
)


def cleaned(label: str) -> str | None:
    """Slashes mark a turn that overlaps the one before."""
    name = label.strip("/ :")
    return name if name and not _HEADING.fullmatch(name) else None


def is_automatic(label: str) -> bool:
    """Whether it has the form of raadi's own."""
    return bool(_AUTOMATIC.fullmatch(label))


def is_anonymous(label: str) -> bool:
    """Such as Speaker 1, S00 or B, which is somebody else on each tape."""
    return bool(_ANONYMOUS.fullmatch(label))
