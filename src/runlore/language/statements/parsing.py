"""Parse a clause into a claim, so that active, passive and imperative wordings come out alike."""

from itertools import pairwise

from runlore.language.lexicon import UNCHANGING
from runlore.language.statements.claims import (
    MANNER,
    OBJECT,
    SUBJECT,
    TOPIC,
    VERB,
    Claim,
    Mood,
    Phrase,
)
from runlore.language.statements.clauses import Clause
from runlore.language.statements.families import FAMILIES, PROTOCOLS
from runlore.language.statements.grammar import (
    ADDITIONS,
    ARTICLES,
    AUXILIARIES,
    CHANGE_MARKS,
    COPULAS,
    DEEDS,
    HEDGES,
    INTENTIONS,
    LIGHT_VERBS,
    NEGATIONS,
    OBLIGATIONS,
    POINTERS,
    PREPOSITIONS,
    SAME_ROLE,
    STOPS,
    VERBS,
)
from runlore.language.statements.settling import implied_keys, settle
from runlore.language.statements.verbs import find_verb, is_participle, is_verb
from runlore.language.statements.wording import DENIALS, FILLERS
from runlore.language.statements.words import Word, families_of, parts_of

_SILENT = FILLERS | {",", "a", "an", "the"}
_MOODS = dict.fromkeys(OBLIGATIONS, Mood.MUST) | {
    "can": Mood.MAY,
    "may": Mood.MAY,
    "needn't": Mood.NEED_NOT,
}
_FREQUENCIES = ("usually", "often", "mostly", "mainly", "regularly")
_POSSESSIVES = ("his", "her", "their", "your")
_ARTICLE_OF = (
    dict.fromkeys(("a", "an"), "a")
    | dict.fromkeys(("the", "our", "'s", "their", "its"), "the")
    | dict.fromkeys(("all", "every", "each", "any"), "all")
)
_PREDICATE_WORDS = {*DENIALS, *DENIALS.values(), "forbid", "due", "allergic", "max"}


def parse(clause: Clause, *, is_question: bool) -> Claim:
    claim = Claim(changed=clause.corrects, is_label=clause.is_label, reason=_keys(clause.reason))
    words = _take_marks(claim, clause.words)
    start = find_verb(words)
    if start is None and len(words) > 2 and words[0].text == "no" and words[1].key in DEEDS:
        start = 1  # "No deploys on Fridays"
    if start is None:
        claim.phrases = _phrases(words, SUBJECT, in_subject=True)
    else:
        while start > 1 and words[start - 1].key in _FREQUENCIES:
            start -= 1
        subject = [word for word in words[:start] if word.text not in NEGATIONS]
        claim.negated = (start - len(subject)) % 2 == 1
        verb, rest = _read_verb_group(claim, words[start:])
        claim.phrases = _phrases(subject, SUBJECT, in_subject=True) + _phrases(rest, OBJECT)
        claim.verb = verb
        claim.past |= _is_unmarked_past(subject, words[start:])
        settle(claim)
        if claim.verb not in LIGHT_VERBS and not claim.reassigns:
            claim.phrases.append(Phrase(VERB, [Word(claim.verb, claim.verb)]))
    if is_question or _is_unsure(words):
        claim.mood = Mood.UNSURE
        claim.reason += ("?",) * is_question
    claim.owners = tuple(word.text for word in words if word.text in _POSSESSIVES)
    _add_frame(claim, clause)
    return claim


def _keys(words: list[Word]) -> tuple[str, ...]:
    return tuple(word.key for word in words if word.text not in _SILENT)


def _take_marks(claim: Claim, words: list[Word]) -> list[Word]:
    kept: list[Word] = []
    for word in words:
        if word.text in CHANGE_MARKS or (
            word.text == "new" and not word.is_name and _is_ours(kept)
        ):
            claim.changed = True
        elif word.text in ADDITIONS and word.text != "too":
            claim.adds = True
        elif word.text == "not" and kept and kept[-1].text in (",", "and"):
            kept[-1] = Word("instead-of", "instead-of")  # "Use X, not Y"
        else:
            kept.append(word)
    if kept and kept[-1].text == "too":
        claim.adds = True
        kept.pop()
    return kept


def _is_ours(before: list[Word]) -> bool:
    """The "new" of "my new address" replaces the address; "new users" are only some users."""
    return 0 < len(before) <= 2 and before[-1].text in ("'s", "our", "the")


def _is_unsure(words: list[Word]) -> bool:
    for word, following in pairwise(words):
        if word.text in HEDGES and not word.is_name:
            return True
        if following.text == "to" and (word.key in INTENTIONS or word.text in INTENTIONS):
            return word.text not in ("planned", "plan") or words[0].text != "the"
        if word.is_speaker and following.text in ("will", "may", "should"):
            return True
    return False


def _is_unmarked_past(subject: list[Word], predicate: list[Word]) -> bool:
    """As in "the ticket cost $80" and "I read 30 pages", but not "I read 30 pages a day"."""
    if not subject or predicate[0].text not in UNCHANGING:
        return False
    if any(word.dimension == "period" for word in predicate):
        return False
    last = subject[-1]
    is_one = len(subject) <= 3 and subject[0].text == "the" and not last.text.endswith("s")
    return is_one or last.is_speaker or (last.text == "we" and predicate[0].text == "set")


def _read_verb_group(claim: Claim, words: list[Word]) -> tuple[str, list[Word]]:
    """The main verb and what follows it. Sets the claim's mood, polarity, tense and voice."""
    verb, at, adverbs = "", 0, []
    for at, word in enumerate(words):
        text = word.text
        following = words[at + 1].text if at + 1 < len(words) else ""
        if text in NEGATIONS:
            claim.negated = not claim.negated
        elif text in ("always", "still", "just", "recently", "currently", "all", "ever", "really"):
            continue
        elif text in ("only", "usually", "often") or (text.endswith("ly") and not is_verb(word)):
            if not following or word.is_name:
                break
            adverbs.append(word)
        elif text in AUXILIARIES and not word.is_name:
            claim.mood = _MOODS.get(text, claim.mood)
            claim.past |= text in ("was", "were", "did", "had")
            claim.unfinished |= text in ("will", "being")
            verb = word.key if word.key in ("be", "have", "do") else verb
        elif text == "used" and following == "to" and not verb:
            claim.past = claim.changed = claim.negated = True
            return _read_verb_group(claim, words[at + 2 :])
        elif word.key in STOPS and (following.endswith("ing") or word.key == "avoid"):
            claim.negated = not claim.negated
            claim.changed |= word.key != "avoid"
            verb = "use"
            if not following.endswith("ing"):
                return verb, words[at + 1 :]
        elif word.key in ("start", "go") and following.endswith("ing"):
            claim.past |= text == "went"
            verb = "use"
        elif word.key == "get" and following and is_participle(words[at + 1]):
            claim.changed |= text == "got" and following in FAMILIES  # "got married"
            claim.past |= text == "got" and not claim.changed
            verb = "be"
        elif _is_main_verb(word, after=verb):
            claim.passive = verb == "be" and not text.endswith("ing")
            claim.unfinished |= verb == "be" and not claim.passive
            claim.past |= claim.passive and any(w.text == "been" for w in words[:at])
            claim.past |= verb != "be" and is_participle(word) and text not in VERBS
            return word.key, adverbs + words[at + 1 :]
        else:
            break
    else:
        at = len(words)
    return verb or "be", adverbs + words[at:]


def _is_main_verb(word: Word, *, after: str) -> bool:
    if word.is_name or word.dimension or word.text in ARTICLES:
        return False
    if after == "be":
        continuous = word.text.endswith("ing") and is_verb(word)
        is_value = word.text in FAMILIES and word.text not in VERBS
        return not is_value and (is_participle(word) or continuous or word.key in _PREDICATE_WORDS)
    return is_participle(word) if after == "have" else True


def _phrases(words: list[Word], role: str, *, in_subject: bool = False) -> list[Phrase]:
    phrases = [Phrase(role, in_subject=in_subject)]
    for i, word in enumerate(words):
        phrase = phrases[-1]
        if _opens_phrase(words, i):
            if not _is_inside_name(words, i):
                phrases.append(Phrase(_role(word, words[i + 1]), in_subject=in_subject))
        elif word.text in ("it", "they") and _follows_order(words, i):
            continue
        elif word.text in POINTERS and word.text in FILLERS and _points_outside(words, i, role):
            phrase.words.append(word)
        elif word.text in _ARTICLE_OF:
            phrase.article = phrase.article or _ARTICLE_OF[word.text]
        elif word.dimension in ("period", "date", "count") and _is_whole(phrase) and not in_subject:
            phrases.append(Phrase("at", [word]))
        elif (
            word.text.endswith("ly")
            and "-" not in word.text
            and families_of(word)
            and not in_subject
        ):
            phrases.insert(-1, Phrase(MANNER, [word]))
        elif word.text not in _SILENT and (word.text not in COPULAS or word.is_name):
            phrase.words += parts_of(word)
    return [phrase for phrase in phrases if phrase.words]


def _role(preposition: Word, following: Word) -> str:
    if preposition.text == "over" and families_of(following) & PROTOCOLS:
        return "with"
    return SAME_ROLE.get(preposition.text, preposition.text)


def _follows_order(words: list[Word], at: int) -> bool:
    """The "it" of "before it is merged", which "before merging" does without."""
    return 0 < at < len(words) - 1 and words[at - 1].text in ("before", "after")


def _is_whole(phrase: Phrase) -> bool:
    return bool(phrase.words) and phrase.keys[-1] not in ("and", "or", "max", "min")


def _opens_phrase(words: list[Word], at: int) -> bool:
    """Whether it is a preposition with an object. The "off" of "off by default" has none."""
    if words[at].text not in PREPOSITIONS or at + 1 == len(words):
        return False
    following = words[at + 1].text
    if words[at].text in ("on", "off") and following == "default":
        return at + 2 < len(words) and words[at + 2].text not in PREPOSITIONS
    is_silent = at + 2 == len(words) and following in _SILENT
    return not is_silent and (following not in PREPOSITIONS or words[at].text in ("to", "of"))


def _points_outside(words: list[Word], at: int, role: str) -> bool:
    """An opening "his" or a closing "that" stands for something that is not named."""
    return (at == 0 and role == SUBJECT) or (at + 1 == len(words) and words[at].text == "that")


def _is_inside_name(words: list[Word], at: int) -> bool:
    """The "of" in "Bank of the West"."""
    if words[at].text != "of" or not at or not words[at - 1].is_name:
        return False
    return any(word.is_name for word in words[at + 1 : at + 3])


def _add_frame(claim: Claim, clause: Clause) -> None:
    if clause.condition:
        opener, *rest = clause.condition
        words = [word for word in rest if word.text not in _SILENT and word.text not in COPULAS]
        if words:
            claim.phrases.append(Phrase(SAME_ROLE.get(opener.text, opener.text), words, True))
    said = {key for phrase in claim.phrases for key in phrase.keys}
    if topic := [w for w in clause.topic if w.text not in _SILENT and w.key not in said]:
        claim.phrases.append(Phrase(TOPIC, topic, in_subject=True))
    claim.topic = frozenset(_keys(clause.topic))
    claim.keys = frozenset(said).union(word.key for word in topic)
    claim.implied = implied_keys(claim)
    claim.subject = frozenset(k for p in claim.phrases if p.in_subject for k in p.keys)
