"""Splitting, joining, filling gaps, and fixing a name everywhere."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from conftest import correct, heard, places, run, spoken, srt, texts, traces, write
from hypothesis import given
from hypothesis import strategies as st

from raadi import Archive, BusyError, Segment, Transcript, UsageError, Word, splicing
from raadi.alignment import counterpart

CUES = (1, 5, "We left at dawn. Where did you go?"), (6, 9, "To the wells"), (9, 12, "of the north.")


def segments(archive, path):
    return archive.transcript(path).segments


def test_a_split_and_a_join_last_through_a_move_and_are_undone_whole(fill, folder):
    archive, path = fill(tape_srt=srt(*CUES)), folder / "tape.srt"
    edited = correct(archive, path, "dawn", "dusk")
    first, second = archive.split(path, edited, edited.text.index("Where"))
    assert (first.start, first.end, second.end) == (1, second.start, 5)
    archive.assign_speaker(path, "Cali", start=second.start, end=second.end)
    correct(archive, path, "north", "south")
    joined = archive.join(path, *segments(archive, path)[2:])
    assert (joined.start, joined.end) == (6, 12)

    path = path.rename(folder / "moved.srt")
    archive.add(folder)
    assert [(s.speaker, s.text) for s in segments(archive, path)] == [
        (None, "We left at dusk."),
        ("Cali", "Where did you go?"),
        (None, "To the wells of the south."),
    ]
    archive.undo_speakers()
    for place in (2, 1):
        archive.undo(path, segments(archive, path)[place])
    assert texts(archive, path) == ["We left at dusk. Where did you go?", "To the wells", "of the south."]
    assert archive.unplaced() == []


def test_what_cannot_be_split_joined_or_undone_is_refused(fill, folder):
    archive, path = fill(tape_srt=srt(*CUES)), folder / "tape.srt"
    one, _, three = segments(archive, path)
    for refused in (lambda: archive.split(path, one, 0), lambda: archive.join(path, one, three)):
        with pytest.raises(UsageError):
            refused()
    first, second = archive.split(path, one, 17)
    archive.correct(path, second, "Where to?")
    with pytest.raises(BusyError, match="other half"):
        archive.undo(path, first)


def test_each_pair_can_be_joined_also_across_blocks(fill, folder):
    cues = [(5 * n, 5 * n + 4, f"Sentence number {n} is about the goats and camels of the north.") for n in range(90)]
    archive, path = fill(tape_srt=srt(*cues)), folder / "tape.srt"
    assert len(archive._catalogue.documents.numbers()) > 1
    while len(shown := segments(archive, path)) > 1:
        joined = archive.join(path, *shown[:2])
        assert archive.transcript(path, within=(joined.end - 0.5, joined.end - 0.4)).segments == (joined,)
    assert joined.text == " ".join(text for *_, text in cues)


def test_a_gap_is_filled_and_comes_back_on_undo(archive, tmp_path):
    heard(archive, **{(path := str(tmp_path / "tape.wav")): spoken("the wells ran dry")})
    archive._catalogue.database.run("UPDATE sources SET gaps = '[[30.0, 34.0]]'")
    filled = archive.correct(path, Segment("", 30.0, 34.0), "in Gedo")
    assert (archive.transcript(path).gaps, archive.find("Gedo")[0].at > 30) == ((), True)
    archive.undo(path, filled)
    assert archive.transcript(path).gaps == ((30.0, 34.0),)
    with pytest.raises(BusyError):
        archive.correct(path, Segment("", 40.0, 44.0), "no gap is here")


@pytest.fixture
def misheard(archive, tmp_path):
    one, two = str(tmp_path / "one.wav"), str(tmp_path / "two.wav")
    unsure = "Gubber", "Harry", "thirsty"
    said = "thirsty herders reached Garbaharey's wells and left Gubber Harry, for good"
    return (
        heard(archive, **{one: spoken("we came to Gubber Harry at last", unsure), two: spoken(said, unsure)}),
        one,
        two,
    )


def test_one_correction_leads_to_the_other_places_which_are_replaced_and_undone_together(misheard):
    archive, one, two = misheard
    correct(archive, one, "Gubber Harry", "Garbahaarrey")
    hits = archive.soundalikes("Garbahaarrey")
    assert sorted(hit.place.text for hit in hits) == ["Garbaharey's", "Gubber Harry"]
    made = archive.replace(hits, "Garbahaarrey")
    (segment,) = segments(archive, two)
    assert segment.text == "thirsty herders reached Garbahaarrey's wells and left Garbahaarrey, for good"
    assert (segment.words[0].probability, segment.words[-1].start) == (0.1, 10)
    assert [path for path, _ in archive.corrected()] == [one]  # nobody has checked the other words
    assert (archive.soundalikes("Garbahaarrey"), archive.replacements()) == ([], [made])
    with pytest.raises(BusyError, match="nothing was replaced"):
        archive.replace(hits, "Garbahaarrey")
    archive.undo_replacement()
    assert (places(archive, "Gubber"), archive.replacements()) == (["two.wav"], [])


def test_a_replaced_name_is_in_the_vocabulary_and_a_later_correction_outlasts_the_undo(misheard):
    archive, one, _ = misheard
    archive.replace(archive.soundalikes("beled xaawo", ["Gubber Harry"]), "beled xaawo")
    assert "beled xaawo" in archive.vocabulary()
    correct(archive, one, "last", "dusk")
    archive.undo_replacement()
    assert (texts(archive, one), places(archive, "Gubber")) == (["we came to beled xaawo at dusk"], ["two.wav"])
    assert archive.unplaced() == []


def test_a_name_across_two_segments_is_replaced(archive, tmp_path):
    words = [Word(f" {word}", n, n + 0.8, 0.5) for n, word in enumerate("near Medow Kroft farm".split())]
    transcript = Transcript((Segment.of(words[:2], "en"), Segment.of(words[2:], "en")))
    heard(archive, **{(path := str(tmp_path / "tape.wav")): transcript})
    archive.replace(archive.soundalikes("Meadowcroft"), "Meadowcroft")
    assert texts(archive, path) == ["near Meadowcroft", "farm"]


def test_the_commands(folder, tmp_path):
    path = write(folder / "tape.srt", srt((1, 5, "We met Muhamed. He left."), (6, 9, "Then Mohammed came.")))
    run("index", folder, "--no-embeddings")
    assert run("correct", path, "0:01", "--split", "He").stdout.splitlines()[0] == "0:01  We met Muhamed."
    listed = json.loads(run("replace", "Muhammad", "--json").stdout)
    assert (len(listed), "among the 2" in run("replace", "Muhammad", "--pick", "3", status=2).stderr) == (2, True)
    run("replace", "Muhammad", "--pick", "1-2")
    assert run("correct", path, "0:06").stdout == "0:06  Then Muhammad came.\n"
    with Archive() as archive:
        archive.export(tmp_path / "backup")
        archive.remove(path, forget=True)
        assert traces(archive.path, "Muhammad") == []
    run("import", tmp_path / "backup", "--archive", tmp_path / "restored")
    run("replace", "--undo", "--archive", tmp_path / "restored")
    assert "Mohammed" in run("correct", Path(path), "7", "--archive", tmp_path / "restored").stdout


TEXTS = st.lists(st.text("abé駱,.", min_size=1, max_size=6), min_size=1, max_size=8).map(" ".join)


@given(TEXTS, st.data())
def test_the_halves_of_a_split_have_all_the_letters_in_their_own_times(text, data):
    segment, at = Segment(text, 2.0, 9.0), data.draw(st.integers(0, len(text)))
    if text[:at].strip() and text[at:].strip():
        first, second = splicing.split(segment, at)
        assert (first.text, second.text) == (text[:at].strip(), text[at:].strip())
        assert 2 == first.start <= first.end <= second.start <= second.end == 9
        assert all(half.text == "".join(word.text for word in half.words).strip() for half in (first, second))


@given(TEXTS, st.data())
def test_respelling_changes_only_its_range(text, data):
    begin = data.draw(st.sampled_from([at for at, letter in enumerate(text) if letter != " "]))
    end = data.draw(st.sampled_from([at + 1 for at, letter in enumerate(text) if letter != " " and at >= begin]))
    segment = Segment(text, 2.0, 9.0)
    respelled = splicing.respelled(replace(segment, words=tuple(segment.timed_words)), begin, end, "New Name")
    assert respelled.text == f"{text[:begin]}New Name{text[end:]}"
    assert [word.start for word in respelled.words] == sorted(word.start for word in respelled.words)


@given(st.text("abc"), st.text("xyz", min_size=1), st.text("XYZ"), st.text("def"))
def test_the_counterpart_of_a_changed_part_is_what_stands_between_the_same_neighbours(before, old, new, after):
    begin, end = counterpart(before + old + after, other := before + new + after, len(before), len(before + old))
    assert other[begin:end] == new
