"""Everything that decides the links."""

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from wnenrich.toolkit.errors import SettingsError
from wnenrich.toolkit.files import DATA

MAX_CHI = 10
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
LEMMA_RELATIONS = ("antonym", "derivation", "pertainym")
RELATIONS = DEFAULT_RELATIONS + DOMAIN_RELATIONS + LEMMA_RELATIONS

# NLTK lists these three as scraps of contractions, but "Who won" must reach "win".
STOP_WORDS = tuple(sorted(set((DATA / "stopwords.txt").read_text("utf-8").split()) - {"won", "haven", "don"}))


@dataclass(frozen=True)
class Settings:
    """The link rule's parameters, as stored in Parquet files and checkpoints.

    chi: the most hops that a link may take.
    relations: the names of the relations that a hop may follow.
    wordnet: a hash of the WordNet database that the index was built from.
    tokenizer, tagger: "builtin", "spacy:NAME:HASH", or "given" for the caller's own.
    stop_words: words that have no synsets.
    max_distance: if set, a passage word links only to words this many tokens either side.
    max_senses: if set, a word keeps this many of its most frequent senses in each class.
    tag_filter: whether a token's tag chooses its class. If not, it has its senses in every class.
    phrases: whether multi-word entries add their synsets to their tokens.
    """

    chi: int = 3
    relations: tuple[str, ...] = DEFAULT_RELATIONS
    wordnet: str = WORDNET_30
    tokenizer: str = BUILTIN
    tagger: str = BUILTIN
    stop_words: tuple[str, ...] = dataclasses.field(default=STOP_WORDS, repr=False)
    max_distance: int | None = None
    max_senses: int | None = None
    tag_filter: bool = True
    phrases: bool = False

    def __post_init__(self) -> None:
        relations = _strings("relations", self.relations)
        if unknown := relations - set(RELATIONS):
            raise SettingsError(f"There is no relation {min(unknown)!r}. Choose from: {', '.join(RELATIONS)}.")
        # One spelling for each rule, so that equal rules compare equal.
        tidy: dict[str, Any] = {
            "chi": _whole("chi", self.chi, 0, MAX_CHI),
            "relations": tuple(name for name in RELATIONS if name in relations),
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

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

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
