"""Telling the user what reading a file repaired."""

import logging

from wnenrich import Corpus, InputError


def report_reading(corpus: Corpus, needs_labels: bool = True) -> None:
    """After a pass over the corpus, say what `wnenrich annotate` would of its repairs. Refuses one that is no use."""
    report = corpus.report
    gap = report.gap(corpus.name)
    if gap and (needs_labels or not report.questions):
        raise InputError(gap)
    for repair in report.repairs():
        logging.getLogger("kar_reader").warning("%s: %s", corpus.name, repair)
