"""Why two words are linked, or are not."""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from wnenrich.settings import GRADED, MAX_CHI, Settings
from wnenrich.store.pairs import Pair, Text
from wnenrich.text.plain import plain
from wnenrich.text.tokens import Tokens
from wnenrich.toolkit.arrays import Ragged, number, offsets_of
from wnenrich.toolkit.errors import InputError, SettingsError
from wnenrich.toolkit.files import PathLike
from wnenrich.wordnet.lexicon import WordNet, open_wordnet
from wnenrich.wordnet.senses import Senses, TokenSenses

Side = Literal["question", "passage"]


@dataclass(frozen=True)
class Explanation:
    """The best chain, in which `relations[i]` leads from `synsets[i]` to the next; or else the `reason` for none.

    Under the paper's rule that is a shortest one. Under the graded rule it is the strongest, and the link
    also has a `kind` and a `strength`.
    """

    source: str
    target: str
    synsets: tuple[str, ...] = ()
    relations: tuple[str, ...] = ()
    reason: str | None = None
    kind: str | None = None
    strength: float | None = None

    @property
    def hops(self) -> int | None:
        return len(self.relations) if self.synsets else None

    def __bool__(self) -> bool:
        return bool(self.synsets)

    def steps(self) -> list[str]:
        later = zip(self.relations, self.synsets[1:], strict=True)
        return [*self.synsets[:1], *(f"-> {relation.replace('_', ' ')}: {synset}" for relation, synset in later)]

    def __str__(self) -> str:
        if not self:
            return f"{self.source} does not link to {self.target}: {self.reason}."
        grade = f" ({self.kind}, strength {self.strength:.2g})" if self.kind else ""
        lines = [f"{self.source} links to {self.target}{grade} in {_hops(len(self.relations))}:", *self.steps()]
        if self.kind == "antonym" and "antonym" not in self.relations:
            lines.append("A weaker chain makes them opposites.")
        return "\n  ".join(lines)


class Explainer:
    def __init__(self, wordnet: WordNet, settings: Settings) -> None:
        self._wordnet, self._settings = wordnet, settings
        self._senses = Senses(wordnet, settings)
        self._reach = lru_cache(maxsize=16)(lambda synsets, chi: wordnet.reach(synsets, chi, settings.relations))
        self._analysed: dict[int, tuple[Text, TokenSenses]] = {}
        self._chains: dict[tuple[bytes, bytes], Explanation] = {}

    def words(self, source: str, target: str) -> Explanation:
        words, wordnet, settings = (source, target), self._wordnet, self._settings
        kept = ["" if self._is_stop_word(word) else word for word in words]
        look_up = wordnet.holdings_of if settings.is_graded else wordnet.synsets_of
        found = self._chain(words, look_up(kept, None, settings.max_senses), (None, None))
        if found or settings.is_graded or not wordnet.can_grade:
            return found
        graded = Settings(settings.chi, stop_words=settings.stop_words, max_senses=settings.max_senses, rule=GRADED)
        if other := Explainer(wordnet, graded).words(source, target):
            hint = f"--rule graded links them ({other.kind}, strength {other.strength:.2g})"
            return replace(found, reason=f"{found.reason}. But {hint}")
        return found

    def link(self, text: Text, index: int, passage: Text, position: int) -> Explanation:
        words = text.tokens[index], passage.tokens[position]
        ours, theirs = self._senses_of(text), self._senses_of(passage)
        same_phrase = False
        if text is passage:
            if index == position:
                return Explanation(*words, reason="a word does not link to itself")
            if abs(index - position) > (self._settings.max_distance or len(text)):
                return Explanation(*words, reason=f"they are over {self._settings.max_distance} tokens apart")
            low, high = sorted((index, position))
            same_phrase = bool(((ours.phrase_starts <= low) & (high < ours.phrase_starts + ours.phrase_lengths)).any())
        source, target = (
            senses.sets.take((senses.own_ids if same_phrase else senses.ids)[token : token + 1])
            for senses, token in ((ours, index), (theirs, position))
        )
        return self._chain(words, source + target, (text.tags[index], passage.tags[position]))

    def _senses_of(self, text: Text) -> TokenSenses:
        if id(text) not in self._analysed:
            columns = text.starts.copy(), text.ends.copy(), *number(text.tokens), *number(text.tags)
            self._analysed[id(text)] = text, self._senses.of_tokens(Tokens(offsets_of([len(text)]), *columns))
        return self._analysed[id(text)][1]

    def _chain(self, words: tuple[str, str], sets: Ragged, tags: tuple[str | None, ...]) -> Explanation:
        for word, own, tag in zip(words, sets, tags, strict=True):
            if not len(own):
                return Explanation(*words, reason=self._why_no_synsets(word, tag))
        key = sets.offsets.tobytes(), sets.values.tobytes()
        if key not in self._chains:
            self._chains[key] = (
                self._strongest(words, sets) if self._settings.is_graded else self._shortest(words, sets.tolist())
            )
        return replace(self._chains[key], source=words[0], target=words[1])

    def _strongest(self, words: tuple[str, str], sets: Ragged) -> Explanation:
        settings = self._settings
        if found := self._wordnet.relate_holdings(sets, settings):
            return Explanation(*words, found.synsets, found.relations, kind=found.kind, strength=found.strength)
        if weak := self._wordnet.relate_holdings(sets, replace(settings, min_strength=0)):
            reason = f"its best chain has strength {weak.strength:.2g}, under --min-strength {settings.min_strength:g}"
        else:
            reason = f"no chain has {_hops(settings.chi)} or fewer, or goes straight up or down the hypernyms"
        return Explanation(*words, reason=reason)

    def _shortest(self, words: tuple[str, str], sets: list[list[int]]) -> Explanation:
        chi, relations = self._settings.chi, self._settings.relations
        reached = self._reach(tuple(sets[0]), chi)
        if not (ends := [synset for synset in sets[1] if synset in reached]):
            further = self._reach(tuple(sets[0]), MAX_CHI)
            hops = min((further[synset] for synset in sets[1] if synset in further), default=None)
            apart = f"no chain has {MAX_CHI} hops or fewer" if hops is None else f"the shortest chain has {_hops(hops)}"
            return Explanation(*words, reason=f"it is too far for chi = {chi}; {apart}")
        path = [min(ends, key=reached.__getitem__)]
        while hops := reached[path[0]]:
            before = self._wordnet.predecessors(path[0], relations)
            path.insert(0, next(synset for synset in before if reached.get(synset) == hops - 1))
        steps = tuple(self._wordnet.neighbours(synset, relations)[following] for synset, following in pairwise(path))
        return Explanation(*words, tuple(self._wordnet.names[synset] for synset in path), steps)

    def _spelling(self, word: str) -> str:
        return (plain(word) if self._settings.is_graded else word).lower()

    def _is_stop_word(self, word: str) -> bool:
        return self._spelling(word) in map(self._spelling, self._settings.stop_words)

    def _why_no_synsets(self, word: str, tag: str | None) -> str:
        if self._is_stop_word(word):
            return f"{word!r} is a stop word"
        if tag is not None and self._wordnet.look_up(self._spelling(word)):
            return f"{word!r} is tagged {tag}, which is not a noun, verb, adjective or adverb"
        return f"{word!r} is not in WordNet"


def explain(source: str, target: str, chi: int = 3, *, wordnet: PathLike | None = None, **options: Any) -> Explanation:
    """The best chain from any sense of `source` to any sense of `target`. `options` are fields of `Settings`.

    >>> explain("keratin", "parrot").relations
    ('substance_holonym', 'part_holonym', 'hyponym')
    """
    return Explainer(open_wordnet(wordnet), Settings.from_dict({"chi": chi, **options})).words(source, target)


def explain_link(
    pair: Pair, index: int, position: int, side: Side = "question", *, wordnet: PathLike | None = None
) -> Explanation:
    """The chain from token `index` of one side of a pair to the passage's token `position`, under its settings."""
    if side not in ("question", "passage"):
        raise SettingsError(f"side must be 'question' or 'passage', not {side!r}.")
    text: Text = getattr(pair, side)
    for name, tokens, token in ((side, text, index), ("passage", pair.passage, position)):
        if not isinstance(token, int | np.integer) or not 0 <= token < len(tokens):
            raise InputError(f"The {name} has {len(tokens)} tokens, counted from 0, so there is no token {token!r}.")
    explainer = Explainer(WordNet.from_settings(pair.settings, wordnet), pair.settings)
    return explainer.link(text, index, pair.passage, position)


def _hops(count: int) -> str:
    return f"{count} hop" + "s" * (count != 1)
