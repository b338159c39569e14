"""How two statements are put to a model, so that it can tell who says what."""

import re

from runlore.language.facts.person import as_spoken
from runlore.language.sentences import split_sentences
from runlore.language.terms import terms
from runlore.understanding.judgement import Pair

# Real names would tell a model nothing, and many are ids that cost a dozen tokens.
ONE_SPEAKER = "User"
TWO_SPEAKERS = ("Ana", "Bo")
# A longer text is a document, of which only the most relevant sentence is compared.
LONGEST_STATEMENT = 600
_READ_OF_A_DOCUMENT = 20_000


def spoken(fact: str, speaker: str) -> str:
    """A fact without the wrapping that names its speaker."""
    question, words = as_spoken(fact, speaker)
    return f"{question} — {words}" if question else words


def spoken_pair(pair: Pair) -> tuple[str, str]:
    return spoken(pair.older, pair.older_speaker), spoken(pair.newer, pair.newer_speaker)


def opens_with(text: str, name: str) -> bool:
    """Only there is a name surely a name: elsewhere a speaker called "api" may be just a word."""
    return bool(name and re.match(rf"{re.escape(name)}(?= |'s )", text, re.I))


def phrase(pair: Pair) -> tuple[str, str]:
    older, newer = spoken_pair(pair)
    older, newer = _excerpt(older, newer), _excerpt(newer, older)
    if subject := common_subject(pair):
        return _renamed(older, subject, ONE_SPEAKER), _renamed(newer, subject, ONE_SPEAKER)
    if pair.has_one_speaker:
        return older, newer
    first, second = TWO_SPEAKERS
    older = _renamed(older, pair.older_speaker, first)
    return f"{first}: {older}", f"{second}: {_renamed(newer, pair.newer_speaker, second)}"


def common_subject(pair: Pair) -> str | None:
    """The speaker whom both can be about: one who said both, or said one and opens the other."""
    if pair.has_one_speaker or opens_with(pair.newer, pair.older_speaker):
        return pair.older_speaker
    return pair.newer_speaker if opens_with(pair.older, pair.newer_speaker) else None


def _renamed(text: str, name: str, stand_in: str) -> str:
    return stand_in + text[len(name) :] if opens_with(text, name) else text


def _excerpt(text: str, other: str) -> str:
    if len(text) <= LONGEST_STATEMENT:
        return text
    wanted, text = set(terms(other[:LONGEST_STATEMENT])), text[:_READ_OF_A_DOCUMENT]
    sentences = (text[start:end][:LONGEST_STATEMENT] for start, end in split_sentences(text))
    return max(sentences, key=lambda s: len(wanted.intersection(terms(s))), default="")
