"""Whether two claims give different values to an attribute that holds only one."""

from dataclasses import dataclass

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
from runlore.language.statements.families import ATTRIBUTES, FAMILY, PLACES, SINGLING
from runlore.language.statements.grammar import (
    CONDITIONS,
    LIGHT_VERBS,
    MANY_VALUED,
    ONCE,
    ONE_AGENT,
    SINGLE_VALUED,
    STRICT_ROLES,
)
from runlore.language.statements.verdict import Relation, Verdict
from runlore.language.statements.words import Word

SURE, UNSURE = Relation.SUPERSEDES, Relation.CONFLICT
_TIMES = ("date", "clock", "period", "weekday")
_MONEY = ("usd", "eur", "gbp")
_OFFERS = ("support", "accept", "offer", "include", "sell", "like", "available", "provide", "add")
# Verbs that only attach an amount to their subject.
_MEASURING = LIGHT_VERBS | {"have", "last", "take", "schedule", "plan", "hold", "due", "cost"}


@dataclass(frozen=True, slots=True)
class Value:
    """The part of a claim that the other claim does not share."""

    claim: Claim
    phrase: Phrase
    words: list[Word]

    @property
    def dimensions(self) -> frozenset[str]:
        """Its kinds of quantity; empty unless it is made of quantities alone."""
        found = frozenset(_dimension(word) for word in self.words)
        return frozenset() if "" in found else found

    @property
    def families(self) -> set[str]:
        return {FAMILY[key] for word in self.words if (key := _family_key(word)) in FAMILY}

    @property
    def is_name(self) -> bool:
        return any(word.is_name for word in self.words)


def changed_value(old: Claim, new: Claim) -> Verdict | None:
    if Mood.NEED_NOT in (old.mood, new.mood) or old.when:
        return None
    found = _values(old, new)
    if not found:
        return None
    before, after, is_exact = found
    if before.dimensions and after.dimensions:
        relation, reason = _by_quantity(before, after), "different quantities"
    else:
        relation, reason = _by_attribute(before, after), "different values"
    if not relation or not _tenses_allow(before, after):
        return None
    long_ago = bool(new.when) and not any(key.startswith("date") for key in new.when)
    is_history = old.past and not new.changed and old.verb not in ("born", "die")
    if not is_exact or long_ago or is_history or _is_list(before):
        relation = UNSURE
    return Verdict(relation, reason)


def _dimension(word: Word) -> str:
    if FAMILY.get(word.key) == "weekday":
        return "weekday"
    return "money" if word.dimension in _MONEY else word.dimension


def _family_key(word: Word) -> str:
    return word.text if word.text in FAMILY else word.key


def _is_list(value: Value) -> bool:
    return any(word.text in ("and", "or") for word in value.words) and not value.is_name


def _values(old: Claim, new: Claim) -> tuple[Value, Value, bool] | None:
    """Each claim's value, if they differ in that alone, and whether the rest matches exactly."""
    if not _verbs_agree(old, new):
        return None
    verbs = {old.verb, new.verb}
    before = _unshared(old, old.keys - new.keys - verbs)
    after = _unshared(new, new.keys - old.keys - verbs)
    if not before or not after or len(before) + len(after) > 3:
        return None
    for first in before:
        for second in after:
            if _same_slot(first, second):
                extras = [value for value in before + after if value not in (first, second)]
                if not extras:
                    return first, second, _same_frame(first, second)
                if not extras[0].phrase.in_subject and extras[0].phrase.role != "for":
                    return first, second, _is_aside(extras[0], new)
                if extras[0].phrase.role == TOPIC:
                    return first, second, False
    return None


def _verbs_agree(old: Claim, new: Claim) -> bool:
    if old.verb == new.verb or old.reassigns or new.reassigns:
        return True
    first, second = (claim.verb in _MEASURING for claim in (old, new))
    return (first or old.verb in new.keys) or (second or new.verb in old.keys)


def _unshared(claim: Claim, keys: frozenset[str]) -> list[Value]:
    values: list[Value] = []
    for phrase in claim.phrases:
        if phrase.role != VERB and (words := [w for w in phrase.words if w.key in keys]):
            last = values[-1] if values and not values[-1].phrase.in_subject else None
            # A day and its hour are one value, and so is a name of several phrases.
            is_time = all(_dimension(word) in _TIMES for word in words)
            if last and (
                (is_time and last.dimensions.intersection(_TIMES) and _is_appointment(claim))
                or (phrase.role == "of" and not last.dimensions and claim.verb == "be")
            ):
                last.words.extend(words)
            else:
                values.append(Value(claim, phrase, words))
    return values


def _is_appointment(claim: Claim) -> bool:
    """Whether the claim says only when something is. "Open at 9 on Mondays" says more."""
    if claim.reassigns or claim.verb in ("schedule", "plan", "due", "hold", "happen"):
        return True
    return claim.verb == "be" and all(
        phrase.in_subject or all(_dimension(word) for word in phrase.words)
        for phrase in claim.phrases
    )


def _same_slot(old: Value, new: Value) -> bool:
    roles = {old.phrase.role, new.phrase.role}
    if old.phrase.in_subject or new.phrase.in_subject:
        if roles == {SUBJECT} and old.claim.verb == new.claim.verb:
            return old.claim.verb in ONE_AGENT and _has_definite_object(old.claim)
        is_threshold = len(roles) == 1 and roles <= {"over", "under", "if"}
        return is_threshold and bool(old.dimensions - {"number"}) and bool(new.dimensions)
    if len(roles) == 1:
        return True
    if old.claim.reassigns or new.claim.reassigns:
        return (new if new.claim.reassigns else old).phrase.role == "to"
    if old.dimensions and new.dimensions:
        return not roles & STRICT_ROLES or old.claim.verb != new.claim.verb
    return roles <= {TOOL, "with", OBJECT, "in", "on"} and bool(old.families & new.families)


def _has_definite_object(claim: Claim) -> bool:
    return any(
        phrase.role == OBJECT and (phrase.article == "the" or claim.passive)
        for phrase in claim.phrases
    )


def _same_frame(old: Value, new: Value) -> bool:
    """Whether the shared words keep their parts, and no verb had to be guessed."""
    first, second = old.claim, new.claim
    if first.reassigns or second.reassigns:
        return True
    if first.verb != second.verb:
        spare = ({first.verb, second.verb} - _MEASURING) - (first.keys & second.keys)
        return not spare or second.changed
    return (
        first.subject == second.subject
        or SUBJECT in (old.phrase.role, new.phrase.role)
        or (first.passive != second.passive or first.verb == "use")
    )


def _is_aside(extra: Value, new: Claim) -> bool:
    """Whether words that only one claim has leave the attribute as it is."""
    if extra.phrase.role == "as":
        return True
    is_date = extra.claim is new and extra.dimensions == {"date"}
    return new.changed and (is_date or extra.dimensions == {"period"})


def _tenses_allow(old: Value, new: Value) -> bool:
    first, second = old.claim, new.claim
    if not (first.past or second.past):
        return True
    if second.changed and first.verb == second.verb:
        return True
    if first.past != second.past:
        return False
    return (
        first.verb in ONCE
        and (first.passive or first.verb == "die")
        or (first.passive and old.phrase.role == SUBJECT and old.is_name)
    )


def _by_quantity(old: Value, new: Value) -> Relation | None:
    claim, phrase = old.claim, old.phrase
    kinds = old.dimensions & new.dimensions
    days = {"date", "weekday"}
    if not kinds and not (new.claim.changed and old.dimensions | new.dimensions == days):
        return None
    if claim.verb in _OFFERS and not new.claim.changed and not _counts(old):
        return None
    if kinds == {"date"} and _is_within(old.words[0].key, new.words[0].key):
        return None
    if phrase.in_subject or phrase.role in CONDITIONS:
        return UNSURE
    if kinds <= days and not _is_appointment(claim) and not new.claim.changed:
        if (claim.verb, phrase.role) not in SINGLE_VALUED and "only" not in claim.keys:
            return None
        others = (w for p in claim.phrases if p is not phrase for w in p.words if w.dimension)
        return None if any(others) else SURE
    if kinds == {"number"} and not _counts(old) and phrase.role in ("for", "of", "in", "to"):
        is_setting = (claim.verb, phrase.role) in SINGLE_VALUED or len(phrase.words) == 1
        return SURE if is_setting or claim.reassigns or new.claim.changed else None
    if kinds == {"clock"} and claim.verb in ("have", "take", "eat") and not new.claim.changed:
        return None
    return SURE


def _counts(value: Value) -> bool:
    """ "Two approvals" counts and "at most 5 MB" bounds; "port 80" only names."""
    words = value.phrase.words
    if words[0].key in ("max", "min"):
        return True
    return words[0] in value.words and len(words) > 1


def _is_within(first: str, second: str) -> bool:
    """ "March" and "3 March 2025" can be one date."""
    shorter, longer = sorted((key.removeprefix("date ") for key in (first, second)), key=len)
    return longer.startswith(shorter) or longer.partition("y")[2].startswith(shorter)


def _by_attribute(old: Value, new: Value) -> Relation | None:
    claim, role = old.claim, old.phrase.role
    changed = new.claim.changed
    rivals = bool(old.families & new.families)
    if role == SUBJECT and claim.verb in ONE_AGENT:
        return SURE
    if not rivals and _are_unlike(old, new):
        return None
    exclusive = "only" in claim.keys and "only" in new.claim.keys
    if _holds_many(old) and not exclusive:
        return SURE if rivals and claim.verb == "require" else None
    if claim.mood is Mood.MAY and not exclusive:
        return None
    if claim.verb != new.claim.verb or claim.reassigns:
        return _across_verbs(old, new, rivals=rivals)
    # A known value and an unknown one may be of different kinds, as a cloud and a region are.
    alike = rivals or changed or old.families == new.families
    if (claim.verb, role) in SINGLE_VALUED:
        return SURE if alike and (changed or rivals or old.is_name == new.is_name) else UNSURE
    if role == TOOL:
        return _by_purpose(old, new, rivals=rivals)
    if claim.verb == "be" and role == OBJECT and _names_attribute(claim):
        is_quality = not (old.is_name or rivals) and _is_adjective(old) | _is_adjective(new)
        return None if is_quality or old.is_name > new.is_name and not changed else SURE
    if role in ("for", "from", "about") and not changed:
        return None
    if rivals:
        is_place = bool(old.families & PLACES)
        return SURE if changed or not is_place and _is_choice(old) else UNSURE
    if old.is_name and new.is_name and (claim.verb == "be" or claim.passive or changed):
        is_definite = claim.verb == "be" and claim.phrases[0].article == "the" and role != "of"
        return SURE if changed or is_definite else UNSURE
    return UNSURE if _follows_attribute(old) or exclusive or changed and role != OBJECT else None


def _are_unlike(old: Value, new: Value) -> bool:
    """Values of different kinds answer different questions."""
    if bool(old.dimensions) != bool(new.dimensions):
        return True
    if _follows_attribute(old) or old.phrase.role == "of" or _names_attribute(old.claim):
        return False
    if (old.families | new.families) & PLACES:
        return not new.claim.reassigns
    has_purpose = any(phrase.role == "as" for phrase in old.claim.phrases)
    return bool(old.families and new.families) and not has_purpose


def _holds_many(value: Value) -> bool:
    claim = value.claim
    if claim.verb == "be":
        return any(not p.in_subject and p.keys[-1] in MANY_VALUED for p in claim.phrases[:2])
    is_single = (claim.verb, value.phrase.role) in SINGLE_VALUED
    return claim.verb in MANY_VALUED and not is_single


def _across_verbs(old: Value, new: Value, *, rivals: bool) -> Relation | None:
    claim = old.claim
    if not (claim.reassigns or new.claim.reassigns):
        same_words = {claim.verb, new.claim.verb} - LIGHT_VERBS <= claim.keys & new.claim.keys
        if rivals:
            return SURE if same_words or new.claim.changed else UNSURE
        return SURE if same_words and _names_attribute(claim) and old.is_name else None
    if rivals:
        return SURE
    change, state = (new, old) if new.claim.reassigns else (old, new)
    verb, role = state.claim.verb, state.phrase.role
    if any(word.is_speaker for p in change.claim.phrases for word in p.words) or verb == "live":
        moves = change.claim.verb in ("move", "relocate") and verb in ("live", "move", "base")
        if moves and old.is_name and new.is_name:
            return UNSURE if (old.families ^ new.families) & PLACES else SURE
        return SURE if _names_attribute(state.claim) else None
    if verb == "be" and _names_attribute(state.claim) or state.claim.reassigns:
        return SURE
    if (verb, role) in SINGLE_VALUED or role in (TOOL, "with") or verb == "be" and role != OBJECT:
        is_person = verb in ("work", "marry", "born", "report", "drive")
        return None if is_person else SURE if old.is_name == new.is_name else UNSURE
    return None


def _by_purpose(old: Value, new: Value, *, rivals: bool) -> Relation | None:
    """Two tools compete when they are used for the same thing."""
    roles = {phrase.role for phrase in old.claim.phrases}
    if "as" in roles or (rivals and len(roles) > 1):
        return SURE
    if "for" in roles:
        return SURE if new.claim.changed or (old.is_name and new.is_name) else UNSURE
    shares_head = len(old.words) < len(old.phrase.words) and old.phrase.keys[-1] in ATTRIBUTES
    if rivals or shares_head:
        return SURE if new.claim.changed else UNSURE
    return UNSURE if new.claim.changed else None


def _names_attribute(claim: Claim) -> bool:
    head = claim.phrases[0] if claim.phrases[0].in_subject else claim.phrases[-1]
    keys = [key for p in claim.phrases if p.role == SUBJECT for key in p.keys] or head.keys
    return keys[-1] in ATTRIBUTES or not SINGLING.isdisjoint(keys)


def _follows_attribute(value: Value) -> bool:
    """The value comes after its attribute's name, as in "the role of editor"."""
    phrases = value.claim.phrases
    before = phrases[phrases.index(value.phrase) - 1]
    return value.phrase.role == "of" and before.article == "the" and before.keys[-1] in ATTRIBUTES


def _is_adjective(value: Value) -> bool:
    """A quality such as "protected" or "reliable", of which a thing has many."""
    endings = ("ed", "able", "ible", "ful", "ous", "ive", "ant", "ent", "ing", "less")
    return not value.is_name and value.words[-1].text.endswith(endings)


def _is_choice(value: Value) -> bool:
    claim = value.claim
    is_rule = claim.mood is Mood.MUST or claim.passive or not claim.subject
    return is_rule or claim.verb in ("be", "prefer", "return", "work", "run", "pay", "do")
