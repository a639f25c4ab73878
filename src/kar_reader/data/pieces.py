"""Word vectors from a transformer's table of subword embeddings, and the small form of it that exports carry."""

import hashlib
import io
import re
import zipfile
from functools import lru_cache
from itertools import chain
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, deserialize, safe_open
from tokenizers import Tokenizer

from kar_reader.data.hub import model_file, revision_of
from wnenrich import InputError
from wnenrich.toolkit import Array, offsets_of

TABLE_FILE = "words.npz"
STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
_EMBEDDING_TABLE = re.compile(r"(^|\.)(word_embeddings|wte|embed_tokens|tok_embeddings|shared)\.weight$|^embeddings$")
_REMEMBERED_WORDS = 1 << 17
_NEVER_PRODUCED = re.compile(r"\[unused\d+\]")


class PieceVectors:
    """Each word is the mean of its pieces' rows. Piece i has the vector `table[rows[i]] * scales[rows[i]]`."""

    def __init__(self, tokenizer: Tokenizer, table: Array, rows: Array, scales: Array, digest: str) -> None:
        self._tokenizer, self._table, self._rows, self._scales = tokenizer, table, rows, scales
        self.size, self.digest = table.shape[1], digest
        self.revision: str | None = None
        self._pieces = lru_cache(_REMEMBERED_WORDS)(self._split)

    @classmethod
    def of_model(cls, model: str, revision: str | None = None) -> "PieceVectors":
        definition = model_file(model, "tokenizer.json", "--vectors", revision)
        revision = revision_of(model, definition)
        table = _embedding_table(model_file(model, "model.safetensors", "--vectors", revision))
        try:
            tokenizer = Tokenizer.from_file(str(definition))
        except Exception as error:  # `tokenizers` raises nothing narrower.
            raise InputError(f"{definition} is damaged ({error}). Fetch it again.") from None
        tokenizer.no_padding()
        tokenizer.no_truncation()
        digest, vocabulary = hashlib.sha256(table.data), tokenizer.get_vocab()
        digest.update("\n".join(sorted(vocabulary, key=vocabulary.__getitem__)).encode())
        vectors = cls(tokenizer, table, np.arange(len(table)), np.ones(len(table), np.float32), digest.hexdigest()[:16])
        vectors.revision = revision
        return vectors

    @classmethod
    def unpacked(cls, path: Path) -> "PieceVectors":
        try:
            with np.load(path) as arrays:
                tokenizer = Tokenizer.from_buffer(arrays["tokenizer"].tobytes())
                return cls(tokenizer, arrays["table"], arrays["rows"], arrays["scales"], str(arrays["digest"]))
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"Cannot read the word table {path} ({error}). Export the run again.") from None

    def packed(self) -> bytes:
        """In 8 bits, without the pieces that no text produces. It keeps the hash of the table that it stands for."""
        pieces = [i for piece, i in self._tokenizer.get_vocab().items() if not _NEVER_PRODUCED.fullmatch(piece)]
        kept, rows = np.unique(self._rows[pieces], return_inverse=True)
        all_rows = np.zeros(len(self._rows), np.int32)
        all_rows[pieces] = rows
        table = self._table[kept] * self._scales[kept, None]
        scales = np.maximum(np.abs(table).max(axis=1), 1e-12) / 127
        file = io.BytesIO()
        np.savez(  # Not compressed, since inflating it would take a tenth of a cold start.
            file,
            table=(table / scales[:, None]).round().astype(np.int8),
            rows=all_rows,
            scales=scales,
            digest=self.digest,
            tokenizer=np.frombuffer(self._tokenizer.to_str().encode(), np.uint8),
        )
        return file.getvalue()

    def _split(self, word: str) -> list[int]:
        # The space makes byte-level tokenizers spell a word as they would inside a sentence.
        return self._tokenizer.encode(" " + word.translate(STRAIGHT_QUOTES), add_special_tokens=False).ids

    def look_up(self, words: list[str]) -> Array:
        pieces = list(map(self._pieces, words))
        counts = np.fromiter(map(len, pieces), np.int32, len(pieces))
        rows, firsts = self._rows[np.fromiter(chain.from_iterable(pieces), np.int32)], offsets_of(counts)[:-1]
        shares = self._table.take(rows, axis=0).astype(np.float32)
        shares *= (self._scales[rows] / counts.astype(np.float32).repeat(counts))[:, None]
        means, longer = np.zeros((len(words), self.size), np.float32), np.flatnonzero(counts)
        means[longer] = shares[firsts[longer]]
        for depth in range(1, counts.max(initial=0)):  # Several times faster than `np.add.reduceat`.
            longer = longer[counts[longer] > depth]
            means[longer] += shares[firsts[longer] + depth]
        return means


def _embedding_table(weights: Path) -> Array:
    try:
        with safe_open(weights, "numpy") as file:
            name = next(filter(_EMBEDDING_TABLE.search, file.keys()))
            if file.get_slice(name).get_dtype() != "BF16":
                return file.get_tensor(name).astype(np.float32)
        stored = dict(deserialize(weights.read_bytes()))[name]  # NumPy has no bfloat16, which is half of a float32.
        return (np.frombuffer(stored["data"], "<u2").astype(np.uint32) << 16).view(np.float32).reshape(stored["shape"])
    except (SafetensorError, StopIteration):
        raise InputError(f"{weights} is damaged, or has no table of word embeddings. Fetch it again.") from None
