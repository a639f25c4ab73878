"""The same questions and answers, in the styles that people's own text has."""

import re
from itertools import pairwise
from random import Random

from kar_reader.data.augment.pool import FUNCTION_WORDS, Edit, Example, Pool
from kar_reader.data.sentences import sentence_around, sentence_ends
from wnenrich import Record

_LABEL = re.compile(
    r"\b(?:what|which|who) (?:is|was|are|were) the ((?:[a-z]+ )??[a-z]+)(?: of| for| in|\?)|"
    r"\b(?:what|which) ((?:[a-z]+ )??[a-z]+) (?:is|was|are|were|did|does|do|has)\b",
    re.IGNORECASE,
)
_USUAL_LABELS = {
    "who": ["Name", "Author", "Contact", "Owner"],
    "when": ["Date"],
    "where": ["Location", "Place", "Address"],
}
_FORM_LINES = ["{}: {}", "{}: {}", "{}: {}", "- {}: {}", "{} = {}", "{}\t{}", "| {} | {} |", "**{}**: {}"]


def recast(example: Example, pool: Pool, random: Random) -> Record | None:
    choice = random.random()
    if choice < 0.15:
        return form.record() if (form := _as_form(example, pool, random)) else None
    if choice < 0.25:
        example = _own_sentence(example)
    if choice > 0.2:
        example = restyled_passage(example, random)
    return example._replace(question=restyled_question(example.question, random)).record()


def restyled_passage(example: Example, random: Random) -> Example:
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
    spaces = [end for end in sentence_ends(example.passage) if example.passage[end : end + 1] == " "]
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


def _own_sentence(example: Example) -> Example:
    start, end = sentence_around(
        example.passage, sentence_ends(example.passage), example.answer_start, example.answer_end
    )
    return example._replace(passage=example.passage[start:end], answer_start=example.answer_start - start)


def _label(example: Example, random: Random) -> str | None:
    """What a form would call the answer."""
    if example.answer.count(" ") > 5:
        return None
    if (found := _LABEL.search(example.question)) and (label := (found[1] or found[2]).lower()) not in FUNCTION_WORDS:
        return label
    usual = _USUAL_LABELS.get(example.question.split()[0].lower())
    return random.choice(usual).lower() if usual else None


def _as_form(example: Example, pool: Pool, random: Random) -> Example | None:
    """Lines of labels and values, from this question and from others on its article."""
    if (label := _label(example, random)) is None:
        return None
    others = random.choices(pool.by_title[example.title], k=random.randint(4, 16))
    fields = {own: other.answer for other in others if (own := _label(other, random))} | {label: example.answer}
    template, case = random.choice(_FORM_LINES), random.choice([str.capitalize, str.capitalize, str.title, str.upper])
    lines = [template.format(case(name), value) for name, value in fields.items() if name != label]
    place = random.randint(0, len(lines))
    before, after = template.format(case(label), "\0").split("\0")
    before, after = "\n".join([*lines[:place], before]), "\n".join([after, *lines[place:]])
    asking = "Who" if example.question.lower().startswith("who") and label != "name" else "What"
    question = random.choice([f"{asking} is the {label}?"] * 3 + [f"Which {label}?", label])
    return example._replace(passage=before + example.answer + after, question=question, answer_start=len(before))
