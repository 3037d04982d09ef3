import zipfile

import docx
import pytest
from conftest import srt
from fpdf import FPDF
from hypothesis import given
from hypothesis import strategies as st

from raadi import Segment, Transcript, UnreadableError
from raadi.exports.transcripts import write
from raadi.readers import read
from raadi.readers.discovery import files_in
from raadi.readers.kinds import by_kind
from raadi.readers.names import Names
from raadi.readers.pairing import can_transcribe, companions, media_of, pair


def texts(file, content=None):
    if content is not None:
        file.write_bytes(content.encode() if isinstance(content, str) else content)
    return [segment.text for transcript in read(file) for segment in transcript.segments]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_text_as_people_save_it(folder, encoding, newline):
    first = "Le café de la gare est fermé pendant l’été, comme chaque année."
    text = f"{first.replace(', ', ',' + newline)}{newline * 2}Second paragraph.{newline}"
    assert texts(folder / "a.TXT", text.encode(encoding)) == [first, "Second paragraph."]


def test_html_gives_what_a_reader_sees(folder):
    page = "<?xml version='1.0' encoding='latin1'?><title>Wells</title><style>p{}</style><script>x()</script>"
    page += "<p>Wa<b>ter</b> &amp; mïlk<!-- no --><br>daily<ul><li>one<li>two</ul><table><tr><td>a<td>b</table>"
    assert texts(folder / "a.html", page) == ["Wells", "Water & mïlk daily", "one", "two", "a b"]
    assert texts(folder / "deep.html", "<div>" * 1000 + "bottom") == ["bottom"]


def test_markdown_loses_its_marks(folder):
    assert texts(folder / "a.md", "# Title\n\nSee *the* [wells](http://x.example).\n") == [
        "Title",
        "See the wells.",
    ]


def write_pdf(file, *pages, password=None):
    pdf = FPDF()
    pdf.set_font("helvetica")
    for text in pages:
        pdf.add_page()
        pdf.multi_cell(0, text=text)
    if password:
        pdf.set_encryption(owner_password="owner", user_password=password)
    pdf.output(file)
    return file


def test_pdf_hits_name_their_page(archive, folder):
    archive.add(write_pdf(folder / "a.pdf", "All about goats.", "", "The light-\nhouse is on the cape."))
    (hit,) = archive.find("lighthouse")
    assert (hit.page, hit.at, hit.text) == (3, None, "The lighthouse is on the cape.")


def test_pdfs_without_text_name_the_cause(folder):
    with pytest.raises(UnreadableError, match="password"):
        read(write_pdf(folder / "locked.pdf", "secret", password="x"))
    with pytest.raises(UnreadableError, match="no text"):
        read(write_pdf(folder / "blank.pdf", ""))


def test_docx_with_a_table(folder):
    document = docx.Document()
    paragraph = document.add_paragraph("Wa")
    paragraph.add_run("ter\trights").bold = True
    document.add_table(1, 1).cell(0, 0).text = "in a cell"
    document.add_paragraph("After")
    document.save(folder / "a.docx")
    assert texts(folder / "a.docx") == ["Water rights", "in a cell", "After"]


def test_a_docx_that_unpacks_too_far_is_refused(folder):
    with zipfile.ZipFile(folder / "a.docx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as package:
        package.writestr("word/document.xml", bytes(201 << 20))
    with pytest.raises(UnreadableError, match="limit"):
        read(folder / "a.docx")


@pytest.mark.parametrize("suffix", ["pdf", "docx", "srt", "vtt", "jsonl", "txt", "html"])
@pytest.mark.parametrize("content", [b"", b" \n", bytes(range(256)) * 8])
def test_empty_and_binary_files_are_refused(folder, suffix, content):
    with pytest.raises(UnreadableError):
        texts(folder / f"a.{suffix}", content)


def test_subrip_keeps_numbers_that_are_speech(folder):
    cues = srt((1, 3, "<i>It was</i>\n1977"), (4, 5, "42"), (6, 8, "in\n1991"))
    assert texts(folder / "a.srt", cues) == ["It was 1977", "42", "in 1991"]
    assert [(s.start, s.end) for s in read(folder / "a.srt")[0].segments] == [(1, 3), (4, 5), (6, 8)]


def test_webvtt_drops_notes_names_tags_and_rolled_lines(folder):
    cues = """WEBVTT

00:01.000 --> 00:02.000 align:start
<v Host>salt <00:01.500><c>&amp; fish</c>

NOTE not speech

second cue
00:02.000 --> 00:03.000
salt &amp; fish
were traded in
1950

00:03.000 --> 00:04.000
no

00:04.000 --> 00:05.000
no
"""
    assert texts(folder / "a.vtt", cues) == ["salt & fish", "were traded in 1950", "no", "no"]


@given(
    st.lists(
        st.tuples(st.integers(1, 9_000_000), st.from_regex(r"[a-z0-9é&]{1,8}( [a-z0-9]{1,8}){0,3}", fullmatch=True)),
        min_size=1,
        max_size=5,
    ),
    st.sampled_from(["srt", "vtt"]),
)
def test_subtitles_that_we_write_read_back(tmp_path_factory, cues, kind):
    now, segments = 0, []
    for length, text in cues:
        segments.append(
            Segment(
                text.replace("&", "& ").strip().replace("  ", " "),
                now / 1000,
                (now + length) / 1000,
                language="en",
            )
        )
        now += length
    file = tmp_path_factory.mktemp("cues") / f"a.{kind}"
    file.write_text(write(Transcript(tuple(segments)), kind), "utf-8-sig")
    assert read(file, "en")[0].segments == tuple(segments)


def test_corpus_documents_keep_their_ids(folder):
    lines = '{"_id": "d1", "title": "Wells", "text": "deep\\ud800"}\n\n{"_id": 2, "title": null, "text": "a\u2028b"}\n'
    assert texts(folder / "corpus.jsonl", lines) == ["Wells", "deep", "a b"]
    assert [document.name for document in read(folder / "corpus.jsonl")] == ["d1", "2"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{oops", "line 2 is not JSON"),
        ("[1]", "line 2 needs"),
        ('{"_id": "a", "text": ""}', "repeats the id 'a' of line 1"),
    ],
)
def test_a_bad_corpus_line_is_named(folder, line, cause):
    with pytest.raises(UnreadableError, match=cause):
        texts(folder / "corpus.jsonl", '{"_id": "a", "text": "x"}\n' + line)


def test_discovery_pairs_subtitles_and_skips_litter_and_cycles(folder):
    for name in "Talk.MP3 talk.srt talk.so.vtt b.wav b.wav.srt lone.srt ._b.wav ~$a.docx queries.jsonl x.exe".split():
        (folder / name).touch()
    (folder / "loop").symlink_to(folder)
    (folder / "a-link.srt").symlink_to(folder / "lone.srt")
    files = by_kind(found := files_in([folder, folder], pytest.fail), ())
    assert {file.name for file in found if file not in files} == {"queries.jsonl", "x.exe"}
    recordings = Names(file for file in files if not can_transcribe(file))
    pairs = pair({file: media_of(file) for file in files if can_transcribe(file)}, recordings)
    assert {member.path.name: [tape.name for tape in tapes] for member, tapes in pairs.items()} == {
        "talk.srt": ["Talk.MP3"],
        "talk.so.vtt": ["Talk.MP3"],
        "b.wav.srt": ["b.wav"],
        "lone.srt": [],
    }
    assert len(files) == 6
    assert companions([folder / "talk.srt"]) == [folder / "Talk.MP3", folder / "talk.so.vtt"]
