"""What is on a tape, and who is named in an archive. All of it is drawn from the words said."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from raadi.language import GENERAL
from raadi.overview.chapters import chapters
from raadi.overview.names import Text, names_in
from raadi.overview.subjects import subjects_in
from raadi.records import METADATA, NOTE, Name, Overview, Subject, Transcript
from raadi.retrieval.scope import Scope
from raadi.running import Running, spoken
from raadi.store.snapshot import Snapshot

_MOST_NAMES, _MOST_SUBJECTS = 20, 15
_NOT_SAID = METADATA, NOTE  # tiers


def overview(snapshot: Snapshot, transcript: Transcript) -> Overview:
    text = Running(list(spoken(transcript.segments)))
    texts = (Text(s.text, s.language or GENERAL, n) for n, s in enumerate(text.segments))
    names = names_in(list(texts))
    named = {word.lower() for name in names for spelling in name.spellings for word in spelling.split()}
    subjects = subjects_in(text, snapshot)

    def subject(label: str, count: int, offset: int) -> Subject:
        first = text.parts(offset, offset + 1)[0]
        return Subject(label, count, first.start, first.page)

    common = [own for own in subjects if not named.issuperset(own.label.lower().split())]
    return Overview(
        chapters(text, subjects),
        [
            subject(name.label, name.count, text.begins[name.first[0]] + name.first[1])
            for name in sorted(names, key=lambda name: -name.distinction(snapshot))[:_MOST_NAMES]
        ],
        [subject(own.label, len(own.offsets), own.densest) for own in common[:_MOST_SUBJECTS]],
    )


def names(snapshot: Snapshot, scope: Scope) -> list[Name]:
    """In alphabetical order."""
    files: dict[str, int] = {}
    found = names_in(list(_passages(snapshot, scope, files)))
    listed = (
        Name(name.label, name.count, len(name.sources), dict(Counter(name.spellings).most_common())) for name in found
    )
    return sorted(listed, key=lambda name: name.text.casefold())


def _passages(snapshot: Snapshot, scope: Scope, files: dict[str, int]) -> Iterator[Text]:
    for shard, part in zip(snapshot.shards, snapshot.parts, strict=True):
        numbers = [files.setdefault(shard.id(document), len(files)) for document in range(len(shard.numbers))]
        for passage in np.flatnonzero(scope.passages[part]).tolist():
            if shard.labels[shard.tiers.data[passage]] not in _NOT_SAID:
                yield Text(shard.texts[passage], shard.language, numbers[shard.documents.data[passage]])
