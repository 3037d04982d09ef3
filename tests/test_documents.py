"""Code pages, office documents, the layout of PDFs, and the files that are not read."""

import zipfile
from pathlib import Path

import docx
import pytest
from conftest import HARBOUR, run, srt, tape, write
from fpdf import FPDF
from openpyxl import Workbook

from raadi.readers import layout, read, sheets
from raadi.readers.layout import Line

FONT = next(Path("/usr/share/fonts").rglob("DejaVuSans.ttf"), None)


def texts(file):
    return [segment.text for segment in read(file)[0].segments]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Les élèves ont quitté l’école.", "cp1252"),
        ("Los niños salieron por la mañana.", "cp1252"),
        ("È così che siamo partiti per la città.", "cp1252"),
        ("Мы уехали из деревни на рассвете.", "cp1251"),
        ("بعد الحرب انتقلنا إلى القرية الصغيرة", "cp1256"),
        ("ปีนั้นแล้งมากเราจึงพาควายไปที่แม่น้ำ", "cp874"),
        ("♪ ♪ ♪", "utf-8"),
        ("王 said so.", "utf-8"),
        ("Hélène said so.", "utf-16"),
    ],
)
def test_code_pages(folder, text, encoding):
    (file := folder / "a.srt").write_bytes(srt((1, 2, text)).encode(encoding))
    assert texts(file) == [text]


def test_a_manifests_quotation_marks_join_no_rows(folder):
    rows = 'path\tsentence\tup\n1\t"We left.\t2\n2\tIt rained.\t2\n3\tWe came."\t2\n'
    assert [cells[1] for _, cells in sheets.rows(write(folder / "a.tsv", rows))][1:] == [
        '"We left.',
        "It rained.",
        'We came."',
    ]
    assert list(sheets.rows(write(folder / "b.tsv", 'a\tb\n1\t"two\nlines"\n')))[1] == (2, ["1", "two lines"])


def zipped(file, **members):
    with zipfile.ZipFile(file, "w") as package:
        for name, body in members.items():
            package.writestr(name, f'<w:a xmlns:w="http://purl.oclc.org/ooxml/wordprocessingml/main">{body}</w:a>')
    return file


def test_strict_docx_with_a_text_box_a_footnote_and_tracked_changes(folder):
    box = "<w:txbxContent><w:p><w:t>Map of Gedo</w:t></w:p></w:txbxContent>"
    body = f"<w:p><w:t>To </w:t>{box}<w:Fallback>{box}</w:Fallback><w:del><w:t>Bari</w:t></w:del><w:t>Luuq</w:t></w:p>"
    parts = {"word/document2.xml": body, "word/footnotes.xml": "<w:p><w:t>A town.</w:t></w:p>"}
    assert texts(zipped(folder / "a.docx", **parts)) == ["To Luuq", "Map of Gedo", "A town."]


def test_odt(folder):
    note = "<w:note><w:note-citation>1</w:note-citation><w:note-body><w:p>A town.</w:p></w:note-body></w:note>"
    body = f"<w:h>Wells</w:h><w:p>To<w:s/><w:span>Lu</w:span>uq{note} at dawn</w:p>"
    assert texts(zipped(folder / "a.odt", **{"content.xml": body})) == ["Wells", "To Luuq at dawn", "A town."]


def test_rtf_with_a_code_page_a_table_and_a_footnote(folder):
    source = r"{\rtf1\ansi\ansicpg1251\'cc\'fb left{\footnote {\i \'c4\'e0}.} early\par a\cell b\cell}"
    assert texts(write(folder / "a.rtf", source)) == ["Мы left early", "a", "b", "Да."]


def write_pages(file, *pages, font=None):
    pdf = FPDF()
    if font:
        pdf.add_font("own", fname=font)
    pdf.set_font("own" if font else "helvetica")
    for lines in pages:
        pdf.add_page()
        for number, line in enumerate(lines):
            pdf.text(20, 20 + 6 * number, line)
    pdf.output(file)
    return file


def test_a_pdf_reads_on_across_lines_and_pages(archive, folder):
    first = ["We needed the irri-", "gation canal, and my mother-", "in-law dug it for an Anglo-", "Egyptian firm."]
    pages = [[*first, "", "They bought a new trac-"], ["tor, and we carried salted"], ["herring home."]]
    file = write_pages(
        folder / "a.pdf", *([f"Valley Project, page {n}", "", *own, "", str(n)] for n, own in enumerate(pages, 1))
    )
    assert texts(file) == [
        "Valley Project, page 1",
        "We needed the irrigation canal, and my mother-in-law dug it for an Anglo-Egyptian firm.",
        "They bought a new tractor,",
        "and we carried salted",
        "herring home.",
    ]
    archive.add(file)
    assert [hit.page for hit in archive.find('"salted herring"')] == [2]


@pytest.mark.parametrize(
    ("numbers", "are_kept"),
    [(range(1, 16), False), ([n * (n % 5 == 0) for n in range(1, 16)], False), (range(1970, 1985), True)],
)
def test_line_numbers_are_dropped_and_years_are_not(numbers, are_kept):
    lines = [Line(f"{number or ''} seed potatoes".strip(), 0, 90, 10 * at, 8) for at, number in enumerate(numbers)]
    (segment,) = layout.segments({1: lines})
    assert segment.text == " ".join(line.text if are_kept else "seed potatoes" for line in lines)


@pytest.mark.skipif(not FONT, reason="it needs the font DejaVu Sans")
def test_right_to_left_text_comes_in_reading_order(folder):
    shown = "אל הכפר בשנת 2591 ליד הנהר"[::-1]  # a PDF holds letters as they stand, from the left
    assert texts(write_pages(folder / "a.pdf", [shown], font=FONT)) == ["אל הכפר בשנת 1952 ליד הנהר"]


def test_every_tab_of_a_workbook_is_read_or_named(archive, folder):
    book = Workbook()
    for rows in (
        [["file", "title"], ["a.txt", "First"]],
        [["title", "file"], ["Second", "b.txt"]],
        [["Read me", "now"]],
    ):
        tab = book.create_sheet()
        for row in rows:
            tab.append(row)
    book.save(folder / "sheet.xlsx")
    files = [write(folder / name, "Some words.") for name in ("a.txt", "b.txt")]
    report = archive.add(folder)
    assert [archive.metadata()[str(file)]["title"] for file in files] == ["First", "Second"]
    assert "tab 4" in report.unread[str(folder / "sheet.xlsx")]


def test_all_that_is_not_read_is_named_but_litter(archive, folder):
    unread = (
        "old.doc notes.json table.csv x.DS2 README .hidden.txt other/catalogue.sqlite copy/raadi-archive.json".split()
    )
    litter = ".DS_Store ._a.txt Thumbs.db ~$draft.docx .git/config other/catalogue.sqlite-wal copy/files.jsonl".split()
    for name in (*unread, *litter, ".private/a.txt", "other/diary.txt"):
        write(folder / name, '{"some": "words"}')
    (folder / "gone.wav").symlink_to(folder / "nowhere")
    expected = {str(folder / name) for name in (*unread, ".private", "gone.wav")}
    for _ in range(2):
        report = archive.add(folder)
        assert (report.unread.keys(), report.failed) == (expected, {})
        assert {entry.path: entry.note for entry in archive.files() if entry.state == "unread"} == report.unread
    assert (archive.status()["files"], archive.status()["unread"]) == (1, len(expected))
    assert "old.doc: raadi does not read .doc files; save it as DOCX" in run("index", folder).stderr
    assert "save it as DOCX" in run("list").stdout
    (folder / "old.doc").unlink()
    assert archive.add(folder / ".hidden.txt").indexed == [str(folder / ".hidden.txt")]
    assert archive.add(folder).unread.keys() == expected - {str(folder / "old.doc"), str(folder / ".hidden.txt")}


def test_what_ffmpeg_decodes_is_a_recording_whatever_its_suffix(archive, folder):
    tape(folder / "a.wav", 1).rename(folder / "memo.rec")
    (folder / "harbour").write_bytes(HARBOUR.read_bytes())
    (folder / "noise.bin").write_bytes(bytes(range(256)) * 400)
    write(folder / "memo.srt", srt((1, 3, "elephants")))
    archive.add(folder, transcripts_only=True)
    assert {Path(entry.path).name: entry.kind for entry in archive.files()} == {
        "harbour": "recording",
        "memo.rec": "recording",
        "noise.bin": "other",
    }
    assert Path(archive.find("elephants")[0].path).name == "memo.rec"


def test_a_name_that_begins_with_a_tilde(folder):
    write(folder / "~$draft.txt", "A draft.")
    assert "Indexed 1 file" in run("index", "~$draft.txt", cwd=folder).stderr


def test_a_docx_written_by_another_library(folder):
    (document := docx.Document()).add_paragraph("one\ntwo")
    document.sections[0].header.paragraphs[0].text = "Gedo, 1974"
    document.save(folder / "a.docx")
    assert texts(folder / "a.docx") == ["one two", "Gedo, 1974"]
