"""Reading a file's questions, and telling the user what that repaired."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import wnenrich
from wnenrich import Corpus, InputError
from wnenrich.toolkit import PathLike


def read_corpus(path: PathLike, reading: Mapping[str, Any]) -> Corpus:
    """Any input, without the links that it may have. `reading` is for those that have none."""
    if not wnenrich.is_annotated(path):
        return wnenrich.read_records(path, **reading)
    note_unused_columns(path, reading)
    if not Path(path).is_dir():
        return wnenrich.read_records(path, layout="parquet")
    return Corpus((record for chunk in wnenrich.read_flat(path) for record in chunk.records), str(path))


def note_unused_columns(path: PathLike, reading: Mapping[str, Any]) -> None:
    if "columns" in chosen_options(reading):
        logging.getLogger("kar_reader").warning(
            f"{path} is annotated already, so the named columns do not apply to it."
        )


def chosen_options(reading: Mapping[str, Any] | None) -> dict[str, Any]:
    """Those that differ from the defaults."""
    options = dict(reading or {})
    options["columns"] = {field: name for field, name in (options.get("columns") or {}).items() if name}
    return {name: value for name, value in options.items() if value and value != "utf-8"}


def report_reading(corpus: Corpus, needs_labels: bool = True) -> None:
    """After a pass over the corpus, say what `wnenrich annotate` would of its repairs. Refuses one that is no use."""
    report = corpus.report
    gap = report.gap(corpus.name)
    if gap and (needs_labels or not report.questions):
        raise InputError(gap)
    for repair in report.repairs():
        logging.getLogger("kar_reader").warning("%s: %s", corpus.name, repair)
