"""The `explain`, `concepts`, `similar` and `thesaurus` commands."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option, Typer

from raadi.cli import options
from raadi.cli.console import counted, plain, print_json, say, say_left_out, show_hits, show_results
from raadi.cli.options import ArchiveDir, Json, open_archive
from raadi.cli.search import question
from raadi.errors import UsageError
from raadi.records import RELATIONS, Concept
from raadi.retrieval.params import DEFAULT_METHOD
from raadi.times import seconds

thesaurus = Typer(rich_markup_mode=None)


def explain(
    text: options.Text = None,
    audio: options.Audio = None,
    mic: options.Mic = False,
    k: options.Count = 5,
    method: options.Method = DEFAULT_METHOD,
    relation: options.Relation = None,
    weak: options.Weak = False,
    no_rerank: options.NoRerank = False,
    json: Json = False,
    archive: ArchiveDir = None,
) -> None:
    """Show how a question is understood, and why each hit matched.

    Example: raadi explain "drought but not in Kenya"
    """
    if sum(map(bool, (text, audio, mic))) != 1:
        raise UsageError("give one of TEXT, --audio FILE and --mic")
    with open_archive(archive) as opened:
        explanation = opened.explain(
            question(opened, text, audio), k=k, weak=weak, method=method, relation=relation, rerank=not no_rerank
        )
    if json:
        print_json(explanation.as_json() | {"heard": None if text else explanation.query})
        return
    print(plain(f"{'Query' if text else 'Heard'}: {explanation.query}\n\n{explanation.unl}\n"))
    print("Concepts added:" if explanation.concepts else "No concepts were added.")
    _show(explanation.concepts)
    print("\nHits:" if explanation.hits else "\nNo hits.")
    notes = [
        " + ".join(f"{name} {part:.2f}" for name, part in reason["evidence"].items())
        + "".join(f"; near {word} {cosine:.2f}" for word, cosine in list(reason["associations"].items())[:4])
        for reason in explanation.reasons
    ]
    show_hits(explanation.hits, notes=notes)
    say_left_out(explanation.hits)


def concepts(
    term: Annotated[list[str], Argument(metavar="TERM", help="A word or name.")],
    relation: options.Relation = None,
    k: options.Count = 20,
    json: Json = False,
    archive: ArchiveDir = None,
) -> None:
    """List the concepts related, opposite, broader or narrower than a term.

    Example: raadi concepts cattle --relation narrower
    """
    with open_archive(archive, create=True) as opened:
        related = opened.concepts(" ".join(term), relation)[:k]
    if json:
        print_json([concept._asdict() for concept in related])
    elif related:
        _show(related)
    else:
        say("No such concepts are known.")


def similar(
    path: Annotated[str, Argument(help="An indexed file.")],
    at: Annotated[str | None, Option(metavar="TIME", help="Such as 12:30. Default: its opening.")] = None,
    page: Annotated[int | None, Option(min=1, metavar="N", help="Of a PDF.")] = None,
    k: options.Count = 10,
    json: Json = False,
    archive: ArchiveDir = None,
) -> None:
    """Find passages like the one at some place in a file.

    Example: raadi similar tapes/1974.mp3 --at 12:30
    """
    with open_archive(archive) as opened:
        passage = opened.passage(path, at=seconds(at) if at else None, page=page)
        show_results(opened.similar(passage, k=k), json)


@thesaurus.callback(invoke_without_command=True)
def list_(context: Context, json: Json = False, archive: ArchiveDir = None) -> None:
    """List, add and remove your own thesauri.

    Example: raadi thesaurus add places.csv
    """
    context.obj = archive
    if not context.invoked_subcommand:
        with open_archive(archive) as opened:
            sizes = opened.thesauri()
        if json:
            print_json(sizes)
        else:
            for name, size in sizes.items():
                print(plain(f"{name}  {counted(size, 'concept')}"))


@thesaurus.command()
def add(
    context: Context,
    file: Annotated[Path, Argument(help="SKOS, or a sheet of term, relation, term, degree.")],
    archive: ArchiveDir = None,
) -> None:
    """Add a thesaurus, or replace the one of the same file name.

    Example: raadi thesaurus add places.csv
    """
    with open_archive(archive or context.obj, create=True) as opened:
        say(f"Added {counted(opened.add_thesaurus(file), 'concept')}.")


@thesaurus.command()
def remove(context: Context, name: Annotated[str, Argument(help="As listed.")], archive: ArchiveDir = None) -> None:
    """Take a thesaurus out.

    Example: raadi thesaurus remove places.csv
    """
    with open_archive(archive or context.obj) as opened:
        opened.remove_thesaurus(name)


def _show(concepts: list[Concept]) -> None:
    names = {letter: name for name, letter in RELATIONS.items()}
    for label, relation, degree, source, of, _ in concepts:
        print(plain(f"  {degree:.2f}  {relation} {names[relation]:<9} {label:<24} {source}, from {of}"))
