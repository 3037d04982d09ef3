"""A picture of a page to lines of text in reading order, by RapidOCR."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from statistics import fmean, median
from typing import Any

import numpy as np

from raadi.readers.layout import Line
from raadi.readers.text import tidy

SIDE = 1600  # pixels along a page: typewritten letters are then some twenty high
_UPRIGHT = 0.88  # mean confidence; a page that is upside down gets about 0.7
_LEGIBLE = 0.75  # of a line
_SPARSEST = 0.4  # characters to a line's height; in a script that the model lacks, it writes only the punctuation
_MOST_SURE = 0.99  # so that the words are known to be a machine's


@cache
def engine(threads: int) -> Any:
    """Threads may share it."""
    from rapidocr import RapidOCR

    settings = {"log_level": "critical", "use_cls": False, "return_word_box": True, "text_score": 0.0}
    return RapidOCR(
        params={f"Global.{name}": value for name, value in settings.items()}
        | {"EngineConfig.onnxruntime.intra_op_num_threads": threads, "Rec.rec_batch_num": 1}
    )


def read(picture: np.ndarray, threads: int) -> list[Line]:
    """A page that reads badly is turned and read again."""
    best, best_score = list[Line](), 0.0
    for quarters in (0, 1, 3, 2):
        result = engine(threads)(np.ascontiguousarray(np.rot90(picture, quarters)))
        if not getattr(result, "txts", None):
            break
        sides = np.linalg.norm(result.boxes[:, 1:3] - result.boxes[:, :2], axis=2).sum(axis=0)
        score = np.average(result.scores, weights=list(map(len, result.txts))) * (1 if sides[0] > sides[1] else 0.8)
        if score > best_score:
            best, best_score = list(_in_order(list(_pieces(result)))), score
        if score >= _UPRIGHT:
            break
    return best


def _pieces(result: Any) -> Iterator[Line]:
    """In the coordinates of the straightened page."""
    edges = result.boxes[:, 1] - result.boxes[:, 0]
    skew = math.atan2(edges[:, 1].sum(), edges[:, 0].sum())
    boxes = result.boxes @ np.array([[math.cos(skew), -math.sin(skew)], [math.sin(skew), math.cos(skew)]])
    has_words = len(result.word_results) == len(result.txts)
    for number, (text, score, box) in enumerate(zip(map(tidy, result.txts), result.scores, boxes, strict=True)):
        width, height = np.linalg.norm(box[1:3] - box[:2], axis=1)
        if text and score >= _LEGIBLE and len(text) >= _SPARSEST * width / height:
            parts = [part for part in result.word_results[number] if part and part[0]] if has_words else []
            by_letter = iter([confidence for part, confidence, _ in parts for _ in part.strip()])
            confidences = [min(fmean(next(by_letter, score) for _ in word), _MOST_SURE) for word in text.split()]
            top, bottom = box[:2, 1].mean(), box[2:, 1].mean()
            left, right, top, height = np.round([box[:, 0].min(), box[:, 0].max(), top, bottom - top], 1).tolist()
            yield Line(text, left, right, top, height, [round(confidence, 2) for confidence in confidences])


def _in_order(pieces: Sequence[Line]) -> Iterator[Line]:
    """Column by column, between the lines that span both."""
    if (gutter := _gutter(pieces)) is None:
        yield from _rows(pieces)
        return
    left, right = list[Line](), list[Line]()
    for piece in sorted(pieces, key=lambda piece: piece.top):
        if piece.left < gutter < piece.right:
            yield from (*_in_order(left), *_in_order(right), piece)
            left, right = [], []
        else:
            (left if piece.right <= gutter else right).append(piece)
    yield from (*_in_order(left), *_in_order(right))


def _gutter(pieces: Sequence[Line]) -> float | None:
    """It has running text on both sides, and not only speakers' names or line numbers."""
    wide = [piece for piece in pieces if len(piece.text) > 18]

    def support(x: float) -> int:
        left, right = sum(piece.right <= x for piece in wide), sum(piece.left >= x for piece in wide)
        return min(left, right) - (len(wide) - left - right)

    best = max((piece.left for piece in wide), key=support, default=None)
    return best if best is not None and support(best) >= 3 else None


def _rows(pieces: Sequence[Line]) -> Iterator[Line]:
    rows: list[list[Line]] = []
    for piece in sorted(pieces, key=_middle):
        if not rows or _middle(piece) - _middle(rows[-1][0]) > piece.height / 2:
            rows.append([])
        rows[-1].append(piece)
    for row in rows:
        texts, lefts, rights, tops, heights, confidences = zip(*sorted(row, key=lambda piece: piece.left), strict=True)
        joined = [confidence for own in confidences for confidence in own]
        yield Line(" ".join(texts), lefts[0], rights[-1], median(tops), median(heights), joined)


def _middle(piece: Line) -> float:
    return piece.top + piece.height / 2
