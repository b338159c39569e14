"""Whether two statements are about one attribute of one person, although their words differ."""

import re

from runlore.language.lexicon import RELATIONS, words_of
from runlore.language.statements.families import FAMILIES
from runlore.language.terms import terms

_MOULD = 0.6
# The ways to speak of having each, and of changing it. Case is ignored, but for names.
_OF_A_LIFE = [
    re.compile(rf"\b(?:{ways})\b", re.IGNORECASE)
    for ways in (
        r"liv(?:es?|ing)|home|based|resid\w+|address|flat|apartment|city|relocat\w+|settled"
        r"|mov(?:ed?|ing) (?:to|into|in|out|back|away|house|from|over|here)|left \w+ for",
        r"work(?:s|ing)?|job|employe[rd]|quit|hired|promoted|company|(?:joined|started at)"
        r" (?-i:[A-Z])\w+",
        r"driv(?:es?|ing)|car|vehicle",
        r"study(?:ing)?|major|degree|enrolled",
        r"my name|call me|go by",
    )
]
_RELATION = re.compile(
    r"(?<!with )(?<!near )(?<!for )(?<!to )(?<!and )\b(?:my|our|his|her|their) (?:\w+ )?"
    rf"({'|'.join(sorted(RELATIONS))}|parent|family)s?\b(?! and I\b)",
    re.IGNORECASE,
)
_SOMEONE_ELSE = re.compile(
    r"\b(?:[Hh]e|[Ss]he|[Tt]hey|[Yy]ou|(?!We\b|Just\b|Finally\b|Recently\b|Now\b)[A-Z][a-z]+)"
    r"(?:'s|'ve| has| have| just| recently| now)* (?:mov|relocat|switch|quit|join|live|work)"
)
_OWN = re.compile(
    r"\b(?:i|my|we|our|me)\b|^\W*(?:(?:just|finally|recently|now|fyi|btw)\W+)*"
    r"(?:\w+(?:ed|ing) |update\b|correction\b|actually\b)|[^\x00-\x7f]",
    re.IGNORECASE,
)


def share_an_attribute(older: str, newer: str) -> bool:
    """True of "my home is in Leeds" and "we relocated", and of "we use Jest" and "Vitest"."""
    if any(ways.search(older) and ways.search(newer) for ways in _OF_A_LIFE):
        return True
    old, new = set(words_of(older)), set(words_of(newer))
    was = {family for word in old for family in FAMILIES.get(word, ())}
    return any(not was.isdisjoint(FAMILIES.get(word, ())) for word in new - old)


def in_one_mould(older: str, newer: str) -> bool:
    """Whether most of their words are the same, as when a sentence is said with another value."""
    old, new = (set(words_of(text) if text.isascii() else terms(text)) for text in (older, newer))
    return len(old & new) >= _MOULD * max(len(old), len(new))


def relations_in(text: str) -> set[str]:
    """Whom it is about besides the speaker: "my sister", but not "with my sister"."""
    return {relation.lower() for relation in _RELATION.findall(text)}


def is_about_speaker(text: str) -> bool:
    """In a chat, "Moved to Berlin!" is. "I hear that Tom moved" is not."""
    return bool(_OWN.search(text)) and not _SOMEONE_ELSE.search(text)
