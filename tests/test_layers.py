"""What a text is to its tape, and which layer a correction stays on."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from conftest import (
    DROUGHT,
    DROUGHT_CUES,
    HARBOUR,
    HARBOUR_CUES,
    SPANISH,
    TINY,
    correct,
    places,
    run,
    sound,
    srt,
    tape,
    texts,
    write,
    write_audio,
)
from hypothesis import given
from hypothesis import strategies as st

from raadi import UsageError
from raadi.readers.names import Names
from raadi.readers.pairing import Member, pair

SOMALI = [(1, 4, "Waxaan ka tagnay tuulada subaxdii."), (5, 9, "Ceelasha Luuq way engegeen oo biyo ma jirin.")]
ENGLISH = [(1, 4, "We left the village in the morning."), (5, 9, "The wells of Luuq were dry and there was no water.")]


def shifted(cues, seconds):
    return [(start + seconds, end + seconds, text) for start, end, text in cues]


@pytest.mark.parametrize("english", ["talk.en.srt", "talk.vtt"])
def test_each_layer_has_its_own_language_and_corrections(archive, folder, english):
    path = tape(folder / "talk.wav", 1)
    write(folder / "talk.so.srt", srt(*SOMALI))
    archive.add(folder, language="so", transcripts_only=True)
    correct(archive, path, "Luuq", "Baardheere")
    write(folder / english, srt(*ENGLISH))
    archive.add(folder, transcripts_only=True)
    assert texts(archive, path, english) == [text for *_, text in ENGLISH]
    correct(archive, path, "village", "town")
    assert [(hit.language, hit.tier) for word in ("Baardheere", "town") for hit in archive.find(word)] == [
        ("so", None),
        ("en", english),
    ]

    (folder / "talk.so.srt").unlink()
    assert archive.add(folder, transcripts_only=True).waiting == [str(path)]  # a translation is not what was said
    assert (places(archive, "Baardheere"), places(archive, "town"), len(archive.unplaced())) == ([], ["talk.wav"], 1)


@pytest.mark.parametrize("seconds", [0, 3])
def test_subtitles_that_fit_spare_the_recogniser_and_a_correction_follows_their_shift(archive, folder, seconds):
    path = Path(shutil.copy(DROUGHT, folder / "tape.opus"))
    write(folder / "tape.srt", srt(*DROUGHT_CUES))
    assert archive.add(folder, model=TINY).recognised == []
    before = correct(archive, path, "June", "Ramadan")
    write(folder / "tape.srt", srt(*shifted(DROUGHT_CUES, seconds)).replace("goats", "sheep"))
    assert archive.add(folder).recognised == []
    assert texts(archive, path) == [
        text.replace("June", "Ramadan").replace("goats", "sheep") for *_, text in DROUGHT_CUES
    ]
    (hit,) = archive.find("Ramadan")
    assert hit.at == pytest.approx(before.words[-1].start + seconds, abs=0.05)
    assert archive.transcript(path).segments[1].id == before.id

    (folder / "tape.srt").unlink()  # the recogniser's words take the correction where they are much the same
    assert archive.add(folder).recognised == [str(path)]
    assert [len(places(archive, word)) for word in ("Ramadan", "June", "spring", "summer")] == [1, 0, 1, 1]


def test_a_correction_whose_words_were_rewritten_is_listed_and_never_guessed(fill, folder):
    archive, path = fill(a_srt=srt(*ENGLISH)), folder / "a.srt"
    correct(archive, path, "Luuq", "Baardheere")
    fill(a_srt=srt(ENGLISH[0], (5, 9, "The wells of Doolow had run out.")))
    assert texts(archive, path)[1] == "The wells of Doolow had run out."
    for command in ("status", "check"):
        assert 'a.srt, at 0:05: the correction "The wells of Baardheere' in run(command).stdout

    fill(a_srt=srt(*ENGLISH).replace("Luuq", "Baardheere"))  # the file takes the correction over
    assert (len(places(archive, "Baardheere")), archive.unplaced()) == (1, [])
    fill(a_srt=srt(ENGLISH[0]))
    archive.undo(path, archive.unplaced()[0].segment)
    assert archive.status()["unplaced"] == []


@pytest.mark.parametrize(
    ("name", "text", "word"),
    [
        ("tape.txt", "Bought in Djibouti.\n0:01 label is torn\n0:20 hiss on the left channel", "Djibouti"),
        ("tape.txt", "Schedule\n10:30 arrived in Djibouti\n14:15 left again", "Djibouti"),
        (
            "tape.srt",
            srt(*((0 if not start else start + 4, end + 9, text) for start, end, text in HARBOUR_CUES)),
            "tuna",
        ),
        ("tape.srt", srt(*shifted(DROUGHT_CUES, 600)).replace("goats", "zebras"), "zebras"),
    ],
    ids=["log", "clock times", "another tape's", "too long"],
)
def test_a_text_that_does_not_fit_is_notes_and_the_tape_is_recognised(archive, folder, name, text, word):
    path = shutil.copy(DROUGHT, folder / "tape.opus")
    write(folder / name, text)
    archive.add(folder, transcripts_only=True)
    assert archive.add(folder).recognised == [str(path)]
    assert [hit.tier for term in ("herders", "evening", word) for hit in archive.find(f'"{term}"')].count(None) == 2
    assert [hit.tier for hit in archive.find(word)] == [name]
    assert archive.add(folder).unchanged == [str(path)]


def test_a_translation_does_not_spare_the_recogniser(archive, folder):
    path = shutil.copy(SPANISH, folder / "tape.opus")
    cues = [(0, 6, "Good evening. This year the rains did not come, and the wells of the village dried up."),
            (6, 13, "The shepherds walked for many days with their animals to find water in the river.")]  # fmt: skip
    write(folder / "tape.srt", srt(*cues))
    assert archive.add(folder).recognised == [str(path)]
    assert [(hit.language, hit.tier) for word in ('"animales"', "shepherds") for hit in archive.find(word)] == [
        ("es", None),
        ("en", "tape.srt"),
    ]


def test_the_recogniser_goes_on_where_subtitles_leave_off(archive, folder):
    path = write_audio(folder / "tape.wav", np.concatenate([sound(DROUGHT), sound(HARBOUR)]))
    write(folder / "tape.srt", srt(*DROUGHT_CUES))
    assert archive.add(folder, model=TINY).recognised == [str(path)]
    correct(archive, path, "March", "Ramadan")
    correct(archive, path, "June", "Xagaa")
    archive.add(folder, model="whisper-base")
    words = ("Garbahaarrey", "herders", "lighthouse", "Ramadan", "Xagaa", "March", "June")
    assert [len(places(archive, word)) for word in words] == [1, 1, 1, 1, 1, 0, 0]


@pytest.mark.parametrize("kind", ["srt", "txt", "eaf", "ctm"])
def test_raadis_own_exports_do_not_replace_the_tapes_words_until_they_are_edited(archive, folder, kind):
    path = Path(shutil.copy(HARBOUR, folder / "tape.opus"))
    archive.add(folder, model=TINY)
    correct(archive, path, "March", "Ramadan")
    (exported,) = archive.export_transcripts(folder / "subtitles", kind)
    archive.export(folder / "backup")
    assert archive.add(folder, model="whisper-base").recognised == [str(path)]
    assert [(entry.path, entry.origin) for entry in archive.files() if entry.state != "unread"] == [
        (str(path), "whisper-base")
    ]

    write(folder / exported.name, exported.read_text("utf-8").replace("morning", "evening"))
    archive.add(folder)
    assert [len(places(archive, word)) for word in ("Ramadan", "evening", "morning")] == [1, 1, 0]
    assert archive.unplaced() == []


def test_each_recording_of_one_ctm_can_be_corrected(archive, folder):
    path = write(folder / "all.ctm", "".join(f"{name} 1 1 1 camels\n{name} 1 2 1 drink\n" for name in "abc"))
    archive.add(folder)
    correct(archive, path, "camels", "goats", name="b")
    assert [[hit.id for hit in archive.find(word)] for word in ("goats", "camels")] == [["b"], ["a", "c"]]
    with pytest.raises(UsageError, match="several transcripts"):
        archive.correct(path, replace(archive.transcript(path, "c").segments[0], layer=None), "sheep")

    for seed, name in enumerate("bc"):
        archive.add(tape(folder / f"{name}.wav", seed))
    assert (places(archive, "goats"), places(archive, "camels")) == (["b.wav"], ["all.ctm", "c.wav"])


def test_a_correction_on_a_long_tape_changes_one_passage_and_keeps_the_order_of_hits(fill, folder):
    cues = [(4 * n, 4 * n + 4, f"This is line {n} of the story, and the camels walk on.") for n in range(400)]
    archive, path = fill(a_srt=srt(*cues)), folder / "a.srt"
    before = archive.find("camels")
    assert len(archive.find('"walk on this is line"')) == 399  # across passages and blocks
    corrected = correct(archive, path, "line 200 of", "the middle of")
    after = archive.find("camels")
    assert [hit.start for hit in after] == [hit.start for hit in before]
    assert len({hit.text for hit in after} - {hit.text for hit in before}) == 1
    archive.undo(path, corrected)
    assert archive.find("camels") == before


@pytest.mark.parametrize(
    ("text", "recordings", "expected"),
    [
        ("gedo/subs/01.srt", "bari/audio/01.mp3", ""),
        ("gedo/subs/amina.srt", "bari/audio/amina.mp3", ""),
        ("gedo/01.srt", "bari/01.mp3", ""),
        ("subs/1974/01.srt", "audio/1975/01.mp3", ""),
        ("1974/amina.srt", "1975/amina.mp3", ""),
        ("gedo/subs/01.srt", "gedo/audio/01.mp3 bari/audio/01.mp3", "gedo/audio/01.mp3"),
        ("subs/1974/01.en.srt", "audio/1974/01.mp3 audio/1975/01.mp3", "audio/1974/01.mp3"),
        ("02_Transcripts/01.docx", "01_Audio-files/01.wav", "01_Audio-files/01.wav"),
        ("gedo/subs/01.srt", "gedo/01.mp3", "gedo/01.mp3"),
        ("subs/01.srt", "audio/1974/01.mp3", "audio/1974/01.mp3"),
        ("subs/01.srt", "audio/1974/01.mp3 audio/1975/01.mp3", ""),
        ("tekstit/amina.srt", "nauhat/amina.mp3", "nauhat/amina.mp3"),
    ],
)
def test_a_transcript_is_paired_by_name_only_within_its_own_collection(text, recordings, expected):
    root = Path("/collections").absolute()
    pairs = pair({root / text: {"": []}}, Names(root / name for name in recordings.split()))
    assert pairs == {Member(root / text): [root / name for name in expected.split()]}


@pytest.mark.parametrize(
    ("sheet", "row", "files", "expected"),
    [
        ("", "1974/02.wav", "1975/02.wav", ""),
        ("", "1974/02.wav", "02.wav", ""),
        ("", "gedo/1974/02.wav", "bari/1974/02.wav", ""),
        ("", r"D:\tapes\1974\02.wav", "1975/02.wav", ""),
        ("gedo", "02.wav", "gedo/01.wav bari/02.wav", ""),
        ("", "02.wav", "1974/02.wav 1975/02.wav", ""),
        ("", "02", "1975/02.wav", "1975/02.wav"),
        ("", r"D:\old\1974\02.wav", "1974/02.mp3 1975/02.mp3", "1974/02.mp3"),
        ("", "1974/02.wav", "gedo/1974/02.wav gedo/1975/02.wav", "gedo/1974/02.wav"),
        ("desktop", "1974/02.wav", "disk/x/1974/02.wav", "disk/x/1974/02.wav"),
        ("gedo/metadata", "02.wav", "gedo/audio/02.wav bari/audio/02.wav", "gedo/audio/02.wav"),
    ],
)
def test_a_row_describes_only_a_file_whose_folders_fit(sheet, row, files, expected):
    root = Path("/collections").absolute()
    names = Names(root / name for name in files.split())
    assert names.described(row, root / sheet) == [root / name for name in expected.split()]


@given(st.sets(st.tuples(st.sampled_from(["gedo", "bari"]), st.sampled_from(["1974", "1975"]), st.booleans())))
def test_in_parallel_trees_no_transcript_takes_another_folders_tape(present):
    def path(region, year, is_tape):
        return Path("/", region, "audio" if is_tape else "subs", year, "01.wav" if is_tape else "01.srt")

    pairs = pair(
        {path(*file): {"": []} for file in present if not file[2]}, Names(path(*file) for file in present if file[2])
    )
    for region, year, _ in (file for file in present if not file[2]):
        assert pairs[Member(path(region, year, False))] == [path(region, year, True)] * (
            (region, year, True) in present
        )


def test_what_matches_no_file_is_reported(archive, folder):
    tape(folder / "bari/audio/01.wav", 1)
    stray, sheet = (
        write(folder / "gedo/subs/01.srt", srt(*ENGLISH)),
        write(folder / "list.csv", "file,title\ngedo/01.wav,Wells\n"),
    )
    report = archive.add(folder, transcripts_only=True)
    assert report.unmatched.keys() == {str(stray), str(sheet)}
    assert (places(archive, "Luuq"), places(archive, "Wells")) == (["01.srt"], ["01.srt"])


def test_a_newer_sheet_overrules_an_older_one_and_hits_are_not_metadata(fill, folder):
    archive = fill(a="camels", b="goats", list_csv="file,title,region\na.txt,Wels,Gedo\nb.txt,Goats,Bay\n")
    os.utime(write(folder / "corrected.csv", "file,title\na.txt,Wells\n"), (2e9, 2e9))
    archive.add(folder)
    os.utime(write(folder / "list.csv", "file,title,region\na.txt,Wels,Gedo\nb.txt,Goats,Bakool\n"), (3e9, 3e9))
    write(folder / "hits.csv", run("find", "camels", "--format", "csv").stdout)
    assert not archive.add(folder).failed
    assert list(archive.metadata().values()) == [
        {"title": "Wells", "region": "Gedo"},
        {"title": "Goats", "region": "Bakool"},
    ]
