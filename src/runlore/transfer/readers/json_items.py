"""The objects of a JSON or JSON Lines file, one at a time, however they are wrapped."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import filterfalse, islice
from typing import IO, Any

import ijson

from runlore.model.errors import InvalidInput
from runlore.transfer.readers.source import Source
from runlore.transfer.records import Skipped

_OPENING = re.compile(r'\s*(?:\{\s*["}]|\[\s*[{\]])')
_LISTS = {"conversations", "results", "memories", "messages", "input", "turns", "data", "items"}
# An object with one of these is itself a record, whatever lists it holds.
_RECORD_KEYS = {"mapping", "chat_messages", "format", "role"}
# Empty lines, comments, and the fence of a copy from a chat.
_ASIDE = re.compile(r"\s*(?:$|#|//|```)")
_BLOCK = 2**16


@dataclass(frozen=True, slots=True)
class Item:
    """One object of the file. Its keys are in lower case."""

    where: str
    fields: dict[str, Any]


def holds_json(source: Source) -> bool:
    opening = "".join(islice(filter(str.strip, source.lines(_BLOCK)), 3))
    return bool(_OPENING.match(opening)) or source.name.lower().endswith((".json", ".jsonl"))


def read_items(source: Source) -> Iterator[Item | Skipped]:
    return _read_lines(source) if _is_json_lines(source) else _read_document(source)


def _is_json_lines(source: Source) -> bool:
    """Whether several lines each start an object, which no indented document does."""
    lines = list(islice(filterfalse(_ASIDE.match, source.lines()), 2))
    # A line that does not end is the start of a document too long to read at once.
    return (
        len(lines) == 2
        and lines[0].endswith("\n")
        and all(line.lstrip().startswith("{") and len(line.strip()) > 1 for line in lines)
    )


def _read_lines(source: Source) -> Iterator[Item | Skipped]:
    for number, line in enumerate(source.lines(), 1):
        if not _ASIDE.match(line):
            where = f"{source.name}, line {number}"
            try:
                yield _item(where, json.loads(line.rstrip().removesuffix(",")))
            except (ValueError, RecursionError):
                yield Skipped(where, "not valid JSON")


def _read_document(source: Source) -> Iterator[Item | Skipped]:
    try:
        with source.open() as stream:
            prefix = _find_list(stream)
        with source.open() as stream:
            values = ijson.items(stream, prefix, use_float=True, multiple_values=True)
            for number, value in enumerate(values, 1):
                yield _item(f"{source.name}, item {number}", value)
    except (ijson.JSONError, UnicodeError) as error:
        raise InvalidInput(_name_fault(source)) from error


def _find_list(stream: IO[bytes]) -> str:
    """The path to the records: the document's list, a list in its object, or the object."""
    for prefix, event, value in ijson.parse(stream, use_float=True, multiple_values=True):
        if event == "start_array" and (not prefix or prefix.lower() in _LISTS):
            return f"{prefix}.item".lstrip(".")
        if not prefix and (event == "end_map" or str(value).lower() in _RECORD_KEYS):
            break
    return ""


def _name_fault(source: Source) -> str:
    """The parser reports no position, so the file is fed to it again line by line."""
    events = ijson.sendable_list()
    parser = ijson.basic_parse_coro(events, use_float=True, multiple_values=True)
    number = 1
    for line in source.lines(_BLOCK):
        try:
            parser.send(line.encode())
        except (ijson.JSONError, UnicodeError):
            return f"{source.name}, line {number}: not valid JSON."
        events.clear()
        number += line.endswith("\n")
    try:
        parser.close()
    except ijson.JSONError:
        return f"{source.name}, line {number}: the JSON ends early. Is the file empty or cut short?"
    return f"{source.name} is not valid JSON."


def _item(where: str, value: object) -> Item | Skipped:
    if not isinstance(value, dict):
        return Skipped(where, "not a JSON object")
    return Item(where, {key.strip().lower(): field for key, field in value.items()})
