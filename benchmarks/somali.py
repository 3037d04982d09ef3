"""Somali out of the box: the shipped CTC model against large-v3-turbo. All but the broadcast is synthetic speech."""

import json
from collections import Counter

from common import fresh, located, parts, table, word_error_rate
from somali_clips import VOICES, stories

from raadi import Archive, models
from raadi.exports.transcripts import write
from raadi.language import profile
from raadi.machine import cores
from raadi.speech import lm
from raadi.speech.transcription import transcribe_all

TURBO, SOMALI = "whisper-large-v3-turbo", profile("so")
SYSTEMS = {
    "stock": "stock large-v3-turbo, exact search",
    TURBO: "raadi with large-v3-turbo",
    "somali": "raadi with somali",
}
RARE = 5  # a rare word is in Wikipedia's 1.7 million at most this often, and has six letters or more


def stock(files):
    from faster_whisper import BatchedInferencePipeline, WhisperModel
    from faster_whisper.feature_extractor import FeatureExtractor

    whisper = WhisperModel(str(models.fetch(TURBO)), cpu_threads=cores())
    whisper.feature_extractor = FeatureExtractor(whisper.model.n_mels)
    model = BatchedInferencePipeline(whisper)
    for file in files:
        segments, _ = model.transcribe(str(file), language="so", beam_size=1, word_timestamps=True)
        yield json.dumps(
            {"segments": [vars(segment) | {"words": list(map(vars, segment.words))} for segment in segments]},
            default=float,
        )


def transcribed(options, system, name, files):
    """A folder of transcripts, kept between runs: the large model is slow."""
    folder = options.work / "heard" / f"{system}-{name}"
    folder.mkdir(parents=True, exist_ok=True)
    if missing := [file for file in files if not (folder / f"{file.stem}.json").exists()]:
        texts = (
            stock(missing)
            if system == "stock"
            else (write(transcript, "json") for transcript in transcribe_all(missing, "so", system, 0))
        )
        for file, text in zip(missing, texts, strict=True):
            (folder / f"{file.stem}.json").write_text(text, "utf-8")
    return folder


def text_of(file):
    return " ".join(segment["text"] for segment in json.loads(file.read_bytes())["segments"])


def wikipedia(options):
    return Counter(
        word for sentence in lm.read_sentences([options.data / "somali/wikipedia.txt"], SOMALI) for word in sentence
    )


def transcripts(options):
    for system in SYSTEMS:
        transcribed(options, system, "broadcast", [options.data / "speech/somali/broadcast.mp3"])
        for voice in VOICES:
            transcribed(options, system, voice, list(stories(options, voice)))


def rare_words(options):
    known, rows = wikipedia(options), []
    for voice in VOICES:
        tapes, rare = stories(options, voice), {}
        for file, clips in tapes.items():
            for start, end, text in clips:
                for word in (word for word in text.split() if len(word) >= 6 and known[word] <= RARE):
                    rare.setdefault(word, []).append((file.stem, start, end))
        for system, title in SYSTEMS.items():
            folder = transcribed(options, system, voice, list(tapes))
            pair = (
                [" ".join(text for *_, text in clips) for clips in tapes.values()],
                [text_of(folder / f"{file.stem}.json") for file in tapes],
            )
            with Archive(fresh(options.work / "scratch")) as archive:
                archive.add(folder, language="und" if system == "stock" else "so", embeddings=False)
                hit_rates = located(archive, rare, "keyword" if system == "stock" else "fused")
            rates = (f"{word_error_rate(*pair, letters):.1%}" for letters in (False, True))
            rows.append([f"{voice}, {len(rare)} words", title, *rates, *hit_rates])
    table(["Synthetic voice", "Recogniser", "WER", "CER", "First hit", "In the top ten"], rows)


def broadcast(options):
    known, rows = wikipedia(options), []
    for system, title in SYSTEMS.items():
        folder = transcribed(options, system, "broadcast", [options.data / "speech/somali/broadcast.mp3"])
        words = SOMALI.spoken_words(text_of(folder / "broadcast.json"))
        shares = [sum(map(test, words)) / max(len(words), 1) for test in (str.isascii, known.__contains__)]
        repeats = max(Counter(zip(words, words[1:], words[2:], strict=False)).values(), default=0)
        rows.append([title.partition(",")[0], len(words), *(f"{share:.0%}" for share in shares), repeats])
    table(["Human broadcast", "Words", "In Latin script", "Known to Wikipedia", "Most repeats of three words"], rows)


if __name__ == "__main__":
    parts(__doc__, transcripts, rare_words, broadcast)
