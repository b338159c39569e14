"""What a query asks for: its terms, its vectors, and whom and when it asks about."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

import numpy as np

from runlore.index.candidates import Searchable
from runlore.language.query_dates import read_periods
from runlore.language.terms import STOP_WORDS, fold, terms
from runlore.model.vectors import Vector

_MOST_TERMS = 64
_MOST_FACETS = 12
_MOST_PHRASES = 12
_WORD = re.compile(r"\w+")
# Words that frame a question to memory. They are rare in what is asked about, so they would count.
_FRAMING = frozenset(
    terms("""
        mention say tell talk discuss conversation chat kind type sort likely summary summarize
        summarise describe recall remember remind according give please thing both all only ever
        many much often long time during while after before recently throughout across different
        aspect bring brought currently now nowadays previously
    """)
)
# How the answer is to be laid out. Elsewhere "list" and "order" are things like any other.
_LAYOUT = re.compile(
    r"(?:^|\byou )list\b|\bin (?:wh\w+ )?order\b|\border in which\b|\bwalk me\b|\bhelp me\b",
    re.IGNORECASE,
)
_ASKS_WHEN = re.compile(r"\bwhen\b|\bhow long\b|\b(?:what|which) (?:date|day|time|month|year)\b")
_ASKS_COUNT = re.compile(r"\bhow (?:many|much|old|often|long)\b")
_ASKS_NAME = re.compile(r"\b(?:where|who|which|names?|called)\b")
_ASKS_OF_SELF = re.compile(r"\b(?:i|my|mine)\b")
_ASKS_ASSISTANT = re.compile(
    r"\b(?:did|have|had) you\b|\byour? (?:\w+ed|said|told|gave|wrote|advice|answer|suggestions?)\b"
    r"|\b(?:assistant|summar\w+)\b"
)
_ASKS_EVENT = re.compile(
    r"\b(?:did|was|were)\b(?!.{0,30}\b(?:say|tell|mention|decide|agree|choose|settle|last)\b)"
)
# "Before" alone is no question about the past: "what must run before a deploy?"
_ASKS_EARLIER = re.compile(
    r"(?i:\b(?:previous(?:ly)?|former(?:ly)?|originally|initially|at first|in the past)\b"
    r"|(?<!\bis )(?<!\bare )(?<!\bbe )\bused to\b|\bdid \w+ use to\b|\b(?:my|our) old\b"
    r"|\b(?:before|earlier)\W*$|以前|之前|原来)"
    r"|(?i:\b(?:did|was|were)\b)[^.?]{0,80} (?:before|prior to) "
    r"(?:[A-Z]|that|this|then|we\b|i\b|(?:\w+ )?(?:mov|switch|chang|migrat|join))"
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Query:
    text: str
    # Distinct. The first `topic_terms` say what it is about, and the rest name speakers.
    terms: tuple[str, ...]
    topic_terms: int
    # Its pairs of neighbouring words, in lower case and without the second one's ending.
    phrases: tuple[str, ...]
    vector: Vector | None
    # The vectors of its words about the topic, and the place of each word in `terms`.
    facets: Vector | None
    facet_terms: tuple[int, ...]
    # The first and last day of each period that it names, as ordinals.
    periods: tuple[tuple[int, int], ...]
    # The speakers that it names, in its order.
    speakers: tuple[str, ...]
    asker: str
    asks_when: bool
    asks_count: bool
    asks_name: bool
    asks_of_self: bool
    asks_assistant: bool
    asks_earlier: bool
    # It asks what happened, and not how things stand.
    asks_event: bool


def read_query(
    text: str,
    vector_of: Callable[[str], Vector | None],
    now: datetime,
    shelves: Sequence[Searchable],
    asker: str,
) -> Query:
    """`vector_of` gives a text's vector, or rows as `Embedder.embed_words` does."""
    named = _named(text, {name for shelf in shelves for name in shelf.speakers()})
    names = dict.fromkeys(term for word in named for term in terms(word))
    said = [t for t in dict.fromkeys(terms(_LAYOUT.sub(" ", text))) if t not in names]
    topic = ([term for term in said if term not in _FRAMING] or said or list(names))[:_MOST_TERMS]
    meant = _without(text, named) if named and said else text
    words = meant.split()
    about = _about_topic(words, topic)
    vectors = vector_of(meant)
    rows = None if vectors is None else np.atleast_2d(vectors)
    facets = dict(list(about.items())[:_MOST_FACETS]) if rows is not None else {}
    if rows is not None and len(rows) != 1 + len(words):
        facets = {}
    lowered = text.lower()
    return Query(
        text=text,
        terms=tuple(dict.fromkeys([*topic, *names])),
        topic_terms=len(topic),
        phrases=_phrases(words, about),
        vector=None if rows is None else rows[0],
        facets=rows[1:][list(facets)] if rows is not None and facets else None,
        facet_terms=tuple(facets.values()),
        periods=tuple((a.toordinal(), b.toordinal()) for a, b in read_periods(text, now)),
        speakers=tuple(dict.fromkeys(name for names in named.values() for name in names)),
        asker=asker,
        asks_when=bool(_ASKS_WHEN.search(lowered)),
        asks_count=bool(_ASKS_COUNT.search(lowered)),
        asks_name=bool(_ASKS_NAME.search(lowered)),
        asks_of_self=bool(_ASKS_OF_SELF.search(lowered)),
        asks_assistant=bool(_ASKS_ASSISTANT.search(lowered)),
        asks_earlier=bool(_ASKS_EARLIER.search(text)),
        asks_event=bool(_ASKS_EVENT.search(lowered)),
    )


def _about_topic(words: Sequence[str], topic: Sequence[str]) -> dict[int, int]:
    """For the place of each word that gave the topic a term, the place of that term."""
    places = {term: at for at, term in enumerate(topic)}
    found = {}
    for at, word in enumerate(words[: 2 * _MOST_TERMS]):
        if word.lower() not in STOP_WORDS and (own := [t for t in terms(word) if t in places]):
            found[at] = places[own[-1]]
    return found


def _phrases(words: Sequence[str], about: dict[int, int]) -> tuple[str, ...]:
    bare = (word.lower().strip("\"“”'’()?!.,;:") for word in words[: 2 * _MOST_TERMS])
    return tuple(
        f"{first} {second[: max(4, len(second) - 3)]}"
        for at, (first, second) in enumerate(pairwise(bare))
        if at in about or at + 1 in about
    )[:_MOST_PHRASES]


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
