"""A run folder of format 2, with its export. It must open in every later release, so never regenerate it."""

import json
import shutil

import pytest

import kar_reader
from helpers import ROOT

STORED = ROOT / "tests" / "format2"
QUESTIONS = ROOT / "tests/format1/otters.json"


@pytest.mark.parametrize("options", [{}, {"precision": "float32"}], ids=["exported", "torch"])
def test_the_run_gives_the_answers_that_it_gave(options):
    answers = kar_reader.Reader.load(STORED / "run", **options).predict(QUESTIONS)
    expected = json.loads((STORED / "answers.json").read_text())
    assert {name: [found.text, pytest.approx(found.score, abs=1e-3)] for name, found in answers.items()} == expected


def test_the_run_resumes(tmp_path):
    run = shutil.copytree(STORED / "run", tmp_path / "run")
    kar_reader.train(QUESTIONS, QUESTIONS, run, resume=True, epochs=62)
    assert json.loads((run / "metrics.jsonl").read_text().splitlines()[-1])["step"] == 62
