"""A file's columns, and the settings in its metadata. The paper's rule writes format 1, and the graded one format 2."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from wnenrich.formats.names import is_reserved
from wnenrich.links.columns import LINK_COLUMNS
from wnenrich.settings import Settings
from wnenrich.toolkit.errors import InputError, SettingsError, check_format

NEWEST_FORMAT = 2
METADATA_KEY = b"wnenrich"


def list_of(item: pa.DataType) -> pa.DataType:
    return pa.list_(pa.field("element", item))  # Parquet's name for it, so that a file reads back unchanged.


_TEXT_COLUMNS = {
    "tokens": list_of(pa.string()),
    "tags": list_of(pa.string()),
    "starts": list_of(pa.int32()),
    "ends": list_of(pa.int32()),
    "heads": list_of(pa.int32()),
    **{name: list_of(list_of(pa.from_numpy_dtype(dtype))) for name, dtype in LINK_COLUMNS.items()},
    "supersenses": list_of(pa.string()),
}
_GRADED_ONLY = ("kinds", "strengths", "supersenses")
ANSWER = pa.struct(
    [
        ("text", pa.string()),
        ("answer_start", pa.int32()),
        ("first_token", pa.int32()),
        ("last_token", pa.int32()),
    ]
)


def text_columns(settings: Settings) -> dict[str, pa.DataType]:
    """What a file has for each text, by the ends of the columns' names."""
    return {name: kind for name, kind in _TEXT_COLUMNS.items() if settings.is_graded or name not in _GRADED_ONLY}


def _checksum(values: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def kept_types(schema: pa.Schema) -> dict[str, pa.DataType]:
    """The fields of a question that were carried through from the input."""
    question = getattr(schema.field("questions").type, "value_type", None)
    fields = question if isinstance(question, pa.StructType) else ()
    return {field.name: field.type for field in fields if not is_reserved(field.name)}


def schema_with(settings: Settings, kept: Mapping[str, pa.DataType] | None = None) -> pa.Schema:
    columns = text_columns(settings).items()
    question = pa.struct(
        [
            ("id", pa.string()),
            ("source_id", pa.string()),
            ("question", pa.string()),
            *((f"question_{name}", kind) for name, kind in columns),
            ("answers", list_of(ANSWER)),
            *(kept or {}).items(),
        ]
    )
    schema = pa.schema(
        [
            ("title", pa.string()),
            ("context", pa.string()),
            *((f"context_{name}", kind) for name, kind in columns),
            ("questions", list_of(question)),
        ]
    )
    values = {"format": 2 if settings.is_graded else 1, **settings.to_dict()}
    # Parquet's page checksums do not cover the footer, where this is kept.
    return schema.with_metadata({METADATA_KEY: json.dumps(values | {"checksum": _checksum(values)})})


def settings_of(schema: pa.Schema, name: str) -> Settings:
    stored = (schema.metadata or {}).get(METADATA_KEY)
    if stored is None and "context_z" not in schema.names:
        raise InputError(f"{name} is not an annotated file. Make one with: wnenrich annotate {name}")
    if stored is None:
        raise InputError(
            f"{name} has links but has lost its settings, as happens when pandas, Polars or DuckDB saves a file. "
            f"Get them back with `wnenrich annotate {name} -o NEW.parquet` and the options that you first used."
        )
    damaged = InputError(f"The settings in {name} are damaged. Copy the file again, or annotate its source again.")
    try:
        values = json.loads(stored)
        checksum = values.pop("checksum", None)
        check_format(name, values["format"], NEWEST_FORMAT)
    except (ValueError, TypeError, KeyError, AttributeError):
        raise damaged from None
    if checksum not in (None, _checksum(values)):
        raise damaged
    del values["format"]
    try:
        return Settings.from_dict(values)
    except SettingsError as error:
        raise InputError(f"{name} is damaged, or needs a newer wnenrich. {error}") from None
