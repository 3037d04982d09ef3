"""HTML and Markdown: the text that a reader would see."""

from pathlib import Path

from lxml import etree
from markdown_it import MarkdownIt

from raadi.readers.text import decode, paragraphs
from raadi.records import Transcript

_HIDDEN = {"script", "style", "template", "noscript", "svg"}
_INLINE = set(
    "a abbr b bdi bdo big cite code data del dfn em font i ins kbd mark q s samp small span strike strong "
    "sub sup time tt u var wbr".split()
)


class _Blocks:
    """An lxml parser target. It builds no tree, so deeply nested text is not lost to the depth limit."""

    def __init__(self) -> None:
        self.blocks: list[list[str]] = [[]]
        self.hidden_depth = 0

    def start(self, tag: str, attributes: object) -> None:
        self._on_tag(tag, 1)

    def end(self, tag: str) -> None:
        self._on_tag(tag, -1)

    def data(self, text: str) -> None:
        if not self.hidden_depth:
            self.blocks[-1].append(text)

    def close(self) -> list[str]:
        return ["".join(block) for block in self.blocks]

    def _on_tag(self, tag: str, step: int) -> None:
        if tag in _HIDDEN:
            self.hidden_depth += step
        elif tag in ("br", "td", "th"):
            self.blocks[-1].append(" ")
        elif tag not in _INLINE and self.blocks[-1]:
            self.blocks.append([])


def read(path: Path) -> list[Transcript]:
    html = decode(path)
    if path.suffix.lower() in (".md", ".markdown"):
        html = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").render(html)
    blocks = _Blocks()
    parser = etree.HTMLParser(target=blocks, encoding="utf-8", huge_tree=True)
    etree.fromstring(html.encode(errors="ignore") + b" ", parser)
    return [Transcript(paragraphs(blocks.close()))]
