"""Annotating many files, on this machine or on a Dask cluster."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from wnenrich.annotator import Annotator, Progress, default_target
from wnenrich.formats.layouts import LAYOUTS, split_name
from wnenrich.formats.report import Report
from wnenrich.store.parquet import ANNOTATED_NAME
from wnenrich.toolkit.errors import Error, InputError, require
from wnenrich.toolkit.files import PathLike, files_under, remove_leftovers


def annotate_files(
    sources: PathLike | Iterable[PathLike],
    out: PathLike | None = None,
    *,
    annotator: Annotator | None = None,
    dask: str | None = None,
    progress: Progress | None = None,
    written: Callable[[Path, Report], None] | None = None,
    **options: Any,
) -> dict[Path, Report]:
    """Write one Parquet file for each file among `sources` or under its folders, into `out` or beside it.

    dask: the address of a scheduler whose workers see the same files as this machine.
    written: called as each file is finished, so that a later file's error hides nothing.
    options: those of `Annotator.annotate_file`.
    """
    annotator = annotator or Annotator()
    plan = _plan([sources] if isinstance(sources, str | os.PathLike) else sources, out, annotator.settings.chi, options)
    finished: Iterator[tuple[Path, Report]]
    if dask is None:
        finished = ((target, annotator.annotate_file(source, target, **options)) for target, source in plan.items())
    else:
        finished = _on_cluster(dask, annotator, plan, options | {"jobs": options.get("jobs") or 1})
    reports = {}
    for target, report in finished:
        reports[target] = report
        if written:
            written(target, report)
        if progress:
            progress(len(reports), len(plan))
    return {target: reports[target] for target in plan}


def _plan(sources: Iterable[PathLike], out: PathLike | None, chi: int, options: dict[str, Any]) -> dict[Path, Path]:
    """The source of each target. A folder's layout is repeated under `out`."""
    plan: dict[Path, Path] = {}
    for given in map(Path, sources):
        if not given.exists():
            raise InputError(f"Cannot read {given}: there is no such file or folder. Check the path.")
        files = [given]
        if given.is_dir():
            files = [path for path in files_under(given) if not ANNOTATED_NAME.search(path.name)]
            files = [path for path in files if options.get("layout") or split_name(path)[1] in LAYOUTS]
            if not files:
                raise InputError(f"{given} has no file that ends in {' '.join(LAYOUTS)}. For others, pass --layout.")
        for source in files:
            target = default_target(source, chi)
            if out is not None:
                target = Path(out, target.relative_to(given) if given.is_dir() else target.name)
            if not plan.setdefault(target, source).samefile(source):
                raise InputError(f"Both {plan[target]} and {source} would be written to {target}. Rename one.")
    inputs = {source.resolve() for source in plan.values()}
    for target in plan:
        if target.resolve() in inputs:
            raise InputError(f"Cannot write {target}: it is one of the inputs. Choose another folder with -o.")
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise Error(f"Cannot write {target}: {error.strerror}. For several files, -o names a folder.") from None
    return plan


def _on_cluster(
    address: str, annotator: Annotator, plan: dict[Path, Path], options: dict[str, Any]
) -> Iterator[tuple[Path, Report]]:
    distributed = require("distributed", "dask")
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise Error(f"Cannot reach a Dask scheduler at {address} ({error}). Check the address.") from None
    with client:
        # One task builds the annotator, so that each worker unpickles it once and can get it again after a failure.
        shared = client.submit(_same, annotator, pure=False)
        targets = {
            client.submit(
                Annotator.annotate_file, shared, source.absolute(), target.absolute(), pure=False, **options
            ): target
            for target, source in plan.items()
        }
        for future in distributed.as_completed(targets, loop=client.loop):
            try:
                report = future.result()
            except distributed.KilledWorker:
                raise Error(
                    f"{plan[targets[future]]} killed each worker that tried it. Give them more memory."
                ) from None
            remove_leftovers(targets[future])
            yield targets[future], report


def _same(annotator: Annotator) -> Annotator:
    return annotator
