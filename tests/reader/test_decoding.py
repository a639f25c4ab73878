import math
import re

import numpy as np
import pytest
from hypothesis import given, strategies as st

from kar_reader.data.annotating import Annotating
from kar_reader.data.questions import Questions
from kar_reader.data.windows import reading_windows
from kar_reader.decoding.answers import Candidates, Decision, Span
from kar_reader.decoding.boundaries import Boundaries, units
from kar_reader.decoding.distributions import average, distributions_of
from kar_reader.decoding.spans import best_spans
from wnenrich import Question, Record, Settings


def boundaries_of(annotator, passage):
    text = annotator.annotate(passage).passage
    return Boundaries(passage, text.starts, text.ends), text


@given(
    st.lists(st.sampled_from(["otter ", "fish\n", ", ", "\n\n", "\r\n \r\n"]), max_size=40),
    st.integers(1, 15),
    st.integers(0, 999),
)
def test_decoding_equals_trying_every_span(annotator, parts, longest, seed):
    passage = "".join(parts)
    boundaries, text = boundaries_of(annotator, passage)
    start, end = np.random.default_rng(seed).normal(size=(2, len(text)))
    allowed = [
        (start[i] + end[j], i, j)
        for i in range(len(text))
        for j in range(i, min(len(text), i + longest))
        if re.search(r"\w", span := passage[text.starts[i] : text.ends[j]]) and not re.search(r"\n\s*\n", span)
    ]
    expected = []
    for score, i, j in sorted(allowed, reverse=True):
        if all(j < first or last < i for _, first, last in expected):
            expected.append((score, i, j))
    for count in (1, 5):
        assert best_spans(start, end, boundaries, longest, count) == expected[:count]


@pytest.mark.parametrize(
    "unit",
    [
        "-12.5",
        "°C",
        "−3",
        "+44",
        "-$1,200",
        "https://example.org/docs/v2.html?a=1&b=2#top",
        "https://example.org/wiki/Otter_(animal)",
        "www.example.org/a/",
        "mara.quill+x@mail.example.org",
        "CHANGES.rst",
        "README.MD",
        "data-v1.2.tar.gz",
        "src/pkg/__init__.py",
        "/etc/otter/main.d",
        r"C:\Users\mara\notes.txt",
        ".gitignore",
        "max_line_length",
    ],
)
@pytest.mark.parametrize("frame", ["It is {}.", "See ({}), or not", "{}", 'Use "{}" here'])
def test_a_unit_is_never_cut_wherever_the_model_points(annotator, unit, frame):
    passage = frame.format(unit)
    boundaries, text = boundaries_of(annotator, passage)
    for token in np.flatnonzero((text.starts >= passage.index(unit)) & (text.ends <= passage.index(unit) + len(unit))):
        logits = np.where(np.arange(len(text)) == token, 0.0, -20)
        ((score, first, last),) = best_spans(logits, logits, boundaries, 3, 1)
        assert passage[text.starts[first] : text.ends[last]] == unit and score == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    "text", ["an 18-yard pass", "1871-1875", "won 24–10", "the U.S. e.g. here", "and/or", "5 - 3", "It ended.Then"]
)
def test_ordinary_text_has_no_units(text):
    assert units(text) == []


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Quill met J. R. Tarn in the U.S. Army.", "It cost $4.5 million!", '"Why?"', "Nobody\nknows."],
        ["# Otters", "- They eat fish", "- They swim", "Name: Mara", "| a | b |"],
    ],
)
def test_an_answer_carries_its_sentence(annotator, sentences):
    passage = ("\n" if sentences[0].startswith("#") else " ").join(sentences)
    boundaries, text = boundaries_of(annotator, passage)
    found = [passage[slice(*boundaries.sentence(*token))] for token in zip(text.starts, text.ends, strict=True)]
    assert list(dict.fromkeys(found)) == sentences


@pytest.mark.parametrize("abstains", [False, True])
@pytest.mark.parametrize("window", [8, 29, 30])
def test_a_tokens_probability_does_not_depend_on_the_windows(window, abstains):
    records = [Record(" ".join(map(str, range(1, 31))), [Question("A?"), Question("B?")]), Record("", [Question("C?")])]
    questions = Questions.of_records(records, Annotating(Settings(), window, {}))
    windows = reading_windows(questions.examples, window)
    odds = np.concatenate([np.arange(start, start + length) + 1 for start, length in zip(*windows[1:3], strict=True)])
    found = distributions_of(np.log([odds, odds], dtype=np.float32), questions, windows, abstains)
    assert found.offsets.tolist() == [0, 30, 60, 60]
    assert np.exp(found.tokens[0, 30:]) == pytest.approx(np.arange(1, 31) / (465 + abstains), rel=1e-5)
    assert math.exp(found.none[0, 0]) == pytest.approx(abstains / 466, rel=1e-5)
    flat = distributions_of(np.zeros((2, len(odds)), np.float32), questions, windows, abstains)
    assert np.exp(average([found, flat]).tokens) == pytest.approx((np.exp(found.tokens) + np.exp(flat.tokens)) / 2)


def test_a_score_survives_the_cut_into_windows(bundled):
    filler = "The river was calm that day. "
    scores = [
        bundled.answer(filler * n + "Mara Quill built the bridge. " + filler * 28, "Who built the bridge?").score
        for n in (28, 30)
    ]
    assert scores[1] == pytest.approx(scores[0], abs=0.05)


def test_the_best_of_several_passages_needs_longer_odds():
    found = Candidates("Otters eat fish.", [Span(np.log(0.9), 11, 15, (0, 16))], np.log(0.1))
    assert [Decision(0.0).among(passages).answer(found).text for passages in (1, 2, 4)] == ["fish", "fish", ""]
    assert Decision(None).among(4).answer(found).text == "fish"
