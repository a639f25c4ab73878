"""Making an index from a WordNet database, through NLTK."""

import hashlib
import re
import tempfile
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

import networkx as nx
import nltk
import numpy as np
from nltk.corpus.reader.wordnet import WordNetCorpusReader, WordNetError

from wnenrich.settings import HYPERNYMS, LEMMA_RELATIONS, RELATIONS
from wnenrich.toolkit.arrays import Array
from wnenrich.toolkit.errors import InputError
from wnenrich.toolkit.files import PathLike
from wnenrich.toolkit.outputs import Output
from wnenrich.wordnet.index import CLASSES, INDEX_FILE, MAX_DEPTH, pack_lines, packed_index

_PARTS = ("noun", "verb", "adj", "adv")
_FILES = [name for part in _PARTS for name in (f"data.{part}", f"index.{part}", f"{part}.exc")]
_METHODS = {name: f"{name}s" for name in RELATIONS} | {"derivation": "derivationally_related_forms"}


def build_index(source: PathLike, target: PathLike, *, force: bool = False) -> None:
    """Index the database in `source`, a folder or a zip file that holds `data.noun` and its siblings."""
    output = Output(target, f"{Path(source).resolve().stem}.npz", INDEX_FILE, inputs=[source], force=force)
    try:
        files = _read_database(Path(source))
        with _reader(files) as reader:
            arrays = _arrays(reader, files)
    except (
        OSError,
        ValueError,
        LookupError,
        AssertionError,
        zipfile.BadZipFile,
        WordNetError,
        Warning,
    ) as error:
        raise InputError(f"Cannot read {source} as a WordNet database: {error}") from error
    output.write(packed_index(arrays))


def _read_database(source: Path) -> dict[str, bytes]:
    """The database's files with Unix line ends, which its byte offsets assume."""
    root: Any = source if source.is_dir() else zipfile.Path(source)
    for folder in [root, *sorted((child for child in root.iterdir() if child.is_dir()), key=str)]:
        if (folder / "data.noun").is_file():
            names = _FILES + [name for name in ("LICENSE", "cntlist.rev") if (folder / name).is_file()]
            return {name: (folder / name).read_bytes().replace(b"\r\n", b"\n").rstrip(b"\n") for name in names}
    raise FileNotFoundError("it has no data.noun. Name the folder or zip file that holds it.")


class _Reader(WordNetCorpusReader):
    def map_wn(self, version: str = "wordnet") -> None:
        """Skip the map to NLTK's own copy of WordNet, which need not be installed."""


@contextmanager
def _reader(files: dict[str, bytes]) -> Iterator[Any]:
    """NLTK's reader on a private copy, since it refuses linked and group-writable files."""
    # Some releases have no `lexnames`, so each lexicographer file goes by its number.
    files = files | {"lexnames": "".join(f"{i} {i} 0\n" for i in range(100)).encode()}
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        for name, content in files.items():
            Path(folder, name).touch(0o600)
            Path(folder, name).write_bytes(content)
        warnings.filterwarnings("error", "No WordNet synset found")
        warnings.filterwarnings("ignore", "The multilingual functions")
        nltk.data.path.append(folder)
        reader = None
        try:
            yield (reader := _Reader(folder, None))
        finally:
            for file in reader._data_file_map.values() if reader else ():  # Or Windows could not delete the folder.
                file.close()
            nltk.data.path.remove(folder)


def _key(synset: Any) -> tuple[int, int]:
    return CLASSES.index(synset.pos().replace("s", "a")), synset.offset()


def _related(synset: Any, relation: str) -> list[Any]:
    if relation in LEMMA_RELATIONS:
        return [other.synset() for lemma in synset.lemmas() for other in getattr(lemma, _METHODS[relation])()]
    return getattr(synset, _METHODS[relation])()


def _arrays(reader: Any, files: dict[str, bytes]) -> dict[str, Array]:
    synsets = sorted(reader.all_synsets(), key=_key)
    ids = {_key(synset): i for i, synset in enumerate(synsets)}
    edges = [
        sorted({(label, ids[_key(other)]) for label, name in enumerate(RELATIONS) for other in _related(synset, name)})
        for synset in synsets
    ]
    # NLTK's public look-ups all apply morphology; these two maps are the tables beneath it.
    entries, exceptions = reader._lemma_pos_offset_map, reader._exception_map
    lemmas = sorted(lemma for lemma in entries if entries[lemma])
    senses = [
        [ids[number, offset] for offset in entries[lemma].get(word_class, [])]
        for lemma in lemmas
        for number, word_class in enumerate(CLASSES)
    ]
    owners = [lemma for lemma in lemmas for _ in CLASSES]
    every_sense = [(lemma, synset) for lemma, row in zip(owners, senses, strict=True) for synset in row]
    header = [line for line in files["data.noun"].splitlines() if line.startswith(b" ")]
    digest = hashlib.sha256(b"\0".join(files[name] for name in _FILES))
    return {
        "source": pack_lines([digest.hexdigest()[:16]]),
        "licence": np.frombuffer(files.get("LICENSE", b"\n".join(header)), np.uint8),
        "relations": pack_lines(list(RELATIONS)),
        "synset_names": pack_lines([synset.name() for synset in synsets]),
        "synset_words": pack_lines([" ".join(synset.lemma_names()) for synset in synsets]),
        "edge_counts": np.array([len(row) for row in edges], "<i4"),
        "edge_relations": np.array([label for row in edges for label, _ in row], np.uint8),
        "edge_targets": np.array([other for row in edges for _, other in row], "<i4"),
        "lemmas": pack_lines(lemmas),
        "sense_counts": np.array([len(row) for row in senses], "<u2"),
        "senses": np.array([synset for row in senses for synset in row], "<i4"),
        "exceptions": pack_lines(
            [" ".join([c, form, *bases]) for c in CLASSES for form, bases in sorted(exceptions[c].items())]
        ),
        "supersenses": np.array([int(synset.lexname()) for synset in synsets], np.uint8),
        "offset_gaps": np.array(_offset_gaps(synsets), "<i4"),
        **_hierarchy_arrays(edges),
        **_sense_arrays(synsets, ids, every_sense, _tag_counts(files.get("cntlist.rev", b""))),
    }


def _offset_gaps(synsets: list[Any]) -> list[int]:
    """Each synset's offset in its data file, less that of the one before it there. Gaps compress better."""
    keys = [(-1, 0), *map(_key, synsets)]
    return [offset - before * (part == part_before) for (part_before, before), (part, offset) in pairwise(keys)]


def _hierarchy_arrays(edges: list[list[tuple[int, int]]]) -> dict[str, Array]:
    """Each synset's longest path up the hypernyms, on which a cycle counts as one synset; and how many lie below it."""
    upward = {RELATIONS.index(name) for name in HYPERNYMS}
    downward = nx.DiGraph((above, i) for i, row in enumerate(edges) for label, above in row if label in upward)
    acyclic, depths, totals = nx.condensation(downward), np.zeros(len(edges), np.uint8), np.zeros(len(edges), "<i4")
    for depth, generation in enumerate(nx.topological_generations(acyclic)):
        for synset in (synset for node in generation for synset in acyclic.nodes[node]["members"]):
            depths[synset] = min(depth, MAX_DEPTH - 1)
            totals[synset] = len(nx.descendants(downward, synset)) if downward[synset] else 0
    return {"depths": depths, "hyponym_totals": totals}


def _tag_counts(cntlist: bytes) -> dict[str, int]:
    """How often each sense key was tagged in WordNet's corpus. Some keys there have a marker, such as "(a)"."""
    rows = (line.split() for line in cntlist.decode().splitlines() if line.strip())
    return {re.sub(r"\(\w+\):", ":", row[0]): int(row[-1]) for row in rows}


def _sense_arrays(
    synsets: list[Any], ids: dict[tuple[int, int], int], senses: list[tuple[str, int]], tag_counts: dict[str, int]
) -> dict[str, Array]:
    """What holds for one word of a synset alone: its count, and its pointers to other such senses."""
    numbers = {sense: i for i, sense in enumerate(senses)}

    def number(lemma: Any) -> int | None:
        return numbers.get((lemma.name().lower(), ids[_key(lemma.synset())]))

    counts: Counter[int] = Counter()
    pointers: list[set[tuple[int, int]]] = [set() for _ in senses]
    for lemma in (lemma for synset in synsets for lemma in synset.lemmas()):
        if (own := number(lemma)) is None:
            continue
        counts[own] += tag_counts.get(lemma.key(), 0)
        for label, name in enumerate(RELATIONS) if lemma.synset()._lemma_pointers else ():  # Most have none.
            others = map(number, getattr(lemma, _METHODS[name])())
            pointers[own].update((label, other) for other in others if other is not None)
    flat = [pointer for row in pointers for pointer in sorted(row)]
    return {
        "tag_counts": np.array([counts[sense] for sense in range(len(senses))], "<i4"),
        "pointer_counts": np.array([len(row) for row in pointers], "<u2"),
        "pointer_relations": np.array([label for label, _ in flat], np.uint8),
        "pointer_targets": np.array([other for _, other in flat], "<i4"),
    }
