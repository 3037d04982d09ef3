import json
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import onnx
import pytest
from conftest import DROUGHT, HARBOUR, QUESTION, TINY, command, run, silence, sound, write_audio
from onnx import TensorProto, helper, numpy_helper

from raadi import Archive, RaadiError, UsageError, train, transcribe
from raadi.exports.transcripts import write
from raadi.language import profile
from raadi.models.known import SHIPPED
from raadi.readers.audio import RATE
from raadi.records import Segment, Transcript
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
        while not list(folder.glob("model/.training/*/checkpoint")) and process.poll() is None:
            time.sleep(0.05)
        process.kill()
    (checkpoint,) = folder.glob("model/.training/*/checkpoint")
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
