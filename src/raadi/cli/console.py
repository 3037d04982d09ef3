"""What the terminal shows. Results go to stdout; progress and messages go to stderr."""

import json
import logging
import os
import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from raadi.records import Gloss, Hit, Hits, OnProgress, Progress
from raadi.times import clock

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_LOG_EVERY = 20.0  # seconds between lines of progress when stderr is a file


def plain(text: str) -> str:
    """Replace control characters, so that a file's name or text cannot send escape sequences to the terminal."""
    return _CONTROL.sub("\ufffd", text)


def say(message: str) -> None:
    print(plain(message), file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def short(path: str) -> str:
    """Relative to the current folder, if it lies below it."""
    return os.path.relpath(path) if Path(path).is_relative_to(Path.cwd()) else path


class Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def show_results(hits: Sequence[Hit], json: bool, width: int = 240) -> None:
    if json:
        print_json([hit.as_json() for hit in hits])
    elif hits:
        show_hits(hits, width)
    else:
        say("No hits.")


def say_left_out(hits: Hits) -> None:
    if hits.absent:
        say(f"Nowhere in the archive: {', '.join(hits.absent[:20])}")
    if hits.untranslated:
        say(f"No translation is known for: {', '.join(hits.untranslated[:20])}")
    if hits.weaker:
        say(f"{counted(hits.weaker, 'weaker hit')} not shown; --all shows {'it' if hits.weaker == 1 else 'them'}.")


def show_hits(hits: Sequence[Hit], width: int = 240, notes: Sequence[str] = ()) -> None:
    """Each hit's place, and about `width` characters around its answer."""
    from rich.console import Console
    from rich.text import Text

    console = Console(highlight=False)
    for rank, hit in enumerate(hits, 1):
        place = clock(hit.play_at) if hit.play_at is not None else f"page {hit.page}" if hit.page else ""
        labels = hit.speaker, hit.tier and f"[{hit.tier}]", hit.metadata.get("title"), hit.metadata.get("date")
        heading = Text.assemble(
            f"{rank}. ",
            (plain(short(hit.path) + (f" #{hit.id}" if hit.id != hit.path else "")), "cyan"),
            (f"  {place}" if place else "", "bold"),
            plain("".join(f"  {label}" for label in labels if label)),
            (f"  ({hit.confidence:.0%}, by {' and '.join(hit.by)})", "dim"),
        )
        console.print(heading, soft_wrap=True)
        text = Text("   ")
        for piece, marked, gloss in _excerpt(hit, width):
            # Without colour, matches are marked with brackets.
            text.append(
                f"[{piece}]" if marked and not console.color_system else piece,
                "bold yellow" if marked else "",
            )
            text.append(gloss and f" ({plain(gloss)})", "green")
        console.print(text, soft_wrap=True)
        if notes:
            console.print(Text(f"   {notes[rank - 1]}", "dim"), soft_wrap=True)


def _excerpt(hit: Hit, width: int) -> Iterator[tuple[str, bool, str]]:
    """The text around the answer, with a name where the speaker changes, as (piece, is a match, gloss)."""
    text, (first, last) = hit.text.replace("\n", " "), hit.answer
    focus = next((begin for begin, _ in hit.marks if first <= begin < last and last - first > width * 0.7), first)
    low = max(0, min(focus - width // 3, len(text) - width))
    low = text.rfind(" ", max(0, low - 20), low + 1) + 1 or low
    space = text.find(" ", low + width, low + width + 20)
    high = space if space > 0 else low + width + 20
    names = {max(offset, low): speaker for offset, speaker in hit.turns if offset < high}
    names = names if len(names) > 1 else {}
    marks, glosses = dict(hit.marks), {gloss.begin: gloss for gloss in hit.glosses}
    yield "… " * (low > 0), False, ""
    for begin in sorted(place for place in {*names, *marks, *glosses} if low <= place < high):
        yield text[low:begin] + (f"{plain(names[begin] or '?')}: " if begin in names else ""), False, ""
        low = max(low, begin)
        _, end, gloss = glosses.get(begin, (0, low, ""))
        yield text[low : (low := max(low, end, marks.get(begin, 0)))], begin in marks, gloss
    yield text[low:high] + " …" * (high < len(text)), False, ""


def glossed(text: str, glosses: Sequence[Gloss]) -> str:
    """Each gloss in brackets after its word."""
    for _, end, gloss in reversed(glosses):
        text = f"{text[:end]} ({gloss}){text[end:]}"
    return text


@contextmanager
def resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        say("Stopped. Run the same command to go on.")
        sys.exit(130)


@contextmanager
def progress() -> Iterator[OnProgress]:
    if not sys.stderr.isatty():
        yield _Log()
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeRemainingColumn(),
        bars.TextColumn("{task.fields[detail]}", markup=False),
    )
    console = Console(stderr=True)
    with bars.Progress(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        speed_estimate_period=600,
    ) as shown:
        tasks: dict[str, bars.TaskID] = {}

        def update(step: Progress) -> None:
            if step.stage not in tasks:
                tasks[step.stage] = shown.add_task(step.stage, total=step.total, detail="")
            for stage, task in tasks.items():
                shown.update(task, visible=stage == step.stage)
            shown.update(tasks[step.stage], completed=step.done, total=step.total, detail=plain(step.detail[:30]))

        yield update


class _Log:
    """Progress as occasional lines."""

    def __init__(self) -> None:
        self._began: dict[str, float] = {}
        self._logged = time.monotonic()

    def __call__(self, step: Progress) -> None:
        now = time.monotonic()
        began = self._began.setdefault(step.stage, now)
        if step.total is None:
            say(step.stage)
        elif step.done and min(now - self._logged, 4 * (now - began)) > _LOG_EVERY:
            self._logged = now
            left = (now - began) * (step.total - step.done) / step.done
            say(f"{step.stage}: {step.done / step.total:.0%}, about {clock(left)} left")
