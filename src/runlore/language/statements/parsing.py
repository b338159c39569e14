"""Parse a clause into a claim, so that active, passive and imperative wordings come out alike."""

from runlore.language.statements.claims import (
    OBJECT,
    SUBJECT,
    TOOL,
    TOPIC,
    VERB,
    Claim,
    Mood,
    Phrase,
)
from runlore.language.statements.clauses import Clause
from runlore.language.statements.families import ATTRIBUTES, FAMILY, SINGLING
from runlore.language.statements.grammar import (
    ADDITIONS,
    ARTICLES,
    AUXILIARIES,
    CHANGE_MARKS,
    CHANGES,
    COPULAS,
    HEDGES,
    INTENTIONS,
    LIGHT_VERBS,
    NEGATIONS,
    OBLIGATIONS,
    PREPOSITIONS,
    SAME_ROLE,
    STOPS,
)
from runlore.language.statements.verbs import find_verb, is_participle, is_verb
from runlore.language.statements.wording import DENIALS, FILLERS
from runlore.language.statements.words import Word

_SILENT = FILLERS | {",", "a", "an", "the"}
_MOODS = dict.fromkeys(OBLIGATIONS, Mood.MUST) | {
    "can": Mood.MAY,
    "may": Mood.MAY,
    "needn't": Mood.NEED_NOT,
}
_PREDICATE_WORDS = {*DENIALS, *DENIALS.values(), "forbid", "due", "allergic"}


def parse(clause: Clause, *, is_question: bool) -> Claim:
    claim = Claim(changed=clause.corrects, reason=_keys(clause.reason))
    words = _take_marks(claim, clause.words)
    start = find_verb(words)
    if start is None:
        claim.phrases = _phrases(words, SUBJECT, in_subject=True)
    else:
        subject = [word for word in words[:start] if word.text not in NEGATIONS]
        claim.negated = (start - len(subject)) % 2 == 1
        verb, rest = _read_verb_group(claim, words[start:])
        claim.phrases = _phrases(subject, SUBJECT, in_subject=True) + _phrases(rest, OBJECT)
        claim.verb = verb
        _settle_voice(claim)
        _settle_change(claim)
        _settle_polarity(claim)
        if claim.verb not in LIGHT_VERBS and not claim.reassigns:
            claim.phrases.append(Phrase(VERB, [Word(claim.verb, claim.verb)]))
    if is_question or _is_unsure(words):
        claim.mood = Mood.UNSURE
        claim.reason += ("?",) * is_question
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
    """ "My new address" replaces the address; "new users" are only some users."""
    return 0 < len(before) <= 2 and before[-1].text in ("'s", "our", "the")


def _is_unsure(words: list[Word]) -> bool:
    for word, following in zip(words, words[1:], strict=False):
        if word.text in HEDGES and not word.is_name:
            return True
        if following.text == "to" and (word.key in INTENTIONS or word.text in INTENTIONS):
            return word.text not in ("planned", "plan") or words[0].text != "the"
        if word.is_speaker and following.text in ("will", "may", "should"):
            return True
    return False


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
        elif word.key == "start" and following.endswith("ing"):
            claim.changed, verb = True, "use"
        elif _is_main_verb(word, after=verb):
            claim.passive = verb == "be" and not text.endswith("ing")
            claim.past |= verb != "be" and is_participle(word) and text not in ("set", "run")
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
        is_value = word.key in FAMILY and word.key != "marry"
        return not is_value and (is_participle(word) or continuous or word.key in _PREDICATE_WORDS)
    return is_participle(word) if after == "have" else True


def _phrases(words: list[Word], role: str, *, in_subject: bool = False) -> list[Phrase]:
    phrases = [Phrase(role, in_subject=in_subject)]
    for i, word in enumerate(words):
        phrase = phrases[-1]
        if word.text in PREPOSITIONS and i + 1 < len(words):
            if not _is_inside_name(words, i):
                phrases.append(Phrase(SAME_ROLE.get(word.text, word.text), in_subject=in_subject))
        elif word.text in ARTICLES or word.text in ("our", "'s", "their", "its"):
            phrase.article = phrase.article or ("a" if word.text in ("a", "an") else "the")
        elif word.dimension == "period" and phrase.words:
            phrases.append(Phrase("at", [word], in_subject))
        elif word.text not in _SILENT and (word.text not in COPULAS or word.is_name):
            phrase.words.append(word)
    return [phrase for phrase in phrases if phrase.words]


def _is_inside_name(words: list[Word], at: int) -> bool:
    """The "of" in "Bank of the West"."""
    if words[at].text != "of" or not at or not words[at - 1].is_name:
        return False
    return any(word.is_name for word in words[at + 1 : at + 3])


def _recast(claim: Claim, roles: dict[str, str]) -> None:
    for phrase in claim.phrases:
        phrase.role = roles.get(phrase.role, phrase.role)


def _settle_voice(claim: Claim) -> None:
    if claim.passive and claim.verb not in ("call", "name"):
        _recast(claim, {SUBJECT: OBJECT, "by": SUBJECT})
    elif claim.passive:
        claim.verb, claim.passive = "be", False
        claim.phrases.insert(1, Phrase(SUBJECT, [Word("name", "name")], in_subject=True))
    if claim.verb == "choose":
        claim.verb, claim.past = "use", False
    if claim.verb == "use":
        _recast(claim, {OBJECT: TOOL, "to": "for"})
        for phrase in claim.phrases:
            phrase.in_subject &= phrase.role != TOOL
    elif claim.verb == "be" and _is_inverted(claim.phrases):
        _recast(claim, {SUBJECT: OBJECT, OBJECT: SUBJECT})
        for phrase in claim.phrases:
            phrase.in_subject = not phrase.in_subject


def _is_inverted(phrases: list[Phrase]) -> bool:
    """ "Dana is the team lead" says who the team lead is."""
    if len(phrases) < 2 or phrases[0].article or phrases[1].in_subject:
        return False
    complement = phrases[1]
    if complement.role != OBJECT or complement.article != "the":
        return False
    is_attribute = complement.keys[-1] in ATTRIBUTES or not SINGLING.isdisjoint(complement.keys)
    return is_attribute or complement.words[-1].is_name


def _settle_change(claim: Claim) -> None:
    roles = {phrase.role for phrase in claim.phrases}
    if claim.verb == "replace" and not claim.negated:
        agent = {} if "with" in roles else {SUBJECT: "to"}
        _recast(claim, {OBJECT: "from", "with": "to"} | agent)
        claim.verb, roles = "switch", {phrase.role for phrase in claim.phrases}
    if claim.verb in ("rewrite", "become"):
        claim.verb = "write" if claim.verb == "rewrite" else "be"
        claim.changed, claim.past = True, False
    is_order = not claim.past and claim.verb in ("push", "transfer", "convert", "move", "promote")
    if claim.verb in CHANGES and roles & {"to", "from"} and not claim.negated and not is_order:
        claim.changed = claim.reassigns = True
        claim.past = False
        dates = [p for p in claim.phrases if p.role not in ("to", "from") and _is_time(p)]
        claim.when = tuple(key for phrase in dates for key in phrase.keys)
        claim.phrases = [phrase for phrase in claim.phrases if phrase not in dates]
        _recast(claim, {"from": "instead-of"})
    if gone := [phrase for phrase in claim.phrases if phrase.role == "instead-of"]:
        claim.replaced = frozenset(key for phrase in gone for key in phrase.keys)
        claim.phrases = [phrase for phrase in claim.phrases if phrase not in gone]


def _is_time(phrase: Phrase) -> bool:
    if phrase.in_subject or phrase.role not in ("on", "in", "of", "at", "before"):
        return False
    last = phrase.words[-1]
    is_year = last.dimension == "number" and len(last.key) == len("number 2000")
    return last.dimension == "date" or is_year or phrase.keys in (["week"], ["weekend"])


def _settle_polarity(claim: Claim) -> None:
    last = claim.phrases[-1] if claim.phrases else Phrase(OBJECT)
    if claim.verb == "be" and last.role == OBJECT and last.keys[:1] in (["on"], ["off"]):
        claim.verb = "enable" if last.words.pop(0).key == "on" else "disable"
        claim.phrases = [phrase for phrase in claim.phrases if phrase.words]
        _recast(claim, {SUBJECT: OBJECT})
    if claim.verb in DENIALS and not claim.negated:
        claim.verb, claim.negated = DENIALS[claim.verb], True
    elif claim.verb == "forbid":
        claim.verb, claim.negated = "allow", not claim.negated
    if claim.verb == "allow" and claim.passive:
        claim.verb, claim.mood = "do", Mood.MAY
    for phrase in claim.phrases:
        if phrase.role == OBJECT and phrase.keys[0] == "no" and len(phrase.words) > 1:
            claim.negated = not claim.negated
            del phrase.words[0]
    if claim.negated and claim.mood is Mood.MAY:
        claim.mood = Mood.MUST


def _add_frame(claim: Claim, clause: Clause) -> None:
    if clause.condition:
        opener, *rest = clause.condition
        words = [word for word in rest if word.text not in _SILENT and word.text not in COPULAS]
        if words:
            claim.phrases.append(Phrase(SAME_ROLE.get(opener.text, opener.text), words, True))
    said = {key for phrase in claim.phrases for key in phrase.keys}
    if topic := [w for w in clause.topic if w.text not in _SILENT and w.key not in said]:
        claim.phrases.append(Phrase(TOPIC, topic, in_subject=True))
    claim.keys = frozenset(said).union(word.key for word in topic)
    claim.subject = frozenset(k for p in claim.phrases if p.in_subject for k in p.keys)
