"""HTML and Markdown: the text that a reader would see."""

import re
from collections.abc import Mapping
from pathlib import Path

from lxml import etree
from markdown_it import MarkdownIt

from raadi.readers.text import Body, decode

_HIDDEN = {"script", "style", "template", "noscript", "svg"}
_INLINE = set(
    "a abbr b bdi bdo big cite code data del dfn em font i ins kbd mark q s samp small span strike strong "
    "sub sup time tt u var wbr".split()
)
_NOTE = re.compile(r"\b((sd)?(foot|end)notes?|ftn|edn)\d*\b")  # as a block's class, id or role
_MARKDOWN_NOTE = re.compile(r"(?m)^\[\^[^\]\s]+\]:(.*)|\[\^[^\]\s]+\]")
_SPAN = re.compile(r"ts_(\d{1,10})_(\d{1,10})")  # noScribe's anchors, in milliseconds
_SECONDS = re.compile(r"\d{1,6}(\.\d+)?")


class _Blocks:
    """An lxml parser target. It builds no tree, so deeply nested text is not lost to the depth limit."""

    def __init__(self, with_times: bool) -> None:
        self._with_times = with_times
        self._blocks: list[list[str]] = [[]]
        self._notes: list[list[str]] = [[]]
        self._open = [(False, False, False)]  # for each open element: is it hidden, a note, preformatted?
        self._media: list[str] = []

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._break(tag)
        is_hidden, is_note, is_pre = self._open[-1]
        names = " ".join(attributes.get(name, "") for name in ("class", "id", "role")) if attributes else ""
        is_note = is_note or (tag not in _INLINE and bool(_NOTE.search(names)))
        if tag in ("audio", "video", "source") or attributes.get("name") == "audio_source":
            self._media += filter(None, [attributes.get("src") or attributes.get("content")])
        if self._with_times and (timecode := _timecode(attributes)):
            self.data(timecode)
            is_hidden = is_hidden or "timestamp" in names  # it shows the same time, rounded
        self._open.append((is_hidden or tag in _HIDDEN, is_note, is_pre or tag == "pre"))

    def end(self, tag: str) -> None:
        self._break(tag)
        if len(self._open) > 1:
            self._open.pop()

    def data(self, text: str) -> None:
        is_hidden, _, is_pre = self._open[-1]
        if not is_hidden:
            self._current[-1].append(text if is_pre else text.replace("\n", " "))

    def close(self) -> Body:
        return Body(list(map("".join, self._blocks)), list(map("".join, self._notes)), tuple(self._media))

    @property
    def _current(self) -> list[list[str]]:
        return self._notes if self._open[-1][1] else self._blocks

    def _break(self, tag: str) -> None:
        if tag in ("br", "td", "th"):
            self._current[-1].append("\n")
        elif tag not in _INLINE and tag not in _HIDDEN and self._current[-1]:
            self._current.append([])


def _timecode(attributes: Mapping[str, str]) -> str | None:
    """A time that an editor keeps in an attribute, as a person would type it."""

    def typed(seconds: float) -> str:
        return f"{seconds // 3600:.0f}:{seconds // 60 % 60:02.0f}:{seconds % 60:06.3f}"

    if span := _SPAN.match(attributes.get("name", "")):
        return f" [{typed(int(span[1]) / 1000)} - {typed(int(span[2]) / 1000)}] "
    if _SECONDS.fullmatch(seconds := attributes.get("data-timestamp") or attributes.get("data-start", "")):
        return f" [{typed(round(float(seconds), 3))}] "
    return None


def body(path: Path, with_times: bool = False) -> Body:
    text = decode(path)
    if path.suffix.lower() in (".md", ".markdown"):
        render = MarkdownIt("commonmark", {"maxNesting": 100, "breaks": True}).enable("table").render
        notes = "\n\n".join(_MARKDOWN_NOTE.findall(text))
        text = f'{render(_MARKDOWN_NOTE.sub("", text))}<div class="footnotes">{render(notes)}</div>'
    return of_html(text, with_times)


def of_html(html: str, with_times: bool) -> Body:
    blocks = _Blocks(with_times)
    etree.fromstring(
        html.encode(errors="ignore") + b" ", etree.HTMLParser(target=blocks, encoding="utf-8", huge_tree=True)
    )
    return blocks.close()
