from fractions import Fraction

import av
import pytest
from conftest import silence

from raadi.readers import tags
from raadi.readers.audio import RATE, Audio


def write_tagged(file, codec):
    """A second of silence whose title and chapter hold the Windows-1252 bytes for é, which are not valid UTF-8."""
    with av.open(str(file), "w") as container:
        container.metadata.update(title="Caf## du port", artist="Zoë")
        chapter = {"id": 1, "start": 0, "end": 1, "time_base": Fraction(1), "metadata": {"title": "Caf## noir"}}
        container.set_chapters([chapter])
        stream = container.add_stream(codec, RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(silence(1)[None], "flt", "mono")
        frame.sample_rate, frame.pts = RATE, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    file.write_bytes(file.read_bytes().replace(b"Caf##", "Cafés".encode("cp1252")))
    return file


@pytest.mark.parametrize(("name", "codec"), [("a.wav", "pcm_s16le"), ("a.flac", "flac"), ("a.mka", "flac")])
def test_a_tag_that_is_not_utf8_is_read_as_windows_1252(folder, name, codec):
    file = write_tagged(folder / name, codec)
    assert dict(tags.read(file).fields) == {"title": "Cafés du port", "speaker": "Zoë"}
    assert sum(map(len, Audio(file))) == RATE


def test_a_chapter_title_that_is_not_utf8_is_read_as_windows_1252(folder):
    (marker,) = tags.read(write_tagged(folder / "a.mka", "flac")).segments
    assert marker.text == "Cafés noir"
