import numpy as np
import pytest
from conftest import DROUGHT, HARBOUR, QUESTION, SPANISH, TINY, names, silence, sound, write_audio
from hypothesis import given
from hypothesis import strategies as st

from raadi import Archive, UnreadableError, Word, transcribe
from raadi.readers.audio import RATE
from raadi.speech.postprocess import without_loops


def word(transcript, text):
    return next(candidate for candidate in transcript.words if text in candidate.text.lower())


def test_words_keep_their_times_across_long_silences(folder):
    alone = transcribe(HARBOUR, model=TINY)
    parts = [silence(70), sound(DROUGHT), silence(6), sound(HARBOUR) / 100, silence(45)]
    tape = transcribe(write_audio(folder / "a.wav", np.concatenate(parts)), model=TINY)
    offset = sum(map(len, parts[:3])) / RATE
    assert tape.language == "en"
    assert tape.words[0].start == pytest.approx(70.4, abs=0.4)
    for text in ("this", "boats", "price"):
        assert word(tape, text).start == pytest.approx(offset + word(alone, text).start, abs=0.4)
    assert all(w.start < w.end and 0 <= w.probability <= 1 for w in tape.words)
    assert [w.start for w in tape.words] == sorted(w.start for w in tape.words)


def test_hiss_gives_no_text(folder):
    hiss = np.random.default_rng(1).normal(0, 0.05, 40 * RATE)
    assert transcribe(write_audio(folder / "a.wav", hiss), model=TINY).segments == ()


def test_each_stretch_gets_its_own_language(folder):
    tape = np.concatenate([sound(HARBOUR), sound(SPANISH), sound(DROUGHT)])
    segments = transcribe(write_audio(folder / "a.wav", tape), model="whisper-base").segments
    for text, language in [("fishing boats", "en"), ("pastores", "es"), ("camels", "en")]:
        assert [s.language for s in segments if text in s.text] == [language]


def test_a_language_that_the_model_lacks_is_named():
    with pytest.raises(UnreadableError, match="does not know the language 'om'"):
        transcribe(HARBOUR, language="om", model=TINY)


def unlooped(text):
    return "".join(w.text for w in without_loops([Word(f" {token}", 0, 1) for token in text.split()])).strip()


def test_loops_are_cut_and_emphasis_is_kept():
    assert unlooped("he said " + "thank you, " * 9 + "thank") == "he said thank you,"
    assert unlooped("no no no he said") == "no no no he said"
    assert unlooped("so " + "ha" * 40) == "so"


@given(st.lists(st.sampled_from("abc"), max_size=30))
def test_no_word_is_left_four_times_in_a_row(letters):
    kept = unlooped(" ".join(letters)).replace(" ", "")
    assert set(kept) == set(letters)
    assert not any(letter * 4 in kept for letter in "abc")


@pytest.fixture(scope="module")
def tapes(tmp_path_factory):
    with Archive(tmp_path_factory.mktemp("tapes")) as archive:
        archive.add([DROUGHT, HARBOUR])
        yield archive


def test_a_spoken_question_lands_on_the_moment(tapes):
    expected = word(tapes.transcript(HARBOUR), "fishing").start
    for voice in (QUESTION, QUESTION.read_bytes(), sound(QUESTION)):
        hit = tapes.search(audio=voice)[0]
        assert names([hit]) == ["harbour"]
        assert expected <= hit.at < expected + 2


def test_one_word_is_heard_in_the_archives_language(tapes):
    name = word(tapes.transcript(DROUGHT), "garb")
    clip = sound(DROUGHT)[int((name.start - 0.05) * RATE) : int((name.end + 0.1) * RATE)]
    assert tapes.hear(clip).isascii()
    assert tapes.search(audio=clip)[0].at == pytest.approx(name.start, abs=0.5)


def test_a_silent_question_has_no_hits_and_a_long_one_is_refused(tapes):
    assert tapes.search(audio=silence(3)) == []
    with pytest.raises(UnreadableError, match="at most 60 seconds"):
        tapes.search(audio=silence(61))


def test_two_speakers_at_once_on_two_channels_are_both_heard_and_one_on_both_only_once(folder):
    left, right = sound(DROUGHT), np.resize(sound(HARBOUR), len(sound(DROUGHT)))
    both = transcribe(write_audio(folder / "a.wav", [left, right / 5]), model=TINY).segments
    assert [{s.tier for s in both if text in s.text} for text in ("camels", "boats")] == [{"channel 1"}, {"channel 2"}]
    spaced = transcribe(write_audio(folder / "b.wav", [left, -np.roll(left, 60) / 3]), model=TINY)
    assert spaced.text.count("camels") == 1


def test_music_gives_no_text_and_later_times_hold(folder):
    time, notes = np.arange(RATE // 2) / RATE, np.random.default_rng(0).choice([0, 2, 4, 7, 9, 12], (180, 3))
    chords = [
        sum(np.sin(2 * np.pi * 220 * 2 ** (n / 12) * k * time) / k for n in chord for k in (1, 2, 3))
        * np.exp(-4 * time)
        for chord in notes
    ]
    tape = transcribe(write_audio(folder / "a.wav", np.concatenate([*chords, 8 * sound(HARBOUR)]) / 10), model=TINY)
    assert (tape.words[0].text, tape.words[0].start) == (" This", pytest.approx(90.4, abs=0.4))
