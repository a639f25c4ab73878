import json

import pytest

import kar_reader
from helpers import EXAMPLE, assert_refused, command
from kar_reader import metrics


@pytest.mark.parametrize(
    ("gold", "predictions", "expected"),
    [
        ("dev-v1.1", "v1.1-bert-ensemble", (86.206, 92.196, 0, 0)),
        ("dev-v1.1", "v1.1-logistic-regression", (40.142, 50.982, 13, 28)),
        ("dev-v2.0", "v2.0-bert-single", (78.742, 81.775, 0, 0)),
    ],
)
def test_published_scores(data, gold, predictions, expected):
    result = command("kar_reader", "evaluate", data / f"{gold}.json.gz", data / "predictions" / f"{predictions}.json")
    found = json.loads(result.stdout)
    assert tuple(round(found[name], 3) for name in ("exact_match", "f1", "missing", "extra")) == expected


def test_the_corners_of_the_official_rules():
    assert metrics.score_answer("The", ["a"], version_2=False) == (1, 0)
    assert metrics.score_answer("The", ["a"], version_2=True) == (1, 1)
    assert metrics.score_answer("1871–1875", ["1871-1875"], False) == (0, 0)
    assert metrics.score_answer("red red fox", ["cat", "the red fox!"], False) == (0, 0.8)


def test_the_worst_case_is_over_a_questions_adversarial_versions():
    gold = {name: ["fox"] for name in ("a", "a-high-conf-turk0", "a-high-conf-turk1", "b", "b-high-conf-turk0", "c")}
    found = metrics.score(gold, dict(zip(gold, ["fox", "fox", "cat", "cat", "fox", "fox"], strict=True)))
    assert (found["worst_case"]["f1"], found["worst_case"]["questions"]) == (pytest.approx(200 / 3), 3)


def test_a_row_for_each_answer_scores_as_one_question(tmp_path):
    rows = [f"a,Mara Quill saved it.,Who?,{answer}" for answer in ("Mara Quill", "Quill", "Mara")]
    (tmp_path / "gold.csv").write_text("\n".join(["id,context,question,answer", *rows]))
    found = kar_reader.evaluate(tmp_path / "gold.csv", {"a": "Quill"})
    assert (found["f1"], found["questions"], found["missing"]) == (100, 1, 0)


def test_details_are_scored_and_generated_ids_belong_to_their_questions(tmp_path):
    for name, question in (("a", "What do otters eat?"), ("b", "Who eats fish?")):
        (tmp_path / f"{name}.csv").write_text(f"text,question,answer\nOtters eat fish.,{question},Fish\n")
    options = "--context-column", "text"
    made = command(
        "kar_reader", "predict", "-", "-o", "-", "--details", *options, input=(tmp_path / "a.csv").read_text()
    )
    assert "took their passage's case" in made.stderr
    assert (
        json.loads(command("kar_reader", "evaluate", tmp_path / "a.csv", "-", *options, input=made.stdout).stdout)["f1"]
        == 100
    )
    assert_refused(
        command("kar_reader", "evaluate", tmp_path / "b.csv", "-", *options, input=made.stdout), "share no id"
    )


def test_gold_answers_outside_their_passages_are_counted(tmp_path, caplog):
    (tmp_path / "gold.csv").write_text("id,context,question,answer\na,Rain fell.,What?,snow\nb,Rain fell.,Did it?,fell")
    found = kar_reader.evaluate(tmp_path / "gold.csv", {"a": "snow", "b": "Rain"})
    assert (found["f1"], found["answers_not_in_passage"]) == (50, 1)
    assert "not in their passages: 1" in caplog.text


def test_a_file_without_labels_names_what_was_not_read(tmp_path):
    (tmp_path / "gold.csv").write_text("id,context,question,gold\na,Rain fell.,What?,Rain")
    with pytest.raises(kar_reader.metrics.InputError, match=r"no labels.*'gold'.*--answer-column"):
        kar_reader.evaluate(tmp_path / "gold.csv", {"a": "Rain"})


def test_swapped_arguments_are_refused():
    with pytest.raises(kar_reader.metrics.InputError, match="does not hold predictions"):
        kar_reader.evaluate(EXAMPLE, EXAMPLE)
