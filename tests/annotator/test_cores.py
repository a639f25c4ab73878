"""Work that is shared between cores gives what one core gives."""

import gzip
import io
import json
import multiprocessing
import os
import time

import duckdb
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

import wnenrich
from helpers import EXAMPLE, python
from wnenrich.formats import parts, reading
from wnenrich.store.row_groups import join_files
from wnenrich.text.spacy_pipeline import SpacyPipeline
from wnenrich.toolkit.processes import Helper, SharedWork, mapped_by_helpers

PID = "__import__('os').getpid()"
KILL = f"__import__('os').kill({PID}, 9)"


def encoded(tables):
    with pq.ParquetWriter(sink := pa.BufferOutputStream(), tables[0].schema, write_page_checksum=True) as writer:
        for table in tables:
            writer.write_table(table)
    return sink.getvalue()


@settings(max_examples=25)
@given(st.lists(st.lists(st.text(max_size=300), min_size=1, max_size=30), min_size=1, max_size=18))
def test_joined_files_have_the_bytes_that_one_writer_gives(groups):
    tables = [pa.table({"text": g, "nested": [[{"n": len(text), "x": 0.5}] for text in g]}) for g in groups]
    join_files([encoded([table]) for table in tables], joined := io.BytesIO())
    assert joined.getvalue() == encoded(tables).to_pybytes()


def write_lines(path, rows, end="\n"):
    path.write_bytes("".join((json.dumps(row) if row else "") + end for row in rows).encode())
    return path


def outcome(path, **options):
    try:
        corpus = wnenrich.read_records(path, **options)
    except wnenrich.Error as error:
        return str(error)
    return list(corpus), corpus.report, corpus.kept_types


ROW = st.fixed_dictionaries(
    {"context": st.sampled_from(["A dog.", "A cat.", "😀 A dog."]), "question": st.sampled_from(["Who?", "What?"])},
    optional={
        "id": st.sampled_from("abc"),
        "answer": st.sampled_from(["dog", "A", "\ud800"]),
        "answer_start": st.sampled_from([0, 2, 5]),
        "label": st.sampled_from([1, 2.5, "x"]),
        "other": st.just(0),
    },
)


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(ROW | ROW | ROW | st.none(), min_size=8, max_size=40), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_a_file_reads_in_parts_as_it_does_whole(tmp_path, rows, end, keeps):
    path, options = write_lines(tmp_path / "rows.jsonl", rows, end), {"keep": ["label"] * keeps, "jobs": 1}
    whole = outcome(path, **options)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parts, "_PART_BYTES", 300)
        assert outcome(path, **options) == whole


@pytest.fixture
def lines(tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "_PART_BYTES", 5000)
    rows = [{"context": f"A dog has {n // 3} bones.", "question": f"Which puppy {n}?", "n": n} for n in range(400)]
    return write_lines(tmp_path / "rows.jsonl", rows)


def test_helpers_write_the_bytes_that_one_job_does(lines, tmp_path, annotator):
    reports = [annotator.annotate_file(lines, tmp_path / f"{n}.parquet", jobs=n, keep=["n"]) for n in (1, 3)]
    assert reports[0] == reports[1]
    assert (tmp_path / "1.parquet").read_bytes() == (tmp_path / "3.parquet").read_bytes()
    assert pq.ParquetFile(tmp_path / "3.parquet").num_row_groups == lines.stat().st_size // 5000
    numbers = duckdb.sql(f"SELECT unnest(questions).n FROM '{tmp_path / '3.parquet'}'").fetchall()
    assert numbers == [(n,) for n in range(400)]


def test_an_error_in_a_later_part_names_its_line_of_the_file(lines):
    lines.write_text(lines.read_text().replace('"n": 301}', '"n": }'))
    with pytest.raises(wnenrich.InputError, match="broken JSON at line 302,"):
        wnenrich.read_records(lines, jobs=2)


def count_passages(path):
    return len(wnenrich.read_records(path, jobs=2))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_daemon_can_have_helpers(lines):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(count_passages, [lines]) == 134


def test_a_helper_reads_a_whole_file_while_the_annotator_loads(tmp_path, monkeypatch, annotator):
    (tmp_path / "a.json.gz").write_bytes(gzip.compress(EXAMPLE.read_bytes()))
    expected = annotator.annotate_file(tmp_path / "a.json.gz", tmp_path / "here.parquet")
    monkeypatch.setattr(reading, "_FOR_ONE_HELPER", range(10**6))
    monkeypatch.setattr(reading, "read_rows", None)  # So only another process can read.
    assert wnenrich.annotate_file(tmp_path / "a.json.gz", tmp_path / "helped.parquet", jobs=2) == expected
    assert (tmp_path / "helped.parquet").read_bytes() == (tmp_path / "here.parquet").read_bytes()
    with pytest.raises(wnenrich.SettingsError, match="chi"):
        wnenrich.annotate_file(tmp_path / "a.json.gz", chi=-1, jobs=2)


def test_helpers_do_not_run_a_script_again(lines, tmp_path):
    (tmp_path / "script.py").write_text(
        "import sys, wnenrich, wnenrich.formats.parts\n"
        "wnenrich.formats.parts._PART_BYTES = 5000\n"
        "print(len(wnenrich.read_records(sys.argv[1], jobs=2)))\n"
    )
    result = python(tmp_path / "script.py", lines)
    assert (result.stdout, result.stderr) == ("134\n", "")


def test_small_files_side_by_side_report_all_that_they_wrote(tmp_path, annotator):
    (tmp_path / "in").mkdir()
    for number in range(12):
        write_lines(tmp_path / f"in/{number:02}.jsonl", [{"context": f"A dog {number}.", "question": "A puppy?"}])
    alone, together = (wnenrich.annotate_files(tmp_path / "in", tmp_path / f"{n}", jobs=n) for n in (1, 4))
    assert [path.read_bytes() for path in alone] == [path.read_bytes() for path in together]

    for name in ("02", "03"):
        (tmp_path / f"in/{name}.jsonl").write_text("{")
    written = []
    with pytest.raises(wnenrich.InputError, match=r"02\.jsonl"):
        wnenrich.annotate_files(tmp_path / "in", tmp_path / "out", jobs=4, written=lambda path, _: written.append(path))
    assert written == sorted((tmp_path / "out").iterdir()) and 2 <= len(written) < 10


def test_the_work_of_a_killed_helper_is_done_here():
    with mapped_by_helpers(eval, ["1", f"2 if {PID} == {os.getpid()} else {KILL}", "3", PID], 2) as results:
        assert list(results) == [1, 2, 3, os.getpid()]


def test_helpers_end_with_their_parent():
    script = f"""
import psutil
from wnenrich.toolkit.processes import mapped_by_helpers
with mapped_by_helpers(bytes, [10**7] * 4, 2):
    print(*(child.pid for child in psutil.Process().children()), flush=True)
    {KILL}
"""
    pids = list(map(int, python("-c", script).stdout.split()))
    assert len(pids) == 2
    for _ in range(600):
        if not any(map(is_running, pids)):
            return
        time.sleep(0.1)
    pytest.fail("A helper is still running.")


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_shared_work_reaches_a_helper_and_keeps_its_order():
    work, processes = SharedWork(eval, eval, "0"), set()
    for _ in range(500):
        found = work.map([f"{n}, __import__('time').sleep(0.01), {PID}" for n in range(10)], jobs=2)
        assert [n for n, _, _ in found] == list(range(10))
        if len(processes := processes | {pid for _, _, pid in found}) == 2:
            break
    assert len(processes) == 2
    assert work.map([f"2 if {PID} == {os.getpid()} else {KILL}"] * 5, jobs=2) == [2] * 5


def test_spacy_gives_the_same_in_a_helper_unless_it_has_changed(spacy_pipeline):
    work = SpacyPipeline(spacy_pipeline)._work
    texts = [record.context for record in wnenrich.read_records(EXAMPLE)]
    assert [Helper(work._in_helpers)(texts)] == work.map([texts], 1)
    with pytest.raises(wnenrich.SettingsError, match="has changed"):
        work._in_helpers.func(spacy_pipeline, "spacy:another", texts)
