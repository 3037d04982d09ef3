"""A seeded state machine rearranges a folder as users do, and a plain model says what must be findable where."""

import os
import shutil
import tempfile
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from conftest import srt, tape, traces, write
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from raadi import Archive

LINES = 4
PLACES = [f"{folder}/{name}" for folder in ("1974", "1975", "1975/gedo") for name in ("01", "02")]


@dataclass(frozen=True)
class Pair:
    """A tape and its subtitles."""

    sound: int
    suffix: str = ".wav"
    shift: int = 0
    extra: int = 0  # lines added at the end


def word(*numbers):
    return "zu" + "a".join("".join("bdfghjklmn"[int(digit)] + "o" for digit in str(number)) for number in numbers)


def line(sound, number):
    return " ".join(word(sound, number, place) for place in range(4))


class Rearranging(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.scratch, self.numbers = Path(tempfile.mkdtemp()).resolve(), count()
        self.root, self.archive = self.scratch / "files", Archive(self.scratch / "archive")
        self.pairs, self.corrections = {}, {}  # the model: by place; and the history of each sound's lines
        self.is_indexed = False

    def teardown(self):
        self.archive.close()
        shutil.rmtree(self.scratch)

    def files(self, place):
        return self.root / f"{place}{self.pairs[place].suffix}", self.root / f"{place}.srt"

    def pick(self, data):
        return data.draw(st.sampled_from(sorted(self.pairs)))

    def clear(self, place):
        for file in self.files(place) if place in self.pairs else ():
            file.unlink()
        self.pairs.pop(place, None)

    def put(self, place, pair, sound=True, **options):
        self.pairs[place], self.is_indexed = pair, False
        if sound:
            tape(self.files(place)[0], pair.sound, **options)
        cues = [(n + pair.shift, n + pair.shift + 1, line(pair.sound, n)) for n in range(LINES + pair.extra)]
        write(self.files(place)[1], srt(*cues))

    def transfer(self, source, target, how):
        files, pair = self.files(source), self.pairs[source]
        self.clear(target)
        self.pairs[target], self.is_indexed = pair, False
        for old, new in zip(files, self.files(target), strict=True):
            new.parent.mkdir(parents=True, exist_ok=True)
            how(old, new)

    @initialize()
    def begin(self):
        for place in PLACES:  # an empty folder would be taken for an unplugged disk
            write((self.root / place).with_name(".keep"), "")
        for place in PLACES[:3]:
            self.put(place, Pair(next(self.numbers)))

    @rule(place=st.sampled_from(PLACES))
    def record(self, place):
        self.clear(place)
        self.put(place, Pair(next(self.numbers)))

    @precondition(lambda self: self.pairs)
    @rule(data=st.data(), target_place=st.sampled_from(PLACES), keep=st.booleans())
    def move_or_copy(self, data, target_place, keep):
        if (source := self.pick(data)) != target_place:
            self.transfer(source, target_place, shutil.copyfile if keep else os.rename)
            if not keep:
                del self.pairs[source]

    @precondition(lambda self: self.pairs)
    @rule(data=st.data())
    def swap(self, data):
        if (first := self.pick(data)) != (second := self.pick(data)):
            for source, target in ((first, "spare"), (second, first), ("spare", second)):
                self.transfer(source, target, os.rename)
                del self.pairs[source]

    @precondition(lambda self: self.pairs)
    @rule(data=st.data(), suffix=st.sampled_from([".wav", ".flac"]))
    def convert_and_retag(self, data, suffix):
        pair = self.pairs[place := self.pick(data)]
        self.clear(place)
        self.put(place, replace(pair, suffix=suffix), tags={"encoder": str(next(self.numbers))})

    @precondition(lambda self: self.pairs)
    @rule(data=st.data(), shift=st.integers(0, 3), extra=st.integers(0, 2))
    def edit(self, data, shift, extra):
        self.put(place := self.pick(data), replace(self.pairs[place], shift=shift, extra=extra), sound=False)

    @precondition(lambda self: self.pairs)
    @rule(data=st.data())
    def delete(self, data):
        self.clear(self.pick(data))
        self.is_indexed = False

    @rule()
    def rename_the_folder(self):
        self.index()
        self.root, self.is_indexed = self.root.rename(self.scratch / f"files {next(self.numbers)}"), False
        self.index()

    @rule()
    def index(self):
        report = self.archive.add(self.root, transcripts_only=True, embeddings=False)
        assert (report.failed, report.waiting) == ({}, [])
        self.is_indexed = True

    @precondition(lambda self: self.pairs)
    @rule(data=st.data(), number=st.integers(0, LINES - 1), undo=st.booleans())
    def correct_or_undo(self, data, number, undo):
        self.index()
        path, key = self.files(place := self.pick(data))[0], (self.pairs[place].sound, number)
        segment, history = self.archive.transcript(path).segments[number], self.corrections.get(key, ())
        if undo and history:
            self.archive.undo(path, segment)
            self.corrections[key] = history[:-1]
        else:
            self.archive.correct(path, segment, text := f"{word(key[0], 99, next(self.numbers))} anew")
            self.corrections[key] = (*history, text)

    @precondition(lambda self: self.pairs)
    @rule(data=st.data())
    def forget(self, data):
        self.index()
        sound = self.pairs[self.pick(data)].sound
        copies = [place for place, pair in self.pairs.items() if pair.sound == sound]
        assert self.archive.remove([self.files(place)[0] for place in copies], forget=True) == len(copies)
        for place in copies:
            self.clear(place)
        self.corrections = {key: texts for key, texts in self.corrections.items() if key[0] != sound}
        assert traces(self.archive.path, word(sound) + "a") == []

    @rule()
    def back_up_and_restore(self):
        self.archive.export(backup := self.scratch / f"backup {next(self.numbers)}")
        self.archive.close()
        self.archive = Archive(self.scratch / f"archive {next(self.numbers)}")
        self.archive.restore(backup)

    @invariant()
    def every_word_is_on_its_own_tape(self):
        if not self.is_indexed:
            return
        expected, sounds = {}, {pair.sound for pair in self.pairs.values()}
        for place, pair in self.pairs.items():
            path, lines = str(self.files(place)[0]), []
            for number in range(LINES + pair.extra):
                text = (line(pair.sound, number), *self.corrections.get((pair.sound, number), ()))[-1]
                lines.append((number + pair.shift, text))
                expected.setdefault(text.split()[0], []).append((path, number + pair.shift))
            assert [(segment.start, segment.text) for segment in self.archive.transcript(path).segments] == lines
        for first_word, moments in expected.items():
            assert sorted((hit.path, round(hit.at)) for hit in self.archive.find(f'"{first_word}"')) == sorted(moments)
        present = {entry.path for entry in self.archive.files() if Path(entry.path).is_relative_to(self.root)}
        assert present == {str(self.files(place)[0]) for place in self.pairs}
        orphans = [texts[-1] for (sound, _), texts in self.corrections.items() if texts and sound not in sounds]
        assert sorted(unplaced.segment.text for unplaced in self.archive.unplaced()) == sorted(orphans)


TestRearranging = Rearranging.TestCase
TestRearranging.settings = settings(
    max_examples=int(os.environ.get("REARRANGEMENTS", 12)),
    stateful_step_count=25,
    suppress_health_check=list(HealthCheck),
)
