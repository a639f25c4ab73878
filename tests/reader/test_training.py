import json
import socket
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from hypothesis import given, strategies as st
from torch.testing import assert_close

import kar_reader
import toy
import wnenrich
from helpers import EXAMPLE, assert_refused, command
from kar_reader.card import load_checkpoint
from kar_reader.training import losses, schedule
from kar_reader.training.abstaining import best_threshold
from kar_reader.training.run_folder import RunFolder, TrainingState


def state_of(run):
    return load_checkpoint(run / "state.safetensors")[0]


def dev_answers(run):
    return json.loads((run / "dev-predictions.json").read_text())


def arguments(task, out, **changes):
    settings = {name: value for name, value in (task | changes).items() if name not in ("train", "dev")}
    toml = out.with_suffix(".toml")
    toml.write_text("".join(f"{name} = {json.dumps(value)}\n" for name, value in settings.items()))
    return ["train", task["train"], "--dev", task["dev"], "--out", out, "--config", toml]


def test_it_learns_and_its_metrics_match_its_predictions(run, task):
    history = RunFolder(run).load_metrics()
    assert [entry["epoch"] for entry in history] == list(range(1, 9))
    assert history[-1]["train"]["loss"] < history[0]["train"]["loss"] / 4
    predictions = {name: answer.text for name, answer in kar_reader.Reader.load(run).predict(task["dev"]).items()}
    assert kar_reader.evaluate(task["dev"], predictions)["f1"] == max(entry["dev"]["f1"] for entry in history) > 95


def test_the_full_size_kar_overfits(tmp_path, spacy_pipeline):
    vectors = str(toy.write_vectors(tmp_path / "vectors.txt", 300))
    data = toy.write_task(tmp_path / "data.json", 2, 0)
    best = kar_reader.train(
        data, data, tmp_path / "run", model="kar", vectors=vectors, spacy=spacy_pipeline, epochs=40, evaluate_every=40
    )
    assert best["dev"]["exact_match"] == 100
    weights, card = load_checkpoint(tmp_path / "run")
    assert weights["memory.ahead.weight_ih_l0"].shape == (4 * 300, 8 * 300)
    assert card.settings["tokenizer"].startswith("spacy:en_core_web_sm:")


def test_a_killed_run_resumes_to_the_same_weights(tmp_path, task):
    options = arguments(task, tmp_path / "run", epochs=20, save_every=3)
    process = subprocess.Popen([sys.executable, "-m", "kar_reader", *map(str, options)], stderr=subprocess.DEVNULL)
    while process.poll() is None and not (tmp_path / "run/metrics.jsonl").exists():
        time.sleep(0.01)
    time.sleep(0.1)
    process.kill()
    process.wait()
    assert 0 < RunFolder(tmp_path / "run").load_state()[2].step < 100
    assert command("kar_reader", *options, "--resume").returncode == 0
    assert command("kar_reader", *arguments(task, tmp_path / "unbroken", epochs=20)).returncode == 0
    assert_close(state_of(tmp_path / "run"), state_of(tmp_path / "unbroken"), rtol=0, atol=0)


def test_a_time_budget_stops_a_run_that_can_go_on(tmp_path, task, run, caplog):
    assert kar_reader.train(out=tmp_path, **task, minutes=1e-9)["step"] == 1
    assert "after 0.20 of 8 epochs, before the schedule's end" in caplog.text
    assert kar_reader.train(task["train"], task["dev"], tmp_path, resume=True)["step"] == 1
    assert len((tmp_path / "metrics.jsonl").read_text().splitlines()) == 1
    kar_reader.train(task["train"], task["dev"], tmp_path, resume=True, minutes=60)
    assert_close(state_of(tmp_path), state_of(run), rtol=0, atol=0)


def test_a_pause_uses_up_no_patience():
    history = [{"step": step, "dev": {"f1": f1}} for step, f1 in [(5, 60), (7, 50), (8, 70), (10, 55)]]
    assert TrainingState("", history=history).since_best_at(5) == 1


def test_a_run_that_has_moved_keeps_its_held_out_questions(tmp_path, task):
    kar_reader.train(out=tmp_path / "run", **task | {"dev": None, "epochs": 1})
    assert "torch" in kar_reader.export((tmp_path / "run").rename(tmp_path / "moved"))["f1"]


def test_two_processes_train_as_one(tmp_path, task):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    # An epoch's last batch has one row, which leaves the second process without any.
    size = sum(len(record.questions) for record in wnenrich.read_records(task["train"])) - 1
    changes = {"dropout": 0.0, "epochs": 2, "batch_size": size, "optimizer": "adam", "learning_rate": 1e-3}
    launch = ["--nproc-per-node", 2, "--master-addr", "127.0.0.1", "--master-port", port, "-m", "kar_reader"]
    result = command(
        "torch.distributed.run",
        *launch,
        *arguments(task, tmp_path / "two", **changes),
        env={"GLOO_SOCKET_IFNAME": "lo"},
    )
    assert json.loads(result.stdout)["step"] in (2, 4), result.stderr
    assert result.stderr.count("Training on") == 1
    kar_reader.train(out=tmp_path / "one", **task | changes)
    assert_close(state_of(tmp_path / "two"), state_of(tmp_path / "one"), rtol=1e-3, atol=1e-4)


def test_nan_stops_the_run_and_leaves_the_last_good_checkpoint(tmp_path, task, monkeypatch):
    real, factors = losses.span_loss, iter([1.0] * 7 + [float("nan")])
    monkeypatch.setattr(losses, "span_loss", lambda *inputs: real(*inputs) * next(factors))
    with pytest.raises(wnenrich.Error, match=r"NaN.*step 8"):
        kar_reader.train(out=tmp_path, **task)
    assert all(np.isfinite(values).all() for values in state_of(tmp_path).values())
    assert kar_reader.Reader.load(tmp_path).answer("The crow eats corn.", "What?").text


def test_early_stopping(tmp_path, task):
    kar_reader.train(out=tmp_path, **task | {"learning_rate": 1e-12, "patience": 2})
    assert len(RunFolder(tmp_path).load_metrics()) == 3


def test_it_learns_to_abstain(tmp_path, task):
    files = {
        name: toy.write_task(tmp_path / f"{name}.json", 80, seed, True) for seed, name in enumerate(["train", "dev"])
    }
    assert kar_reader.train(out=tmp_path / "run", **task | files)["dev"]["f1"] > 90
    reader = kar_reader.Reader.load(tmp_path / "run")
    passage = "The crow eats corn. The wolf eats meat."
    assert [reader.answer(passage, f"What does the {who} eat?").text for who in ("crow", "goat")] == ["corn", ""]


def test_the_threshold_is_the_best_cut():
    assert best_threshold(np.array([3.0, 1.0, 2.0, 2.0, 5.0]), np.array([-1, 1, -1, 1.5, 0.5])) == 2.5


def test_fine_tuning_starts_from_the_runs_weights(tmp_path, task, run):
    best = kar_reader.train(task["dev"], task["dev"], tmp_path / "tuned", start_from=run, epochs=1)
    assert best["dev"]["f1"] > 95
    with pytest.raises(wnenrich.SettingsError, match="hidden_size cannot change"):
        kar_reader.train(task["dev"], task["dev"], tmp_path / "other", start_from=run, hidden_size=9)


def test_a_lower_chi_gives_the_run_of_a_file_made_at_that_chi(tmp_path, task, run):
    for name in ("train", "dev"):
        wnenrich.annotate_files([task[name]], tmp_path / name, annotator=wnenrich.Annotator(5))
    kar_reader.train(out=tmp_path / "run", **task | {"train": tmp_path / "train", "dev": tmp_path / "dev", "chi": 3})
    assert kar_reader.evaluate(tmp_path / "dev", dev_answers(run)) == kar_reader.evaluate(task["dev"], dev_answers(run))
    assert_close(state_of(tmp_path / "run"), state_of(run), rtol=0, atol=0)


def test_mistakes_are_refused(tmp_path, task, run):
    wnenrich.annotate_file(EXAMPLE, tmp_path / "plain.parquet", chi=1)
    wnenrich.annotate_file(EXAMPLE, tmp_path / "other.parquet", chi=1, max_senses=1)
    plain = {"train": tmp_path / "plain.parquet", "dev": tmp_path / "plain.parquet"}
    before = (run / "model.safetensors").read_bytes()
    for changes, message in [
        (plain | {"chi": 2}, "up to 1 hops"),
        (plain | {"dev": tmp_path / "other.parquet"}, "other settings.*max_senses"),
        ({"model": "kar"}, "--spacy.*dependency_embedding=false"),
        ({"model": "karr"}, "no model 'karr'"),
        ({"epoch": 1}, "no setting 'epoch'"),
        ({"model": "mpcm"}, "mpcm does not use 'attention_size'"),
        ({"hidden_size": 1_000_000}, "hidden_size"),
        ({"hidden_size": 8000}, "weights, and the limit"),
        ({"resume": True}, "no run to resume"),
        ({"out": run, "resume": True, "dev": task["train"]}, "another dev set"),
        ({"fraction": 2}, "fraction"),
        ({"out": run}, "in use already"),
        ({"out": run, "resume": True, "seed": 5}, "seed cannot change"),
        ({"out": run, "resume": True, "train": task["dev"]}, "other data"),
    ]:
        with pytest.raises(wnenrich.Error, match=message):
            kar_reader.train(**{"out": tmp_path / "run"} | task | changes)
    assert (run / "model.safetensors").read_bytes() == before
    assert_refused(command("kar_reader", *arguments(task, tmp_path / "run"), "--set", "out=1"), "no setting 'out'")


def test_fine_tuning_keeps_the_model_it_starts_from_unless_it_beats_it(tmp_path, task, run):
    best = kar_reader.train(task["train"], out=tmp_path, start_from=run, epochs=2, learning_rate=5.0)
    history = RunFolder(tmp_path).load_metrics()
    assert best == history[0] and best["step"] == 0 and best["dev"]["f1"] > 95 > history[-1]["dev"]["f1"]
    assert_close(load_checkpoint(tmp_path)[0], load_checkpoint(run)[0], rtol=0, atol=0)
    assert len(wnenrich.read_records(tmp_path / "held-out.jsonl")) == 6


@pytest.mark.parametrize("rate", [1e5, 1e9, 1e11])
def test_a_diverged_model_is_never_saved(tmp_path, task, rate):
    with pytest.raises(wnenrich.Error, match="diverged"):
        kar_reader.train(out=tmp_path, **task | {"learning_rate": rate, "evaluate_every": 1})
    assert not (tmp_path / "model.safetensors").exists()


def test_settings_may_be_paths_and_numpy_scalars_but_not_another_models(tmp_path, task, vectors):
    given = {"vectors": vectors, "epochs": np.int64(1), "learning_rate": np.float32(0.5), "features": np.True_}
    kar_reader.train(out=tmp_path / "run", **task | given)
    assert (
        load_checkpoint(tmp_path / "run")[1].config.items() >= {"vectors": str(vectors), "learning_rate": 0.5}.items()
    )
    with pytest.raises(wnenrich.SettingsError, match="mpcm does not use 'links'"):
        kar_reader.train(task["train"], task["dev"], tmp_path / "other", model="mpcm", links="wordnet")


@given(st.integers(40, 5000), st.floats(0.06, 0.99), st.integers(1, 5000))
def test_more_epochs_stretch_the_cycle_without_a_jump(total, share, more):
    step, before = max(3, int(share * total)), schedule.cycle(total)
    after = schedule.stretched(before, step, total + more)
    rates = [schedule.rate_factor("cycle", after, place) for place in np.linspace(step, total + more, 20)]
    assert rates[0] == pytest.approx(min(1, (1 - step / total) / 0.95))
    assert rates == sorted(rates, reverse=True) and rates[-1] == 0


def test_a_run_remembers_how_its_files_are_read(tmp_path, task):
    (data := tmp_path / "a.json").write_text(task["dev"].read_text().replace('"context"', '"story"'))
    options = task | {"train": data, "dev": data, "epochs": 1, "reading": {"columns": {"context": "story"}}}
    kar_reader.train(out=tmp_path / "run", **options)
    kar_reader.train(data, out=tmp_path / "run", resume=True, epochs=2)
    assert "int8" in kar_reader.export(tmp_path / "run")["f1"]


def test_loaded_weights_do_not_follow_their_file(tmp_path, run):
    path = tmp_path / "model.safetensors"
    path.write_bytes((run / "model.safetensors").read_bytes())
    reader, pair = kar_reader.Reader.load(tmp_path), ("The crow eats corn.", "What does the crow eat?")
    before = reader.answer(*pair)
    with path.open("r+b") as file:
        file.write(bytes(path.stat().st_size))
    assert reader.answer(*pair) == before


def test_muon_multiplies_in_float32_where_the_model_does(tmp_path, task, monkeypatch):
    seen, real = set(), torch.addmm
    monkeypatch.setattr(
        torch, "addmm", lambda *values, **options: seen.add(values[0].dtype) or real(*values, **options)
    )
    kar_reader.train(out=tmp_path, **task | {"epochs": 1})
    assert seen == {torch.float32}


def test_running_out_of_memory_names_the_way_out(tmp_path, task, monkeypatch):
    def fail(*inputs):
        raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(losses, "span_loss", fail)
    with pytest.raises(wnenrich.Error, match="smaller --set batch_size"):
        kar_reader.train(out=tmp_path, **task)
