"""Telling a Hugging Face model from a run, and where its export is kept."""

import os
import re
from pathlib import Path

_HUB_NAME = re.compile(r"\w[\w.-]*(?:/[\w.-]+)?")


def is_pretrained(run: Path) -> bool:
    """A name that is not here is the hub's, unless it leads into a folder that is, as a mistyped run's does."""
    if run.exists():
        return (run / "config.json").is_file()
    return bool(_HUB_NAME.fullmatch(run.as_posix())) and not (len(run.parts) > 1 and run.parent.is_dir())


def export_folder(model: str) -> Path:
    """Inside the model's folder or, for one on the hub, in the user's cache."""
    if Path(model).is_dir():
        return Path(model, "kar_reader")
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(cache, "wnenrich", "exports", Path(model).as_posix().replace("/", "--"))


def weights_stamp(model: str) -> str:
    """Changes when a folder's weights do. An export of a hub model stays at the revision that its card names."""
    files = [file for pattern in ("*.safetensors", "*.bin") for file in sorted(Path(model).glob(pattern))]
    return " ".join(f"{file.stat().st_size}@{int(file.stat().st_mtime)}" for file in files)
