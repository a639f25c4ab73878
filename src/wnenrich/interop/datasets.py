"""Link columns for a Hugging Face data set."""

from typing import Any

import pyarrow as pa

from wnenrich.annotator import Annotator
from wnenrich.formats.records import Question, Record
from wnenrich.store.arrow import list_offsets
from wnenrich.store.schema import text_columns
from wnenrich.toolkit.arrays import owners_of
from wnenrich.toolkit.errors import InputError


class LinkColumns:
    """A function for `Dataset.map(..., batched=True)` that adds NAME_tokens, NAME_z and so on for each text column.

    question: the second text column, or None if there is only one.

    Pass it to `map` itself: it sets the columns on the batch that `datasets` gives it, and returns none.
    """

    def __init__(
        self, annotator: Annotator | None = None, passage: str = "context", question: str | None = "question"
    ) -> None:
        self.annotator, self.passage, self.question = annotator or Annotator(), passage, question

    def __call__(self, batch: Any) -> Any:
        passages = _texts(batch, self.passage)
        questions = _texts(batch, self.question) if self.question else [""] * len(passages)
        records = (Record(text, [Question(asked)]) for text, asked in zip(passages, questions, strict=True))
        names = text_columns(self.annotator.settings)
        chunks: dict[str, list[pa.Array]] = {}
        for rows in self.annotator.annotate_batches(records, jobs=1):
            owners, asked = owners_of(list_offsets(rows["questions"])), rows["questions"].flatten()
            for name in names:
                chunks.setdefault(f"{self.passage}_{name}", []).append(rows[f"context_{name}"].take(owners))
            for name in names if self.question else ():
                chunks.setdefault(f"{self.question}_{name}", []).append(asked.field(f"question_{name}"))
        columns = {name: pa.chunked_array(arrays) for name, arrays in chunks.items()}
        if not hasattr(batch, "pa_table"):
            return {name: column.to_pylist() for name, column in columns.items()}
        # `datasets` takes Arrow arrays only when they are set on its own batch; lists are many times slower.
        batch.update(columns)
        return {}


def _texts(batch: Any, column: str) -> list[str]:
    if not hasattr(batch, "keys") or hasattr(batch, "iloc"):
        raise InputError("LinkColumns takes a batch as a mapping. Call dataset.with_format(None) before map.")
    if column not in batch:
        raise InputError(f"There is no column {column!r}, only {', '.join(batch)}. Name yours in LinkColumns.")
    # Reading through the batch would make `datasets` convert the column back from Python.
    values = batch.pa_table[column].to_pylist() if hasattr(batch, "pa_table") else batch[column]
    if (isinstance(batch, dict) and isinstance(values, str)) or type(batch).__name__ == "LazyRow":
        raise InputError("LinkColumns works on batches. Pass batched=True to map.")
    if not all(value is None or isinstance(value, str) for value in values):
        raise InputError(f"The column {column!r} does not hold text.")
    return [str(value or "") for value in values]
