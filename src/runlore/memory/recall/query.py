"""What a query asks for: its terms, its vectors, and whom and when it asks about."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import pairwise

import numpy as np

from runlore.index.candidates import Floats, Searchable
from runlore.index.columns import best
from runlore.language.lexicon import is_english
from runlore.language.query_dates import read_periods
from runlore.language.questions import Asks, read_asks
from runlore.language.terms import STOP_WORDS, fold, terms
from runlore.memory.recall import fitted
from runlore.model.vectors import Vector

_MOST_TERMS = 64
_MOST_FACETS = 12
_MOST_PHRASES = 12
_USUAL_NECESSITY = 0.45
_NAME_PART = re.compile(r"[^\W_]+")
# Words that frame a question to memory. They are rare in what is asked about, so they would count.
_FRAMING = frozenset(
    terms("""
        mention say tell talk discuss conversation chat kind type sort summary summarize summarise
        describe recall remember remind give please thing both all only ever many much often long
        time during while after before recently currently now nowadays previously
    """)
)
# Queries use the same words again and again.
_terms_of = lru_cache(4_096)(terms)


@dataclass(frozen=True, slots=True, kw_only=True)
class Query:
    text: str
    # Distinct. The first `topic_terms` say what it is about, and the rest name speakers.
    terms: tuple[str, ...]
    topic_terms: int
    # For each term, the chance that an answer holds it: high for "cat", and low for "job".
    necessity: Floats
    # Its pairs of neighbouring words, in lower case and without the second one's ending.
    phrases: tuple[str, ...]
    model: str
    # Whether it is in a language that the model hardly reads, where all texts seem alike to it.
    is_unread: bool
    vector: Vector | None
    # The vectors of its words about the topic, and the place of each word in `terms`.
    facets: Vector | None
    facet_terms: tuple[int, ...]
    # The first and last day of each period that it names, as ordinals.
    periods: tuple[tuple[int, int], ...]
    # The speakers that it names, in its order.
    speakers: tuple[str, ...]
    asker: str
    asks: frozenset[Asks]


def read_query(
    text: str,
    vector_of: Callable[[str], Vector | None],
    now: datetime,
    shelves: Sequence[Searchable],
    asker: str,
    model: str = "",
) -> Query:
    """`vector_of` gives a text's vector, or rows as `Embedder.embed_words` does, by `model`."""
    named = _named(text, {name for shelf in shelves for name in shelf.speakers()})
    names = dict.fromkeys(term for word in named for term in _terms_of(word))
    said = [t for t in dict.fromkeys(terms(text)) if t not in names]
    topic = ([term for term in said if term not in _FRAMING] or said or list(names))[:_MOST_TERMS]
    meant = _without(text, named) if named and said else text
    words = meant.split()
    about = _about_topic(words, topic)
    vectors = vector_of(meant)
    rows = None if vectors is None else vectors.reshape(-1, vectors.shape[-1])
    all_terms = tuple(dict.fromkeys([*topic, *names]))
    necessity = np.full(len(all_terms), _USUAL_NECESSITY, np.float32)
    facets, facet_terms = None, list(about.values())
    if rows is not None and about and len(rows) == 1 + len(words):
        facets = rows[1:].take(list(about), axis=0)
        if model == fitted.NECESSITY_MODEL:
            odds = facets @ fitted.NECESSITY_WEIGHTS + fitted.NECESSITY_BIAS
            necessity[facet_terms] = 1 / (1 + np.exp(-odds))
        if len(facets) > _MOST_FACETS:
            needed = best(necessity[facet_terms], _MOST_FACETS)
            facets, facet_terms = facets[needed], [facet_terms[at] for at in needed]
    return Query(
        text=text,
        terms=all_terms,
        topic_terms=len(topic),
        necessity=necessity,
        phrases=_phrases(words, about),
        model=model,
        is_unread=rows is not None and model == fitted.NECESSITY_MODEL and not is_english(meant),
        vector=None if rows is None else rows[0],
        facets=facets,
        facet_terms=() if facets is None else tuple(facet_terms),
        periods=tuple((a.toordinal(), b.toordinal()) for a, b in read_periods(text, now)),
        speakers=tuple(dict.fromkeys(name for names in named.values() for name in names)),
        asker=asker,
        asks=read_asks(text),
    )


def _about_topic(words: Sequence[str], topic: Sequence[str]) -> dict[int, int]:
    """For the place of each word that gave the topic a term, the place of that term."""
    places = {term: at for at, term in enumerate(topic)}
    found = {}
    for at, word in enumerate(words[: 2 * _MOST_TERMS]):
        if word.lower() not in STOP_WORDS and (own := [t for t in _terms_of(word) if t in places]):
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
    folded = fold(text).casefold()
    for speaker in sorted(speakers):
        for word in _NAME_PART.findall(fold(speaker).casefold()):
            if word in folded and word not in STOP_WORDS:
                by_word.setdefault(word, []).append(speaker)
    return {
        word: by_word[key]
        for word in (_NAME_PART.findall(text) if by_word else ())
        if (key := fold(word).casefold()) in by_word
    }


def _without(text: str, names: Iterable[str]) -> str:
    """People do not say their own names, so a name draws the vector to the wrong speaker."""
    return re.sub(rf"\b(?:{'|'.join(names)})\b(?:['’]s)?", "", text)
