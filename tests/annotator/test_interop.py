import numpy as np
import pytest

import plain_links
import wnenrich
from helpers import EXAMPLE, pretrained_tokenizer, python

PASSAGE = (
    "  😀 Café parrots  eat keratinous birdseed;\nthe parrot's feathers hold keratin, and cockatoos can't fly. " * 3
)
QUESTION = "Which cockatoo has  keratin in its plumage?"
ROWS = [{"context": r.context, "question": q.text} for r in wnenrich.read_records(EXAMPLE) for q in r.questions]


@pytest.fixture(
    scope="module", params=["google-bert/bert-base-uncased", "FacebookAI/roberta-base", "google-t5/t5-small"]
)
def tokenizer(request):
    return pretrained_tokenizer(request.param)


@pytest.mark.parametrize("question_first", [True, False])
@pytest.mark.parametrize("length", [512, 48])
def test_subword_links_equal_those_by_character(annotator, tokenizer, question_first, length):
    pair = annotator.annotate(PASSAGE, QUESTION)
    encoded = tokenizer(
        *((QUESTION, PASSAGE) if question_first else (PASSAGE, QUESTION)),
        truncation="only_second" if question_first else "only_first",
        max_length=length,
        stride=8,
        padding=True,
        return_overflowing_tokens=True,
    )
    assert (len(encoded.encodings) > 2) == (length == 48)
    for window in encoded.encodings:

        def subwords(text, token, window=window):
            side = (text is pair.passage) == question_first
            characters = set(range(text.starts[token], text.ends[token]))
            return [
                i
                for i, span in enumerate(window.offsets)
                if window.sequence_ids[i] == side and characters & set(range(*span))
            ]

        expected = {}
        for text in (pair.passage, pair.question):
            for token, row in enumerate(plain_links.rows_of(text)):
                for position, hops in row.items():
                    for cell in (
                        (i, j) for i in subwords(text, token) for j in subwords(pair.passage, position) if i != j
                    ):
                        expected[cell] = min(hops, expected.get(cell, 99))
        edges, hops = wnenrich.subword_links(pair, window, question_first=question_first)
        assert list(zip(map(tuple, edges.T.tolist()), hops.tolist(), strict=True)) == sorted(expected.items())
        matrix = wnenrich.subword_matrix(pair, window, question_first=question_first)
        assert (matrix >= 0).sum() == len(expected) > 0


def test_a_tokenizer_of_single_letters(annotator):
    from tokenizers import Tokenizer, models

    letters = Tokenizer(models.BPE({letter: i for i, letter in enumerate("adgo ")}, []))
    pair = annotator.annotate("dog a dog", "a dog")
    expected = np.full((14, 14), -1)
    expected[2:5, 5:8] = expected[2:5, 11:] = expected[5:8, 11:] = expected[11:, 5:8] = 0
    assert np.array_equal(wnenrich.subword_matrix(pair, letters.encode("a dog", "dog a dog")), expected)


def test_an_encoding_of_given_tokens(annotator, tokenizer):
    pair = annotator.annotate_tokens(["the", "dog", "saw", "it"], ["which", "dog"])
    encoding = tokenizer(pair.question.tokens, pair.passage.tokens, is_split_into_words=True)
    edges, _ = wnenrich.subword_links(pair, encoding, is_split_into_words=True)
    places = list(zip(encoding.sequence_ids(), encoding.word_ids(), strict=True))
    assert {(places[i], places[j]) for i, j in edges.T} == {((0, 1), (1, 1))}
    with pytest.raises(wnenrich.InputError, match="is_split_into_words"):
        wnenrich.subword_links(pair, encoding)


def test_the_wrong_order_is_refused(annotator, tokenizer):
    for texts in [
        (PASSAGE, QUESTION),
        ("A dog runs.", "A cat eats."),
        ("A man eats a pie.", "A man eats a pig."),
        ("A dog.", ""),
    ]:
        pair = annotator.annotate(*texts)
        for options in ({}, {"truncation": True, "max_length": 7} if texts[0] == PASSAGE else {}):
            wnenrich.subword_links(pair, tokenizer(*texts, **options), question_first=False)
            with pytest.raises(wnenrich.InputError, match="question_first=False"):
                wnenrich.subword_links(pair, tokenizer(*texts, **options))
            with pytest.raises(wnenrich.InputError, match="question_first=True"):
                wnenrich.subword_links(pair, tokenizer(*texts[::-1], **options), question_first=False)
    pair = annotator.annotate("A dog runs.", "A cat eats.")
    split = tokenizer(pair.passage.tokens, pair.question.tokens, is_split_into_words=True)
    with pytest.raises(wnenrich.InputError, match="question_first=False"):
        wnenrich.subword_links(pair, split, is_split_into_words=True)


def test_subwords_carry_kinds_and_strengths(annotator, graded, tokenizer):
    passage, question = "A cockatoo sold it.", "Which bird did she buy?"
    pair, encoding = graded.annotate(passage, question), tokenizer(question, passage)
    in_passage, in_question = wnenrich.subword_ranges(pair, encoding)
    kinds, strengths = (wnenrich.subword_matrix(pair, encoding, name) for name in ("kinds", "strengths"))
    for token, position, kind in [(1, 1, "hyponym"), (4, 2, "antonym")]:
        cells = slice(*in_question[token]), slice(*in_passage[position])
        assert set(kinds[cells].flat) == {wnenrich.KINDS.index(kind)}
        assert set(strengths[cells].flat) == set(pair.question.strengths[token])
    edges, values = wnenrich.subword_links(pair, encoding, "strengths")
    assert (edges.tolist(), values.tolist()) == (np.argwhere(kinds >= 0).T.tolist(), strengths[strengths > 0].tolist())
    with pytest.raises(wnenrich.SettingsError, match="graded"):
        wnenrich.subword_links(annotator.annotate(passage, question), encoding, "kinds")


@pytest.mark.parametrize("form", [None, "numpy"])
def test_a_row_of_a_data_set_serves_as_its_pair(graded, form):
    from datasets import Dataset

    tokenizer = pretrained_tokenizer("google-bert/bert-base-uncased")
    source = Dataset.from_list(ROWS).rename_columns({"context": "premise", "question": "hypothesis"})
    mapped = source.map(wnenrich.LinkColumns(graded, "premise", "hypothesis"), batched=True, remove_columns=["premise"])
    for texts, row in zip(ROWS, mapped.with_format(form), strict=True):
        pair, encoding = graded.annotate(*texts.values()), tokenizer(texts["question"], texts["context"])
        assert list(row["premise_supersenses"]) == pair.passage.supersenses
        for name in ("hops", "kinds", "strengths"):
            assert np.array_equal(*(wnenrich.subword_matrix(linked, encoding, name) for linked in (row, pair)))
    for bad in (mapped[:2], ROWS[0], mapped[0] | {"hypothesis_z": [[999] * len(z) for z in mapped[0]["hypothesis_z"]]}):
        with pytest.raises(wnenrich.InputError, match="row"):
            wnenrich.subword_links(bad, encoding)


@pytest.mark.parametrize(("options", "form"), [({}, None), ({"num_proc": 2, "batch_size": 2}, None), ({}, "numpy")])
def test_datasets_map(annotator, options, form):
    from datasets import Dataset

    rows = [*ROWS, {"context": None, "question": ""}]
    source = Dataset.from_list(rows).with_format(form)
    mapped = source.map(wnenrich.LinkColumns(), batched=True, remove_columns=["question"], **options).with_format(None)
    assert "question" not in mapped.column_names
    for row, found in zip(rows, mapped, strict=True):
        pair = annotator.annotate(row["context"] or "", row["question"])
        assert (found["context"], found["context_tokens"]) == (row["context"], pair.passage.tokens)
        assert (found["context_z"], found["question_hops"]) == (pair.passage.z.tolist(), pair.question.hops.tolist())


def test_datasets_with_one_column_and_a_fingerprint_that_follows_the_settings():
    program = """
import datasets, wnenrich
data = datasets.Dataset.from_dict({"text": ["A dog and a puppy."]})
for chi in (3, 3, 0):
    mapped = data.map(wnenrich.LinkColumns(wnenrich.Annotator(chi), "text", None), batched=True)
    print(mapped._fingerprint, mapped[0]["text_z"][1])
"""
    first, second = (python("-c", program, env={"PYTHONHASHSEED": seed}).stdout.splitlines() for seed in "12")
    assert first == second
    assert first[0] == first[1] and first[0].endswith("[4]") and first[0].split()[0] != first[2].split()[0]


def test_given_tokens(annotator):
    pair = annotator.annotate(ROWS[0]["context"], ROWS[0]["question"])
    found = annotator.annotate_tokens(pair.passage.tokens, pair.question.tokens)
    assert (found.passage.tags, found.passage.z, found.question.z) == (
        pair.passage.tags,
        pair.passage.z,
        pair.question.z,
    )
    assert (found.settings.tokenizer, found.settings.tagger) == ("given", "builtin")
    for tag, expected in (("NN", [[1]]), ("VB", [[]]), ("DT", [[]])):
        tagged = annotator.annotate_tokens(["a b", "puppy"], ["dog"], question_tags=[tag])
        assert tagged.question.z.tolist() == expected
    for bad in (
        {"passage": "dog"},
        {"passage": ["dog"], "passage_tags": []},
        {"passage": ["dog"], "passage_tags": ["NOUN"]},
    ):
        with pytest.raises(wnenrich.InputError):
            annotator.annotate_tokens(**bad)


def test_the_spacy_component(spacy_pipeline):
    import spacy

    for nlp in (spacy.blank("en"), spacy.load(spacy_pipeline)):
        nlp.add_pipe("wnenrich", config={"chi": 1})
        doc = nlp("The  dog saw a\npuppy.")
        assert ([doc[i].text for i in doc[2]._.z], doc[2]._.hops, doc[1]._.z) == (["puppy"], [1], [])


def test_the_spacy_component_in_worker_processes():
    program = """
import spacy
nlp = spacy.blank("en")
nlp.add_pipe("wnenrich")
print([doc[1]._.z for doc in nlp.pipe(["A dog and a puppy."] * 2, n_process=2)])
"""
    assert python("-c", program).stdout == "[[4], [4]]\n"


def test_graded_links_reach_spacy_and_graphs(graded):
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("wnenrich", config={"options": {"rule": "graded"}})
    dog, pair = nlp("The  dog saw a puppy.")[2]._, graded.annotate("The dog saw a puppy.")
    hyponym, strength = wnenrich.KINDS.index("hyponym"), graded.wordnet.relate("dog", "puppy", "n").strength
    assert (dog.z, dog.kinds, dog.strengths, dog.supersense) == ([5], [hyponym], [strength], "noun.animal")
    graph = wnenrich.to_networkx(pair)
    assert graph.edges[1, 4] == {"hops": 1, "kind": "hyponym", "strength": strength}
    assert graph.nodes[1]["supersense"] == "noun.animal"
    assert (wnenrich.edge_kinds(pair)[0], wnenrich.edge_strengths(pair)[0]) == (hyponym, strength)


def test_graphs(annotator):
    pair = annotator.annotate("The dog saw a puppy.", "A puppy?")
    graph = wnenrich.to_networkx(pair)
    expected = {(1, 4): 1, (4, 1): 1, (7, 1): 1, (7, 4): 0}
    assert {(a, b): hops for a, b, hops in graph.edges(data="hops")} == expected
    assert graph.nodes[7] == {"token": "puppy", "tag": pair.question.tags[1], "side": "question", "position": 1}
    assert wnenrich.edge_index(pair).dtype == np.int64
    assert wnenrich.edge_index(pair).T.tolist() == [list(edge) for edge in expected]
