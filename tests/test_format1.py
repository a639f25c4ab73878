"""Files that release 0.1.0 stored. They must open in every later release, so never regenerate them."""

import json
import shutil

import pytest

import kar_reader
import wnenrich
from helpers import ROOT

STORED = ROOT / "tests" / "format1"


def test_the_parquet_file_reads_as_its_source_annotates():
    annotator = wnenrich.Annotator.from_settings(wnenrich.read_settings(STORED / "otters.parquet"))
    assert annotator.settings == wnenrich.Settings(chi=2)
    pairs = list(wnenrich.read(STORED / "otters.parquet"))
    assert len(pairs) == 6
    assert pairs == list(annotator.annotate_records(wnenrich.read_records(STORED / "otters.json")))


def test_the_index_links_words():
    annotator = wnenrich.Annotator(wordnet=STORED / "toy.index")
    assert annotator.annotate("The otters saw an animal.", "Which geese?").question.hops[1].tolist() == [2, 1]
    assert annotator.wordnet.synonyms("goose") == ["honker"]


def test_the_checkpoint_gives_the_answers_that_it_gave():
    answers = kar_reader.Reader.load(STORED / "run", precision="float32").predict(STORED / "otters.json")
    expected = json.loads((STORED / "answers.json").read_text())
    assert {name: [found.text, pytest.approx(found.score, abs=1e-3)] for name, found in answers.items()} == expected


def test_the_run_resumes(tmp_path):
    data, run = STORED / "otters.parquet", shutil.copytree(STORED / "run", tmp_path / "run")
    kar_reader.train(data, data, run, resume=True, epochs=70)
    before, after = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    assert after["step"] == 70
    assert after["train"]["loss"] < before["train"]["loss"]
