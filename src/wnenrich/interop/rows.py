"""A row that `LinkColumns` has added to, as texts again."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from wnenrich.links.columns import LINK_COLUMNS
from wnenrich.store.pairs import Text
from wnenrich.text.given import spelled
from wnenrich.toolkit.arrays import Ragged, offsets_of
from wnenrich.toolkit.errors import InputError


def texts_of(row: Mapping[str, Any]) -> tuple[Text, Text]:
    """The passage and the question. `LinkColumns` adds the passage's columns first."""
    names = [key.removesuffix("_z") for key in row if key.endswith("_z") and f"{key[:-2]}_hops" in row]
    if len(names) not in (1, 2):
        raise InputError(f"This row has links for {len(names)} texts. Pass a row that one `LinkColumns` has added to.")
    if names == ["question", "context"]:
        names.reverse()
    try:
        passage = _text(row, names[0])
        question = _text(row, names[1]) if names[1:] else _text({key: [] for key in row}, names[0])
    except KeyError as error:
        raise InputError(f"This row has no column {error}. Keep the columns that `LinkColumns` adds.") from None
    except (TypeError, ValueError, OverflowError):
        raise InputError("This is not one row as `LinkColumns` wrote it. Of a batch, pass a row at a time.") from None
    if any(((text.z.values < 0) | (text.z.values >= len(passage))).any() for text in (passage, question)):
        raise InputError(f"This row's links do not point into {names[0]!r}. Keep its columns in their first order.")
    return passage, question


def _text(row: Mapping[str, Any], name: str) -> Text:
    tokens = [str(token) for token in row[f"{name}_tokens"]]
    starts, ends = (np.array(_listed(row[f"{name}_{column}"]), np.int32) for column in ("starts", "ends"))
    links: dict[str, Any] = {}
    for column, dtype in LINK_COLUMNS.items():
        if f"{name}_{column}" in row:
            lists = [_listed(values) for values in row[f"{name}_{column}"]]
            values = np.array([value for values in lists for value in values], dtype)
            links[column] = Ragged(offsets_of([len(values) for values in lists]), values)
    sizes_agree = starts.shape == ends.shape == (len(tokens),) == (len(links["z"]),)
    links_align = all(c.values.ndim == 1 and np.array_equal(c.offsets, links["z"].offsets) for c in links.values())
    if not (sizes_agree and links_align):  # Kernels do not check bounds.
        raise ValueError
    text = str(row[name] or "") if name in row else spelled(tokens, starts.tolist())
    return Text(text, tokens, [], starts, ends, None, **links)


def _listed(values: Any) -> list[Any]:
    """A data set with a format gives arrays or tensors."""
    return values.tolist() if hasattr(values, "tolist") else values
