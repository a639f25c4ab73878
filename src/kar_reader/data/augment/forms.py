"""Forms, and the addresses and numbers that people look up in them."""

import re
from random import Random
from typing import NamedTuple

from kar_reader.data.augment.pool import FUNCTION_WORDS, Example, Pool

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
_LINES = ["{}: {}", "{}: {}", "{}: {}", "- {}: {}", "{} = {}", "{}\t{}", "| {} | {} |", "**{}**: {}"]
_ASIDES = [" {}", " ({})", " at {}", " (see {})", ": {}"]


class Kind(NamedTuple):
    labels: list[str]  # What people call this kind of value.
    shapes: list[str]  # "{w}" stands for a word, "#" for a digit and "{d}" for a domain.


_VALUES = [
    Kind(["email", "e-mail", "email address", "e-mail address", "mail address"], ["{w}@{w}.{d}", "{w}.{w}@{w}.{d}"]),
    Kind(["URL", "link", "website", "web address", "page"], ["https://{w}.{d}", "http://www.{w}.{d}/{w}/{w}.html"]),
    Kind(["file", "file name", "filename", "path"], ["{w}.txt", "{w}_{w}.py", "{w}/{w}.json", "{w}.pdf", "{w}.md"]),
    Kind(["phone number", "telephone number", "phone"], ["###-###-####", "+## ### ######", "0#### ######"]),
    Kind(["version", "version number", "release"], ["#.#.#", "#.##.#", "v#.#"]),
]
_DOMAINS = ["com", "org", "net", "io", "edu", "co.uk"]


def as_form(example: Example, pool: Pool, random: Random, *, has_answer: bool = True) -> Example | None:
    """Lines of labels and values, from this question and from others on its article."""
    if (label := _label(example, random)) is None:
        return None
    others = random.choices(pool.by_title[example.title], k=random.randint(4, 16))
    fields = {own: other.answer for other in others if (own := _label(other, random))}
    template, case = random.choice(_LINES), random.choice([str.capitalize, str.capitalize, str.title, str.upper])
    lines = [template.format(case(name), value) for name, value in fields.items() if name != label]
    asking = "Who" if example.question.lower().startswith("who") and label != "name" else "What"
    example = example._replace(question=_question_for(label, asking, random))
    if not has_answer:
        return example._replace(passage="\n".join(lines)) if lines else None
    place = random.randint(0, len(lines))
    before, after = template.format(case(label), "\0").split("\0")
    before, after = "\n".join([*lines[:place], before]), "\n".join([after, *lines[place:]])
    return example._replace(passage=before + example.answer + after, answer_start=len(before))


def with_value(example: Example, pool: Pool, random: Random) -> Example | None:
    """With an address, a file's name or the like in place of its answer, and a question for that kind of value."""
    if example.answer.count(" ") > 3:
        return None
    kind = random.choice(_VALUES)
    example = example.edited([(example.answer_start, example.answer_end, _value(kind, pool, random))])
    if random.random() < 0.5:
        example = with_decoys(example, pool, random, but=kind)
    return example._replace(question=_question_for(random.choice(kind.labels), "What", random))


def with_decoys(example: Example, pool: Pool, random: Random, but: Kind | None = None) -> Example:
    """With such values between its words, or the mere sight of one would be a sign that it is the answer."""
    spaces = [found.start() for found in re.finditer(" ", example.passage)]
    places = [place for place in spaces if not example.answer_start <= place < example.answer_end]
    kinds = [kind for kind in _VALUES if kind is not but]
    chosen = random.sample(places, min(len(places), random.randint(1, 3)))
    values = (random.choice(_ASIDES).format(_value(random.choice(kinds), pool, random)) for _ in chosen)
    return example.edited((place, place, value) for place, value in zip(chosen, values, strict=True))


def lacking_value(example: Example, pool: Pool, random: Random) -> Example | None:
    """With a question for a kind of value that the passage does not have."""
    kind = random.choice(_VALUES)
    if any(label.lower() in example.passage.lower() for label in kind.labels):
        return None
    if random.random() < 0.5:
        example = with_decoys(example, pool, random, but=kind)
    return example._replace(question=_question_for(random.choice(kind.labels), "What", random))


def _value(kind: Kind, pool: Pool, random: Random) -> str:
    parts = {"#": "0123456789", "{w}": pool.words_by_tag["NN"] or ["name"], "{d}": _DOMAINS}
    return re.sub(r"#|\{[wd]\}", lambda part: random.choice(parts[part[0]]), random.choice(kind.shapes))


def _question_for(label: str, asking: str, random: Random) -> str:
    owner = random.choice(["the"] * 5 + ["its", "their", "my"])
    return random.choice([f"{asking} is {owner} {label}?"] * 3 + [f"Which {label}?", label])


def _label(example: Example, random: Random) -> str | None:
    """What a form would call the answer."""
    if example.answer.count(" ") > 5:
        return None
    if (found := _LABEL.search(example.question)) and (label := (found[1] or found[2]).lower()) not in FUNCTION_WORDS:
        return label
    usual = _USUAL_LABELS.get(example.question.split()[0].lower())
    return random.choice(usual).lower() if usual else None
