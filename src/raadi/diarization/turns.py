"""From a recording's pieces to its speakers' turns."""

import numpy as np

from raadi.diarization.pieces import MIXED, tier_of
from raadi.records import Turn

_PAUSE = 1.0  # seconds that do not end a turn, unless another speaker takes the floor
_FLOOR = 0.7  # seconds: anything shorter is a backchannel


def turns_of(pieces: np.ndarray, count: int | None = None) -> list[Turn]:
    """Speakers are numbered as they first talk. Channels kept apart are the speakers, unless `count` is higher."""
    if not len(pieces):
        return []
    pieces = pieces[np.lexsort((pieces["start"], pieces["channel"]))]
    channels = np.unique(pieces["channel"]).tolist()
    is_by_channel = MIXED not in channels and (count or 0) <= len(channels)
    if is_by_channel:
        labels = pieces["channel"]
    else:
        from raadi.diarization.clustering import cluster  # SciPy's clustering is slow to import

        labels = cluster(pieces, count)
    turns: list[Turn] = []
    names: dict[int, str] = {}
    latest: dict[tuple[int, int], int] = {}  # the turn that each speaker may still go on with, on each channel
    rows = zip(*(pieces[name].tolist() for name in ("start", "end", "channel")), labels.tolist(), strict=True)
    for start, end, channel, label in sorted(rows):
        name = names.setdefault(label, f"Channel {label + 1}" if is_by_channel else f"Speaker {len(names) + 1}")
        start, end, place = round(start, 3), round(end, 3), latest.get((label, channel))
        if place is not None and start - turns[place].end <= _PAUSE:
            turns[place] = turns[place]._replace(end=max(end, turns[place].end))
        else:
            latest[label, channel] = len(turns)
            turns.append(Turn(start, end, name, tier_of(channel)))
        if end - start > _FLOOR:
            latest = {key: at for key, at in latest.items() if key == (label, channel) or turns[at].end >= end}
    return sorted(turns)
