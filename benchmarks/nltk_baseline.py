"""The annotator's job as one would write it on NLTK: one core, sets, and every look-up cached.

    python benchmarks/nltk_baseline.py SQUAD.json[.gz] OUT.parquet

It needs NLTK's wordnet, stopwords and averaged_perceptron_tagger_eng.
"""

import gzip
import json
import sys
from functools import cache, lru_cache

import pyarrow as pa
import pyarrow.parquet as pq
import regex
from nltk.corpus import wordnet
from nltk.tag import PerceptronTagger

from wnenrich.settings import DEFAULT_RELATIONS, STOP_WORDS

CHI = 3
MARK = r"[\p{M}\p{Cf}--\ufeff\u200b]"
LETTER = r"[\p{L}\p{Nl}\p{No}--\p{Han}]"
INSIDE = rf"[{LETTER}\d{MARK}]"
NOT = rf"[nN]['‘’][tT](?!{INSIDE})"
TOKENS = [
    NOT,
    rf"['‘’](?i:s|d|m|re|ve|ll)(?!{INSIDE})",
    rf"{LETTER}(?:\.{LETTER}(?!{INSIDE}))+\.?",
    rf"{INSIDE}+(?={NOT})",
    rf"{INSIDE}+(?:(?<=\d)[.,](?=\d){INSIDE}+)*",
    rf"[^\s\ufeff\u200b]{MARK}*",
]
WORD = regex.compile("|".join(TOKENS), regex.VERSION1)
CLASSES = {"NN": "n", "VB": "v", "JJ": "a", "RB": "r", "RP": "r"}
TAGGER = PerceptronTagger()


# Synsets go by name, because strings hash in C and NLTK's objects do not.
@cache
def phi(word, tag):
    if tag not in CLASSES or word in STOP_WORDS:
        return ()
    return tuple(synset.name() for synset in wordnet.synsets(word, CLASSES[tag]) or wordnet.synsets(word))


@cache
def related(name):
    synset = wordnet.synset(name)
    return frozenset(other.name() for relation in DEFAULT_RELATIONS for other in getattr(synset, f"{relation}s")())


@lru_cache(maxsize=30_000)
def closure(names):
    hops, frontier = dict.fromkeys(names, 0), names
    for hop in range(1, CHI + 1):
        frontier = set().union(*map(related, frontier)).difference(hops)
        hops.update(dict.fromkeys(frontier, hop))
    return hops


def analyse(text):
    found = list(WORD.finditer(text))
    sentences = [[]]
    for match in found:
        sentences[-1].append(match[0])
        if match[0] in (".", "?", "!"):
            sentences.append([])
    tagged = [pair for sentence in sentences for pair in TAGGER.tag(sentence)]
    columns = {
        "text": text,
        "tokens": [token for token, _ in tagged],
        "tags": [tag for _, tag in tagged],
        "starts": [match.start() for match in found],
        "ends": [match.end() for match in found],
    }
    return columns, [phi(token.lower(), tag[:2]) for token, tag in tagged]


def annotate(paragraph):
    texts = [analyse(paragraph["context"]), *(analyse(qa["question"]) for qa in paragraph["qas"])]
    places, links = {}, {}
    for position, names in enumerate(texts[0][1]):
        for name in names:
            places.setdefault(name, []).append(position)
    for number, (columns, senses) in enumerate(texts):
        for names in set(senses) - links.keys():
            hops = closure(names)
            furthest_first = sorted(hops.keys() & places.keys(), key=hops.get, reverse=True)
            links[names] = sorted({j: hops[name] for name in furthest_first for j in places[name]}.items())
        rows = [[link for link in links[names] if number or link[0] != i] for i, names in enumerate(senses)]
        columns["z"], columns["hops"] = ([[link[k] for link in row] for row in rows] for k in (0, 1))
    return texts[0][0] | {"questions": [columns for columns, _ in texts[1:]]}


if __name__ == "__main__":
    source, target = sys.argv[1:]
    with (gzip.open if source.endswith(".gz") else open)(source, "rb") as file:
        paragraphs = [paragraph for article in json.load(file)["data"] for paragraph in article["paragraphs"]]
    pq.write_table(pa.Table.from_pylist([annotate(paragraph) for paragraph in paragraphs]), target)
