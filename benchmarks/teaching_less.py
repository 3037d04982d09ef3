"""Teaching a language from little: untranscribed tape, untimed transcripts, the choice of corrections, and tones."""

import io
import random
import subprocess
from dataclasses import replace
from functools import cache

import numpy as np
from common import fresh, parts, read_tsv, samples, table, word_error_rate, write_opus
from wordfreq import top_n_list

from raadi import Archive, Segment, Transcript, train
from raadi.exports.transcripts import write
from raadi.language import profile
from raadi.readers.audio import RATE, Audio
from raadi.records import quiet
from raadi.speech import lm
from raadi.speech.transcription import transcribe_all
from raadi.training import learner
from raadi.training.clips import gather, hop_for
from raadi.training.rounds import train_in_rounds
from raadi.translation.pairs import read


class Sharing(learner.Learner):
    """Its runs share three encoded copies of each training clip. `raadi train` makes eight of so little speech."""

    def remember(self, clips, copies):
        encoded = super()._encode(clips, copies)
        self.known = getattr(self, "known", {}) | dict(zip((clip.digest for clip in clips), encoded, strict=True))

    def _encode(self, clips, copies):
        return [self.known[clip.digest][:copies] for clip in clips]

    def save(self, model, *_):
        self.saved = model


@cache
def hausa(data, work):
    """A learner, the woman's clips and the man's."""
    work.mkdir(exist_ok=True)
    shared, sets = Sharing(profile("ha"), [], "parakeet", None, None, work, quiet), []
    for name, copies in (("train", 3), ("test", 1)):
        with (work / f"{name}.sound").open("wb") as store:
            sets.append(gather([data / f"speech/hausa/{name}.tsv"], profile("ha"), store, print, quiet)[0])
        shared.remember(sets[-1], copies)
    return shared, *sets


def first(clips, minutes):
    return clips[: np.cumsum([clip.seconds for clip in clips]).searchsorted(60 * minutes)]


def rates(score):
    return f"{score.wer:.1%}", f"{score.cer:.1%}"


def untranscribed(options):
    shared, clips, test = hausa(options.data, options.work / "hausa-features")
    ten, rows = first(clips, 10), []
    rest, files = [replace(clip, text="") for clip in clips[len(ten) :]], ("ntrex", "tico19", "flores-dev")
    pairs = (pair for name in files for pair in read(options.data / f"parallel/en-ha/{name}.tsv", ["en", "ha"]))
    for shared.text in (list(lm.sentences((text for _, text in pairs), profile("ha"))), []):
        for more in ([], rest):
            minutes = train_in_rounds(shared, ten, [], more, None, print)["untranscribed_minutes"]
            rows.append([sum(map(len, shared.text)), minutes, *rates(shared.score(shared.saved, test))])
    table(["Words of other text", "Minutes of its own transcripts", "WER", "CER"], rows)


def review(options):
    """A model of five minutes hears the rest. Ten more minutes are corrected, and it is trained afresh."""
    shared, clips, test = hausa(options.data, options.work / "hausa-features")
    seed = first(clips, 5)
    pool, folder = clips[len(seed) :], fresh(options.work / "scratch-files")
    folder.mkdir()
    for number, words in enumerate(shared.hear(shared.learn(seed, ()), pool)):
        if words:
            (folder / f"{number}.json").write_text(write(Transcript((Segment.of(words, "ha"),)), "json"), "utf-8")
    with Archive(fresh(options.work / "scratch")) as archive:
        archive.add(folder, language="ha")
        orders = {"raadi review": [pool[int(hit.path.rpartition("/")[2][:-5])] for hit in archive.to_correct(k=400)]}
    orders |= {f"at random, seed {n}": random.Random(n).sample(pool, 400) for n in range(3)}
    scores = {name: shared.score(shared.learn(seed + first(order, 10), ()), test) for name, order in orders.items()}
    table(["Ten minutes, chosen by", "WER", "CER"], [[name, *rates(score)] for name, score in scores.items()])


def untimed(options):
    """The Swahili training clips, joined into one tape. Its text has no times, and lacks every tenth sentence."""
    source, folder = options.data / "speech/swahili", fresh(options.work / "swahili-untimed")
    rows, tests = read_tsv(source / "dev.tsv"), read_tsv(source / "test.tsv")
    sound = np.concatenate([samples(source / row["path"]) for row in rows])
    write_opus(folder / "tape/news.opus", sound)
    (folder / "tape/news.txt").write_text("\n".join(row["sentence"] for n, row in enumerate(rows) if n % 10), "utf-8")
    result = train(folder / "tape", "sw", folder / "model", text=source / "text.txt")
    heard = [own.text for own in transcribe_all([source / row["path"] for row in tests], "sw", folder / "model", 0)]
    errors = (f"{word_error_rate([row['sentence'] for row in tests], heard, letters):.1%}" for letters in (False, True))
    table(
        ["Minutes of tape", "Aligned", "WER", "CER"],
        [[f"{len(sound) / RATE / 60:.1f}", result.aligned_minutes, *errors]],
    )


def tones(options):
    """Synthetic Vietnamese, which has no profile: random common words by eSpeak NG, tested in another voice."""
    work, generator = options.work / "tones", random.Random(0)
    words = [word for word in top_n_list("vi", 1500) if word.isalpha() and not set(word) & set("fjwz")]
    for name, count, voices in (("train", 300, ["m1", "m3", "f2", "f4"]), ("test", 60, ["travis"])):
        lines = ["path\tsentence"]
        for number in range(count):
            text, voice = " ".join(generator.choices(words, k=7)), f"vi+{generator.choice(voices)}"
            if not (file := work / f"{name}-{number}.opus").exists():
                wave = subprocess.run(["espeak-ng", "-v", voice, "--stdout", text], capture_output=True, check=True)
                write_opus(file, np.concatenate(list(Audio(io.BytesIO(wave.stdout)))))
            lines.append(f"{file.name}\t{text}")
        (work / f"{name}.tsv").write_text("\n".join(lines), "utf-8")
    with (work / "sound").open("wb") as store:
        clips, test = (gather([work / f"{n}.tsv"], profile("vi"), store, print, quiet)[0] for n in ("train", "test"))
    own = learner.Learner(profile("vi"), [], "parakeet", None, None, work, quiet, hop_for(clips, []))
    table(["WER", "CER"], [rates(own.score(own.learn(clips, ()), test))])


if __name__ == "__main__":
    parts(__doc__, untranscribed, review, untimed, tones)
