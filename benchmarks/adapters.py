"""Passing links to `datasets`, a tokenizer, graph libraries and spaCy."""

from argparse import Namespace
from pathlib import Path

import wnenrich
from measure import call, process, program, show, timed

MOST_PAIRS = 10_000  # For the functions that take one pair.


def main(files: dict[str, Path], options: Namespace, scratch: Path) -> None:
    annotating = {
        name: process(program("wnenrich"), "annotate", files[name], "-o", scratch / name)
        for name in ("manual", "train")
    }
    import datasets
    import spacy
    from transformers import AutoTokenizer

    datasets.disable_progress_bars()
    tokenizer = AutoTokenizer.from_pretrained("google-bert/bert-base-uncased")
    nlp = spacy.blank("en")
    component = nlp.add_pipe("wnenrich")
    for name, base in annotating.items():
        pairs = list(wnenrich.read(scratch / name))
        passages, questions = [pair.passage.text for pair in pairs], [pair.question.text for pair in pairs]
        data = datasets.Dataset.from_dict({"context": passages, "question": questions})
        mapping = timed(f"Dataset.map: {name}", call(data.map, wnenrich.LinkColumns(), batched=True), annotate=base)

        pairs, texts = pairs[:MOST_PAIRS], (questions[:MOST_PAIRS], passages[:MOST_PAIRS])
        label, encodings = f"{len(pairs):,} pairs of {name}", tokenizer(*texts, truncation=True).encodings
        tokenising = call(tokenizer, *texts, truncation=True)
        for function in (wnenrich.subword_ranges, wnenrich.subword_matrix, wnenrich.subword_links):
            run = timed(f"{function.__name__}: {label}", call(map, function, pairs, encodings), tokenizer=tokenising)
        for function in (wnenrich.edge_index, wnenrich.to_networkx):
            timed(f"{function.__name__}: {label}", call(map, function, pairs))
        docs = list(map(nlp.make_doc, dict.fromkeys(texts[1])))
        timed(f"spaCy component: {len(docs):,} passages of {name}", call(map, component, docs))
    show("Dataset.map over annotate, on train", mapping.seconds / base.seconds, "times", most=3)
    show("subword_links over the tokenizer, on train", run.seconds / tokenising.seconds, "times", most=1)
