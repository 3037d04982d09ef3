import av
import numpy as np
import pytest
from conftest import DROUGHT, DROUGHT_CUES, HARBOUR, silence, sound, srt, write, write_audio

from raadi import UnreadableError
from raadi.readers.audio import RATE, Audio
from raadi.readers.channels import apart
from raadi.readers.excerpts import duration_of
from raadi.speech.microphone import until_pause
from raadi.speech.windows import windows


@pytest.fixture(scope="module")
def speech():
    return sound(DROUGHT)


def correlation(first, second):
    length = min(len(first), len(second))
    return abs(np.corrcoef(first[:length], second[:length])[0, 1])


@pytest.mark.parametrize(
    ("channels", "rate", "codec"),
    [
        (lambda x: [x, -x], 44_100, "pcm_s16le"),
        (lambda x: [0 * x] * 5 + [x] + [0 * x] * 2, 48_000, "pcm_s24le"),
        (lambda x: [x / 2 + 0.4], 96_000, "pcm_f32le"),
        (lambda x: [x], 8_000, "pcm_mulaw"),
    ],
    ids=["opposite phase", "one channel of eight", "offset", "telephone"],
)
def test_the_speech_comes_through(folder, speech, channels, rate, codec):
    decoded = sound(write_audio(folder / "a.wav", channels(speech), rate, codec))
    assert abs(len(decoded) - len(speech)) < 100
    assert correlation(decoded, speech) > 0.9


def test_sound_after_damage_keeps_its_time(folder, speech):
    data = bytearray(DROUGHT.read_bytes())
    data[len(data) // 3 : len(data) // 2] = bytes(len(data) // 2 - len(data) // 3)
    (folder / "a.opus").write_bytes(data)
    audio = Audio(folder / "a.opus")
    decoded = np.concatenate(list(audio))
    assert abs(len(decoded) - len(speech)) < RATE / 10
    assert len(audio.gaps) == 1
    assert 6 < audio.gaps[0][0] < audio.gaps[0][1] < 16


def test_files_without_sound_name_the_cause(folder):
    with av.open(str(folder / "mute.mp4"), "w") as container:
        stream = container.add_stream("mpeg4", 5, width=32, height=32)
        container.mux([*stream.encode(av.VideoFrame(32, 32, "yuv420p")), *stream.encode(None)])
    (folder / "empty.wav").touch()
    (folder / "text.mp3").write_text("not sound")
    for name, cause in [("mute.mp4", "no sound track"), ("empty.wav", "empty"), ("text.mp3", "not audio")]:
        with pytest.raises(UnreadableError, match=cause):
            sound(folder / name)


def test_a_playlist_cannot_make_us_open_other_files(folder, speech):
    write_audio(folder / "private.wav", speech)
    (folder / "a.mp3").write_text("ffconcat version 1.0\nfile private.wav\n")
    with pytest.raises(UnreadableError):
        sound(folder / "a.mp3")


def test_windows_hold_all_speech_and_no_long_pause(speech):
    tape = np.concatenate([silence(40), speech, silence(3), speech, silence(60), speech / 300])
    packed = list(windows([tape]))
    assert all(window.seconds <= 30 for window in packed)
    assert 3 * 18 < sum(window.seconds for window in packed) < 3 * len(speech) / RATE
    assert packed[0].locate(0, 0.6)[0] == pytest.approx(40.4, abs=0.3)
    again = list(windows(np.array_split(tape, 77)))
    assert [w.frame_indices.tolist() for w in again] == [w.frame_indices.tolist() for w in packed]


def test_hiss_and_hum_are_not_speech():
    hiss = np.random.default_rng(0).normal(0, 0.02, 60 * RATE).astype(np.float32)
    hum = (0.2 * np.sin(np.arange(60 * RATE) * 2 * np.pi * 50 / RATE)).astype(np.float32)
    assert not list(windows([silence(30), hiss, hiss / 100, hum]))


def test_recording_stops_at_a_pause_or_when_nobody_speaks(speech):
    tape = np.concatenate([silence(2), speech[: 4 * RATE], silence(5), speech])
    assert 6 < len(until_pause(np.array_split(tape, 100))) / RATE < 7.6
    assert len(until_pause(np.array_split(silence(60), 240))) / RATE == pytest.approx(8, abs=0.3)


def onset(samples, after):
    return after + np.argmax(np.abs(samples[int(after * RATE) :]) > 0.1) / RATE


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp3", "libmp3lame"), ("a.aac", "aac"), ("a.flac", "flac"), ("a.m4a", "aac")]
)
@pytest.mark.parametrize("noise", [0, 255])
def test_damage_in_any_format_is_reported_and_later_times_hold(folder, speech, name, codec, noise):
    # Steady hiss keeps the bitrate even, as on real tape.
    tape = np.concatenate([speech, silence(5), speech])
    tape += np.random.default_rng(0).normal(0, 0.01, len(tape))
    data = bytearray(write_audio(folder / name, tape, 44_100, codec).read_bytes())
    data[len(data) // 10 : len(data) // 4] = (
        np.random.default_rng(1).integers(0, noise + 1, len(data) // 4 - len(data) // 10, np.uint8).tobytes()
    )
    (folder / name).write_bytes(data)
    decoded = np.concatenate(list(audio := Audio(folder / name)))
    assert onset(decoded, 28) == pytest.approx(onset(tape, 28), abs=0.3)
    assert 4 < audio.gaps[0][0] < 7 < 13 < audio.gaps[-1][1] < 16


@pytest.mark.parametrize(
    ("name", "codec"), [("a.wav", "pcm_s16le"), ("a.mp3", "libmp3lame"), ("a.flac", "flac"), ("a.webm", "libopus")]
)
def test_a_truncated_file_gives_what_is_left_and_a_whole_one_no_alarm(folder, speech, name, codec):
    data = write_audio(folder / name, speech, 48_000, codec).read_bytes()
    list(whole := Audio(folder / name))
    (folder / name).write_bytes(data[: len(data) * 6 // 10])
    list(cut := Audio(folder / name))
    assert (whole.gaps, cut.gaps) == ([], [(pytest.approx(16, abs=2), pytest.approx(whole.seconds_read, abs=0.2))])


def test_loud_hiss_or_timecode_on_one_channel_does_not_drown_the_other(folder, speech):
    hiss, timecode = np.random.default_rng(0).normal(0, 0.2, len(speech)), np.sign(np.sin(np.arange(len(speech)))) / 2
    for noise in (hiss, timecode):
        assert correlation(sound(write_audio(folder / "a.wav", [noise, speech / 30])), speech) > 0.9


def test_each_microphones_own_track_is_heard(folder, speech):
    with av.open(str(folder / "a.mov"), "w") as container:
        for stream, samples in [
            (container.add_stream("pcm_s16le", RATE, layout="mono"), track) for track in (0 * speech, speech)
        ]:
            for part in np.array_split(samples, 100):
                frame = av.AudioFrame.from_ndarray(part[None], "flt", "mono")
                frame.sample_rate = RATE
                container.mux(stream.encode(frame))
    assert correlation(sound(folder / "a.mov"), speech) > 0.9


def test_a_chained_stream_is_read_to_its_end(folder):
    links = [
        write_audio(folder / f"{rate}.ogg", sound(HARBOUR)[: 4 * RATE], rate, codec).read_bytes()
        for rate, codec in ((48_000, "libopus"), (16_000, "flac"), (24_000, "libopus"))
    ]
    (file := folder / "chain.ogg").write_bytes(b"".join(links) + links[0][:40])
    audio = Audio(file)
    assert (sum(map(len, audio)) / RATE, duration_of(file)) == pytest.approx((12, 12), abs=0.1)
    assert audio.gaps == []


@pytest.mark.parametrize(("name", "codec"), [("a.wav", "pcm_s16le"), ("a.aiff", "pcm_s16be")])
def test_a_stale_header_hides_no_sound_and_a_last_chunk_is_none(folder, name, codec):
    file, samples = folder / name, sound(HARBOUR)
    rest = write_audio(file, samples[RATE : 6 * RATE], codec=codec).read_bytes()[-10 * RATE :]
    short = write_audio(file, samples[:RATE], codec=codec).read_bytes()
    file.write_bytes(short + rest)
    assert (len(sound(file)), duration_of(file)) == (6 * RATE, pytest.approx(6, abs=0.01))
    file.write_bytes(short + b"JUNK" + (9000).to_bytes(4, "little" if name == "a.wav" else "big") + bytes(9000))
    assert len(sound(file)) == RATE


def with_tracks(file, *tracks, start=0):
    with av.open(str(file), "w") as container:
        streams = [container.add_stream("flac", RATE, layout="stereo") for _ in tracks]
        for stream, samples in zip(streams, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(samples.repeat(2)[None], "flt", "stereo")
            frame.sample_rate, frame.pts = RATE, start * RATE
            container.mux([*stream.encode(frame), *stream.encode(None)])
    return file


def test_a_further_stereo_track_is_heard_unless_it_repeats_the_first(folder):
    first, other = sound(HARBOUR)[: 12 * RATE], sound(DROUGHT)[: 12 * RATE]
    assert apart(Audio(with_tracks(folder / "two.mkv", first, other)).blocks()) == [0, 2]
    versions = with_tracks(folder / "versions.mkv", first, np.roll(first, 80))
    assert apart(Audio(versions).blocks()) == []
    assert np.corrcoef(sound(versions), first)[0, 1] > 0.99


def test_sound_that_begins_late_has_no_gap(folder):
    audio = Audio(with_tracks(folder / "late.mkv", sound(HARBOUR)[: 6 * RATE], start=100))
    assert (sum(map(len, audio)), audio.gaps) == (6 * RATE, [])


def test_damage_is_reported_though_a_transcript_spares_the_decoding(archive, folder):
    content = write_audio(file := folder / "a.mp3", sound(DROUGHT), codec="libmp3lame").read_bytes()
    write(folder / "a.srt", srt(*DROUGHT_CUES))
    archive.add(folder, transcripts_only=True)
    assert archive.files()[0].note is None
    file.write_bytes(content[:40_000] + bytes(80_000) + content[120_000:])
    archive.add(folder, transcripts_only=True)
    assert archive.files()[0].note.startswith("no sound could be decoded at 0:04–0:1")
