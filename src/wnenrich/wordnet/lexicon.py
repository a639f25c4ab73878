"""A WordNet: words to synsets, and synsets to their neighbours."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

import numpy as np

from wnenrich.settings import DEFAULT_RELATIONS, WORDNET_30, Settings
from wnenrich.toolkit.arrays import Array, Ragged, offsets_of, owners_of
from wnenrich.toolkit.errors import SettingsError
from wnenrich.toolkit.files import PathLike, lasting
from wnenrich.toolkit.spelling import spell
from wnenrich.wordnet.graph import Graph
from wnenrich.wordnet.index import BUNDLED, CLASSES, Index
from wnenrich.wordnet.morphy import ALL_CLASSES, Morphy

if TYPE_CHECKING:
    import networkx as nx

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
        self.morphy = Morphy(self._index)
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
        return [self.names[synset] for synset in self.look_up(word, word_class)]

    def synonyms(self, word: str, word_class: str | None = None) -> list[str]:
        """The other words of a word's synsets, in the order of its senses. Phrases have underscores."""
        members = (other for synset in self.look_up(word, word_class) for other in self._words[synset].split())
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
        reached = self.reach(self.look_up(word, word_class), settings.chi, settings.relations)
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
        own = [synset for word in words for synset in self.look_up(word, None)]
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

    def _graph(self, relations: tuple[str, ...], backward: bool) -> Graph:
        if (relations, backward) not in self._graphs:
            ends = self.edges(relations)
            self._graphs[relations, backward] = Graph.from_edges(len(self), *(ends[::-1] if backward else ends))
        return self._graphs[relations, backward]

    def look_up(self, word: str, word_class: str | None = None, most: int | None = None) -> list[int]:
        if word_class is not None and word_class not in _CLASS_NUMBERS:
            raise SettingsError(f"There is no word class {word_class!r}. Choose from n, v, a and r.")
        mask = np.array([ALL_CLASSES if word_class is None else 1 << _CLASS_NUMBERS[word_class]])
        return self.morphy.senses(spell([entry_of(word)]), np.zeros(1, np.intp), mask, most).values.tolist()


def entry_of(word: str) -> str:
    return word.lower().replace(" ", "_")


def open_wordnet(index: PathLike | None) -> WordNet:
    return WordNet(index) if index else _bundled()


@cache
def _bundled() -> WordNet:
    return WordNet()
