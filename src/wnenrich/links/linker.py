"""From tagged tokens to links, by the rule that the settings name."""

import numpy as np

from wnenrich.links.columns import Links
from wnenrich.links.graded import GradedLinker
from wnenrich.links.paper import PaperLinker
from wnenrich.settings import Settings
from wnenrich.toolkit.arrays import Array, Ragged, offsets_of, owners_of, ranges
from wnenrich.wordnet.lexicon import WordNet
from wnenrich.wordnet.senses import TokenSenses


class Linker:
    def __init__(self, wordnet: WordNet, settings: Settings) -> None:
        self._rule: PaperLinker | GradedLinker
        if settings.is_graded:
            self._rule = GradedLinker(wordnet.grader(settings.relations), settings)
        else:
            edges = wordnet.edges(settings.relations)
            self._rule = PaperLinker(len(wordnet), *edges, settings.chi, settings.max_distance)

    def link(self, offsets: Array, question_offsets: Array, senses: TokenSenses) -> Links:
        """Link every token to its passage. A phrase's tokens link to each other only through their own synsets.

        Text i has the tokens `offsets[i]` to `offsets[i + 1]`. Passages come first, and passage p has the texts
        `question_offsets[p]` to `question_offsets[p + 1]`.
        """
        in_passages = senses.phrase_starts < offsets[len(question_offsets) - 1]
        if not in_passages.any():
            return self._rule.link(offsets, question_offsets, senses.sets, senses.ids)
        starts, lengths = senses.phrase_starts[in_passages], senses.phrase_lengths[in_passages]
        inside = ranges(starts, lengths)
        groups = np.arange(len(senses.ids), dtype=np.int32)
        groups[inside] = starts.repeat(lengths)
        outer = self._rule.link(offsets, question_offsets, senses.sets, senses.ids, groups)

        # Each phrase again, as a passage of its own.
        used, ids = np.unique(np.append(0, senses.own_ids[inside]), return_inverse=True)
        no_questions = np.full(len(starts) + 1, len(starts), np.int32)
        inner = self._rule.link(offsets_of(lengths), no_questions, senses.sets.take(used), ids[1:].astype(np.int32))
        tokens = inside[owners_of(inner.offsets)]
        text_starts = offsets[offsets.searchsorted(tokens, "right") - 1]
        inner.columns["z"] += groups[tokens] - text_starts
        return _inserted(outer, tokens, inner.columns)


def _inserted(links: Links, tokens: Array, added: dict[str, Array]) -> Links:
    """Give `tokens[i]` link i of the columns `added`, keeping each token's links ascending."""
    known = Ragged(links.offsets, links.columns["z"]).take(tokens)
    comes_before = known.values < added["z"][owners_of(known.offsets)]
    places = links.offsets[tokens] + np.diff(offsets_of(comes_before)[known.offsets])
    return Links(
        links.offsets + offsets_of(np.bincount(tokens, minlength=len(links.offsets) - 1)),
        {name: np.insert(column, places, added[name]) for name, column in links.columns.items()},
    )
