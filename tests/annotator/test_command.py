import json
import os
import pty
import resource
import shutil
import signal
import subprocess
import sys
import time
import tomllib

import pytest

from helpers import EXAMPLE, ROOT, assert_refused, command, write_squad


def test_annotate_then_stats(tmp_path):
    source = shutil.copy(EXAMPLE, tmp_path / "otters.v1.json")
    result = command("wnenrich", "annotate", source, "--chi", 2, "--strict")
    assert "passages: 2, questions: 6" in result.stdout
    found = json.loads(command("wnenrich", "stats", tmp_path / "otters.v1.chi2.parquet", "--json").stdout)
    assert (found["questions"], len(found["links_per_word"])) == (6, 3)


@pytest.mark.parametrize("program", ["wnenrich", "kar_reader"])
def test_the_version_is_the_projects(program):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert command(program, "--version").stdout == project["version"] + "\n"


def test_raw_input_in_place_of_an_annotated_file_is_told_the_missing_step():
    assert_refused(command("wnenrich", "stats", EXAMPLE), "not an annotated file", "run `wnenrich annotate` on it")


def test_a_terminal_gets_a_progress_bar(tmp_path):
    ours, theirs = pty.openpty()
    arguments = [sys.executable, "-m", "wnenrich", "annotate", EXAMPLE, "-o", tmp_path / "out"]
    subprocess.run(arguments, stderr=theirs, stdout=subprocess.DEVNULL, check=True, env=os.environ | {"TERM": "xterm"})
    assert b"Annotating" in os.read(ours, 10_000)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["absent.json"], ["absent.json", "No such file"]),
        (["in.json", "--chi", "-1"], ["chi", "-1"]),
        (["in.json", "--jobs", "0"], ["jobs"]),
        (["in.json", "-o", "absent/out.parquet"], ["Cannot write absent/out.parquet"]),
        (["in.json", "-o", "-"], ["standard output"]),
        (["in.json", "-o", "link"], ["it is the input"]),
    ],
)
def test_mistakes_get_a_message_and_leave_no_output(tmp_path, arguments, words):
    shutil.copy(EXAMPLE, tmp_path / "in.json")
    (tmp_path / "link").symlink_to("in.json")
    assert_refused(command("wnenrich", "annotate", *arguments, cwd=tmp_path), *words)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.json", "link"]
    assert (tmp_path / "in.json").read_bytes() == EXAMPLE.read_bytes()


def limit(kind, size):
    return lambda: resource.setrlimit(kind, (size, size))


def test_a_full_disk_leaves_the_older_file(tmp_path):
    assert command("wnenrich", "annotate", EXAMPLE, "-o", tmp_path / "out").returncode == 0
    older = (tmp_path / "out").read_bytes()
    full = limit(resource.RLIMIT_FSIZE, 2000)
    assert_refused(command("wnenrich", "annotate", EXAMPLE, "-o", tmp_path / "out", preexec_fn=full), "Cannot write")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [older]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_an_interruption_leaves_the_older_file(tmp_path, how):
    source = write_squad(tmp_path / "in.json", *((f"{n} " + "dog cat " * 150, []) for n in range(3000)))
    (tmp_path / "out").write_text("older")
    process = subprocess.Popen(
        [sys.executable, "-m", "wnenrich", "annotate", source, "-o", tmp_path / "out", "--force"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: [signal.signal(each, signal.SIG_DFL) for each in (signal.SIGINT, signal.SIGHUP)],
    )
    while process.poll() is None and not any(path.stat().st_size > 1000 for path in tmp_path.glob(".*.partial")):
        time.sleep(0.01)
    process.send_signal(how)
    assert b"Traceback" not in process.communicate()[1]
    assert (tmp_path / "out").read_text() == "older"
    assert how == signal.SIGKILL or not list(tmp_path.glob(".*.partial"))


def test_a_passage_past_the_limit_is_refused_within_2_gb(tmp_path):
    (tmp_path / "dogs.txt").write_text("dog " * 200_000)
    result = command("wnenrich", "annotate", tmp_path / "dogs.txt", preexec_fn=limit(resource.RLIMIT_AS, 2 * 10**9))
    assert_refused(result, "dogs.txt", "'dog dog", "--max-distance N")
