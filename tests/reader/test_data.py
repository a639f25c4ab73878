import gzip
import zipfile
from itertools import pairwise

import numpy as np
import pytest
import torch
from hypothesis import given, strategies as st
from safetensors.torch import save_file
from tokenizers import Tokenizer, models, pre_tokenizers

import plain_links
import toy
import wnenrich
from helpers import EXAMPLE
from kar_reader.data.batching import shuffled_batches
from kar_reader.data.examples import Examples
from kar_reader.data.pieces import PieceVectors
from kar_reader.data.vectors import load_vectors
from kar_reader.data.windows import training_windows, window_starts
from kar_reader.training.splits import hold_out, sample_passages
from wnenrich import Answer, Question, Record

GLOVE = "cat 1 2\n. . . 3 4\nDog 5 6\ncat 7 8\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", GLOVE.encode()),
        ("fasttext.vec", ("\ufeff4 2\r\n" + GLOVE.replace("\n", " \r\n") + "\r\n").encode()),
        ("tabs.txt", b"cat\t1 2\n. . .\t3 4\nDog\t5\t6\n"),
        ("glove.txt.gz", gzip.compress(GLOVE.encode())),
    ],
    ids=["glove", "fasttext", "tabs", "gzip"],
)
def test_text_vectors(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    vectors = load_vectors(str(tmp_path / name))
    assert vectors.look_up(["Cat", ". . .", "Dog", "dog"]).tolist() == [[1, 2], [3, 4], [5, 6], [0, 0]]
    assert load_vectors(str(tmp_path / name), ["Dog"]).digest == vectors.digest


def test_a_zip_with_several_members_asks_which(tmp_path):
    with zipfile.ZipFile(tmp_path / "glove.zip", "w") as archive:
        archive.writestr("small.txt", "cat 1\n")
        archive.writestr("large.txt", GLOVE)
    with pytest.raises(wnenrich.InputError, match=r"glove\.zip/small\.txt"):
        load_vectors(str(tmp_path / "glove.zip"))
    assert load_vectors(str(tmp_path / "glove.zip/large.txt")).size == 2


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"cat 1 2\ndog 3\n",
        b"cat one two\n",
        b"cat 0.125\ndog 0.125 0.250\n",
        b"cat nan 1\n",
        b"1 2\ncat \x80\x01\n",
    ],
)
def test_bad_vectors_are_named(tmp_path, content):
    (tmp_path / "bad.txt").write_bytes(content)
    with pytest.raises(wnenrich.InputError, match=r"bad\.txt"):
        load_vectors(str(tmp_path / "bad.txt"))


def test_a_transformers_word_is_the_mean_of_its_pieces(tmp_path):
    tokenizer = Tokenizer(models.WordPiece({"[UNK]": 0, "ott": 1, "##er": 2}))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.enable_padding(length=9)
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    table = torch.tensor([[9.0], [1.0], [2.0]])
    save_file({"bert.embeddings.word_embeddings.weight": table}, tmp_path / "model.safetensors")
    assert load_vectors(str(tmp_path)).look_up(["otter", "ott", ""]).tolist() == [[1.5], [1], [0]]
    save_file({"wte.weight": table.bfloat16()}, tmp_path / "model.safetensors")
    (tmp_path / "packed").write_bytes(load_vectors(str(tmp_path)).packed())
    assert PieceVectors.unpacked(tmp_path / "packed").look_up(["otter", "ott", ""])[:, 0] == pytest.approx([1.5, 1, 0])


def test_spacy_vectors(tmp_path):
    import spacy

    nlp = spacy.blank("en")
    nlp.vocab.set_vector("otter", np.array([1.0, 2.0]))
    nlp.to_disk(tmp_path)
    assert load_vectors(str(tmp_path)).look_up(["Otter", "cow"]).tolist() == [[1, 2], [0, 0]]


@given(st.integers(1, 5000), st.integers(8, 500))
def test_windows_cover_a_passage_and_overlap(total, size):
    starts = window_starts(total, size)
    assert (starts[0], starts[-1]) == (0, max(0, total - size))
    assert all(0 < after - before <= size * 3 // 4 for before, after in pairwise(starts))


@pytest.mark.parametrize("chi", [0, 3])
def test_a_window_has_exactly_the_links_inside_it(pairs, vectors, chi):
    _, lexicon = toy.tiny_model("kar-small", vectors, window=12)
    pair = pairs[1]
    batch = toy.batch_of([pair], lexicon, chi)
    for text, side in ((pair.passage, batch.passage), (pair.question, batch.question)):
        expected = [
            (row * side.words.shape[1] + i, row * batch.passage.words.shape[1] + j - start, hops)
            for row, start in enumerate(window_starts(len(pair.passage), 12))
            for i, links in enumerate(
                plain_links.rows_of(text)[slice(start, start + 12) if text is pair.passage else slice(None)]
            )
            for j, hops in links.items()
            if start <= j < start + 12 and hops <= chi
        ]
        assert expected
        assert list(zip(*side.links.tolist(), side.hops.tolist(), strict=True)) == expected


def test_controls_change_the_links_and_the_features_that_follow_from_them(annotator, vectors):
    pair = annotator.annotate("The horse ate corn " + "of " * 60, "horse maize")
    batches = {
        links: toy.batch_of([pair], toy.tiny_model("kar-small", vectors, links=links)[1])
        for links in ("wordnet", "identical", "random", "none")
    }
    links = {name: batch.question.links.T.tolist() for name, batch in batches.items()}
    assert [0, 1] in links["wordnet"] and [1, 3] in links["wordnet"]
    assert (links["identical"], links["none"]) == ([[0, 1]], [])
    assert [0, 1] in links["random"] and [1, 3] not in links["random"] and len(links["random"]) == len(links["wordnet"])
    for name, batch in batches.items():
        has_hop_count = batch.passage.features[0, :, -6:].any(1).nonzero().flatten().tolist()
        assert has_hop_count == sorted({target for _, target in links[name]})
        assert batch.passage.features[0, :, 5].nonzero().flatten().tolist() == [1]  # The same word.


def test_unusable_examples_are_counted(annotator):
    context = "one two three four five six seven eight nine ten " * 4 + "end"
    answers = [[Answer("end")], [Answer("absent")], None, [Answer(context)]]
    records = [Record(context, [*(Question("Q", None, each) for each in answers), Question("", None, [Answer("end")])])]
    examples = toy.examples_of(list(annotator.annotate_records(records)))
    windows, unusable = training_windows(examples, 8, np.random.default_rng(0))
    assert list(unusable.values()) == [1, 1, 1, 1]
    assert (windows.first.tolist(), windows.starts[0]) == ([7, -1, -1], 33)


def test_batches_hold_every_row_once_and_group_by_length():
    lengths = np.random.default_rng(0).integers(20, 400, 5000)
    batches = shuffled_batches(lengths, 32, np.random.default_rng(0))
    assert sorted(np.concatenate(batches)) == list(range(5000))
    assert sum(lengths[rows].max() * len(rows) for rows in batches) < 1.05 * lengths.sum()


def hundred_passages(annotator, title=lambda number: None):
    records = [Record(f"Passage {n}.", [Question("A?"), Question("B?")], title(n)) for n in range(100)]
    return Examples.of(annotator.annotate_flat(records), 3)


def passages_of(examples):
    return {examples.texts[text] for text in examples.passages}


def test_a_fraction_takes_that_share_of_whole_passages_and_is_inside_any_larger_one(annotator):
    small, large = (sample_passages(hundred_passages(annotator), share) for share in (0.1, 0.3))
    assert (len(small), len(passages_of(small)), len(large)) == (20, 10, 60)
    assert passages_of(small) < passages_of(large) != {f"Passage {n}." for n in range(30)}


def test_whole_articles_are_held_out_where_there_are_enough(annotator):
    kept, held = hold_out(hundred_passages(annotator, lambda number: f"Title {number // 5}"), 0.1)
    assert (len(kept), len(held)) == (180, 20) and set(kept.titles) & set(held.titles) == {None}
    kept, held = hold_out(hundred_passages(annotator, lambda number: "One title"), 0.1)
    assert len(held) == 20 and not passages_of(kept) & passages_of(held)


def test_examples_do_not_depend_on_how_the_input_was_cut(annotator):
    records = list(wnenrich.read_records(EXAMPLE))
    whole = Examples.of(annotator.annotate_flat(records), 2).take(np.arange(6))
    chunks = [chunk for record in records for chunk in annotator.annotate_flat([record])]
    by_pairs = toy.examples_of(list(annotator.annotate_records(records)), 2)
    for other in (Examples.of(chunks, 2), by_pairs):
        fields = ({**vars(each), "asked": None, "titles": None} for each in (whole, other.take(np.arange(6))))
        np.testing.assert_equal(*fields)
