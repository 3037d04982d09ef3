"""Who speaks when. The speech is synthetic: one woman's voice in DROUGHT, and one man's in HARBOUR."""

import os
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from conftest import DROUGHT, HARBOUR, TINY, run, silence, sound, write, write_audio
from hypothesis import given
from hypothesis import strategies as st

from raadi import Segment, Transcript, Turn, UnreadableError, UsageError, Word, diarize, readers, transcribe
from raadi.attribution import attributed
from raadi.diarization.clustering import cluster
from raadi.diarization.pieces import DIMENSIONS, MIXED, PIECE, unit
from raadi.exports.transcripts import write as written
from raadi.models.known import MODELS, SPEAKER_CHECKPOINT, SPEAKER_MODEL
from raadi.readers.audio import RATE
from raadi.relabelling import Relabel, Relabelling
from raadi.timeline import Timeline, by_speaker

spans = st.lists(st.tuples(st.integers(0, 30), st.integers(1, 9)).map(lambda pair: (pair[0], sum(pair))), max_size=6)


def whole_seconds(timeline_spans):
    return {second for start, end in timeline_spans for second in range(int(start), int(end))}


@given(spans, spans)
def test_a_timeline_is_a_set_of_times(one, other):
    timeline, seconds = Timeline(one), whole_seconds(one)
    assert timeline.seconds == len(seconds)
    assert timeline.shared(Timeline(other)) == len(seconds & whole_seconds(other))
    assert {second for second in range(40) if second + 0.5 in timeline} == seconds
    assert whole_seconds(part[:2] for part in timeline.cut(5, 25) if part[2]) == seconds & set(range(5, 25))


@given(st.integers(0, 999), st.integers(1, 6), st.booleans())
def test_clustering_finds_voices_that_differ_and_their_count(seed, count, is_told):
    generator = np.random.default_rng(seed)
    truth = generator.permutation(np.arange(count).repeat(8))
    voices, noise = (unit(generator.normal(size=(size, DIMENSIONS))) for size in (count, len(truth)))
    pieces = np.zeros(len(truth), PIECE)
    pieces["start"], pieces["seconds"], pieces["channel"] = np.arange(len(truth)) * 10, 3, MIXED
    pieces["end"], pieces["embedding"] = pieces["start"] + 3, 200 * (voices[truth] + 0.7 * noise)
    labels = cluster(pieces, count if is_told else None)
    assert len(set(labels)) == len(set(zip(labels, truth, strict=True))) == count


@given(st.lists(st.tuples(st.sampled_from("ABC"), st.integers(2, 5)), min_size=1, max_size=6))
def test_each_word_is_kept_and_gets_the_speaker_of_its_turn(runs):
    truth = [speaker for speaker, words in runs for _ in range(words * 2)]
    words = [Word(f" w{second}", second, second + 0.9) for second in range(len(truth))]
    turns = [Turn(second, second + 1, speaker) for second, speaker in enumerate(truth)]
    parts = list(attributed([Segment.of(words)], turns))
    assert " ".join(part.text for part in parts) == Segment.of(words).text
    assert [part.speaker for part in parts for _ in part.words] == truth


@given(st.lists(st.integers(0, 2), min_size=1, max_size=12), st.permutations(range(3)))
def test_a_name_follows_its_speaker_when_a_new_model_numbers_them_differently(order, renumbered):
    old = [Turn(10 * place, 10 * place + 9, f"Speaker {number}") for place, number in enumerate(order)]
    new = [
        Turn(turn.start + 0.2, turn.end + 0.3, f"Speaker {renumbered[n]}") for turn, n in zip(old, order, strict=True)
    ]
    relabel = Relabel("Amina", old[0].speaker, None, by_speaker(old)[old[0].speaker].spans)
    assert [turn.speaker == "Amina" for turn in Relabelling(new, [relabel]).turns] == [n == order[0] for n in order]


@given(
    st.lists(
        st.tuples(st.integers(0, 9999), st.integers(1, 9999), st.sampled_from(["A", "Cabdi_Xasan", "S-01"])), min_size=1
    )
)
def test_rttm_is_read_as_it_was_written(tmp_path_factory, rows):
    turns = tuple(sorted(Turn(start / 100, round((start + length) / 100, 3), name) for start, length, name in rows))
    file = write(tmp_path_factory.getbasetemp() / "a.rttm", written(Transcript((), turns=turns), "rttm"))
    assert readers.parse(file)[0].turns == turns


def test_an_rttm_line_that_lacks_its_speaker_is_named(folder):
    with pytest.raises(UnreadableError, match="line 2 needs eight fields"):
        readers.parse(write(folder / "a.rttm", ";; made by hand\nSPEAKER a 1 0.5 2.0\n"))


def test_two_voices_are_told_apart_across_minutes_and_a_lone_one_stays_one(folder):
    woman, man = sound(DROUGHT), sound(HARBOUR)
    turns = diarize(tape := write_audio(folder / "a.wav", np.concatenate([woman, man] * 3)))
    period, change = (len(woman) + len(man)) / RATE, len(woman) / RATE
    for turn in turns:
        assert turn.speaker == ("Speaker 1" if (turn.start + turn.end) / 2 % period < change else "Speaker 2")
    assert sum(turn.end - turn.start for turn in turns) > 0.85 * 3 * period
    assert {turn.speaker for turn in diarize(tape, speakers=1)} == {turn.speaker for turn in diarize(DROUGHT)}
    assert len({turn.speaker for turn in diarize(tape, speakers=3)}) == 3
    assert diarize(write_audio(folder / "silent.wav", silence(3))) == ()


def test_overlapping_speech_has_two_turns_at_once(folder):
    woman, man = sound(DROUGHT)[: 15 * RATE], sound(HARBOUR)
    mixed = np.pad(woman, (0, len(man) - 4 * RATE)) + np.pad(man, (11 * RATE, 0))
    first, second = by_speaker(diarize(write_audio(folder / "a.wav", mixed / 2))).values()
    assert 2 < first.shared(second) < 5


def test_a_call_on_two_channels_comes_out_in_time_order_with_labels(folder):
    woman, man = sound(DROUGHT), np.concatenate([silence(6), sound(HARBOUR)])
    tape = write_audio(folder / "call.wav", [woman, np.pad(man, (0, len(woman) - len(man)))])
    transcript = transcribe(tape, model=TINY, language="en")
    lines = written(transcript, "txt").splitlines()
    assert lines[0].startswith("Channel 1: Good evening") and lines[-1].startswith("Channel 1: ")
    assert any(line.startswith("Channel 2: The fishing boats") for line in lines)
    cues = readers.parse(write(folder / "call.srt", written(transcript, "srt")))[0].segments
    assert [cue.start for cue in cues] == sorted(cue.start for cue in cues)
    for speaker in ("Channel 1", "Channel 2"):  # a long segment is several cues
        read, said = (" ".join(s.text for s in own if s.speaker == speaker) for own in (cues, transcript.segments))
        assert read == said != ""


@pytest.mark.parametrize("count", [-1, 101, "two", 1.5])
def test_a_wrong_count_is_refused(count):
    with pytest.raises(UsageError, match="no number of speakers"):
        diarize(HARBOUR, speakers=count)


def test_a_download_that_is_not_the_publishers_file_is_refused(tmp_path):
    model = MODELS[SPEAKER_MODEL]
    write(tmp_path / f"hub/models/{model.repository}/resolve/{model.revision}/{SPEAKER_CHECKPOINT}", "something else")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "hub")) as hub:
        threading.Thread(target=hub.serve_forever).start()
        settings = {"RAADI_MODELS": str(tmp_path / "models"), "RAADI_MODELSCOPE": f"http://127.0.0.1:{hub.server_port}"}
        try:
            result = run("models", "fetch", SPEAKER_MODEL, status=1, env=os.environ | settings)
        finally:
            hub.shutdown()
    assert "checksum does not match" in result.stderr
    assert not (tmp_path / "models" / SPEAKER_MODEL).exists()
