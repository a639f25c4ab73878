"""What reading and annotating an input found, and what they had to mend."""

from dataclasses import dataclass, field

from wnenrich.toolkit.errors import InputError

REPAIRS = {
    "moved": "answers whose offset was wrong or missing, and was repaired",
    "guessed": "repaired answers whose text occurs several times, so that the place is a guess",
    "unplaced": "answers that are not in their passage, kept with null positions",
    "repeated_id": "repeated ids, made unique",
    "surrogate": "texts with a lone surrogate, now U+FFFD",
}
NOTES = REPAIRS | {
    "missing_id": "questions with no id, given one",
    "empty": "questions that are empty, or whose passage is",
    "unanswerable": "unanswerable questions",
    "unlabelled": "unlabelled questions",
}


@dataclass
class Report:
    """Totals for one input. `counts` and `examples` (the first case of each) have the keys of `NOTES`."""

    passages: int = 0
    questions: int = 0
    tokens: int = 0
    wordnet_tokens: int = 0
    links: int = 0
    offsets: str = "code points"
    counts: dict[str, int] = field(default_factory=dict)
    examples: dict[str, str] = field(default_factory=dict)

    def note(self, kind: str, example: str, count: int = 1) -> None:
        self.counts[kind] = self.counts.get(kind, 0) + count
        self.examples.setdefault(kind, example)

    def add(self, later: "Report") -> None:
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

    def __str__(self) -> str:
        totals = ("passages", "questions", "tokens", "links")
        lines = [", ".join(f"{name}: {getattr(self, name):,}" for name in totals)]
        lines.append(f"answer offsets count {self.offsets}")
        lines += [
            f"{meaning}: {self.counts[kind]:,} (first: {self.examples[kind]})"
            for kind, meaning in NOTES.items()
            if kind in self.counts
        ]
        return "\n".join(lines)


def excerpt(value: object) -> str:
    """A short quotation that is safe to print, whatever it holds."""
    if isinstance(value, str):
        return repr(value[:40] + "..." * (len(value) > 40))
    return repr(value)[:40] if isinstance(value, int | float | None) else f"a {type(value).__name__}"
