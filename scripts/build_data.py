"""Regenerate the index, the tagger's weights and the stop list in src/wnenrich/data.

    python scripts/build_data.py NLTK_DATA

NLTK_DATA holds corpora/wordnet.zip, corpora/stopwords.zip (the 179-word English list) and
taggers/averaged_perceptron_tagger_eng.
"""

import json
import sys
import zipfile
from pathlib import Path

import numpy as np

from wnenrich.text.tagger import PADDING, WIDTH
from wnenrich.toolkit.files import DATA
from wnenrich.wordnet.build import build_index
from wnenrich.wordnet.index import BUNDLED, IndexFile, pack_lines

# NLTK's names for the features that depend on one string, in the kernel's column order.
KEY_FEATURES = (
    "i suffix",
    "i pref1",
    "i word",
    "i-1 word",
    "i-1 suffix",
    "i-2 word",
    "i+1 word",
    "i+1 suffix",
    "i+2 word",
)


def tagger_tables(folder: Path) -> dict[str, np.ndarray]:
    weights, fixed, tags = (
        json.loads((folder / f"{folder.name}.{part}.json").read_bytes()) for part in ("weights", "tagdict", "classes")
    )
    tags = sorted(tags)
    features = sorted(name for name, row in weights.items() if any(row.values()))
    rows = {name: row for row, name in enumerate(features, 1)}
    table = np.zeros((len(rows) + 1, WIDTH))
    for name, row in rows.items():
        for tag, weight in weights[name].items():
            table[row, tags.index(tag)] = weight * 1000
    assert np.allclose(table, table.round()) and abs(table).max() < 2**20

    keys = ["", *sorted({name.split(" ")[-1] for name in features} | set(fixed))]
    history = [*tags, *PADDING[:2]]
    pair_rows = np.zeros((len(keys), WIDTH), np.int32)
    pair_rows[:, : len(history)] = [[rows.get(f"i-1 tag+i word {tag} {key}", 0) for tag in history] for key in keys]
    history_rows = [
        [
            [rows.get(name, 0) for name in ("bias", f"i-1 tag {a}", f"i-2 tag {b}", f"i tag+i-2 tag {a} {b}")]
            for b in history
        ]
        for a in history
    ]
    places = np.flatnonzero(table)
    return {
        "tags": pack_lines(tags),
        "keys": pack_lines(keys[1:]),
        "fixed_tags": np.array([tags.index(fixed[key]) if key in fixed else -1 for key in keys], np.int8),
        "key_rows": np.array([[rows.get(f"{name} {key}", 0) for name in KEY_FEATURES] for key in keys], np.int32),
        "history_rows": np.array(history_rows, np.int32),
        "pair_places": np.flatnonzero(pair_rows).astype(np.int32),
        "pair_rows": pair_rows[pair_rows != 0],
        "weight_gaps": np.diff(places, prepend=0).astype(np.uint8),
        "weights": table.take(places).round().astype(np.int32),
    }


def main(nltk_data: Path) -> None:
    np.savez_compressed(DATA / "tagger.npz", **tagger_tables(nltk_data / "taggers/averaged_perceptron_tagger_eng"))
    stop_words = zipfile.Path(nltk_data / "corpora/stopwords.zip", "stopwords/english")
    (DATA / "stopwords.txt").write_bytes(stop_words.read_bytes())
    build_index(nltk_data / "corpora/wordnet.zip", BUNDLED)
    (DATA / "wordnet.LICENSE").write_bytes(IndexFile(BUNDLED).text("licence").encode() + b"\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
