"""Turn a speaker's "I" and "my" into their name, with verbs that agree."""

import re

from runlore.language.lexicon import (
    AUXILIARIES,
    CONJUNCTIONS,
    FUNCTION_WORDS,
    RELATIONS,
    UNCHANGING,
    VERBS,
    is_adverb,
    is_english,
    is_past,
    is_verb,
    word_set,
)

# Code, quotations, URLs and compounds such as my-service or I/O are single, untouched tokens.
_TOKEN = re.compile(
    r'(`[^`]{1,300}`|"[^"]{1,300}"|“[^“”]{1,300}”|\w++(?>(?:[\'’./:@=-]{1,3}\w++)*))'
)
_MENTION = re.compile(r"\b(?:i|me|my|mine|myself|we|us|our|ours|ourselves)\b", re.I)
_IRREGULAR = {
    "am": "is",
    "have": "has",
    "haven't": "hasn't",
    "do": "does",
    "don't": "doesn't",
    "dont": "doesn't",
    "wanna": "wants to",
    "gotta": "has to",
}
_CONTRACTED = {"m": "is", "ve": "has", "ll": "will", "d": "would"}
_CONTRACTED_PLURAL = {"re": "are", "ve": "have", "ll": "will", "d": "would"}
_PARTICIPLES = word_set("been gone done seen taken given written known had got gotten better")
_HABIT = re.compile(r"\b(?:always|usually|often|never|every|each|daily|regularly|a lot)\b", re.I)
_NUMBERED = word_set("phase part type class level stage tier war chapter volume appendix option")
_OBJECT_START = word_set("""
    a an the my our to in at on with for about it them up out no two three every each from some
""")


def in_third_person(sentence: str, speaker: str, *, plural: bool = False) -> str:
    """The sentence about `speaker`. With `plural`, "we" is the speaker and others."""
    if not _MENTION.search(sentence) or not is_english(sentence):
        return sentence
    parts = _TOKEN.split(sentence)
    words = [token.lower().replace("’", "'") for token in parts[1::2]]
    tokens, gaps = parts[1::2], parts[0::2]
    habitual = bool(_HABIT.search(sentence))
    # "Their" is clear only while the speaker is the last person named.
    in_focus = group_named = False
    has_rival = not {"they", "them", "their", "they're"}.isdisjoint(words)
    for i, word in enumerate(words):
        pronoun, _, clitic = word.partition("'")
        if pronoun == "i" and _is_pronoun(words, tokens, gaps, i):
            tokens[i] = f"{speaker} {_expand(clitic, _CONTRACTED, words[i + 1 : i + 3])}".strip()
            if not _is_joint_subject(words, tokens, i):
                _agree(words, tokens, gaps, i, habitual=habitual)
            in_focus = True
        elif tokens[i].isupper() and len(word) > 1:
            continue
        elif word == "my" or (plural and word == "our"):
            tokens[i] = "their" if in_focus and not has_rival else f"{speaker}'s"
        elif word == "me":
            tokens[i], in_focus = speaker, True
        elif word == "myself":
            tokens[i] = "themself" if _MENTION.search(" ".join(words[:i])) else speaker
        elif word == "mine" and words[i - 1] in ("of", "is", "are", "was", "were", "like"):
            tokens[i] = f"{speaker}'s"
        elif plural and pronoun in ("we", "us"):
            group = f"{speaker} and others"
            if group_named:
                group = "they" if pronoun == "we" else "them"
            verb = _expand(clitic, _CONTRACTED_PLURAL, words[i + 1 : i + 3])
            tokens[i], group_named, in_focus = f"{group} {verb}".strip(), True, True
        elif plural and word == "ourselves":
            tokens[i] = "themselves"
        elif (i and tokens[i][0].isupper()) or word.removesuffix("s") in RELATIONS:
            in_focus = False
    parts[1::2] = tokens
    return "".join(parts)


def _is_pronoun(words: list[str], tokens: list[str], gaps: list[str], i: int) -> bool:
    """False for the numeral in "Phase I" and the variable in "for i in items"."""
    if "'" in words[i]:
        return True
    if i + 1 == len(words) or gaps[i + 1] != " ":
        return i > 0 and words[i - 1] == "and"
    following = words[i + 1]
    if following in ("is", "has", "in", "of") or (i and tokens[i - 1].lower() in _NUMBERED):
        return is_verb(following) and not following.endswith("s") and tokens[i - 1].islower()
    return tokens[i] == "I" or is_verb(following) or is_adverb(following)


def _is_joint_subject(words: list[str], tokens: list[str], i: int) -> bool:
    """True for "Sam and I live" and "my wife and I live", whose verb stays plural."""
    if i < 2 or words[i - 1] != "and" or "'" in words[i]:
        return False
    if words[i + 1 : i + 2] in (["are"], ["were"], ["both"]):
        return True
    for word in reversed(words[max(0, i - 6) : i - 1]):
        if word in CONJUNCTIONS:
            break
        if is_verb(word) or "'" in word:
            return False
    return tokens[i - 2][0].isupper() or "my" in words[max(0, i - 5) : i]


def _expand(clitic: str, forms: dict[str, str], following: list[str]) -> str:
    verb = next((word for word in following if not is_adverb(word)), "")
    if clitic == "d" and (verb in _PARTICIPLES or is_past(verb)):
        return "had"
    return forms.get(clitic, "")


def _agree(words: list[str], tokens: list[str], gaps: list[str], i: int, *, habitual: bool) -> None:
    """Inflect the verb after "I", and those that "and" or "but" tie to it."""
    verb = i
    simple = False
    if "'" not in words[i]:
        verb = _skip_adverbs(words, i + 1)
        if verb == len(words):
            return
        word = words[verb]
        is_finished = is_past(word) or word == "agreed" or (word in UNCHANGING and not habitual)
        simple = word.isalpha() and word not in AUXILIARIES and not is_finished
        if simple or word in _IRREGULAR:
            tokens[verb] = _singular(word)
        simple = simple or word in ("am", "have")
    simple = simple or words[i] == "i'm"
    in_infinitive = False
    for j in range(verb + 1, min(verb + 25, len(words) - 1)):
        word = words[j]
        if word.partition("'")[0] in ("i", "we", "they", "you", "that", "which", "who"):
            return
        if word in ("to", "me", "can", "will") and (words[j + 1] in VERBS or words[j + 1] == "be"):
            in_infinitive = True
        in_infinitive = in_infinitive or (word == "to" and words[i] == "i'm")
        if word in ("and", "but", "or") or "," in gaps[j + 1]:
            k = _skip_adverbs(words, j + 1)
            if k + 1 >= len(words) or not tokens[k].islower():
                continue
            is_tied = simple and (word == "but" or not in_infinitive)
            if words[k] in ("am", "don't", "haven't") or (is_tied and _acts(words, k, j)):
                tokens[k] = _singular(words[k])


def _acts(words: list[str], k: int, joint: int) -> bool:
    """Whether a word after "and" is a verb ("and work at") rather than a noun ("and work")."""
    word, following = words[k], words[k + 1]
    if words[joint - 2] == "the" and following not in FUNCTION_WORDS and word in ("love", "need"):
        return False
    if word in ("have", "want", "need", "prefer", "love", "hate", "enjoy", "like", "speak", "eat"):
        return word != "like" or words[joint] in ("and", "but")
    if word not in VERBS or word in UNCHANGING or following in AUXILIARIES:
        return False
    return (
        k > joint + 1
        or words[joint] == "but"
        or following in _OBJECT_START
        or word in ("use", "drink", "teach", "own")
    )


def _skip_adverbs(words: list[str], i: int) -> int:
    limit = min(len(words), i + 5)
    while i < limit:
        if words[i : i + 2] in (["no", "longer"], ["kind", "of"], ["sort", "of"]):
            i += 2
        elif is_adverb(words[i]) or words[i] in ("then", "so", "sure", "myself", "most"):
            i += 1
        else:
            break
    return i


def _singular(verb: str) -> str:
    if verb in _IRREGULAR:
        return _IRREGULAR[verb]
    if verb.endswith(("s", "sh", "ch", "x", "z", "o")):
        return verb + "es"
    if verb.endswith("y") and verb[-2:-1] not in "aeou":
        return verb[:-1] + "ies"
    return verb + "s"
