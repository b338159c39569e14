"""Printing. Answers go to standard output, and all else to standard error."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NoReturn

import typer

if TYPE_CHECKING:
    from pydantic import BaseModel

# What a terminal would obey and not show: controls, and marks that reorder a line.
_UNSHOWN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_PIPED_WIDTH = 200


class ExitCode(IntEnum):
    FAILED = 1
    BAD_INPUT = 2
    # It ran, but some of what was asked for was quarantined, refused or kept.
    PARTLY = 3


def harmless(text: str) -> str:
    """Text with its control characters spelt out, so that it cannot steer a terminal."""
    return _UNSHOWN.sub(lambda found: f"\\u{ord(found[0]):04x}", text.replace("\r\n", "\n"))


def say(text: str = "") -> None:
    typer.echo(harmless(text))


def note(text: str) -> None:
    typer.echo(harmless(text), err=True)


def fail(message: str, code: ExitCode = ExitCode.FAILED) -> NoReturn:
    note(f"Error: {message}")
    raise typer.Exit(code)


def partly(message: str) -> NoReturn:
    note(message)
    raise typer.Exit(ExitCode.PARTLY)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def say_json(answer: "BaseModel") -> None:
    # What `harmless` spells out is also how JSON escapes it, so the value does not change.
    say(answer.model_dump_json(indent=2))


def say_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """The last column wraps. The others stay whole, so that an id can be copied."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for heading in headings[:-1]:
        table.add_column(heading, no_wrap=True)
    table.add_column(headings[-1], overflow="fold")
    for row in rows:
        table.add_row(*(Text("" if cell is None else harmless(str(cell))) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = _PIPED_WIDTH
    with console.capture() as captured:
        console.print(table)
    typer.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))


def say_sections(
    sections: Iterable[tuple[str, Sequence[Any], Callable[[Any], None]]], empty: str
) -> None:
    """Each section is a title, its items, and what prints them. Empty ones are left out."""
    filled = [section for section in sections if section[1]]
    for place, (title, items, table) in enumerate(filled):
        typer.secho(f"\n{title}" if place else title, bold=True, underline=True)
        table(items)
    if not filled:
        note(empty)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function of how much is done and the total. Only a terminal shows the bar."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
