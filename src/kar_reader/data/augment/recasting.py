"""The same questions and answers, in the styles that people's own text has."""

import re
from collections.abc import Callable
from itertools import pairwise
from random import Random

from kar_reader.data.augment.forms import as_form, with_decoys, with_value
from kar_reader.data.augment.pool import FUNCTION_WORDS, QUESTION_WORDS, Edit, Example, Pool, Token, applied, names_in
from kar_reader.data.sentences import sentence_ends
from wnenrich import Record


def recast(example: Example, pool: Pool, random: Random) -> Record | None:
    makers: list[Callable[[Example, Pool, Random], Example | None]] = [_restyled, _brief, as_form, _with_value]
    (make,) = random.choices(makers, [55, 20, 17, 8])
    return made.record() if (made := make(example, pool, random)) else None


def _restyled(example: Example, pool: Pool, random: Random) -> Example:
    return restyled_passage(example, pool, random)._replace(question=restyled_question(example.question, random))


def _brief(example: Example, pool: Pool, random: Random) -> Example:
    """The answer's sentence alone. A question on so little text need not say much."""
    question = shortened(example.question, pool.question_tokens(example), random)
    example = own_sentence(example)._replace(question=restyled_question(question, random))
    return restyled_passage(example, pool, random) if random.random() < 0.2 else example


def _with_value(example: Example, pool: Pool, random: Random) -> Example | None:
    return with_value(own_sentence(example) if random.random() < 0.6 else example, pool, random)


def shortened(question: str, tokens: list[Token], random: Random) -> str:
    """Without the phrases that follow its last verb, and perhaps with a pronoun for a name."""
    asking = next((i for i, token in enumerate(tokens) if token.text.lower() in QUESTION_WORDS), len(tokens))
    verb = max((i for i, token in enumerate(tokens) if token.tag.startswith("VB")), default=len(tokens))
    cut = next((i for i in range(max(asking, verb) + 1, len(tokens) - 2) if tokens[i].tag == "IN"), len(tokens))
    edits = [(tokens[cut - 1].end, len(question), "?")] if cut < len(tokens) else []
    if (names := list(names_in(tokens[:cut]))) and random.random() < 0.5:
        name = random.choice(names)
        start = len(question[: name.start].removesuffix("the "))
        edits.append((start, name.end, random.choice(["it", "it", "they", "he", "she", "I"])))
    return applied(question, edits)


def restyled_passage(example: Example, pool: Pool, random: Random) -> Example:
    if random.random() < 0.3:
        example = with_decoys(example, pool, random)
    (style,) = random.choices([_capitals, _lower_case, _wrapped, _as_list, _as_markdown], [3, 2, 2, 1.5, 1.5])
    return style(example, random)


def restyled_question(question: str, random: Random) -> str:
    choice = random.random()
    if choice < 0.15:  # As typed into a search box.
        words = [word for word in question.rstrip("? ").split() if word.lower() not in FUNCTION_WORDS]
        asking = re.findall(r"\b(?:who|when|where|why|how many|how much)\b", question.lower())[:1]
        return " ".join([*asking, *words]).lower() or question
    return question.lower().rstrip("? ") if choice < 0.3 else question.upper() if choice < 0.36 else question


def _recased(example: Example, case: str) -> Example:
    cuts = 0, example.answer_start, example.answer_end, len(example.passage)
    return example.edited((a, b, getattr(example.passage[a:b], case)()) for a, b in pairwise(cuts) if a < b)


def _capitals(example: Example, random: Random) -> Example:
    return _recased(example, "upper")


def _lower_case(example: Example, random: Random) -> Example:
    return _recased(example, "lower")


def _wrapped(example: Example, random: Random) -> Example:
    lines = re.finditer(rf"(?=\S).{{1,{random.randint(40, 100)}}}(?: |$)", example.passage)
    return example.edited((line.end() - 1, line.end(), "\n") for line in lines if line[0].endswith(" "))


def _between_sentences(example: Example, gaps: list[str], random: Random) -> list[Edit]:
    spaces = [end for end in sentence_ends(example.passage)[1:] if example.passage[end : end + 1] == " "]
    return [
        (end, end + 1, random.choice(gaps)) for end in spaces if not example.answer_start <= end < example.answer_end
    ]


def _as_list(example: Example, random: Random) -> Example:
    bullet = random.choice(["- ", "* ", "• ", "1. ", ""])
    gap = random.choice(["\n", "\n", "\n\n"]) + bullet
    edits = _between_sentences(example, [gap], random)
    if random.random() < 0.5:  # Items often have no full stop.
        ends_in_stop = [example.passage[a - 1] == "." and a != example.answer_end for a, _, _ in edits]
        edits = [(a - stop, b, new) for (a, b, new), stop in zip(edits, ends_in_stop, strict=True)]
    return example.edited([(0, 0, bullet), *edits])


def _as_markdown(example: Example, random: Random) -> Example:
    heading = (example.title or "Overview").replace("_", " ")
    edits = [(0, 0, f"{random.choice(['# ', '## ', ''])}{heading}\n\n")]
    edits += _between_sentences(example, [" ", " ", "\n\n"], random)
    example = example.edited(edits)
    # Other phrases are marked as often as the answer, so that the marks give nothing away.
    phrases = [found.span() for found in re.finditer(r"\b[A-Z]\w+(?: [A-Z]\w+)*|\b\d+\b", example.passage)]
    spans = [(a, b) for a, b in phrases if b < example.answer_start or example.answer_end < a]
    edits = []
    for start, end in [*spans, (example.answer_start, example.answer_end)]:
        if start < end and random.random() < 0.15:
            mark = random.choice(["**", "*", "`"])
            edits += [(start, start, mark), (end, end, mark)]
    return example.edited(edits)


def own_sentence(example: Example) -> Example:
    start, end = example.sentence
    return example._replace(passage=example.passage[start:end], answer_start=example.answer_start - start)
