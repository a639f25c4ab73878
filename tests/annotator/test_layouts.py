import csv
import gzip
import io
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings, strategies as st

import wnenrich
from wnenrich import Answer, Question, Record

CONTEXT = 'Café "Ost", a bar;\nit sells tea.'
EXPECTED = [
    Record(
        CONTEXT,
        [
            Question("What?", "1", [Answer("tea", 28)], False, "1"),
            Question("Where?", "2", [Answer("bar", 14)], False, "2"),
        ],
    ),
    Record("Rain.", [Question("Why?", "3", [Answer("Rain", 0)], False, "3")]),
]
HEADER = ["id", "context", "question", "answer", "answer_start"]
FLAT = [[q.id, r.context, q.text, q.answers[0].text, q.answers[0].answer_start] for r in EXPECTED for q in r.questions]
ROWS = [
    {"id": int(i), "context": c, "question": q, "answers": {"text": [a], "answer_start": [s]}} for i, c, q, a, s in FLAT
]
PARAGRAPHS = [
    {"context": c, "extra": 1, "qas": [{"id": i, "question": q, "answers": [{"text": a, "answer_start": str(s)}]}]}
    for i, c, q, a, s in FLAT
]
MRQA = [
    {"context": c, "qas": [{"id": "x", "qid": i, "question": q, "answers": [a], "detected_answers": []}]}
    for i, c, q, a, _ in FLAT
]


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def lines(values, end="\n"):
    return "".join(json.dumps(value) + end for value in values)


FILES = {
    "squad.json": json.dumps({"data": [{"paragraphs": PARAGRAPHS}]}, indent=1),
    "object.json": json.dumps({"data": [{"paragraphs": paragraph} for paragraph in PARAGRAPHS]}),
    "paragraphs.json": json.dumps(PARAGRAPHS),
    "rows.json": json.dumps(ROWS),
    "wrapped.json": json.dumps({"version": 1, "data": ROWS}),
    "lines.json": lines(ROWS),
    "rows.jsonl": "\n" + lines(ROWS, "\r\n\r\n"),
    "flat.jsonl": lines(dict(zip(HEADER, row, strict=True)) for row in FLAT),
    "mrqa.jsonl": lines([{"header": {}}, *MRQA]),
    "mongo.jsonl": lines({"_id": "x", "qid": "y", "questions": 2} | row for row in ROWS),
    "mrqa.json": json.dumps([{"header": {}}, *MRQA]),
    "spaced.csv": ", ".join(HEADER) + "".join("\n" + ", ".join(table([[cell]])[:-2] for cell in row) for row in FLAT),
    "exponent.csv": table([HEADER, *([*row[:4], f"{row[4]:.2E}"] for row in FLAT)]),
    "lists.csv": table(
        [[*HEADER[:3], "answers.text", "answers.answer_start"], *([*r[:3], [r[3]], [r[4]]] for r in FLAT)]
    ),
    "plain.csv": table([HEADER, *FLAT]),
    "plain.tsv": table([HEADER, *FLAT], delimiter="\t"),
    "EXCEL.CSV": table(
        [["My questions"], [], [" ID", "Context ", "QUESTION", "Answer", "Answer Start"], [""] * 5, *FLAT],
        delimiter=";",
    ),
    "pandas.csv": table([["", *HEADER], *([n, *row[:4], f"{row[4]}.0"] for n, row in enumerate(FLAT))]),
    "datasets.csv": table(
        [[*HEADER[:3], "answers"]]
        + [
            [*row[:3], f"{{'text': array([{row[3]!r}], dtype=object), 'answer_start': array([{row[4]}])}}"]
            for row in FLAT
        ]
    ),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("form", ["plain", "bom", "gzip"])
def test_every_layout_gives_the_same_records(tmp_path, name, form):
    content = FILES[name].encode("utf-8-sig" if form == "bom" else "utf-8")
    path = tmp_path / (name + ".gz" * (form == "gzip"))
    path.write_bytes(gzip.compress(content) if form == "gzip" else content)
    assert list(wnenrich.read_records(path)) == EXPECTED


def test_parquet_rows(tmp_path):
    pq.write_table(pa.Table.from_pylist(ROWS), tmp_path / "rows.parquet")
    assert list(wnenrich.read_records(tmp_path / "rows.parquet")) == EXPECTED


def test_plain_text_has_one_passage_a_paragraph(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"\xef\xbb\xbf\r\n One.\r\nTwo.\r\n \r\n\r\nThree.")
    assert list(wnenrich.read_records(tmp_path / "a.txt")) == [Record(" One.\nTwo."), Record("Three.")]


@pytest.mark.parametrize(
    ("cell", "starts", "expected"),
    [
        ("['fish' \"it's 2 3\"]", "[ 0 12]", [Answer("fish", 0), Answer("it's 2 3", 12)]),
        ("[12]", "5", [Answer("[12]", 5)]),
        ("[sic] so", "", [Answer("[sic] so")]),
    ],
)
def test_brackets_in_an_answer_cell(tmp_path, cell, starts, expected):
    (tmp_path / "a.csv").write_text(table([HEADER, [1, "fish [12] x it's 2 3", "?", cell, starts]]))
    assert next(iter(wnenrich.read_records(tmp_path / "a.csv"))).questions[0].answers == expected


def test_a_callers_records_may_hold_numpy_values_and_numeric_ids(annotator):
    (pair,) = annotator.annotate_records([Record(np.str_("a fish"), [Question("?", 7, [Answer("fish", np.int64(2))])])])
    assert (pair.id, pair.answers) == ("7", [Answer("fish", 2, 1, 1)])


def test_raw_tsv_keeps_its_quotes(tmp_path):
    (tmp_path / "a.tsv").write_text('context\tquestion\n"No," he said\t"Who"\n')
    (record,) = wnenrich.read_records(tmp_path / "a.tsv", layout="raw-tsv")
    assert (record.context, record.questions[0].text) == ('"No," he said', '"Who"')


def test_a_misspelled_column_option_is_not_ignored(tmp_path):
    (tmp_path / "a.jsonl").write_text(lines(ROWS))
    with pytest.raises(wnenrich.InputError, match="no 'label'"):
        wnenrich.read_records(tmp_path / "a.jsonl", columns={"answer": "label"})


def test_other_column_names_and_encodings(tmp_path):
    path = tmp_path / "export"
    path.write_bytes(table([["id", "Text", "Query", "answer", "answer_start"], *FLAT]).encode("cp1252"))
    options = {"layout": "csv", "encoding": "cp1252", "columns": {"context": "text", "question": "Query"}}
    assert list(wnenrich.read_records(path, **options)) == EXPECTED
    for left_out, advice in [
        ("layout", "--layout"),
        ("encoding", "not UTF-8.*--encoding"),
        ("columns", "--context-column"),
    ]:
        with pytest.raises(wnenrich.InputError, match=advice):
            wnenrich.read_records(path, **{name: value for name, value in options.items() if name != left_out})


def test_mrqa_answers_take_the_first_span_that_holds_their_text(tmp_path):
    detected = [{"text": "no", "char_spans": [[0, 2], [7, 8]]}]
    row = {"context": "nod or no", "qas": [{"question": "?", "answers": ["no", "o"], "detected_answers": detected}]}
    (tmp_path / "a.jsonl").write_text(lines([row]))
    (record,) = wnenrich.read_records(tmp_path / "a.jsonl")
    assert record.questions[0].answers == [Answer("no", 7), Answer("o")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", b'{"data":\n[}', "broken JSON at line 2"),
        ("a.jsonl", b'{"context": "a"}\n{"context": "b\n', "broken JSON at line 2"),
        ("a.json", b'{"name": 1}', "found 'name', but no 'context'"),
        ("a.json", b'{"data": []}', "no passages"),
        ("a.json", b"", "no passages"),
        ("a.json", b"[1]", "item 1"),
        ("a.json", b"[" * 100_000, "nested"),
        ("a.json", b'{"context": ["a"], "question": "b"}', "must be text"),
        ("a.json", b'{"context": "a", "query": "b", "answer": "a"}', "--question-column"),
        ("a.json", '{"context": "a"}'.encode("utf-16"), "--encoding"),
        ("a.txt", "Rain fell.".encode("utf-16-le"), "--encoding"),
        ("a.jsonl", b'{"context": "a"}\n' * 9999 + b'{"context": "\xe9"}', "--encoding"),
        ("a.json.gz", gzip.compress(b'{"context": "a"}')[:-9], "cut short"),
        ("a.csv", b"context,question\na,b\nRain, snow,Why?", "line 3, found 3 cells"),
        ("a.csv", b'context,question\n"Rain,Why?\nSnow,How?\n', "line 2, a double quote"),
        ("a.csv", b"context,question,answer,answer_start\na,b,a,first", "line 2, the answer_start is 'first'"),
        ("a.csv", b"context,question,question\na,b,c", "name one field"),
        ("a.csv", b"context,question\nRain\nfell.,Why?", "line 2, found 1 cells"),
        ("a.tsv", b'context\tquestion\n"No," he said\tWho?', "--layout raw-tsv"),
        ("a.tsv", b'context\tquestion\n"Hi said A\tq1\nB is 5"\tq2', "--layout raw-tsv"),
        ("a.parquet", b"PAR1", "not a Parquet file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(wnenrich.InputError, match=f"{name}.*{message}"):
        wnenrich.read_records(tmp_path / name)


KEYS = "data paragraphs context qas question id answers text answer_start is_impossible detected_answers char_spans"
LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5)
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(KEYS.split()), inner))


def annotates_or_refuses(annotator, path):
    try:
        report = annotator.annotate_file(path, path.with_name("out.parquet"), jobs=1)
    except wnenrich.Error as error:
        assert path.name in str(error)
        return
    pairs = [pair for pair in wnenrich.read(path.with_name("out.parquet")) if pair.id is not None]
    assert len({pair.id for pair in pairs}) == report.questions
    for pair in pairs:
        for answer in pair.answers or ():
            assert answer.answer_start is None or pair.passage.text.startswith(answer.text, answer.answer_start)


@settings(max_examples=400)
@given(st.sampled_from(sorted(FILES)), st.data())
def test_mutated_bytes_give_a_result_or_our_error(annotator, tmp_path_factory, name, data):
    content = bytearray(FILES[name].encode())
    for _ in range(data.draw(st.integers(1, 3))):
        place = data.draw(st.integers(0, len(content)))
        patch = data.draw(st.binary(max_size=2) | st.sampled_from([b'"', b",", b"\n", b"\r", b"[", b"9" * 30]))
        content[place : place + data.draw(st.integers(0, 4))] = patch
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(content)
    annotates_or_refuses(annotator, path)


@settings(max_examples=300)
@given(st.sampled_from(KEYS.split()), VALUES, st.integers(0, 2))
def test_mutated_values_give_a_result_or_our_error(annotator, tmp_path_factory, key, value, depth):
    paragraph = json.loads(json.dumps(PARAGRAPHS[0]))
    [paragraph, paragraph["qas"][0], paragraph["qas"][0]["answers"][0]][depth][key] = value
    path = tmp_path_factory.getbasetemp() / "mutated.json"
    path.write_text(json.dumps([paragraph]))
    annotates_or_refuses(annotator, path)
