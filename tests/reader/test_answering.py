import json
import shutil

import pytest
import torch
from hypothesis import given, strategies as st
from msgspec.structs import replace
from safetensors.torch import save_file

import kar_reader
import toy
import wnenrich
from helpers import EXAMPLE, ROOT, assert_refused, command, write_squad
from kar_reader.card import load_checkpoint, save_checkpoint

CASES = list(map(json.loads, (ROOT / "tests/reader/answers.jsonl").read_text("utf-8").splitlines()))


@pytest.fixture(scope="module")
def reader(run):
    return kar_reader.Reader.load(run, precision="float32")


@given(st.text(st.characters() | st.sampled_from(" .")), st.text())
def test_any_text_gets_an_answer_that_is_a_slice(reader, passage, question):
    answer = reader.answer(passage, question, alternatives=2)
    ranked = [answer, *answer.alternatives]
    assert all(found.text == passage[found.start : found.end] and 0 <= found.score <= 1.001 for found in ranked)
    assert [found.score for found in ranked] == sorted((found.score for found in ranked), reverse=True)
    tokens = reader.annotating.annotator.annotate(passage).passage.tokens
    assert bool(answer.text) == any(token[0].isalnum() for token in tokens)


@pytest.mark.parametrize("place", [0, 1904, 2500, 5000])
def test_the_answer_is_found_anywhere_in_a_huge_passage(reader, place):
    filler = "The goat eats grass. "
    answer = reader.answer(filler * place + "The crow eats corn. " + filler * (5000 - place), "What does the crow eat?")
    assert (answer.text, answer.start) == ("corn", len(filler) * place + 14)


def test_several_threads_give_the_answers_of_one_and_are_left_as_they_were(reader):
    pairs = [("The goat eats grass. " * i + "The crow eats corn.", "What does the crow eat?") for i in range(99)]
    alone = reader.answer_all(pairs)
    torch.set_num_threads(3)
    try:
        assert reader.answer_all(pairs) == alone
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(1)


def test_predict_answers_every_question(run, tmp_path):
    questions = [{"id": 1, "question": "What does the crow eat?"}, {"id": 1, "question": ""}]
    source = write_squad(tmp_path / "in.json", ("The crow eats corn.", questions), ("", [{"question": "?"}]), ("A", []))
    assert command("kar_reader", "predict", source, "-o", tmp_path / "out", "--run", run, "--run", run).returncode == 0
    found = json.loads((tmp_path / "out").read_text())
    assert (list(found)[:2], list(found.values())[::2]) == (["1", "1#2"], ["corn", ""])


def test_annotated_and_raw_files_get_the_same_answers(reader, tmp_path):
    wnenrich.annotate_file(EXAMPLE, tmp_path / "otters.parquet", chi=5)
    assert reader.predict(tmp_path / "otters.parquet") == reader.predict(EXAMPLE)


def test_an_ensemble_refuses_other_tokens(reader, run, tmp_path):
    weights, card = load_checkpoint(run)
    settings = card.settings | {"tokenizer": "spacy:en_core_web_sm:0"}
    save_checkpoint(tmp_path / "model.safetensors", weights, replace(card, settings=settings))
    with pytest.raises(wnenrich.InputError, match="different tokens"):
        kar_reader.Ensemble([reader, kar_reader.Reader.load(tmp_path)])


def test_vectors_may_move_but_not_change(run, vectors, tmp_path):
    assert kar_reader.Reader.load(run, vectors=shutil.copy(vectors, tmp_path)).answer("The crow eats corn.", "?").text
    with pytest.raises(wnenrich.InputError, match="not those that the reader was trained with"):
        kar_reader.Reader.load(run, vectors=toy.write_vectors(tmp_path / "other.txt", 11))


def test_damaged_and_newer_checkpoints_are_refused(run, tmp_path):
    whole, path = (run / "model.safetensors").read_bytes(), tmp_path / "model.safetensors"
    for content in (whole[:-9], whole[:-1] + bytes([whole[-1] ^ 1]), whole.replace(b"hypernym", b"hypermyn"), b""):
        path.write_bytes(content)
        with pytest.raises(wnenrich.InputError, match="damaged"):
            kar_reader.Reader.load(tmp_path)
    save_file({}, path, {"format": "3"})
    with pytest.raises(wnenrich.InputError, match="Upgrade"):
        kar_reader.Reader.load(tmp_path)


def test_the_bundled_reader_answers(bundled):
    passage = "The town built its lighthouse in 1871, after a storm sank three ships."
    result = command("kar_reader", "ask", "--passage", passage, "--question", "How many vessels were lost?")
    assert result.stdout == "three\n"


def test_the_bundled_reader_has_its_score_on_dev(bundled, data):
    answers = bundled.predict(data / "dev-v1.1.json.gz", alternatives=1)
    best_spans = {name: answer.text or answer.alternatives[0].text for name, answer in answers.items()}
    assert kar_reader.evaluate(data / "dev-v1.1.json.gz", best_spans)["f1"] >= 81
    assert sum(not answer.text for answer in answers.values()) <= 0.05 * len(answers)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_the_bundled_reader_on_everyday_text(bundled, case, request):
    if case["id"] == "whole-2":
        request.applymarker(pytest.mark.xfail(reason='The URL is whole, but "for all users" follows it.', strict=True))
    assert bundled.answer(case["context"], case["question"]).text == case.get("answer", "")


def test_a_question_past_the_limit_is_refused(reader):
    with pytest.raises(wnenrich.LimitError, match="limit is 10,000"):
        reader.answer_all([("The crow eats corn.", "What?"), ("The crow eats corn.", "why " * 100_000)])


def test_the_batch_size_changes_no_answer(run):
    found = [kar_reader.Reader.load(run, precision="float32", batch_size=size).predict(EXAMPLE) for size in (1, 5)]
    assert [answer.text for answer in found[0].values()] == [answer.text for answer in found[1].values()]


def test_predict_replaces_only_predictions(run, tmp_path):
    other = tmp_path / "other.json"
    other.write_text('{"name": "mine"}')
    for target in (other, run / "metrics.jsonl", run / "dev-predictions.json"):
        assert_refused(command("kar_reader", "predict", EXAMPLE, "-o", target), "--force")
    assert other.read_text() == '{"name": "mine"}'
    for options in (["--details", "--force"], []):
        assert command("kar_reader", "predict", EXAMPLE, "-o", other, *options).returncode == 0
    assert command("kar_reader", "predict", EXAMPLE, "-o", f"{tmp_path}/new/").returncode == 0
    assert (tmp_path / "new/otters.predictions.json").read_text() == other.read_text()
