"""Recalled items as text for a prompt, within a budget of tokens."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import zip_longest

# An item that has to be cut shorter than this says too little to be worth its id and date.
_LEAST_TOKENS = 12
_MOST_CHARACTERS_A_TOKEN = 6
_LABEL_CHARACTERS = 60

# One token each: a few letters, a digit, or a mark. A run that mixes in digits is spelled out.
_ID_LIKE = re.compile(r"\b[a-zA-Z]*+\d\w*+", re.ASCII)
_TOKEN = re.compile(r"[A-Z]?[a-z]{1,5}|[A-Z]{1,2}|[!-~\n]")
_WORD = re.compile(r"[a-z0-9]+|[^\W_]")
_PLAIN = re.compile(r"[^\w ,.:@'-]+")
# Words whose coming or going leaves a statement what it was.
_FILLER = frozenset(
    {"a", "an", "the", "is", "are", "that", "so", "really", "just", "very", "also", "please", "ok"}
)


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    text: str
    at: datetime | None
    # A speaker, a type, or a mark of conflict.
    label: str | None = None


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    items: Sequence[Item]


def estimate_tokens(text: str) -> int:
    """Errs on the high side for common tokenizers."""
    rest = _ID_LIKE.sub("", text)
    spelled = (len(text) - len(rest)) * 4 // 5 + 1
    # Two bytes of UTF-8 count for one token, and three for two.
    wide = 0 if text.isascii() else len(text.encode(errors="replace")) - len(text)
    return len(_TOKEN.findall(rest)) + spelled + wide


def render(sections: Sequence[Section], max_tokens: int) -> str:
    """Sections take turns to place their next best item, so that none starves the others."""
    waiting = list(_distinct(sections, max_tokens * _MOST_CHARACTERS_A_TOKEN))
    lines: list[list[str]] = [[] for _ in sections]
    left = max_tokens
    for placed, (place, item, text) in enumerate(waiting):
        heading = "" if lines[place] else f"## {sections[place].title}\n"
        lead = heading + _lead(item)
        # A long item leaves room for those that follow it.
        share = max(left // min(len(waiting) - placed, 3), min(left, 100))
        if fitted := _fit(lead, text, share):
            lines[place].append(fitted[0])
            left -= fitted[1]
    return "\n\n".join("\n".join(section) for section in lines if section)


def _distinct(sections: Sequence[Section], longest: int) -> Iterator[tuple[int, Item, str]]:
    seen: set[tuple[str, ...]] = set()
    for row in zip_longest(*(section.items for section in sections)):
        for place, item in enumerate(row):
            if item is None:
                continue
            text = " ".join(item.text[:longest].split())
            words = tuple(word for word in _WORD.findall(text.casefold()) if word not in _FILLER)
            if words not in seen:
                seen.add(words)
                yield place, item, text


def _lead(item: Item) -> str:
    """Only plain characters, since a label can be a caller's own words."""
    label = _PLAIN.sub(" ", item.label[:_LABEL_CHARACTERS]).strip() if item.label else None
    known = filter(None, (item.at.date().isoformat() if item.at else None, label))
    return f"- [{item.id}] {' '.join(known)}".rstrip() + ": "


def _fit(lead: str, text: str, tokens: int) -> tuple[str, int] | None:
    """The line and its cost, with the text cut short if it must be."""
    shown = text
    while True:
        line = lead + json.dumps(shown, ensure_ascii=False)
        cost = estimate_tokens(line) + 2
        if cost <= tokens:
            return line, cost
        fixed = estimate_tokens(lead) + 6
        if tokens - fixed < _LEAST_TOKENS or len(shown) < _LEAST_TOKENS:
            return None
        shown = shown[: int(len(shown) * 0.9 * min(1, (tokens - fixed) / (cost - fixed + 4)))] + "…"
