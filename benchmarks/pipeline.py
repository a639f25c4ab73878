"""kar_reader.pipeline beside the one that transformers had until 5.2, with the same model on the same questions.

    python benchmarks/pipeline.py DEV OLD_PYTHON [--model NAME] [--verbose]

OLD_PYTHON is that of an environment with torch and transformers==5.2.0. This leaves the model exported in int8.
"""

import argparse
import json
import random
import subprocess
import sys
from collections import Counter

import kar_reader
import wnenrich
from kar_reader import metrics
from measure import show

QUESTIONS = 1000
# Each side runs this, with its own `ask`: questions come in, and the seconds and the results go out.
TIMED = """
import json, sys, time
inputs = json.load(sys.stdin)
ask(**{name: texts[:8] for name, texts in inputs.items()})
began = time.perf_counter()
results = ask(**inputs)
json.dump([time.perf_counter() - began, results], sys.stdout)
"""
THEIRS = "from transformers import pipeline; ask = pipeline('question-answering', {!r}, device=-1)"
OURS = "from kar_reader import pipeline; ask = pipeline({!r}, exported={})"


def difference(ours: dict, theirs: dict) -> str:
    if (ours["start"], ours["end"]) == (theirs["start"], theirs["end"]):
        return "the same span"
    if wnenrich.scored_words(ours["answer"]) == wnenrich.scored_words(theirs["answer"]):
        return "the same words, in another place or with other punctuation"
    overlap = ours["start"] < theirs["end"] and theirs["start"] < ours["end"]
    return "overlapping spans" if overlap else "separate spans"


def main(options: argparse.Namespace) -> None:
    asked = [(record.context, q) for record in wnenrich.read_records(options.dev) for q in record.questions]
    asked = random.Random(0).sample(asked, QUESTIONS)
    inputs = json.dumps({"question": [q.text for _, q in asked], "context": [passage for passage, _ in asked]})
    gold = {question.id: [answer.text for answer in question.answers] for _, question in asked}

    def run(name: str, python: str, setup: str) -> tuple[float, list[dict]]:
        printed = subprocess.run([python, "-c", setup + TIMED], input=inputs, text=True, stdout=subprocess.PIPE)
        seconds, results = json.loads(printed.stdout)
        f1 = metrics.score(gold, {key: result["answer"] for key, result in zip(gold, results, strict=True)})["f1"]
        show(f"{name} (F1 {f1:.2f})", QUESTIONS / seconds, "questions/s")
        return seconds, results

    their_seconds, theirs = run("transformers", options.old_python, THEIRS.format(options.model))
    kar_reader.export(options.model, precision="int8")
    our_seconds, _ = run("ours, in int8", sys.executable, OURS.format(options.model, True))
    show("  over transformers", their_seconds / our_seconds, "times", least=2)
    _, ours = run("ours, through torch", sys.executable, OURS.format(options.model, False))
    for kind, count in Counter(map(difference, ours, theirs)).most_common():
        show(f"  {kind}", count, "")
    for own, other in zip(ours, theirs, strict=True) if options.verbose else ():
        if own["answer"] != other["answer"]:
            print(f"{own['answer']!r} {own['score']:.2f}, and theirs {other['answer']!r} {other['score']:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dev")
    parser.add_argument("old_python")
    parser.add_argument("--model", default="distilbert/distilbert-base-cased-distilled-squad")
    parser.add_argument("--verbose", action="store_true", help="print the answers that differ")
    main(parser.parse_args())
