"""A run of format 2 with its export, and an index of documents. Every later release must open these very bytes."""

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


def test_the_index_of_documents_is_used_as_it_is(tmp_path, monkeypatch, bundled):
    monkeypatch.chdir(shutil.copytree(STORED / "documents", tmp_path / "documents"))
    answer = bundled.ask(kar_reader.Documents("harbour.md", index="harbour.index"), "Who built the lighthouse?")
    assert (answer.text, answer.file, answer.line) == ("Mara Quill", "harbour.md", 3)
    assert (tmp_path / "documents/harbour.index").read_bytes() == (STORED / "documents/harbour.index").read_bytes()
