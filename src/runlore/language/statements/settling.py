"""Bring a freshly parsed claim to one form, whatever its voice and its way of saying no."""

from runlore.language.lexicon import RELATIONS
from runlore.language.statements.claims import OBJECT, SUBJECT, TOOL, Claim, Mood, Phrase
from runlore.language.statements.families import (
    ADJECTIVES,
    ATTRIBUTES,
    CLASSIFIERS,
    MEANS,
    MEASURES,
    QUALITIES,
    ROLES,
    SEVERAL,
    SINGLING,
)
from runlore.language.statements.grammar import CARRIERS, CHANGES, ENDINGS, VERBS
from runlore.language.statements.wording import DENIALS
from runlore.language.statements.words import Word, families_of

# Without a past tense, these order an action and announce no change.
_ACTIONS = ("push", "transfer", "convert", "move", "promote", "migrate", "drop", "cut", "port")
_ARRANGING = ("sort", "partition", "shard", "group", "order", "rank", "identify")
_REDOING = {"rewrite": "write", "rebuild": "build", "become": "be", "turn": "be"}


def settle(claim: Claim) -> None:
    _settle_keeping(claim)
    _settle_place(claim)
    _settle_voice(claim)
    _settle_holder(claim)
    _settle_having(claim)
    _settle_change(claim)
    _settle_team(claim)
    _settle_switch(claim)
    _settle_closing(claim)
    _settle_polarity(claim)


def implied_keys(claim: Claim) -> frozenset[str]:
    """The keys that the claim's other words make needless."""
    words = [word for phrase in claim.phrases for word in phrase.words]
    kinds = {family for word in words if word.is_name for family in families_of(word)}
    measures = {noun for word in words for noun in MEASURES.get(word.dimension, ())}
    implied = set()
    for phrase in claim.phrases:
        head = phrase.keys[-1]
        if len(phrase.words) > 1:
            is_named = phrase.words[-2].is_name or phrase.role == TOOL
            is_classified = head in CLASSIFIERS and is_named and not phrase.in_subject
            implied |= {head} if is_classified or head in measures else set()
            implied |= {"version"} & measures & set(phrase.keys)
        if head in kinds and phrase.role in ("as", "for", SUBJECT, TOOL):
            is_whole_subject = phrase.role == SUBJECT and len(phrase.words) == 1
            implied |= set() if is_whole_subject else {head}
        is_carried = (claim.verb, phrase.role) in CARRIERS and not phrase.in_subject
        if is_carried and (not claim.is_personal or claim.verb == "work"):
            implied.add(claim.verb)
    return frozenset(implied)


def _recast(claim: Claim, roles: dict[str, str]) -> None:
    for phrase in claim.phrases:
        phrase.role = roles.get(phrase.role, phrase.role)


def _settle_keeping(claim: Claim) -> None:
    """Read "keep functions small" as "functions must be small"."""
    if claim.verb != "store" or claim.passive or [p.role for p in claim.phrases] != [OBJECT]:
        return
    *kept, quality = claim.phrases[0].words
    if kept and (quality.text in ADJECTIVES or families_of(quality) & QUALITIES):
        claim.verb, claim.mood = "be", Mood.MUST
        claim.phrases = [Phrase(SUBJECT, kept, in_subject=True), Phrase(OBJECT, [quality])]


def _settle_place(claim: Claim) -> None:
    """Read "secrets go in Vault" as "secrets are stored in Vault"."""
    roles = [phrase.role for phrase in claim.phrases]
    if claim.verb not in ("go", "belong") or roles[:1] != [SUBJECT] or "in" not in roles:
        return
    if not (claim.is_personal or claim.past or "to" in roles):
        claim.verb, claim.passive = "store", True


def _settle_voice(claim: Claim) -> None:
    if claim.verb == "call" and len(claim.phrases) == 1 and claim.phrases[0].words[0].is_speaker:
        claim.phrases[0].role = "as"  # "Call me Alex"
    is_naming = claim.verb in ("call", "name") and _has(claim, OBJECT)
    if claim.passive and not is_naming:
        _recast(claim, {SUBJECT: OBJECT} | ({"by": SUBJECT} if _names_agent(claim) else {}))
    elif claim.passive:
        claim.verb, claim.passive = "be", False
        claim.phrases.insert(1, Phrase(SUBJECT, [Word("name", "name")], in_subject=True))
    if claim.verb in ("choose", "adopt") and not (claim.is_personal and claim.past):
        claim.verb, claim.past = "use", False
    if claim.verb == "prefer":
        _recast(claim, {"to": "over", "instead-of": "over"} if _has(claim, OBJECT) else {})
    elif claim.verb == "use":
        _recast(claim, {OBJECT: TOOL, "to": "for"})
        for phrase in claim.phrases:
            phrase.in_subject &= phrase.role != TOOL
    elif claim.verb == "be" and _is_inverted(claim.phrases):
        _recast(claim, {SUBJECT: OBJECT, OBJECT: SUBJECT})
        for phrase in claim.phrases:
            phrase.in_subject = not phrase.in_subject
        # A sentence's first capital tells nothing, but what is "the team lead" is a name.
        claim.phrases[0].words[0] = claim.phrases[0].words[0]._replace(is_name=True)
        claim.phrases.sort(key=lambda phrase: not phrase.in_subject)


def _settle_team(claim: Claim) -> None:
    """What "the team" uses is what "we" use."""
    if claim.verb in ("use", "switch") and len(claim.phrases) > 1:
        first = claim.phrases[0]
        if (first.role, first.article, first.keys) == (SUBJECT, "the", ["team"]):
            del claim.phrases[0]


def _settle_holder(claim: Claim) -> None:
    """Read "the owner of X is Ana" and "the X belongs to Ana" as "Ana owns X"."""
    if claim.verb == "belong" and [p.role for p in claim.phrases] == [SUBJECT, "to"]:
        thing = claim.phrases[0]
        if thing.article == "the" and thing.keys[-1] not in SEVERAL | RELATIONS | {"user"}:
            claim.verb, claim.passive = "own", True
            _recast(claim, {SUBJECT: OBJECT, "to": SUBJECT})
    if claim.verb == "be" and [p.role for p in claim.phrases] == [SUBJECT, "of", OBJECT]:
        title, held, holder = claim.phrases
        if title.keys in (["own"], ["lead"]) and holder.words[-1].is_name:
            claim.verb = title.keys[0]
            claim.phrases = [
                Phrase(SUBJECT, holder.words, in_subject=True),
                Phrase(OBJECT, held.words, article="the"),
            ]


def _names_agent(claim: Claim) -> bool:
    """Not so in "sorted by date" or "paid by cheque"."""
    means = (families_of(p.words[-1]) & MEANS for p in claim.phrases if p.role == "by")
    return claim.verb not in _ARRANGING and not any(means)


def _has(claim: Claim, role: str) -> bool:
    return any(phrase.role == role for phrase in claim.phrases)


def _is_inverted(phrases: list[Phrase]) -> bool:
    """Whether the holder comes first, as in "Dana is the team lead"."""
    if len(phrases) < 2 or phrases[0].article or phrases[1].in_subject:
        return False
    complement = phrases[1]
    is_owned = complement.words[0].is_speaker
    if complement.role != OBJECT or not (complement.article == "the" or is_owned):
        return False
    head = complement.keys[-1]
    is_singled = not SINGLING.isdisjoint(complement.keys[:-1])
    if head in ATTRIBUTES or head in ROLES or is_singled or complement.words[-1].is_name:
        return True
    is_one = head not in SEVERAL and not complement.words[-1].text.endswith("s")
    return is_one and all(word.is_name for word in phrases[0].words[1:]) and not is_owned


def _settle_having(claim: Claim) -> None:
    """Read "X has a limit of 5" and "X has a 5 MB limit" as "X's limit is ..."."""
    if claim.verb != "have" or len(claim.phrases) < 2 or claim.phrases[1].role != OBJECT:
        return
    had, following = claim.phrases[1], claim.phrases[2:3]
    if had.keys[-1] == "allergic" and len(had.words) > 1:
        claim.verb, claim.passive, had.role = had.words.pop().key, True, "to"
        _recast(claim, {SUBJECT: OBJECT})
        return
    if had.keys[-1] == "support" and had.keys[:-1] not in ([], ["no"]):
        claim.verb = had.words.pop().key
        return
    if had.article != "a" or claim.is_personal:
        return
    if following and following[0].role == "of" and following[0].words[0].dimension:
        following[0].role = OBJECT
    elif had.words[0].dimension not in ("", "number") and len(had.words) > 1:
        claim.phrases.insert(2, Phrase(OBJECT, [had.words.pop(0)]))
    else:
        return
    claim.verb, had.role, had.in_subject = "be", SUBJECT, True


def _settle_change(claim: Claim) -> None:
    if claim.verb == "replace" and not claim.negated and (claim.past or claim.passive):
        agent = {} if _has(claim, "with") else {SUBJECT: "to"}
        _recast(claim, {OBJECT: "from", "with": "to"} | agent)
        claim.verb = "switch"
        for phrase in claim.phrases:
            phrase.in_subject &= phrase.role not in ("from", "to")
    if _has(claim, "in-favour-of") and claim.verb in ENDINGS and not claim.negated:
        _recast(claim, {OBJECT: "from", "in-favour-of": "to"})
        claim.verb = "switch"
    if claim.verb == "rename" and claim.past and len(claim.phrases) > 1:
        claim.phrases[0].words.append(Word("name", "name"))
        if claim.passive and claim.phrases[1].role == OBJECT:
            claim.phrases[1].role = "to"
    is_redone = claim.verb in ("rebuild", "set") and claim.past and not _has(claim, "at")
    is_older = claim.verb == "turn" and claim.past and _gives_number(claim)
    if claim.verb in ("rewrite", "become") or is_redone or is_older:
        claim.verb = _REDOING.get(claim.verb, claim.verb)
        claim.changed, claim.past = True, False
    if claim.verb in ("delay", "postpone", "extend", "push"):
        _recast(claim, {"until": "to"})
    is_event = claim.past or claim.changed or claim.verb not in _ACTIONS
    is_event |= claim.verb == "move" and _has(claim, SUBJECT) and not _has(claim, OBJECT)
    is_event &= not claim.negated and claim.mood is Mood.PLAIN
    if claim.verb in CHANGES and is_event and _has(claim, "to"):
        claim.changed = claim.reassigns = True
        claim.past = False
        dates = [phrase for phrase in claim.phrases if _is_time(phrase)]
        claim.when = tuple(key for phrase in dates for key in phrase.keys)
        claim.phrases = [phrase for phrase in claim.phrases if phrase not in dates]
        _recast(claim, {"from": "instead-of"})
        _drop_owner(claim)
    if gone := [phrase for phrase in claim.phrases if phrase.role == "instead-of"]:
        claim.replaced = frozenset(key for phrase in gone for key in phrase.keys)
        claim.phrases = [phrase for phrase in claim.phrases if phrase not in gone]


def _gives_number(claim: Claim) -> bool:
    objects = (phrase for phrase in claim.phrases if phrase.role == OBJECT)
    return any(phrase.words[-1].dimension == "number" for phrase in objects)


def _drop_owner(claim: Claim) -> None:
    """Make "I changed my gym" a claim about my gym, and not about me."""
    if claim.is_personal and len(claim.phrases) > 2 and claim.phrases[1].role == OBJECT:
        owner, owned = claim.phrases[:2]
        owner.words += owned.words
        del claim.phrases[1]


def _is_time(phrase: Phrase) -> bool:
    if phrase.in_subject or phrase.role not in ("on", "in", "of", "at", "before", OBJECT):
        return False
    last = phrase.words[-1]
    is_year = last.dimension == "number" and len(last.key) == len("number 2000")
    is_year &= len(phrase.words) == 1 and phrase.role != OBJECT
    return last.dimension == "date" or is_year or phrase.keys in (["week"], ["weekend"])


def _settle_switch(claim: Claim) -> None:
    """Read "X is off" and "turn X off" as "disable X"."""
    if claim.verb not in ("be", "turn", "switch", "leave"):
        return
    for phrase in claim.phrases:
        state = next((word for word in phrase.words if word.text in ("on", "off")), None)
        if state and phrase.role == OBJECT and not phrase.in_subject:
            phrase.words.remove(state)
            if claim.verb == "be":
                _recast(claim, {SUBJECT: OBJECT})
            claim.verb = "enable" if state.text == "on" else "disable"
    claim.phrases = [phrase for phrase in claim.phrases if phrase.words]


def _settle_closing(claim: Claim) -> None:
    """Read "is closed" as "is not open", unless it says when or how the closing is done."""
    is_state = all(phrase.in_subject or phrase.role in ("on", "in") for phrase in claim.phrases)
    if claim.verb == "close" and claim.passive and is_state and not claim.past:
        _recast(claim, {OBJECT: SUBJECT})
        claim.verb, claim.passive, claim.negated = "be", False, not claim.negated
        claim.phrases.insert(1, Phrase(OBJECT, [Word("open", "open")]))


def _settle_polarity(claim: Claim) -> None:
    if claim.verb in ("enable", "disable") and claim.past:
        claim.changed, claim.past = True, False
    if claim.verb in DENIALS and not claim.negated:
        claim.verb, claim.negated = DENIALS[claim.verb], True
    elif claim.verb == "forbid":
        claim.verb, claim.negated = "allow", not claim.negated
        _recast(claim, {"from": "in"})
    elif claim.passive and not claim.past and claim.verb[:2] == "un" and claim.verb[2:] in VERBS:
        claim.verb, claim.negated = claim.verb[2:], not claim.negated
    if claim.verb == "allow" and (claim.passive or not _has(claim, SUBJECT)):
        claim.verb, claim.mood = "do", Mood.MAY
    for phrase in claim.phrases:
        if phrase.role in (OBJECT, TOOL) and phrase.keys[0] == "no" and len(phrase.words) > 1:
            claim.negated = not claim.negated
            del phrase.words[0]
    if claim.negated and claim.mood is Mood.MAY:
        claim.mood = Mood.MUST
