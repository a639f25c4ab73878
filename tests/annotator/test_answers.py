import pytest
from hypothesis import given, strategies as st

import wnenrich
from helpers import write_squad
from wnenrich import Answer, Question, Record


@pytest.fixture
def run(annotator, tmp_path):
    def annotate(*paragraphs, **options):
        source = write_squad(tmp_path / "in.json", *paragraphs)
        report = annotator.annotate_file(source, tmp_path / "out.parquet", **options)
        return list(wnenrich.read(tmp_path / "out.parquet")), report

    return annotate


def asked(*answers, **fields):
    return {"id": "a", "question": "What?", "answers": [{"text": t, "answer_start": s} for t, s in answers], **fields}


@pytest.mark.parametrize(
    ("context", "text", "given_start", "expected", "counts", "offsets"),
    [
        ("  Otters eat fish.", "fish", 13, (13, 2, 2), {}, "code points"),
        *[("Rain fell on Oslo.", "Oslo", s, (13, 3, 3), {"moved": 1}, "code points") for s in (0, -5, 99, None)],
        ("😀😀😀 red red", "red", 7, (4, 3, 3), {}, "UTF-16 units"),
        ("ééééé no no", "no", 11, (6, 1, 1), {}, "UTF-8 bytes"),
        ("a\r\nb\r\nno no", "no", 7, (9, 3, 3), {}, "CRLF as one character"),
        ("😀😀😀😀 red red", "red", 9, (9, 5, 5), {}, "code points"),
        ("The party showed art.", "art", None, (17, 3, 3), {"moved": 1}, "code points"),
        ("The party showed art.", "art", 5, (5, 1, 1), {}, "code points"),
        ("no or no", "no", 3, (0, 0, 0), {"moved": 1, "guessed": 1}, "code points"),
        ("no or no", "no", 4, (6, 2, 2), {"moved": 1, "guessed": 1}, "code points"),
        ("It is 5\u00a0km  away.", "km", 8, (8, 3, 3), {}, "code points"),
        ("It is 5\u00a0km  away.", "\u00a0km ", "7", (7, 3, 3), {}, "code points"),
        ("Cafe\u0301 opens Monday.", "Monday", 12.0, (12, 2, 2), {}, "code points"),
        ("Built 1871–1875.", 1875, 11, (11, 3, 3), {}, "code points"),
        ("Rain fell on Oslo.", "Bergen", 13, (None, None, None), {"unplaced": 1}, "code points"),
    ],
)
def test_answer_positions(run, context, text, given_start, expected, counts, offsets):
    (pair,), report = run((context, [asked((text, given_start))]))
    assert pair.passage.text == context
    assert pair.answers == [Answer(str(text), *expected)]
    assert (report.counts, report.offsets) == (counts, offsets)


def test_the_whole_file_decides_the_convention(run, monkeypatch):
    monkeypatch.setattr("wnenrich.formats.chunks._CHUNK_CHARACTERS", 1)
    pairs, _ = run(("😀😀😀😀 red red", [asked(("red", 9))]), ("😀 blue", [asked(("blue", 3))]))
    assert [pair.answers[0].answer_start for pair in pairs] == [5, 2]


def test_unanswerable_is_not_unlabelled(run):
    impossible = asked(is_impossible=True, plausible_answers=[{"text": "Rain", "answer_start": 0}])
    questions = [asked(), {"question": "Q"}, asked(("", 0)), impossible, {"question": "Q", "is_impossible": "True"}]
    pairs, _ = run(("Rain.", questions))
    assert [pair.answers for pair in pairs] == [None, None, None, [], []]
    pairs, report = run(("Rain.", questions), ("Snow.", [asked(("Snow", 0))]))
    assert [pair.answers for pair in pairs[:5]] == [[], None, None, [], []]
    assert (report.counts["unanswerable"], report.counts["unlabelled"]) == (3, 2)


def test_every_question_keeps_a_unique_id(run, tmp_path):
    given_ids = [7, "7", None, "7#2", None, 7]
    pairs, report = run(("Rain.", [{"id": name, "question": "Q"} for name in given_ids]))
    made = pairs[2].id
    assert [pair.id for pair in pairs] == ["7", "7#2+", made, "7#2", f"{made}#2", "7#3"]
    assert [pair.source_id for pair in pairs] == ["7", "7", None, "7#2", None, "7"]
    assert (report.counts["repeated_id"], report.counts["missing_id"]) == (2, 2)
    wnenrich.annotate_file(tmp_path / "out.parquet", tmp_path / "again.parquet")
    assert list(wnenrich.read(tmp_path / "again.parquet")) == pairs


def test_lone_surrogates_keep_their_place(run):
    (pair,), report = run(("a\ud83d fish", [asked(("fish", 3), question="\udc00?")]))
    assert (pair.passage.text, pair.question.text, pair.answers[0].answer_start) == ("a\ufffd fish", "\ufffd?", 3)
    assert report.counts == {"surrogate": 2}


def test_empty_texts_make_rows_with_empty_lists(run):
    pairs, report = run(("", [asked(question="")]), ("Rain.", []))
    assert [(pair.passage.tokens, pair.question.tokens, pair.id) for pair in pairs] == [
        ([], [], "a"),
        (["Rain", "."], [], None),
    ]
    assert (report.passages, report.questions) == (2, 1)


def test_strict_refuses_a_repair(run, tmp_path):
    with pytest.raises(wnenrich.InputError, match=r"in\.json.*'Oslo' of question 'a' is at 5, not 0"):
        run(("Rain Oslo", [asked(("Oslo", 0))]), strict=True)
    assert [path.name for path in tmp_path.iterdir()] == ["in.json"]


@given(st.text(min_size=1), st.data())
def test_any_slice_is_found_and_covered_by_the_fewest_tokens(annotator, context, data):
    start = data.draw(st.integers(0, len(context) - 1))
    text = context[start : data.draw(st.integers(start + 1, len(context)))]
    given_start = data.draw(st.none() | st.integers(-9, 99) | st.just(start))
    (pair,) = annotator.annotate_records([Record(context, [Question("?", "a", [Answer(text, given_start)])])])
    answer, passage = pair.answers[0], pair.passage
    if not annotator.annotate(text).passage.tokens:
        assert answer.answer_start is None
        return
    assert context.startswith(text, answer.answer_start)
    end = answer.answer_start + len(text)
    touched = [i for i in range(len(passage)) if passage.starts[i] < end and passage.ends[i] > answer.answer_start]
    assert (answer.first_token, answer.last_token) == (touched[0], touched[-1])


@pytest.mark.parametrize(
    ("name", "questions", "moved", "unplaced"),
    [
        ("covidqa.json", 1380, 234, 0),
        ("amqa.json", 2622, 67, 1),
        ("mrqa-squad-dev.jsonl.gz", 10507, 154, 64),
        ("huggingface-addonesent.jsonl", 1787, 0, 0),
        ("xquad.en.json", 1190, 0, 0),
        ("xquad.zh.json", 1190, 0, 0),
    ],
)
def test_published_files(data, tmp_path, caplog, name, questions, moved, unplaced):
    report = wnenrich.annotate_file(data / "as-published" / name, tmp_path / "out.parquet", chi=0)
    pairs = list(wnenrich.read(tmp_path / "out.parquet"))
    assert len({pair.id for pair in pairs}) == report.questions == questions
    assert report.counts.get("moved", 0) == moved
    answers = [(pair.passage.text, answer) for pair in pairs for answer in pair.answers]
    assert sum(answer.answer_start is None for _, answer in answers) == unplaced
    assert all(text.startswith(a.text, a.answer_start) for text, a in answers if a.answer_start is not None)
    assert ("English" in caplog.text) == (name in ("amqa.json", "xquad.zh.json"))
