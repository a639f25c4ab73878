"""Finding a user's documents, and reading their text."""

import hashlib
import io
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from kar_reader.documents.blocks import Block, text_blocks
from kar_reader.documents.html import html_blocks
from wnenrich import Error, InputError, LimitError, SettingsError, require
from wnenrich.toolkit import PathLike, files_under

MAX_BYTES = 500_000_000
# By a file's ending. Those with none are such as LICENSE and README.
FORMATS = {"": "text", ".txt": "text", ".text": "text", ".md": "markup", ".markdown": "markup", ".rst": "markup"}
FORMATS |= {".html": "html", ".htm": "html", ".pdf": "pdf"}


class Document(NamedTuple):
    """`text` is the file's own, but for a PDF, whose pages it has with a form feed between them."""

    name: str
    format: str
    text: str

    def blocks(self) -> list[Block]:
        return html_blocks(self.text) if self.format == "html" else text_blocks(self.text, self.format == "markup")


class Source(NamedTuple):
    path: Path
    is_named: bool  # By the user, and not found in a folder.

    def content(self) -> bytes:
        try:
            content: bytes | None
            if str(self.path) == "-":
                content = sys.stdin.buffer.read(MAX_BYTES + 1)
            else:
                content = self.path.read_bytes() if self.path.stat().st_size <= MAX_BYTES else None
        except OSError as error:
            raise InputError(f"Cannot read {self.path}: {error.strerror}. Check the path.") from None
        if content is None or len(content) > MAX_BYTES:
            raise LimitError(f"{self.path} has over {MAX_BYTES:,} bytes, which is the limit. Split it.")
        return content


def find_sources(paths: Iterable[PathLike], ignored: PathLike | None = None) -> tuple[list[Source], list[Path]]:
    """The files to read, each once; and those in folders whose endings are not known."""
    found: dict[Path, Source] = {}
    unknown = []
    for given in map(Path, paths):
        for path in files_under(given) if given.is_dir() else [given]:
            if path is not given and ignored is not None and path.resolve() == Path(ignored).resolve():
                continue
            if path is given or path.suffix.lower() in FORMATS:
                found.setdefault(path.resolve(), Source(path, path is given))
            else:
                unknown.append(path)
    return list(found.values()), unknown


def digest_of(sources: list[Source], how_read: str) -> str:
    """Of their names and their content."""
    digest = hashlib.sha256(how_read.encode())
    for source in sources:
        try:
            content = source.content()
        except InputError:
            content = b""
        digest.update(repr((str(source.path), hashlib.sha256(content).hexdigest())).encode())
    return digest.hexdigest()


def read_documents(sources: list[Source], encoding: str) -> tuple[list[Document], list[str]]:
    """Also says why each file was skipped. One that the user named is never skipped."""
    documents, skipped = [], []
    for source in sources:
        try:
            documents.append(_read(source, encoding))
        except SettingsError:
            raise
        except Error as error:
            if source.is_named:
                raise
            skipped.append(str(error))
    return documents, skipped


def _read(source: Source, encoding: str) -> Document:
    path, content = source.path, source.content()
    kind = "markup" if str(path) == "-" else FORMATS.get(path.suffix.lower(), "text")
    if kind == "pdf":
        return Document(str(path), kind, _pdf_text(path, content))
    try:
        text = content.decode(encoding).removeprefix("\ufeff")
        if "\0" in text[:1000]:
            raise UnicodeError
    except UnicodeError:
        raise InputError(
            f"{path} is not {encoding.upper()} text. If it is text, name its encoding with --encoding."
        ) from None
    except LookupError:
        raise SettingsError(f"There is no encoding {encoding!r}. Try utf-8, cp1252 or utf-16.") from None
    return Document(str(path), kind, text)


def _pdf_text(path: Path, content: bytes) -> str:
    try:
        pypdf = require("pypdf", "documents")
    except Error as error:
        raise Error(f"{path} is a PDF. {error}") from None
    try:
        pages = [page.extract_text().replace("\f", "\n") for page in pypdf.PdfReader(io.BytesIO(content)).pages]
    except Exception as error:  # pypdf lets many kinds through from a damaged file.
        raise InputError(f"{path} is damaged or locked ({error}).") from None
    if not any(map(str.strip, pages)):
        raise InputError(f"{path} has no text. If it is a scan, run OCR on it first.")
    return "\f".join(pages).encode(errors="replace").decode()
