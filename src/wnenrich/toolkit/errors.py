"""The errors that a user's input can cause."""

import importlib
from types import ModuleType


class Error(Exception):
    """Base of every error that wnenrich and kar_reader raise on purpose."""


class InputError(Error):
    """A file or a text cannot be read as what it should be."""


class SettingsError(Error, ValueError):
    """An option has a value that cannot be used."""


class LimitError(InputError):
    """The input is past a documented limit."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise Error(f'This needs {error.name}. Add it with: pip install "wnenrich[{extra}]"') from error


def check_format(name: object, found: int, newest: int) -> None:
    if found > newest:
        raise InputError(f"{name} has format {found}, but this release reads up to {newest}. Upgrade wnenrich.")
