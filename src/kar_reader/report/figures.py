"""The report's charts, as SVG images inside data URLs. An image cannot run what a text puts in it."""

import base64
import io
from typing import Any

import numpy as np
from matplotlib.figure import Figure

LENGTHS = ["0", "1", "2", "3", "4", "5", "6", "7", "8+"]
_MEASURES = {"loss": "Loss", "exact_match": "EM", "f1": "F1"}


def _data_url(figure: Figure) -> str:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def _three_panels() -> tuple[Figure, Any]:
    figure = Figure(figsize=(11, 3.4), layout="constrained")
    return figure, figure.subplots(1, 3)


def _legend(figure: Figure, axes: Any) -> None:
    for text in figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4).get_texts():
        text.set_parse_math(False)


def curves(histories: dict[str, list[dict[str, Any]]]) -> str:
    figure, panels = _three_panels()
    for axes, (measure, title) in zip(panels, _MEASURES.items(), strict=True):
        for colour, (name, history) in enumerate(histories.items()):
            for split, style in (("dev", "o-"), ("train", ".--")):
                points = [entry["epoch"] for entry in history], [entry[split][measure] for entry in history]
                axes.plot(*points, style, color=f"C{colour}", markersize=4, label=f"{split}: {name}")
        axes.set(title=title, xlabel="epoch")
    _legend(figure, panels[0])
    return _data_url(figure)


def by_length(runs: dict[str, np.ndarray], gold_lengths: np.ndarray) -> str:
    """Each run has a row for each question: its answer's length, exact match and F1."""
    figure, panels = _three_panels()
    first = int(min(gold_lengths.min(), *(rows[:, 0].min() for rows in runs.values())) > 0)
    places, width = np.arange(first, len(LENGTHS)), 0.8 / (len(runs) + 1)

    def totals(lengths: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(np.minimum(lengths, 8).astype(int), weights, len(LENGTHS))[first:]

    for number, (name, rows) in enumerate(runs.items()):
        counts = totals(rows[:, 0])
        heights = [100 * totals(rows[:, 0], rows[:, column]) / np.maximum(counts, 1) for column in (1, 2)]
        for axes, height in zip(panels, [*heights, counts], strict=True):
            axes.bar(places - 0.4 + (number + 0.5) * width, height, width, color=f"C{number}", label=f"run: {name}")
    panels[2].bar(places + 0.4 - width / 2, totals(gold_lengths), width, color="0.6", label="gold answers")
    for axes, title in zip(panels, ("EM", "F1", "Questions"), strict=True):
        axes.set(title=title, xlabel="words in the answer", xticks=places, xticklabels=LENGTHS[first:])
    _legend(figure, panels[2])
    return _data_url(figure)
