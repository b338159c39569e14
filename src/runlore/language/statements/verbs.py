"""Find a clause's main verb without a tagger, from word lists and agreement."""

from runlore.language.lexicon import IRREGULAR_PAST, is_past
from runlore.language.statements.grammar import (
    ARTICLES,
    AUXILIARIES,
    COPULAS,
    NEGATIONS,
    PERSONS,
    PLAIN_VERBS,
    PREPOSITIONS,
    RELATIVES,
    VERBS,
)
from runlore.language.statements.wording import IRREGULAR
from runlore.language.statements.words import Word, lemma

_DETERMINERS = ARTICLES | {"'s", "our", "their", "its", "your", "all", "every", "each", "no"}
_BEFORE_NOUN = _DETERMINERS | PREPOSITIONS
_ADVERBS = NEGATIONS - {"no"} | {"always", "only", "usually", "often", "still", "just", "please"}
_PARTICIPLES = ("set", "run", "born", "done", "cut", "put", "split", "reset", "become")
_PLURALS = ("staff", "people", "children", "pr", "data")
_VERB_ENDINGS = ("ize", "ify")
_NOUN_ENDINGS = ("ion", "ment", "al", "ence", "ry", "er", "config", "auth", "doc")


def is_verb(word: Word) -> bool:
    if word.is_name:
        return False
    base = lemma(word.text)
    return base in VERBS or (word.key in VERBS and not base.endswith(_NOUN_ENDINGS))


def is_participle(word: Word) -> bool:
    text = word.text
    irregular = text in IRREGULAR and word.key in VERBS and not text.endswith(("s", "ing"))
    return not (word.is_name or "-" in text) and (
        is_past(text) or (irregular and text not in VERBS) or text in _PARTICIPLES
    )


def find_verb(words: list[Word]) -> int | None:
    """Where the verb group starts: the index of its first auxiliary, else of the verb."""
    content = [i for i, word in enumerate(words) if word.text not in _ADVERBS]
    if not content:
        return None
    first = content[0]
    if words[first].text in PERSONS and len(content) > 1:
        return content[1]
    if first and words[first - 1].text in ("never", "always", "not", "please"):
        is_subject = words[first].text in _DETERMINERS or words[first].is_name
        if not is_subject:
            return first
    is_order = words[first].text in VERBS or words[first].text.endswith(_VERB_ENDINGS)
    has_object = any(word.text in ARTICLES or word.text == "all" for word in words[1:2])
    if has_object and words[0].text not in _BEFORE_NOUN | AUXILIARIES and not words[0].is_name:
        return first
    if is_order and (first or any(word.text in _DETERMINERS for word in words[1:2])):
        return first
    if len(words) == 3 and words[1].dimension and is_past(words[2].text):
        return 2  # "Build 512 failed"
    likely = None
    in_relative = False
    for previous, i in zip([first, *content], content, strict=False):
        word = words[i]
        if word.text in RELATIVES and i > first:
            if likely is not None or is_order:
                break
            in_relative = True
        elif in_relative:
            # "The team that owns it is ...": the last copula is the main one.
            if word.text in COPULAS and not any(w.text in COPULAS for w in words[i + 1 :]):
                return i
        elif word.text in AUXILIARIES and not word.is_name and words[previous].text != "to":
            return i
        elif i > first and _agrees(words[previous], word, words[i + 1 : i + 2]):
            if words[previous].is_speaker or _is_plain(words, i, is_order=is_order):
                return i
            if likely is None and not (is_order and _reads_as_object(words, i)):
                likely = i
    if likely is not None:
        return likely
    return first if is_order else _plain_verb(words) or _unknown_verb(words)


def _plain_verb(words: list[Word]) -> int | None:
    """A verb that agrees with a noun further back: "Expenses over $500 need approval"."""
    for i in range(1, len(words) - 1):
        if words[i].text in PLAIN_VERBS and words[i - 1].text not in _BEFORE_NOUN:
            return i
    return None


def _is_plain(words: list[Word], at: int, *, is_order: bool) -> bool:
    word = words[at]
    if lemma(word.text) not in PLAIN_VERBS or is_participle(word):
        return False
    if any(following.text in AUXILIARIES for following in words[at + 1 : at + 2]):
        return False
    return not is_order or not any(w.text in PREPOSITIONS for w in words[:at])


def _agrees(previous: Word, word: Word, following: list[Word]) -> bool:
    if previous.text in _BEFORE_NOUN or word.is_name:
        return False
    if previous.is_speaker:
        return word.text not in ("'s", "and")
    if not is_verb(word) or word.text.endswith("ing"):
        return False
    if word.text.endswith("s") and word.text not in VERBS:
        # In "API requests fail", the plural is a noun.
        return not any(w.text in VERBS and w.text in PLAIN_VERBS for w in following) and (
            word.key != "timeout" or bool(following)
        )
    if word.text in _PARTICIPLES and any(w.text in IRREGULAR_PAST for w in following):
        return False  # "The test run took"
    return is_participle(word) or previous.text.endswith("s") or previous.text in _PLURALS


def _reads_as_object(words: list[Word], at: int) -> bool:
    """In "Run unit tests first", "tests" is no verb; in "Support tickets close", "close" is."""
    if any(word.text in _BEFORE_NOUN for word in words[:at]) or words[0].key == "use":
        return True
    return words[at].text not in VERBS and words[at].key != "run"


def _unknown_verb(words: list[Word]) -> int | None:
    """A word that agrees with the one before it and is followed by a new phrase."""
    for i in range(1, len(words) - 1):
        previous, word, following = words[i - 1 : i + 2]
        if previous.text in _BEFORE_NOUN or word.text in _BEFORE_NOUN or word.is_name:
            continue
        agrees = word.text.isalpha() and word.text.endswith("s") != previous.text.endswith("s")
        opens = following.text in _BEFORE_NOUN or following.dimension or following.is_name
        if agrees and (opens or (word.text in VERBS and not previous.is_name)):
            return i
    return None
