"""A WordNet: words to synsets, and synsets to their neighbours."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, overload
from weakref import WeakValueDictionary

import numpy as np

from wnenrich.settings import DEFAULT_RELATIONS, GRADED, HYPERNYMS, RELATIONS, WORDNET_30, Settings
from wnenrich.text.plain import plain_words
from wnenrich.toolkit.arrays import Array, Ragged, offsets_of, owners_of
from wnenrich.toolkit.errors import InputError, SettingsError
from wnenrich.toolkit.files import PathLike, absolute_if_path
from wnenrich.toolkit.spelling import spell
from wnenrich.wordnet.grader import Edges, Grader, Hierarchy, Relation
from wnenrich.wordnet.graph import Graph
from wnenrich.wordnet.holdings import Holdings
from wnenrich.wordnet.index import BUNDLED, CLASSES, MAX_DEPTH, IndexFile
from wnenrich.wordnet.information import Counts, Information
from wnenrich.wordnet.morphy import ALL_CLASSES, N_CLASSES, Morphy
from wnenrich.wordnet.similarity import MEASURES, Taxonomy
from wnenrich.wordnet.supersenses import CONCRETE, SUPERSENSES

if TYPE_CHECKING:
    import networkx as nx

_NOUNS_AND_VERBS = 0b11
_LOADED: "WeakValueDictionary[str, WordNet]" = WeakValueDictionary()


class WordNet:
    """WordNet 3.0, or the `index` that `wnenrich build-index` made. Synsets go by NLTK's names.

    A `word_class` is "n", "v", "a" or "r"; None means all four.

    >>> WordNet().synsets("parrots", "n")
    ['parrot.n.01', 'parrot.n.02']
    """

    def __init__(self, index: PathLike | None = None) -> None:
        self._index = IndexFile(index or BUNDLED)
        self._path = absolute_if_path(index)
        self.source = self._index.lines("source", 1)[0]
        self._index.check(self._index.lines("relations") == list(RELATIONS), "relations")
        self._targets = self._index.rows("edge_counts", "edge_targets")
        self._labels = self._index.numbers("edge_relations", len(self._targets.values), len(RELATIONS))
        self.morphy = Morphy(self._index, len(self))
        self._graders: dict[tuple[str, ...], Grader] = {}
        self._graphs: dict[tuple[tuple[str, ...], bool], Graph] = {}
        _LOADED[self.source] = self

    @classmethod
    def from_settings(cls, settings: Settings, index: PathLike | None = None) -> "WordNet":
        """The wordnet that `settings` name by its hash. `index` says where it is, unless it is bundled or open."""
        wordnet = _LOADED.get(settings.wordnet)
        if wordnet is None or (settings.is_graded and not wordnet.can_grade):
            wordnet = open_wordnet(None if settings.wordnet == WORDNET_30 else index)
        if wordnet.source != settings.wordnet:
            raise SettingsError(
                f"These settings need the wordnet {settings.wordnet}, but {index or 'the bundled index'} holds "
                f"{wordnet.source}. Name the right index with --wordnet."
            )
        return wordnet

    def __reduce__(self) -> tuple[Any, ...]:
        return open_wordnet, (self._path,)

    def __len__(self) -> int:
        return len(self._targets)

    @cached_property
    def names(self) -> list[str]:
        """The name of each synset, by its number."""
        return self._index.lines("synset_names", len(self))

    @cached_property
    def _words(self) -> list[str]:
        return self._index.lines("synset_words", len(self))

    def synsets(self, word: str, word_class: str | None = None) -> list[str]:
        """The synsets of a word or of its base forms, most frequent first: NLTK's, without repeats."""
        return [self.names[synset] for synset in self.look_up(word, word_class)]

    def synonyms(self, word: str, word_class: str | None = None) -> list[str]:
        """The other words of a word's synsets, in the order of its senses. Phrases have underscores."""
        members = (other for synset in self.look_up(word, word_class) for other in self._words[synset].split())
        return [other for other in dict.fromkeys(members) if other.lower() != word.lower().replace(" ", "_")]

    def antonyms(self, word: str, word_class: str | None = None) -> list[str]:
        """The direct antonyms of a word or of its base forms, in lower case and in the order of its senses.

        >>> WordNet().antonyms("bought")
        ['sell']
        """
        senses = self.morphy.senses(*_asked([word], word_class), repeats=True).senses
        lemmas = self.morphy.entries_of(self._antonyms.take(senses).values) // N_CLASSES
        return list(dict.fromkeys(self._lemmas[lemma - 1] for lemma in lemmas.tolist()))

    def relate(
        self,
        word: str,
        other: str,
        word_class: str | None = None,
        *,
        chi: int = 3,
        min_strength: float | None = None,
        relations: Iterable[str] = ("default",),
    ) -> Relation | None:
        """What `other` is to `word` by the graded rule, or None if they do not link. No word is a stop word here.

        >>> WordNet().relate("parrot", "bird").kind
        'hypernym'
        """
        options = {"chi": chi, "min_strength": min_strength, "relations": relations}
        settings = Settings.from_dict({"rule": GRADED, "stop_words": (), **options})
        return self.relate_holdings(self.holdings_of([word, other], word_class), settings)

    @overload
    def similarity(  # type: ignore[overload-overlap]  # A string is an iterable of strings too.
        self, words: str, others: str, measure: str = ..., word_class: str | None = ..., *, ic: Counts | None = ...
    ) -> float: ...
    @overload
    def similarity(
        self,
        words: Iterable[str],
        others: Iterable[str],
        measure: str = ...,
        word_class: str | None = ...,
        *,
        ic: Counts | None = ...,
    ) -> Array: ...
    def similarity(
        self,
        words: str | Iterable[str],
        others: str | Iterable[str],
        measure: str = "wup",
        word_class: str | None = None,
        *,
        ic: Counts | None = None,
    ) -> float | Array:
        """The similarity of two words, or of each word of a list to its partner in another. NaN if there is none.

        It is the best over their pairs of noun senses and their pairs of verb senses, or those of `word_class`.

        measure: "path", "wup" (Wu and Palmer), "lch" (Leacock and Chodorow) or "lin", each as in NLTK.
        ic: for "lin", counts such as NLTK's `wordnet_ic.ic(...)`, in place of `information_content()`.
        """
        scores = self._compare(words, others, measure, word_class, ic, crossed=False)
        return scores.item() if isinstance(words, str) and isinstance(others, str) else scores

    def similarity_matrix(
        self,
        words: Iterable[str],
        others: Iterable[str],
        measure: str = "wup",
        word_class: str | None = None,
        *,
        ic: Counts | None = None,
    ) -> Array:
        """(len(words), len(others)): the `similarity` of every word to every other."""
        return self._compare(words, others, measure, word_class, ic, crossed=True)

    def information_content(self) -> dict[str, dict[int, float]]:
        """The counts behind "lin", as NLTK takes them: for each class, by a synset's offset, with their total at 0.

        A synset counts 1 more than its words were tagged in WordNet's corpus, and adds that to each synset above it.
        """
        return self._information.counts()

    def closure(
        self,
        word: str,
        chi: int,
        word_class: str | None = None,
        *,
        relations: Iterable[str] = DEFAULT_RELATIONS,
    ) -> dict[str, int]:
        """Each synset within `chi` hops of the word's own, with its smallest hop count."""
        settings = Settings.from_dict({"chi": chi, "relations": relations})
        reached = self.reach(self.look_up(word, word_class), settings.chi, settings.relations)
        return {self.names[synset]: hops for synset, hops in reached.items()}

    def closure_graph(
        self, words: str | Iterable[str], chi: int, *, relations: Iterable[str] = DEFAULT_RELATIONS
    ) -> "nx.DiGraph":
        """The synsets within `chi` hops of any of the words, and every edge among them.

        A node has `hops`, its distance from the nearest word. An edge has `relation`.
        """
        import networkx as nx

        settings = Settings.from_dict({"chi": chi, "relations": relations})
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
        return _with_relations(self._targets, self._labels, relations)[:2]

    def neighbours(self, synset: int, relations: tuple[str, ...]) -> dict[int, str]:
        """The synsets one hop away, each with the first of the relations that lead there."""
        labels = Ragged(self._targets.offsets, self._labels)[synset]
        found: dict[int, str] = {}
        for other, label in zip(self._targets[synset].tolist(), labels.tolist(), strict=True):
            if RELATIONS[label] in relations:
                found.setdefault(other, RELATIONS[label])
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
        return self.synsets_of([word], word_class, most).values.tolist()

    def synsets_of(self, words: list[str], word_class: str | None = None, most: int | None = None) -> Ragged:
        return self.morphy.synsets_of(*_asked(words, word_class), most)

    @property
    def can_grade(self) -> bool:
        return self._index.is_complete

    @cached_property
    def holdings(self) -> Holdings:
        return Holdings(self.morphy, len(self), self._tag_counts)

    def holdings_of(self, words: list[str], word_class: str | None = None, most: int | None = None) -> Ragged:
        return self.holdings.of_words(*_asked(plain_words(_listed(words)), word_class), most)

    def grader(self, relations: tuple[str, ...]) -> Grader:
        if relations not in self._graders:
            edges = _with_relations(self._targets, self._labels, relations)
            pointers = _with_relations(*self._pointers, relations)
            sizes = 1 + self._index.numbers("hyponym_totals", len(self), len(self))
            hierarchy = Hierarchy(self._depths, sizes, self._synset_counts, np.isin(self.supersenses, CONCRETE))
            synsets = self.morphy.synsets.values
            self._graders[relations] = Grader(edges, pointers, hierarchy, synsets, self.holdings.n_names)
        return self._graders[relations]

    def relate_holdings(self, both: Ragged, settings: Settings) -> Relation | None:
        grader = self.grader(settings.relations)
        return grader.relate(both, grader.searches(settings), self.names)

    @cached_property
    def supersenses(self) -> Array:
        """Each synset's number in `SUPERSENSES`, or -1 for a lexicographer file that Princeton's has not."""
        numbers = self._index.numbers("supersenses", len(self))
        return np.where(numbers < len(SUPERSENSES), numbers, -1)

    def _compare(
        self, words: Any, others: Any, measure: str, word_class: str | None, ic: Counts | None, *, crossed: bool
    ) -> Array:
        if measure not in MEASURES:
            raise SettingsError(f"There is no measure {measure!r}. Choose from: {', '.join(MEASURES)}.")
        if ic is not None and measure != "lin":
            raise SettingsError(f'The measure {measure} uses no counts. Leave out ic, or pass measure="lin".')
        ours, theirs = (self.morphy.synsets_of(*_asked(side, word_class, _NOUNS_AND_VERBS)) for side in (words, others))
        if not crossed and len(ours) != len(theirs):
            raise InputError(
                f"The lists have {len(ours)} and {len(theirs)} words, so they do not pair up. "
                "To compare every word with every other, use similarity_matrix."
            )
        content = self._information.content(ic) if measure == "lin" else None
        return self._taxonomy.compare(ours, theirs, measure, content, crossed=crossed)

    @cached_property
    def _information(self) -> Information:
        return Information(self._index, self._taxonomy, self._classes, self._synset_counts)

    @cached_property
    def _taxonomy(self) -> Taxonomy:
        return Taxonomy(self._graph(HYPERNYMS, backward=False), self.names, self._classes, self._depths)

    @cached_property
    def _classes(self) -> Array:
        classes = np.zeros(len(self), np.int32)
        classes[self.morphy.synsets.values] = owners_of(self.morphy.synsets.offsets) % N_CLASSES
        return classes

    @cached_property
    def _depths(self) -> Array:
        return self._index.numbers("depths", len(self), MAX_DEPTH)

    @cached_property
    def _tag_counts(self) -> Array:
        return self._index.numbers("tag_counts", len(self.morphy.synsets.values))

    @cached_property
    def _synset_counts(self) -> Array:
        return np.bincount(self.morphy.synsets.values, self._tag_counts, len(self))

    @cached_property
    def _pointers(self) -> tuple[Ragged, Array]:
        targets = self._index.rows("pointer_counts", "pointer_targets", len(self.morphy.synsets.values))
        return targets, self._index.numbers("pointer_relations", len(targets.values), len(RELATIONS))

    @cached_property
    def _antonyms(self) -> Ragged:
        senses, opposites, _ = _with_relations(*self._pointers, ("antonym",))
        return Ragged(offsets_of(np.bincount(senses, minlength=len(self.morphy.synsets.values))), opposites)

    @cached_property
    def _lemmas(self) -> list[str]:
        return self._index.lines("lemmas")


def _with_relations(targets: Ragged, labels: Array, relations: tuple[str, ...]) -> Edges:
    kept = np.array([name in relations for name in RELATIONS]).take(labels)
    return Edges(owners_of(targets.offsets), targets.values, labels).where(kept)


def _listed(words: str | Iterable[str]) -> list[str]:
    listed = list(words) if isinstance(words, Iterable) and not isinstance(words, str) else [words]
    for kind in set(map(type, listed)):
        if not issubclass(kind, str):
            stray = next(word for word in listed if type(word) is kind)
            raise InputError(f"A word must be a string, not {stray!r:.60}.")
    return listed


def _asked(words: str | Iterable[str], word_class: str | None, otherwise: int = ALL_CLASSES) -> tuple[Ragged, Array]:
    """Words as `Morphy` takes them: their spellings, and a mask of classes for each."""
    if word_class not in (None, *CLASSES):
        raise SettingsError(f"There is no word class {word_class!r}. Choose from n, v, a and r.")
    spellings = spell(list(map(str.lower, _listed(words))))
    spellings.values[spellings.values == ord(" ")] = ord("_")
    return spellings, np.full(len(spellings), otherwise if word_class is None else 1 << CLASSES.index(word_class))


def open_wordnet(index: PathLike | None) -> WordNet:
    return WordNet(index) if index else _bundled()


@cache
def _bundled() -> WordNet:
    return WordNet()
