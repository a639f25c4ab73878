"""A reader that may abstain, against always and never abstaining.

python benchmarks/abstaining.py RUN TEST.json
"""

import sys

import kar_reader
from measure import show


def main(run: str, test: str) -> None:
    answers = kar_reader.Reader.load(run).predict(test, alternatives=1)
    policies = {
        "always abstaining": dict.fromkeys(answers, ""),
        "never abstaining": {name: found.text or found.alternatives[0].text for name, found in answers.items()},
        "the threshold chosen on dev": {name: found.text for name, found in answers.items()},
    }
    for policy, predictions in policies.items():
        scores = kar_reader.evaluate(test, predictions)
        show(f"{policy} (EM {scores['exact_match']:.1f})", scores["f1"], "F1")


if __name__ == "__main__":
    main(*sys.argv[1:])
