import numpy as np
import pytest
from conftest import traces
from fpdf import FPDF
from PIL import Image, ImageDraw, ImageFont

from raadi import Archive
from raadi.readers import ocr, paged

LINES = ["We walked for twelve days with the herd,", "until we reached the wells of Garbahaarrey."]


def printed(lines=LINES, angle=2, right=()):
    page, font = Image.new("L", (1100, 420), 255), ImageFont.load_default(26)
    for left, column in ((30, lines), (600, right)):
        ImageDraw.Draw(page).multiline_text((left, 60), "\n".join(column), 0, font, spacing=18)
    pixels = np.array(page.rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor=255))
    pixels[np.random.default_rng(0).random(pixels.shape) < 0.002] = 0
    return Image.fromarray(pixels)


def scanned_pdf(file):
    pdf = FPDF()
    pdf.set_font("helvetica")
    pdf.add_page()
    pdf.cell(text="A typed cover about camels.")
    for lines in (LINES, ["The storm broke the lighthouse."]):
        pdf.add_page(format=(200, 90))
        pdf.image(printed(lines), 0, 0, 200)
    pdf.output(file)
    return file


@pytest.mark.parametrize("angle", [2, 91, 178])
def test_a_page_is_read_whichever_way_up(angle):
    lines = ocr.read(np.array(printed(angle=angle).convert("RGB")), 2)
    assert [line.text for line in lines] == LINES
    assert all(0.5 < confidence < 1 for line in lines for confidence in line.confidences)


def test_columns_are_read_one_after_the_other():
    left, right = (
        [f"The {animal} went to the river on day {n}" for n in range(1, 5)] for animal in ("goats", "camels")
    )
    assert [line.text for line in ocr.read(np.array(printed(left, 1, right).convert("RGB")), 2)] == left + right


def test_a_script_that_the_model_lacks_gives_no_lines():
    page = Image.new("RGB", (1100, 400), "white")
    text = "Мы шли двенадцать дней со стадом, пока\nне дошли до колодцев у большой реки."
    ImageDraw.Draw(page).multiline_text((30, 60), text, 0, ImageFont.truetype("DejaVuSans.ttf", 30), spacing=20)
    assert ocr.read(np.array(page), 2) == []


def test_scans_wait_resume_move_and_are_forgotten(archive, folder, tmp_path, monkeypatch):
    file = scanned_pdf(folder / "typescript.pdf")
    with monkeypatch.context() as patch:
        patch.setattr(paged, "has_ocr", lambda: False)
        assert "'ocr' extra" in archive.add(folder).unread[str(file)]
    assert ([entry.state for entry in archive.files()], archive.find("camels")[0].page) == (["waiting"], 1)

    def interrupt(progress):
        if progress.stage == "Reading scans" and progress.done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        archive.add(folder, on_progress=interrupt)
    steps = []
    assert archive.add(folder, on_progress=steps.append).indexed == [str(file)]
    assert {step.total for step in steps if step.stage == "Reading scans"} == {1}
    assert [archive.find(word)[0].page for word in ("camels", "Garbaharey", "lighthouse")] == [1, 2, 3]

    file = file.rename(folder / "moved.pdf")
    archive.add(folder, transcripts_only=True)
    archive.export(tmp_path / "backup")
    with Archive(tmp_path / "restored") as restored:
        restored.restore(tmp_path / "backup")
        assert [hit.path for hit in restored.find("lighthouse")] == [str(file)]
    archive.remove(file, forget=True)
    assert traces(archive.path, "lighthouse") == []


def test_pictures(archive, folder):
    printed().convert("1").save(
        folder / "pages.tif", save_all=True, append_images=[printed(["Salted herring"]).convert("1")]
    )
    Image.new("RGB", (300, 300), "blue").save(folder / "sky.jpg")
    (folder / "broken.png").write_text("no picture")
    report = archive.add(folder)
    assert [hit.page for hit in archive.find("herring")] == [2]
    assert (list(report.unread), list(report.failed)) == ([str(folder / "sky.jpg")], [str(folder / "broken.png")])
