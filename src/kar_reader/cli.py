"""The `kar_reader` command."""

import dataclasses
import json
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import kar_reader
from kar_reader.process import tune_process
from wnenrich import SettingsError, require
from wnenrich.terminal import Index, new_app, progress_bar, run, with_input_options

app = new_app("Train and run readers that answer questions with the help of WordNet links.")

Vectors = Annotated[
    str | None,
    typer.Option(help="A GloVe, word2vec or fastText file, a spaCy pipeline or a Hugging Face model."),
]
Spacy = Annotated[str | None, typer.Option(metavar="PIPELINE", help="The spaCy pipeline that annotates raw text.")]
Device = Annotated[str | None, typer.Option(help="[default: cuda where there is one, else cpu]")]
Run = Annotated[Path | None, typer.Option(help="A run folder. [default: the bundled reader]")]
Alternatives = Annotated[int, typer.Option(help="How many of the next best spans to give as well.")]


def _assignments(items: list[str] | None, option: str) -> dict[str, str]:
    for item in items or ():
        if "=" not in item:
            raise SettingsError(f"{option} takes NAME=VALUE, not {item!r}.")
    return {name.strip().replace("-", "_"): value for name, value in (item.split("=", 1) for item in items or ())}


@app.command()
@with_input_options
def train(
    data: Annotated[Path, typer.Argument(metavar="TRAIN", help="An annotated file, or any that wnenrich reads.")],
    dev: Annotated[Path, typer.Option(help="The questions that choose the best checkpoint.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The run folder to make.")],
    model: Annotated[
        str | None,
        typer.Option(help="kar-small, kar, kar-encoder, mpcm, bidaf-gru or bidaf-lstm. [default: kar-small]"),
    ] = None,
    encoder: Annotated[
        str | None, typer.Option(help="For kar-encoder: a Hugging Face text encoder's name or folder.")
    ] = None,
    vectors: Vectors = None,
    epochs: int | None = None,
    chi: Annotated[int | None, typer.Option(help="[default: the annotated file's, else 3]")] = None,
    seed: int | None = None,
    fraction: Annotated[float | None, typer.Option(help="The share of the passages to train on.")] = None,
    minutes: Annotated[float | None, typer.Option(help="Stop after this long.")] = None,
    config: Annotated[Path | None, typer.Option(help="A TOML file of settings. Options override it.")] = None,
    changes: Annotated[list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Any setting.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Continue the run in --out.")] = False,
    start_from: Annotated[
        str | None, typer.Option("--from", metavar="RUN", help="Fine-tune this run, or 'bundled'.")
    ] = None,
    spacy: Spacy = None,
    wordnet: Index = None,
    device: Device = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Train a reader, and print the metrics of its best checkpoint."""
    from kar_reader.config import check_names, read_toml

    named: dict[str, Any] = {"model": model, "vectors": vectors, "epochs": epochs, "chi": chi, "seed": seed}
    named |= {"encoder": encoder, "fraction": fraction, "minutes": minutes}
    settings = (read_toml(config) if config else {}) | _assignments(changes, "--set")
    settings |= {name: value for name, value in named.items() if value is not None}
    check_names(settings)
    with progress_bar("Training") as progress:
        best = kar_reader.train(
            data,
            dev,
            out,
            resume=resume,
            start_from=start_from,
            device=device,
            spacy=spacy,
            wordnet=wordnet,
            reading=reading,
            progress=progress,
            **settings,
        )
    if os.environ.get("RANK", "0") == "0":
        print(json.dumps(best))


@app.command()
@with_input_options
def predict(
    source: Annotated[Path, typer.Argument(metavar="INPUT", help="An annotated file, or any that wnenrich reads.")],
    out: Annotated[Path, typer.Option("--out", "-o", help='The JSON file to write: {"id": "answer"}.')],
    runs: Annotated[
        list[Path] | None,
        typer.Option("--run", help="A run folder; several are averaged. [default: the bundled reader]"),
    ] = None,
    details: Annotated[bool, typer.Option("--details", help="Write offsets and scores as well as texts.")] = False,
    alternatives: Alternatives = 0,
    vectors: Vectors = None,
    spacy: Spacy = None,
    wordnet: Index = None,
    device: Device = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Answer every question of a file."""
    from wnenrich.toolkit import write_whole

    options: dict[str, Any] = {"device": device, "vectors": vectors, "spacy": spacy, "wordnet": wordnet}
    readers = [kar_reader.Reader.load(run, **options) for run in runs or ()] or [kar_reader.Reader.load(**options)]
    reader = kar_reader.Ensemble(readers)
    with write_whole(out, inputs=(source,)) as file, progress_bar("Answering") as progress:
        answers = reader.predict(source, alternatives=alternatives, progress=progress, **reading)
        shown = {name: dataclasses.asdict(a) if details or alternatives else a.text for name, a in answers.items()}
        file.write(json.dumps(shown, ensure_ascii=False, indent=1).encode())
    print(f"Wrote {len(answers):,} answers to {out}")


@app.command()
@with_input_options
def evaluate(
    gold: Annotated[Path, typer.Argument(help="The questions with their answers, in any file that wnenrich reads.")],
    predictions: Annotated[Path, typer.Argument(help='JSON: {"id": "answer"}.')],
    *,
    reading: dict[str, Any],
) -> None:
    """Print exact match and F1, by SQuAD's rules."""
    print(json.dumps(kar_reader.evaluate(gold, predictions, **reading), indent=1))


@app.command()
def ask(
    passage: Annotated[str, typer.Option()],
    question: Annotated[str, typer.Option()],
    run: Run = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print offsets and the score as well.")] = False,
    alternatives: Alternatives = 0,
    vectors: Vectors = None,
    spacy: Spacy = None,
    wordnet: Index = None,
    device: Device = None,
) -> None:
    """Answer one question. An empty line means "no answer"."""
    reader = kar_reader.Reader.load(run, device=device, vectors=vectors, spacy=spacy, wordnet=wordnet)
    answer = reader.answer(passage, question, alternatives=alternatives)
    if as_json:
        print(json.dumps(dataclasses.asdict(answer)))
    else:
        print(*(found.text for found in (answer, *answer.alternatives)), sep="\n")


@app.command()
@with_input_options
def report(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Run folders. Several overlay.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The HTML page to write.")],
    dev: Annotated[Path | None, typer.Option(help="The questions to report on. [default: the first run's]")] = None,
    ids: Annotated[list[str] | None, typer.Option("--id", help="A question whose similarity matrix to show.")] = None,
    vectors: Vectors = None,
    spacy: Spacy = None,
    wordnet: Index = None,
    device: Device = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Write a page with learning curves, scores by answer length, similarity matrices and the worst errors."""
    page = require("kar_reader.report.page", "reader")
    page.report(
        runs, out, dev=dev, ids=ids or (), reading=reading, device=device, vectors=vectors, spacy=spacy, wordnet=wordnet
    )
    print(f"Wrote {out}")


@app.command()
def sweep(
    grid: Annotated[Path, typer.Argument(help="A TOML file of seeds and settings.")],
    data: Annotated[Path, typer.Option("--train", help="The training file, annotated at the largest chi.")],
    dev: Annotated[Path, typer.Option(help="The questions that choose checkpoints, and the first test set.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder for the runs, the table and the plot.")],
    tests: Annotated[
        list[str] | None, typer.Option("--test", metavar="NAME=FILE", help="A further set, only for scoring.")
    ] = None,
    spacy: Spacy = None,
    wordnet: Index = None,
    device: Device = None,
) -> None:
    """Train every variant with every seed, going on from where it stopped, and compare them."""
    comparison, sweeps = (require(f"kar_reader.{name}", "reader") for name in ("report.comparison", "training.sweep"))
    files = {"dev": dev} | {name: path for name, path in _assignments(tests, "--test").items() if name != "dev"}
    results = sweeps.run_sweep(sweeps.Grid.read(grid), data, files, out, device=device, spacy=spacy, wordnet=wordnet)
    if results:
        print(comparison.write_comparison(results, out), end="")


def main() -> None:
    tune_process()
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")  # Or it lists each weight that an encoder leaves unused.
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    run(app, "wnenrich", "kar_reader")
