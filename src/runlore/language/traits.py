"""What kind of thing a text says, whatever it is about."""

import re
from enum import IntFlag, auto

from runlore.language.lexicon import word_set

_OPENING = 1_000


class Trait(IntFlag):
    FIRST_PERSON = auto()
    SECOND_PERSON = auto()
    ASKS = auto()
    ENDS_ASKING = auto()
    TELLS_TIME = auto()
    COUNTS = auto()
    NAMES = auto()
    PAST = auto()
    CHANGES = auto()
    STANDING = auto()


_WORD = re.compile(r"[a-z]+")
_CUES = {
    Trait.FIRST_PERSON: word_set("i my mine we our"),
    Trait.SECOND_PERSON: word_set("you your"),
    Trait.TELLS_TIME: word_set("""
        yesterday today tomorrow tonight ago last next recently week weeks weekend month months year
        years monday tuesday wednesday thursday friday saturday sunday january february march april
        june july august september october november december summer winter spring autumn since
    """),
    Trait.COUNTS: word_set("two three four five six seven eight nine ten twice second third"),
    Trait.PAST: word_set("""
        went got took had was were made did bought saw met found started joined tried finished won
        gave came began lost wrote visited attended decided
    """),
    Trait.CHANGES: word_set("""
        correction actually now nowadays anymore longer instead moved relocated switched changed
        updated update upgraded downgraded replaced migrated rescheduled postponed new quit
        increased decreased raised lowered reduced bumped renamed
    """),
    Trait.STANDING: word_set("always never prefer favorite favourite usually allergic hate"),
}
_PATTERNS = {
    Trait.ASKS: re.compile(r"[?？]"),
    Trait.ENDS_ASKING: re.compile(r"[?？]\W{0,8}$"),
    Trait.COUNTS: re.compile(r"\d"),
    Trait.NAMES: re.compile(r" (?<=[a-z] )[\"“]?[A-Z][a-z]"),
}


def traits_of(text: str) -> int:
    """The bits of each `Trait` that the text's opening shows."""
    opening = text[:_OPENING]
    words = set(_WORD.findall(opening.lower()))
    found = {trait for trait, cues in _CUES.items() if not cues.isdisjoint(words)}
    found.update(trait for trait, pattern in _PATTERNS.items() if pattern.search(opening))
    return sum(found)
