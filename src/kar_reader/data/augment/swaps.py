"""Changing a name, a number or a word's polarity, so that a sentence is about something else."""

import re
from collections.abc import Iterator
from random import Random

from kar_reader.data.augment.pool import FUNCTION_WORDS, Edit, Pool, Token, names_in

_BASE_FORMS = ("JJ", "RB", "NN", "VB")  # WordNet's antonyms are not inflected.


def swaps(tokens: list[Token], passage: str, pool: Pool, random: Random) -> list[Edit]:
    """One for each name, number and word with an antonym. What comes in is nowhere in the passage."""
    lower = passage.lower()
    return [(old.start, old.end, new) for old, new in _candidates(tokens, pool, random) if new.lower() not in lower]


def noun_swap(tokens: list[Token], passage: str, pool: Pool, random: Random) -> list[Edit]:
    """For a sentence that has nothing else to change."""
    nouns = [t for t in tokens if t.tag in ("NN", "NNS") and t.text.lower() not in FUNCTION_WORDS]
    if not nouns or not (others := pool.words_by_tag[nouns[-1].tag]):
        return []
    new = random.choice(others)
    return [] if new.lower() in passage.lower() else [(nouns[-1].start, nouns[-1].end, new)]


def _candidates(tokens: list[Token], pool: Pool, random: Random) -> Iterator[tuple[Token, str]]:
    for name in names_in(tokens) if pool.words_by_tag["NNP"] else ():
        new, words = random.choice(pool.words_by_tag["NNP"]), name.text.split()
        if len(words) > 1 and random.random() < 0.3:  # As names of one family or one kind are alike.
            words[random.randrange(len(words))] = new.split()[0]
            new = " ".join(words)
        yield name, new
    for token in tokens:
        if token.tag.startswith("NNP") or token.text.lower() in FUNCTION_WORDS:
            continue
        if digits := re.search(r"[0-9]{1,2}(?![0-9])", token.text):
            other = str((int(digits[0]) + random.randrange(1, 9)) % 10 ** len(digits[0])).zfill(len(digits[0]))
            yield token, token.text[: digits.start()] + other + token.text[digits.end() :]
        elif token.tag in _BASE_FORMS:
            word_class = {"J": "a", "R": "r", "N": "n", "V": "v"}[token.tag[0]]
            for antonym in pool.wordnet.antonyms(token.text, word_class)[:1]:
                yield token, antonym.replace("_", " ")
