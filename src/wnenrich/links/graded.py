"""The graded rule: links among the distinct words of a batch, handed out to their tokens."""

import numpy as np

from wnenrich.links.columns import Links
from wnenrich.links.words import Words, too_many_links
from wnenrich.settings import Settings
from wnenrich.toolkit.arrays import Array, Ragged, offsets_of
from wnenrich.toolkit.jit import kernel
from wnenrich.wordnet.grader import Grader
from wnenrich.wordnet.grading import unpack_grades
from wnenrich.wordnet.search import Related


class GradedLinker:
    def __init__(self, grader: Grader, settings: Settings) -> None:
        self._grader, self._searches, self._max_distance = grader, grader.searches(settings), settings.max_distance

    def link(
        self, offsets: Array, question_offsets: Array, sets: Ragged, set_ids: Array, groups: Array | None = None
    ) -> Links:
        words = Words.among(offsets, question_offsets, set_ids, groups, self._max_distance)
        related = self._grader.relate_all(sets, self._searches)
        z, grades = np.empty(words.room(), np.int32), np.empty(words.room(), np.int32)
        counts = np.zeros(len(set_ids), np.int32)
        count = _hand_out(words, related, np.full(len(sets), -1, np.int32), counts, z, grades)
        if count < 0:
            raise too_many_links()
        return Links(offsets_of(counts), {"z": z[:count].copy(), **unpack_grades(grades[:count])})


@kernel
def _hand_out(words: Words, related: Related, places: Array, counts: Array, z: Array, grades: Array) -> int:
    """Write each word's links in turn, and its token's count. Returns their number, or -1 if they do not fit."""
    count = passage = 0
    n_passages, sets, positions = len(words.question_offsets) - 1, words.sets, words.positions
    for text in range(len(words.offsets) - 1):
        is_passage = text < n_passages
        while text >= words.question_offsets[passage + 1]:
            passage += 1
        own = text if is_passage else passage
        near, end = words.offsets[own], words.offsets[own + 1]
        near_end = near if is_passage else end
        for word in range(words.offsets[text], words.offsets[text + 1]):
            while is_passage and positions[near] < positions[word] - words.max_distance:
                near += 1
            while near_end < end and positions[near_end] <= positions[word] + words.max_distance:
                near_end += 1
            # A set is related to this word's if its place lies in this word's row of `related`.
            row, row_end = related.offsets[sets[word]], related.offsets[sets[word] + 1]
            for place in range(np.uint32(row), np.uint32(row_end)):
                places[np.uint32(related.words[place])] = place
            before = count
            for other in range(np.uint32(near), np.uint32(near_end)):
                place = places[np.uint32(sets[other])]
                if np.uint32(place - row) < np.uint32(row_end - row) and words.groups[other] != words.groups[word]:
                    if count == len(z):
                        return -1
                    z[count], grades[count] = positions[other], related.grades[place]
                    count += 1
            counts[words.tokens[word]] = count - before
    return count
