import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import wnenrich
from helpers import assert_refused, command, write_squad


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in/deep").mkdir(parents=True)
    for name in ("a.json", "deep/a.json"):
        write_squad(tmp_path / "in" / name, (f"A dog in {name}.", [{"id": 1, "question": "A puppy?"}]))
    (tmp_path / "in/notes.md").write_text("Not data.")
    return tmp_path / "in"


def test_a_folder_is_one_data_set(folder):
    for _ in range(2):  # The second time, the outputs are not taken for inputs.
        assert command("wnenrich", "annotate", folder).stdout.count("Wrote") == 2
    assert [(pair.id, pair.passage.text) for pair in wnenrich.read(folder)] == [
        ("1", "A dog in a.json."),
        ("1@2", "A dog in deep/a.json."),
    ]
    assert wnenrich.stats([folder / "a.chi3.parquet", folder / "deep"])["questions"] == 2
    wnenrich.annotate_file(folder / "a.json", chi=1)
    with pytest.raises(wnenrich.InputError, match="differ in chi"):
        wnenrich.read(folder)


def test_a_bad_file_does_not_hide_the_summaries_before_it(folder):
    (folder / "b.json").write_text("{")
    result = command("wnenrich", "annotate", folder)
    assert result.returncode == 1 and "a.chi3.parquet" in result.stdout and "b.json" in result.stderr


def test_two_inputs_never_share_an_output(folder, tmp_path):
    assert_refused(
        command("wnenrich", "annotate", folder / "a.json", folder / "deep/a.json", "-o", tmp_path / "out"), "Both"
    )
    assert not (tmp_path / "out").exists()


def test_a_cluster_gives_the_local_bytes_though_a_worker_is_killed(tmp_path):
    from distributed import Client, LocalCluster

    (tmp_path / "in").mkdir()
    for number in range(6):
        write_squad(tmp_path / f"in/{number}.json", *((f"{number} {n} " + "dog cat " * 50, []) for n in range(600)))
    local = wnenrich.annotate_files(tmp_path / "in", tmp_path / "local")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        pids = client.run(os.getpid)
        arguments = [tmp_path / "in", "-o", tmp_path / "spread", "--dask", cluster.scheduler_address]
        with ThreadPoolExecutor() as pool:
            running = pool.submit(command, "wnenrich", "annotate", *arguments)
            while not running.done() and not list(tmp_path.glob("spread/.*.partial")):
                time.sleep(0.005)
            os.kill(pids[next(worker for worker, tasks in client.processing().items() if tasks)], signal.SIGKILL)
        assert running.result().returncode == 0, running.result().stderr
    assert {path.name: path.read_bytes() for path in (tmp_path / "spread").iterdir()} == {
        path.name: path.read_bytes() for path in local
    }
