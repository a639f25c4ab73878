import json
import socket
from pathlib import Path

import pytest
import torch

import kar_reader
import toy
from helpers import command, folder_from, python
from kar_reader.backends.hardware import choose_device, seed_device
from kar_reader.models import PRESETS
from kar_reader.training.run_folder import RunFolder


def test_every_model_trains_resumes_and_answers_on_a_pretend_gpu(task, encoder, spacy_pipeline, tmp_path):
    data = toy.write_task(tmp_path / "data.json", 4, 0)
    settings = task | {"encoder": str(encoder), "epochs": 2, "precision": "auto"}
    models = {model: toy.usable(model, settings) for model in PRESETS}
    for model in ("kar", "kar-narrow"):
        models[model]["dependency_embedding"] = True
    script = Path(__file__).with_name("on_pretend_gpu.py")
    environment = {"PYTHONPATH": str(folder_from("WNENRICH_TEST_TOOLS")), "HF_HUB_OFFLINE": "1"}
    result = python(script, tmp_path, data, data, spacy_pipeline, json.dumps(models), env=environment)
    assert result.returncode == 0, result.stderr
    found = json.loads(result.stdout)
    assert [name for name in found["seen"] if name.startswith("recurrent")] == ["recurrent input torch.float32"]
    for model, scores in found["scores"].items():
        assert RunFolder(tmp_path / model).load_state()[2].step == 2
        on_cpu = kar_reader.Reader.load(tmp_path / model, precision="float32").predict(data)
        assert scores == pytest.approx({name: answer.score for name, answer in on_cpu.items()}, abs=1e-4)


def test_under_torchrun_cuda_is_each_processes_own_gpu(monkeypatch):
    monkeypatch.setenv("LOCAL_RANK", "3")
    monkeypatch.setattr(torch, "empty", lambda size, device: type("Tensor", (), {"device": torch.device(device)}))
    assert [str(choose_device(name)) for name in ("cuda", "cuda:1", "cpu")] == ["cuda:3", "cuda:1", "cpu"]


def test_a_gpu_other_than_the_first_is_seeded(monkeypatch):
    seeds = []
    monkeypatch.setattr(torch.cuda, "manual_seed_all", seeds.append)
    seed_device(torch.device("cuda:1"), 7)
    assert seeds == [7]


def test_one_processes_error_stops_the_others(task, run):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launch = ["--nproc-per-node", 2, "--master-addr", "127.0.0.1", "--master-port", port, "-m", "kar_reader"]
    train = ["train", task["train"], "--out", run]  # Only the main process finds the folder in use.
    result = command("torch.distributed.run", *launch, *train, env={"GLOO_SOCKET_IFNAME": "lo"})
    assert result.returncode != 0 and "in use already" in result.stderr
