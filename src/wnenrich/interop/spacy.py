"""The spaCy component "wnenrich", which sets `token._.z`, `._.hops` and, if graded, `._.kinds`, `._.strengths`
and `._.supersense`.

spaCy imports this file whenever it loads a pipeline, so the annotator is imported only when it is needed.
"""

from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Token

import wnenrich
from wnenrich.links.columns import LINK_COLUMNS

_DEFAULTS: dict[str, Any] = {name: [] for name in LINK_COLUMNS} | {"supersense": None}


def _add_extensions() -> None:
    for name, default in _DEFAULTS.items():
        if not Token.has_extension(name):
            Token.set_extension(name, default=default)


class LinkComponent:
    """Each token gets the indices in its Doc of the tokens that it links to. A tagger's tags are used if set."""

    def __init__(self, annotator: "wnenrich.Annotator") -> None:
        self.annotator = annotator
        _add_extensions()

    def __call__(self, doc: Doc) -> Doc:
        _add_extensions()  # A spawned worker has not run `__init__`.
        kept = [token for token in doc if not token.is_space]
        text = self.annotator.annotate_tokens(
            [token.text for token in kept],
            passage_tags=[token.tag_ for token in kept] if doc.has_annotation("TAG") else None,
            passage_starts=[token.idx for token in kept],
        ).passage
        columns: dict[str, list[Any]] = {name: column.tolist() for name, column in text.links.items()}
        columns["z"] = [[kept[position].i for position in z] for z in columns["z"]]
        if text.supersenses is not None:
            columns["supersense"] = text.supersenses
        for token, *values in zip(kept, *columns.values(), strict=True):
            extensions = token._
            for name, value in zip(columns, values, strict=True):
                extensions.set(name, value)
        return doc


@Language.factory(
    "wnenrich", default_config={"chi": 3, "options": {}}, assigns=[f"token._.{name}" for name in _DEFAULTS]
)
def make_links(nlp: Language, name: str, chi: int, options: dict[str, Any]) -> LinkComponent:
    """`options` are the keywords of `Annotator`."""
    return LinkComponent(wnenrich.Annotator(chi, **options))
