"""Counts over an annotated file."""

from collections import Counter
from itertools import pairwise
from typing import Any

import numpy as np

from wnenrich.store.arrow import joined_column, list_offsets, to_numpy
from wnenrich.store.parquet import Annotated, read_batches, read_settings
from wnenrich.toolkit.arrays import owners_of
from wnenrich.wordnet.grading import KINDS


def stats(path: Annotated) -> dict[str, Any]:
    """Totals, and `links_per_word` for chi = 0, 1, ...: a pair's links over its tokens, averaged over pairs.

    For a graded file the last of those counts every link, however long, and there is also `links_by_kind`.
    """
    settings = read_settings(path)
    chi, by_kind = settings.chi, np.zeros(len(KINDS), np.int64)
    totals = Counter(dict.fromkeys(("passages", "questions", "unanswerable", "unlabelled", "tokens", "links"), 0))
    ratios, n_pairs = np.zeros(chi + 1), 0
    for batch in read_batches(path):
        column = joined_column(batch, "hops")
        offsets, hops = list_offsets(column), np.minimum(to_numpy(column.flatten().flatten()), chi)
        if settings.is_graded:
            by_kind += np.bincount(to_numpy(joined_column(batch, "kinds").flatten().flatten()), minlength=len(KINDS))
        bounds = list_offsets(column.flatten())[offsets].tolist()
        # Per text: its links within each chi, then its tokens.
        within = [np.bincount(hops[a:b], minlength=chi + 1) for a, b in pairwise(bounds)]
        sums = np.column_stack([np.cumsum(within, axis=1), np.diff(offsets)])
        question_offsets = list_offsets(batch["questions"])
        passages, questions = sums[: batch.num_rows], sums[batch.num_rows :]
        unasked = passages[np.diff(question_offsets) == 0]
        pairs = np.concatenate([passages[owners_of(question_offsets)] + questions, unasked])
        pairs = pairs[pairs[:, -1] > 0]
        ratios += (pairs[:, :-1] / pairs[:, -1:]).sum(axis=0)
        n_pairs += len(pairs)
        answers = batch["questions"].flatten().field("answers")
        totals.update(
            passages=len(passages),
            questions=len(questions),
            unanswerable=int((np.diff(list_offsets(answers)) == 0).sum()) - answers.null_count,
            unlabelled=answers.null_count,
            tokens=int(offsets[-1]),
            links=len(hops),
        )
    found = {"chi": chi, **totals, "links_per_word": (ratios / max(n_pairs, 1)).tolist()}
    if settings.is_graded:
        found |= {
            "min_strength": settings.min_strength,
            "links_by_kind": dict(zip(KINDS, by_kind.tolist(), strict=True)),
        }
    return found
