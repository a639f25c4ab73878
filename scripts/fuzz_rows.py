"""Fuzz the row mapping and the cell parser: any input gives verified answers or our own error.

pip install atheris && python scripts/fuzz_rows.py -max_total_time=600
"""

import sys

import atheris

with atheris.instrument_imports(include=["wnenrich.formats"]):
    from wnenrich import Corpus, Error, Report
    from wnenrich.formats.cells import unpacked
    from wnenrich.formats.mapping import Mapper
    from wnenrich.formats.names import ANSWER_NAMES, EXPORTS, ROW_NAMES, Names

NAMES = [*ROW_NAMES.values(), *ANSWER_NAMES.values(), *(export.signature for export in EXPORTS.values())]
KEYS = [*sorted(set(" ".join(NAMES).split())), "columns", "header", "Text", "label"]
TEXTS = ["", " ", "red", "A red barn, 13.0 m.", "RED", "13", "2.000", "NA", "[]", "reject", "2:5|None", "CANNOTANSWER"]
CELL = [
    "[",
    "]",
    "{",
    "}",
    "(",
    ")",
    "array(",
    "'text'",
    '"red"',
    ":",
    ", ",
    " ",
    "2",
    "7.50",
    "None",
    "dtype=",
    "\\",
    "'",
]


def value(data, depth=0):
    match data.ConsumeIntInRange(0, 8 if depth < 6 else 5):
        case 0:
            return data.PickValueInList([None, True, 1.5, float("nan"), 10**30, b"x"])
        case 1:
            return data.ConsumeIntInRange(-2, 25)
        case 2 | 3:
            return data.PickValueInList(TEXTS)
        case 4:
            return data.ConsumeUnicode(8)
        case 5:
            return "".join(data.PickValueInList(CELL) for _ in range(data.ConsumeIntInRange(1, 12)))
        case 6:
            return [value(data, depth + 1) for _ in range(data.ConsumeIntInRange(0, 3))]
        case 7:
            return fields(data, depth + 1)
    return repr(value(data, depth + 1))


def fields(data, depth=0):
    return {data.PickValueInList(KEYS): value(data, depth) for _ in range(data.ConsumeIntInRange(0, 4))}


def read(content):
    data = atheris.FuzzedDataProvider(content)
    columns = data.PickValueInList([{}, {}, {"answer": "label"}, {"context": "text"}, {"question": "input_text"}])
    names = Names(columns, ["label"] * data.ConsumeBool())
    usual = {"context": TEXTS[3], "question": "Q"}
    rows = [("", (usual if data.ConsumeBool() else {}) | fields(data)) for _ in range(data.ConsumeIntInRange(1, 2))]
    try:
        unpacked("[" + data.ConsumeUnicode(data.remaining_bytes()))
        records = list(Corpus(Mapper(names).records(rows, Report())))
    except Error:
        return
    for record in records:
        for answer in (answer for question in record.questions for answer in question.answers or ()):
            assert answer.answer_start is None or record.context.startswith(answer.text, answer.answer_start)


atheris.Setup(sys.argv, read)
atheris.Fuzz()
