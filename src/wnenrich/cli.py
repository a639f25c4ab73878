"""The `wnenrich` command."""

import gc
import json
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

import wnenrich
from wnenrich.terminal import Column, Encoding, Layout, new_app, progress_bar, run

app = new_app("Find which words of passages and questions are connected through WordNet.")


@app.command()
def annotate(
    source: Annotated[
        Path, typer.Argument(metavar="INPUT", help="JSON, JSON Lines, CSV, TSV, Parquet or text.")
    ],
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="[default: NAME.chi3.parquet, beside INPUT]")
    ] = None,
    chi: Annotated[int, typer.Option(help="The most hops that a link may take.")] = 3,
    jobs: Annotated[int | None, typer.Option(help="Threads. [default: one a core]")] = None,
    spacy: Annotated[
        str | None,
        typer.Option(metavar="PIPELINE", help="Take tokens, tags and dependency heads from spaCy."),
    ] = None,
    max_distance: Annotated[
        int | None, typer.Option(metavar="N", help="Keep a passage word's links to N tokens either side.")
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Refuse an input that needs any repair.")] = False,
    layout: Layout = None,
    encoding: Encoding = "utf-8",
    context_column: Column = None,
    question_column: Column = None,
    id_column: Column = None,
    title_column: Column = None,
    answer_column: Column = None,
    answer_start_column: Column = None,
) -> None:
    """Write the links of a question-answering file to Parquet."""
    from wnenrich.annotator import Annotator, default_target

    columns = {
        "context": context_column,
        "question": question_column,
        "id": id_column,
        "title": title_column,
        "answer": answer_column,
        "answer_start": answer_start_column,
    }
    annotator = Annotator(chi, spacy=spacy, max_distance=max_distance)
    out = out or default_target(source, chi)
    with progress_bar("Annotating") as progress:
        report = annotator.annotate_file(
            source,
            out,
            jobs=jobs,
            strict=strict,
            progress=progress,
            layout=layout,
            encoding=encoding,
            columns=columns,
        )
    print(f"Wrote {out}\n{report}")


@app.command()
def stats(
    file: Annotated[Path, typer.Argument(help="An annotated Parquet file.")],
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
    folder: Annotated[
        Path, typer.Argument(help="A WordNet database: the folder or zip file with data.noun.")
    ],
    out: Annotated[Path, typer.Option("--out", "-o", help="The index to write.")],
) -> None:
    """Make an index from a WordNet database."""
    wnenrich.build_index(folder, out)
    print(f"Wrote {out}")


def main() -> None:
    # Nothing here multiplies matrices, and idle BLAS threads would take start-up time from ours.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)  # Imports and parsing make millions of objects and next to no cycles.
    sys.setswitchinterval(2e-4)  # A thread that leaves a kernel gets the GIL back soon, and enters the next.
    try:
        run(app, "wnenrich")
    finally:
        gc.freeze()
