"""The `lm`, `train` and `review` commands."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from raadi.cli import options
from raadi.cli.console import print_json, progress, resumable, say, show_results
from raadi.cli.options import Json

Code = Annotated[str, Option("--language", metavar="CODE", help="Such as so or ha.")]
Out = Annotated[Path, Option(metavar="DIR", help="Where the model goes.")]


def lm(
    files: Annotated[list[Path], Argument(metavar="TEXT_FILE...", help="Text in the language.")],
    language: Code,
    out: Out,
    units: Annotated[str, Option(metavar="word|root|hybrid", help="What it predicts.")] = "hybrid",
    size: Annotated[int, Option("--words", "-n", metavar="N", min=0, help="How many words stay whole.")] = 20_000,
    order: Annotated[int, Option(metavar="N", help="Of the n-grams.")] = 3,
    test: Annotated[Path | None, Option(metavar="FILE", help="Text to measure on. Default: 2% held out.")] = None,
    json: Json = False,
) -> None:
    """Build a word, root or hybrid language model, as ARPA.

    Example: raadi lm news.txt --language so --units hybrid --out so-lm
    """
    from raadi.speech.lm import language_model

    measures = language_model(files, language, out, units=units, size=size, order=order, test=test)
    say(f"Wrote {out / 'lm.arpa'}.")
    if json:
        print_json(asdict(measures))
    elif measures.perplexity:
        print(f"On {measures.words:,} unseen words: perplexity {measures.perplexity:.1f} per token")
        print(f"Out of vocabulary: {measures.oov_words:.2%} of words, {measures.oov_tokens:.2%} of tokens")
    else:
        say("The text is too short to hold some out; measure the model with --test FILE.")


def train(
    data: Annotated[
        list[Path],
        Argument(metavar="MANIFEST...", help="Or a folder of recordings with transcripts, or an archive."),
    ],
    language: Code,
    out: Out,
    text: Annotated[list[Path] | None, Option(metavar="TEXT_FILE", help="More text for the language model.")] = None,
    untranscribed: Annotated[
        list[Path] | None, Option(metavar="DIR", help="Recordings in the language that have no transcript.")
    ] = None,
    encoder: Annotated[str | None, Option(metavar="NAME", help="parakeet (the default), tiny, base or small.")] = None,
    start_from: Annotated[str | None, Option(metavar="NAME_OR_DIR", help="A trained model to go on from.")] = None,
    epochs: Annotated[int | None, Option(metavar="N", min=1, help="Default: 20, or more for little data.")] = None,
    json: Json = False,
) -> None:
    """Train a recogniser for a language, from transcribed speech.

    Stop it at any time: the next run goes on where this one ended.

    Example: raadi train hausa/train.tsv --language ha --out hausa-model
    """
    from raadi.training import train

    with resumable(), progress() as on_progress:
        result = train(
            data,
            language,
            out,
            text=text or (),
            untranscribed=untranscribed or (),
            encoder=encoder,
            start_from=start_from,
            epochs=epochs,
            on_progress=on_progress,
        )
    if json:
        print_json(asdict(result) | {"folder": str(result.folder)})
    else:
        print(f"Learned from {result.clips:,} clips ({result.minutes} minutes) on the {result.device}.")
        if result.aligned_minutes:
            print(f"{result.aligned_minutes} minutes were aligned with untimed transcripts.")
        if result.untranscribed_minutes:
            print(f"It also learned from its own transcripts of {result.untranscribed_minutes} minutes.")
        elif untranscribed:
            print("The untranscribed recordings did not make it better, and were left out.")
        speakers = "other speakers" if result.unseen_speakers else "same speakers"
        print(f"On {result.held_out:,} clips held out: WER {result.wer:.1%}, CER {result.cer:.1%} ({speakers}).")
    say(f"Use it with: raadi index FOLDER --model {out}")
    raise Exit(1 if result.skipped else 0)


def review(
    k: options.Count = 10,
    under: options.Under = None,
    language: options.InLanguage = None,
    json: Json = False,
    archive: options.ArchiveDir = None,
) -> None:
    """List the passages whose correction would teach a recogniser most.

    Example: raadi review --language so
    """
    with options.open_archive(archive) as opened:
        hits = opened.to_correct(k=k, under=under, language=language)
    if hits or json:
        show_results(hits, json, 2000)
    else:
        say("No passage has words that a recogniser doubted.")
