"""Annotating one file into Parquet."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from wnenrich.formats.reading import Input
from wnenrich.formats.report import Report
from wnenrich.settings import BUILTIN
from wnenrich.toolkit.files import PathLike, write_whole
from wnenrich.toolkit.outputs import make_folder, names_folder
from wnenrich.toolkit.threads import collector_paused

if TYPE_CHECKING:
    import pyarrow as pa

    from wnenrich.annotator import Annotator
    from wnenrich.formats.corpus import Corpus

Progress = Callable[[int, int], None]

_READING_OPTIONS = ("layout", "encoding", "columns", "keep")
_ENGLISH_SHARE = 0.2  # English prose has about half of its tokens in WordNet.


class FileJob(NamedTuple):
    """The arguments of `Annotator.annotate_file`."""

    source: PathLike
    target: PathLike | None
    reading: Mapping[str, Any]
    jobs: int | None = None
    strict: bool = False
    force: bool = False
    progress: Progress | None = None

    def run(self, annotator: "Annotator") -> Report:
        with Input(self.source, **self.reading).opened(self.jobs) as read:
            return self._write(annotator, read)[1]

    def run_with_new_annotator(self, **options: Any) -> tuple[Path, Report]:
        """A helper reads a large file while this process loads numba and WordNet, which takes as long."""
        with Input(self.source, **self.reading).opened(self.jobs, ahead=True) as read:
            from wnenrich.annotator import Annotator

            return self._write(Annotator(**options), read)

    def _write(self, annotator: "Annotator", read: Callable[[], "Corpus"]) -> tuple[Path, Report]:
        from wnenrich.store.origin import Origin
        from wnenrich.store.parquet import row_group_encoder, write_row_groups
        from wnenrich.store.schema import schema_with
        from wnenrich.store.targets import checked_target

        path, report = checked_target(self.source, self.target, annotator.settings, self.reading, self.force), Report()
        with collector_paused() if annotator.settings.tokenizer == BUILTIN else nullcontext():
            corpus = read()
            if self.target is not None and names_folder(self.target):
                make_folder(self.target)
            origin = Origin.of(self.source, path, self.reading)
            origin.lacks = ["question"] * (not corpus.report.questions) + ["answer"] * (not corpus.has_answers)
            encode = row_group_encoder(schema_with(annotator.settings, corpus.kept_types), origin)
            groups = annotator.map_chunks(corpus, lambda chunk: (len(chunk.records), encode(chunk)), report, self.jobs)
            with write_whole(path) as file:
                write_row_groups(file, self._watched(groups, corpus, report))
        self._warn_of_gaps(corpus, report)
        return path, report

    def _watched(
        self, groups: Iterator[tuple[int, "pa.Buffer"]], corpus: "Corpus", report: Report
    ) -> Iterator["pa.Buffer"]:
        done = 0
        for n_passages, encoded in groups:
            if self.strict:
                report.refuse_repairs(corpus.name)
            yield encoded
            done += n_passages
            if self.progress:
                self.progress(done, len(corpus))

    def _warn_of_gaps(self, corpus: "Corpus", report: Report) -> None:
        if (gap := report.gap(corpus.name)) and not corpus.kept_types:  # Those are the labels, then.
            logging.getLogger("wnenrich").warning("%s", gap)
        if report.tokens >= 20 and report.wordnet_tokens < _ENGLISH_SHARE * report.tokens:
            logging.getLogger("wnenrich").warning(
                "Only %.1f%% of the tokens in %s have WordNet senses, so it has few links. Is it in English?",
                100 * report.wordnet_tokens / report.tokens,
                self.source,
            )


def annotate_file(source: PathLike, target: PathLike | None = None, chi: int = 3, **options: Any) -> Report:
    """`Annotator(chi, ...).annotate_file(source, target, ...)` in one call. It takes the keywords of both."""
    reading = {name: options.pop(name) for name in _READING_OPTIONS if name in options}
    own = {name: options.pop(name) for name in FileJob._field_defaults if name in options}
    return FileJob(source, target, reading, **own).run_with_new_annotator(chi=chi, **options)[1]
