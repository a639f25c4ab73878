"""A WordNet: words to synsets, and synsets to their neighbours."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from itertools import chain, compress, filterfalse
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

import numpy as np

from wnenrich.arrays import Array, Ragged, offsets_of, owners_of
from wnenrich.errors import SettingsError
from wnenrich.files import PathLike, lasting
from wnenrich.settings import DEFAULT_RELATIONS, WORDNET_30, Settings
from wnenrich.wordnet.graph import Graph
from wnenrich.wordnet.index import BUNDLED, CLASSES, Index

if TYPE_CHECKING:
    import networkx as nx

# WordNet's detachment rules, "suffix>ending", in the order that NLTK tries them.
_DETACHMENTS = {
    "n": "s> ses>s ves>f xes>x zes>z ches>ch shes>sh men>man ies>y",
    "v": "s> ies>y es>e es> ed>e ed> ing>e ing>",
    "a": "er> est> er>e est>e",
    "r": "",
}


def _by_last_letter(rules: str) -> dict[str, list[tuple[str, str]]]:
    table: dict[str, list[tuple[str, str]]] = {}
    for suffix, ending in (rule.split(">") for rule in rules.split()):
        table.setdefault(suffix[-1], []).append((suffix, ending))
    return table


_RULES = {word_class: _by_last_letter(rules) for word_class, rules in _DETACHMENTS.items()}
_CLASS_NUMBERS = {word_class: i for i, word_class in enumerate(CLASSES)}


_LOADED: "WeakValueDictionary[str, WordNet]" = WeakValueDictionary()


class WordNet:
    """WordNet 3.0, or the `index` that `wnenrich build-index` made. Synsets go by NLTK's names.

    A `word_class` is "n", "v", "a" or "r"; None means all four.

    >>> WordNet().synsets("parrots", "n")
    ['parrot.n.01', 'parrot.n.02']
    """

    def __init__(self, index: PathLike | None = None) -> None:
        self._index = Index(index or BUNDLED)
        self._path = lasting(index)
        self.source = self._index.lines("source")[0]
        lemmas = self._index.lines("lemmas")
        self._rows = dict(zip(lemmas, range(0, len(lemmas) * len(CLASSES), len(CLASSES)), strict=True))
        # Slices of bytes and memoryviews are several times cheaper than NumPy's.
        self._sense_bounds = (offsets_of(self._index["sense_counts"]) * 4).data
        self._senses = self._index["senses"].astype(np.int32).tobytes()
        self._exceptions: dict[str, dict[str, list[str]]] = {word_class: {} for word_class in CLASSES}
        for word_class, form, *bases in map(str.split, self._index.lines("exceptions")):
            self._exceptions[word_class][form] = bases
        self._edge_offsets = offsets_of(self._index["edge_counts"])
        self._edge_targets = self._index["edge_targets"]
        self._edge_relations = self._index["edge_relations"]
        self._relations = self._index.lines("relations")
        self._graphs: dict[tuple[tuple[str, ...], bool], Graph] = {}
        _LOADED[self.source] = self

    @classmethod
    def from_settings(cls, settings: Settings, index: PathLike | None = None) -> "WordNet":
        """The wordnet that `settings` name by its hash. `index` says where it is, unless it is bundled or open."""
        wordnet = _LOADED.get(settings.wordnet) or open_wordnet(None if settings.wordnet == WORDNET_30 else index)
        if wordnet.source != settings.wordnet:
            raise SettingsError(
                f"These settings need the wordnet {settings.wordnet}, but {index or 'the bundled index'} holds "
                f"{wordnet.source}. Name the right index with --wordnet."
            )
        return wordnet

    def __reduce__(self) -> tuple[Any, ...]:
        return open_wordnet, (self._path,)

    def __len__(self) -> int:
        return len(self._edge_offsets) - 1

    @cached_property
    def names(self) -> list[str]:
        """The name of each synset, by its number."""
        return self._index.lines("synset_names")

    @cached_property
    def _words(self) -> list[str]:
        return self._index.lines("synset_words")

    def synsets(self, word: str, word_class: str | None = None) -> list[str]:
        """The synsets of a word or of its base forms, most frequent first: NLTK's, without repeats."""
        return [self.names[synset] for synset in self._lookup(word, word_class)]

    def synonyms(self, word: str, word_class: str | None = None) -> list[str]:
        """The other words of a word's synsets, in the order of its senses. Phrases have underscores."""
        members = (other for synset in self._lookup(word, word_class) for other in self._words[synset].split())
        return [other for other in dict.fromkeys(members) if other.lower() != entry_of(word)]

    def closure(
        self,
        word: str,
        chi: int,
        word_class: str | None = None,
        *,
        relations: Iterable[str] = DEFAULT_RELATIONS,
    ) -> dict[str, int]:
        """Each synset within `chi` hops of the word's own, with its smallest hop count."""
        settings = Settings(chi, tuple(relations))
        reached = self.reach(self._lookup(word, word_class), settings.chi, settings.relations)
        return {self.names[synset]: hops for synset, hops in reached.items()}

    def closure_graph(
        self, words: str | Iterable[str], chi: int, *, relations: Iterable[str] = DEFAULT_RELATIONS
    ) -> "nx.DiGraph":
        """The synsets within `chi` hops of any of the words, and every edge among them.

        A node has `hops`, its distance from the nearest word. An edge has `relation`.
        """
        import networkx as nx

        settings = Settings(chi, tuple(relations))
        words = [words] if isinstance(words, str) else words
        own = [synset for word in words for synset in self._lookup(word, None)]
        reached = self.reach(own, settings.chi, settings.relations)
        graph = nx.DiGraph()
        graph.add_nodes_from((self.names[synset], {"hops": hops}) for synset, hops in reached.items())
        graph.add_edges_from(
            (self.names[synset], self.names[other], {"relation": relation})
            for synset in reached
            for other, relation in self.neighbours(synset, settings.relations).items()
            if other in reached
        )
        return graph

    # The methods below work on synset numbers, for the rest of the package.

    def packed_senses(self, word: str, classes: str) -> bytes:
        """NLTK's `synsets` of a lower-case word in each of `classes`, as packed int32, repeats included."""
        found, last, row_of = b"", word[-1:], self._rows.get
        own_row = row_of(word)
        for word_class in classes:
            rows = [own_row]
            if word in self._exceptions[word_class]:
                rows += map(row_of, self._exceptions[word_class][word])
            elif last in _RULES[word_class]:
                for suffix, ending in _RULES[word_class][last]:
                    if word.endswith(suffix):
                        rows.append(row_of(word[: -len(suffix)] + ending))
            for row in rows:
                if row is not None:
                    row += _CLASS_NUMBERS[word_class]
                    found += self._senses[self._sense_bounds[row] : self._sense_bounds[row + 1]]
        return found

    def edges(self, relations: tuple[str, ...]) -> tuple[Array, Array]:
        """The sources and the targets of all edges with these relations."""
        kept = np.array([name in relations for name in self._relations])[self._edge_relations]
        return owners_of(self._edge_offsets)[kept], self._edge_targets[kept]

    def neighbours(self, synset: int, relations: tuple[str, ...]) -> dict[int, str]:
        """The synsets one hop away, each with the first of the relations that lead there."""
        row = slice(self._edge_offsets[synset], self._edge_offsets[synset + 1])
        found: dict[int, str] = {}
        for other, label in zip(self._edge_targets[row].tolist(), self._edge_relations[row].tolist(), strict=True):
            if self._relations[label] in relations:
                found.setdefault(other, self._relations[label])
        return found

    def reach(self, synsets: Sequence[int], chi: int, relations: tuple[str, ...]) -> dict[int, int]:
        """Each synset within `chi` hops of `synsets`, with its smallest hop count."""
        start = Ragged(offsets_of([len(synsets)]), np.array(synsets, np.int32))
        rings, reached = self._graph(relations, backward=False).closures(start, chi)
        return dict(zip(reached.tolist(), owners_of(rings[0]).tolist(), strict=True))

    def predecessors(self, synset: int, relations: tuple[str, ...]) -> list[int]:
        graph = self._graph(relations, backward=True)
        return graph.targets[graph.offsets[synset] : graph.offsets[synset + 1]].tolist()

    def phrase_forms(self) -> list[str]:
        """Every spelling with a space or a hyphen in it that `packed_senses` finds, inflected ones too."""
        lemmas = [lemma for lemma in self._rows if "_" in lemma or "-" in lemma]
        forms = lemmas.copy()
        bounds, rows = np.asarray(self._sense_bounds), np.array([self._rows[lemma] for lemma in lemmas], np.intp)
        for number, word_class in enumerate(CLASSES):
            members = list(compress(lemmas, (bounds[rows + number + 1] > bounds[rows + number]).tolist()))
            exceptions = self._exceptions[word_class]
            for suffix, ending in chain.from_iterable(_RULES[word_class].values()):
                inflected = [lemma.removesuffix(ending) + suffix for lemma in members if lemma.endswith(ending)]
                forms += filterfalse(exceptions.__contains__, inflected)
            forms += [
                form for form in exceptions if ("_" in form or "-" in form) and self.packed_senses(form, word_class)
            ]
        return forms

    def _graph(self, relations: tuple[str, ...], backward: bool) -> Graph:
        if (relations, backward) not in self._graphs:
            ends = self.edges(relations)
            self._graphs[relations, backward] = Graph.from_edges(len(self), *(ends[::-1] if backward else ends))
        return self._graphs[relations, backward]

    def _lookup(self, word: str, word_class: str | None) -> list[int]:
        if word_class is not None and word_class not in _CLASS_NUMBERS:
            raise SettingsError(f"There is no word class {word_class!r}. Choose from n, v, a and r.")
        return unpack_senses(self.packed_senses(entry_of(word), word_class or CLASSES))


def unpack_senses(packed: bytes) -> list[int]:
    return list(dict.fromkeys(memoryview(packed).cast("i")))


def entry_of(word: str) -> str:
    return word.lower().replace(" ", "_")


def open_wordnet(index: PathLike | None) -> WordNet:
    return WordNet(index) if index else _bundled()


@cache
def _bundled() -> WordNet:
    return WordNet()
