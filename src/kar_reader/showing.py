"""Printing an answer: alone in a pipe, and with its sentence and its place in a terminal."""

import logging
import sys

import typer

from kar_reader.decoding.answers import Answer
from wnenrich.toolkit import printable


def show(answer: Answer) -> None:
    if not answer.text:
        logging.getLogger("kar_reader").warning("No answer was found. --always-answer gives the best guess.")
    for found in (answer, *answer.alternatives):
        if not sys.stdout.isatty():
            print(found.text)
        elif found.text:
            typer.echo(_described(found))


def _described(answer: Answer) -> str:
    start = answer.start - answer.sentence_start
    if not answer.sentence.startswith(answer.text, start):  # HTML's has lost its tags.
        start = answer.sentence.find(answer.text)
    parts = answer.sentence[:start], answer.text, answer.sentence[start + len(answer.text) :]
    before, text, after = (printable(part.replace("\r", "").replace("\n", " ")) for part in parts)
    file, line, page = (getattr(answer, name, None) for name in ("file", "line", "page"))
    place = f"{file}, page {page}  " if page else f"{file}:{line}  " if file else ""
    heading = typer.style(text, bold=True) + typer.style(f"  {printable(place)}score {answer.score:.2f}", dim=True)
    return f"{heading}\n  {before}{typer.style(text, bold=True, reverse=True)}{after}"
