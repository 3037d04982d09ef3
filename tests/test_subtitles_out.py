from pathlib import Path

import pytest
from conftest import run, srt, tape, write
from hypothesis import given
from hypothesis import strategies as st

from raadi import NotFoundError, Segment, Transcript
from raadi.exports import transcripts
from raadi.readers.transcripts.subtitles import parse

words = st.sampled_from(
    ["Mr. Stone", "walked,", "and", "the", "Garbahaarrey.", "to", r"C:\Notes", "{Luuq}", "a&b", "干旱很严重"]
)


def cues(text):
    return [block.split("\n")[2:] for block in text.strip().split("\n\n")]


@given(st.lists(words, min_size=1, max_size=60), st.sampled_from([None, "Amina Cali"]))
def test_cues_have_two_short_lines_and_read_back(said, speaker):
    segments = tuple(Segment(" ".join(said), 100 * n, 100 * n + 90, speaker=speaker) for n in range(2))
    written = transcripts.write(Transcript(segments), "srt")
    assert all(len(cue) <= 2 and len(line) <= 42 and not line.endswith("Mr.") for cue in cues(written) for line in cue)
    for kind in ("srt", "vtt"):
        found = parse(transcripts.write(Transcript(segments[:1] if len(set(said)) > 9 else segments), kind), kind)
        assert {segment.speaker for segment in found} == {speaker}
        assert set(" ".join(segment.text for segment in found).split()) == set(" ".join(said).split())
        assert (found[0].start, found[-1].end % 100) == (0, 90)


def test_cues_are_cut_at_clauses():
    text = (
        "Many families walked for twelve days to reach the town of Garbahaarrey, where Mr. Stone said that the river "
    )
    assert cues(transcripts.write(Transcript((Segment(text + "still had some water.", 0, 9),)), "srt")) == [
        ["Many families walked for twelve days", "to reach the town of Garbahaarrey,"],
        ["where Mr. Stone said", "that the river still had some water."],
    ]


def test_an_export_labels_each_tier_or_keeps_to_one(archive, folder, tmp_path):
    write(folder / "a.srt", srt((1, 3, "We left at dawn.")))
    write(folder / "a.fr.srt", srt((1, 3, "Nous sommes partis.")))
    archive.add(recording := tape(folder / "a.wav", 1), language="en", transcripts_only=True)
    assert archive.export_transcript(recording, "txt") == b"We left at dawn.\n[a.fr.srt] Nous sommes partis.\n"
    assert archive.export_transcript(recording, "txt", tier="main") == b"We left at dawn.\n"
    run("export", tmp_path / "out", "--format", "srt", "--tier", "a.fr.srt")
    assert (tmp_path / "out/a.srt").read_text() == srt((1, 3, "Nous sommes partis."))
    with pytest.raises(NotFoundError, match=r"it has main, a\.fr\.srt"):
        archive.export_transcript(recording, "srt", tier="gloss")


def test_elan_gets_a_name_with_a_space_as_it_is():
    written = transcripts.write(Transcript((Segment("a", 1, 2),)), "eaf", Path("/my tapes/side a.wav"))
    assert 'RELATIVE_MEDIA_URL="./side a.wav"' in written and "/my tapes/side a.wav" in written
