"""Documents, cut into passages and indexed with BM25."""

import io
import json
import re
import threading
import unicodedata
import zipfile
from array import array
from pathlib import Path
from typing import Any, NamedTuple

import bm25s
import numpy as np
import Stemmer

from kar_reader.documents.files import Document
from kar_reader.documents.passages import Piece, passages_of
from kar_reader.documents.rendering import Rendered, plain_text
from wnenrich import STOP_WORDS, InputError
from wnenrich.toolkit import check_format

FORMAT = 1
_WORD = re.compile(r"[^\W_]+")
_STOP_WORDS = frozenset(STOP_WORDS)
_STEMMER, _STEMMER_LOCK = Stemmer.Stemmer("english", 0), threading.Lock()
_BM25 = {"k1": 0.9, "b": 0.4, "auto_compile": False}  # Anserini's, which suit passages.
_NO_ACCENTS = dict.fromkeys([*range(0x300, 0x370), 0xAD])
_COPIES = 12  # For each passage that is wanted, how many are looked at to find one that repeats no other.
_SCORES = ("data", "indices", "indptr")


class Hit(NamedTuple):
    passage: Rendered
    relevance: float  # Its BM25 score.


def _term(word: str) -> str | None:
    with _STEMMER_LOCK:
        return None if word in _STOP_WORDS else _STEMMER.stemWord(word)


def _words(text: str) -> list[str]:
    return _WORD.findall(
        (text if text.isascii() else unicodedata.normalize("NFKD", text).translate(_NO_ACCENTS)).lower()
    )


class _Vocabulary(dict[str, int]):
    """From a word to the number of its stem, counted from 1; or 0 for a stop word."""

    def __init__(self) -> None:
        self.terms = {"": 0}

    def __missing__(self, word: str) -> int:
        self[word] = number = self.terms.setdefault(_term(word) or "", len(self.terms))
        return number


class PassageIndex:
    """Passage p has the pieces `offsets[p]` to `offsets[p + 1]`, of the document `owners[p]`."""

    def __init__(self, documents: list[Document], arrays: dict[str, Any], terms: list[str]) -> None:
        self.documents, self._arrays = documents, arrays
        self._terms = {term: number for number, term in enumerate(terms)}
        self._bm25 = bm25s.BM25(**_BM25)
        self._bm25.scores = {name: arrays[name] for name in _SCORES} | {"num_docs": len(self)}
        self._bm25.nonoccurrence_array = None

    def __len__(self) -> int:
        return len(self._arrays["owners"])

    @classmethod
    def of(cls, documents: list[Document]) -> "PassageIndex":
        pieces, offsets, owners = array("q"), [0], []
        vocabulary, term_lists = _Vocabulary(), []
        for number, document in enumerate(documents):
            # A file's name is often its only title.
            name = _words(Path(document.name).stem)
            for passage in passages_of(document):
                if words := _words(" ".join(plain_text(document, piece) for piece in passage)):
                    term_lists.append(list(filter(None, map(vocabulary.__getitem__, name + words))) or [0])
                    pieces.extend(value for piece in passage for value in piece)
                    offsets.append(offsets[-1] + len(passage))
                    owners.append(number)
        scores: dict[str, Any] = dict.fromkeys(_SCORES, np.zeros(0))
        if term_lists:
            all_terms = list(range(len(vocabulary.terms)))
            scores = bm25s.BM25(**_BM25).build_index_from_ids(all_terms, term_lists, show_progress=False)
        arrays = {
            "pieces": np.array(pieces).reshape(-1, len(Piece._fields)),
            "offsets": np.array(offsets),
            "owners": np.array(owners),
        }
        return cls(documents, arrays | {name: scores[name] for name in _SCORES}, list(vocabulary.terms))

    def search(self, question: str, count: int) -> list[Hit]:
        """The `count` most relevant passages, best first, with no two the same. Some may share no word with it."""
        if not len(self):
            return []
        terms = dict.fromkeys(self._terms.get(_term(word) or "", 0) for word in _words(question))
        scores = self._bm25.get_scores_from_ids([term for term in terms if term])
        most = min(len(self), _COPIES * count)
        best = np.argpartition(-scores, most - 1)[:most] if most < len(self) else np.arange(most)
        hits: dict[str, Hit] = {}
        for number in best[np.lexsort((best, -scores[best]))]:
            passage = self._rendered(number)
            hits.setdefault(passage.text, Hit(passage, float(scores[number])))
            if len(hits) == count:
                break
        return list(hits.values())

    def _rendered(self, number: int) -> Rendered:
        own = slice(*self._arrays["offsets"][number : number + 2])
        pieces = [Piece(*row) for row in self._arrays["pieces"][own].tolist()]
        return Rendered(self.documents[self._arrays["owners"][number]], pieces)

    def packed(self, notes: dict[str, Any]) -> bytes:
        described = notes | {"format": FORMAT, "terms": list(self._terms), "documents": self.documents}
        file = io.BytesIO()
        np.savez(file, passage_index=np.frombuffer(json.dumps(described).encode(), np.uint8), **self._arrays)
        return file.getvalue()

    @classmethod
    def unpacked(cls, path: Path) -> tuple["PassageIndex", dict[str, Any]]:
        try:
            with np.load(path) as stored:
                arrays = dict(stored)
            notes = json.loads(arrays.pop("passage_index").tobytes())
            check_format(path, notes["format"], FORMAT)
            return cls([Document(*document) for document in notes["documents"]], arrays, notes["terms"]), notes
        except (
            OSError,
            ValueError,
            LookupError,
            TypeError,
            EOFError,
            NotImplementedError,
            zipfile.BadZipFile,
        ) as error:
            raise InputError(f"{path} is damaged ({error}). Remove it, and it is built again.") from None
