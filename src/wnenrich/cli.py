"""The `wnenrich` command."""

import gc
import json
import logging
import math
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
    str,
    typer.Option(metavar="NAMES", help="Comma-separated; 'default' is the rule's own; or 'all'."),
]
MaxSenses = Annotated[int | None, typer.Option(metavar="N", help="Keep a word's N most frequent senses in a class.")]
StopWords = Annotated[str | None, typer.Option(metavar="FILE", help="A stop list, one word a line, or 'none'.")]
Rule = Annotated[
    str, typer.Option(metavar="paper|graded", help="graded adds kinds and strengths, and drops weak links.")
]
MinStrength = Annotated[
    float | None, typer.Option(metavar="S", help="Leave out graded links that are weaker, from 0 to 1.")
]


def _stop_list(stop_words: str | None) -> dict[str, Any]:
    if stop_words is None:
        return {}
    try:
        return {"stop_words": [] if stop_words == "none" else Path(stop_words).read_text("utf-8-sig").split()}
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
        typer.Option(
            "--out",
            "-o",
            help="A file, or a folder/. [default: beside INPUT, as NAME.chi3.parquet]",
        ),
    ] = None,
    rule: Rule = "paper",
    min_strength: MinStrength = None,
    chi: Chi = 3,
    jobs: Annotated[int | None, typer.Option(help="The cores to use. [default: all]")] = None,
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
    from wnenrich.formats.containers import is_saved_dataset
    from wnenrich.toolkit.files import refuse_input
    from wnenrich.writing import FileJob

    settings: dict[str, Any] = {
        "chi": chi,
        "rule": rule,
        "min_strength": min_strength,
        "relations": relations,
        "max_senses": max_senses,
        "max_distance": max_distance,
        "tag_filter": tag_filter,
        "phrases": phrases,
        "spacy": spacy,
        "wordnet": wordnet,
        **_stop_list(stop_words),
    }
    reading = {"keep": keep or (), **reading}
    if out and stop_words and not force:
        refuse_input(out, [stop_words])

    def summarise(target: Path, report: object) -> None:
        say(f"Wrote {target}\n{report}")

    if len(sources) > 1 or dask or (sources[0].is_dir() and not is_saved_dataset(sources[0])):
        options: dict[str, Any] = {"jobs": jobs, "strict": strict, "force": force, **reading}
        options["annotator"] = wnenrich.Annotator(**settings)
        with progress_bar("Annotating files") as progress:
            wnenrich.annotate_files(sources, out, dask=dask, progress=progress, written=summarise, **options)
        return
    with progress_bar("Annotating") as progress:
        written = FileJob(sources[0], out, reading, jobs, strict, force, progress).run_with_new_annotator(**settings)
    summarise(*written)


@app.command()
def explain(
    source: Annotated[str, typer.Argument(metavar="WORD")],
    target: Annotated[str, typer.Argument(metavar="OTHER_WORD")],
    rule: Rule = "paper",
    min_strength: MinStrength = None,
    chi: Chi = 3,
    relations: Relations = "default",
    max_senses: MaxSenses = None,
    stop_words: StopWords = None,
    wordnet: Index = None,
) -> None:
    """Print the best chain from one word to another, or why there is none."""
    options = {"rule": rule, "min_strength": min_strength, "relations": relations, "max_senses": max_senses}
    say(str(wnenrich.explain(source, target, chi, wordnet=wordnet, **options, **_stop_list(stop_words))))


@app.command()
def similarity(
    word: Annotated[str, typer.Argument(metavar="WORD")],
    other: Annotated[str, typer.Argument(metavar="OTHER_WORD")],
    measure: Annotated[str, typer.Option(metavar="path|wup|lch|lin", help="Each is as in NLTK.")] = "wup",
    word_class: Annotated[
        str | None, typer.Option(metavar="n|v|a|r", help="Compare the senses in this class. [default: n and v]")
    ] = None,
    wordnet: Index = None,
) -> None:
    """Print how alike two words are, at the best pair of their senses."""
    lexicon = wnenrich.WordNet(wordnet)
    score = lexicon.similarity(word, other, measure, word_class)
    if math.isnan(score):
        unknown = [each for each in (word, other) if not lexicon.synsets(each)]
        classes = f"in class {word_class}" if word_class else "as nouns or as verbs (--word-class names another class)"
        reason = f"{unknown[0]!r} is not in WordNet" if unknown else f"they have no senses to compare {classes}"
        logging.getLogger("wnenrich").warning("%r and %r have no similarity: %s.", word, other, reason)
    print(score)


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
    """Count what a file holds, and its links for each chi or, if graded, of each kind."""
    found = wnenrich.stats(file)
    if as_json:
        print(json.dumps(found))
        return
    per_word, by_kind = found.pop("links_per_word"), found.pop("links_by_kind", None)
    for name, count in found.items():
        print(f"{name:<13}{count:>12,}")
    if by_kind is None:
        print("\nchi        links per word")
        for chi, ratio in enumerate(per_word):
            print(f"{chi:<13}{ratio:>12.2f}")
    else:
        print(f"links per word{per_word[-1]:>11.2f}\n\nkind{'links':>21}")
        for kind, count in by_kind.items():
            print(f"{kind:<13}{count:>12,}")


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
