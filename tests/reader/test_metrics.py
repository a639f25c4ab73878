import json

import pytest

import kar_reader
from helpers import EXAMPLE, assert_refused, command, python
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


def test_scoring_needs_no_torch_and_the_rest_names_the_extra(tmp_path):
    (tmp_path / "p.json").write_text('{"harbour-1": "1871"}')
    without_torch = ["-c", "import sys; sys.modules['torch'] = None; import kar_reader.__main__"]
    assert json.loads(python(*without_torch, "evaluate", EXAMPLE, tmp_path / "p.json").stdout)["missing"] == 5
    assert_refused(python(*without_torch, "ask", "--passage", "a", "--question", "b"), "[reader]")


def test_swapped_arguments_are_refused():
    with pytest.raises(kar_reader.metrics.InputError, match="does not hold predictions"):
        kar_reader.evaluate(EXAMPLE, EXAMPLE)
