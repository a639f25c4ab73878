"""What the `wnenrich` and `kar_reader` commands share: messages, exits and progress bars."""

import logging
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from wnenrich.errors import Error

Layout = Annotated[
    str | None, typer.Option(help="json, csv, raw-tsv, text or parquet. [default: by the file's ending]")
]
Encoding = Annotated[str, typer.Option(help="The input's text encoding.")]
Index = Annotated[str | None, typer.Option(metavar="INDEX", help="An index from build-index. [default: WordNet 3.0]")]
Column = Annotated[str | None, typer.Option(metavar="NAME", help="The input's own name for this field.")]


def new_app(description: str) -> typer.Typer:
    # Plain help starts several times sooner than Rich's.
    return typer.Typer(
        help=description,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr, flush=True)  # A progress bar swaps sys.stderr.


def run(app: typer.Typer, *packages: str) -> None:
    """Run a command. The packages' notices and a user's mistakes go to standard error, with no traceback."""
    for package in packages:
        logging.getLogger(package).addHandler(_Stderr())
        logging.getLogger(package).setLevel(logging.INFO)
        logging.getLogger(package).propagate = False
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # Unwind, so that partial files go.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app()
    except Error as error:
        sys.exit(f"Error: {error}")
    except MemoryError:
        sys.exit("Error: there is not enough memory. Free some, or work on less at a time.")


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int | None], None]]:
    """Yields a function of the amount done and the total. Only a terminal shows the bar."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = [*Progress.get_default_columns(), MofNCompleteColumn()]
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
