"""Kernels trust an index, so damage must be caught before one sees it."""

import contextlib
import random
import zipfile

import numpy as np
import pytest

import wnenrich
from helpers import EXAMPLE, ROOT, assert_refused, command

INDEX = ROOT / "tests/format2/toy.index"


def use(path):
    for rule in ("paper", "graded"):
        annotator = wnenrich.Annotator(rule=rule, wordnet=path, phrases=True)
        wnenrich.explain_link(annotator.annotate("The otters saw an animal.", "Which geese?"), 1, 4, wordnet=path)
    wordnet = annotator.wordnet
    return (
        wordnet.synonyms("goose"),
        wordnet.antonyms("goose"),
        wordnet.similarity("otter", "goose", "lin", ic=wordnet.information_content()),
    )


def test_flipped_bits_and_cuts_are_refused_or_harmless(tmp_path):
    rng, whole, expected, refused = random.Random(0), INDEX.read_bytes(), use(INDEX), 0
    for trial in range(120):
        damaged, place = bytearray(whole), rng.randrange(len(whole))
        damaged[place] ^= 1 << rng.randrange(8)
        (tmp_path / "index").write_bytes(damaged if trial % 6 else whole[:place])
        try:
            assert use(tmp_path / "index") == expected
        except wnenrich.InputError:
            refused += 1
    assert refused > 40


@pytest.mark.parametrize("name", sorted(set(np.load(INDEX)) - {"licence"}))
def test_a_missing_or_inconsistent_array_never_crashes(tmp_path, name):
    arrays = dict(np.load(INDEX))
    own = arrays.pop(name)

    def use_with(**changed):
        np.savez(tmp_path / "index.npz", **arrays, **changed)
        use(tmp_path / "index.npz")

    for changed in ({}, {name: own.astype(float)}, {name: np.array(["x"])}):
        with pytest.raises(wnenrich.InputError, match="build-index"):
            use_with(**changed)
    flat = own.ravel()
    for values in (
        flat[:0],
        flat[1:],
        flat[::-1],
        flat[None],
        flat * 0,
        flat.astype(int) - 7,
        flat.astype(int) + 10**6,
    ):
        with contextlib.suppress(wnenrich.InputError):  # Some of these are another, sound wordnet.
            use_with(**{name: values})


def test_other_files_are_refused(tmp_path):
    np.save(tmp_path / "array.npy", np.arange(3))
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as archive:
        archive.writestr("format.npy", "text")
    for path in (tmp_path / "array.npy", tmp_path / "other.zip", EXAMPLE, tmp_path):
        with pytest.raises(wnenrich.InputError, match="build-index"):
            wnenrich.WordNet(path)
    assert_refused(
        command("wnenrich", "explain", "a", "b", "--wordnet", tmp_path / "array.npy"), "not a wnenrich index"
    )
