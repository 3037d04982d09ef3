"""Parakeet, and the choice of a recogniser for each stretch of speech."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import (
    DROUGHT,
    HARBOUR,
    QUESTION,
    SPANISH,
    TINY,
    correct,
    places,
    run,
    silence,
    sound,
    srt,
    write,
    write_audio,
)
from transformers import ParakeetFeatureExtractor, ParakeetForTDT, ParakeetTDTConfig

from raadi import Segment, Word, models, transcribe
from raadi.models.conversion import convert
from raadi.models.sessions import session
from raadi.readers.audio import RATE
from raadi.speech import scheduling
from raadi.speech.coverage import recognise_all
from raadi.speech.features import nemo_features
from raadi.speech.jobs import Job
from raadi.speech.recogniser import load
from raadi.speech.routing import is_foreign
from raadi.speech.transducer import Transducer
from raadi.speech.turns import mended, written_language
from raadi.speech.vad import FRAME, FRAME_SECONDS
from raadi.speech.windows import Window, windows

SOMALI = Path(__file__).parent / "data/somali.opus"


def relative_error(ours, theirs):
    return np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)


@pytest.mark.parametrize("seconds", [0.05, 0.15, 4])
def test_a_converted_model_computes_what_transformers_does(folder, seconds):
    """On a small one with random weights, in which a wrong wire shows and nothing has to be downloaded."""
    torch.manual_seed(0)
    encoder = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 4}
    encoder |= {"num_mel_bins": 128, "subsampling_conv_channels": 8, "attention_bias": False, "convolution_bias": False}
    config = ParakeetTDTConfig(encoder_config=encoder, vocab_size=33, blank_token_id=32, decoder_hidden_size=48)
    model = ParakeetForTDT(config).eval()
    for name, tensor in model.state_dict().items():
        if tensor.is_floating_point():
            spread = tensor[0].numel() ** -0.5 if tensor.ndim > 1 else 0.2
            tensor.copy_(torch.randn_like(tensor) * spread + (tensor.ndim == 1 and name.endswith(("weight", "var"))))
    model.save_pretrained(folder / "theirs")
    shutil.copy(models.fetch(TINY) / "tokenizer.json", folder / "theirs")
    convert(folder / "theirs", folder / "ours")
    ours, samples = Transducer(folder / "ours", 1, 1), sound(HARBOUR)[RATE : RATE + int(seconds * RATE)]

    features = ParakeetFeatureExtractor(feature_size=128)(samples, sampling_rate=RATE, return_tensors="pt")
    frames = int(features.attention_mask.sum())
    assert relative_error(nemo_features(samples, 128), features.input_features[0, :frames].numpy()) < 0.01
    with torch.no_grad():
        encoded = model.encoder_projector(model.encoder(features.input_features[:, :frames]).last_hidden_state)[0]
        predicted = model.decoder(torch.tensor([[32, 5, 9]]))[0]
        logits = model.joint.head(torch.relu(encoded[0] + predicted[-1]))
    assert relative_error(ours.encode(samples, hop=160), encoded.numpy()) < 0.05
    for_gpu = session(folder / "ours/encoder.gpu.onnx", 1).run(None, {"features": nemo_features(samples, 128)})[0]
    assert relative_error(for_gpu, encoded.numpy()) < 0.03
    state = np.zeros((4, 48), np.float32)
    for token in (32, 5, 9):
        prediction, state = ours._predict(token, state)
    joined = ours._joint.run(None, {"summed": encoded[:1].numpy() + prediction})[0][0]
    assert relative_error(prediction[0], predicted[-1].numpy()) < 0.05
    assert relative_error(joined, logits.numpy()) < 0.05


def test_the_default_writes_punctuated_words_with_times_and_keeps_only_the_converted_model():
    transcript = transcribe(HARBOUR)
    assert transcript.text.startswith("This is the news from the coast. The fishing boats stayed in the harbo")
    starts = {word.text.strip(): word.start for word in transcript.words}
    assert [starts["This"], starts["fishing"], starts["Work"]] == pytest.approx([0.45, 2.9, 11.3], abs=0.3)
    assert (transcript.language, transcript.gaps) == ("en", ())
    assert 0.8 < np.mean([word.probability for word in transcript.words]) < 1
    assert not list(models.home().glob(".parakeet.download"))


def test_each_stretch_goes_to_the_recogniser_of_its_language(archive, folder):
    parts = [sound(HARBOUR), sound(SOMALI), sound(SPANISH), sound(DROUGHT)]
    archive.add(
        write_audio(folder / "a.wav", np.concatenate([part for speech in parts for part in (speech, silence(1))]))
    )
    words = ("market", "abaarta", "animales", "camels")
    assert [hit.language for word in words for hit in archive.find(f'"{word}"')] == ["en", "so", "es", "en"]
    assert archive.files()[0].origin == "parakeet, somali"


def test_weaker_transcripts_are_named_and_redone_only_on_request(archive, folder):
    path = Path(shutil.copy(HARBOUR, folder / "a.opus"))
    archive.add(folder, model=TINY)
    correct(archive, path, "March", "Ramadan")
    assert archive.add(folder).recognised == []
    assert "raadi retranscribe" in run("status").stderr
    assert "1 transcribed" in run("retranscribe").stderr
    assert (archive.files()[0].origin, places(archive, "Ramadan"), archive.status()["improvable"]) == (
        "parakeet",
        ["a.opus"],
        [],
    )
    assert archive.add(folder).unchanged == [str(path)]


def test_an_offline_machine_with_only_whisper_base_goes_on_using_it(tmp_path):
    shutil.copytree(models.fetch("whisper-base"), tmp_path / "models/whisper-base")
    offline = os.environ | {"RAADI_MODELS": str(tmp_path / "models"), "HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    result = run("transcribe", QUESTION, env=offline)
    assert "fishing" in result.stdout
    assert "2,510 MB" in result.stderr and "--model whisper-base" in result.stderr


class Skipping:
    """Hears one word a second, but never between 4 and 7 s, and between 10 and 13 s only when given little else."""

    languages = ("en",)

    def recognise(self, windows, languages, timed=True):
        return [
            Segment.of([Word(f" {second}", second, second + 0.9) for second in seconds], "en")
            for start, end in (window.span for window in windows)
            if (
                seconds := [
                    n
                    for n in range(round(start), round(end))
                    if not 4 <= n < 7 and (not 10 <= n < 13 or end - start < 5)
                ]
            )
        ]


def test_speech_that_got_no_words_is_decoded_again_and_the_rest_is_a_gap():
    frames = round(16 / FRAME_SECONDS)
    window = Window(np.zeros((frames, FRAME)), np.arange(frames), np.ones(frames), np.zeros(frames, bool))
    segments, gaps, _ = recognise_all(Skipping(), [window], [])
    assert " ".join(segment.text for segment in segments).split() == [str(n) for n in range(16) if not 4 <= n < 7]
    assert gaps == [pytest.approx((4, 7), abs=0.3)]


def test_a_vocabulary_mends_a_name_and_plants_none_that_was_not_said(archive, folder, tmp_path):
    assert "Garbahaarrey" not in transcribe(DROUGHT).text
    (tmp_path / "names.txt").write_text("Garbahaarrey\r\n\r\nGarissa\r\nKismaayo\r\nCamellia\r\n")
    run("vocabulary", "add", "Amina Cali", "--file", tmp_path / "names.txt")
    archive.add(shutil.copy(DROUGHT, folder / "a.opus"))
    assert [word for word in archive.vocabulary() if word in archive.transcript(folder / "a.opus").text] == [
        "Garbahaarrey"
    ]
    assert "Garbahaarrey" in archive.hear(sound(DROUGHT)[16 * RATE : 21 * RATE])
    run("vocabulary", "remove", "Nobody", status=1)


@pytest.mark.parametrize(
    ("model", "file", "name"), [("whisper-base", DROUGHT, "Garbaharry"), ("somali", SOMALI, "Dufatay")]
)
def test_a_vocabulary_serves_the_other_recognisers_too(model, file, name):
    plain, biased = (
        " ".join(s.text for part in scheduling.run([Job(file, model, vocabulary=phrases)]) for s in part.segments)
        for phrases in ((), (name, "Kismaayo", "Camellia"))
    )
    assert name not in plain and name in biased
    assert "Kismaayo" not in biased and "Camellia" not in biased


def test_a_turn_that_was_blended_with_its_neighbour_is_decoded_alone():
    def decode(window):
        """French for ten seconds, a pause, and English. Given both, it turns the French into English."""
        start, end = window.span
        is_blended, words = start < 10 < end - 3, []
        for frame in range(0, len(window) - 8, 16):
            is_french = window.frame_indices[frame] * FRAME_SECONDS < 10
            texts = ["et", "les", "dans"] if is_french and not is_blended else ["and", "the", "with"]
            at = frame * FRAME_SECONDS
            words.append(Word(f" {texts[len(words) % 3]}", at, at + 0.3, 0.55 if is_french and is_blended else 0.99))
        return words

    indices = np.r_[0:304, 400:704]
    window = Window(np.zeros((len(indices), FRAME)), indices, np.ones(len(indices)), np.zeros(len(indices), bool))
    turns = mended(decode, [(window, decode(window))])
    assert [(written_language(words), len(words)) for _, words in turns] == [("fr", 19), ("en", 19)]


def test_a_word_heard_just_before_a_removed_pause_is_timed_after_it():
    indices, speech_probs = np.r_[0:60, 400:458], np.r_[np.ones(50), np.zeros(18), np.ones(50)]
    window = Window(np.zeros((118, FRAME)), indices, speech_probs, np.zeros(118, bool))
    early, late = (window.locate(first * FRAME_SECONDS, (first + 3) * FRAME_SECONDS)[0] for first in (56, 51))
    words = [Word(" said", 0.5, 1.6), Word(" Ambrose", 1.9, 2.5), Word(" met", 2.5, 3)]
    turns = mended(lambda _: [], [(window, words)])
    assert [turn.locate(w.start, w.end)[0] for turn, heard in turns for w in heard] == pytest.approx(
        [0.5, 13.06, 13.4], abs=0.04
    )
    assert (early, late) == pytest.approx((408 * FRAME_SECONDS, 53 * FRAME_SECONDS), abs=0.04)


def test_a_speaker_forty_decibels_below_another_is_heard(folder):
    near, far = sound(DROUGHT)[: 8 * RATE], sound(HARBOUR)[: 8 * RATE] / 100
    transcript = transcribe(write_audio(folder / "a.wav", np.concatenate([near, far, near])))
    assert "This is the news from the coast. The fishing boats stayed" in transcript.text


def test_somali_outbids_other_speech():
    somali = load(models.fetch("somali"))
    own, *others = (somali.bid(list(windows([sound(file)]))) for file in (SOMALI, SPANISH, HARBOUR))
    assert own > 0 > max(others)


def test_names_are_gathered_from_corrections_thesauri_and_metadata(fill, folder, tmp_path):
    archive = fill(
        a_srt=srt((1, 3, "They left look at dawn.")), list_csv="file,title,speaker\na.srt,Wells of Gedo,Hadraawi\n"
    )
    correct(archive, folder / "a.srt", "look", "Luuq")
    archive.add_thesaurus(write(tmp_path / "places.csv", "Xamar,synonym,Mogadishu\ngeel,synonym,camels\n"))
    assert sorted(run("vocabulary").stdout.split()) == ["Gedo", "Hadraawi", "Luuq", "Mogadishu", "Xamar"]


def test_a_sentence_in_a_strong_accent_stays_in_the_language_around_it():
    draft = [Word(f" {text}", 0, 1, 0.47) for text in "sad butter what evil water the war".split()]
    unsure, certain = {"zh": 0.8, "en": 0.08}, {"zh": 0.99, "en": 0.0}
    assert not is_foreign(draft, unsure, ["en", "fr"], around="en")
    assert is_foreign(draft, certain, ["en", "fr"], around="en")
    assert is_foreign(draft, unsure, ["en", "fr"], around=None)
    assert is_foreign(draft, unsure, ["en", "fr"], around="fr")
