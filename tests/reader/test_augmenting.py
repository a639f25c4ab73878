"""Made-up examples, a teacher, graded links, and the calibration that they make possible."""

import re

import numpy as np
import pytest
import torch
from hypothesis import given, settings, strategies as st
from torch.testing import assert_close

import kar_reader
import toy
import wnenrich
from helpers import EXAMPLE
from kar_reader.card import load_checkpoint
from kar_reader.data.annotating import Annotating
from kar_reader.data.augment import MAKERS, Pool, made_up
from kar_reader.training.abstaining import logistic_fit
from kar_reader.training.losses import distillation_loss
from wnenrich import Answer, Question, Record

ANNOTATING = Annotating(wnenrich.Settings(), 400, {})
VALUE = re.compile(r"\S+@\S+|https?://\S+|\S+\.(txt|py|json|pdf|md)|[v+]?\d[-.\d ]+")


@pytest.fixture(scope="module")
def pool():
    passage = " Mara Quill built the first mill in 1871. The Straße was İ.e. long, and\nTarn Mills bought it."
    asked = {"When did Mara Quill build the first mill?": "1871", "Who bought it?": "Tarn Mills", "?": "Straße was"}
    more = Record(passage, [Question(text, None, [Answer(answer)]) for text, answer in asked.items()], "Mill")
    return Pool(ANNOTATING.examples(wnenrich.Corpus([*wnenrich.read_records(EXAMPLE), more])), ANNOTATING.wordnet)


@settings(max_examples=30)
@given(st.integers(0, 2**32))
def test_made_up_examples_keep_a_true_answer_or_have_none(pool, seed):
    true = {" ".join(example.answer.upper().lower().split()) for example in pool.all}
    for name, maker in MAKERS.items():
        records = made_up(pool, {maker: 3}, seed)
        assert records == made_up(pool, {maker: 3}, seed) != []
        for record in records:
            (question,) = record.questions
            assert (question.answers == []) == (name == "unanswerable")
            for answer in question.answers:
                assert record.context.startswith(answer.text, answer.answer_start)
                is_value = name == "recast" and VALUE.fullmatch(answer.text)
                assert is_value or " ".join(answer.text.upper().lower().split()) in true


def test_a_misleading_sentence_states_the_changed_question(pool):
    passages = "\n".join(record.context for record in made_up(pool, {MAKERS["misleading"]: 200}, 0))
    assert re.search(r"Mara Quill build the (last|second) mill in [^.]+\.", passages)


def test_a_question_on_one_sentence_may_be_short_and_a_form_may_lack_its_field(pool):
    recast, unanswerable = (made_up(pool, {MAKERS[name]: 200}, 0) for name in ("recast", "unanswerable"))
    asked = {(record.context, record.questions[0].text) for record in recast}
    assert ("Mara Quill built the first mill in 1871.", "When did she build the first mill?") in asked

    def has_date(records):
        return {"date" in r.context.lower() for r in records if r.questions[0].text == "What is the date?"}

    assert (has_date(recast), has_date(unanswerable)) == ({True}, {False})


def test_line_breaks_and_graded_links_reach_the_model(vectors):
    pair = wnenrich.Annotator(rule="graded").annotate("A goat\neats\n\ncorn", "Which animal eats?")
    examples = Annotating(pair.settings, 400, {}).examples([Record(pair.passage.text, [Question(pair.question.text)])])
    assert examples.line_breaks().tolist() == [0, 0, 1, 2, 0, 0, 0, 0]
    model, lexicon = toy.tiny_model("kar-small", vectors, rule="graded", line_breaks=True)
    batch = toy.batch_of_examples(examples, lexicon).converted(lambda v: v.double() if v.is_floating_point() else v)
    expected = torch.zeros(4, 4, dtype=torch.double)
    for i, links in enumerate(zip(pair.question.z, pair.question.kinds, pair.question.strengths, strict=True)):
        for j, kind, strength in zip(*links, strict=True):
            expected[j, i] = 10 * model.kind_bias[int(kind)].item() * float(strength) ** 0.5
            assert batch.passage.features[0, j, 15 + int(kind)] >= strength**0.5 - 1e-6
    assert expected[1, 1] != 0
    biased = model(batch).similarity
    model.kind_bias.data.zero_()
    assert_close((biased - model(batch).similarity)[0, :4, :4], expected, rtol=1e-5, atol=1e-6)


def test_distillation_is_the_softened_divergence():
    ours, theirs = torch.randn(2, 3, 2, 5, generator=torch.Generator().manual_seed(0))
    softened = [torch.distributions.Categorical(logits=logits / 2) for logits in (theirs, ours)]
    assert_close(distillation_loss(ours, theirs, 2), 4 * torch.distributions.kl_divergence(*softened).sum(1))


def test_a_student_learns_from_its_teacher_and_not_from_wrong_labels(tmp_path, task, run):
    wrong = re.sub(r'"answers": \[.*?\]', '"answers": [{"text": "The", "answer_start": 0}]', task["train"].read_text())
    (tmp_path / "wrong.json").write_text(wrong)
    taught = task | {"train": tmp_path / "wrong.json", "teacher_weight": 1.0}
    assert kar_reader.train(out=tmp_path / "run", **taught, teacher=run)["dev"]["f1"] > 90
    kar_reader.train(out=tmp_path / "again", **taught, teacher=tmp_path / "run/teacher.npz")
    assert_close(load_checkpoint(tmp_path / "again")[0], load_checkpoint(tmp_path / "run")[0], rtol=0, atol=0)


def test_made_up_examples_teach_a_reader_to_abstain_and_resume_exactly(tmp_path, task):
    dev = toy.write_task(tmp_path / "dev.json", 40, 1)
    options = task | {
        "dev": dev,
        "epochs": 14,
        "unanswerable": 1.0,
        "misleading": 0.1,
        "recast": 0.1,
        "rule": "graded",
        "line_breaks": True,
    }
    kar_reader.train(out=tmp_path / "run", **options)
    kar_reader.train(out=tmp_path / "paused", **options, minutes=1e-9)
    kar_reader.train(task["train"], out=tmp_path / "paused", resume=True, minutes=60)
    assert_close(load_checkpoint(tmp_path / "paused")[0], load_checkpoint(tmp_path / "run")[0], rtol=0, atol=0)

    kar_reader.export(tmp_path / "run")
    reader, passage = kar_reader.Reader.load(tmp_path / "run"), "The crow eats corn. The wolf eats meat."
    assert reader.card.calibration is not None
    right, none = (reader.answer(passage, f"What does the {who} eat?") for who in ("crow", "goat"))
    forced = reader.answer(passage, "What does the goat eat?", always_answer=True)
    assert (right.text, none.text) == ("corn", "") and forced.text and forced.score < 0.3 < 0.6 < right.score
    wnenrich.annotate_file(dev, tmp_path / "paper.parquet")  # Under the other rule, so it is annotated again.
    assert reader.predict(tmp_path / "paper.parquet") == reader.predict(dev)


def test_the_logistic_fit_finds_the_weights_that_made_the_data():
    random = np.random.default_rng(0)
    features = np.column_stack([np.ones(20_000), random.normal(size=20_000)])
    targets = random.random(20_000) < 1 / (1 + np.exp(-features @ [0.5, -2]))
    assert logistic_fit(features, targets) == pytest.approx((0.5, -2), abs=0.06)
