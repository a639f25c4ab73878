"""Making an index from a WordNet database, through NLTK."""

import hashlib
import tempfile
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nltk
import numpy as np
from nltk.corpus.reader.wordnet import WordNetCorpusReader, WordNetError

from wnenrich.settings import LEMMA_RELATIONS, RELATIONS
from wnenrich.toolkit.arrays import Array
from wnenrich.toolkit.errors import InputError
from wnenrich.toolkit.files import PathLike
from wnenrich.toolkit.outputs import Output
from wnenrich.wordnet.index import CLASSES, INDEX_FILE, pack_lines, packed_index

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
            names = _FILES + ["LICENSE"] * (folder / "LICENSE").is_file()
            return {name: (folder / name).read_bytes().replace(b"\r\n", b"\n").rstrip(b"\n") for name in names}
    raise FileNotFoundError("it has no data.noun. Name the folder or zip file that holds it.")


class _Reader(WordNetCorpusReader):
    def map_wn(self, version: str = "wordnet") -> None:
        """Skip the map to NLTK's own copy of WordNet, which need not be installed."""


@contextmanager
def _reader(files: dict[str, bytes]) -> Iterator[Any]:
    """NLTK's reader on a private copy, since it refuses linked and group-writable files."""
    # Some releases have no `lexnames`, and the index has no use for its contents.
    files = files | {"lexnames": "".join(f"{i} unused 0\n" for i in range(100)).encode()}
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        for name, content in files.items():
            Path(folder, name).touch(0o600)
            Path(folder, name).write_bytes(content)
        warnings.filterwarnings("error", "No WordNet synset found")
        warnings.filterwarnings("ignore", "The multilingual functions")
        nltk.data.path.append(folder)
        try:
            yield _Reader(folder, None)
        finally:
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
    }
