"""From a file to a corpus: in this process, or with helpers if it is large."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from wnenrich.formats.chunks import Chunk, chunks_of
from wnenrich.formats.containers import LAYOUTS, read_rows, split_name, unzipped_size
from wnenrich.formats.mapping import MAX_NESTING, Mapper
from wnenrich.formats.names import Names
from wnenrich.formats.parts import parts_of
from wnenrich.formats.report import Report
from wnenrich.formats.values import FieldError
from wnenrich.toolkit.errors import Error, InputError, LimitError
from wnenrich.toolkit.files import STANDARD_STREAM, PathLike
from wnenrich.toolkit.processes import mapped_by_helpers
from wnenrich.toolkit.threads import collector_paused, count_jobs

if TYPE_CHECKING:
    from wnenrich.formats.corpus import Corpus

# The bytes of a file that one helper reads whole. Fewer do not repay its start, and it keeps them all in memory.
_FOR_ONE_HELPER = range(16 << 20, 128 << 20)

Part = tuple[list[Chunk], Report, Mapper]


def read_records(
    source: PathLike,
    *,
    layout: str | None = None,
    encoding: str = "utf-8",
    columns: Mapping[str, str | None] | None = None,
    keep: Iterable[str] = (),
    needs_passages: bool = True,
    jobs: int | None = None,
) -> "Corpus":
    """Read any supported file, or "-" for standard input, without annotating it.

    layout: "json", "csv", "raw-tsv", "text", "xlsx", "parquet" or "arrow"; by default the file's ending decides.
    columns: the file's own names for "context", "question", "id", "title", "answer", "answer_start"
        and "answer_end".
    keep: further fields, to carry through to `Question.kept`.
    needs_passages: False lets a question come without one.
    jobs: the most processes that parse a large file of JSON Lines. By default there is one a core.
    """
    with Input(source, layout, encoding, columns, keep, needs_passages).opened(jobs) as read:
        return read()


class Input:
    """A file, with the options of `read_records`."""

    def __init__(
        self,
        source: PathLike,
        layout: str | None = None,
        encoding: str = "utf-8",
        columns: Mapping[str, str | None] | None = None,
        keep: Iterable[str] = (),
        needs_passages: bool = True,
    ) -> None:
        self._path, self._layout, self._encoding = Path(source), layout, encoding
        self._name = "standard input" if self._path == STANDARD_STREAM else str(source)
        self._unused_mapper = Mapper(Names(columns or {}, keep), needs_passages)

    @contextmanager
    def opened(self, jobs: int | None, *, ahead: bool = False) -> Iterator[Callable[[], "Corpus"]]:
        """Yields a function that returns the corpus. Any helpers start at once.

        ahead: the caller has other work to do first, so a helper is of use even for a file that cannot be cut.
        """
        jobs = count_jobs(jobs)
        parts: list[range | None] = [*self._parts()]
        if ahead and jobs > 1 and not parts and self._is_json() and unzipped_size(self._path) in _FOR_ONE_HELPER:
            parts = [None]
        if jobs == 1 or not parts:
            yield lambda: self._corpus(parts, map(self._read_part, parts))
        else:
            with mapped_by_helpers(self._read_part, parts, jobs) as read:
                yield lambda: self._corpus(parts, read)

    def _is_json(self) -> bool:
        """By its name, since one such as /dev/stdin would mean another file to a helper."""
        has_ending = LAYOUTS.get(split_name(self._path)[1]) == "json"
        return has_ending and self._layout in (None, "json") and self._path.is_file()

    def _parts(self) -> list[range]:
        can_cut = self._is_json() and self._path.suffix.lower() != ".gz" and self._encoding.lower() in ("utf-8", "utf8")
        return parts_of(self._path, self._new_mapper()) if can_cut else []

    def _new_mapper(self) -> Mapper:
        return copy.deepcopy(self._unused_mapper)

    def _corpus(self, parts: list[range | None], read: Iterable[Part]) -> "Corpus":
        """The parts do not depend on the number of jobs, and so neither do the chunks."""
        if any(parts):
            with suppress(Error):  # Only a reading from the start can name the line.
                return self._gathered(partial(_joined, read))
        return self._gathered(partial(_joined, read) if parts == [None] else self._chunks)

    def _gathered(self, chunks: Callable[[Mapper, Report], Iterable[Chunk]]) -> "Corpus":
        from wnenrich.formats.corpus import Corpus  # With NumPy, once any helpers are under way.

        mapper, report, name = self._new_mapper(), Report(), self._name
        try:
            corpus = Corpus.of_chunks(chunks(mapper, report), name, report)
            mapper.finish(report)
        except FieldError as error:
            raise InputError(f"{name}: {error}.") from None
        except LimitError as error:
            raise LimitError(f"{name}: {error}.") from None
        except RecursionError:
            raise InputError(f"{name} is nested over {MAX_NESTING} levels deep, which no known layout is.") from None
        if not len(corpus):
            raise InputError(f"{name} has no passages. Check that it is the right file, and that it is complete.")
        return corpus

    def _chunks(self, mapper: Mapper, report: Report, part: range | None = None) -> Iterator[Chunk]:
        rows = read_rows(self._path, self._layout, self._encoding, mapper.names, part)
        return chunks_of(mapper.records(rows, report), report)

    def _read_part(self, part: range | None) -> Part:
        mapper, report = self._new_mapper(), Report()
        with collector_paused():
            return list(self._chunks(mapper, report, part)), report, mapper


def _joined(parts: Iterable[Part], mapper: Mapper, report: Report) -> Iterator[Chunk]:
    for chunks, own_report, own_mapper in parts:
        report.add(own_report)
        mapper.add(own_mapper)
        yield from chunks
