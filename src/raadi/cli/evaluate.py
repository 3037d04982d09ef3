"""The `eval` command, which scores methods on a test collection."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from raadi.cli.console import print_json, progress
from raadi.cli.options import Json, Language


def eval_(
    collection: Annotated[Path, Argument(metavar="COLLECTION_DIR", help="In BEIR's layout.")],
    method: Annotated[str, Option(metavar="A,B", help="The first is the baseline.")] = "keyword,expansion,ufcnl,fused",
    queries: Annotated[Path | None, Option(metavar="FILE", help="Default: its queries.jsonl.")] = None,
    language: Language = None,
    json: Json = False,
) -> None:
    """Score methods on a test collection, with a paired significance test.

    Example: raadi eval collections/cacm --method keyword,fused
    """
    from raadi.evaluation.experiment import evaluate

    names = [name.strip() for name in method.split(",")]
    with progress() as on_progress:
        results = evaluate(collection, names, language=language, queries=queries, on_progress=on_progress).as_json()
    if json:
        print_json(results)
        return
    methods = results["methods"]
    print((f"{'':<20}" + "".join(f"{name:<18}" for name in methods)).rstrip())
    for measure in methods[results["baseline"]]["measures"]:
        cells = (_cell(result["measures"][measure], result["p"].get(measure)) for result in methods.values())
        print((f"{measure:<20}" + "".join(f"{cell:<18}" for cell in cells)).rstrip())
    test = (
        f"; p is of a two-sided paired t-test against {results['baseline']}, with Holm's correction"
        if len(methods) > 1
        else ""
    )
    print(f"\nMeans over {results['queries']:,} queries{test}.")


def _cell(mean: float | None, p: float | None) -> str:
    if mean is None:
        return "-"
    if p is None:
        return f"{mean:.3f}"
    return f"{mean:.3f} (p<.001)" if p < 0.001 else f"{mean:.3f} (p={p:.3f})"
