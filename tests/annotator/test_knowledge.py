"""Options that change the rule, and other wordnets."""

import json
import pickle
import shutil
from functools import cache
from itertools import islice

import psutil
import pyarrow.parquet as pq
import pytest

import plain_links
import wnenrich
from helpers import EXAMPLE, command, folder_from


def linked(passage, question, **options):
    pair = wnenrich.Annotator(**options).annotate(passage, question)
    return [pair.passage.tokens[j] for z in pair.question.z for j in z]


@pytest.mark.parametrize(
    ("passage", "question", "option", "without", "with_it"),
    [
        ("He was poor.", "Is he rich?", {"relations": ["antonym"]}, [], ["poor"]),
        ("The teacher left.", "Who can teach?", {"relations": ["derivation"]}, [], ["teacher"]),
        ("A tooth.", "Is it dental?", {"relations": ["pertainym"]}, [], ["tooth"]),
        ("A frankfurter.", "A dog?", {"max_senses": 1}, ["frankfurter"], []),
        ("A dog.", "A dog?", {"stop_words": ["Dog"]}, ["dog"], []),
        ("It has 3.", "Three?", {"tag_filter": False}, [], ["3"]),
        ("He ate a hot dog.", "Which sandwich?", {"phrases": True}, [], ["hot", "dog"]),
    ],
)
def test_each_option_changes_the_links(passage, question, option, without, with_it):
    assert (linked(passage, question, chi=1), linked(passage, question, chi=1, **option)) == (without, with_it)


def test_phrases_equal_a_plain_reading_of_their_rule(dev_file):
    annotator = wnenrich.Annotator(phrases=True)
    wordnet, classes = annotator.wordnet, {"NN": "n", "VB": "v", "JJ": "a", "RB": "r", "RP": "r"}

    @cache
    def neighbours(synset):
        return [wordnet.names[i] for i in wordnet.neighbours(numbers[synset], wnenrich.DEFAULT_RELATIONS)]

    def analyse(text):
        content = [
            g[:2] in classes and t.lower() not in wnenrich.STOP_WORDS
            for t, g in zip(text.tokens, text.tags, strict=True)
        ]
        own = [
            set(wordnet.synsets(token, classes[tag[:2]]) or wordnet.synsets(token)) if kept else set()
            for token, tag, kept in zip(text.tokens, text.tags, content, strict=True)
        ]
        full, groups, i = own.copy(), list(range(len(text))), 0
        while i < len(text):
            for last in range(min(i + 15, len(text) - 1), i, -1):
                entry = "_".join(text.text[text.starts[i] : text.ends[last]].split())
                if ("_" in entry or "-" in entry) and (synsets := set(wordnet.synsets(entry))):
                    for k in range(i, last + 1):
                        full[k], groups[k] = own[k] | synsets if content[k] else set(), i
                    i = last
                    break
            i += 1
        return own, full, groups

    numbers = {name: i for i, name in enumerate(wordnet.names)}
    texts = [(pair.passage.text, pair.question.text) for pair in islice(wnenrich.read(dev_file), 0, None, 700)]
    texts.append(("Two lesson plans, a well-known oak tree and a pine tree in New York.", "Which lesson plan?"))
    records = [wnenrich.Record(passage, [wnenrich.Question(question)]) for passage, question in texts]
    for pair in annotator.annotate_records(records):
        own, full, groups = analyse(pair.passage)
        inner, outer = (plain_links.links(sets, sets, neighbours, 3) for sets in (own, full))
        expected = [
            sorted(
                [(j, h) for j, h in inner[i].items() if groups[j] == group]
                + [(j, h) for j, h in outer[i].items() if groups[j] != group]
            )
            for i, group in enumerate(groups)
        ]
        assert [list(row.items()) for row in plain_links.rows_of(pair.passage)] == expected
        assert plain_links.rows_of(pair.question) == plain_links.links(analyse(pair.question)[1], full, neighbours, 3)


def test_phrases_at_the_edges_of_texts():
    annotator = wnenrich.Annotator(chi=0, phrases=True)
    assert annotator.annotate("hot dog hot dog", "hot dog").question.z.tolist() == [[0, 1, 2, 3]] * 2
    assert annotator.annotate("a frankfurter, hot", "dog").question.z.tolist() == [[1]]
    assert annotator.annotate("", "hot").question.z.tolist() == [[]]


def test_the_command_records_every_option(tmp_path):
    (tmp_path / "stop.txt").write_bytes(b"\xef\xbb\xbfThe\r\nof\r\n")
    options = [
        "--relations",
        "default, antonym",
        "--max-senses",
        2,
        "--no-tag-filter",
        "--phrases",
        "--max-distance",
        9,
    ]
    command("wnenrich", "annotate", EXAMPLE, "-o", tmp_path / "out", "--stop-words", tmp_path / "stop.txt", *options)
    assert wnenrich.read_settings(tmp_path / "out") == wnenrich.Settings(
        relations=(*wnenrich.DEFAULT_RELATIONS, "antonym"),
        stop_words=("of", "the"),
        max_senses=2,
        tag_filter=False,
        phrases=True,
        max_distance=9,
    )


@pytest.mark.parametrize(
    ("name", "synsets", "word"), [("wordnet31", 117_791, "obama"), ("wordnet2021", 120_039, "smartphone")]
)
def test_other_wordnets(tmp_path, annotator, name, synsets, word):
    remove = shutil.rmtree

    def remove_as_windows_does(folder, **options):
        assert not [file for file in psutil.Process().open_files() if file.path.startswith(str(folder))]
        remove(folder, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shutil, "rmtree", remove_as_windows_does)
        wnenrich.build_index(folder_from("WNENRICH_TEST_WORDNETS") / name, tmp_path / "index")
    command("wnenrich", "annotate", EXAMPLE, "-o", tmp_path / "out", "--wordnet", tmp_path / "index")
    settings = wnenrich.read_settings(tmp_path / "out")
    assert json.loads(pq.read_schema(tmp_path / "out").metadata[b"wnenrich"])["wordnet"] != annotator.settings.wordnet
    with pytest.raises(wnenrich.SettingsError, match="--wordnet"):
        wnenrich.Annotator.from_settings(settings)
    other = pickle.loads(pickle.dumps(wnenrich.Annotator.from_settings(settings, wordnet=tmp_path / "index")))
    assert len(other.wordnet) == synsets
    assert other.wordnet.synsets(word) and not annotator.wordnet.synsets(word)
    assert wnenrich.explain("keratin", "parrot", wordnet=tmp_path / "index").hops == 3
