"""Turn a sentence into words, each with a key that its other spellings share."""

import re
from functools import lru_cache
from typing import NamedTuple

from runlore.language.lexicon import FUNCTION_WORDS
from runlore.language.statements.families import ALSO_WORDS, FAMILIES, TOOLS
from runlore.language.statements.grammar import PREPOSITIONS, VERBS
from runlore.language.statements.quantities import read_quantity, unglue
from runlore.language.statements.wording import (
    CLITICS,
    CONTRACTIONS,
    FIRST_PERSON,
    IRREGULAR,
    PHRASES,
    SYNONYMS,
)


class Word(NamedTuple):
    text: str
    key: str
    # The dimension of a quantity, such as "duration".
    dimension: str = ""
    # A proper noun or an identifier.
    is_name: bool = False
    is_speaker: bool = False


# Paths, versions, addresses and flags are single tokens. So is any symbol, which keeps its meaning.
_TOKEN = re.compile(
    r"(?:(?<![\w)])(?:--?|[+./~@]{1,3}))?\w++(?>(?:(?:[-'./:@]{1,3}|(?<=\d),(?=\d{3}))\w++)*)"
    r"(?:[+#]{1,2}|/(?!\S))?|[<>!=]=|[^\w\s\"'`“”‘()\[\]]"
)
_EMPHASIS = re.compile(r"\*\*(?=\w)|(?<=[\w:.])\*\*")
_PLURAL_OWNER = re.compile(r"(?<=[a-z])s'(?= [a-z])")
_NUMBER_SIGN = re.compile(r"(?<!\S)#(?=\d+\b)")
_IDENTIFIER = re.compile(r"[_/\d.@+#]|[a-z][A-Z]")
_SELF = re.compile(
    r"(?<![\w/.-])(?:[Ii](?![\w/-]|\.\w)|(?:[Mm]y|[Mm]e|[Mm]ine|[Mm]yself)(?![\w/-]|\.\w))"
)
_PHRASE_STARTS = {phrase[:2] for phrase in PHRASES}
_LONGEST_PHRASE = max(map(len, PHRASES))
_BEFORE_IS = ("it", "that", "there", "he", "she", "what", "who", "here")
_INFLECTED = re.compile(r"([a-z]{3,}[a-df-z])ed")
_LOST_E = re.compile(
    r"(?:[^aeiou](?:at|ur|ut|in|id|od|ir|ap|ot|um|ar)|[aeiou][sz]|[cvu]|[bdgpt]l|[dr]g)$"
)
_AMERICAN = re.compile(r"(?<=[a-z]{3})iz(?=e$|ation$)")
_PLURAL = re.compile(r"[a-z-]*[aeiouy][a-z-]*(?<![siu])s")


def speaks_of_self(text: str) -> bool:
    """Whether the text uses the first person singular."""
    return _SELF.search(text) is not None


def read_words(sentence: str, speaker: str) -> list[Word]:
    """The sentence's words. "I" and "my" become the speaker's name."""
    written = _join_phrases(_tokens(sentence))
    tokens = [token.lower() for token in written]
    name = _TOKEN.findall(speaker.lower())
    words: list[Word] = []
    at, named = 0, False
    while at < len(tokens):
        token = tokens[at]
        if token in ("about", "around") and _measures(tokens, written, at + 1):
            token = written[at] = "approximately"
        if quantity := read_quantity(tokens, written, at):
            dimension = quantity.dimension
            if token in ("a", "an") and any(word.dimension for word in words[-2:]):
                dimension = "period"  # "twice a week", "$5 a month"
            key = f"{dimension} {quantity.value}"
            if dimension == "period" and words and words[-1].dimension == "count":
                key += f" {words.pop().key}"
            words.append(Word("#", key, dimension))
            at = quantity.end
            continue
        is_numeral = (
            token == "i" and bool(words) and words[-1].is_name and written[at - 1].istitle()
        )
        if token in FIRST_PERSON and written[at] not in ("ME", "MY") and not is_numeral:
            # "I walk my dog" names the speaker once, as "Alice walks their dog" does.
            words += [Word("their", "their")] if named and token == "my" else _speaker(speaker)
            words += [Word("'s", "'s")] * (token == "my" and not named)
            named = True
        elif name and tokens[at : at + len(name)] == name and _may_be_name(written, at):
            words += _speaker(speaker)
            at += len(name) - 1
        else:
            words.append(_word(written[at], at == 0))
        at += 1
    return words


def families_of(word: Word) -> frozenset[str]:
    """The families of rival values that the word belongs to."""
    found = FAMILIES.get(word.text) or FAMILIES.get(word.key)
    if not found and word.text != "only":
        found = FAMILIES.get(word.text.removesuffix("ly"))
    found = found or frozenset()
    return found if word.is_name else found - TOOLS


def parts_of(word: Word) -> list[Word]:
    """The words of a compound, so that "rate-limited" is "rate limited"."""
    parts = word.text.split("-")
    if len(parts) == 1 or parts[0] == "non" or word.text in FAMILIES or word.text in SYNONYMS:
        return [word]
    if not all(part.isalpha() and part not in FUNCTION_WORDS for part in parts):
        return [word]
    kept = [part for part in parts if part not in ("based", "side")] or parts
    return [_word(part, False)._replace(is_name=word.is_name) for part in kept]


def lemma(word: str) -> str:
    """The dictionary form of a lower-case word."""
    if word in VERBS:
        return word
    if word in IRREGULAR:
        return IRREGULAR[word]
    for ending in ("s", "es", "ed", "ing"):
        if word.endswith(ending):
            stem = word.removesuffix(ending)
            undoubled = stem[:-1] if stem[-1:] == stem[-2:-1] else stem
            for form in (stem, stem + "e", undoubled, stem.removesuffix("i") + "y"):
                if form in VERBS and (ending != "s" or form == stem):
                    return form
    if word not in SYNONYMS and (inflected := _INFLECTED.fullmatch(word)):
        return _guess_verb(inflected[1])
    if len(word) < 4 or word in SYNONYMS or not _PLURAL.fullmatch(word):
        return word
    if word.endswith("ies") and word not in ("movies", "cookies"):
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("sses", "xes", "ches", "shes")) else word[:-1]


def _may_be_name(written: list[str], at: int) -> bool:
    """A speaker may be called "user", and is not meant by "the user"."""
    return at == 0 or written[at].istitle() or written[at - 1] in (",", "and", "but")


def _measures(tokens: list[str], written: list[str], at: int) -> bool:
    return at < len(tokens) and read_quantity(tokens, written, at) is not None


def _guess_verb(stem: str) -> str:
    """The verb that is left of an unlisted "-ed" word."""
    if stem.endswith("i"):
        return stem[:-1] + "y"
    if stem[-1] == stem[-2] and stem[-1] not in "lsfz":
        return stem[:-1]
    return stem + "e" if _LOST_E.search(stem) else stem


def _speaker(speaker: str) -> list[Word]:
    keys = [_word(token, False).key for token in _TOKEN.findall(speaker)] or ["<speaker>"]
    return [Word("<speaker>", key, is_name=True, is_speaker=True) for key in keys]


@lru_cache(maxsize=16384)
def _word(written: str, is_first: bool) -> Word:
    text = written.lower()
    if written in ("US", "IT", "OR", "IN", "A") and not is_first:
        return Word(written, text, is_name=True)
    if _IDENTIFIER.search(written) and len(written) > 1:
        key = written if "/" in text or "_" in text else SYNONYMS.get(text, text)
        return Word(text, key, is_name=True)
    is_name = written[0].isupper() and (not is_first or written[1:2].isupper())
    is_name |= text not in ALSO_WORDS and not TOOLS.isdisjoint(FAMILIES.get(text, ()))
    if written[-1] == "s" and written[:-1].isupper() and len(written) > 2:
        base = text[:-1]  # "APIs"
    else:
        base = text if text in PREPOSITIONS and text != "using" else lemma(text)
    key = SYNONYMS.get(text) or SYNONYMS.get(base) or _AMERICAN.sub("is", base)
    return Word(text, key, is_name=is_name)


def _tokens(sentence: str) -> list[str]:
    tokens: list[str] = []
    plain = _EMPHASIS.sub("", sentence).replace("’", "'").replace("−", "-").rstrip(".!。 ")
    plain = _NUMBER_SIGN.sub("", _PLURAL_OWNER.sub("s's", plain))
    for token in _TOKEN.findall(plain):
        lower = token.lower()
        if lower in CONTRACTIONS:
            tokens += CONTRACTIONS[lower]
        elif token.isalpha():
            tokens.append(token)
        elif lower.endswith("n't") and lower != "needn't":
            tokens += token[:-3], "not"
        elif (parts := token.rpartition("'"))[0] and parts[2] in (*CLITICS, "s"):
            is_verb = parts[0].lower() in _BEFORE_IS
            tokens += parts[0], CLITICS.get(parts[2], "is" if is_verb else "'s")
        else:
            tokens += unglue(token)
    return tokens


def _join_phrases(tokens: list[str]) -> list[str]:
    lower = tuple(token.lower() for token in tokens)
    joined: list[str] = []
    at = 0
    while at < len(tokens):
        read, length = [tokens[at]], 1
        if lower[at : at + 2] in _PHRASE_STARTS:
            for size in range(_LONGEST_PHRASE, 1, -1):
                if (phrase := lower[at : at + size]) in PHRASES:
                    read, length = PHRASES[phrase], len(phrase)
                    break
        joined += read
        at += length
    return joined
