"""A sweep's table and plot: the mean and spread over seeds, and paired bootstrap intervals over questions."""

import csv
import io
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from kar_reader.experiments.sweep import Result
from wnenrich.toolkit import Array, Output, make_folder, text_with

_RESAMPLES = 2000
_KINDS = {
    "md": text_with("a sweep's table", "| Variant | "),
    "csv": text_with("a sweep's list of runs", "variant,seed,seconds,"),
    "svg": text_with("a sweep's plot", "<dc:title>Matplotlib v"),
}


class Row(NamedTuple):
    """One variant on one test set. `difference` and its 95% interval are against the first variant."""

    seeds: Array
    difference: float
    interval: tuple[float, float]


def paired_interval(differences: Array) -> tuple[float, float]:
    """The 95% percentile bootstrap interval of the mean."""
    random = np.random.default_rng(0)
    means = [random.choice(differences, len(differences)).mean() for _ in range(_RESAMPLES)]
    low, high = np.percentile(means, [2.5, 97.5])
    return float(low), float(high)


def compare(results: list[Result]) -> dict[str, dict[str, Row]]:
    """The rows of each test set, by variant."""
    table = {}
    for test in results[0].scores:
        f1: dict[str, list[Array]] = {}
        for result in results:
            f1.setdefault(result.variant, []).append(100 * np.array(result.scores[test])[:, 1])
        reference = np.mean(f1[results[0].variant], axis=0)
        gaps = {variant: np.mean(runs, axis=0) - reference for variant, runs in f1.items()}
        table[test] = {v: Row(np.mean(f1[v], axis=1), gaps[v].mean(), paired_interval(gaps[v])) for v in f1}
    return table


def _cells(row: Row, is_reference: bool) -> list[str]:
    score = f"{row.seeds.mean():.1f} ({row.seeds.min():.1f} to {row.seeds.max():.1f})"
    return [score, "" if is_reference else f"{row.difference:+.1f} [{row.interval[0]:+.1f}, {row.interval[1]:+.1f}]"]


def _escaped(text: str) -> str:
    return "".join("\\" + character if character in "\\|<>*`[]&" else character for character in " ".join(text.split()))


def comparison_files(out: Path, force: bool = False) -> dict[str, Output]:
    """results.md, results.csv and results.svg, by their endings."""
    make_folder(out)
    return {ending: Output(out / f"results.{ending}", "", kind, force=force) for ending, kind in _KINDS.items()}


def write_comparison(results: list[Result], files: dict[str, Output]) -> str:
    """Returns the table."""
    table = compare(results)
    variants = list(dict.fromkeys(result.variant for result in results))
    header = ["Variant", *(f"{_escaped(test)} {what}" for test in table for what in ("F1 (seeds' range)", "gap [95%]"))]
    lines = [header, ["---"] * len(header)]
    for v in variants:
        lines.append([_escaped(v), *(cell for rows in table.values() for cell in _cells(rows[v], v == variants[0]))])
    markdown = "".join(f"| {' | '.join(line)} |\n" for line in lines)

    runs = io.StringIO()
    writer = csv.writer(runs, lineterminator="\n")
    writer.writerow(["variant", "seed", "seconds", *(f"{test}_{name}" for test in table for name in ("em", "f1"))])
    for result in results:
        means = [f"{100 * mean:.2f}" for test in table for mean in np.mean(result.scores[test], axis=0)]
        label = "'" * result.variant.startswith(tuple("=+-@")) + result.variant  # Or a spreadsheet would run it.
        writer.writerow([label, result.seed, round(result.seconds), *means])

    figure = Figure(figsize=(2.5 + 3.2 * len(table), 1 + 0.3 * len(variants)), layout="constrained")
    for axes, (test, rows) in zip(
        figure.subplots(1, len(table), sharey=True, squeeze=False)[0], table.items(), strict=True
    ):
        for place, variant in enumerate(variants):
            seeds = rows[variant].seeds
            axes.plot([seeds.min(), seeds.max()], [-place] * 2, "|-", [seeds.mean()], [-place], "o", color="C0")
        axes.axvline(rows[variants[0]].seeds.mean(), color="0.8", zorder=0)
        axes.set_yticks(-np.arange(len(variants)), variants, parse_math=False)
        axes.set_xlabel(f"{test} F1: mean and range of seeds", parse_math=False)
    plot = io.BytesIO()
    figure.savefig(plot, format="svg", metadata={"Date": None})

    for ending, content in {"md": markdown.encode(), "csv": runs.getvalue().encode(), "svg": plot.getvalue()}.items():
        files[ending].write(content)
    return markdown
