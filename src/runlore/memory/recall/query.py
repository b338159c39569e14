"""What a query asks for: its terms, its vector, and whom and when it asks about."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from runlore.index.candidates import Searchable
from runlore.language.query_dates import read_periods
from runlore.language.terms import STOP_WORDS, fold, terms
from runlore.model.vectors import Vector

_MOST_TERMS = 64
_WORD = re.compile(r"\w+")
_ASKS_WHEN = re.compile(r"\bwhen\b|\bhow long\b|\b(?:what|which) (?:date|day|time|month|year)\b")
_ASKS_COUNT = re.compile(r"\bhow (?:many|much|old|often|long)\b")
_ASKS_NAME = re.compile(r"\b(?:where|who|which|names?|called)\b")
_ASKS_ASSISTANT = re.compile(
    r"\b(?:did|have|had) you\b|\byour? (?:\w+ed|said|told|gave|wrote|advice|answer|suggestions?)\b"
    r"|\b(?:assistant|summar\w+)\b"
)
_ASKS_EARLIER = re.compile(
    r"\b(?:before|previous(?:ly)?|former(?:ly)?|used? to|originally|earlier|initially|at first)\b"
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Query:
    text: str
    # Distinct. The last `name_terms` of them are speakers' names.
    terms: tuple[str, ...]
    name_terms: int
    vector: Vector | None
    # The first and last day of each period that it names, as ordinals.
    periods: tuple[tuple[int, int], ...]
    # The speakers that it names, in its order.
    speakers: tuple[str, ...]
    asker: str
    asks_when: bool
    asks_count: bool
    asks_name: bool
    asks_assistant: bool
    asks_earlier: bool


def read_query(
    text: str,
    vector_of: Callable[[str], Vector | None],
    now: datetime,
    shelves: Sequence[Searchable],
    asker: str,
) -> Query:
    periods, undated = read_periods(text, now)
    named = _named(text, {name for shelf in shelves for name in shelf.speakers()})
    names = dict.fromkeys(term for word in named for term in terms(word))
    topic = [term for term in dict.fromkeys(terms(text)) if term not in names][:_MOST_TERMS]
    lowered = text.lower()
    return Query(
        text=text,
        terms=(*topic, *names),
        name_terms=len(names),
        vector=vector_of(_without(text, named) if named and topic else text),
        periods=tuple((first.toordinal(), last.toordinal()) for first, last in periods),
        speakers=tuple(dict.fromkeys(name for names in named.values() for name in names)),
        asker=asker,
        asks_when=bool(_ASKS_WHEN.search(lowered)),
        asks_count=bool(_ASKS_COUNT.search(lowered)),
        asks_name=bool(_ASKS_NAME.search(lowered)),
        asks_assistant=bool(_ASKS_ASSISTANT.search(lowered)),
        asks_earlier=bool(_ASKS_EARLIER.search(lowered)),
    )


def _named(text: str, speakers: Iterable[str]) -> dict[str, list[str]]:
    """The query's words that name speakers, with whom each names."""
    by_word: dict[str, list[str]] = {}
    for speaker in sorted(speakers):
        for word in _WORD.findall(fold(speaker).casefold()):
            by_word.setdefault(word, []).append(speaker)
    return {
        word: by_word[key]
        for word in (_WORD.findall(text) if by_word else ())
        if (key := fold(word).casefold()) in by_word and key not in STOP_WORDS
    }


def _without(text: str, names: Iterable[str]) -> str:
    """People do not say their own names, so a name draws the vector to the wrong speaker."""
    return re.sub(rf"\b(?:{'|'.join(names)})\b(?:['’]s)?", "", text)
