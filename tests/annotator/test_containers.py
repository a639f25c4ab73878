"""The same questions give the same records, whatever they were saved in."""

import gzip
import json

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings, strategies as st

import wnenrich
from helpers import EXAMPLE, command
from wnenrich import Answer, Question, Record
from wnenrich.formats import streams
from wnenrich.formats.cells import unpacked

WORDS = st.sampled_from(
    ["otter", "it's", '"so"', "a,b;c", "Café", "😀", "7.50", "13", "NA", "[12]", "\\", "x\ny", "{a}", "None"]
)


@st.composite
def questions(draw):
    records = []
    for number in range(draw(st.integers(1, 3))):
        words = [f"P{number}", *draw(st.lists(WORDS, min_size=1, max_size=6))]
        asked = []
        for name in range(draw(st.integers(1, 3))):
            places = draw(st.lists(st.integers(0, len(words) - 1), min_size=1, max_size=3))
            answers = [Answer(words[i], len(" ".join([*words[:i], ""]))) for i in places]
            asked.append(Question(f"{draw(WORDS)}?", f"{number}-{name}", answers, False, f"{number}-{name}"))
        records.append(Record(" ".join(words), asked))
    return records


def frames(records):
    """With each shape of answers."""
    rows = [({"id": q.id, "context": r.context, "question": q.text}, q.answers) for r in records for q in r.questions]
    lists = [
        row | {"answers": {"text": [a.text for a in own], "answer_start": [a.answer_start for a in own]}}
        for row, own in rows
    ]
    objects = [
        row | {"Answers": json.dumps([{"start": a.answer_start, "end": a.answer_start + len(a.text)} for a in own])}
        for row, own in rows
    ]
    each = [row | {"Answer Text": a.text, "answer_start": a.answer_start} for row, own in rows for a in own]
    return map(pd.DataFrame, (lists, objects, each))


def arrow_stream(frame, path):
    table = pa.Table.from_pandas(frame)
    with pa.ipc.new_stream(str(path), table.schema) as writer:
        writer.write_table(table)


SAVERS = {
    "a.csv": lambda frame, path: frame.to_csv(path),
    "a.txt": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
    "a.xlsx": lambda frame, path: frame.to_excel(path, startrow=2, startcol=1),
    "a.parquet": lambda frame, path: frame.to_parquet(path),
    "numpy.csv": lambda frame, path: pa.Table.from_pandas(frame).to_pandas().to_csv(path),
    "a.feather": lambda frame, path: frame.to_feather(path),
    "a.arrow": arrow_stream,
    "a.jsonl.gz": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "lists.json": lambda frame, path: path.write_text(json.dumps(frame.to_dict("list"))),
} | {
    f"{orient}.json": lambda frame, path, orient=orient: frame.to_json(path, orient=orient)
    for orient in ("columns", "records", "index", "split", "table")
}


@settings(max_examples=25)
@given(questions())
def test_every_container_gives_the_same_records(tmp_path_factory, records):
    for frame in frames(records):
        for name, save in SAVERS.items():
            save(frame, path := tmp_path_factory.getbasetemp() / name)
            assert list(wnenrich.read_records(path)) == records, name


def test_a_saved_data_set(tmp_path):
    from datasets import Dataset, DatasetDict

    records = [Record(f"Rain {n}.", [Question("Q", str(n), [Answer("Rain", 0)], False, str(n))]) for n in range(4)]
    data = Dataset.from_pandas(next(frames(records)))
    DatasetDict(train=data, test=data.select([0])).save_to_disk(tmp_path / "saved", num_shards={"train": 2, "test": 1})
    assert list(wnenrich.read_records(tmp_path / "saved/train")) == records
    reports = wnenrich.annotate_files(tmp_path / "saved", tmp_path / "out")
    assert {path.name: report.questions for path, report in reports.items()} == {
        "test.chi3.parquet": 1,
        "train.chi3.parquet": 4,
    }


@pytest.mark.parametrize("content", [EXAMPLE.read_text(), "context,question\nRain.,Q\nSnow.,R\n", "Rain.\n\nSnow."])
def test_standard_input(tmp_path, content):
    assert "passages: 2" in command("wnenrich", "annotate", "-", "-o", tmp_path / "out", input=content).stdout


LEAVES = st.none() | st.booleans() | st.integers(-99, 99) | st.text()
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8)


@given(st.lists(VALUES, max_size=3))
def test_a_printed_list_reads_back(value):
    assert unpacked(repr(value)) == unpacked(json.dumps(value)) == value


def test_a_cell_of_many_escaped_quotes():
    assert unpacked("['" + "\\'" * 30_000 + "']") == ["'" * 30_000]
    with pytest.raises(wnenrich.InputError, match="cannot read"):
        unpacked("['" + "\\'" * 30_000 + "]")


@given(st.lists(st.sampled_from(["a", "b c", " ", "", "\t"])), st.integers(1, 9))
def test_paragraphs_do_not_depend_on_the_size_of_a_read(tmp_path_factory, lines, size):
    expected = "".join(f"{line}\n" if line.strip() else "|" for line in lines).split("|")
    (path := tmp_path_factory.getbasetemp() / "lines").write_text("\n".join(lines))
    with pytest.MonkeyPatch.context() as patch, path.open() as file:
        patch.setattr(streams, "_PIECE", size)
        assert list(streams.paragraphs(file)) == [text[:-1] for text in expected if text]


@pytest.mark.parametrize(
    ("name", "start", "filler"),
    [
        ("a.json", '{"context": "', '\\" '),
        ("a.json", '{\n"context": "', "a\n"),
        ("a.txt", "", "a\n"),
        ("a.csv", "context,question\n", "a"),
    ],
)
def test_an_endless_passage_is_refused(tmp_path, monkeypatch, name, start, filler):
    monkeypatch.setattr(streams, "MAX_CHARACTERS", 2_000_000)
    (tmp_path / f"{name}.gz").write_bytes(gzip.compress((start + filler * 5_000_000).encode(), 1))
    with pytest.raises(wnenrich.LimitError, match="2,000,000 characters"):
        wnenrich.read_records(tmp_path / f"{name}.gz")
