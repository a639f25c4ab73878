import json
import shutil

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given, settings, strategies as st
from torch.testing import assert_close

import kar_reader
import toy
import wnenrich
from helpers import assert_refused, command
from kar_reader.card import load_checkpoint
from kar_reader.experiments.report import report
from kar_reader.models import preset

BERT, ROBERTA = "google-bert/bert-base-uncased", "FacebookAI/roberta-base"


def fresh(folder, **changes):
    return toy.new_model(preset("kar-encoder").with_changes(changes), encoder=folder)


@pytest.fixture(scope="module")
def roberta(tmp_path_factory):
    return toy.write_encoder(tmp_path_factory.mktemp("roberta"), "roberta", ROBERTA, max_position_embeddings=66)


@pytest.mark.parametrize(
    ("kind", "tokenizer", "changes", "takes_bias"),
    [
        ("bert", BERT, {}, True),
        ("roberta", ROBERTA, {"type_vocab_size": 1}, True),
        ("distilbert", BERT, {}, True),
        ("electra", BERT, {"embedding_size": 8}, True),
        ("mpnet", ROBERTA, {}, True),
        ("t5", "google-t5/t5-small", {"d_kv": 4, "d_ff": 16}, True),
        ("modernbert", BERT, {"local_attention": 4, "pad_token_id": 0}, False),
    ],
)
def test_at_its_initial_weights_the_encoder_is_the_plain_model(tmp_path, pairs, kind, tokenizer, changes, takes_bias):
    model, lexicon = fresh(toy.write_encoder(tmp_path, kind, tokenizer, **changes))
    assert lexicon.encoder.takes_bias == takes_bias
    plain = (transformers.T5EncoderModel if kind == "t5" else transformers.AutoModel).from_pretrained(tmp_path)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path)
    batch = toy.batch_of(pairs, lexicon)
    assert batch.question.links.numel() and batch.passage.links.numel()
    ours = model.encode(batch)
    for row, pair in enumerate(pairs):
        inputs = tokenizer(pair.question.text, pair.passage.text, return_tensors="pt")
        expected = plain(**inputs).last_hidden_state[0]
        assert_close(ours[row, : len(expected)], expected, rtol=1e-4, atol=1e-4)
    for weights in (model.features, model.bias)[: 1 + takes_bias]:
        torch.nn.init.normal_(weights, std=0.05)
        before, ours = ours, model.encode(batch)
        assert not torch.allclose(before, ours, atol=1e-3)


def test_the_bias_is_where_the_subword_matrix_has_links(encoder, pairs):
    model, lexicon = fresh(encoder)
    with torch.no_grad():
        model.bias[:] = (torch.arange(3).view(3, 1, 1) * 10 + torch.arange(1, 7).view(6, 1)) / model.BIAS_GAIN
    bias = model.attention_bias(toy.batch_of(pairs, lexicon)).detach().round()
    for row, pair in enumerate(pairs):
        encoding = lexicon.encoder.loaded_tokenizer.encode(pair.question.text, pair.passage.text)
        hops = wnenrich.subword_matrix(pair, encoding) + 1
        asked = hops * np.equal(encoding.sequence_ids, 0)[:, None]
        within = hops - asked
        expected = asked + (asked.T + 10) * (asked.T > 0) + (within + 20) * (within > 0)
        assert bias[row, 1, : len(hops), : len(hops)].tolist() == expected.tolist()


@pytest.fixture(scope="module")
def short(roberta):
    """An encoder with 64 positions."""
    return fresh(roberta, window=24)


@settings(max_examples=40)
@given(st.lists(st.text(min_size=1), min_size=1, max_size=30).map(" ".join).filter(str.split), st.text(max_size=20))
def test_each_token_is_read_however_many_subwords_the_window_has(short, annotator, passage, question):
    model, lexicon = short
    pair = annotator.annotate("a " + passage, question)
    batch = toy.batch_of([pair], lexicon)
    assert batch.subwords.ids.shape[1] <= 64
    for real, edges, owners in zip(batch.passage.mask, batch.subwords.edges, batch.subwords.owners, strict=True):
        first, last = edges[: len(real)][real].T
        assert (first <= last).all() and (first[1:] >= last[:-1]).all()
        assert (owners[first] < len(real)).all()
    assert model(batch).start.isfinite().all()


def test_a_question_that_leaves_no_room_is_refused(short, annotator):
    with pytest.raises(wnenrich.LimitError, match="70 tokens"):
        toy.batch_of([annotator.annotate("Otters eat fish.", "why " * 70)], short[1])


def test_special_tokens_in_a_text_stay_text(encoder, annotator):
    lexicon = fresh(encoder)[1]
    ids = toy.batch_of([annotator.annotate("Write [SEP] here.", "What?")], lexicon).subwords.ids
    assert (ids == lexicon.encoder.loaded_tokenizer.token_to_id("[SEP]")).sum() == 2


def test_it_trains_resumes_and_answers_without_its_source(tmp_path, encoder, task, run):
    source, out = shutil.copytree(encoder, tmp_path / "encoder"), tmp_path / "run"
    files = task["train"], task["dev"]
    options = {"model": "kar-encoder", "epochs": 100, "learning_rate": 5e-3, "window": 32, "evaluate_every": 1000}
    best = kar_reader.train(*files, tmp_path / "unbroken", encoder=str(source), **options)
    assert best["dev"]["f1"] > 90
    kar_reader.train(*files, out, encoder=str(source), minutes=1e-9, **options)
    shutil.rmtree(source)
    kar_reader.train(*files, out, resume=True, minutes=60)
    assert_close(load_checkpoint(out)[0], load_checkpoint(tmp_path / "unbroken")[0], rtol=0, atol=0)

    predict = ["predict", task["dev"], "-o", tmp_path / "answers.json", "--run", out]
    assert command("kar_reader", *predict, env={"HF_HUB_OFFLINE": "1"}).stderr == ""
    assert json.loads((tmp_path / "answers.json").read_text()) == json.loads((out / "dev-predictions.json").read_text())
    both = kar_reader.Ensemble([kar_reader.Reader.load(out), kar_reader.Reader.load(run)])
    assert both.answer("The wolf eats meat. The crow eats corn.", "What does the crow eat?").text == "corn"
    assert kar_reader.train(*files, tmp_path / "tuned", start_from=out, epochs=1)["dev"]["f1"] > 90
    report([out], tmp_path / "page.html")
    assert "kar-encoder" in (tmp_path / "page.html").read_text()


def test_mistakes_are_refused(tmp_path, encoder, task):
    decoder = toy.write_encoder(tmp_path / "decoder", "gpt2", ROBERTA)
    bare = shutil.copytree(encoder, tmp_path / "bare", ignore=shutil.ignore_patterns("tok*", "vocab*"))
    cut = shutil.copytree(encoder, tmp_path / "cut")
    (cut / "model.safetensors").write_bytes(b"")
    for changes, message in [
        ({"encoder": str(decoder)}, "left to right"),
        ({"encoder": str(bare)}, "tokenizer"),
        ({"encoder": str(cut)}, "Cannot use"),
        ({"encoder": str(tmp_path)}, "no config.json"),
        ({"encoder": str(encoder), "window": 512}, "512 positions"),
        ({"encoder": str(encoder), "model": "kar-small"}, "--model kar-encoder"),
        ({"encoder": str(encoder), "vectors": "glove.txt"}, "does not use 'vectors'"),
    ]:
        with pytest.raises(wnenrich.Error, match=message):
            kar_reader.train(task["train"], task["dev"], tmp_path / "run", **{"model": "kar-encoder"} | changes)
    train = ["train", task["train"], "--dev", task["dev"], "--out", tmp_path / "run", "--model", "kar-encoder"]
    assert_refused(command("kar_reader", *train, "--encoder", "no/such", env={"HF_HUB_OFFLINE": "1"}), "--encoder")
