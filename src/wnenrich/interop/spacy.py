"""The spaCy component "wnenrich", which sets `token._.z` and `token._.hops`.

spaCy imports this file whenever it loads a pipeline, so the annotator is imported only when it is needed.
"""

from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Token

import wnenrich


def _add_extensions() -> None:
    for name in ("z", "hops"):
        if not Token.has_extension(name):
            Token.set_extension(name, default=[])


class Links:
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
        for token, z, hops in zip(kept, text.z.tolist(), text.hops.tolist(), strict=True):
            token._.z, token._.hops = [kept[position].i for position in z], hops
        return doc


@Language.factory("wnenrich", default_config={"chi": 3, "options": {}}, assigns=["token._.z", "token._.hops"])
def make_links(nlp: Language, name: str, chi: int, options: dict[str, Any]) -> Links:
    """`options` are the keywords of `Annotator`."""
    return Links(wnenrich.Annotator(chi, **options))
