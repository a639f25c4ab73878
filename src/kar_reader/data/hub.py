"""Files of a Hugging Face model, from a folder, the local cache or the hub."""

import logging
from pathlib import Path

from wnenrich import InputError


def model_file(model: str, name: str, option: str, revision: str | None = None) -> Path:
    """`option` is the one that names the model."""
    if Path(model).is_dir():
        if not Path(model, name).is_file():
            raise InputError(f"The folder {model} has no {name}. Name a Hugging Face model's folder with {option}.")
        return Path(model, name)
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        if isinstance(cached := try_to_load_from_cache(model, name, revision=revision), str):
            return Path(cached)
    except ValueError:
        raise InputError(f"{model} is not a file or a folder here, nor a model's name. Check {option}.") from None
    logging.getLogger("kar_reader").warning("Downloading %s of %s from the Hugging Face hub, once.", name, model)
    try:
        return Path(hf_hub_download(model, name, revision=revision))
    except Exception as error:  # The hub's client raises its HTTP library's errors as well as its own.
        raise InputError(
            f"{model} is not a file here, and its {name} could not be downloaded ({type(error).__name__}). "
            f"Check the name. If you are offline, copy the model's files into a folder, and name that with {option}."
        ) from None


def revision_of(model: str, file: Path) -> str | None:
    """The commit that a file from `model_file` belongs to, after which the cache names its folder."""
    return None if Path(model).is_dir() else file.parent.name
