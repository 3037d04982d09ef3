"""Kill indexing, correcting and rebuilding at random moments, and check that nothing is lost.

One script of work is run undisturbed. Then it is run again and again, killed each time and resumed, until it ends.
"""

import argparse
import multiprocessing
import random
import shutil
import time
from collections import Counter
from pathlib import Path

import raadi
from raadi import Archive

SAMPLES = Path(raadi.__file__).parent / "samples/collection"
QUERIES = ("wells", "Garbahaarrey", "a storm at sea", "pelican number three", "poetry", "Gedo")
STEPS, CORRECTIONS = ("indexing", "correcting", "rebuilding"), 4


def work(step, folder, files, pipe):
    """Each step skips what an earlier try finished, and tells what it has finished."""
    with Archive(folder) as archive:
        archive.search("warm")
        pipe.send("began")
        if step == "indexing":
            archive.add(files, model="whisper-tiny", on_progress=lambda _: pipe.send(finished(archive)))
        for number in range(CORRECTIONS if step == "correcting" else 0):
            if not (segment := archive.transcript(files / "drought.opus").segments[number]).correction:
                archive.correct(files / "drought.opus", segment, f"{segment.text} Pelican number {number}.")
                pipe.send(finished(archive))
        for _ in range(5 if step == "rebuilding" else 0):
            archive.rebuild()
        pipe.send("ended")


def finished(archive):
    return {entry.path for entry in archive.files() if entry.state == "indexed"} | {
        s.text for _, s in archive.corrected()
    }


def attempt(step, folder, files, patience=None):
    """How long it worked, whether it ended, and what it said was finished."""
    context = multiprocessing.get_context("spawn")
    reader, writer = context.Pipe(False)
    process = context.Process(target=work, args=(step, folder, files, writer))
    process.start()
    writer.close()
    told, began = [reader.recv()], time.monotonic()
    try:
        while told[-1] != "ended" and reader.poll(patience and max(patience - (time.monotonic() - began), 0)):
            told.append(reader.recv())
    finally:
        process.kill()
        process.join()
    return (
        time.monotonic() - began,
        told[-1] == "ended",
        set().union(*(message for message in told if isinstance(message, set))),
    )


def hits(folder):
    with Archive(folder) as archive:
        return [archive.search(query) for query in QUERIES]


def main(kills, seed, scratch):
    shutil.rmtree(scratch, ignore_errors=True)
    files = shutil.copytree(SAMPLES, scratch / "files").resolve()
    (files / "list.csv").write_text("file,region\ndrought.opus,Gedo\n")
    lengths = {step: attempt(step, scratch / "undisturbed", files)[0] for step in STEPS}
    expected, generator, killed = hits(scratch / "undisturbed"), random.Random(seed), Counter()
    assert all(expected)
    while killed.total() < kills:
        shutil.rmtree(folder := scratch / "disturbed", ignore_errors=True)
        kept = set()
        for step in STEPS:
            for _ in range(min(2, kills - killed.total())):
                _, ended, told = attempt(step, folder, files, generator.uniform(0.01, 0.9) * lengths[step])
                killed[step] += not ended
                with Archive(folder) as archive:
                    assert (kept := kept | told) <= finished(archive), f"a kill in {step} lost work"
                    findings = archive.check()
                    assert findings.problems == findings.mended == [], findings
                    kept = finished(archive)
            assert attempt(step, folder, files)[1]
        with Archive(folder) as archive:
            archive.add(files)  # a kill may have come between a correction and its sentence vector
        assert hits(folder) == expected, "resuming ended in other hits"
    print(f"{killed.total()} kills ({', '.join(f'{count} in {step}' for step, count in killed.items())}): nothing lost")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--work", type=Path, default=Path("build/benchmarks"))
    options = parser.parse_args()
    main(options.kills, options.seed, options.work / "kills")
