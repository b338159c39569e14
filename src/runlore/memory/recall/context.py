"""Recalled items as text for a prompt, within a budget of tokens."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise, zip_longest
from typing import Self

# An item that has to be cut shorter than this says too little to be worth its id and date.
_LEAST_TOKENS = 12
_MOST_CHARACTERS_A_TOKEN = 6
_LABEL_CHARACTERS = 120

# An item may be this much shorter than the one that it repeats, and one word in so many may differ.
_LEAST_SHARE = 0.6
_WORDS_A_DIFFERENCE = 30

# Each byte's class: a small letter, a space, part of a wide character, or a token by itself.
_CLASSES = bytes(
    ord("a" if 97 <= byte <= 122 else " " if byte == 32 else "w" if byte > 127 else ".")
    for byte in range(256)
)
_MARKS_TO_SPACES = bytes(32 if chr(byte) in "!\"'(),.:;?-*`" else byte for byte in range(256))
_PLAIN = re.compile(r"[^\w ,.:@'-]+")
_quote = json.JSONEncoder(ensure_ascii=False).encode
# Words whose coming or going leaves a statement what it was.
_FILLER = frozenset(
    b"""a an the is are be that so really just very also please ok okay each every all always again
    remember reminder note fyi btw""".split()
)
_NEGATIONS = frozenset(b"no not never t without cannot unless except only".split())
_OF_SELF = frozenset(b"i my me".split())


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    text: str
    at: datetime | None
    # A speaker, a type, or a mark of conflict.
    label: str | None = None
    # Who its "I" is.
    speaker: str | None = None


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    items: Sequence[Item]


def estimate_tokens(text: str) -> int:
    """Errs on the high side for common tokenizers."""
    classes = text.encode(errors="replace").translate(_CLASSES)
    words = classes.count(b" a") + classes.count(b".a") + classes.count(b"aaaaaa")
    # Three bytes of a wide character make two tokens.
    counted = words + classes.count(b".") + 2 * classes.count(b"w") // 3
    return max(counted, len(text) // 4) + 1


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
    shown: list[_Wording] = []
    for row in zip_longest(*(section.items for section in sections)):
        for place, item in enumerate(row):
            if item is None:
                continue
            text = " ".join(item.text[:longest].split())
            wording = _Wording(text, item.speaker)
            if not any(map(wording.repeats, shown)):
                shown.append(wording)
                yield place, item, text


class _Wording:
    def __init__(self, text: str, speaker: str | None) -> None:
        self._words = text.lower().encode(errors="replace").translate(_MARKS_TO_SPACES).split()
        self._set = set(self._words) - _FILLER
        self._speaker = None if _OF_SELF.isdisjoint(self._set) else speaker
        self._allowed = len(self._set) // _WORDS_A_DIFFERENCE

    def repeats(self, other: Self) -> bool:
        """Whether it adds nothing to the other. Showing a repeat is better than losing a fact."""
        ours, theirs = self._set, other._set
        if not (len(ours - theirs) <= self._allowed if self._allowed else ours <= theirs):
            return False
        if len(ours) < _LEAST_SHARE * len(theirs) or self._speaker != other._speaker:
            return False
        if any(word in _NEGATIONS or not word.isalpha() for word in ours ^ theirs):
            return False
        # One clause may have moved, but "from A to B" is not "from B to A".
        order = {word: at for at, word in enumerate(dict.fromkeys(other._words)) if word in theirs}
        places = [order[word] for word in dict.fromkeys(self._words) if word in order]
        return sum(first > second for first, second in pairwise(places)) <= 1


def _lead(item: Item) -> str:
    """Only plain characters, since a label can be a caller's own words."""
    day = f" {item.at.date()}" if item.at else ""
    label = _PLAIN.sub(" ", (item.label or "")[:_LABEL_CHARACTERS]).strip()
    return f"- [{item.id}]{day} {label}".rstrip() + ": "


def _fit(lead: str, text: str, tokens: int) -> tuple[str, int] | None:
    """The line and its cost, with the text cut short if it must be."""
    shown = text
    while True:
        line = lead + _quote(shown)
        cost = estimate_tokens(line) + 2
        if cost <= tokens:
            return line, cost
        fixed = estimate_tokens(lead) + 6
        if tokens - fixed < _LEAST_TOKENS or len(shown) < _LEAST_TOKENS:
            return None
        shown = shown[: int(len(shown) * 0.9 * min(1, (tokens - fixed) / (cost - fixed + 4)))] + "…"
