"""Results to standard output; notes and errors to standard error."""

import logging
import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import typer
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from srdgene.errors import InputError
from srdgene.messages import NO_VALUE, Decision, logger, printable, spelling_options

if TYPE_CHECKING:
    import pandas as pd

# The keywords whose flag is not their own name.
_FLAGS = {
    "covariates": "covariate",
    "mask_var": "genes",
    "n_folds": "folds",
    "n_jobs": "jobs",
    "n_permutations": "permutations",
    "n_repeats": "repeats",
    "rng": "seed",
}


def _as_flag(name: str, value: Any) -> str:
    flag = "--" + _FLAGS.get(name, name).replace("_", "-")
    if value is False:
        return flag.replace("--", "--no-")
    if value is NO_VALUE or value is True:
        return flag
    value = "=".join(map(str, value)) if isinstance(value, tuple) else value
    return f"{flag} {'none' if value is None else shlex.quote(str(value))}"


def _plain(text: str, style: str = "") -> Text:
    """Names come from users' files, and are no markup."""
    return Text(printable(text), style)


def say(text: str, style: str = "") -> None:
    Console(stderr=True).print(_plain(text, style), soft_wrap=True)


def _show_decisions(decisions: list[Decision]) -> None:
    console = Console(stderr=True)
    if not console.is_terminal:  # in a log, a line for each is easier to search
        for made in decisions:
            say(f"{made.topic}: {made.sentence} [{made.option}]")
        return
    table = Table("Decided", "What and why", "To change it", box=box.SIMPLE_HEAD, show_edge=False)
    for made in decisions:
        table.add_row(_plain(made.topic), _plain(made.sentence, "dim"), _plain(made.option))
    console.print(table)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if decisions := getattr(record, "decisions", None):
            _show_decisions(decisions)
        elif record.levelno >= logging.WARNING:
            say(f"Warning: {record.getMessage()}", "yellow")
        else:
            say(record.getMessage(), getattr(record, "style", "dim"))


@contextmanager
def command(*, quiet: bool) -> Iterator[None]:
    """Show notes while a command runs, and end bad input with a message and status 2."""
    notes, level = _Notes(), logger.level
    logger.addHandler(notes)
    logger.setLevel(logging.WARNING if quiet else logging.INFO)
    try:
        with spelling_options(_as_flag):
            yield
    except BrokenPipeError:  # the reader, such as head, has seen enough
        pass
    except (InputError, OSError) as error:
        say(f"Error: {error}", "red")
        raise typer.Exit(2) from None
    except MemoryError:
        say("Error: The data need more memory than this machine, or its limit, allows.", "red")
        raise typer.Exit(2) from None
    except Exception as error:
        # A pool that got only some of its threads fails again as it ends them.
        if "can't start new thread" not in (str(error), str(error.__context__)):
            raise
        say("Error: A limit on memory or processes allows no more threads. Try --jobs 1.", "red")
        raise typer.Exit(2) from None
    except KeyboardInterrupt:
        say("Stopped. The same command resumes a long run.")
        os._exit(130)  # fits under way cannot be interrupted, and would delay the exit
    finally:
        logger.removeHandler(notes)
        logger.setLevel(level)


def show(table: "pd.DataFrame", on_terminal: "pd.DataFrame") -> None:
    """Print `table` as TSV into a pipe, or `on_terminal` for a person."""
    if sys.stdout is None:  # closed
        return
    if not sys.stdout.isatty():
        from srdgene.report.tables import to_tsv

        rest = to_tsv(table).encode()
        try:
            while rest:  # if unbuffered, a full file takes a part without an error
                rest = rest[sys.stdout.buffer.write(rest) :]
            sys.stdout.buffer.flush()
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the last flush
            error.filename = "standard output"
            raise
        return
    console = Console()
    cells = {
        str(name): [
            f"{v:.3f}".replace("nan", "") if isinstance(v, float) else str(v) for v in column
        ]
        for name, column in on_terminal.items()
    }
    widths = {name: max(map(len, [name, *texts])) for name, texts in cells.items() if any(texts)}
    if "gene_name" in widths:  # the one column that may be cut short
        widths["gene_name"] += min(console.width - sum(w + 1 for w in widths.values()), 0)
        widths["gene_name"] = max(widths["gene_name"], 9)
    shown = Table(box=box.SIMPLE_HEAD, padding=0, show_edge=False)
    for name, width in widths.items():
        numeric = on_terminal[name].dtype.kind in "iuf"
        shown.add_column(
            _plain(name), justify="right" if numeric else "left", no_wrap=True, max_width=width
        )
    for row in zip(*(cells[name] for name in widths), strict=True):
        shown.add_row(*map(_plain, row))
    console.print(shown)
