"""The `wnenrich` command."""

import gc
import json
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import wnenrich
from wnenrich.terminal import Force, Index, new_app, progress_bar, run, say, with_input_options

app = new_app("Find which words of passages and questions are connected through WordNet.")


Chi = Annotated[int, typer.Option(help="The most hops that a link may take.")]
Relations = Annotated[
    str, typer.Option(metavar="NAMES", help="Comma-separated; 'default' is the rule's 16, as in default,antonym.")
]
MaxSenses = Annotated[int | None, typer.Option(metavar="N", help="Keep a word's N most frequent senses in a class.")]
StopWords = Annotated[str | None, typer.Option(metavar="FILE", help="A stop list, one word a line, or 'none'.")]


def _rule(relations: str, max_senses: int | None, stop_words: str | None) -> dict[str, Any]:
    groups = {"default": wnenrich.DEFAULT_RELATIONS, "all": wnenrich.RELATIONS}
    names = [name.strip().replace("-", "_").replace(" ", "_") for name in relations.split(",")]
    rule = {"relations": [r for name in names for r in groups.get(name, [name])], "max_senses": max_senses}
    if stop_words is None:
        return rule
    try:
        return rule | {"stop_words": [] if stop_words == "none" else Path(stop_words).read_text("utf-8-sig").split()}
    except (OSError, UnicodeError) as error:
        raise wnenrich.InputError(f"Cannot read the stop list {stop_words}: {error}. It should be UTF-8.") from None


@app.command()
@with_input_options
def annotate(
    sources: Annotated[
        list[Path],
        typer.Argument(metavar="INPUT...", help="Files (JSON, CSV, Excel, Parquet, Arrow, text), folders, or -."),
    ],
    out: Annotated[
        str | None,
        typer.Option("--out", "-o", help="A file, or a folder/. [default: NAME.chi3.parquet, beside INPUT]"),
    ] = None,
    chi: Chi = 3,
    jobs: Annotated[int | None, typer.Option(help="Threads. [default: one a core]")] = None,
    spacy: Annotated[
        str | None,
        typer.Option(metavar="PIPELINE", help="Take tokens, tags and dependency heads from spaCy."),
    ] = None,
    max_distance: Annotated[
        int | None, typer.Option(metavar="N", help="Keep a passage word's links to N tokens either side.")
    ] = None,
    relations: Relations = "default",
    max_senses: MaxSenses = None,
    stop_words: StopWords = None,
    tag_filter: Annotated[bool, typer.Option(help="Let a token's tag choose its word class.")] = True,
    phrases: Annotated[bool, typer.Option("--phrases", help="Also look up entries such as 'New York'.")] = False,
    wordnet: Index = None,
    dask: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Spread the files over a Dask cluster.")] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Refuse an input that needs any repair.")] = False,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Carry this field through. May be repeated.")
    ] = None,
    force: Force = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Write the links of question-answering files to Parquet."""
    from wnenrich.annotator import Annotator
    from wnenrich.formats.containers import is_saved_dataset
    from wnenrich.store.targets import target_of
    from wnenrich.toolkit.files import refuse_input

    rule = _rule(relations, max_senses, stop_words) | {"tag_filter": tag_filter, "phrases": phrases}
    annotator = Annotator(chi, spacy=spacy, wordnet=wordnet, max_distance=max_distance, **rule)
    options: dict[str, Any] = {"jobs": jobs, "strict": strict, "force": force, "keep": keep or (), **reading}
    if out and stop_words and not force:
        refuse_input(out, [stop_words])

    def summarise(target: Path, report: object) -> None:
        say(f"Wrote {target}\n{report}")

    if len(sources) > 1 or dask or (sources[0].is_dir() and not is_saved_dataset(sources[0])):
        with progress_bar("Annotating files") as progress:
            wnenrich.annotate_files(
                sources, out, annotator=annotator, dask=dask, progress=progress, written=summarise, **options
            )
        return
    with progress_bar("Annotating") as progress:
        report = annotator.annotate_file(sources[0], out, progress=progress, **options)
    summarise(target_of(sources[0], out, annotator.settings)[0], report)


@app.command()
def explain(
    source: Annotated[str, typer.Argument(metavar="WORD")],
    target: Annotated[str, typer.Argument(metavar="OTHER_WORD")],
    chi: Chi = 3,
    relations: Relations = "default",
    max_senses: MaxSenses = None,
    stop_words: StopWords = None,
    wordnet: Index = None,
) -> None:
    """Print a shortest chain from one word to another, or why there is none."""
    say(str(wnenrich.explain(source, target, chi, wordnet=wordnet, **_rule(relations, max_senses, stop_words))))


@app.command()
def view(
    file: Annotated[Path, typer.Argument(help="An annotated Parquet file.")],
    out: Annotated[str, typer.Option("--out", "-o", help="The HTML page to write, a folder/, or -.")],
    ids: Annotated[list[str] | None, typer.Option("--id", help="A question to show. May be repeated.")] = None,
    limit: Annotated[int, typer.Option(help="Without --id, show this many from the start.")] = 20,
    wordnet: Index = None,
    force: Force = False,
) -> None:
    """Write a page on which to explore the links."""
    shown = wnenrich.view(file, out, ids=ids or (), limit=limit, wordnet=wordnet, force=force)
    if out != "-":
        say(f"Wrote {out} (pairs: {shown})")


@app.command()
def stats(
    file: Annotated[Path, typer.Argument(help="An annotated Parquet file, or a folder of them.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Count what a file holds, and its links per word for each chi."""
    found = wnenrich.stats(file)
    if as_json:
        print(json.dumps(found))
        return
    per_word = found.pop("links_per_word")
    for name, count in found.items():
        print(f"{name:<13}{count:>12,}")
    print("\nchi        links per word")
    for chi, ratio in enumerate(per_word):
        print(f"{chi:<13}{ratio:>12.2f}")


@app.command()
def build_index(
    folder: Annotated[Path, typer.Argument(help="A WordNet database: the folder or zip file with data.noun.")],
    out: Annotated[str, typer.Option("--out", "-o", help="The index to write, or a folder/.")],
    force: Force = False,
) -> None:
    """Make an index from a WordNet database."""
    wnenrich.build_index(folder, out, force=force)
    say(f"Wrote {out}")


def main() -> None:
    # Nothing here multiplies matrices, and idle BLAS threads would take start-up time from ours.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)  # Imports make many objects and next to no garbage.
    sys.setswitchinterval(2e-4)  # A thread that leaves a kernel gets the GIL back soon, and enters the next.
    try:
        run(app, "wnenrich")
    finally:
        gc.freeze()
