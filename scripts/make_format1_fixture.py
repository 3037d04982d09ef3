"""Make tests/data/format1.zip: a small archive and its backup, as the release that wrote format 1 makes them.

Run it with that release's source first on the path:

    git worktree add build/format1 17d4278
    PYTHONPATH=build/format1/src python scripts/make_format1_fixture.py
"""

import json
import os
import shutil
import tempfile
import zipfile
from pathlib import Path

import raadi
from raadi import Archive

SAMPLES, TARGET = Path(raadi.__file__).parent / "samples", Path(__file__).parent.parent / "tests/data/format1.zip"
ROOT = Path(tempfile.gettempdir()).resolve() / "raadi-format1"
QUERIES = ("Ramadan", "wells", "pelican", "Baardheere", "Djibouti", "geel", "Gedo", "flamingo", "biyaha", "Kismaayo")
TEXTS = {
    "files/subs/talk.srt": "1\n00:00:00,000 --> 00:00:03,000\nWhy did the fishing boats stay in the harbour?\n",
    "files/subs/talk.fr.vtt": "WEBVTT\n\n00:00.000 --> 00:03.000\nPourquoi les bateaux sont-ils restés au port ?\n",
    "files/lone.srt": "1\n00:00:01,000 --> 00:00:03,000\nWe left Luuq at dawn.\n\n"
    "2\n00:00:04,000 --> 00:00:06,000\nIt was dry.\n",
    "files/gone.srt": "1\n00:00:01,000 --> 00:00:03,000\nThe ostrich ran off.\n",
    "files/all.ctm": "north 1 1 1 flamingo\nsouth 1 5 1 zebra\n",
    "files/drought.txt": "AMINA: In the summer of 1974 the wells ran dry, and the herders began to move to Djibouti.",
    "files/so/warqad.txt": "Biyaha ceelka way dhammaadeen.",
    "files/corpus.jsonl": '{"_id": "d1", "text": "A pelican."}\n{"_id": "d2", "text": "Camels in Gedo."}\n',
    "files/list.csv": "file,title,region\nharbour.opus,The storm,Gedo\n",
    "archive/uploads/2026-12-01-0123abcd/note.txt": "An uploaded pelican.",
    "words.csv": "geel,synonym,camels\n",
}
SOUNDS = {
    "files/harbour.opus": "collection/harbour.opus",
    "files/drought.opus": "collection/drought.opus",
    "files/subs/talk.opus": "question.opus",
}


def correct(archive, name, old, new, member=None):
    segment = next(s for s in archive.transcript(ROOT / name, member).segments if old in s.text)
    return archive.correct(ROOT / name, segment, segment.text.replace(old, new))


def main():
    shutil.rmtree(ROOT, ignore_errors=True)
    for name in (*TEXTS, *SOUNDS):
        (ROOT / name).parent.mkdir(parents=True, exist_ok=True)
        (ROOT / name).write_bytes(TEXTS[name].encode() if name in TEXTS else (SAMPLES / SOUNDS[name]).read_bytes())
        os.utime(ROOT / name, (1e9, 1e9))
    with Archive(ROOT / "archive") as archive:
        assert archive.status()["format"] == 1
        archive.add(ROOT / "files/so", language="so")
        archive.add([ROOT / "files", ROOT / "archive/uploads"], model="whisper-tiny")
        archive.add_thesaurus(ROOT / "words.csv")
        correct(archive, "files/harbour.opus", "March", "Shabaan")
        correct(archive, "files/harbour.opus", "Shabaan", "Ramadan")
        archive.undo(ROOT / "files/harbour.opus", correct(archive, "files/harbour.opus", "tuna", "shark"))
        correct(archive, "files/drought.opus", "herders", "nomads")
        correct(archive, "files/drought.opus", "goats", "sheep")
        correct(archive, "files/subs/talk.opus", "harbour", "Kismaayo")
        correct(archive, "files/subs/talk.opus", "bateaux", "navires")
        correct(archive, "files/lone.srt", "Luuq", "Baardheere")
        correct(archive, "files/gone.srt", "ostrich", "gazelle")
        archive.remove(ROOT / "files/gone.srt")
        (ROOT / "files/gone.srt").rename(ROOT / "gone.srt")
        archive.export(ROOT / "backup")
        expected = {
            "root": str(ROOT),
            "status": archive.status(),
            "metadata": archive.metadata(),
            "files": {entry.path: [entry.state, entry.language, entry.origin] for entry in archive.files()},
            "segments": {
                entry.path: [
                    [s.start, s.tier, s.speaker, s.text, s.correction] for s in archive.transcript(entry.path).segments
                ]
                for entry in archive.files()
                if entry.kind != "sheet"
            },
            "places": {query: sorted([hit.id, hit.at or 0] for hit in archive.find(query)) for query in QUERIES},
        }
    (ROOT / "expected.json").write_text(json.dumps(expected, indent=1))
    with zipfile.ZipFile(TARGET, "w", zipfile.ZIP_DEFLATED) as package:
        for file in sorted(file for file in ROOT.rglob("*") if file.is_file()):
            package.write(file, file.relative_to(ROOT))
    shutil.rmtree(ROOT)


if __name__ == "__main__":
    main()
