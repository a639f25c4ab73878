"""Annotating many files, on this machine or on a Dask cluster."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby, takewhile
from pathlib import Path
from typing import Any

from wnenrich.annotator import Annotator
from wnenrich.formats.containers import LAYOUTS, is_saved_dataset, split_name, unzipped_size
from wnenrich.formats.report import Report
from wnenrich.settings import BUILTIN, Settings
from wnenrich.store.folders import annotated_under, has_links, source_of, warn_of_doubles
from wnenrich.store.targets import check_default_target, default_target
from wnenrich.toolkit.errors import Error, InputError, require
from wnenrich.toolkit.files import STANDARD_STREAM, PathLike, files_under, name_skipped, remove_leftovers
from wnenrich.toolkit.outputs import make_folder
from wnenrich.toolkit.threads import count_jobs, ordered_map
from wnenrich.writing import Progress

_NOT_FOR_READING = ("jobs", "strict", "force")
# A smaller file cannot keep the cores busy by itself.
_SMALL_FILE_BYTES, _SMALL_FOR_SPACY = 8 << 20, 256 << 10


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
    given = [Path(source) for source in ([sources] if isinstance(sources, str | os.PathLike) else sources)]
    plan = _plan(given, out, annotator.settings, options.get("layout"))
    _prepare_targets(plan, annotator.settings, options)
    finished: Iterator[tuple[Path, Report]]
    if dask is None:
        finished = _here(annotator, plan, options)
    else:
        finished = _on_cluster(dask, annotator, plan, options | {"jobs": options.get("jobs") or 1})
    reports = {}
    for target, report in finished:
        reports[target] = report
        if written:
            written(target, report)
        if progress:
            progress(len(reports), len(plan))
    for folder in filter(Path.is_dir, given if out is None else [Path(out)]):
        if len(present := annotated_under(folder)) > len(plan):
            warn_of_doubles(present)
    return {target: reports[target] for target in plan}


def _plan(sources: list[Path], out: PathLike | None, settings: Settings, layout: str | None) -> dict[Path, Path]:
    """The source of each target. A folder's layout is repeated under `out`."""
    if STANDARD_STREAM in [*sources, Path(out or "")]:
        raise Error("With several files, neither an input nor -o can be '-'. Name files and a folder.")
    plan: dict[Path, Path] = {}
    seen: set[Path] = set()
    for given in sources:
        if not given.exists():
            raise InputError(f"Cannot read {given}: there is no such file or folder. Check the path.")
        is_folder = given.is_dir() and not is_saved_dataset(given)
        for source in _inputs_under(given, layout) if is_folder else [given]:
            if source.resolve() in seen:
                continue
            seen.add(source.resolve())
            target = default_target(source, settings)
            if out is not None:
                target = Path(out, target.relative_to(given) if is_folder else target.name)
            if plan.setdefault(target, source) != source:
                raise InputError(f"Both {plan[target]} and {source} would be written to {target}. Rename one.")
    # As when a pattern such as * takes in the last run's outputs.
    outputs = {default_target(source, settings).resolve() for source in plan.values()} | set(map(Path.resolve, plan))
    earlier = [s for s in plan.values() if has_links(s) and (s.resolve() in outputs or source_of(s) in seen)]
    name_skipped(earlier, "earlier outputs")
    return {target: source for target, source in plan.items() if source not in earlier}


def _inputs_under(folder: Path, layout: str | None) -> list[Path]:
    inputs: dict[Path, None] = {}
    unknown, earlier = [], []
    for path in files_under(folder):
        if has_links(path) or path.name.endswith(".predictions.json"):
            earlier.append(path)
        elif is_saved_dataset(path.parent):
            inputs[path.parent] = None
        elif path.name == "dataset_dict.json":  # It only lists the splits beside it.
            continue
        elif (layout or split_name(path)[1] in LAYOUTS) and not path.name.startswith("~$"):  # That is Excel's lock.
            inputs[path] = None
        else:
            unknown.append(path)
    if not inputs:
        raise InputError(
            f"{folder} has no file to annotate: none that ends in {' '.join(LAYOUTS)} and has no links yet. "
            "For other endings, pass --layout; to annotate a file again, name it."
        )
    name_skipped(unknown, "files whose names do not tell their layout")
    name_skipped(earlier, "earlier outputs")
    return list(inputs)


def _prepare_targets(plan: dict[Path, Path], settings: Settings, options: dict[str, Any]) -> None:
    """Refuse before the first file is written, if any may not be."""
    reading = {name: value for name, value in options.items() if name not in _NOT_FOR_READING}
    inputs = {source.resolve() for source in plan.values()}
    for target, source in plan.items():
        if target.resolve() in inputs:
            raise InputError(f"Cannot write {target}: it is one of the inputs. Choose another folder with -o.")
        if not options.get("force"):
            check_default_target(source, target, settings, reading)
    for folder in {target.parent for target in plan}:
        make_folder(folder)


def _here(annotator: Annotator, plan: dict[Path, Path], options: dict[str, Any]) -> Iterator[tuple[Path, Report]]:
    """Small files side by side, and large ones in turn. After an error, those that are under way are finished."""
    failures: dict[Path, Error] = {}
    jobs, uses_spacy = count_jobs(options.get("jobs")), annotator.settings.tokenizer != BUILTIN
    threads = jobs + (jobs > 1)  # One of them is usually waiting, for the GIL or for the disk.

    def is_small(target: Path) -> bool:
        most = _SMALL_FOR_SPACY if uses_spacy else _SMALL_FILE_BYTES
        return plan[target].is_file() and unzipped_size(plan[target]) < most

    def attempt(target: Path, jobs: int) -> tuple[Path, Report] | None:
        own: dict[str, Any] = options | {"jobs": jobs}
        try:
            return target, annotator.annotate_file(plan[target], target, **own)
        except Error as error:
            failures[target] = error
            return None

    for small, group in groupby(plan, is_small):
        targets = list(group)
        together = small and len(targets) > 1
        waiting = takewhile(lambda _: not failures, targets)
        work = partial(attempt, jobs=1 if together and not uses_spacy else jobs)  # All files share spaCy's helpers.
        yield from filter(None, ordered_map(work, waiting, threads if together else 1))
    if failures:
        raise next(failures[target] for target in plan if target in failures)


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
