"""Algorithm 1 of the KAR paper, written with sets."""


def distances(synsets, neighbours, chi):
    found = dict.fromkeys(synsets, 0)
    for hop in range(1, chi + 1):
        for other in [other for synset, at in found.items() if at == hop - 1 for other in neighbours(synset)]:
            found.setdefault(other, hop)
    return found


def links(subjects, passage, neighbours, chi, max_distance=None):
    """{position: hops} for each of `subjects`. Both texts are lists of sets of synsets."""
    rows = []
    for i, synsets in enumerate(subjects):
        reached, row = distances(synsets, neighbours, chi), {}
        for j, own in enumerate(passage):
            if subjects is passage and (i == j or (max_distance and abs(i - j) > max_distance)):
                continue
            if shared := own & reached.keys():
                row[j] = min(reached[synset] for synset in shared)
        rows.append(row)
    return rows


def rows_of(text):
    """The same form, from an annotated text."""
    return [dict(zip(z.tolist(), hops.tolist(), strict=True)) for z, hops in zip(text.z, text.hops, strict=True)]
