"""Sets of times, as sorted spans that do not overlap."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from raadi.records import Turn


class Timeline:
    def __init__(self, spans: Iterable[Sequence[float]] = ()) -> None:
        self.spans: list[tuple[float, float]] = []
        for start, end in sorted(map(tuple, spans)):
            if self.spans and start <= self.spans[-1][1]:
                self.spans[-1] = self.spans[-1][0], max(end, self.spans[-1][1])
            elif start < end:
                self.spans.append((start, end))
        self._ends = [end for _, end in self.spans]
        self._knots = np.array(self.spans or [(0.0, 0.0)]).ravel()
        # The seconds that are covered before each knot.
        self._covered = np.concatenate(
            [[0], np.diff(self._knots) * (np.arange(len(self._knots) - 1) % 2 == 0)]
        ).cumsum()

    @property
    def seconds(self) -> float:
        return float(self._covered[-1])

    def overlap(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """The seconds that it has in common with each span."""
        return np.interp(ends, self._knots, self._covered) - np.interp(starts, self._knots, self._covered)

    def shared(self, other: Timeline) -> float:
        return float(self.overlap(other._knots[::2], other._knots[1::2]).sum())

    def __contains__(self, time: float) -> bool:
        place = bisect_right(self._ends, time)
        return place < len(self.spans) and self.spans[place][0] <= time

    def cut(self, start: float, end: float) -> Iterator[tuple[float, float, bool]]:
        """A span in parts, each with whether it lies inside."""
        place = bisect_right(self._ends, start)
        while start < end:
            low, high = self.spans[place] if place < len(self.spans) else (end, end)
            is_inside = low <= start
            yield start, (start := min(high if is_inside else low, end)), is_inside
            place += is_inside


def by_speaker(turns: Iterable[Turn]) -> dict[str, Timeline]:
    """In the order in which they first appear."""
    spans: dict[str, list[tuple[float, float]]] = {}
    for turn in turns:
        spans.setdefault(turn.speaker, []).append((turn.start, turn.end))
    return {speaker: Timeline(own) for speaker, own in spans.items()}
