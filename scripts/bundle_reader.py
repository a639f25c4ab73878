"""Make an exported run the bundled reader.

python scripts/bundle_reader.py RUN
"""

import json
import shutil
import sys
from pathlib import Path

import msgspec
from msgspec.structs import replace

from kar_reader.backends.exported import GRAPH_FILE, MANIFEST_FILE, read_export
from kar_reader.card import MODEL_FILE, load_checkpoint, save_checkpoint, stored_checksum
from kar_reader.data.pieces import TABLE_FILE
from kar_reader.data.vectors import BUNDLED
from kar_reader.models import stored_config
from kar_reader.training.run_folder import METRICS_FILE


def main(run: Path) -> None:
    if not (export := read_export(run)):
        sys.exit(f"Export it first: kar_reader export {run}")
    for name in (GRAPH_FILE, TABLE_FILE, METRICS_FILE):
        shutil.copyfile(run / name, BUNDLED / name)
    weights, card = load_checkpoint(run)
    # So that fine-tuning takes the bundled word table too, and the card names no path.
    config = stored_config(card.config).with_changes({"vectors": BUNDLED.name, "teacher": None}).flat()
    card = replace(card, config=config, notes={name: note for name, note in card.notes.items() if name != "dev_file"})
    save_checkpoint(BUNDLED / MODEL_FILE, weights, card)
    manifest = replace(export[0], card=card, checkpoint=stored_checksum(BUNDLED / MODEL_FILE))
    (BUNDLED / MANIFEST_FILE).write_text(json.dumps(msgspec.to_builtins(manifest)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
