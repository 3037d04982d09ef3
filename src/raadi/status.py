"""Counts of what an archive holds."""

from collections import Counter
from typing import Any

from raadi.concepts.derived_indexes import unembedded
from raadi.models.known import OUTCLASSED
from raadi.store.catalogue import Catalogue
from raadi.store.schema import FORMAT
from raadi.store.snapshot import Snapshot


def status(catalogue: Catalogue, snapshot: Snapshot) -> dict[str, Any]:
    tally, states = catalogue.files.tally(), Counter[str]()
    for _, state, count, _ in tally:
        states[state] += count
    return {
        "archive": str(catalogue.home.folder),
        "format": FORMAT,
        "files": states.total() - states["unread"],
        "recordings": sum(count for kind, _, count, _ in tally if kind == "recording"),
        "documents": catalogue.documents.count(),
        "passages": snapshot.passages,
        "unembedded": sum(len(passages) for *_, passages in unembedded(snapshot)),
        "undiarized": catalogue.diarizations.waiting(),
        "hours": round(sum(seconds for _, state, _, seconds in tally if state != "waiting") / 3600, 3),
        "languages": snapshot.languages,
        **{state: states[state] for state in ("indexed", "waiting", "failed", "offline", "unread")},
        "improvable": catalogue.sources.heard_by(OUTCLASSED),
        "unplaced": [correction.as_json() for correction in catalogue.corrections.unplaced()],
    }
