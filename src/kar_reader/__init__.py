"""Readers that answer questions with the help of wnenrich's links.

Names load on first use, so that scoring needs no torch.
"""

from typing import TYPE_CHECKING, Any

from wnenrich import require

if TYPE_CHECKING:
    from kar_reader.answering import Answer
    from kar_reader.metrics import evaluate
    from kar_reader.reader import Ensemble, Reader
    from kar_reader.training.launch import train

__all__ = ["Answer", "Ensemble", "Reader", "evaluate", "train"]

_HOMES = {
    "Answer": "answering",
    "Ensemble": "reader",
    "Reader": "reader",
    "evaluate": "metrics",
    "train": "training.launch",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kar_reader' has no attribute {name!r}")
    return getattr(require(f"kar_reader.{_HOMES[name]}", "reader"), name)
