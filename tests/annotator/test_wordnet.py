import pickle
import random
import zipfile

import networkx as nx
import numpy as np
import pytest

import wnenrich
from helpers import assert_refused, command
from wnenrich.text.tokenizer import tokenize
from wnenrich.toolkit import offsets_of
from wnenrich.wordnet.index import BUNDLED, IndexFile


@pytest.fixture(scope="module")
def wordnet(annotator):
    return annotator.wordnet


def test_look_ups_equal_nltks_for_every_training_word(wordnet, nltk_wordnet, data):
    records = wnenrich.read_records(data / "train-v1.1.json.gz")
    texts = [text for record in records for text in (record.context, *(q.text for q in record.questions))]
    words = {word.lower() for word in tokenize(texts)[3]} | {"lesson_plans", "new_york", "ing", "s"}
    assert len(words) > 70_000
    for word in words:
        for word_class in (*"nvar", None):
            expected = dict.fromkeys(synset.name() for synset in nltk_wordnet.synsets(word, word_class))
            assert wordnet.synsets(word, word_class) == list(expected)


def test_every_relation_equals_nltks(wordnet, nltk_wordnet):
    lifted = {"antonym": "antonyms", "derivation": "derivationally_related_forms", "pertainym": "pertainyms"}
    assert len(wnenrich.RELATIONS) == 25
    for number in random.Random(0).sample(range(len(wordnet)), 1500):
        synset = nltk_wordnet.synset(wordnet.names[number])
        for name in wnenrich.RELATIONS:
            if name in lifted:
                expected = [other.synset() for lemma in synset.lemmas() for other in getattr(lemma, lifted[name])()]
            else:
                expected = getattr(synset, f"{name}s")()
            assert {wordnet.names[i] for i in wordnet.neighbours(number, (name,))} == {s.name() for s in expected}


def test_what_the_graded_rule_needs_equals_nltks(wordnet, nltk_wordnet):
    index = dict(np.load(BUNDLED))
    pointers = wnenrich.Ragged(offsets_of(index["pointer_counts"]), index["senses"][index["pointer_targets"]])
    methods = [f"{name}s" for name in wnenrich.RELATIONS if name != "derivation"] + ["derivationally_related_forms"]
    for number in random.Random(0).sample(range(len(wordnet)), 400):
        synset, senses = nltk_wordnet.synset(wordnet.names[number]), np.flatnonzero(index["senses"] == number)
        below = set(synset.closure(lambda each: each.hyponyms() + each.instance_hyponyms()))
        assert (index["depths"][number], index["hyponym_totals"][number]) == (synset.max_depth(), len(below))
        assert wnenrich.SUPERSENSES[index["supersenses"][number]] == synset.lexname()
        if synset.pos() != "s":  # NLTK misses some of their counts.
            assert index["tag_counts"][senses].sum() == sum(lemma.count() for lemma in synset.lemmas())
        others = {
            other.synset().name() for lemma in synset.lemmas() for name in methods for other in getattr(lemma, name)()
        }
        assert {wordnet.names[i] for i in pointers.take(senses).values} == others


def test_closure_graph_equals_networkxs_shortest_paths(wordnet):
    whole = nx.DiGraph()
    edges = zip(*wordnet.edges(wnenrich.DEFAULT_RELATIONS), strict=True)
    whole.add_edges_from((wordnet.names[a], wordnet.names[b]) for a, b in edges)
    for words, chi in [(["keratin"], 3), (["snore", "cold"], 2), (["dogs"], 0)]:
        own = {synset for word in words for synset in wordnet.synsets(word)}
        graph = wordnet.closure_graph(words, chi)
        assert dict(graph.nodes(data="hops")) == nx.multi_source_dijkstra_path_length(whole, own, cutoff=chi)
        assert set(graph.edges) == set(whole.subgraph(graph).edges)
    assert wordnet.closure_graph("keratin", 1).edges["keratin.n.01", "feather.n.01"]["relation"] == "substance_holonym"


def test_the_graph_is_directed(wordnet):
    assert wordnet.closure("snore", 1, "v")["sleep.v.01"] == 1
    assert "snore.v.01" not in wordnet.closure("sleep", 1, "v")


def test_synonyms_and_phrases(wordnet):
    assert "facilitate" in wordnet.synonyms("help", "v")
    assert "help" not in wordnet.synonyms("Help")
    assert wordnet.synsets("lesson plan") == wordnet.synsets("lesson_plan")
    assert wordnet.synsets("New York")[0] == "new_york.n.01"
    assert pickle.loads(pickle.dumps(wordnet)).source == wnenrich.Settings().wordnet


def test_the_bundled_index_is_what_build_index_makes_even_from_crlf_files(nltk_data, tmp_path):
    with zipfile.ZipFile(nltk_data / "corpora/wordnet.zip") as archive:
        for name in archive.namelist():
            if not name.endswith(("/", "lexnames")):
                (tmp_path / name.split("/")[-1]).write_bytes(archive.read(name).replace(b"\n", b"\r\n"))
    result = command("wnenrich", "build-index", tmp_path, "-o", tmp_path / "index", env={"PYTHONHASHSEED": "7"})
    assert result.returncode == 0, result.stderr
    # Member by member, because builds of zlib differ.
    with zipfile.ZipFile(tmp_path / "index") as built, zipfile.ZipFile(BUNDLED) as bundled:
        assert [(m.filename, m.date_time, m.CRC) for m in built.infolist()] == [
            (m.filename, m.date_time, m.CRC) for m in bundled.infolist()
        ]
    assert "Princeton" in IndexFile(BUNDLED).text("licence")


def test_bad_indexes_and_databases_are_refused(tmp_path):
    np.savez(tmp_path / "newer.npz", format=2)
    (tmp_path / "cut").write_bytes(BUNDLED.read_bytes()[:100_000])
    for name, words in [("newer.npz", "Upgrade"), ("cut", "damaged"), ("absent", "Cannot read")]:
        with pytest.raises(wnenrich.InputError, match=words):
            wnenrich.WordNet(tmp_path / name)
    assert_refused(command("wnenrich", "build-index", tmp_path, "-o", tmp_path / "out"), "data.noun")
