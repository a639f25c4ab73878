"""Forms, and the addresses and numbers that people look up in them."""

import re
from random import Random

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
# What people call each kind of value, and its shapes. "w" stands for a word, "#" for a digit and "d" for a domain.
_VALUES = [
    (["email", "e-mail", "email address", "e-mail address", "mail address"], ["{w}@{w}.{d}", "{w}.{w}@{w}.{d}"]),
    (["URL", "link", "website", "web address", "page"], ["https://{w}.{d}", "http://www.{w}.{d}/{w}/{w}.html"]),
    (["file", "file name", "filename", "path"], ["{w}.txt", "{w}_{w}.py", "{w}/{w}.json", "{w}.pdf", "{w}.md"]),
    (["phone number", "telephone number", "phone"], ["###-###-####", "+## ### ######", "0#### ######"]),
    (["version", "version number", "release"], ["#.#.#", "#.##.#", "v#.#"]),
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
    """With an address, a file's name or the like in place of its answer. Most are asked for by their kind alone."""
    if example.answer.count(" ") > 3 or not (nouns := pool.words_by_tag["NN"]):
        return None
    labels, shapes = random.choice(_VALUES)
    parts = {"#": "0123456789", "{w}": nouns, "{d}": _DOMAINS}
    value = re.sub(r"#|\{[wd]\}", lambda part: random.choice(parts[part[0]]), random.choice(shapes))
    example = example.edited([(example.answer_start, example.answer_end, value)])
    if random.random() < 0.25:
        return example
    return example._replace(question=_question_for(random.choice(labels), "What", random))


def question_for_value(random: Random) -> str:
    labels, _ = random.choice(_VALUES)
    return _question_for(random.choice(labels), "What", random)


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
