"""The report's charts, as SVG images inside data URLs. An image cannot run what a text puts in it."""

import base64
import io
from typing import Any

import numpy as np
from matplotlib.figure import Figure

LENGTHS = ["0", "1", "2", "3", "4", "5", "6", "7", "8+"]
_MEASURES = {"loss": "Loss", "exact_match": "EM", "f1": "F1"}


def _chart(title: str, xlabel: str, entries: int) -> tuple[Figure, Any]:
    """Narrow enough to be read on a phone, with room for a legend of so many entries."""
    figure = Figure(figsize=(3.8, 2.8 + 0.22 * entries), layout="constrained")
    axes = figure.subplots()
    axes.set(title=title, xlabel=xlabel)
    return figure, axes


def _data_url(figure: Figure) -> str:
    for text in figure.legend(loc="outside lower center", frameon=False).get_texts():
        text.set_parse_math(False)
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def curves(histories: dict[str, list[dict[str, Any]]]) -> dict[str, str]:
    charts = {}
    for measure, title in _MEASURES.items():
        figure, axes = _chart(title, "epoch", 2 * len(histories))
        for colour, (name, history) in enumerate(histories.items()):
            for split, style in (("dev", "o-"), ("train", ".--")):
                points = [entry["epoch"] for entry in history], [entry[split][measure] for entry in history]
                axes.plot(*points, style, color=f"C{colour}", markersize=4, label=f"{split}: {name[-32:]}")
        charts[title] = _data_url(figure)
    return charts


def by_length(runs: dict[str, np.ndarray], gold_lengths: np.ndarray) -> dict[str, str]:
    """Each run has a row for each question: its answer's length, exact match and F1."""
    first = int(min(gold_lengths.min(), *(rows[:, 0].min() for rows in runs.values())) > 0)
    places, width = np.arange(first, len(LENGTHS)), 0.8 / (len(runs) + 1)

    def totals(lengths: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(np.minimum(lengths, 8).astype(int), weights, len(LENGTHS))[first:]

    charts = {}
    for title, column in {"EM": 1, "F1": 2, "Questions": None}.items():
        figure, axes = _chart(title, "words in the answer", len(runs) + 1)
        axes.set(xticks=places, xticklabels=LENGTHS[first:])
        for number, (name, rows) in enumerate(runs.items()):
            counts = totals(rows[:, 0])
            heights = counts if column is None else 100 * totals(rows[:, 0], rows[:, column]) / np.maximum(counts, 1)
            axes.bar(
                places - 0.4 + (number + 0.5) * width, heights, width, color=f"C{number}", label=f"run: {name[-32:]}"
            )
        if column is None:
            axes.bar(places + 0.4 - width / 2, totals(gold_lengths), width, color="0.6", label="gold answers")
        charts[title] = _data_url(figure)
    return charts
