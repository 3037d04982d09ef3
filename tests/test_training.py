import json
import shutil
import subprocess
import time
import unicodedata
from pathlib import Path

import numpy as np
import onnx
import pytest
from conftest import (
    DROUGHT,
    DROUGHT_CUES,
    HARBOUR,
    HARBOUR_CUES,
    QUESTION,
    TINY,
    command,
    correct,
    heard,
    marked,
    names,
    run,
    silence,
    sound,
    spoken,
    write_audio,
)
from hypothesis import given
from hypothesis import strategies as st
from onnx import TensorProto, helper, numpy_helper

from raadi import Archive, RaadiError, UsageError, train, transcribe
from raadi.exports.transcripts import write
from raadi.language import profile
from raadi.models.known import SHIPPED
from raadi.readers.audio import RATE
from raadi.records import Segment, Transcript
from raadi.training.clips import Clip, Tape, hop_for
from raadi.training.held_out import split
from raadi.training.labels import spelled
from raadi.training.pseudo_labels import aligned, confident
from raadi.training.sources import rows

SOMALI = Path(__file__).parent / "data/somali.opus"


@pytest.fixture(scope="module")
def phrases():
    """Six words at a time from the samples, as (file, segment)."""
    recognised = {file: transcribe(file).words for file in (DROUGHT, HARBOUR)}
    return [
        (file, Segment.of(words[at : at + 6]))
        for file, words in recognised.items()
        for at in range(0, len(words) - 3, 6)
    ]


@pytest.fixture(scope="module")
def trained(phrases, tmp_path_factory):
    """A model whose training was killed midway and resumed."""
    folder, lines = tmp_path_factory.mktemp("voice"), ["client_id\tpath\tsentence"]
    (folder / "clips").mkdir()
    for number, (file, segment) in enumerate(phrases):
        write_audio(folder / f"clips/{number}.wav", sound(file)[int(segment.start * RATE) : int(segment.end * RATE)])
        lines.append(f'x\t{number}.wav\t"{segment.text}')
    write_audio(folder / "clips/quiet.wav", silence(2))
    lines += ["x\tlost.wav\tgone", "x\t0.wav\t...", "x\tquiet.wav\thello", f"x\t1.wav\t{'word ' * 99}"]
    (folder / "train.tsv").write_text("\n".join(lines))
    (folder / "more.txt").write_text("Pelicans fly.")
    arguments = ["train", folder / "train.tsv", "--language", "en", "--out", folder / "model", "--encoder", "tiny"]
    arguments += ["--epochs", 150, "--text", folder / "more.txt", "--json"]
    with subprocess.Popen(command(*arguments), stderr=subprocess.DEVNULL) as process:
        while not list(folder.glob("model/.training/*/*.checkpoint")) and process.poll() is None:
            time.sleep(0.05)
        process.kill()
    (checkpoint,) = folder.glob("model/.training/*/*.checkpoint")
    kept = folder / "kept"
    kept.hardlink_to(next(checkpoint.parent.glob("*.features")))
    with subprocess.Popen(command(*arguments), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        first = checkpoint.stat().st_mtime_ns
        while checkpoint.stat().st_mtime_ns == first and process.poll() is None:
            time.sleep(0.05)
        assert kept.stat().st_nlink == 2  # the cached features are reused
        report = json.loads(process.communicate()[0])
    assert process.returncode == 1  # some rows were bad
    return folder / "model", report, len(phrases)


def test_bad_rows_are_named_and_the_rest_are_learned(trained):
    _, report, count = trained
    causes = {int(line.split("line ")[1].split(":")[0]) - count: line for line in report["skipped"]}
    for line, cause in {2: "no such file", 3: "no words", 4: "no speech", 5: "cannot be the text"}.items():
        assert cause in causes.pop(line)
    assert (causes, report["clips"], report["held_out"]) == ({}, count - 1, 1)
    assert 0 < report["cer"] <= 1


def test_a_trained_model_needs_no_pytorch_and_its_words_have_times(trained, phrases):
    guard = "import sys; sys.addaudithook(lambda e, a: e == 'import' and a[0] in ('torch', 'onnx') and sys.exit(9))"
    guard += "; import raadi.__main__"
    arguments = ["transcribe", DROUGHT, "--model", trained[0], "--format", "json"]
    result = subprocess.run([command()[0], "-c", guard, *arguments], capture_output=True, check=True)
    words = {
        word["word"].strip(): word for segment in json.loads(result.stdout)["segments"] for word in segment["words"]
    }
    expected = {
        word.text.strip(): word
        for file, segment in phrases
        for word in segment.words
        if file == DROUGHT and len(word.text) > 5
    }
    errors = [words[text]["start"] - word.start for text, word in expected.items() if text in words]
    assert len(errors) > len(expected) / 3
    assert np.median(np.abs(errors)) < 0.3
    assert b"site-packages" not in (trained[0] / "model.onnx").read_bytes()


def test_the_loop_correct_train_and_transcribe_again(trained, phrases, archive, folder, tmp_path):
    for file in (DROUGHT, HARBOUR):
        shutil.copy(file, folder)
        transcript = Transcript(tuple(segment for source, segment in phrases if source == file))
        (folder / f"{file.stem}.eaf").write_text(write(transcript, "eaf", file), "utf-8")
    assert len(list(rows(folder, profile("en"), pytest.fail))) == len(phrases)
    archive.add(folder)
    with pytest.raises(RaadiError, match="at least 10"):
        train(archive.path, "en", tmp_path / "model", encoder="tiny")
    for segment in archive.transcript(folder / "drought.opus").segments:
        archive.correct(folder / "drought.opus", segment, segment.text)

    for epochs in (1, 2):  # the same folder, trained again, is another model
        result = train(archive.path, "en", tmp_path / "model", start_from=trained[0], epochs=epochs)
        assert result.clips + result.held_out == len(archive.corrected())
        assert archive.add(QUESTION, model=tmp_path / "model").recognised == [str(QUESTION)]
    archive.export(tmp_path / "backup")
    shutil.rmtree(tmp_path / "model")
    with Archive(tmp_path / "copy") as copy:
        copy.restore(tmp_path / "backup")
        assert copy.add(QUESTION).unchanged == [str(QUESTION)]
        assert copy.hear(DROUGHT)
    with pytest.raises(UsageError, match="other files"):
        train(archive.path, "en", folder)


def test_the_old_transcript_stays_until_the_new_one_is_whole(trained, archive):
    archive.add(HARBOUR, model=TINY)
    before = archive.transcript(HARBOUR)
    assert archive.add(HARBOUR, model=trained[0], transcripts_only=True).waiting == [str(HARBOUR)]
    assert archive.transcript(HARBOUR) == before
    archive.add(HARBOUR)
    assert archive.transcript(HARBOUR).text.islower()


def test_a_users_own_onnx_model_plugs_into_the_decoder(folder):
    """The model outputs "a" where a frame is loud."""
    weights = {"mean": np.ones((1, 1, 320)) / 320, "gain": [[0, 0, 99]], "bias": [0, -5, -9]}
    nodes = [
        helper.make_node("Unsqueeze", ["input_values", "axis"], ["channel"]),
        helper.make_node("Abs", ["channel"], ["size"]),
        helper.make_node("Conv", ["size", "mean"], ["loudness"], strides=[320]),
        helper.make_node("Transpose", ["loudness"], ["frames"], perm=[0, 2, 1]),
        helper.make_node("MatMul", ["frames", "gain"], ["scaled"]),
        helper.make_node("Add", ["scaled", "bias"], ["logits"]),
    ]
    constants = [numpy_helper.from_array(np.float32(value), name) for name, value in weights.items()]
    ends = ([helper.make_tensor_value_info(name, TensorProto.FLOAT, None)] for name in ("input_values", "logits"))
    graph = helper.make_graph(nodes, "loud", *ends, [*constants, numpy_helper.from_array(np.array([1]), "axis")])
    onnx.save(
        helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]), folder / "model.onnx"
    )
    assert "vocab.json" in run("transcribe", QUESTION, "--model", folder, status=1).stderr
    (folder / "vocab.json").write_text('{"<pad>": 0, "|": 1, "A": 2}')
    transcript = transcribe(QUESTION, language="om", model=folder)
    assert (set(transcript.text), transcript.language) == ({"a"}, "om")
    assert transcript.words[0].start == pytest.approx(0.4, abs=0.2)


def test_somali_works_out_of_the_box(archive):
    archive.add(SOMALI, language="so")
    assert "abaar" in archive.transcript(SOMALI).text
    assert archive.find("Hargeisa")[0].at > archive.search("abaarta")[0].at
    assert archive.search(audio=SOMALI)[0].path == str(SOMALI)
    assert transcribe(SOMALI, language="so", model=TINY).text.isascii()
    assert sum(file.stat().st_size for file in (SHIPPED / "somali").iterdir()) < 15e6


def test_a_letter_with_its_marks_is_one_label():
    assert spelled("ọkọ̀ baaa", doubles=False) == [" ", "ọ", "k", "ọ̀", " ", "b", "a", "a", "a"]
    assert spelled("aá aaa", doubles=True) == [" ", "a", "á", " ", "aa", "a"]


@given(st.text("aboọ\u0300\u0301 ", max_size=12), st.booleans())
def test_labels_lose_no_letter_and_none_begins_with_a_mark(text, doubles):
    labels = spelled(text, doubles)
    assert "".join(labels) == f" {text}"
    assert not any(unicodedata.combining(label[0]) for label in labels)


def clip(text, speaker=None, seconds=3):
    return Clip(text, "", Path(), 0, seconds * RATE, speaker)


def test_only_fast_speech_is_slowed():
    assert [hop_for([clip("a" * 3 * rate)], []) for rate in (8, 12, 16, 30)] == [160, 160, 128, 112]


def test_whole_speakers_are_held_out_where_some_can_be_spared():
    clips = [clip(f"sentence {n}", "abc"[(n > 9) + (n > 50)]) for n in range(100)] + [clip("sentence 0", "c")]
    training, held_out, by_speaker = split(clips)
    assert (by_speaker, {own.speaker for own in held_out}, len(training)) == (True, {"a"}, 90)
    training, held_out, by_speaker = split([clip(f"sentence {n}", "ab"[n % 2]) for n in range(100)])
    assert (by_speaker, len(training), len(held_out)) == (False, 95, 5)


def test_only_the_stretches_that_fit_an_untimed_transcript_are_used():
    said = ["the spring rains failed twice", "and the grass was gone by june", "nobody typed these words at all"]
    said += ["many families walked for twelve days", "they sold their goats on the way"]
    hypotheses = [spoken(text.replace("rains", "reins").replace("goats", "coats")).words for text in said]
    tape = Tape("", [clip("", seconds=8) for _ in said], " ".join(["a heading", *said[:2], *said[3:]]))
    assert [own.text.removeprefix("a heading ") for own in aligned(tape, hypotheses)] == said[:2] + said[3:]
    assert aligned(tape._replace(text="something else entirely was written down here"), hypotheses) == []


def test_the_least_sure_of_its_own_transcripts_are_left_out():
    texts = ["one two", "three four", "five six", "seven eight", "nine ten"]
    hypotheses = [spoken(text, unsure=["five"]).words for text in texts] + [[]]
    assert confident([clip("")] * 6, hypotheses) == {0: "one two", 1: "three four", 3: "seven eight", 4: "nine ten"}


def test_parakeet_learns_from_a_long_tape_with_an_untimed_text_and_from_one_with_none(phrases, folder, tmp_path):
    shutil.copy(DROUGHT, folder)
    timed = Transcript(tuple(segment for file, segment in phrases if file == DROUGHT))
    (folder / "drought.srt").write_text(write(timed, "srt", DROUGHT), "utf-8")
    write_audio(folder / "interview.wav", np.concatenate([sound(HARBOUR), silence(30), sound(DROUGHT)]))
    (folder / "interview.txt").write_text("\n\n".join(text for *_, text in HARBOUR_CUES + DROUGHT_CUES))
    (out := tmp_path / "model/encoder").mkdir(parents=True)
    (out.parent / "raadi.json").touch()  # an older model, with its copy of Whisper's encoder

    def interrupt(progress):
        if progress.stage == "Training" and progress.detail == "epoch 60":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(folder, "en", out.parent, untranscribed=QUESTION, epochs=120, on_progress=interrupt)
    steps = []
    result = train(folder, "en", out.parent, untranscribed=QUESTION, epochs=120, on_progress=steps.append)
    assert next(step.detail for step in steps if step.stage == "Training") == "epoch 60"
    assert result.aligned_minutes >= 0.3 and not result.skipped
    assert sorted(file.name for file in out.parent.iterdir()) == ["lm.safetensors", "model.onnx", "raadi.json"]
    words = {word.text.strip(): word for word in transcribe(DROUGHT, model=out.parent).words}
    assert 21 < words["camels"].start < 26
    with pytest.raises(UsageError, match="no recording"):
        train(folder, "en", out.parent, untranscribed=folder / "interview.txt")


def test_the_passages_to_correct_are_the_doubtful_ones_that_differ(archive):
    texts = {"sure": "the herders moved", "a": "gedo wells dried", "b": "gedo wells dried", "c": "the camels of bay"}
    unsure = ["gedo", "wells", "bay"]
    heard(archive, **{f"/{name}.wav": spoken(text, unsure) for name, text in texts.items()})
    hits = archive.to_correct()
    assert [(names([hit])[0], marked(hit)) for hit in hits[:2]] == [("a", ["gedo", "wells"]), ("c", ["bay"])]
    assert "[gedo] [wells] dried" in run("review", "-k", 1).stdout
    correct(archive, "/a.wav", "gedo", "Gedo")
    assert names(archive.to_correct(k=1)) == ["b"]
