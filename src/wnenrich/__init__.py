"""Which words of a passage and a question are connected through WordNet.

Names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wnenrich.annotator import Annotator, annotate_file
    from wnenrich.arrays import Ragged
    from wnenrich.collection import annotate_files
    from wnenrich.errors import Error, InputError, LimitError, SettingsError, require
    from wnenrich.formats.corpus import Corpus, read_records
    from wnenrich.formats.records import Answer, Question, Record
    from wnenrich.formats.report import Report
    from wnenrich.interop.datasets import LinkColumns
    from wnenrich.interop.explain import Explanation, explain, explain_link
    from wnenrich.interop.graphs import edge_hops, edge_index, to_networkx
    from wnenrich.interop.subwords import subword_links, subword_matrix, subword_ranges
    from wnenrich.interop.view import view
    from wnenrich.settings import DEFAULT_RELATIONS, RELATIONS, STOP_WORDS, Settings
    from wnenrich.store.pairs import Pair, Text
    from wnenrich.store.parquet import is_annotated, read, read_batches, read_settings
    from wnenrich.store.stats import stats
    from wnenrich.wordnet.build import build_index
    from wnenrich.wordnet.lexicon import WordNet

_HOMES = {
    "annotator": "Annotator annotate_file",
    "arrays": "Ragged",
    "collection": "annotate_files",
    "errors": "Error InputError LimitError SettingsError require",
    "formats.corpus": "Corpus read_records",
    "formats.records": "Answer Question Record",
    "formats.report": "Report",
    "interop.datasets": "LinkColumns",
    "interop.explain": "Explanation explain explain_link",
    "interop.graphs": "edge_hops edge_index to_networkx",
    "interop.subwords": "subword_links subword_matrix subword_ranges",
    "interop.view": "view",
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
    "Explanation",
    "InputError",
    "LimitError",
    "LinkColumns",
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
    "annotate_files",
    "build_index",
    "edge_hops",
    "edge_index",
    "explain",
    "explain_link",
    "is_annotated",
    "read",
    "read_batches",
    "read_records",
    "read_settings",
    "require",
    "stats",
    "subword_links",
    "subword_matrix",
    "subword_ranges",
    "to_networkx",
    "view",
]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names.split():
            globals()[name] = value = getattr(import_module(f"wnenrich.{module}"), name)
            return value
    raise AttributeError(f"module 'wnenrich' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
