"""The annotator on each layout, on ten times the training set, and on long passages."""

import csv
import gzip
import json
import re
import shutil
from argparse import Namespace
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import wnenrich
from measure import Run, process, program, show, timed

LAYOUTS = ("rows.jsonl", "rows.json", "rows.parquet", "rows.csv", "mrqa.jsonl", "passages.txt")
LAYOUTS += ("rows.arrow", "columns.json", "cells.csv", "no-offsets.csv", "label-studio.json", "rows.xlsx")


def rows(records: list[wnenrich.Record], copy: int) -> Iterator[dict]:
    for record in records:
        for question in record.questions:
            answers = {"text": [question.answers[0].text], "answer_start": [question.answers[0].answer_start]}
            context = record.context + f" Copy{copy}" * bool(copy)
            yield {"id": f"{copy}-{question.id}", "context": context, "question": question.text, "answers": answers}


def mrqa(record: wnenrich.Record) -> dict:
    def tokens(text: str) -> list:
        return [[match[0], match.start()] for match in re.finditer(r"\w+|\S", text)]

    qas = [
        {
            "qid": question.id,
            "question": question.text,
            "question_tokens": tokens(question.text),
            "answers": [answer.text],
            "detected_answers": [{"char_spans": [[answer.answer_start, answer.answer_start + len(answer.text) - 1]]}],
        }
        for question in record.questions
        for answer in question.answers[:1]
    ]
    return {"context": record.context, "context_tokens": tokens(record.context), "qas": qas}


def label_studio(row: dict) -> dict:
    (text,), (start,) = row["answers"].values()
    result = {"value": {"start": start, "end": start + len(text), "text": text, "labels": ["Answer"]}, "type": "labels"}
    data = {"context": row["context"], "question": row["question"]}
    return {"id": row["id"], "data": data, "annotations": [{"result": [result], "was_cancelled": False}]}


def write_lines(path: Path, values: Iterable[dict]) -> None:
    with path.open("w") as file:
        file.writelines(json.dumps(value) + "\n" for value in values)


def write_inputs(train: Path, folder: Path) -> None:
    import pandas as pd
    import pyarrow as pa
    import pyarrow.parquet as pq

    with gzip.open(train) as source, (folder / "squad.json").open("wb") as target:
        shutil.copyfileobj(source, target)
    records = list(wnenrich.read_records(train))
    once = list(rows(records, 0))
    write_lines(folder / "rows.jsonl", once)
    write_lines(folder / "tenfold.jsonl", (row for copy in range(10) for row in rows(records, copy)))
    write_lines(folder / "mrqa.jsonl", map(mrqa, records))
    (folder / "rows.json").write_text(json.dumps(once))
    pq.write_table(pa.Table.from_pylist(once), folder / "rows.parquet")
    with (folder / "rows.csv").open("w", newline="", encoding="utf-8") as file:
        flat = ([row["id"], row["context"], row["question"], *(v[0] for v in row["answers"].values())] for row in once)
        csv.writer(file).writerows([["id", "context", "question", "answer", "answer_start"], *flat])
    frame = pd.DataFrame(once)
    frame.to_feather(folder / "rows.arrow")
    frame.to_json(folder / "columns.json")
    frame.to_csv(folder / "cells.csv")
    plain = pd.read_csv(folder / "rows.csv", dtype=str, keep_default_na=False)
    plain.drop(columns="answer_start").to_csv(folder / "no-offsets.csv")
    plain.to_excel(folder / "rows.xlsx")
    (folder / "label-studio.json").write_text(json.dumps(list(map(label_studio, once))))
    (folder / "passages.txt").write_text("\n\n".join(record.context for record in records), "utf-8")
    (folder / "dogs.txt").write_text("dog " * 200_000)
    for name, count in (("book.txt", 2000), ("long-book.txt", 8000)):
        (folder / name).write_text(" ".join(" ".join(r.context for r in records[:count]).split()), "utf-8")


def main(files: dict[str, Path], options: Namespace, folder: Path) -> None:
    with ProcessPoolExecutor(1) as pool:  # Apart, because a child's peak memory starts from its parent's.
        pool.submit(write_inputs, files["train"], folder).result()

    def annotate(name: str | Path, *arguments: object, **keywords: object) -> Run:
        return process(program("wnenrich"), "annotate", folder / name, "-o", folder / "out", *arguments, **keywords)

    runs = {name: timed(name, annotate(name)) for name in ("squad.json", *LAYOUTS)}
    for name in LAYOUTS:
        most = None if name.endswith(".xlsx") else 1.5
        show(f"{name} over SQuAD JSON", runs[name].seconds / runs["squad.json"].seconds, "times", most=most)
    tenfold = annotate("tenfold.jsonl", repeats=1)
    show("ten times the rows: time", tenfold.seconds / runs["rows.jsonl"].seconds, "times", most=11)
    show("ten times the rows: memory", tenfold.megabytes / runs["rows.jsonl"].megabytes, "times", most=1.5)
    long = annotate(files["long"], "--chi", 5, repeats=1)
    show(f"COVID-QA at chi = 5 ({long.seconds:.1f} s)", long.megabytes, "MB", most=2000)
    refusal = annotate("dogs.txt", succeeds=False, repeats=1)
    show(f"refusing 200,000 dogs ({refusal.megabytes:.0f} MB)", refusal.seconds, "s")
    for name in ("book.txt", "long-book.txt"):
        size = (folder / name).stat().st_size / 1e6
        show(f"one passage of {size:.1f} MB, --max-distance 100", annotate(name, "--max-distance", 100).seconds, "s")
