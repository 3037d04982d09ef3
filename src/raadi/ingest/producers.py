"""Run recognition and diarization through one queue, so that a tape gets its speakers right after its words."""

import time
from collections.abc import Collection, Iterator, Sequence
from itertools import chain

from raadi.ingest.diarization import Diarizer
from raadi.ingest.lineage import Lineage
from raadi.ingest.recognition import Recognition
from raadi.ingest.run import IngestRun
from raadi.ingest.tapes import Tapes
from raadi.speech import scheduling
from raadi.speech.jobs import Job

_EMBED_EVERY = 300.0  # seconds: a run of days should not put meaning off to its end


def produce(
    run: IngestRun,
    tapes: Tapes,
    lineage: Lineage,
    diarizer: Diarizer,
    unheard: Sequence[str],
    undiarized: Sequence[str],
    cluster: str | None,
) -> None:
    recognition, embedded = Recognition(run, tapes, lineage), time.monotonic()
    while unheard or undiarized:
        recognition.expect(unheard)
        jobs = _jobs(recognition, diarizer, unheard, dict.fromkeys(undiarized))
        # With nothing to do, no cluster is called.
        for part in scheduling.run(chain([job], jobs), cluster, run.on_progress) if (job := next(jobs, None)) else ():
            (diarizer if part.job.finds_speakers else recognition).keep(part)
            if part.last and time.monotonic() - embedded > _EMBED_EVERY:
                run.embed()
                embedded = time.monotonic()
        unheard = recognition.take_edited_copies()
        undiarized = diarizer.due(unheard, unheard)


def _jobs(
    recognition: Recognition, diarizer: Diarizer, unheard: Sequence[str], undiarized: Collection[str]
) -> Iterator[Job]:
    to_recognise = dict.fromkeys(unheard)
    for path in dict.fromkeys([*unheard, *undiarized]):
        if path in to_recognise and (job := recognition.job(path)):
            yield job
        if path in undiarized and (job := diarizer.job(path)):
            yield job
