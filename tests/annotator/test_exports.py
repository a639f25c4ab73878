"""Files as labelling tools, spreadsheets and published data sets have them."""

import json
from pathlib import Path

import pytest

import wnenrich
from wnenrich import Answer

CASES = Path(__file__).with_name("cases")
RED, MARA, CLAMS = [("red", 31)], [("Mara Quill", 56)], [("clams", 14)]
PASSAGE = "The red barn burned in 1902. A red tractor was saved by Mara Quill."


def answers_in(path, **options):
    questions = (question for record in wnenrich.read_records(path, **options) for question in record.questions)
    return [q.answers and [(a.text, a.answer_start) for a in q.answers] for q in questions]


@pytest.mark.parametrize(
    ("name", "columns", "expected"),
    [
        ("label-studio.json", {"context": "text"}, [RED]),
        ("label-studio-min.json", {"context": "text"}, [RED]),
        ("doccano.jsonl", {"context": "text", "answer": "label"}, [RED]),
        ("prodigy.jsonl", {"context": "text", "answer": "spans"}, [RED]),
        ("prodigy.jsonl", {"context": "text"}, [RED]),
        ("pandas-default.json", {}, [RED, MARA]),
        ("parallel.jsonl", {}, [CLAMS, [("Otters", 0)]]),
        ("capital-keys.json", {}, [CLAMS]),
        ("stringified.jsonl", {}, [CLAMS]),
        ("json-cell.csv", {}, [[("AC/DC", 8), ("😀", 14)]]),
        ("excel-tab.txt", {}, [[("clams", 11)], [("hay", 9)]]),
        ("row-per-answer.csv", {}, [[*MARA, ("by Mara Quill", 53), ("Quill", 61)]]),
        ("near-miss.csv", {}, [MARA, [("Mara\nQuill", 56)], MARA]),
        ("mrqa-case.jsonl", {}, [[("US", None), ("u.s.", 23)]]),
        ("numbers.jsonl", {}, [[("13.0", 10)], [("7.50", 7)]]),
        ("numbers.csv", {}, [[("13", 11)], None]),
        ("offset-decimal.csv", {}, [[("red", 2)]]),
        ("r-missing.csv", {}, [CLAMS, None]),
        ("quac.json", {}, [MARA, []]),
        ("coqa.json", {"context": "story", "question": "input_text"}, [MARA]),
        ("newsqa.csv", {"context": "story_text", "answer": "answer_char_ranges"}, [MARA]),
        ("dpr.json", {"context": "ctxs"}, [MARA]),
    ],
)
def test_each_case_has_its_right_result(name, columns, expected):
    assert answers_in(CASES / name, columns=columns) == expected


def test_a_table_that_never_quotes_is_refused_until_it_is_named_as_one():
    columns = {"context": "sentence1", "question": "sentence2"}
    with pytest.raises(wnenrich.InputError, match="--layout raw-tsv"):
        wnenrich.read_records(CASES / "snli.txt", columns=columns)
    assert len(wnenrich.read_records(CASES / "snli.txt", columns=columns, layout="raw-tsv")) == 2
    with pytest.raises(wnenrich.InputError, match=r"'sentence1'.*--context-column"):
        wnenrich.read_records(CASES / "snli.txt", layout="raw-tsv")


def task(*results, **annotation):
    return {"data": {"context": PASSAGE, "question": "Q"}, "annotations": [{"result": list(results), **annotation}]}


SPAN = {"value": {"start": 31, "end": 34, "labels": ["Answer"]}}
DETECTED = {"text": ["MARA QUILL"], "char_spans": [{"start": [56], "end": [65]}]}


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"answer_start": 31, "answer_end": 34}, [RED]),
        ({"answer": [31, 34]}, [RED]),
        ({"answer": {"Start": [31, 56], "END": [34, 66]}}, [RED + MARA]),
        ({"answer": '[{"start": 31, "end": 34}]'}, [RED]),
        ({"answer": "[{'text': np.str_('red'), 'answer_start': np.int64(31)}]"}, [RED]),
        ({"answer": "[(31, 34, 'ANSWER')]"}, [RED]),
        ({"answers": ["MARA QUILL"], "detected_answers": DETECTED}, [MARA]),
        ({"answers": ["the Mara Quill"], "detected_answers": str(DETECTED | {"text": ["the Mara Quill"]})}, [MARA]),
        ({"answers": ["M. Q."], "detected_answers": DETECTED | {"text": ["M. Q."]}}, [[("M. Q.", None), *MARA]]),
        ({"answer": "ANSWERNOTFOUND", "answer_start": 70}, [[]]),
        ({"answer": "NA"}, [None]),
        ({"answer": "NA", "context": "It is NA here."}, [[("NA", 6)]]),
        ({"answer": "NA", "context": "It is NASA."}, [None]),
        ({"answer": "tract"}, [[("tract", 35)]]),
        ({"answer": ["tract", "barn"]}, [[("tract", None), ("barn", 8)]]),
        ({"answer": "1", "context": "Not 1.5 or 21, but 1.0."}, [[("1.0", 19)]]),
        ({"answer": "barn", "spans": [{"start": 31, "end": 34}]}, [[("barn", 8)]]),
        ({"text": "", "answer": "reject", "spans": [{"start": 31, "end": 34}]}, [None]),
        ({"context": "Or reject it.", "answer": "reject", "spans": []}, [[("reject", 3)]]),
        ({"context": "A red door in 1852.", "answer": [2, 5]}, [[("red", 2)]]),
        ({"context": "It had 3 or four.", "answers": [3, 4]}, [[("3", 7), ("4", None)]]),
        ({"question": "['A', 'B']", "answer": "['barn', 'Mara Quill']"}, [[("barn", 8)], MARA]),
        ({"question": ["A"], "answers": {"texts": [["red"]], "answer_starts": [[31]]}}, [RED]),
        (task(SPAN, {"value": {"text": ["Looks fine"]}}), [RED]),
        (
            {"question": ["A", "B"], "answers": [["red", "barn"], []], "answer_start": [[31, 8], []]},
            [[*RED, ("barn", 8)], []],
        ),
        (
            {"question": None, "questions": "['A', 'B']", "answers": {"text": ["red"] * 2, "start": [31, 4]}},
            [RED, [("red", 4)]],
        ),
        ({"question": None, "qas": {"question": ["A"], "answers": [{"text": ["red"], "answer_start": [31]}]}}, [RED]),
        (task({"value": {"choices": ["Good"]}}, SPAN, {"from_id": "a", "to_id": "b"}), [RED]),
        (task(SPAN, was_cancelled=True), [None]),
        (task() | {"annotations": []}, [None]),
    ],
)
def test_shapes_of_answers(tmp_path, fields, expected):
    row = fields if "data" in fields else {"context": PASSAGE, "question": "Q"} | fields
    (tmp_path / "a.json").write_text(json.dumps({name: value for name, value in row.items() if value is not None}))
    assert answers_in(tmp_path / "a.json") == expected


@pytest.mark.parametrize(
    ("fields", "options", "message"),
    [
        ({"question": ["A", "B"], "answers": ["red"]}, {}, "2 questions, but 1 values"),
        ({"answer": {"start": 60, "end": 99}}, {}, "not inside its passage"),
        ({"answer": "['red', 'ba"}, {}, "cannot read"),
        ({"gold": ""}, {"columns": {"answer": "gold"}}, "no 'gold', or nothing in it"),
        ({"label": 1}, {"keep": ["labels"]}, "'labels'. Not read: 'label'"),
    ],
)
def test_what_cannot_be_read_is_refused(tmp_path, fields, options, message):
    (tmp_path / "a.json").write_text(json.dumps({"context": PASSAGE, "question": "Q"} | fields))
    with pytest.raises(wnenrich.InputError, match=message):
        wnenrich.read_records(tmp_path / "a.json", **options)


def test_fields_that_were_not_read_are_named(annotator, tmp_path, caplog):
    annotator.annotate_file(CASES / "query.jsonl", tmp_path / "out")
    assert "no questions" in caplog.text and "'query'" in caplog.text


def test_columns_for_a_start_and_an_end(tmp_path):
    (tmp_path / "a.csv").write_text(f"context,question,from,to\n{PASSAGE},Q,31,34")
    assert answers_in(tmp_path / "a.csv", columns={"answer_start": "from", "answer_end": "to"}) == [RED]


def test_prose_stays_prose_though_a_later_line_looks_like_a_header(tmp_path):
    (tmp_path / "a.txt").write_text("Intro.\n\ncontext,question\nfoo,bar\n")
    assert len(wnenrich.read_records(tmp_path / "a.txt")) == 2


def test_rows_join_only_with_the_same_id_or_none(tmp_path):
    rows = ["a,Rain fell.,Q,Rain", ",Rain fell.,Q,fell", "b,Rain fell.,Q,Rain", "b,Rain fell.,R,Rain"]
    (tmp_path / "a.csv").write_text("\n".join(["id,context,question,answer", *rows]))
    assert [len(answers) for answers in answers_in(tmp_path / "a.csv")] == [2, 1, 1]


def test_all_unanswerable_and_kept_fields_survive_annotating_again(annotator, tmp_path):
    kept = [{"label": 1, "tags": ["a"], "odd": 1, "answers": []}, {"label": 0.5, "tags": [], "odd": "x", "answers": []}]
    rows = [{"context": "Rain.", "question": f"Q{n}", "is_impossible": True} | own for n, own in enumerate(kept)]
    (tmp_path / "a.json").write_text(json.dumps({"split": "dev", "data": rows}))
    annotator.annotate_file(tmp_path / "a.json", tmp_path / "one", keep=["Label", "tags", "odd", "split", "question"])
    annotator.annotate_file(tmp_path / "one", tmp_path / "two", layout="parquet")
    pairs = list(wnenrich.read(tmp_path / "two"))
    assert pairs == list(wnenrich.read(tmp_path / "one")) and [pair.answers for pair in pairs] == [[], []]
    assert pairs[0].kept == {"Label": 1.0, "tags": ["a"], "odd": "1", "split": "dev", "kept_question": "Q0"}


def test_sentence_pairs_keep_their_labels(annotator, data, tmp_path):
    source, columns = data / "as-published/sick-trial.txt", {"context": "sentence_A", "question": "sentence_B"}
    annotator.annotate_file(source, tmp_path / "out", columns=columns, keep=["entailment_judgment"])
    labels = [line.split("\t")[-1] for line in source.read_text().splitlines()[1:]]
    assert [pair.kept["entailment_judgment"] for pair in wnenrich.read(tmp_path / "out")] == labels


def test_searches_that_were_quadratic(annotator):
    words = [f"w{number}" for number in range(30_000)]
    questions = [wnenrich.Question("Q", word, [Answer(word.upper())]) for word in words[::10]]
    (many,) = wnenrich.Corpus([wnenrich.Record(" ".join(words), questions)])
    assert all(many.context.startswith(q.id + " ", q.answers[0].answer_start) for q in many.questions)
    (long,) = wnenrich.Corpus(
        [wnenrich.Record("a" * 400_000, [wnenrich.Question("Q", "1", [Answer("a" * 200_000, 300_000)])])]
    )
    assert long.questions[0].answers[0].answer_start == 200_000
    with pytest.raises(wnenrich.LimitError, match="3,000 answers without a right offset"):
        list(wnenrich.Corpus([wnenrich.Record("a " * 10**6, questions)]))
