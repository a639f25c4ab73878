"""Pretrained word vectors: a text file, a spaCy pipeline, or a Hugging Face model's embedding table."""

import gzip
import hashlib
import importlib.util
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any, Protocol

import numpy as np

from kar_reader.data.pieces import STRAIGHT_QUOTES, TABLE_FILE, PieceVectors
from wnenrich import InputError, require
from wnenrich.toolkit import Array

BUNDLED = Path(__file__).parents[1] / "bundled"
_FRACTION = re.compile(rb"-?\d\.\d{3,}(e-?\d+)?|")


class Vectors(Protocol):
    size: int
    digest: str
    revision: str | None  # Of a model on the hub.

    def look_up(self, words: list[str]) -> Array:
        """(len(words), size), float32. A word without a vector gets zeros."""


def load_vectors(source: str, only: Collection[str] | None = None, revision: str | None = None) -> Vectors:
    """`only` names all the words that will be looked up, which lets a large text file load sooner."""
    if source == BUNDLED.name:
        return PieceVectors.unpacked(BUNDLED / TABLE_FILE)
    path = Path(source)
    if path.is_file() or path.parent.is_file():
        return _text_vectors(path, only)
    if (path / "meta.json").is_file() or (source.isidentifier() and importlib.util.find_spec(source)):
        return _spacy_vectors(source)
    if not path.is_dir() and path.suffix in (".txt", ".vec", ".zip", ".gz"):
        raise InputError(f"Cannot read the vectors {source}: there is no such file. Name it with --vectors.")
    return PieceVectors.of_model(source, revision)


def _spellings(word: str) -> tuple[str, ...]:
    straight = word if word.isascii() else word.translate(STRAIGHT_QUOTES)
    return straight, straight.lower()


class TableVectors:
    """One row a word. A word that is missing as written is tried in lower case."""

    def __init__(self, rows: dict[str, int], table: np.ndarray, digest: str) -> None:
        self._rows, self._table = rows, table
        self.size, self.digest = table.shape[1], digest[:16]
        self.revision: str | None = None

    def look_up(self, words: list[str]) -> Array:
        rows = np.array([next((self._rows[s] for s in _spellings(w) if s in self._rows), -1) for w in words], int)
        found = np.zeros((len(words), self.size), np.float32)
        found[rows >= 0] = self._table[rows[rows >= 0]]
        return found


def _spacy_vectors(source: str) -> TableVectors:
    spacy = require("spacy", "spacy")
    try:
        vocab = spacy.load(source, exclude=["tok2vec", "tagger", "parser", "senter", "ner", "lemmatizer"]).vocab
    except (OSError, ValueError, AttributeError) as error:
        raise InputError(f"Cannot load the spaCy pipeline {source}: {error}") from None
    if not vocab.vectors.key2row:
        raise InputError(f"The spaCy pipeline {source} has no word vectors. Use one that has, such as en_core_web_lg.")
    rows = {vocab.strings[key]: row for key, row in vocab.vectors.key2row.items()}
    return TableVectors(rows, vocab.vectors.data, hashlib.sha256(vocab.vectors.data).hexdigest())


@contextmanager
def _open_text(path: Path) -> Iterator[IO[bytes]]:
    """A plain or gzipped file, the one file in a zip archive, or `ARCHIVE.zip/MEMBER`."""
    archive_path, member = (path, None) if path.is_file() else (path.parent, path.name)
    if archive_path.suffix.lower() != ".zip":
        opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
        with opener(path, "rb") as file:
            yield file
        return
    with zipfile.ZipFile(archive_path) as archive:
        names = [name for name in archive.namelist() if name.endswith((".txt", ".vec")) and "__MACOSX" not in name]
        chosen = [name for name in names if member in (None, Path(name).name)]
        if len(chosen) != 1:
            raise InputError(
                f"{archive_path} holds {', '.join(names) or 'no .txt or .vec file'}. "
                f"Name one, as in --vectors {archive_path}/{Path(max(names, default='FILE')).name}"
            )
        with archive.open(chosen[0]) as file:
            yield file


def _text_vectors(path: Path, only: Collection[str] | None) -> TableVectors:
    wanted = None if only is None else {spelling for word in only for spelling in _spellings(word)}
    rows: dict[str, int] = {}
    digest = hashlib.sha256()
    number = 0

    def entries(file: IO[bytes]) -> Iterator[bytes]:
        nonlocal number
        size = 0
        for number, line in enumerate(file, 1):
            line = line.removeprefix(b"\xef\xbb\xbf").rstrip() if number == 1 else line.rstrip()
            if not line or (number == 1 and re.fullmatch(rb"\d+ \d+", line)):  # word2vec's and fastText's header.
                continue
            digest.update(line)
            line = line.replace(b"\t", b" ")
            size = size or line.count(b" ")
            spaces = line.count(b" ") - size  # GloVe 840B has words with spaces in them.
            if spaces < 0 or not size:
                raise ValueError(f"line {number} has too few numbers")
            *parts, numbers = line.split(b" ", spaces + 1)
            if spaces and all(map(_FRACTION.fullmatch, parts[1:])):
                raise ValueError(f"line {number} has more numbers than the first")
            word = b" ".join(parts).decode(errors="replace")
            if word not in rows and (wanted is None or word in wanted or not rows):
                rows[word] = len(rows)
                yield numbers

    try:
        with _open_text(path) as file:
            lines = entries(file)
            blocks = iter(lambda: list(islice(lines, 20_000)), [])
            table = np.concatenate([np.loadtxt(block, np.float32, comments=None, ndmin=2) for block in blocks])
        if not np.isfinite(table).all():
            raise ValueError("some numbers are not finite")
    except (ValueError, OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"Cannot read the vectors in {path}: {error if number else 'it is empty or unreadable'}. "
            "Each line should hold a word and its numbers; binary word2vec and fastText files do not."
        ) from None
    return TableVectors(rows, table, digest.hexdigest())
