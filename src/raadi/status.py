"""Counts of what an archive holds."""

from collections import Counter
from typing import Any

from raadi.concepts.derived_indexes import unembedded
from raadi.models.known import OUTCLASSED
from raadi.store.catalogue import Catalogue
from raadi.store.schema import FORMAT
from raadi.store.snapshot import Snapshot


def status(catalogue: Catalogue, snapshot: Snapshot) -> dict[str, Any]:
    entries = catalogue.files.listed()
    states = Counter(entry.state for entry in entries)
    return {
        "archive": str(catalogue.home.folder),
        "format": FORMAT,
        "files": len(entries) - states["unread"],
        "recordings": sum(entry.kind == "recording" for entry in entries),
        "documents": catalogue.documents.count(),
        "passages": snapshot.passages,
        "unembedded": sum(len(passages) for *_, passages in unembedded(snapshot)),
        "undiarized": catalogue.diarizations.waiting(),
        "hours": round(sum(entry.duration or 0 for entry in entries if entry.state != "waiting") / 3600, 3),
        "languages": snapshot.languages,
        **{state: states[state] for state in ("indexed", "waiting", "failed", "offline", "unread")},
        "improvable": catalogue.sources.heard_by(OUTCLASSED),
        "unplaced": [correction.as_json() for correction in catalogue.corrections.unplaced()],
    }
