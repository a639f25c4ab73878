"""Annotating text as a model's training data was, and checking files that are annotated already."""

import dataclasses
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import wnenrich
from kar_reader.data.examples import Examples
from kar_reader.data.repairs import read_corpus, report_reading
from wnenrich import Annotations, Annotator, Corpus, InputError, Record, Settings, WordNet
from wnenrich.toolkit import PathLike


class Annotating:
    """`places` says where the settings' spaCy pipeline and WordNet index are, if they are not built in.

    `takes_stored` is False for a model that was trained on no annotated file, so that none has its settings.
    """

    def __init__(
        self, settings: Settings, window: int, places: Mapping[str, str | None], takes_stored: bool = True
    ) -> None:
        self._takes_stored = takes_stored
        self.settings, self.places, self._window = settings, {"spacy": None, "wordnet": None, **places}, window

    @cached_property
    def annotator(self) -> Annotator:
        # No model sees a link that is longer than its window, and leaving those out keeps the time linear.
        distance = min(self.settings.max_distance or self._window, self._window)
        return Annotator.from_settings(dataclasses.replace(self.settings, max_distance=distance), **self.places)

    @cached_property
    def wordnet(self) -> WordNet:
        return WordNet.from_settings(self.settings, self.places["wordnet"])

    def examples(self, records: Corpus | list[Record]) -> Examples:
        return Examples.of(self.annotator.annotate_flat(records), self.settings.chi)

    def can_use_links(self, path: PathLike) -> bool:
        """Whether it is annotated under our rule. If it is under the other, its text is annotated again."""
        return (
            self._takes_stored
            and wnenrich.is_annotated(path)
            and wnenrich.read_settings(path).rule == self.settings.rule
        )

    def stored(self, path: PathLike) -> Iterator[Annotations]:
        """The chunks of an annotated file or folder, if its links are the ones needed."""
        found, chi = wnenrich.read_settings(path), self.settings.chi
        if found.chi < chi:
            raise InputError(
                f"{path} has links up to {found.chi} hops, but this run needs {chi}. "
                f"Annotate it again with --chi {chi}, or train with --chi {found.chi}."
            )
        if different := self.settings.differences(found if found.is_graded else dataclasses.replace(found, chi=chi)):
            raise InputError(
                f"{path} was annotated with other settings than this run's: {', '.join(different)}. "
                "Annotate both with the same options, or pass the raw file."
            )
        return wnenrich.read_flat(path)

    def read(self, path: PathLike, reading: Mapping[str, Any]) -> Examples:
        """All the labelled and unlabelled questions of any file that wnenrich reads."""
        if self.can_use_links(path):
            if not (chunks := list(self.stored(path))):
                raise InputError(f"{path} has no rows.")
            return Examples.of(chunks, self.settings.chi)
        corpus = read_corpus(path, reading)
        examples = self.examples(corpus)
        report_reading(corpus)
        return examples
