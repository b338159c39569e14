"""Find the one place in which two claims differ."""

from dataclasses import dataclass
from itertools import product

from runlore.language.statements.claims import (
    MANNER,
    OBJECT,
    SUBJECT,
    TOOL,
    TOPIC,
    VERB,
    Claim,
    Phrase,
)
from runlore.language.statements.families import FAMILIES
from runlore.language.statements.grammar import (
    LIGHT_VERBS,
    ONE_AGENT,
    STRICT_ROLES,
    are_kindred,
)
from runlore.language.statements.words import Word, families_of

DAYS = frozenset(("date", "weekday"))
TIMES = DAYS | {"clock", "period"}
_MONEY = ("usd", "eur", "gbp")
# Verbs that only attach an amount to their subject.
_MEASURING = LIGHT_VERBS | {"have", "last", "take", "schedule", "plan", "hold", "due", "cost"}
_LONGEST_VALUE = 4
_INTERCHANGEABLE = {TOOL, "with", OBJECT, MANNER, "in", "on", "at", "as", "by"}


@dataclass(frozen=True, slots=True)
class Value:
    """The part of a claim that the other claim does not share."""

    claim: Claim
    phrase: Phrase
    words: list[Word]

    @property
    def role(self) -> str:
        return self.phrase.role

    @property
    def dimensions(self) -> frozenset[str]:
        """Its kinds of quantity; empty unless it is made of quantities alone."""
        found = frozenset(
            _dimension(w) for w in self.words if w.key not in ("max", "approximately")
        )
        return frozenset() if "" in found else found

    @property
    def families(self) -> frozenset[str]:
        return frozenset().union(*map(families_of, self.words))

    @property
    def is_name(self) -> bool:
        return any(word.is_name for word in self.words)

    @property
    def head(self) -> str:
        """The shared noun that the value only modifies: "quotes" in "single quotes"."""
        last = self.phrase.words[-1]
        return "" if last in self.words else last.key


@dataclass(frozen=True, slots=True)
class Difference:
    old: Value
    new: Value
    # Whether all else matches, so that it is surely one attribute.
    is_exact: bool


def find_difference(old: Claim, new: Claim) -> Difference | None:
    if not _verbs_agree(old, new):
        return None
    if _serve_other_ends(old, new):
        return None
    verbs = {old.verb, new.verb}
    before = _unshared(old, old.keys - new.keys - verbs - old.implied)
    after = _unshared(new, new.keys - old.keys - verbs - new.implied)
    if len(before) + len(after) > (5 if new.reassigns else 3):
        return None
    for first, second in product(before, after):
        if _is_value(first) and _is_value(second) and _same_slot(first, second):
            extras = [value for value in before + after if value not in (first, second)]
            if any(_narrows(extra, new) for extra in extras):
                return None
            is_exact = _same_frame(first, second) and all(_is_aside(e, new) for e in extras)
            return Difference(first, second, is_exact)
    return None


def is_appointment(claim: Claim) -> bool:
    """Whether the claim says only when something is. "Open at 9 on Mondays" says more."""
    if claim.reassigns or claim.verb in ("schedule", "plan", "due", "hold", "happen"):
        return True
    return claim.verb == "be" and all(
        phrase.in_subject or all(map(_dimension, phrase.words)) for phrase in claim.phrases
    )


def is_relocation(claim: Claim) -> bool:
    """Someone moved, as opposed to moving something."""
    has_object = any(phrase.role == OBJECT for phrase in claim.phrases)
    return claim.reassigns and claim.verb == "move" and not has_object


def _dimension(word: Word) -> str:
    if "weekday" in FAMILIES.get(word.key, ()):
        return "weekday"
    return "money" if word.dimension in _MONEY else word.dimension


def _verbs_agree(old: Claim, new: Claim) -> bool:
    if are_kindred(old.verb, new.verb) or old.reassigns or new.reassigns:
        return True
    return any(a.verb in _MEASURING or a.verb in b.keys for a, b in ((old, new), (new, old)))


def _serve_other_ends(old: Claim, new: Claim) -> bool:
    """Tools that are used "as its cache" and "as its database" do not compete."""
    ends = [[p.keys for p in claim.phrases if p.role == "as"] for claim in (old, new)]
    return old.verb == new.verb == "use" and all(ends) and ends[0] != ends[1]


def _unshared(claim: Claim, keys: frozenset[str]) -> list[Value]:
    values: list[Value] = []
    for phrase in claim.phrases:
        if phrase.role != VERB and (words := [w for w in phrase.words if w.key in keys]):
            value = Value(claim, phrase, words)
            if values and _continues(values[-1], value):
                values[-1].words.extend(words)
            else:
                values.append(value)
    return values


def _continues(value: Value, following: Value) -> bool:
    """A day and its hour are one value, and so is a name of several phrases."""
    if value.phrase.in_subject or following.phrase.in_subject:
        return False
    if value.dimensions & TIMES and following.dimensions & TIMES:
        return is_appointment(value.claim) and following.role != "since"
    is_name = value.claim.verb == "be" and following.is_name
    return following.role == "of" and (is_name or (value.role == "as" and value.claim.passive))


def _is_value(value: Value) -> bool:
    """A short name or term, and no stretch of prose or markup."""
    plain = [word.text for word in value.words if not (word.is_name or word.dimension)]
    return len(plain) <= _LONGEST_VALUE and all(w[-1].isalnum() or w in ",." for w in plain)


def _same_slot(old: Value, new: Value) -> bool:
    roles = {old.role, new.role}
    if TOPIC in roles:
        return False
    if old.phrase.in_subject or new.phrase.in_subject:
        if roles == {SUBJECT} and old.claim.verb == new.claim.verb:
            return old.claim.verb in ONE_AGENT and any(map(_has_definite_object, (old, new)))
        if roles == {OBJECT} and old.claim.verb == new.claim.verb == "require":
            return bool(old.dimensions and new.dimensions)  # "Two approvals are required"
        is_threshold = len(roles) == 1 and roles <= {"over", "under", "if"}
        return is_threshold and bool(old.dimensions - {"number"}) and bool(new.dimensions)
    if new.claim.reassigns:
        return new.role == "to" and (old.role == "to" or not old.claim.reassigns)
    if old.claim.reassigns:
        return old.role == "to"
    if len(roles) == 1:
        return True
    if old.dimensions and new.dimensions:
        return not roles & STRICT_ROLES or old.claim.verb != new.claim.verb
    return roles <= _INTERCHANGEABLE and bool(old.families & new.families)


def _has_definite_object(agent: Value) -> bool:
    """Two people can own cats, but one owns "the cat", and one team owns billing."""
    claim = agent.claim
    if agent.head == "team" and all(phrase.article != "a" for phrase in claim.phrases):
        return True
    return any(
        phrase.role == OBJECT and (phrase.article == "the" or claim.passive)
        for phrase in claim.phrases
    )


def _same_frame(old: Value, new: Value) -> bool:
    """Whether the shared words keep their parts, and no verb had to be guessed."""
    first, second = old.claim, new.claim
    if first.reassigns or second.reassigns:
        return True
    if not are_kindred(first.verb, second.verb):
        spare = {first.verb, second.verb} - _MEASURING - (first.keys & second.keys)
        return spare <= first.implied | second.implied or second.changed
    return (
        first.subject - first.implied == second.subject - second.implied
        or old.phrase.in_subject
        or first.passive != second.passive
        or first.verb == "use"
        or not (first.subject and second.subject)
    )


def _narrows(extra: Value, new: Claim) -> bool:
    """Whether words that only one claim has make it a claim about something else."""
    if extra.role == TOPIC or _is_aside(extra, new):
        return False
    if extra.phrase.in_subject or extra.role in ("for", OBJECT, "of", "during", "until"):
        return True
    return not new.changed and extra.role != "with" and extra.dimensions != {"period"}


def _is_aside(extra: Value, new: Claim) -> bool:
    """Whether words that only one claim has leave the attribute as it is."""
    if extra.phrase.in_subject:
        return False
    if extra.role == "as" and not extra.is_name:
        return True
    if extra.claim is new and is_relocation(new) and extra.role in ("for", "with", "after"):
        return not (new.subject and extra.dimensions) and _is_about_person(new)
    is_date = extra.claim is new and extra.dimensions == {"date"} and extra.role != "until"
    return new.changed and (is_date or extra.dimensions == {"period"})


def _is_about_person(claim: Claim) -> bool:
    return claim.phrases[0].in_subject and claim.phrases[0].words[0].is_name
