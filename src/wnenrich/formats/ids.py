"""Unique question ids."""

import numpy as np

from wnenrich.formats.records import Question
from wnenrich.formats.report import Report, excerpt


class UniqueIds:
    """Keeps the first use of each id. Later uses become `ID#2`, `ID#3` and so on.

    `seen` has the hashes of all the input's ids, in order.
    """

    def __init__(self, seen: np.ndarray, report: Report) -> None:
        self._seen = seen
        self.repeated = set(seen[1:][seen[1:] == seen[:-1]].tolist())
        self._uses: dict[str | None, int] = {}
        self._report = report

    def assign(self, question: Question) -> None:
        given = question.id
        if hash(given) not in self.repeated:
            return
        self._uses[given] = uses = self._uses.get(given, 0) + 1
        if uses > 1:
            question.id = self._unused(f"{given}#{uses}")
            if question.source_id is not None:
                self._report.note("repeated_id", f"the id {excerpt(given)} is used again")

    def _unused(self, name: str) -> str:
        while self._seen.take(self._seen.searchsorted(hash(name)), mode="clip") == hash(name):
            name += "+"
        return name
