"""Facts from an entry: one typed sentence, a few paragraphs or a whole Markdown document."""

import re
from collections.abc import Iterator

from runlore.language.entities import find_entities
from runlore.language.facts.chatter import is_chatter, is_question
from runlore.language.facts.outline import Passage, read_outline
from runlore.language.facts.references import name_subject, opens_with_pronoun, points_back
from runlore.language.lexicon import FUNCTION_WORDS, is_english, is_verb, words_of

# A run of sentences that lean on each other stays one fact up to this length.
_LONGEST_JOIN = 600
_CONNECTIVE = re.compile(
    r"(?:(?:however|also|additionally|in addition|furthermore|moreover|therefore|thus|hence|finally"
    r"|first(?:ly)?|second(?:ly)?|lastly|so|in short|overall|similarly|likewise|as a result"
    r"|consequently|specifically|in particular|unfortunately|of course|that said|by the way|fyi"
    r"|actually|anyway|on the other hand|at the same time),|note that|but|and|(?:please )?note:) ",
    re.I,
)
_POINTS_AT_LAYOUT = re.compile(
    r"\b(?:(?:the|this) (?:following|above|below)|as follows|see (?:also|the|here)"
    r"|(?:shown|described|listed|outlined|mentioned|discussed|defined|detailed|noted|see|section"
    r"|table|diagram|example|options?|steps) (?:above|below|earlier|here))\b|^see\b|\bhere\.?$"
    r"|\bfor (?:more|further) (?:details|information)",
    re.I,
)
_ASIDE = re.compile(r" ?\((?:see|cf\.|as (?:shown|described)) [^()]{1,100}\)", re.I)
_DEFINITE = re.compile(r"\b(?:the|this|these|each|all|both|existing|new) [a-z]", re.I)
_SELF = re.compile(
    r"\bthis (?:adr|rfc|document|proposal|decision|design|approach|option|alternative|change"
    r"|solution|feature|architecture|work)\b",
    re.I,
)


def entry_statements(text: str) -> Iterator[str]:
    """The entry's statements, each with the context that it needs."""
    passages = read_outline(text)
    is_alone = len(passages) == 1 and len(passages[0].sentences) == 1
    for passage in passages:
        for statement in _statements(passage, is_alone=is_alone):
            yield _in_context(statement, passage)


def _statements(passage: Passage, *, is_alone: bool) -> list[str]:
    statements: list[str] = []
    previous = ""  # The sentence before, if it was kept.
    for position, sentence in enumerate(passage.sentences):
        if not is_alone:
            sentence = _ASIDE.sub("", sentence)
        if not _says_something(sentence, passage, is_alone=is_alone):
            previous = ""
            continue
        bare = sentence if is_alone else _without_connective(sentence)
        about_topic = _SELF.sub("the topic", bare) if passage.headings else bare
        if not points_back(about_topic):
            statements.append(bare)
        elif previous and (named := name_subject(bare, previous)):
            statements.append(bare := named)
        elif previous and len(statements[-1]) + len(sentence) < _LONGEST_JOIN:
            statements[-1] += f" {sentence}"
        elif position == 0 and _can_open(bare, passage):
            statements.append(bare)
        else:
            bare = ""
        previous = bare
    return statements


def _can_open(sentence: str, passage: Passage) -> bool:
    """Whether a passage's first sentence can stay although it seems to point back."""
    return bool(passage.lead_in) or (passage.is_first and not opens_with_pronoun(sentence))


def _says_something(sentence: str, passage: Passage, *, is_alone: bool) -> bool:
    if is_question(sentence) or not any(letter.isalnum() for letter in sentence):
        return False
    if passage.lead_in and sentence is passage.sentences[0]:
        return not sentence.endswith(":") and not _POINTS_AT_LAYOUT.search(sentence)
    if is_chatter(sentence) or sentence.endswith((":", "：")):
        return False
    if is_alone:
        return True
    if _POINTS_AT_LAYOUT.search(sentence):
        return False
    words = words_of(sentence)
    return (
        len(words) > 3 or not is_english(sentence) or (len(words) > 1 and _is_terse(words, passage))
    )


def _is_terse(words: list[str], passage: Passage) -> bool:
    """Whether two or three words are a note ("Use pnpm") and not a document's furniture."""
    return not passage.headings or passage.is_item or any(map(is_verb, words))


def _without_connective(sentence: str) -> str:
    connective = _CONNECTIVE.match(sentence)
    if not connective:
        return sentence
    rest = sentence[connective.end() :]
    return (
        rest[0].upper() + rest[1:] if rest.split(" ")[0].isalpha() and rest[1:2].islower() else rest
    )


def _in_context(statement: str, passage: Passage) -> str:
    if passage.lead_in:
        statement = f"{passage.lead_in} {statement}"
    headings = [
        heading.text
        for heading in passage.headings
        if heading.qualifies or _needs(statement, heading.text, is_item=passage.is_item)
    ]
    return f"{' – '.join(headings)}: {statement}" if headings else statement


def _needs(statement: str, heading: str, *, is_item: bool) -> bool:
    """Whether the statement leaves its topic to the heading."""
    topic = {word[:5] for word in words_of(heading) if word not in FUNCTION_WORDS}
    shared = topic.intersection(word[:5] for word in words_of(statement))
    if _SELF.search(statement):
        return True
    if len(shared) * 3 >= len(topic) * 2:
        return False
    return is_item or bool(_DEFINITE.search(statement)) or not find_entities(statement)
