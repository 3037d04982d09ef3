"""OCR on pages that are printed, skewed and speckled: the rare words found, and the time against RapidOCR alone."""

import re
import textwrap
import time

import numpy as np
from common import fresh, parts, read_tsv, table
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from wordfreq import zipf_frequency

from raadi import Archive

PAGES, LINES = 12, 30


def page_of(lines, random):
    """A4 at 200 dots an inch, in a typewriter's letters."""
    page, font = Image.new("L", (1654, 2339), 235), ImageFont.truetype("DejaVuSansMono.ttf", 30)
    ImageDraw.Draw(page).multiline_text((150, 180), "\n".join(lines), 40, font, spacing=34)
    page = page.rotate(random.uniform(-3, 3), Image.Resampling.BICUBIC, fillcolor=235).filter(ImageFilter.BoxBlur(1))
    pixels, chance = np.array(page), random.random(page.size[::-1])
    pixels[chance < 0.004], pixels[chance > 0.97] = 0, 235
    return Image.fromarray(pixels)


def scans(options):
    from rapidocr import RapidOCR

    text = " ".join(row["text"] for row in read_tsv(options.data / "speech/english/reference.tsv"))
    lines, random = textwrap.wrap(text.lower(), 72), np.random.default_rng(0)
    (folder := fresh(options.work / "scans")).mkdir(parents=True)
    rare = []
    for number in range(PAGES):
        own, file = lines[number * LINES : (number + 1) * LINES], folder / f"{number:02}.png"
        page_of(own, random).save(file)
        rare += [(w, str(file)) for w in set(re.findall(r"[a-z']{5,}", " ".join(own))) if zipf_frequency(w, "en") < 3]
    began = time.perf_counter()
    engine = RapidOCR(params={"Global.log_level": "critical"})
    read = {str(file): " ".join(engine(file).txts).lower() for file in sorted(folder.iterdir())}
    peer, began = time.perf_counter() - began, time.perf_counter()
    with Archive(fresh(options.work / "scratch")) as archive:
        archive.add(folder, embeddings=False)
        own = time.perf_counter() - began
        found = np.mean([bool(archive.find(word, under=file)) for word, file in rare])
    table(
        ["", "Seconds a page", f"Of {len(rare)} rare words, found"],
        [
            ["raadi: `add` and `find`", f"{own / PAGES:.2f}", f"{found:.1%}"],
            ["RapidOCR's defaults", f"{peer / PAGES:.2f}", f"{np.mean([w in read[file] for w, file in rare]):.1%}"],
        ],
    )


if __name__ == "__main__":
    parts(__doc__, scans)
