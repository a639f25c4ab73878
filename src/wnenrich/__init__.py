"""Which words of a passage and a question are connected through WordNet.

Names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wnenrich.annotator import Annotator, annotate_file
    from wnenrich.arrays import Ragged
    from wnenrich.errors import Error, InputError, LimitError, SettingsError
    from wnenrich.formats.corpus import Corpus, read_records
    from wnenrich.formats.records import Answer, Question, Record
    from wnenrich.formats.report import Report
    from wnenrich.settings import DEFAULT_RELATIONS, RELATIONS, STOP_WORDS, Settings
    from wnenrich.store.pairs import Pair, Text
    from wnenrich.store.parquet import is_annotated, read, read_batches, read_settings
    from wnenrich.store.stats import stats
    from wnenrich.wordnet.build import build_index
    from wnenrich.wordnet.lexicon import WordNet

_HOMES = {
    "annotator": "Annotator annotate_file",
    "arrays": "Ragged",
    "errors": "Error InputError LimitError SettingsError",
    "formats.corpus": "Corpus read_records",
    "formats.records": "Answer Question Record",
    "formats.report": "Report",
    "settings": "DEFAULT_RELATIONS RELATIONS STOP_WORDS Settings",
    "store.pairs": "Pair Text",
    "store.parquet": "is_annotated read read_batches read_settings",
    "store.stats": "stats",
    "wordnet.build": "build_index",
    "wordnet.lexicon": "WordNet",
}
__all__ = [
    "DEFAULT_RELATIONS",
    "RELATIONS",
    "STOP_WORDS",
    "Annotator",
    "Answer",
    "Corpus",
    "Error",
    "InputError",
    "LimitError",
    "Pair",
    "Question",
    "Ragged",
    "Record",
    "Report",
    "Settings",
    "SettingsError",
    "Text",
    "WordNet",
    "annotate_file",
    "build_index",
    "is_annotated",
    "read",
    "read_batches",
    "read_records",
    "read_settings",
    "stats",
]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names.split():
            globals()[name] = value = getattr(import_module(f"wnenrich.{module}"), name)
            return value
    raise AttributeError(f"module 'wnenrich' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
