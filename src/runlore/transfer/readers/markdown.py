"""Markdown notes: a note for each paragraph and list item, under its heading and lead-in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import PurePath

from runlore.transfer.readers.fields import timestamp
from runlore.transfer.readers.source import Source
from runlore.transfer.records import Note, Record, Timestamp

_SUFFIXES = {".md", ".markdown", ".mdx", ".mdc", ".txt"}
_HEADING = re.compile(r" {0,3}(#{1,6})(?:\s+(.*))?$")
_UNDERLINE = re.compile(r"(?:={3,}|-{3,})$")
_RULE = re.compile(r"(?:[-*_] ?){3,}$")
_BULLET = re.compile(r" ?(?:[-*+•]|\d{1,3}[.)])(?:\s+|$)")
_FENCE = re.compile(r"\s*(`{3,}+(?!.*`)|~{3,})")
_SETTING = re.compile(r"(\w+):\s*(.*)")
_DATE = re.compile(r"\b\d{4}-\d\d-\d\d\b")
_LONGEST_FRONT_MATTER = 100
# These are repeated in every note below them.
_LONGEST_CONTEXT = 300


@dataclass(slots=True)
class _Block:
    lines: list[str]
    heading_level: int = 0
    is_item: bool = False

    @property
    def text(self) -> str:
        return "\n".join(self.lines).strip()


def fits(source: Source) -> bool:
    suffix = PurePath(source.name).suffix.lower()
    if suffix in _SUFFIXES or suffix in (".csv", ".tsv"):
        return suffix in _SUFFIXES
    return any(_HEADING.match(line) or _BULLET.match(line) for line in islice(source.lines(), 30))


def read(source: Source) -> Iterator[Record]:
    settings, lines = _front_matter(line.rstrip() for line in source.lines())
    written = timestamp(settings.get("date"), settings.get("created")) or _date_in(source.name)
    headings = {0: settings["title"]} if settings.get("title") else {}
    occurred_at, lead_in = written, ""
    blocks = chain(_blocks(lines), [_Block([])])
    block = next(blocks)
    for following in blocks:
        text = block.text
        lead_in = lead_in if block.is_item else ""
        if block.heading_level:
            headings = {n: title for n, title in headings.items() if n < block.heading_level}
            headings[block.heading_level] = text[:_LONGEST_CONTEXT]
            occurred_at = next(filter(None, map(_date_in, reversed(headings.values()))), written)
        elif following.is_item and not block.is_item and _leads_in(text):
            lead_in = f"{text} "
        elif text:
            heading = " > ".join(filter(None, headings.values()))
            note = f"{heading}: {lead_in}{text}" if heading else lead_in + text
            yield Note(
                note, "note", occurred_at, {"heading": heading} if heading else {}, source.name
            )
        block = following


def _leads_in(text: str) -> bool:
    return text.rstrip("*_").endswith(":") and len(text) <= _LONGEST_CONTEXT


def _date_in(text: str) -> Timestamp:
    return timestamp(*_DATE.findall(text))


def _front_matter(lines: Iterator[str]) -> tuple[dict[str, str], Iterator[str]]:
    head = list(islice(lines, _LONGEST_FRONT_MATTER))
    if head[:1] != ["---"] or "---" not in head[1:] or not _SETTING.match(head[1]):
        return {}, chain(head, lines)
    end = head.index("---", 1)
    found = filter(None, map(_SETTING.match, head[1:end]))
    return {m[1].lower(): m[2].strip("\"'") for m in found}, chain(head[end + 1 :], lines)


def _blocks(lines: Iterator[str]) -> Iterator[_Block]:
    """Headings, paragraphs and outermost list items. Code stays with the text before it."""
    block, fence = _Block([]), ""
    for line in lines:
        after_gap = not block.lines or not block.lines[-1]
        if fence:
            block.lines.append(line)
            fence = "" if line.strip().startswith(fence) else fence
        elif opening := _FENCE.match(line):
            ends_list = block.is_item and after_gap and not line[0].isspace()
            if ends_list and not _leads_in(block.text):
                yield block
                block = _Block([])
            block.lines.append(line)
            fence = opening[1]
        elif heading := _HEADING.match(line):
            yield block
            yield _Block([(heading[2] or "").rstrip("#").rstrip()], len(heading[1]))
            block = _Block([])
        elif _UNDERLINE.match(line) and len(block.lines) == 1 and not (after_gap or block.is_item):
            yield _Block(block.lines, 1 if line[0] == "=" else 2)
            block = _Block([])
        elif _RULE.match(line):
            yield block
            block = _Block([])
        elif bullet := _BULLET.match(line):
            yield block
            block = _Block([line[bullet.end() :]], is_item=True)
        elif after_gap and line and not line[0].isspace():
            yield block
            block = _Block([line])
        elif line or not after_gap:
            block.lines.append(line)
    yield block
