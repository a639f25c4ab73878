import pytest
import torch
from torch.testing import assert_close

import equations
import toy
from kar_reader.models import PRESETS
from kar_reader.models.layers.embeddings import look_up
from kar_reader.models.mpcm import Perspectives
from kar_reader.training.losses import relative_logits, span_loss

EXACT = {"rtol": 1e-8, "atol": 1e-9}


@pytest.fixture(params=PRESETS)
def any_model(request, vectors):
    encoder = request.getfixturevalue("encoder") if "encoder" in PRESETS[request.param].flat() else None
    return toy.tiny_model(request.param, vectors, encoder)


def run(model, batch):
    return model(batch.converted(lambda values: values.double() if values.is_floating_point() else values))


def trimmed(output, row, pair):
    n, m = len(pair.passage), len(pair.question)
    return output.start[row, :n].softmax(0), output.end[row, :n].softmax(0), output.similarity[row, :n, :m]


def test_each_layer_of_kar_equals_the_papers_equations(pairs, vectors, annotator):
    model, lexicon = toy.tiny_model("kar", vectors)

    def vector_of(word):
        return torch.from_numpy(lexicon.vectors.look_up([word])[0]).double() if word.lower() in toy.WORDS else None

    def synonyms_of(word):
        return [other for other in annotator.wordnet.synonyms(word) if other.lower() in toy.WORDS]

    assert synonyms_of("corn") == ["maize"]
    seen = {}
    for name, layer in model.named_children():
        layer.register_forward_hook(
            lambda _, __, out, name=name: seen.setdefault(name, []).extend(out if isinstance(out, list) else [out])
        )
    output = run(model, toy.batch_of(pairs, lexicon))
    for row, pair in enumerate(pairs):
        *expected, layers = equations.kar(model, pair, vector_of, synonyms_of)
        for name, matrices in layers.items():
            for ours, matrix in zip(seen[name], matrices, strict=True):
                assert_close(ours[row, : matrix.shape[1]], matrix.T, **EXACT)
        assert_close(trimmed(output, row, pair), expected, **EXACT)


@pytest.mark.parametrize("name", ["mpcm", "bidaf-gru", "bidaf-lstm"])
def test_each_baseline_equals_its_papers_equations(pairs, vectors, name):
    model, lexicon = toy.tiny_model(name, vectors)
    output = run(model, toy.batch_of(pairs, lexicon))

    def columns(text):
        found = torch.from_numpy(lexicon.vectors.look_up(text.tokens)).double()
        scaled = (found - found.mean(1, True)) / (found.var(1, correction=0, keepdim=True) + 1e-5).sqrt()
        return torch.where(found.any(1, True), scaled, model.vectors.unknown).T

    for row, pair in enumerate(pairs[:3]):
        texts = columns(pair.passage), columns(pair.question)
        expected = equations.mpcm(model, *texts) if name == "mpcm" else equations.bidaf(model, *texts, "lstm" in name)
        assert_close(trimmed(output, row, pair), expected, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("share", [False, True])
def test_an_example_scores_the_same_alone_and_in_a_padded_batch(pairs, any_model, share):
    model, lexicon = any_model
    batch = toy.batch_of(pairs, lexicon, share_passages=share)
    assert len(batch.distinct_passages.words) == len(pairs) - share
    together = run(model, batch)
    for row, pair in enumerate(pairs):
        alone = run(model, toy.batch_of([pair], lexicon))
        assert_close(trimmed(together, row, pair), trimmed(alone, 0, pair), **EXACT)
        assert_close(together.no_answer[row], alone.no_answer[0], **EXACT)


@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16])
def test_all_is_finite_with_no_links_no_vectors_and_no_question(annotator, any_model, precision):
    model, lexicon = any_model[0].float().train(), any_model[1]
    batch = toy.batch_of([annotator.annotate("Of which", ""), annotator.annotate("!", "Who")], lexicon)
    assert batch.passage.links.numel() == batch.question.links.numel() == 0
    with torch.autocast("cpu", enabled=precision == torch.bfloat16):
        output = model(batch)
    span_loss(relative_logits(output, batch.passage.mask, False), torch.tensor([[0, 1], [-1, -1]])).sum().backward()
    assert all(values.isfinite().all() for values in output)
    # A weight with no gradient at all would stall training on several processes.
    trained = [weights for weights in model.parameters() if weights.requires_grad]
    assert all(weights.grad is not None and weights.grad.isfinite().all() for weights in trained)


@pytest.mark.parametrize(("embedding", "width"), [("word", 10), ("character", 8), ("dependency", 10), ("synonymy", 10)])
def test_each_embedding_can_be_switched_off(pairs, vectors, embedding, width):
    model, lexicon = toy.tiny_model("kar", vectors, **{f"{embedding}_embedding": False})
    assert model.lexical.width == 38 - width
    assert run(model, toy.batch_of(pairs, lexicon)).start.isfinite().all()


def test_cosine_is_zero_on_a_zero_vector():
    assert not Perspectives(4)(torch.zeros(1, 2, 4), torch.ones(1, 1, 4)).any()


def test_a_frequent_words_gradient_is_summed_in_float32():
    table = torch.ones(2, 4, dtype=torch.bfloat16, requires_grad=True)
    with torch.autocast("cpu"):
        rows = look_up(table, torch.zeros(4, 256, dtype=torch.long))
    rows.sum().backward()
    assert rows.dtype == torch.bfloat16 and table.grad[0].tolist() == [1024] * 4  # In bfloat16 it stops at 256.
