import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import HARBOUR, QUESTION, SAMPLES, TINY, run, srt
from huggingface_hub import snapshot_download

from raadi.cli import app
from raadi.models.known import MODELS

MANUAL = Path(__file__).parent.parent / "docs/commands.md"


def test_demo_answers_a_typed_and_a_spoken_question(tmp_path):
    result = run("demo", cwd=tmp_path)
    assert "synthetic" in result.stderr
    assert "Heard: Why did the fishing boats" in result.stderr
    assert "1. collection/drought.opus  0:1" in result.stdout
    assert "1. collection/harbour.opus  0:0" in result.stdout
    assert not (tmp_path / "archive").exists()


def test_from_indexing_to_removing(folder):
    (folder / "tape [1].srt").write_text(srt((3725, 3729, "the [bold]wells\x1b[2J ran dry")))
    (folder / "broken.pdf").write_text("nothing")
    result = run("index", folder, status=1)
    assert result.stdout == ""
    assert "broken.pdf: it is not a PDF" in result.stderr

    shown = run("search", "ran", "dry", cwd=folder).stdout
    assert shown.startswith("1. tape [1].srt  1:02:0")
    assert "the [bold]wells[2J [ran] [dry]" in shown
    (hit,) = json.loads(run("find", "wells", "--json").stdout)
    assert {"id", "path", "start", "end", "at", "page", "text", "score"} <= hit.keys()
    assert (hit["start"], hit["end"], hit["page"]) == (3725, 3729, None)
    assert run("find", "zebra", "--json").stdout == "[]\n"
    assert [entry["state"] for entry in json.loads(run("list", "--json").stdout)] == ["failed", "indexed"]

    run("rebuild")
    assert json.loads(run("status", "--json").stdout)["passages"] == 1
    run("remove", folder)
    run("remove", folder, status=1)
    assert run("list").stdout == ""


def test_a_trec_run_ranks_documents(folder):
    (folder / "corpus.jsonl").write_text('{"_id": "d 1", "text": "camel milk"}\n{"_id": "d2", "text": "milk"}\n')
    (folder / "queries.jsonl").write_text('{"_id": "q1", "text": "camel milk"}\n')
    run("index", folder)
    lines = run("search", "--queries", folder / "queries.jsonl", "--format", "trec", "--method", "keyword").stdout
    assert [line.split()[:4] for line in lines.splitlines()] == [
        ["q1", "Q0", "d%201", "1"],
        ["q1", "Q0", "d2", "2"],
    ]


def test_a_spoken_search_shows_what_was_heard():
    run("index", HARBOUR, "--model", TINY)
    result = run("search", "--audio", QUESTION, "--json")
    assert "fishing boats" in result.stderr
    assert json.loads(result.stdout)[0]["path"] == str(HARBOUR)


def test_transcribe_prints_one_line_a_file_in_order(folder):
    result = run("transcribe", HARBOUR, folder / "absent.wav", QUESTION, "--model", TINY, "--format", "json", status=1)
    first, absent, last = map(json.loads, result.stdout.splitlines())
    assert "absent.wav: no such file" in result.stderr
    assert (first["language"], absent["segments"], last["text"][:3]) == ("en", [], "Why")
    assert first["segments"][0]["words"][0].keys() == {"word", "start", "end", "probability"}
    ctm = run("transcribe", QUESTION, "--model", TINY, "--format", "ctm").stdout.split()
    assert (ctm[:2], ctm[4], float(ctm[2])) == (["question", "1"], "Why", last["segments"][0]["start"])


@pytest.mark.parametrize(
    "arguments",
    [
        ["search"],
        ["search", "x", "--mic"],
        ["search", "x", "-k", "0"],
        ["search", "x", "--method", "best"],
        ["index", ""],
        ["index", SAMPLES, "--model", "nothing"],
        ["index", SAMPLES, "--language", "klingon"],
        ["transcribe", HARBOUR, "--format", "doc"],
    ],
)
def test_wrong_usage_exits_with_2(arguments):
    assert run(*arguments, status=2).stdout == ""


def test_searching_where_there_is_no_archive_says_so(tmp_path):
    assert "raadi index" in run("search", "x", status=1).stderr
    assert not (tmp_path / "archive").exists()


def test_a_machine_that_is_never_online(tmp_path):
    original = snapshot_download(MODELS[TINY].repository, allow_patterns=["*.json", "model.safetensors"])
    shutil.copytree(original, tmp_path / "stick" / TINY)
    offline = os.environ | {
        "RAADI_MODELS": str(tmp_path / "models"),
        "HF_HOME": str(tmp_path),
        "HF_HUB_OFFLINE": "1",
    }
    assert "raadi models import" in run("transcribe", QUESTION, "--model", "tiny", env=offline, status=1).stderr
    run("models", "import", tmp_path / "stick", env=offline)
    listed = json.loads(run("models", "--json", env=offline).stdout)
    assert [model["name"] for model in listed if model["installed"]] == [TINY, "somali"]
    for model in ("openai/whisper-tiny", tmp_path / "stick" / TINY, tmp_path / "models" / TINY):
        assert "fishing" in run("transcribe", QUESTION, "--model", model, env=offline).stdout


def test_help_loads_no_heavy_library():
    check = "import sys, raadi.cli; sys.exit(bool({'numpy', 'av', 'scipy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_every_command_is_documented_and_has_an_example():
    for entry in app.registered_commands:
        assert f"raadi {entry.name}" in MANUAL.read_text("utf-8")
        assert f"Example: raadi {entry.name}" in entry.callback.__doc__
