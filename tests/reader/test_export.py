import json
import shutil

import pytest

import kar_reader
import toy
import wnenrich
from helpers import EXAMPLE, assert_refused, python
from kar_reader.card import load_checkpoint
from kar_reader.data.vectors import BUNDLED
from kar_reader.models import PRESETS

WITHOUT_TORCH = ["-c", "import sys; sys.modules['torch'] = sys.modules['onnx'] = None; import kar_reader.__main__"]


@pytest.mark.parametrize("model", [name for name in PRESETS if name != "kar-narrow"])
def test_each_model_gives_torchs_answers_through_onnx(model, task, encoder, spacy_pipeline, tmp_path):
    settings = toy.usable(model, task | {"encoder": encoder, "epochs": 2})
    (dev := tmp_path / "dev.json").write_bytes(task["dev"].read_bytes())
    kar_reader.train(task["train"], dev, tmp_path / "run", spacy=spacy_pipeline if model == "kar" else None, **settings)
    expected = kar_reader.Reader.load(tmp_path / "run", precision="float32").predict(EXAMPLE)
    assert kar_reader.export(tmp_path / "run")["f1"].keys() >= {"torch", "int8"}
    dev.unlink()
    assert kar_reader.export(tmp_path / "run") == {"precision": "float32", "f1": {}}
    reader = kar_reader.Reader.load(tmp_path / "run")
    assert type(reader.backend).__name__ == "OnnxBackend"
    for name, answer in reader.predict(EXAMPLE).items():
        assert (answer.text, answer.score) == (expected[name].text, pytest.approx(expected[name].score, abs=1e-4))


def test_int8_is_left_if_it_costs_too_much(run, tmp_path, monkeypatch):
    monkeypatch.setattr("kar_reader.training.export.MOST_F1_LOST", -1)
    assert kar_reader.export(shutil.copytree(run, tmp_path / "run"))["precision"] == "float32"


def test_exporting_leaves_the_programs_logging_as_it_was(tmp_path):
    script = (
        "import logging, sys, kar_reader; logging.disable(logging.INFO); "
        "kar_reader.export(sys.argv[1], precision='int8'); print(logging.root.handlers, logging.root.manager.disable)"
    )
    done = python("-c", script, shutil.copytree(BUNDLED, tmp_path / "run"))
    assert done.stdout == "[] 20\n" and "pre-processing" not in done.stderr


def test_an_export_answers_without_torch_until_its_run_changes(run, task, tmp_path):
    ours = shutil.copytree(run, tmp_path / "run")
    ask = [
        *WITHOUT_TORCH,
        "ask",
        "--passage",
        "The crow eats corn.",
        "--question",
        "What does the crow eat?",
        "--run",
        ours,
    ]
    assert_refused(python(*ask), "[reader]")
    kar_reader.export(ours)
    assert python(*ask).stdout == "corn\n"

    graph = (ours / "model.onnx").read_bytes()
    (ours / "model.onnx").write_bytes(graph[:-1] + b"\1")
    with pytest.raises(wnenrich.InputError, match="damaged"):
        kar_reader.Reader.load(ours)
    (ours / "model.onnx").write_bytes(graph)
    kar_reader.train(out=tmp_path / "other", **task | {"epochs": 1})
    shutil.copy(tmp_path / "other/model.safetensors", ours)
    assert type(kar_reader.Reader.load(ours).backend).__name__ == "TorchBackend"


def test_the_bundled_reader_needs_neither_torch_nor_the_hub(tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    assert python(*WITHOUT_TORCH, "predict", EXAMPLE, "-o", tmp_path / "out", env=offline).returncode == 0
    assert json.loads(python(*WITHOUT_TORCH, "evaluate", EXAMPLE, tmp_path / "out").stdout)["f1"] > 60
    assert_refused(python(*WITHOUT_TORCH, "train", EXAMPLE, "-o", tmp_path / "run"), "[reader]")
    tune = ["-m", "kar_reader", "train", EXAMPLE, "-o", tmp_path / "run", "--from", "bundled", "--epochs", 1]
    assert "before fine-tuning" in python(*tune, env=offline).stderr
    assert (tmp_path / "run/model.safetensors").is_file()


def test_a_hub_models_revision_is_stored_and_asked_for(tmp_path):
    from huggingface_hub import hf_hub_download

    name = PRESETS["mpcm"].architecture.vectors
    kar_reader.train(EXAMPLE, EXAMPLE, tmp_path, model="mpcm", hidden_size=4)
    revision = load_checkpoint(tmp_path)[1].revisions[name]
    assert f"snapshots/{revision}/" in hf_hub_download(name, "tokenizer.json") and len(revision) == 40
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    ask = ["-m", "kar_reader", "ask", "--passage", "a", "--question", "b", "--run", tmp_path]
    assert_refused(python(*ask, env=offline), "offline", "--vectors")
    kar_reader.export(tmp_path)
    assert python(*ask, env=offline).stdout == "a\n"
