"""Everything that decides the links."""

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from wnenrich.toolkit.errors import SettingsError
from wnenrich.toolkit.files import DATA

MAX_CHI = 10
PAPER, GRADED = "paper", "graded"
DEFAULT_MIN_STRENGTH = 0.1
BUILTIN, GIVEN = "builtin", "given"
WORDNET_30 = "dc551f14a9391727"

DEFAULT_RELATIONS = (
    "hypernym",
    "instance_hypernym",
    "hyponym",
    "instance_hyponym",
    "member_holonym",
    "part_holonym",
    "substance_holonym",
    "member_meronym",
    "part_meronym",
    "substance_meronym",
    "attribute",
    "entailment",
    "cause",
    "also_see",
    "verb_group",
    "similar_to",
)
DOMAIN_RELATIONS = (
    "topic_domain",
    "in_topic_domain",
    "region_domain",
    "in_region_domain",
    "usage_domain",
    "in_usage_domain",
)
HYPERNYMS = ("hypernym", "instance_hypernym")
LEMMA_RELATIONS = ("antonym", "derivation", "pertainym")
RELATIONS = DEFAULT_RELATIONS + DOMAIN_RELATIONS + LEMMA_RELATIONS
_RULES = {PAPER: DEFAULT_RELATIONS, GRADED: DEFAULT_RELATIONS + LEMMA_RELATIONS}

# NLTK lists these three as scraps of contractions, but "Who won" must reach "win".
STOP_WORDS = tuple(sorted(set((DATA / "stopwords.txt").read_text("utf-8").split()) - {"won", "haven", "don"}))


@dataclass(frozen=True)
class Settings:
    """The link rule's parameters, as stored in Parquet files and checkpoints.

    chi: the most hops that a link may take. The graded rule goes further straight up or down the hypernyms.
    relations: the names of the relations that a hop may follow. "default" stands for the rule's own, and "all" for all.
    wordnet: a hash of the WordNet database that the index was built from.
    tokenizer, tagger: "builtin", "spacy:NAME:HASH", or "given" for the caller's own.
    stop_words: words that have no synsets.
    max_distance: if set, a passage word links only to words this many tokens either side.
    max_senses: if set, a word keeps this many of its most frequent senses in each class.
    tag_filter: whether a token's tag chooses its class. If not, it has its senses in every class.
    phrases: whether multi-word entries add their synsets to their tokens.
    rule: "paper" for Algorithm 1, or "graded" for links with kinds and strengths.
    min_strength: the graded rule leaves out weaker links. None means its default.
    """

    chi: int = 3
    relations: tuple[str, ...] = ("default",)
    wordnet: str = WORDNET_30
    tokenizer: str = BUILTIN
    tagger: str = BUILTIN
    stop_words: tuple[str, ...] = dataclasses.field(default=STOP_WORDS, repr=False)
    max_distance: int | None = None
    max_senses: int | None = None
    tag_filter: bool = True
    phrases: bool = False
    rule: str = PAPER
    min_strength: float | None = None

    def __post_init__(self) -> None:
        if self.rule not in (*_RULES,):
            raise SettingsError(f"There is no rule {self.rule!r}. Choose from: {', '.join(_RULES)}.")
        # One spelling for each rule, so that equal rules compare equal.
        tidy: dict[str, Any] = {
            "chi": _whole("chi", self.chi, 0, MAX_CHI),
            "relations": _relations(self.relations, self.rule),
            "min_strength": _min_strength(self.min_strength, self.rule),
            "stop_words": tuple(sorted({word.lower() for word in _strings("stop_words", self.stop_words)})),
        }
        for name in ("max_distance", "max_senses"):
            if getattr(self, name) is not None:
                tidy[name] = _whole(name, getattr(self, name), 1, 2**30)
        for name in ("tag_filter", "phrases"):
            if not isinstance(getattr(self, name), bool):
                raise SettingsError(f"{name} must be True or False, not {getattr(self, name)!r}.")
        for name, value in tidy.items():
            object.__setattr__(self, name, value)

    @property
    def is_graded(self) -> bool:
        return self.rule == GRADED

    def to_dict(self) -> dict[str, Any]:
        """The fields, less those that the paper's rule has no use for: format 1 does not have them."""
        unused = () if self.is_graded else ("rule", "min_strength")
        return {name: value for name, value in vars(self).items() if name not in unused}

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> "Settings":
        """The inverse of `to_dict`. An absent key means the default."""
        known = [field.name for field in dataclasses.fields(cls)]
        if unknown := set(values) - set(known):
            raise SettingsError(f"There is no setting {min(unknown)!r}. This release has: {', '.join(known)}.")
        return cls(**values)

    def differences(self, other: "Settings") -> list[str]:
        """The names of the settings in which the two differ."""
        return [name for name, value in vars(self).items() if value != getattr(other, name)]


def _relations(given: object, rule: str) -> tuple[str, ...]:
    groups = {"default": _RULES[rule], "all": RELATIONS}
    names = _strings("relations", given.split(",") if isinstance(given, str) else given)
    spelled = (name.strip().replace("-", "_").replace(" ", "_") for name in names)
    chosen = {relation for name in spelled for relation in groups.get(name, [name])}
    if unknown := chosen - set(RELATIONS):
        raise SettingsError(f"There is no relation {min(unknown)!r}. Choose from: {', '.join([*groups, *RELATIONS])}.")
    return tuple(name for name in RELATIONS if name in chosen)


def _min_strength(value: object, rule: str) -> float | None:
    if value is None:
        return DEFAULT_MIN_STRENGTH if rule == GRADED else None
    if rule != GRADED:
        raise SettingsError("Only graded links have a strength. Choose --rule graded, or leave out --min-strength.")
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise SettingsError(f"min_strength must be a number from 0 to 1, not {value!r}.")
    return float(value)


def _whole(name: str, value: object, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise SettingsError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}.")
    return int(value)


def _strings(name: str, values: object) -> set[str]:
    if isinstance(values, Iterable) and not isinstance(values, str):
        items = list(values)
        if all(isinstance(item, str) for item in items):
            return set(items)
    raise SettingsError(f"{name} must be a list of strings, not {values!r}.")
