"""Asking folders: how much F1 is kept, how often the reader abstains, and how fast it all is.

python benchmarks/documents.py TRAIN DEV COVID-QA [--run RUN] [--only SECTION...] [--every N]

The section `readmes` asks model-labelled questions of installed packages' READMEs and of Debian's licence texts.
"""

import argparse
import csv
import statistics
import sys
import tempfile
from importlib.metadata import metadata
from pathlib import Path

import kar_reader
import wnenrich
from kar_reader import metrics
from measure import call, process, program, seconds, show, timed

LICENCES = Path("/usr/share/common-licenses")
FOLDS = 4


def write_articles(records: list[wnenrich.Record], folder: Path) -> Path:
    folder.mkdir(parents=True)
    for record in records:
        with (folder / f"{record.title.replace('/', ' ')}.txt").open("a", encoding="utf-8") as file:
            file.write(record.context + "\n\n")
    return folder


def f1(questions: list[wnenrich.Question], answers: list[kar_reader.Answer]) -> float:
    pairs = zip(questions, answers, strict=True)
    return 100 * statistics.mean(metrics.score_answer(a.text, [g.text for g in q.answers], True)[1] for q, a in pairs)


def warm_question(reader: kar_reader.Reader, documents: kar_reader.Documents, records: list, most: float) -> None:
    times = [seconds(reader.ask, documents, record.questions[0].text) for record in records[:: len(records) // 200]]
    show("  a warm question, median", 1000 * statistics.median(times), "ms", most=most)


def articles(reader: kar_reader.Reader, options: argparse.Namespace, scratch: Path) -> None:
    records = list(wnenrich.read_records(options.dev))
    asked = [(record, question) for record in records for question in record.questions][:: options.every]
    questions, folder = [question for _, question in asked], write_articles(records, scratch / "dev")
    documents = kar_reader.Documents(folder)
    given = f1(questions, reader.answer_all([(r.context, q.text) for r, q in asked], always_answer=True))
    found = f1(questions, reader.ask_all(documents, [q.text for q in questions], always_answer=True))
    show(f"F1 in the folder ({found:.1f}) over that given the paragraph", 100 * found / given, "%", least=88)

    titles, abstained = list(dict.fromkeys(record.title for record in records)), []
    for fold in range(FOLDS):
        absent = set(titles[fold::FOLDS])
        others = write_articles([record for record in records if record.title not in absent], scratch / str(fold))
        answers = reader.ask_all(kar_reader.Documents(others), [q.text for r, q in asked if r.title in absent])
        abstained += [not answer.text for answer in answers]
    show("abstains without the question's article", 100 * statistics.mean(abstained), "%", least=80)
    run = ["--run", options.run] if options.run else []
    cold = process(program("kar_reader"), "ask", folder, "--question", questions[0].text, *run)
    show("ask on the folder, cold", cold.seconds, "s", most=2)
    warm_question(reader, documents, records, 25)


def large(reader: kar_reader.Reader, options: argparse.Namespace, scratch: Path) -> None:
    records = list(wnenrich.read_records(options.train))
    for copy in range(10):
        write_articles(records, scratch / "large" / str(copy))
    script = "import sys, kar_reader; kar_reader.Documents(sys.argv[1], index=sys.argv[2])"
    indexing = sys.executable, "-c", script, scratch / "large", scratch / "index"
    built = process(*indexing, repeats=1)
    show("indexing ten times the training set", built.seconds, "s", most=60)
    show("  its memory", built.megabytes, "MB", most=2000)
    timed("  opening that index again", process(*indexing, repeats=1))
    warm_question(reader, kar_reader.Documents(scratch / "large", index=scratch / "index"), records, 50)


def shortcut(reader: kar_reader.Reader, options: argparse.Namespace, scratch: Path) -> None:
    answers = {False: {}, True: {}}
    runs = [
        call(lambda s=s: answers[s].update(reader.predict(options.long, shortcut=s, always_answer=True)))
        for s in answers
    ]
    whole, short = (kar_reader.evaluate(options.long, found)["f1"] for found in answers.values())
    show(f"the short cut's speed-up, from {runs[0].seconds:.0f} s", runs[0].seconds / runs[1].seconds, "times", least=5)
    show("  its F1", short, "", least=round(whole, 2))


def readmes(reader: kar_reader.Reader, options: argparse.Namespace, scratch: Path) -> None:
    with Path(__file__).with_name("readme-questions.tsv").open(newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    documents = {}
    for name in {row["document"] for row in rows}:
        if not (path := LICENCES / name).is_file():
            package = metadata(name)
            path = scratch / (name + (".md" if "markdown" in package.get("Description-Content-Type", "") else ".rst"))
            path.write_text(package.get_payload(), "utf-8")
        documents[name] = kar_reader.Documents(path)
    gold = {row["id"]: [row["answer"]] * (row["answer"] != "CANNOTANSWER") for row in rows}
    found = {row["id"]: reader.ask(documents[row["document"]], row["question"]).text for row in rows}
    scores = metrics.score(gold, found)
    for name, group in {"all": scores, **{kind: scores[kind] for kind in ("answerable", "unanswerable")}}.items():
        show(f"READMEs and licences: {name} ({group['questions']})", group["f1"], "F1")
    for row in rows if options.verbose else ():
        print(f"{row['question']}  {found[row['id']]!r}  ({row['answer']})")


if __name__ == "__main__":
    sections = {section.__name__: section for section in (large, articles, shortcut, readmes)}
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("train", "dev", "long"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--run", help="[the bundled reader]")
    parser.add_argument("--only", nargs="+", choices=sections, default=sections)
    parser.add_argument("--every", type=int, default=1, help="ask only every Nth question of dev")
    parser.add_argument("--verbose", action="store_true", help="print the answers on READMEs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in options.only:
            sections[name](kar_reader.Reader.load(options.run), options, Path(folder))
