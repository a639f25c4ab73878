"""The file that `predict` writes."""

import json
from pathlib import Path
from typing import Any

from kar_reader.metrics import answer_texts
from wnenrich import InputError
from wnenrich.toolkit import FileKind, Output, PathLike


def predictions_json(predictions: dict[str, Any]) -> bytes:
    return json.dumps(predictions, ensure_ascii=False, indent=1).encode(errors="backslashreplace")


def _is_predictions(path: Path) -> bool:
    """Any small JSON object of strings has their shape, so it must be laid out as ours are too."""
    with path.open("rb") as file:
        if (start := file.read(4)) != b'{\n "':
            return False
        content = start + file.read()
    try:
        texts = answer_texts(stored := json.loads(content), str(path))
    except (ValueError, RecursionError, InputError):
        return False
    return predictions_json(stored) == content and not {"context", "question"} <= texts.keys()


def predictions_output(target: PathLike, source: Path, others: list[Path], force: bool) -> Output:
    """`others` are the runs and the documents that are read too."""
    name = f"{Path(source.name.removesuffix('.gz')).stem.strip('-') or 'input'}.predictions.json"
    inputs = [source, *others, *(file for folder in others for file in folder.glob("*.safetensors"))]
    return Output(target, name, FileKind("a file of predictions", _is_predictions, True), inputs=inputs, force=force)
