"""The graded rule."""

import json
import random
import re
from functools import cache
from itertools import islice, pairwise

import duckdb
import networkx as nx
import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings, strategies as st

import plain_grades
import wnenrich
from helpers import EXAMPLE, ROOT, assert_refused, command
from plain_grades import Sense, Word, rounded, rows_of
from wnenrich.wordnet.index import BUNDLED, IndexFile, pack_lines, packed_index

PASSAGE = (
    "The inventor kept a parrot and tiny geese. They snore, and he sold their feathers to a dental school in Brooklyn."
)
QUESTION = "Which huge animal did he invent, buy and keep in a borough?"


def random_wordnet(rng, path):
    """Writes an index, and returns its words and what `plain_grades.Rule` takes."""
    n = rng.randint(2, 24)
    upward = {(a, rng.randrange(a)) for a in rng.choices(range(1, n), k=n)}
    edges = {(a, "hypernym", b) for a, b in upward}
    others = [name for name in wnenrich.RELATIONS if not name.endswith(("hypernym", "hyponym"))]
    others += ["similar_to", "antonym"] * 4
    edges = sorted(edges | {(rng.randrange(n), rng.choice(others), rng.randrange(n)) for _ in range(n)})
    words = {
        name: [Sense(name, synset, rank, rng.choice([0, 0, 3, 80])) for rank, synset in enumerate(synsets, 1)]
        for name in ("za", "zb", "zc", "zd", "ze", "zf", "zg", "zh")
        for synsets in [rng.sample(range(n), rng.randint(1, min(n, 3)))]
    }
    senses = [sense for own in words.values() for sense in own]
    labels = ["antonym", "derivation", "pertainym", "also_see"]
    pointers = sorted((rng.randrange(len(senses)), rng.choice(labels), rng.randrange(len(senses))) for _ in range(4))
    below = nx.DiGraph([(b, a) for a, b in upward])
    below.add_nodes_from(range(n))
    depths = [nx.dag_longest_path_length(below.subgraph({i, *nx.ancestors(below, i)})) for i in range(n)]
    totals = [len(nx.descendants(below, i)) for i in range(n)]
    arrays = {
        "source": pack_lines([f"random {rng.random()}"]),
        "relations": pack_lines(list(wnenrich.RELATIONS)),
        "synset_names": pack_lines([f"s{i}" for i in range(n)]),
        "lemmas": pack_lines(list(words)),
        "exceptions": pack_lines([]),
        "sense_counts": [count for own in words.values() for count in (len(own), 0, 0, 0)],
        "senses": [sense.synset for sense in senses],
        "tag_counts": [sense.count for sense in senses],
        "supersenses": [4 + synset % 2 for synset in range(n)],
        "depths": depths,
        "hyponym_totals": totals,
    }
    for name, triples, length in (("edge", edges, n), ("pointer", pointers, len(senses))):
        arrays[f"{name}_counts"] = np.bincount([a for a, _, _ in triples], minlength=length)
        arrays[f"{name}_relations"] = [wnenrich.RELATIONS.index(relation) for _, relation, _ in triples]
        arrays[f"{name}_targets"] = [b for _, _, b in triples]
    path.write_bytes(packed_index(arrays))

    def place(synset):
        count = sum(sense.count for sense in senses if sense.synset == synset)
        return depths[synset], totals[synset] + 1, count, ("noun.act", "noun.animal")[synset % 2]

    return words, (edges, [(senses[a][:2], relation, senses[b][:2]) for a, relation, b in pointers], place)


@settings(max_examples=60)
@given(st.integers(0, 2**32), st.integers(0, 4), st.sampled_from([0, 0, 0.15, 0.4]), st.sampled_from([None, 3]))
def test_kernels_equal_the_plain_rule_on_random_graphs(tmp_path_factory, seed, chi, min_strength, max_distance):
    rng, index = random.Random(seed), tmp_path_factory.mktemp("random") / "index"
    senses, graph = random_wordnet(rng, index)
    options = {"min_strength": min_strength, "max_distance": max_distance, "relations": "all", "tag_filter": False}
    annotator, rule = (
        wnenrich.Annotator(chi, rule="graded", wordnet=index, **options),
        plain_grades.Rule(*graph, chi, range(24)),
    )

    def text(most):
        return " ".join(rng.choices([*senses, "was", "zbs", "unknown"], k=rng.randint(0, most)))

    def words(text):
        return [Word({token[:2]}, senses.get(token[:2], [])) for token in text.tokens]

    records = [wnenrich.Record(text(12) + ".", [wnenrich.Question(text(4) + "?") for _ in range(n)]) for n in (2, 0, 1)]
    for pair in annotator.annotate_records(records, jobs=1):
        passage = words(pair.passage)
        for found, subjects in ((pair.passage, passage), (pair.question, words(pair.question))):
            expected = plain_grades.links(subjects, passage, rule, min_strength, max_distance)
            assert rounded(rows_of(found)) == rounded(expected)
            assert all((np.diff(z) > 0).all() for z in found.z)


def test_dev_equals_the_plain_rule(data, graded, nltk_wordnet):
    """Words are looked up in NLTK. The graph is the index's, which test_wordnet.py compares with NLTK's."""
    names, lemmas = graded.wordnet.names, IndexFile(BUNDLED).lines("lemmas")
    index = dict(np.load(BUNDLED))
    lemma_of_sense = np.arange(len(index["sense_counts"])).repeat(index["sense_counts"]) // 4
    senses = [(lemmas[i], names[j]) for i, j in zip(lemma_of_sense.tolist(), index["senses"].tolist(), strict=True)]
    counts = dict(zip(senses, index["tag_counts"].tolist(), strict=True))
    sizes = dict(zip(names, index["hyponym_totals"] + 1, strict=True))

    def triples(name, nodes):
        sources = np.arange(len(nodes)).repeat(index[f"{name}_counts"])
        rows = zip(
            sources.tolist(), index[f"{name}_relations"].tolist(), index[f"{name}_targets"].tolist(), strict=True
        )
        named = ((nodes[a], wnenrich.RELATIONS[label], nodes[b]) for a, label, b in rows)
        return [triple for triple in named if "domain" not in triple[1]]

    def place(name):
        synset = nltk_wordnet.synset(name)
        count = sum(counts[word, name] for word in {word.lower() for word in synset.lemma_names()})
        return synset.max_depth(), sizes[name], count, synset.lexname()

    def look_up(token, classes):
        word = Word({("spelling", token)}, [])
        for word_class in classes:
            forms = nltk_wordnet._morphy(token, word_class)
            by_rule = [form for form in forms if form != token and token not in nltk_wordnet._exception_map[word_class]]
            word.names.update(form for form in forms if form not in by_rule[1:])
            for form in forms:
                offsets = nltk_wordnet._lemma_pos_offset_map[form][word_class]
                for rank, offset in enumerate(offsets, 1):
                    synset = nltk_wordnet.synset_from_pos_and_offset(word_class, offset)
                    word.senses.append(Sense(form, synset.name(), rank, counts[form, synset.name()]))
        return word

    def word(token, tag):
        word_class = {"NN": "n", "VB": "v", "JJ": "a", "RB": "r", "RP": "r"}.get(tag[:2])
        if not word_class or token.lower() in wnenrich.STOP_WORDS:
            return Word(set(), [])
        return own if (own := look_up(token.lower(), word_class)).senses else look_up(token.lower(), "nvar")

    record = next(record for record in wnenrich.read_records(data / "dev-v1.1.json.gz") if len(record.context) < 300)
    pair = wnenrich.Annotator(rule="graded", min_strength=0).annotate(record.context, record.questions[0].text)
    passage, question = (list(map(word, text.tokens, text.tags)) for text in (pair.passage, pair.question))
    ends = {sense.synset for each in passage + question for sense in each.senses}
    rule = plain_grades.Rule(triples("edge", names), triples("pointer", senses), place, 3, ends)
    assert len(set(pair.passage.kinds.values)) > 3
    assert rounded(rows_of(pair.passage)) == rounded(plain_grades.links(passage, passage, rule, 0))
    assert rounded(rows_of(pair.question)) == rounded(plain_grades.links(question, passage, rule, 0))


@pytest.mark.parametrize(
    ("word", "other", "kind", "back"),
    [
        ("geese", "goose", "same", "same"),
        ("ran", "running", "same", "same"),
        ("car", "automobile", "synonym", "synonym"),
        ("invent", "inventor", "derivation", "derivation"),
        ("dental", "tooth", "derivation", "derivation"),
        ("buy", "sell", "antonym", "antonym"),
        ("huge", "tiny", "antonym", "antonym"),
        ("king", "queen", "antonym", "antonym"),
        ("parrot", "animal", "hypernym", "hyponym"),
        ("Brooklyn", "borough", "hypernym", "hyponym"),
        ("lion", "tiger", "sibling", "sibling"),
        ("finger", "hand", "holonym", "meronym"),
        ("snore", "sleep", "entailment", "entailment"),
        ("huge", "large", "similar", "similar"),
    ],
)
def test_kinds_both_ways(graded, word, other, kind, back):
    there, again = graded.wordnet.relate(word, other), graded.wordnet.relate(other, word)
    assert (there.kind, again.kind, there.strength) == (kind, back, again.strength)
    assert (there.strength == 1) == (kind == "same")
    explained = wnenrich.explain(word, other, rule="graded")
    assert (explained.kind, explained.strength, explained.synsets) == (kind, there.strength, there.synsets)


def test_weak_links_are_left_out(graded):
    relate = graded.wordnet.relate
    assert relate("dog", "chair") is None
    assert relate("dog", "chair", min_strength=0).strength < relate("dog", "cat", min_strength=0).strength / 2
    assert relate("rated", "rats", min_strength=0).kind != "same"
    assert relate("dog", "xyzzy") is None
    assert "under --min-strength" in str(wnenrich.explain("dog", "chair", rule="graded"))
    assert "--rule graded links them (derivation" in str(wnenrich.explain("invent", "inventor"))
    assert "graded" not in str(wnenrich.explain("dog", "xyzzy"))


def test_links_among_any_words_are_symmetric_and_serve_a_higher_strength(data, graded):
    weak = wnenrich.Annotator(rule="graded", min_strength=0.02)
    for record in islice(wnenrich.read_records(data / "dev-v1.1.json.gz"), 0, None, 200):
        rows, cut = rows_of(weak.annotate(record.context).passage), graded.settings.min_strength
        assert all(rows[j][i][2] == link[2] for i, row in enumerate(rows) for j, link in row.items())
        strong = [{j: link for j, link in row.items() if link[2] >= cut} for row in rows]
        assert rows_of(graded.annotate(record.context).passage) == strong


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        (
            "The café serves ﬁsh, and the res\u00adtaurant serves trout.",
            "The cafe serves fish, and the restaurant serves trout.",
        ),
        ("A cafe\u0301 has an encyclopædia, a naïve book.", "A cafe has an encyclopaedia, a naive book."),
        (
            "Dogs run. THE DOGS RAN, AND I DIDN'T SEE THEM EAT U.S. FISH. Trout eat.",
            "Dogs run. The dogs ran, and I didn't see them eat U.S. fish. Trout eat.",
        ),
    ],
)
def test_spelling_loses_no_link(graded, written, plain):
    found, expected = (graded.annotate(text, text) for text in (written, plain))
    assert (found.passage.links, found.question.links) == (expected.passage.links, expected.question.links)
    assert found.passage.tokens == wnenrich.Annotator().annotate(written).passage.tokens
    assert graded.annotate_tokens(found.passage.tokens).passage.links == expected.passage.links


@pytest.mark.parametrize("options", [{}, {"phrases": True, "max_senses": 2, "max_distance": 9}])
def test_every_link_is_explained_by_a_true_chain(graded, options):
    pair = wnenrich.Annotator(rule="graded", **options).annotate(f"{PASSAGE} An oak tree, a hot dog.", QUESTION)
    neighbours = cache(lambda name: graded.wordnet.closure_graph([name.rsplit(".", 2)[0]], 1, relations="all"))
    for side in ("passage", "question"):
        for i, row in enumerate(rows_of(getattr(pair, side))):
            for j in {*row, 1, 4}:
                found = wnenrich.explain_link(pair, i, j, side)
                assert ((found.hops, found.kind, found.strength) if found else None) == row.get(j)
                for one, other in pairwise(found.synsets):
                    assert neighbours(one).has_edge(one, other) or neighbours(other).has_edge(other, one)


def test_supersenses_are_those_of_the_likeliest_sense(graded):
    text = graded.annotate("The inventor sold geese.").passage
    assert text.supersenses == [None, "noun.person", "verb.possession", "noun.animal", None]
    assert wnenrich.Annotator().annotate("Geese.").passage.supersenses is None


@pytest.mark.parametrize("n_passages", [12, 13])
def test_a_file_of_many_chunks_keeps_every_pair_in_order(tmp_path, graded, monkeypatch, n_passages):
    monkeypatch.setattr("wnenrich.formats.chunks._CHUNK_CHARACTERS", 1)
    rows = [{"context": f"The inventor sold {n} parrots.", "question": "Which bird?"} for n in range(n_passages)]
    (tmp_path / "rows.json").write_text(json.dumps(rows))
    graded.annotate_file(tmp_path / "rows.json", tmp_path / "out")
    expected = [graded.annotate(row["context"], row["question"]) for row in rows]
    assert [(p.passage, p.question) for p in wnenrich.read(tmp_path / "out")] == [
        (p.passage, p.question) for p in expected
    ]


def test_a_file_holds_what_one_pair_gives_for_any_jobs(tmp_path, graded, monkeypatch):
    monkeypatch.setattr("wnenrich.formats.chunks._CHUNK_CHARACTERS", 1)
    for jobs in (1, 2):
        graded.annotate_file(EXAMPLE, tmp_path / str(jobs), jobs=jobs)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()
    pairs = list(wnenrich.read(tmp_path / "1"))
    for pair in pairs:
        alone = graded.annotate(pair.passage.text, pair.question.text)
        assert (alone.passage, alone.question) == (pair.passage, pair.question)
    assert json.loads(pq.read_schema(tmp_path / "1").metadata[b"wnenrich"])["format"] == 2
    columns = "context_kinds, context_strengths, context_supersenses"
    first = pairs[0].passage
    assert duckdb.sql(f"select {columns} from read_parquet('{tmp_path / '1'}')").fetchall()[0] == (
        first.kinds.tolist(),
        first.strengths.tolist(),
        first.supersenses,
    )
    texts = {id(text): text for pair in pairs for text in (pair.passage, pair.question)}.values()
    kinds = np.bincount(np.concatenate([text.kinds.values for text in texts]), minlength=len(wnenrich.KINDS))
    assert wnenrich.stats(tmp_path / "1")["links_by_kind"] == dict(zip(wnenrich.KINDS, kinds, strict=True))


def test_the_commands(tmp_path):
    result = command("wnenrich", "annotate", EXAMPLE, "--rule", "graded", "--min-strength", 0.3, "-o", f"{tmp_path}/")
    assert result.returncode == 0, result.stderr
    assert wnenrich.read_settings(tmp_path / "otters.graded.parquet") == wnenrich.Settings(
        rule="graded", min_strength=0.3
    )
    assert re.search(r"^hypernym +\d+$", command("wnenrich", "stats", tmp_path).stdout, re.MULTILINE)
    assert "(hyponym, strength" in command("wnenrich", "explain", "animal", "parrot", "--rule", "graded").stdout
    assert_refused(command("wnenrich", "annotate", EXAMPLE, "--min-strength", 0.3), "--rule graded")


@pytest.mark.parametrize("options", [{"rule": "best"}, {"min_strength": 1.5}, {"min_strength": float("nan")}])
def test_bad_settings_are_refused(options):
    with pytest.raises(wnenrich.SettingsError):
        wnenrich.Annotator(**{"rule": "graded"} | options)


def test_the_paper_rule_stores_nothing_new_and_relations_go_by_group():
    assert not {"rule", "min_strength"} & wnenrich.Settings().to_dict().keys()
    assert wnenrich.Annotator(relations="all").settings.relations == wnenrich.RELATIONS
    assert len(wnenrich.Settings(rule="graded").relations) == 19


def test_an_earlier_index_says_how_to_rebuild():
    with pytest.raises(wnenrich.InputError, match="wnenrich build-index"):
        wnenrich.Annotator(rule="graded", wordnet=ROOT / "tests/format1/toy.index")
    assert not wnenrich.explain("otter", "xyzzy", wordnet=ROOT / "tests/format1/toy.index")


def test_limits(graded, monkeypatch):
    monkeypatch.setattr("wnenrich.links.words.MAX_LINKS", 100)
    with pytest.raises(wnenrich.LimitError, match="--max-distance"):
        graded.annotate("dog " * 11)
    monkeypatch.setattr("wnenrich.wordnet.grader.MAX_RELATED", 5)
    with pytest.raises(wnenrich.LimitError, match="--min-strength"):
        graded.annotate("A dog, a puppy and an animal.")


def test_a_search_that_outgrows_its_trail(graded):
    assert graded.wordnet.relate("make", "chair", chi=10, min_strength=0).strength > 0


def test_the_stored_format_2_file_opens():
    """Like those of format 1, this file and the index beside it must open in every later release."""
    pairs = list(wnenrich.read(ROOT / "tests/format2/otters.parquet"))
    annotator = wnenrich.Annotator.from_settings(pairs[0].settings)
    assert annotator.settings.is_graded
    assert pairs == list(annotator.annotate_records(wnenrich.read_records(ROOT / "tests/format1/otters.json")))
    assert wnenrich.WordNet(ROOT / "tests/format2/toy.index").relate("otter", "geese").kind == "antonym"
