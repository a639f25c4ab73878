import unicodedata

import pytest
from hypothesis import given, strategies as st

import wnenrich
from wnenrich.toolkit.spelling import hashes_of, spell


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        (
            "Tesla's well-known \"lab\" (1871–1875) didn't cost $1,000.50 in the U.S. today.",
            "Tesla 's well - known \" lab \" ( 1871 – 1875 ) did n't cost $ 1,000.50 in the U.S. today .",
        ),
        ("I’m sure they’ve won’t CAN'T we'll he'd you're", "I ’m sure they ’ve wo n’t CA N'T we 'll he 'd you 're"),
        ("'sun' dogs' O'Neil n't", "' sun ' dogs ' O ' Neil n't"),
        ("3.14, e.g. in 1990.Then U.S.Army plan B.", "3.14 , e.g. in 1990 . Then U.S. Army plan B ."),
        ("the U.S.'s new_york", "the U.S. 's new _ york"),
        ("It is 5\u00a0km \ufeff away\u200bnow", "It is 5 km away now"),
        ("Cafe\u0301 ❤\ufe0f हिन्दी", "Cafe\u0301 ❤\ufe0f हिन्दी"),
        ("黑豹队308分abc", "黑 豹 队 308 分 abc"),
        ("İstanbul dogs", "İstanbul dogs"),
        ("", ""),
    ],
)
def test_tokens(annotator, text, tokens):
    assert annotator.annotate(text).passage.tokens == tokens.split()


@given(st.text(st.characters() | st.sampled_from("n'’t sU.1,\u0301\n\ufeff")))
def test_tokens_are_slices_that_cover_all_but_whitespace(annotator, text):
    found = annotator.annotate(text, text).question
    text = "".join("\ufffd" if unicodedata.category(c) == "Cs" else c for c in text)
    assert found.tokens == [text[start:end] for start, end in zip(found.starts, found.ends, strict=True)]
    assert "".join(found.tokens) == "".join(c for c in text if not c.isspace() and c not in "\ufeff\u200b")
    assert all(found.tokens)
    for token, start in zip(found.tokens[1:], found.starts[1:], strict=True):
        assert unicodedata.category(token[0])[0] != "M" or start not in found.ends


def test_words_with_one_hash_stay_apart(annotator):
    # Every polynomial hash modulo 2**64 confuses the Thue-Morse string with its complement.
    words = ["".join(letters[i.bit_count() % 2] for i in range(2048)) for letters in ("ab", "ba")]
    assert len(set(hashes_of(spell(words)))) == 1
    assert annotator.annotate(" ".join(words * 2)).passage.tokens == words * 2


def test_curly_quotes_split_as_straight_ones(annotator):
    straight = "Tesla's \"lab\" doesn't work, and the workers' union won't pay."
    curly = "Tesla’s “lab” doesn’t work, and the workers’ union won’t pay."
    one, other = (annotator.annotate(text).passage for text in (straight, curly))
    assert (one.starts.tolist(), one.ends.tolist()) == (other.starts.tolist(), other.ends.tolist())


def test_tags_equal_nltks_on_dev(dev_file, nltk_data):
    from nltk.tag import PerceptronTagger

    tagger, total, wrong = PerceptronTagger(), 0, 0
    texts = {text.text: text for pair in wnenrich.read(dev_file) for text in (pair.passage, pair.question)}
    for text in texts.values():
        begin = 0
        for end, token in enumerate(text.tokens, 1):
            if token in (".", "?", "!") or end == len(text):
                expected = tagger.tag(text.tokens[begin:end])
                wrong += sum(tag != ours for (_, tag), ours in zip(expected, text.tags[begin:end], strict=True))
                begin = end
        total += len(text)
    print(f"{wrong} of {total} tags differ")
    assert wrong / total <= 1e-4


def test_devs_answers_lie_on_token_boundaries(dev_file):
    exact = [
        pair.passage.text[pair.passage.starts[answer.first_token] : pair.passage.ends[answer.last_token]] == answer.text
        for pair in wnenrich.read(dev_file)
        for answer in pair.answers[:1]
    ]
    print(f"{sum(exact)} of {len(exact)} answers are on boundaries")
    assert sum(exact) / len(exact) >= 0.995


def test_spacy_gives_heads_that_skip_whitespace(spacy_pipeline):
    annotator = wnenrich.Annotator(spacy=spacy_pipeline)
    text = annotator.annotate("  Otters  eat\n\u200bfish.\ud800", "What do otters eat?").passage
    assert text.tokens[:3] == ["Otters", "eat", "fish"]
    assert text.tokens == [text.text[start:end] for start, end in zip(text.starts, text.ends, strict=True)]
    assert text.heads[:3].tolist() == [1, -1, 1]
    assert wnenrich.Annotator.from_settings(annotator.settings, spacy=spacy_pipeline).settings == annotator.settings
    with pytest.raises(wnenrich.LimitError, match="spaCy takes at most"):
        annotator.annotate("a" * 1_000_001)


def test_an_unknown_spacy_pipeline_is_named():
    with pytest.raises(wnenrich.SettingsError, match="no_such_pipeline"):
        wnenrich.Annotator(spacy="no_such_pipeline")
