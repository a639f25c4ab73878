import json
import math
import os
import pty
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings, strategies as st

import kar_reader
import wnenrich
from helpers import assert_refused, command, write_squad
from kar_reader.decoding.answers import Candidates, Decision, Span
from kar_reader.documents.answers import best_across, passages_to_read
from kar_reader.documents.excerpts import Excerpt
from kar_reader.documents.files import Document
from kar_reader.documents.index import PassageIndex
from kar_reader.documents.passages import passages_of
from kar_reader.documents.rendering import Rendered

FILES = {
    "bridge.md": "# Halden Bridge\r\n\r\n[![ok](a.svg)](b)\r\n\r\n"
    "The bridge was designed by **[Mara Quill](mq.md)** in 1932.\r\n",
    "deep/otters.rst": "Otters\n======\n\nOtters live in rivers.\n\nSea otters eat ``clams``.\n",
    "mill.html": "<title>Mill</title><script>The mill was sold to Nobody.</script>\n"
    "<p>The mill was sold to <b>Tarn &amp; Sons</b>.",
    "NOTES": "The storm sank three ships.",
}
QUESTIONS = {
    "Who designed the bridge?": ("Mara Quill", "bridge.md", 5),
    "What do sea otters eat?": ("clams", "deep/otters.rst", 6),
    "Who was the mill sold to?": ("Tarn & Sons", "mill.html", 2),
    "How many ships sank?": ("three", "NOTES", 1),
}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "docs/deep").mkdir(parents=True)
    for name, text in (FILES | {"logo.png": "\0", "binary": "\0"}).items():
        (tmp_path / "docs" / name).write_bytes(text.encode())
    return tmp_path / "docs"


def rendered(text, kind="markup"):
    document = Document("a", kind, text)
    return [Rendered(document, pieces).text for pieces in passages_of(document)]


def test_answers_have_their_file_line_and_offsets_from_any_thread(bundled, folder, caplog):
    documents = kar_reader.Documents(folder)
    assert "logo.png" in caplog.text and "binary" in caplog.text
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda question: bundled.ask(documents, question, alternatives=2), QUESTIONS))
    for answer, (text, name, line) in zip(answers, QUESTIONS.values(), strict=True):
        assert (answer.text, answer.file, answer.line) == (text, str(folder / name), line)
        assert FILES[name][answer.start : answer.end].replace("&amp;", "&") == text and text in answer.sentence
        assert len({(found.file, found.sentence) for found in (answer, *answer.alternatives)}) == 3


@pytest.mark.parametrize(
    ("text", "kind", "expected"),
    [
        ("# A\n## B\nOne.\n## C\nTwo.", "markup", ["A\n\nB\n\nOne.", "A\n\nC\n\nTwo."]),
        (
            "Needs:\n- *one*\n  more\n- `a_b`\n```sh\n# pip *x*\n```",
            "markup",
            ["Needs:\n\none\n  more\n\na_b\n\n# pip *x*"],
        ),
        ("| Name | Age |\n|--|--|\n| Mara | 31 |\n| | 7 |", "markup", ["Name: Mara\n\nAge: 31", "Age: 7"]),
        ("|Name|Age|Town|\n|-|-|-|\n|Mara||Esby|", "markup", ["Name: Mara\n\nTown: Esby"]),
        ("<table><tr><th>Mara<th>Esby</table>", "html", ["Mara\n\nEsby"]),
        ("==== ===\nName Age\n==== ===\nMara 31\n==== ===", "markup", ["Name: Mara\n\nAge: 31"]),
        (
            "See `the site <https://a.org>`_ or :mod:`os` or __init__.py.",
            "markup",
            ["See the site or os or __init__.py."],
        ),
        (
            "<h1>T</h1><table><tr><th>Name<th>Age<tr><td><p>Mara</td><td>31</table>",
            "html",
            ["T\n\nName: Mara\n\nAge: 31"],
        ),
        (".. image::\n   https://a.org/b.svg\n   :target: https://a.org\nText.", "markup", ["Text."]),
        ("[^1]: A note.\n\n[a]: https://a.org\n\n:Author: Mara", "markup", ["[^1]: A note.\n\n:Author: Mara"]),
        ("<tr><td><p>One</p><script>x</script>Two</td></tr><![foo[ x ]]>", "html", ["One\n\n\n\nTwo"]),
        ("# Not a *heading*\nhere.", "text", ["# Not a *heading*\nhere."]),
    ],
)
def test_what_the_reader_is_given(text, kind, expected):
    assert rendered(text, kind) == expected


PARTS = [
    "word",
    " ",
    "\n",
    "\n\n",
    "# ",
    "- ",
    "|",
    "|--|",
    "```",
    "`",
    "**",
    "[",
    "](a)",
    "===",
    "== ==",
    ":",
    "&amp;",
    "\f",
]
TAGS = ["<p>", "</p>", "<b>", "<tr>", "<td>", "</table>", "<h1>", "<li>", "<![a[", "word " * 400]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PARTS + TAGS), max_size=25).map("".join), st.sampled_from(["text", "markup", "html"]))
def test_every_word_that_is_read_leads_back_to_itself(text, kind):
    document = Document("a", kind, text)
    for pieces in passages_of(document):
        passage = Rendered(document, pieces)
        for start in {passage.text.find("word"), passage.text.rfind("word")} - {-1}:
            piece, first, last = passage.locate(start, start + 4)
            sentence = passage.sentence(piece, first, last)
            assert text[first:last] == "word" and sentence[0] <= first < last <= sentence[1]
    if kind == "text":
        assert sum(passage.count("w") for passage in rendered(text, kind)) >= text.count("w")


@pytest.mark.parametrize(
    ("text", "chosen", "expected"),
    [
        ("See the [guide](https://a.org/guide) file.", "guide file", "guide"),
        ("See the [guide](https://a.org/guide) file.", "the guide file", "guide"),
        ("Install the `socks` package.", "socks package", "socks"),
        ("Install the `socks` package.", "the socks", "socks"),
        ("Install the `socks` package.", "the socks package", "the `socks` package"),
    ],
)
def test_an_answer_has_no_half_marks_and_no_address(text, chosen, expected):
    document = Document("a", "markup", text)
    passage = Rendered(document, next(passages_of(document)))
    start = passage.text.index(chosen)
    assert text[slice(*passage.locate(start, start + len(chosen))[1:])] == expected


def test_a_pdf_has_pages(bundled, tmp_path):
    import matplotlib
    from matplotlib.backends.backend_pdf import PdfPages
    from matplotlib.figure import Figure

    with matplotlib.rc_context({"pdf.use14corefonts": True}), PdfPages(tmp_path / "a.pdf") as pdf:
        for text in ("Otters eat clams.", "The storm sank three ships."):
            (figure := Figure()).text(0.1, 0.5, text)
            pdf.savefig(figure)
    answer = bundled.ask(kar_reader.Documents(tmp_path), "How many ships sank?")
    assert (answer.text, answer.page, answer.line) == ("three", 2, None)


def test_a_saved_index_is_used_only_while_its_files_are_unchanged(bundled, folder):
    index, stat = folder / "saved", (folder / "NOTES").stat()
    kar_reader.Documents(folder, index=index)
    written = index.stat().st_mtime_ns
    assert bundled.ask(kar_reader.Documents(folder, index=index), "How many ships sank?").text == "three"
    assert index.stat().st_mtime_ns == written
    (folder / "NOTES").write_text("The storm sank seven ships.")
    os.utime(folder / "NOTES", ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert bundled.ask(kar_reader.Documents(folder, index=index), "How many ships sank?").text == "seven"
    with pytest.raises(wnenrich.Error, match="not an index of documents"):
        kar_reader.Documents(folder, index=folder / "NOTES")


def test_the_commands(folder, tmp_path):
    asking = ["--question", "Who designed the bridge?"]
    assert command("kar_reader", "ask", "-", *asking, input=FILES["bridge.md"]).stdout == "Mara Quill\n"
    assert_refused(command("kar_reader", "ask", "--passage", folder / "bridge.md", *asking), f"kar_reader ask {folder}")
    ours, theirs = pty.openpty()
    subprocess.run([sys.executable, "-m", "kar_reader", "ask", folder, *asking], stdout=theirs, check=True)
    shown = os.read(ours, 10_000).decode()
    assert "bridge.md:5" in shown and "designed by **[\x1b[1m\x1b[7mMara Quill\x1b[0m" in shown

    (tmp_path / "q.csv").write_text("id,question\n" + "".join(f"{n},{text}\n" for n, text in enumerate(QUESTIONS)))
    found = command("kar_reader", "predict", tmp_path / "q.csv", "--documents", folder, "-o", "-")
    assert list(json.loads(found.stdout).values()) == [text for text, _, _ in QUESTIONS.values()]


def test_the_short_cut_gives_offsets_into_the_whole_passage(bundled, tmp_path):
    long = "The river was calm that day. " * 900 + "Mara Quill built the bridge. " + "Otters eat clams. " * 900
    questions = [{"id": name, "question": "Who built the bridge?"} for name in "ab"]
    source = write_squad(tmp_path / "a.json", (long, questions[:1]), ("Tarn built the bridge.", questions[1:]))
    found = bundled.predict(source, shortcut=True)
    assert [(answer.text, answer.start) for answer in found.values()] == [
        ("Mara Quill", long.index("Mara")),
        ("Tarn", 0),
    ]


def test_the_short_cut_places_alternatives_and_sentences_and_can_abstain(bundled, tmp_path):
    filler = "The river was calm that day.\n\n" * 300
    long = filler + "Mara Quill built the bridge. " + filler + "Tarn built the mill. " + filler
    questions = [{"id": "a", "question": "Who built the bridge?"}, {"id": "b", "question": "Who composed Carmen?"}]
    source = write_squad(tmp_path / "a.json", (long, questions), ("- " * 3000, [questions[0] | {"id": "c"}]))
    found = bundled.predict(source, shortcut=True, alternatives=3)
    assert [answer.text for answer in found.values()] == ["Mara Quill", "", ""]
    assert "Tarn" in [other.text for other in found["a"].alternatives]
    for answer in (found["a"], *found["a"].alternatives, *found["b"].alternatives):
        assert long[answer.start : answer.end] == answer.text and long.startswith(
            answer.sentence, answer.sentence_start
        )


@given(st.text("ab \n", min_size=30, max_size=30), st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30))))
def test_an_excerpt_has_each_chosen_letter_once_and_in_order(passage, pairs):
    ranges = [(min(pair), max(pair)) for pair in pairs]
    excerpt = Excerpt(passage, ranges)
    letters = [kar_reader.Answer(letter, i, i + 1, 1) for i, letter in enumerate(excerpt.text) if letter.isalpha()]
    chosen = sorted({i for start, end in ranges for i in range(start, end) if passage[i].isalpha()})
    assert [(found.start, found.text) for found in map(excerpt.in_passage, letters)] == [
        (i, passage[i]) for i in chosen
    ]


@pytest.mark.parametrize(("nones", "expected"), [((-1, -9), "Cows"), ((-math.inf, -math.inf), "Pigs")])
def test_passages_compete_by_their_odds_against_no_answer_if_the_reader_has_any(nones, expected):
    index = PassageIndex.of([Document("a", "text", "Pigs eat."), Document("b", "text", "Cows eat.")])
    read = [
        (hit, Candidates(hit.passage.text, [Span(log_probability, 0, 4, (0, 9))], none))
        for hit, log_probability, none in zip(index.search("Who eats?", 2), (-0.5, -2), nones, strict=True)
    ]
    assert best_across(read, Decision(None), 0).text == expected


def test_a_passage_far_behind_in_the_search_is_read_only_for_alternatives():
    texts = ["Pigs eat ripe acorns under old oaks.", *(f"Cows {number} eat." for number in range(30))]
    index = PassageIndex.of([Document(str(number), "text", text) for number, text in enumerate(texts)])
    question = "Who eats ripe acorns under old oaks?"
    assert [len(passages_to_read(index, question, more)) for more in (0, 1, 7)] == [1, 2, 8]
    assert len(passages_to_read(index, "Who eats?", 0)) == 5
    hits = passages_to_read(index, question, 1)
    read = [
        (hit, Candidates(hit.passage.text, [Span(-1, 0, 4, (0, 9))], none))
        for hit, none in zip(hits, (-2, -99), strict=True)
    ]
    answer = best_across(read, Decision(0.0), 1)
    assert [answer.text, *(other.text for other in answer.alternatives)] == ["Pigs", "Cows"]


def test_a_question_that_the_files_do_not_answer_gets_none(bundled, folder):
    documents, question = kar_reader.Documents(folder), "Who composed the opera Carmen?"
    assert bundled.ask(documents, question).text == "" != bundled.ask(documents, question, always_answer=True).text
