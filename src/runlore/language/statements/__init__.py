"""Decide whether two statements say the same, conflict, or can both be true."""

from runlore.language.lexicon import words_of
from runlore.language.statements.verdict import Relation, Verdict

__all__ = ["Relation", "Verdict", "compare", "speaks_of_self"]


def speaks_of_self(text: str) -> bool:
    """Whether the text uses the first person singular."""
    return any(word.split("'")[0] in ("i", "me", "my", "mine", "myself") for word in words_of(text))


def compare(older: str, newer: str, *, older_speaker: str = "", newer_speaker: str = "") -> Verdict:
    """How `newer` relates to `older`, which happened first."""
    if older_speaker != newer_speaker and (speaks_of_self(older) or speaks_of_self(newer)):
        return Verdict(Relation.COMPATIBLE, "different speakers")
    old, new = (text.casefold().rstrip(". ").split() for text in (older, newer))
    if old == new:
        return Verdict(Relation.SAME, "same words")
    if len(old) == len(new) and old[:-1] == new[:-1] and old[-2:-1] in (["is"], ["are"]):
        return Verdict(Relation.SUPERSEDES, "different values")
    return Verdict(Relation.COMPATIBLE, "different subjects")
