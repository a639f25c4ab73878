import numpy as np
import pytest
import torch
import transformers

import kar_reader
import wnenrich
from helpers import EXAMPLE, pretrained_tokenizer

PASSAGE, QUESTION = "The storm sank three ships in the bay", "How many ships sank?"


def write_reader(folder, abstains=False):
    tokenizer = pretrained_tokenizer("google-bert/bert-base-uncased")
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2, "num_hidden_layers": 1}
    torch.manual_seed(0)
    model = transformers.BertForQuestionAnswering(transformers.BertConfig(initializer_range=0.2, **sizes)).eval()
    with torch.no_grad():  # The first position then wins every softmax, or loses it.
        model.bert.embeddings.position_embeddings.weight[0, 0] = 50
        model.qa_outputs.weight[:, 0] = 9 if abstains else -9
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model, tokenizer


def test_a_hugging_face_reader_gives_its_own_best_span_and_exports(tmp_path):
    model, tokenizer = write_reader(tmp_path)
    encoding = tokenizer(QUESTION, PASSAGE, return_tensors="pt")
    inside = np.flatnonzero(np.equal(encoding.sequence_ids(), 1))
    output = model(**encoding)
    spans = torch.outer(output.start_logits[0, inside].softmax(0), output.end_logits[0, inside].softmax(0)).triu()
    first, last = divmod(int(spans.argmax()), len(inside))
    expected = " ".join(PASSAGE.split()[first : last + 1]), pytest.approx(spans.max().item(), abs=1e-4)

    reader = kar_reader.Reader.load(tmp_path, precision="float32")
    assert reader.card.threshold is None
    assert ((found := reader.answer(PASSAGE, QUESTION)).text, found.score) == expected
    kar_reader.export(tmp_path, precision="float32")
    exported = kar_reader.Reader.load(tmp_path)
    assert type(exported.backend).__name__ == "OnnxBackend"
    assert ((found := exported.answer(PASSAGE, QUESTION)).text, found.score) == expected
    wnenrich.annotate_file(EXAMPLE, tmp_path / "otters.parquet")
    assert exported.predict(tmp_path / "otters.parquet") == exported.predict(EXAMPLE)
    assert len(kar_reader.Ensemble([exported, kar_reader.Reader.load()]).predict(EXAMPLE)) == 6


@pytest.mark.parametrize("exported", [False, True])
def test_a_span_does_not_cut_a_subword(tmp_path, exported):
    assert write_reader(tmp_path)[1].tokenize("°C") == ["°c"]
    if exported:
        kar_reader.export(tmp_path, precision="float32")
    reader = kar_reader.Reader.load(tmp_path)
    found = reader.answer("°C", QUESTION)
    assert (found.text, found.score) == ("°C", pytest.approx(1))
    assert reader.answer("C", QUESTION).text == "C"
    found = reader.answer("don't", QUESTION)  # "don" overlaps our "do" and "n't", and no rule of decoding joins those.
    assert (found.text, found.score) == ("don't", pytest.approx(1))


def test_one_that_was_trained_to_abstain_does(tmp_path):
    write_reader(tmp_path, abstains=True)
    ask = kar_reader.pipeline(tmp_path)
    assert ask(QUESTION, PASSAGE, handle_impossible_answer=True)["answer"] == "" != ask(QUESTION, PASSAGE)["answer"]


def test_an_encoder_without_a_trained_head_is_refused(encoder):
    with pytest.raises(wnenrich.InputError, match="not been trained to answer"):
        kar_reader.Reader.load(encoder)


def test_the_pipelines_call_forms(bundled):
    ask, item = kar_reader.pipeline(bundled), {"question": QUESTION, "context": PASSAGE}
    one = ask(**item)
    assert one == {"answer": "three", "start": 15, "end": 20, "score": pytest.approx(0.9, abs=0.1)}
    assert ask(item) == ask([item]) == ask(QUESTION, PASSAGE) == one
    for several in (ask([item, item]), ask(item, item), ask(question=[QUESTION] * 2, context=PASSAGE)):
        assert [found["answer"] for found in several] == ["three"] * 2
    assert [len(found) for found in ask([item, item], top_k=3)] == [3, 3]
    assert " " not in ask(question="What sank?", context=PASSAGE, max_answer_len=1)["answer"]
    with pytest.raises(wnenrich.InputError, match="2 questions, but 1 contexts"):
        ask(question=[QUESTION] * 2, context=[PASSAGE])
