"""Items as text for a prompt, within a budget of tokens."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import zip_longest

# An item that has to be cut shorter than this says too little to be worth its id and date.
_LEAST_TOKENS = 12
# A text this short is told whole or not at all, since half of a rule can mean its opposite.
_WHOLE_CHARACTERS = 200
_MOST_CHARACTERS_A_TOKEN = 6
_LABEL_CHARACTERS = 160

# Each byte's class: a small letter, a space, part of a wide character, or a token by itself.
_CLASSES = bytes(
    ord("a" if 97 <= byte <= 122 else " " if byte == 32 else "w" if byte > 127 else ".")
    for byte in range(256)
)
_PLAIN = re.compile(r"[^\w ,.:@'-]+")
_LEAD = re.compile(r"^- \[(\w+)\]", re.MULTILINE)
_quote = json.JSONEncoder(ensure_ascii=False).encode


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    text: str
    at: datetime | None
    # A speaker, a type, or a mark of conflict.
    label: str | None = None
    # What it answers, if it cannot be understood alone.
    question: str | None = None


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    items: Sequence[Item]
    # Its items are placed before any of the other sections'.
    has_priority: bool = False


def estimate_tokens(text: str) -> int:
    """Errs on the high side for common tokenizers."""
    classes = text.encode(errors="replace").translate(_CLASSES)
    words = classes.count(b" a") + classes.count(b".a") + classes.count(b"aaaaaa")
    # Three bytes of a wide character make two tokens.
    counted = words + classes.count(b".") + 2 * classes.count(b"w") // 3
    return max(counted, len(text) // 4) + 1


def render(sections: Sequence[Section], max_tokens: int) -> str:
    waiting = list(_in_turn(sections))
    lines: list[list[str]] = [[] for _ in sections]
    left = max_tokens
    for placed, (place, item) in enumerate(waiting):
        heading = "" if lines[place] else f"## {sections[place].title}\n"
        text = " ".join(item.text[: left * _MOST_CHARACTERS_A_TOKEN + _WHOLE_CHARACTERS].split())
        # A long item leaves room for those that follow it.
        share = max(left // min(len(waiting) - placed, 3), min(left, 100))
        is_short = len(item.text) <= _WHOLE_CHARACTERS
        lead = heading + _lead(item)
        if fitted := _whole(lead, text, left) if is_short else _cut(lead, text, share):
            lines[place].append(fitted[0])
            left -= fitted[1]
    return "\n\n".join("\n".join(section) for section in lines if section)


def ids_in(context: str) -> list[str]:
    """Texts are quoted on one line, so only an item's own id can open a line."""
    return _LEAD.findall(context)


def _in_turn(sections: Sequence[Section]) -> Iterator[tuple[int, Item]]:
    """Sections take turns to place their next best item, so that none starves the others."""
    for place, section in enumerate(sections):
        if section.has_priority:
            yield from ((place, item) for item in section.items)
    for row in zip_longest(*(() if each.has_priority else each.items for each in sections)):
        yield from ((place, item) for place, item in enumerate(row) if item)


def _lead(item: Item) -> str:
    """Only plain characters, since a label can be a caller's own words."""
    day = f" {item.at.date()}" if item.at else ""
    label = _PLAIN.sub(" ", (item.label or "")[:_LABEL_CHARACTERS]).strip()
    asked = f", asked {_quote(' '.join(item.question.split()))}" if item.question else ""
    return f"- [{item.id}]{day} {label}".rstrip() + f"{asked}: "


def _whole(lead: str, text: str, tokens: int) -> tuple[str, int] | None:
    """The line and its cost, if it fits."""
    line = lead + _quote(text)
    cost = estimate_tokens(line) + 2
    return (line, cost) if cost <= tokens else None


def _cut(lead: str, text: str, tokens: int) -> tuple[str, int] | None:
    while not (fitted := _whole(lead, text, tokens)):
        room = tokens - estimate_tokens(lead) - 6
        if room < _LEAST_TOKENS or len(text) < _LEAST_TOKENS:
            return None
        text = text[: int(len(text) * 0.9 * min(1, room / estimate_tokens(_quote(text))))] + "…"
    return fitted
