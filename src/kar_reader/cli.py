"""The `kar_reader` command."""

import dataclasses
import gc
import json
import os
import shlex
import sys
from inspect import signature
from pathlib import Path
from typing import Annotated, Any

import typer

import kar_reader
from kar_reader.process import tune_process
from wnenrich import SettingsError, require
from wnenrich.terminal import Force, Index, new_app, progress_bar, run, say, with_input_options

app = new_app("Train and run readers that answer questions with the help of WordNet links.")

Vectors = Annotated[
    str | None,
    typer.Option(help="A GloVe, word2vec or fastText file, a spaCy pipeline or a Hugging Face model."),
]
Spacy = Annotated[str | None, typer.Option(metavar="PIPELINE", help="The spaCy pipeline that annotates raw text.")]
Device = Annotated[
    str | None, typer.Option(help="[default: cuda where there is one, else cpu; cpu for an exported run]")
]
BatchSize = Annotated[int | None, typer.Option(help="Windows to read at a time. [default: by their length]")]
_RUN = "A run folder, or a Hugging Face question-answering model."
Run = Annotated[Path | None, typer.Option(help=f"{_RUN} [default: the bundled reader]")]
SavedIndex = Annotated[Path | None, typer.Option(metavar="FILE", help="Keep the documents' index here, for next time.")]
AlwaysAnswer = Annotated[bool, typer.Option("--always-answer", help="Never abstain.")]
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
    out: Annotated[Path, typer.Option("--out", "-o", help="The run folder to make.")],
    dev: Annotated[
        Path | None, typer.Option(help="The questions that choose the best checkpoint. [default: a tenth of TRAIN]")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(
            help="kar-small, kar, kar-narrow, kar-encoder, mpcm, bidaf-gru or bidaf-lstm. [default: kar-small]"
        ),
    ] = None,
    encoder: Annotated[
        str | None, typer.Option(help="For kar-encoder: a Hugging Face text encoder's name or folder.")
    ] = None,
    vectors: Vectors = None,
    epochs: int | None = None,
    chi: Annotated[int | None, typer.Option(help="[default: the annotated file's, else 3]")] = None,
    seed: int | None = None,
    fraction: Annotated[float | None, typer.Option(help="The share of the passages to train on.")] = None,
    minutes: Annotated[float | None, typer.Option(help="Pause after this long.")] = None,
    teacher: Annotated[
        str | None,
        typer.Option(metavar="RUN", help="Also learn from this run, or Hugging Face question-answering model."),
    ] = None,
    augment: Annotated[
        bool, typer.Option("--augment", help="Add made-up examples: unanswerable, misleading and recast.")
    ] = False,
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
    from kar_reader.settings import AUGMENTATION, read_toml

    named: dict[str, Any] = {"model": model, "vectors": vectors, "epochs": epochs, "chi": chi, "seed": seed}
    named |= {"encoder": encoder, "fraction": fraction, "minutes": minutes, "teacher": teacher}
    settings = (
        (AUGMENTATION if augment else {}) | (read_toml(config) if config else {}) | _assignments(changes, "--set")
    )
    settings |= {name: value for name, value in named.items() if value is not None}
    if reserved := settings.keys() & signature(kar_reader.train).parameters.keys():
        raise SettingsError(f"There is no setting {min(reserved)!r}. docs/training.md lists the settings.")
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
    out: Annotated[
        str, typer.Option("--out", "-o", help='The JSON to write, {"id": "answer"}: a file, a folder/ or -.')
    ],
    runs: Annotated[
        list[Path] | None,
        typer.Option("--run", help=f"{_RUN} Several are averaged. [default: the bundled reader]"),
    ] = None,
    documents: Annotated[
        list[Path] | None, typer.Option(metavar="PATH", help="Answer from this file or folder. May be repeated.")
    ] = None,
    index: SavedIndex = None,
    shortcut: Annotated[
        bool, typer.Option("--shortcut", help="Of a long passage, read only the parts that a search finds.")
    ] = False,
    details: Annotated[bool, typer.Option("--details", help="Write offsets and scores as well as texts.")] = False,
    alternatives: Alternatives = 0,
    always_answer: AlwaysAnswer = False,
    vectors: Vectors = None,
    spacy: Spacy = None,
    wordnet: Index = None,
    device: Device = None,
    batch_size: BatchSize = None,
    force: Force = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Answer every question of a file."""
    from kar_reader.predictions import predictions_json, predictions_output

    output = predictions_output(out, source, [*(runs or ()), *(documents or ())], force)
    options: dict[str, Any] = {"device": device, "vectors": vectors, "spacy": spacy, "wordnet": wordnet}
    readers = [kar_reader.Reader.load(run, batch_size=batch_size, **options) for run in runs or [None]]  # type: ignore[list-item]
    searched = kar_reader.Documents(documents, index=index, encoding=reading["encoding"]) if documents else None
    with progress_bar("Answering") as progress:
        answers = kar_reader.Ensemble(readers).predict(
            source,
            documents=searched,
            shortcut=shortcut,
            alternatives=alternatives,
            always_answer=always_answer,
            progress=progress,
            **reading,
        )
    shown = {name: dataclasses.asdict(a) if details or alternatives else a.text for name, a in answers.items()}
    output.write(predictions_json(shown))
    if output.is_file:
        say(f"Wrote {len(answers):,} answers to {output.path}")


@app.command()
@with_input_options
def evaluate(
    gold: Annotated[Path, typer.Argument(help="The questions with their answers, in any file that wnenrich reads.")],
    predictions: Annotated[Path, typer.Argument(help='What predict wrote, or any JSON like {"id": "answer"}.')],
    *,
    reading: dict[str, Any],
) -> None:
    """Print exact match and F1, by SQuAD's rules."""
    print(json.dumps(kar_reader.evaluate(gold, predictions, **reading), indent=1))


@app.command()
def ask(
    question: Annotated[str, typer.Option()],
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="[PATH]...", help="Files and folders to ask; - is standard input.")
    ] = None,
    passage: Annotated[str | None, typer.Option(help="A text to ask, in place of files.")] = None,
    index: SavedIndex = None,
    encoding: Annotated[str, typer.Option(help="The files' text encoding.")] = "utf-8",
    run: Run = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print offsets and the score as well.")] = False,
    alternatives: Alternatives = 0,
    always_answer: AlwaysAnswer = False,
    vectors: Vectors = None,
    spacy: Spacy = None,
    wordnet: Index = None,
    device: Device = None,
    batch_size: BatchSize = None,
) -> None:
    """Answer one question. An empty line means "no answer"."""
    from kar_reader.showing import show

    if (passage is None) == (not paths):
        raise SettingsError("Name the files or folders to ask, or else give a text with --passage.")
    if passage is not None and os.path.isfile(passage):  # noqa: PTH113  # pathlib raises on a long name.
        right = shlex.join(["kar_reader", "ask", passage, "--question", question])
        raise SettingsError(f"--passage takes text, and {passage} is a file. To ask that file, run: {right}")
    reader = kar_reader.Reader.load(
        run, device=device, batch_size=batch_size, vectors=vectors, spacy=spacy, wordnet=wordnet
    )
    options: dict[str, Any] = {"alternatives": alternatives, "always_answer": always_answer}
    if passage is None:
        answer: Any = reader.ask(kar_reader.Documents(paths or [], index=index, encoding=encoding), question, **options)
    else:
        answer = reader.answer(passage, question, **options)
    if as_json:
        print(json.dumps(dataclasses.asdict(answer)))
    else:
        show(answer)


@app.command()
@with_input_options
def export(
    run: Annotated[Path, typer.Argument(metavar="RUN", help=_RUN)],
    dev: Annotated[Path | None, typer.Option(help="The questions to try int8 on. [default: the run's]")] = None,
    precision: Annotated[str, typer.Option(help="int8, float32, or auto: int8 if it costs under 0.2 F1.")] = "auto",
    vectors: Vectors = None,
    spacy: Spacy = None,
    wordnet: Index = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Add an ONNX graph to a run, after which it answers without torch."""
    print(
        json.dumps(
            kar_reader.export(
                run, dev=dev, precision=precision, reading=reading, vectors=vectors, spacy=spacy, wordnet=wordnet
            )
        )
    )


@app.command()
@with_input_options
def report(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Run folders. Several overlay.")],
    out: Annotated[str, typer.Option("--out", "-o", help="The HTML page to write, a folder/, or -.")],
    dev: Annotated[Path | None, typer.Option(help="The questions to report on. [default: the first run's]")] = None,
    ids: Annotated[list[str] | None, typer.Option("--id", help="A question whose similarity matrix to show.")] = None,
    vectors: Vectors = None,
    spacy: Spacy = None,
    wordnet: Index = None,
    device: Device = None,
    force: Force = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Write a page with learning curves, scores by answer length, similarity matrices and the worst errors."""
    options = {"device": device, "vectors": vectors, "spacy": spacy, "wordnet": wordnet}
    page = require("kar_reader.experiments.report", "reader")
    written = page.report(runs, out, dev=dev, ids=ids or (), reading=reading, force=force, **options)
    if out != "-":
        say(f"Wrote {written}")


@app.command()
@with_input_options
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
    force: Force = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Train every variant with every seed, going on from where it stopped, and compare them."""
    comparison, sweeps = (require(f"kar_reader.experiments.{name}", "reader") for name in ("comparison", "sweep"))
    if "dev" in (further := _assignments(tests, "--test")):
        raise SettingsError("The name dev is that of --dev. Give this --test another.")
    files = {"dev": dev} | further
    planned, outputs = sweeps.Grid.read(grid), comparison.comparison_files(out, force)
    if results := sweeps.run_sweep(planned, data, files, out, reading, device=device, spacy=spacy, wordnet=wordnet):
        say(comparison.write_comparison(results, outputs).rstrip())


def main() -> None:
    tune_process()
    gc.set_threshold(200_000)  # Imports and answers make many objects, and next to no garbage.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")  # Or it lists each weight that an encoder leaves unused.
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    try:
        run(app, "wnenrich", "kar_reader")
    finally:
        gc.freeze()
