"""Unique question ids."""

from hashlib import blake2b

import numpy as np

from wnenrich.formats.records import Question, Record
from wnenrich.formats.report import Report, excerpt


def settle_ids(records: list[Record], report: Report) -> None:
    """Sets each question's `source_id`. One without an id gets a hash of its passage and its text."""
    for record in records:
        passage = None
        for question in record.questions:
            question.source_id = question.id if question.source_id is None else question.source_id or None
            if question.id is None:
                passage = passage or blake2b(f"{len(record.context)}:{record.context}".encode("utf-8", "replace"))
                both = passage.copy()
                both.update(question.text.encode("utf-8", "replace"))
                question.id = "q" + both.hexdigest()[:16]
                report.note("missing_id", question.id)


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
