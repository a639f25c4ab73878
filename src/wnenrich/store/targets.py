"""The file that a source is annotated into, and whether one that is there already may be replaced."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from wnenrich.formats.containers import split_name
from wnenrich.formats.reading import read_records
from wnenrich.settings import Settings
from wnenrich.store import seal
from wnenrich.store.folders import ANNOTATED_FILE, first_passage
from wnenrich.store.origin import Origin
from wnenrich.store.schema import settings_of
from wnenrich.toolkit.errors import Error
from wnenrich.toolkit.files import STANDARD_STREAM, PathLike
from wnenrich.toolkit.outputs import check_target, names_folder


def default_target(source: PathLike, settings: Settings) -> Path:
    """Beside the source."""
    path = Path(source)
    if path == STANDARD_STREAM:
        raise Error("Standard input has no name to give its output. Name a file with -o.")
    if path.is_dir() and path.name in ("", ".."):
        path = path.resolve()
    rule = settings.rule if settings.is_graded else f"chi{settings.chi}"
    return path.parent / f"{path.name if path.is_dir() else split_name(path)[0]}.{rule}.parquet"


def target_of(source: PathLike, out: PathLike | None, settings: Settings) -> tuple[Path, bool]:
    """The file to write, and whether the user named it."""
    if out is not None and not names_folder(out):
        return Path(out), True
    default = default_target(source, settings)
    return default if out is None else Path(out, default.name), False


def checked_target(
    source: PathLike, out: PathLike | None, settings: Settings, reading: Mapping[str, Any], force: bool
) -> Path:
    target, is_named = target_of(source, out, settings)
    if is_named or force:
        check_target(target, ANNOTATED_FILE, [source], force)
    else:
        check_default_target(source, target, settings, reading)
    return target


def check_default_target(source: PathLike, target: Path, settings: Settings, reading: Mapping[str, Any]) -> None:
    """A name that the user did not choose replaces only what the same command made."""
    check_target(target, ANNOTATED_FILE, [source])
    if not target.is_file() or not target.stat().st_size:
        return
    with pq.ParquetFile(target) as file:
        different = settings.differences(settings_of(file.schema_arrow, str(target)))
        before, now, is_own = Origin.read(file), Origin.of(source, target, reading), seal.is_own(file)
    if different:
        reason = f"was made with other settings ({', '.join(different)})"
    elif not is_own:
        reason = "has been changed by another program"
    elif before is None:
        same = first_passage(target) == next(iter(read_records(source, **reading))).context
        reason = "" if same else "was made from another source"
    elif before.source != now.source:
        reason = f"was made from another source ({before.source})"
    else:  # Naming a field that was not found, or one more to keep, only adds to what was read.
        additions = (*before.lacks, "keep")
        changed = [field for field in before.fields if field not in now.fields]
        changed += [field for field in now.fields if field not in before.fields and not field.startswith(additions)]
        reason = f"was made with other settings ({', '.join(changed)})" * bool(changed)
    if reason:
        raise Error(f"Cannot write {target}: it {reason}. Name another file with -o, or pass --force to replace it.")
