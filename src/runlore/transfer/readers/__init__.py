"""Read other tools' files as turns and notes, one record at a time."""

import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from runlore.model.errors import InvalidInput
from runlore.transfer.readers import chatgpt, claude, markdown, mcp, mem0, messages, table, turns
from runlore.transfer.readers.json_items import Item, holds_json, read_items
from runlore.transfer.readers.source import Source, sources
from runlore.transfer.records import Note, Record, Skipped, Turn

__all__ = ["FORMATS", "Note", "Skipped", "Turn", "detect_format", "read_file"]

# In the order in which they are tried: the more particular shapes first.
_JSON_FORMATS = {
    "chatgpt": (chatgpt.fits, chatgpt.read),
    "claude": (claude.fits, claude.read),
    "mcp-memory": (mcp.fits, mcp.read),
    "mem0": (mem0.fits, mem0.read),
    "messages": (messages.fits, messages.read),
    "jsonl": (turns.fits, turns.read),
}
_TEXT_FORMATS: dict[str, Callable[[Source], Iterator[Record]]] = {
    "csv": table.read,
    "markdown": markdown.read,
}
FORMATS = (*_JSON_FORMATS, *_TEXT_FORMATS)
_ITEMS_TO_RECOGNISE = 20


def detect_format(path: Path) -> str:
    """One of FORMATS, or "runlore" for Runlore's own export."""
    with _reading(path), sources(path) as found:
        return _detect(found[0])


def read_file(path: Path, format: str | None = None) -> Iterator[Record]:
    """Yield the file's records. A fault of the whole file raises InvalidInput when it is met."""
    if format is not None and format not in FORMATS:
        raise InvalidInput(f"format must be one of {', '.join(FORMATS)}.")
    with _reading(path), sources(path) as found:
        for source in found:
            yield from _read(source, format or _detect(source))


def _read(source: Source, format: str) -> Iterator[Record]:
    if format == "runlore":
        raise InvalidInput(f"{source.name} is a Runlore export, which is restored, not converted.")
    if format in _TEXT_FORMATS:
        yield from _TEXT_FORMATS[format](source)
        return
    damaged: list[Skipped] = []
    for record in _JSON_FORMATS[format][1](_objects(source, damaged)):
        yield from chain(damaged, [record])
        damaged.clear()
    yield from damaged


def _objects(source: Source, damaged: list[Skipped]) -> Iterator[Item]:
    for item in read_items(source):
        if isinstance(item, Skipped):
            damaged.append(item)
        else:
            yield item


def _detect(source: Source) -> str:
    if holds_json(source):
        return _detect_json(source)
    if table.fits(source):
        return "csv"
    if markdown.fits(source):
        return "markdown"
    raise InvalidInput(
        f"{source.name} is in no known format ({', '.join(FORMATS)}). {table.HEADER_ADVICE}"
    )


def _detect_json(source: Source) -> str:
    why = "it holds no records"
    for _, item in zip(range(_ITEMS_TO_RECOGNISE), read_items(source), strict=False):
        if isinstance(item, Skipped):
            why = f"{item.where}: {item.why}"
        elif item.fields.get("format") == "runlore":
            return "runlore"
        elif name := next((n for n, (fits, _) in _JSON_FORMATS.items() if fits(item)), None):
            return name
        else:
            why = f"its records are of no known format ({', '.join(_JSON_FORMATS)})"
    raise InvalidInput(f"{source.name} cannot be imported: {why}.")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InvalidInput(f"{path.name} cannot be read: {error.strerror}.") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise InvalidInput(f"{path.name} is a damaged zip file: download it again.") from error
