"""A first run, on the samples that come with raadi."""

import tempfile
from contextlib import chdir
from pathlib import Path

from raadi.cli.console import progress, say, show_hits
from raadi.cli.options import open_archive
from raadi.cli.search import question

SAMPLES = Path(__file__).parent.parent / "samples"
_TYPED = "When did the wells run dry?"
_NAME = "Garbahaarrey"


def demo() -> None:
    """Index a few samples, then answer a typed and a spoken question.

    Example: raadi demo
    """
    say("The samples are made up and their speech is synthetic. The recogniser is the real one.")
    with (
        tempfile.TemporaryDirectory() as folder,
        open_archive(Path(folder), create=True) as archive,
        chdir(SAMPLES),
    ):
        with progress() as on_progress:
            report = archive.add("collection", on_progress=on_progress)
        say(f"Indexed {len(report.indexed)} files, and transcribed {len(report.recognised)} of them.")

        print(f'\n$ raadi search "{_TYPED}"', flush=True)
        show_hits(archive.search(_TYPED, k=2))
        print("\n$ raadi search --audio question.opus", flush=True)
        show_hits(archive.search(question(archive, None, Path("question.opus")), k=2))
        print(f"\n$ raadi find {_NAME}", flush=True)
        show_hits(archive.find(_NAME), width=100)
    say('\nNow try your own: raadi index FOLDER, then raadi search "a question"')
