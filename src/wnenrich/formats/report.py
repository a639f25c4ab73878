"""What reading and annotating an input found, and what they had to mend."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from wnenrich.toolkit.errors import InputError

REPAIRS = {
    "moved": "answers whose offset was wrong or missing, and was repaired",
    "respelled": "answers that took their passage's case, spacing or spelling of a number",
    "guessed": "repaired answers that fit several places, or only inside a word, so that the place is a guess",
    "unplaced": "answers that are not in their passage, kept with null positions",
    "repeated_id": "repeated ids, made unique",
    "surrogate": "texts with a lone surrogate, now U+FFFD",
}
NOTES = REPAIRS | {
    "joined": "rows that repeat the question before them, joined to it",
    "unasked": "passages without a question",
    "missing_id": "questions with no id, given one",
    "empty": "questions that are empty, or whose passage is",
    "unanswerable": "unanswerable questions",
    "unlabelled": "unlabelled questions",
}


@dataclass
class Report:
    """Totals for one input. `counts` and `examples` (the first case of each) have the keys of `NOTES`.

    `unread` names the input's fields that nothing was taken from.
    """

    passages: int = 0
    questions: int = 0
    tokens: int = 0
    wordnet_tokens: int = 0
    links: int = 0
    offsets: str = "code points"
    counts: dict[str, int] = field(default_factory=dict)
    examples: dict[str, str] = field(default_factory=dict)
    unread: list[str] = field(default_factory=list)

    def note(self, kind: str, example: str, count: int = 1) -> None:
        self.counts[kind] = self.counts.get(kind, 0) + count
        self.examples.setdefault(kind, example)

    def add(self, later: "Report") -> None:
        self.passages += later.passages
        self.questions += later.questions
        self.tokens += later.tokens
        self.wordnet_tokens += later.wordnet_tokens
        self.links += later.links
        for kind, count in later.counts.items():
            self.note(kind, later.examples[kind], count)

    def refuse_repairs(self, name: str) -> None:
        for kind in REPAIRS:
            if kind in self.counts:
                raise InputError(
                    f"{name} needs a repair, which --strict forbids: {self.examples[kind]}. "
                    "Correct the file, or leave out --strict."
                )

    def gap(self, name: str) -> str | None:
        """What to tell the user if the input yielded no questions, or no labels."""
        if self.questions > self.counts.get("unlabelled", 0):
            return None
        lacking, option = ("labels", "--answer-column") if self.questions else ("questions", "--question-column")
        advice = f" Fields that were not read: {listed(self.unread)}. If one holds them, name it with {option}."
        return f"Found no {lacking} in {name}." + advice * bool(self.unread)

    def lines(self, kinds: Iterable[str] = NOTES) -> list[str]:
        """One for each of these kinds that occurred."""
        found = [kind for kind in kinds if kind in self.counts]
        return [f"{NOTES[kind]}: {self.counts[kind]:,} (first: {self.examples[kind]})" for kind in found]

    def repairs(self) -> list[str]:
        """A line for each way in which the records differ from the file."""
        converted = [] if self.offsets == Report.offsets else [f"answer offsets count {self.offsets}"]
        return converted + self.lines([*REPAIRS, "joined"])

    def __str__(self) -> str:
        totals = ("passages", "questions", "tokens", "links")
        lines = [", ".join(f"{name}: {getattr(self, name):,}" for name in totals)]
        lines.append(f"answer offsets count {self.offsets}")
        lines += self.lines() + [f"fields that were not read: {listed(self.unread)}"] * bool(self.unread)
        return "\n".join(lines)


def listed(names: Iterable[str], most: int = 20) -> str:
    names = list(names)
    return ", ".join(map(excerpt, names[:most])) + f" and {len(names) - most} more" * (len(names) > most)


def excerpt(value: object) -> str:
    """A short quotation that is safe to print, whatever it holds."""
    if isinstance(value, str):
        return repr(value[:40] + "..." * (len(value) > 40))
    return repr(value)[:40] if isinstance(value, int | float | None) else f"a {type(value).__name__}"
