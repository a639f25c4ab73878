"""A teacher's distributions over the training examples, found once and kept in the run folder."""

import hashlib
import io
import logging
import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kar_reader.data.examples import Examples
from kar_reader.data.questions import Questions, grouped
from kar_reader.data.windows import NO_ANSWER, Windows
from kar_reader.reader import Reader
from kar_reader.training.distributed import World
from kar_reader.training.run_folder import TEACHER_FILE, RunFolder
from wnenrich import InputError, Question, Record
from wnenrich.toolkit import Array, offsets_of, ranges, write_whole

_LOWEST = -100.0  # A log probability that float16 holds.
_log = logging.getLogger("kar_reader")


class SoftTargets(NamedTuple):
    """Example i has the log probabilities `tokens[:, offsets[i]:offsets[i + 1]]`, for start and end."""

    keys: Array  # A hash of each example.
    offsets: Array
    tokens: Array

    def of_windows(self, windows: Windows, width: int) -> tuple[Array, Array]:
        """(b, 2, width), and a mask of the rows that have any: those of real examples that hold their answer."""
        taught = (windows.examples < len(self.keys)) & (windows.first != NO_ANSWER)
        padded = np.zeros((len(taught), 2, width), np.float32)
        for row in np.flatnonzero(taught):
            begin, length = self.offsets[windows.examples[row]] + windows.starts[row], windows.lengths[row]
            padded[row, :, :length] = self.tokens[:, begin : begin + length]
        return padded, taught


def soft_targets(teacher: str, examples: Examples, folder: RunFolder, world: World) -> SoftTargets:
    """`teacher` is any reader, or the file in which another run has kept its teacher's pass."""
    keys, own = _keys(examples), folder.path / TEACHER_FILE
    if Path(teacher).name == TEACHER_FILE:
        return _stored(Path(teacher), keys, examples)
    if world.is_main and not (folder.has_state and own.is_file()):
        reader = Reader.load(teacher, device=None if world.device.type == "cpu" else str(world.device))
        packed = io.BytesIO()
        np.savez(packed, **SoftTargets(keys, *_pass(reader, examples))._asdict())
        with write_whole(own) as file:
            file.write(packed.getvalue())
    world.broadcast(None)
    return _stored(own, keys, examples)


def _pass(reader: Reader, examples: Examples) -> tuple[Array, Array]:
    """In our tokens: each takes the start of the teacher's token that it starts in, and likewise the end."""
    parts: list[Array] = []
    texts = zip(examples.passages, examples.asked, strict=True)
    for group in grouped(Record(examples.texts[text], [Question(q.text[:1000])]) for text, q in texts):
        found = reader.distributions(Questions.of_records(group, reader.annotating))
        for begin, end in zip(found.offsets, found.offsets[1:], strict=False):
            ours = examples.span(examples.passages[len(parts)])
            first = found.ends[begin:end].searchsorted(examples.tokens["starts"][ours], "right")
            last = found.ends[begin:end].searchsorted(examples.tokens["ends"][ours])
            theirs = np.append(found.tokens[:, begin:end], np.full((2, 1), _LOWEST), axis=1)
            parts.append(np.stack([theirs[0, first], theirs[1, last]]).clip(min=_LOWEST).astype(np.float16))
        _log.info(f"The teacher has read {len(parts):,} of {len(examples):,} questions.")
    return offsets_of([part.shape[1] for part in parts]), np.concatenate(parts, axis=1)


def _stored(path: Path, keys: Array, examples: Examples) -> SoftTargets:
    try:
        with np.load(path) as arrays:
            stored = SoftTargets(**arrays)
    except (OSError, ValueError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot read the teacher's pass in {path} ({error}). Name the teacher itself.") from None
    order = stored.keys.argsort()
    rows = order.take(stored.keys.searchsorted(keys, sorter=order), mode="clip")
    lengths = np.diff(stored.offsets)[rows]
    if (stored.keys[rows] != keys).any() or (lengths != examples.lengths(examples.passages)).any():
        raise InputError(f"{path} was made for other questions or other tokens. Name the teacher itself.")
    return SoftTargets(keys, offsets_of(lengths), stored.tokens[:, ranges(stored.offsets[rows], lengths)])


def _keys(examples: Examples) -> Array:
    pairs = zip(examples.passages, examples.asked, strict=True)
    digests = (hashlib.sha256(f"{q.text}\0{examples.texts[text]}".encode()).digest()[:8] for text, q in pairs)
    return np.frombuffer(b"".join(digests), "<i8")
