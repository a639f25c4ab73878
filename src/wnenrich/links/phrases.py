"""Links when multi-word entries count: a phrase's tokens link to each other only through their own synsets."""

import numpy as np

from wnenrich.links.linker import Linker, Links
from wnenrich.toolkit.arrays import Array, Ragged, offsets_of, owners_of, ranges
from wnenrich.wordnet.senses import TokenSenses


def link_with_phrases(linker: Linker, offsets: Array, question_offsets: Array, senses: TokenSenses) -> Links:
    in_passages = senses.phrase_starts < offsets[len(question_offsets) - 1]
    if not in_passages.any():
        return linker.link(offsets, question_offsets, senses.sets, senses.ids)
    starts, lengths = senses.phrase_starts[in_passages], senses.phrase_lengths[in_passages]
    inside = ranges(starts, lengths)
    groups = np.arange(len(senses.ids), dtype=np.int32)
    groups[inside] = starts.repeat(lengths)
    outer = linker.link(offsets, question_offsets, senses.sets, senses.ids, groups)

    # Each phrase again, as a passage of its own.
    used, ids = np.unique(np.append(0, senses.own_ids[inside]), return_inverse=True)
    sets = senses.sets.take(used)
    no_questions = np.full(len(starts) + 1, len(starts), np.int32)
    inner = linker.link(offsets_of(lengths), no_questions, sets, ids[1:].astype(np.int32))

    tokens = inside[owners_of(inner.offsets)]
    z = inner.z + groups[tokens] - offsets[offsets.searchsorted(tokens, "right") - 1]
    known = Ragged(outer.offsets, outer.z).take(tokens)
    earlier = offsets_of(known.values < z[owners_of(known.offsets)])[known.offsets]
    places = outer.offsets[tokens] + np.diff(earlier)
    return Links(
        outer.offsets + offsets_of(np.bincount(tokens, minlength=len(groups))),
        np.insert(outer.z, places, z),
        np.insert(outer.hops, places, inner.hops),
    )
