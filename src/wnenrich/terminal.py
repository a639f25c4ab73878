"""What the `wnenrich` and `kar_reader` commands share: messages, exits and progress bars."""

import functools
import logging
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

import typer

from wnenrich.toolkit.errors import Error
from wnenrich.toolkit.printing import printable

Index = Annotated[str | None, typer.Option(metavar="INDEX", help="An index from build-index. [default: WordNet 3.0]")]
Force = Annotated[bool, typer.Option("--force", help="Replace the output even if it is another's file.")]
_LAYOUT = typer.Option(help="json, csv, raw-tsv, text, xlsx, parquet or arrow. [default: by the file's ending]")
_ENCODING = typer.Option(help="The input's text encoding.")
_COLUMN = typer.Option(metavar="NAME", help="The input's own name for this field.")
_FIELDS = ("context", "question", "id", "title", "answer", "answer_start", "answer_end")


def with_input_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of `read_records`. They reach it together, as its last parameter, `reading`."""
    added = {"layout": (_LAYOUT, None), "encoding": (_ENCODING, "utf-8")}
    added |= {f"{field}_column": (_COLUMN, None) for field in _FIELDS}

    @functools.wraps(command)
    def wrapper(layout: str | None, encoding: str, **others: Any) -> None:
        columns = {field: others.pop(f"{field}_column") for field in _FIELDS}
        command(**others, reading={"layout": layout, "encoding": encoding, "columns": columns})

    parameters = list(signature(command).parameters.values())[:-1]
    for name, (option, default) in added.items():
        annotation = Annotated[str | None, option]
        parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation))
    wrapper.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("wnenrich"))
        raise typer.Exit


def _own_options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Those that come before a command's name."""


def new_app(description: str) -> typer.Typer:
    # Plain help starts several times sooner than Rich's.
    return typer.Typer(
        help=description,
        callback=_own_options,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


def say(text: str) -> None:
    """Print a message that may quote a user's text or file names."""
    print(printable(text), flush=True)


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(printable(record.getMessage()), file=sys.stderr, flush=True)  # A progress bar swaps sys.stderr.


def run(app: typer.Typer, *packages: str) -> None:
    """Run a command. The packages' notices and a user's mistakes go to standard error, with no traceback."""
    for package in packages:
        logging.getLogger(package).addHandler(_Stderr())
        logging.getLogger(package).setLevel(logging.INFO)
        logging.getLogger(package).propagate = False
    for ending in (getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGQUIT") if hasattr(signal, name)):
        if signal.getsignal(ending) != signal.SIG_IGN:  # As under nohup.
            signal.signal(ending, lambda number, _: sys.exit(128 + number))  # Unwind, so that partial files go.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app()
    except Error as error:
        sys.exit(printable(f"Error: {error}"))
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
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
