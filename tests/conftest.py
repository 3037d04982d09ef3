import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
from hypothesis import settings

import raadi
from raadi import Archive, Segment, Transcript, Word, models
from raadi.ingest.merge_layers import merge_layers
from raadi.readers.audio import RATE, Audio
from raadi.store.files import Entry
from raadi.store.layers import drafts
from raadi.store.sources import Source

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

SAMPLES = Path(raadi.__file__).parent / "samples"
DROUGHT, HARBOUR = SAMPLES / "collection/drought.opus", SAMPLES / "collection/harbour.opus"
QUESTION = SAMPLES / "question.opus"
SPANISH = Path(__file__).parent / "data/spanish.opus"
TINY = "whisper-tiny"


@pytest.fixture(autouse=True, scope="session")
def speaker_model():
    """As `make speaker-model` installs it, so that the tests need only one hub."""
    models.prepare_hub()  # some tests download through transformers
    subprocess.run([sys.executable, Path(__file__).parents[1] / "scripts/make_speaker_model.py"], check=True)


@pytest.fixture(autouse=True)
def own_default_archive(tmp_path, monkeypatch):
    monkeypatch.setenv("RAADI_ARCHIVE", str(tmp_path / "archive"))
    monkeypatch.setenv("RAADI_LANGUAGES", str(tmp_path / "languages"))


@pytest.fixture
def archive():
    with Archive() as opened:
        yield opened


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "files").mkdir()
    return (tmp_path / "files").resolve()


@pytest.fixture
def fill(archive, folder):
    """Index text files, given as name=text. A name such as a_srt becomes a.srt."""

    def fill(language="en", **files):
        for name, text in files.items():
            (folder / (name.replace("_", ".") if "_" in name else f"{name}.txt")).write_text(text, "utf-8")
        report = archive.add(folder, language=language, transcripts_only=True)
        assert not report.failed
        return archive

    return fill


def heard(archive, model=TINY, **transcripts):
    """Put transcripts into the catalogue as if a recogniser had made them."""
    catalogue = archive._catalogue
    for name, transcript in transcripts.items():
        recording = catalogue.recordings.add()
        source = catalogue.sources.put(Source("model", recording, model))
        catalogue.layers.put(source.id, drafts(transcript.segments), by_machine=True)
        catalogue.files.put(Entry(name, "recording", "indexed", recording=recording))
        catalogue.sources.tie(name, [source])
        merge_layers(catalogue, name)
    archive.rebuild()
    return archive


def names(hits):
    return [Path(hit.path).stem for hit in hits]


def marked(hit):
    return [hit.text[begin:end] for begin, end in hit.marks]


def srt(*cues):
    def stamp(seconds):
        return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02},000"

    return "".join(f"{n}\n{stamp(a)} --> {stamp(b)}\n{text}\n\n" for n, (a, b, text) in enumerate(cues, 1))


# What the sample recordings say.
DROUGHT_CUES = [
    (0, 4, "Good evening, and welcome to our programme on the long dry season."),
    (4, 8, "The spring rains failed twice, and the grass was gone by June."),
    (9, 15, "In the summer of 1974 the wells ran dry, and the herders began to move."),
    (16, 21, "Many families walked for twelve days to reach Garbahaarrey, where the river still had water."),
    (21, 26, "They sold their goats on the way, and kept only the strongest camels."),
]
HARBOUR_CUES = [
    (0, 2, "This is the news from the coast."),
    (3, 7, "The fishing boats stayed in the harbour for a third day because of the storm."),
    (8, 11, "The price of tuna has doubled at the morning market."),
    (11, 17, "Work on the new lighthouse will begin in March, and should be finished within two years."),
]


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, "utf-8")
    return file


def tape(file, seed, seconds=12, **options):
    """A sound of its own for each seed, with no speech in it: any transcript that is short enough fits."""
    generator = np.random.default_rng(seed)
    samples = generator.normal(0, 0.1, seconds * RATE) * np.repeat(generator.uniform(0.1, 1, seconds), RATE)
    file.parent.mkdir(parents=True, exist_ok=True)
    return write_audio(file, samples, codec="flac" if file.suffix == ".flac" else "pcm_s16le", **options)


def texts(archive, path, tier=...):
    return [segment.text for segment in archive.transcript(path).segments if tier in (..., segment.tier)]


def correct(archive, path, old, new, name=None):
    segment = next(segment for segment in archive.transcript(path, name).segments if old in segment.text)
    return archive.correct(path, segment, segment.text.replace(old, new))


def places(archive, word):
    """The names of the files in which exactly this word is found."""
    return sorted(Path(hit.path).name for hit in archive.find(f'"{word}"'))


def traces(folder, word):
    return [file.name for file in folder.rglob("*") if file.is_file() and word.encode() in file.read_bytes()]


def spoken(text, unsure=()):
    """A transcript as a recogniser would give it, one word a second."""
    words = [Word(f" {word}", n, n + 0.8, 0.1 if word in unsure else 0.99) for n, word in enumerate(text.split())]
    return Transcript((Segment.of(words, "en"),))


def sound(file):
    return np.concatenate(list(Audio(file)))


def silence(seconds):
    return np.zeros(int(seconds * RATE), np.float32)


def write_audio(file, channels, rate=RATE, codec="pcm_s16le", options=None, tags=None):
    """`channels` holds samples at 16 kHz, one channel a row."""
    channels = np.atleast_2d(channels).astype(np.float32)
    layout = {1: "mono", 2: "stereo", 8: "7.1"}[len(channels)]
    with av.open(str(file), "w", container_options=options) as container:
        container.metadata.update(tags or {})
        stream = container.add_stream(codec, rate, layout=layout)
        stream.codec_context.bit_rate = 64_000
        frame = av.AudioFrame.from_ndarray(channels.T.reshape(1, -1).copy(), "flt", layout)
        frame.sample_rate, frame.pts = RATE, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return file


def command(*arguments):
    return [sys.executable, "-m", "raadi", *map(str, arguments)]


def run(*arguments, status=0, prefix=(), **options):
    result = subprocess.run(
        [*prefix, *command(*arguments)], capture_output=True, encoding="utf-8", timeout=600, **options
    )
    assert result.returncode == status, result.stderr
    assert "Traceback" not in result.stderr
    return result
