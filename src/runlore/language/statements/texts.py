"""Compare whole texts, claim by claim."""

import unicodedata
from functools import lru_cache

from runlore.language.lexicon import is_english
from runlore.language.sentences import split_sentences
from runlore.language.statements.claims import Claim
from runlore.language.statements.clauses import split_clauses
from runlore.language.statements.conflicts import find_conflict
from runlore.language.statements.parsing import parse
from runlore.language.statements.sameness import says_same
from runlore.language.statements.verdict import Relation, Verdict
from runlore.language.statements.words import read_words, speaks_of_self

# Longer texts are documents, not statements: they are only checked for equality.
MAX_CHARACTERS = 2000
MAX_SENTENCE_WORDS = 80
# Each claim is held against each, so two texts of many claims are only checked for sameness.
MAX_PAIRS_OF_CLAIMS = 150

_UNRELATED = Verdict(Relation.COMPATIBLE, "no shared attribute")


def compare(older: str, newer: str, *, older_speaker: str = "", newer_speaker: str = "") -> Verdict:
    """How `newer` relates to `older`, which happened first. "I" is each text's speaker."""
    two_speakers = older_speaker.casefold() != newer_speaker.casefold()
    if two_speakers and speaks_of_self(older) and speaks_of_self(newer):
        return Verdict(Relation.COMPATIBLE, "different speakers")
    if older_speaker and not two_speakers:
        older, newer = _as_spoken(older, older_speaker), _as_spoken(newer, older_speaker)
    is_short = max(len(older), len(newer)) <= MAX_CHARACTERS
    old = _claims(older, older_speaker) if is_short else ()
    new = _claims(newer, newer_speaker) if old else ()
    if not new:
        is_same = _plain(older) == _plain(newer)
        return Verdict(Relation.SAME, "same words") if is_same else _UNRELATED
    if len(old) == len(new) and all(map(says_same, old, new)):
        return Verdict(Relation.SAME, "same meaning")
    if len(old) * len(new) > MAX_PAIRS_OF_CLAIMS:
        return _UNRELATED
    return _conflict(old, new) or _UNRELATED


def _as_spoken(text: str, speaker: str) -> str:
    """Facts from a conversation spell out who "we" are, and who gave an order."""
    text = text.removeprefix(f"{speaker} wants the assistant to ")
    return text.replace(f"{speaker} and others", "we")


def _conflict(old: tuple[Claim, ...], new: tuple[Claim, ...]) -> Verdict | None:
    """A text is hidden only when every one of its claims is superseded."""
    verdicts = [_strongest(claim, new) for claim in old]
    first = next(filter(None, verdicts), None)
    if first and not all(v and v.relation is Relation.SUPERSEDES for v in verdicts):
        return Verdict(Relation.CONFLICT, first.reason)
    return first


def _strongest(old: Claim, new: tuple[Claim, ...]) -> Verdict | None:
    found = [verdict for claim in new if (verdict := find_conflict(old, claim))]
    if not found or any(says_same(old, claim) for claim in new):
        return None
    return max(found, key=lambda verdict: verdict.relation is Relation.SUPERSEDES)


def _plain(text: str) -> list[str]:
    return unicodedata.normalize("NFC", text).casefold().strip().rstrip(".。").split()


@lru_cache(maxsize=4096)
def _claims(text: str, speaker: str) -> tuple[Claim, ...]:
    """The text's claims; none if it cannot be read as English statements."""
    text = unicodedata.normalize("NFC", text)
    if "```" in text or not is_english(text):
        return ()
    claims: list[Claim] = []
    for start, end in split_sentences(text):
        sentence = text[start:end]
        words = read_words(sentence.rstrip("?"), speaker)
        if len(words) > MAX_SENTENCE_WORDS:
            return ()
        is_question = sentence.endswith("?")
        claims += (parse(clause, is_question=is_question) for clause in split_clauses(words))
    return tuple(claims) if all(claim.keys for claim in claims) else ()
