"""Exporting a run, so that it answers without torch."""

import json
import logging
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from kar_reader.backends.base import Backend, Reading
from kar_reader.backends.exported import GRAPH_FILE, MANIFEST_FILE, Manifest, OnnxBackend
from kar_reader.backends.pytorch import TorchBackend
from kar_reader.card import MODEL_FILE, stored_checksum
from kar_reader.data.batch import exact_size
from kar_reader.data.collate import Collator
from kar_reader.data.examples import Examples
from kar_reader.data.lexicon import Lexicon
from kar_reader.data.pieces import TABLE_FILE, PieceVectors
from kar_reader.data.questions import Questions
from kar_reader.data.vectors import BUNDLED
from kar_reader.data.windows import reading_windows
from kar_reader.pretrained import export_folder, is_pretrained, weights_stamp
from kar_reader.reader import Reader, run_folder
from kar_reader.training.splits import labelled
from kar_reader.training.tracing import quantised, trace
from kar_reader.training.validation import Validation
from wnenrich import Error, Question, Record, SettingsError
from wnenrich.toolkit import PathLike, make_folder, write_whole

MOST_F1_LOST = 0.2
_FORMS: dict[str, Callable[[bytes], bytes]] = {"int8": quantised, "float32": bytes}
_TRACED = [
    Record("The otter eats fish, and a dog eats meat.", [Question("What does the otter eat?"), Question("A dog?")])
]
_CHECKED = [  # Other sizes than the traced, with no links at all in one row.
    Record(
        "A storm sank three ships in 1871, and the town built a light for its boats.", [Question("How many vessels?")]
    ),
    Record("Of which", [Question("Who"), Question("")]),
]
_log = logging.getLogger("kar_reader")


def export(
    run: PathLike,
    *,
    dev: PathLike | None = None,
    precision: str = "auto",
    reading: Mapping[str, Any] | None = None,
    **places: Any,
) -> dict[str, Any]:
    """Make an ONNX graph of a run, or of a Hugging Face model. Returns its precision, and the F1 of each form tried.

    dev: the questions that decide whether int8 is good enough. By default they are the run's own.
    precision: "int8" or "float32", to decide without trying.
    places: `vectors`, `spacy` and `wordnet`, as for `Reader.load`.
    """
    if precision not in ("auto", *_FORMS):
        raise SettingsError(f"precision must be auto, int8 or float32, not {precision!r}.")
    if run_folder(run) == BUNDLED:
        raise SettingsError("The bundled reader is exported already. Name a run folder or a Hugging Face model.")
    if is_pretrained(Path(run)):
        folder, checksum = export_folder(str(run)), weights_stamp(str(run))
    else:
        folder, checksum = Path(run), stored_checksum(Path(run, MODEL_FILE))
    reader = Reader.load(run, device="cpu", precision="float32", **places)
    if dev is None:
        dev, reading = reader.card.dev_set(folder, reading)
        dev = dev if dev and Path(dev).exists() else None
    examples = labelled(reader.annotating.read(dev, reading or {})) if dev and precision == "auto" else None
    exact = _checked_graph(reader)

    make_folder(folder)
    lexicon = reader.lexicon
    if isinstance(lexicon.vectors, PieceVectors):
        with write_whole(folder / TABLE_FILE) as file:
            file.write(lexicon.vectors.packed())
        lexicon = reader.card.lexicon(PieceVectors.unpacked(folder / TABLE_FILE), reader.annotating)
    scores = {}
    if examples:
        scores["torch"] = _f1(reader, examples, reader.lexicon, reader.backend)
        for precision, form in _FORMS.items():
            scores[precision] = _f1(reader, examples, lexicon, OnnxBackend(graph := form(exact), reader.card))
            if scores[precision] > scores["torch"] - MOST_F1_LOST:
                break
    else:
        if precision == "auto":
            _log.warning("With no labelled questions to try int8 on, the export is in float32. Name some with --dev.")
            precision = "float32"
        graph = _FORMS[precision](exact)

    manifest = Manifest(
        precision=precision, graph_crc=zlib.crc32(graph), checkpoint=checksum, scores=scores, card=reader.card
    )
    (folder / MANIFEST_FILE).unlink(missing_ok=True)
    for name, content in {GRAPH_FILE: graph, MANIFEST_FILE: json.dumps(msgspec.to_builtins(manifest)).encode()}.items():
        with write_whole(folder / name) as file:
            file.write(content)
    return {"precision": precision, "f1": scores}


def _checked_graph(reader: Reader) -> bytes:
    """Tracing can bake a size into the graph, so it is compared with torch on a batch of other sizes."""
    assert isinstance(reader.backend, TorchBackend)
    name, examples = reader.card.config["model"], reader.annotating.examples(_TRACED)
    windows = reading_windows(examples, reader.lexicon.inputs.window)
    batch = Collator(examples, reader.lexicon, exact_size)(windows, share_passages=True)
    checks = [Questions.of_records(records, reader.annotating) for records in (_CHECKED, _CHECKED[1:])]
    try:
        graph = trace(reader.backend.model, batch)
        backend = OnnxBackend(graph, reader.card)
        found = [Reading(questions, reader.lexicon, backend).distributions(True).tokens for questions in checks]
    except Error:
        raise
    except Exception as error:  # Neither the exporter nor ONNX Runtime has a narrower base.
        raise Error(f"This {name} cannot be exported, and answers through torch: {str(error)[:300]}") from error
    for questions, ours in zip(checks, found, strict=True):
        expected = Reading(questions, reader.lexicon, reader.backend).distributions(True).tokens
        if not np.allclose(np.exp(ours), np.exp(expected), atol=1e-3):
            raise Error(f"This {name} cannot be exported, and answers through torch: its graph gives other scores.")
    return graph


def _f1(reader: Reader, examples: Examples, lexicon: Lexicon, backend: Backend) -> float:
    card = reader.card
    validation = Validation(examples, lexicon, backend)
    return validation.scores(validation.run(card.longest_answer, card.threshold is not None), card.threshold)["f1"]
