"""Nothing is replaced, doubled or left out by surprise."""

import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import wnenrich
from helpers import EXAMPLE, ROOT, assert_refused, command, write_squad


@pytest.fixture
def source(tmp_path):
    return shutil.copy(EXAMPLE, tmp_path / "a.json")


def test_a_file_of_another_kind_is_replaced_only_by_force(annotator, source, tmp_path):
    annotator.annotate_file(source, tmp_path / "links")
    pq.write_table(pa.table({"context": ["Rain."]}), tmp_path / "raw.parquet")
    writers = [
        lambda target, **force: annotator.annotate_file(source, target, **force),
        lambda target, **force: wnenrich.view(tmp_path / "links", target, **force),
    ]
    for write in writers:
        for content in (EXAMPLE.read_bytes(), (tmp_path / "raw.parquet").read_bytes(), b"<html>Mine</html>"):
            (target := tmp_path / "target").write_bytes(content)
            target.chmod(0o640)
            with pytest.raises(wnenrich.Error, match=r"it exists, and is not.*--force"):
                write(target)
            assert target.read_bytes() == content
        write(target, force=True)
        write(target)
        assert target.stat().st_mode & 0o777 == 0o640
    with pytest.raises(wnenrich.Error, match="not a WordNet index"):
        wnenrich.build_index(tmp_path, source)


def test_a_default_name_replaces_only_what_the_same_command_made(annotator, source, tmp_path):
    (other := tmp_path / "a.csv").write_text("context,question,x\nRain.,Q,R")
    for _ in range(2):
        annotator.annotate_file(source)
    with pytest.raises(wnenrich.Error, match=r"another source \(a\.json\)"):
        annotator.annotate_file(other)
    with pytest.raises(wnenrich.Error, match=r"other settings \(max_senses\)"):
        wnenrich.annotate_file(source, max_senses=1)
    annotator.annotate_file(other, force=True, columns={"question": "x"})
    with pytest.raises(wnenrich.Error, match=r"other settings \(question=x\)"):
        wnenrich.annotate_files([other])
    annotator.annotate_file(other, force=True)
    with pytest.raises(wnenrich.Error, match=r"other settings \(question=x\)"):
        annotator.annotate_file(other, columns={"question": "x"})
    annotator.annotate_file(other, columns={"answer": "x"})  # The file had no answers to lose.


def test_a_file_that_names_no_source_is_known_by_its_first_passage(tmp_path):
    for name, stored in (("a.json", "otters.json"), ("a.chi2.parquet", "otters.parquet")):
        shutil.copy(ROOT / "tests/format1" / stored, tmp_path / name)
    (tmp_path / "a.txt").write_text("Rain.")
    with pytest.raises(wnenrich.Error, match="another source"):
        wnenrich.annotate_file(tmp_path / "a.txt", chi=2)
    assert wnenrich.annotate_file(tmp_path / "a.json", chi=2).questions == 6


def test_a_trailing_slash_is_a_folder_and_a_dash_is_standard_output(source, tmp_path):
    assert command("wnenrich", "annotate", source, "-o", "new/", cwd=tmp_path).returncode == 0
    page = command("wnenrich", "view", "new/a.chi3.parquet", "-o", "-", cwd=tmp_path).stdout
    assert page.startswith("<!doctype html>") and page.rstrip().endswith("</html>")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.json", "new"]


def test_a_folder_neither_doubles_nor_loses_data(annotator, source, tmp_path, caplog):
    annotator.annotate_file(source, tmp_path / "any name")
    (tmp_path / "notes.md").write_text("Not data.")
    other = write_squad(tmp_path / "b.json", ("Rain.", [{"question": "Q"}]))
    assert len(wnenrich.annotate_files([other, tmp_path / "any name", source], tmp_path / ".elsewhere")) == 2
    source.unlink()
    assert [path.name for path in wnenrich.annotate_files(tmp_path)] == ["b.chi3.parquet"]
    assert "notes.md" in caplog.text and "earlier outputs" in caplog.text
    caplog.clear()
    assert len(list(wnenrich.read(tmp_path))) == 7
    assert "a.json, which has gone" in caplog.text and "notes.md" in caplog.text and "b.json" not in caplog.text


@pytest.mark.parametrize("released", [False, True])
def test_a_table_that_pyarrow_saves_again_opens(annotator, source, tmp_path, released):
    annotator.annotate_file(source, tmp_path / "links")
    original = ROOT / "tests/format1/otters.parquet" if released else tmp_path / "links"
    for table in (pq.ParquetFile(original).read(), pa.Table.from_batches(wnenrich.read_batches(original))):
        pq.write_table(table[1:], tmp_path / "saved")
        assert list(wnenrich.read(tmp_path / "saved")) == list(wnenrich.read(original))[3:]


def test_escape_codes_do_not_reach_the_terminal(tmp_path):
    (path := tmp_path / "\x1b[2J.csv").write_text("context,question,\x9b2J\nRain.,Q\x1b[2J,x")
    result = command("wnenrich", "annotate", path)
    assert "\\u001b[2J" in result.stdout and not {"\x1b", "\x9b"} & set(result.stdout + result.stderr)
    assert_refused(command("wnenrich", "stats", path), "\\u001b[2J")
