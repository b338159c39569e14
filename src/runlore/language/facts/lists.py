"""Keep together the lists whose items would mislead one by one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from runlore.language.facts.outline import Passage

_LONGEST_FOLD = 700
# A lead-in that promises a sequence or a number of things: one item is not what it announced.
_ANNOUNCES_WHOLE = re.compile(
    r"\b(?:(?:this|following|that|in) order(?! to)|steps?|sequence|process|procedure|(?:work)?flow"
    r"|either|one of|looks? like|(?:two|three|four|five|six|seven|[2-9]) (?:[\w-]+ ){0,2}\w+s)\b"
    r"[^:.]*:$",
    re.I,
)
_AMOUNT = re.compile(r"\d+ [A-Za-z]")


def fold_lists(passages: Sequence[Passage]) -> Iterator[Passage]:
    """The passages, with each such list as one. Where it is too long, items get their places."""
    lists: dict[int, list[Passage]] = {}
    for passage in passages:
        if passage.is_item:
            lists.setdefault(passage.list_number, []).append(passage)
    for passage in passages:
        if not passage.is_item:
            yield passage
        elif items := lists.pop(passage.list_number, None):
            yield from _folded(items)


def _folded(items: list[Passage]) -> list[Passage]:
    texts = [" ".join(item.sentences).rstrip(".,;:") for item in items]
    is_whole = bool(_ANNOUNCES_WHOLE.search(items[0].lead_in))
    are_names = all(text.count(" ") < 2 for text in texts)
    if not items[0].lead_in:  # Amounts with no sentence around them are the parts of one thing.
        is_whole, are_names = all(map(_AMOUNT.match, texts)), False
    if len(items) == 1 or not (is_whole or are_names):
        return items
    if sum(map(len, texts)) <= _LONGEST_FOLD:
        return [replace(items[0], sentences=[(", " if are_names else "; ").join(texts)])]
    if not items[0].lead_in:
        return items
    return [
        replace(item, lead_in=f"{item.lead_in[:-1]} ({place} of {len(items)}):")
        for place, item in enumerate(items, 1)
    ]
