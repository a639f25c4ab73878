"""Unique question ids."""

from array import array
from collections.abc import Iterable

import numpy as np

from wnenrich.formats.records import Question
from wnenrich.formats.report import Report, excerpt


class GivenIds:
    """The ids that an input gives, as hashes: a set of the strings would outgrow everything else in memory."""

    def __init__(self) -> None:
        self._hashes = array("q")

    def add(self, questions: Iterable[Question]) -> None:
        self._hashes.extend([hash(question.id) for question in questions if question.id is not None])

    def sorted(self) -> np.ndarray:
        return np.sort(np.frombuffer(self._hashes, np.int64))


class IdMaker:
    """Keeps the first use of each id. Later uses become `ID#2`, `ID#3`; the n-th question, if it has none, `qN`."""

    def __init__(self, given: np.ndarray, report: Report) -> None:
        self._given = given
        self._repeated = set(given[1:][given[1:] == given[:-1]].tolist())
        self._uses: dict[str, int] = {}
        self._report = report
        self._seen = 0

    def assign(self, question: Question) -> None:
        self._seen += 1
        given = question.id
        question.source_id = given if question.source_id is None else question.source_id or None
        if given is None:
            question.id = self._unused(f"q{self._seen}")
            self._report.note("missing_id", question.id)
        elif hash(given) in self._repeated:
            self._uses[given] = uses = self._uses.get(given, 0) + 1
            if uses > 1:
                question.id = self._unused(f"{given}#{uses}")
                self._report.note("repeated_id", f"the id {excerpt(given)} is used again")

    def _unused(self, name: str) -> str:
        while len(self._given) and self._given.take(self._given.searchsorted(hash(name)), mode="clip") == hash(name):
            name += "+"
        return name
