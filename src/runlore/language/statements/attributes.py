"""Whether two names or terms in one place exclude each other.

They do if the place holds one value ("lives in"), or if the values are known rivals (tabs and
spaces). One of these signs marks a conflict. Hiding takes two, or an announced change.
"""

from itertools import product

from runlore.language.statements.claims import MANNER, OBJECT, SUBJECT, TOOL, VERB, Claim, Mood
from runlore.language.statements.families import (
    ADJECTIVES,
    ATTRIBUTES,
    PLACES,
    QUALITIES,
    ROLES,
    SCOPES,
    SEVERAL,
    SINGLING,
    STORES,
    TOOLS,
)
from runlore.language.statements.grammar import (
    LIGHT_VERBS,
    MANY_VALUED,
    ONE_AGENT,
    PERSONAL,
    SINGLE_VALUED,
    are_kindred,
)
from runlore.language.statements.slots import Value, is_relocation
from runlore.language.statements.verdict import SURE, UNSURE, Relation

_CHOOSING = ("be", "use", "prefer", "want", "require", "return", "follow")
_QUALITY_ENDINGS = ("ed", "able", "ible", "ful", "ous", "ive", "ant", "ent", "ing", "less")


def by_attribute(old: Value, new: Value) -> Relation | None:
    claim = old.claim
    if old.role == SUBJECT and claim.verb in ONE_AGENT:
        return _by_agent(old, new)
    if _is_free_or_priced(old, new) or _is_free_or_priced(new, old):
        return UNSURE
    rivals = _are_rivals(old, new)
    is_announced = new.claim.changed and claim.verb == new.claim.verb and old.role == new.role
    if not rivals and _are_unlike(old, new):
        are_tools = all(value.families & TOOLS for value in (old, new))
        is_single = (claim.verb, old.role) in SINGLE_VALUED
        return UNSURE if is_announced and are_tools and is_single else None
    if "only" in claim.keys and "only" in new.claim.keys and old.role != "for":
        return SURE if rivals else UNSURE
    if Mood.MAY in (claim.mood, new.claim.mood):
        return None
    if _holds_many(old, rivals=rivals):
        # "Now supports X" adds one more; "is now exported as X" replaces.
        return UNSURE if is_announced and rivals and old.role == "as" else None
    if claim.reassigns or new.claim.reassigns:
        return _by_reassignment(old, new, rivals=rivals)
    if not are_kindred(claim.verb, new.claim.verb):
        return _across_verbs(old, new, rivals=rivals)
    if (claim.verb, old.role) in SINGLE_VALUED:
        return _in_single_place(old, new, rivals=rivals)
    if old.role == TOOL:
        return _by_purpose(old, new, rivals=rivals)
    if claim.verb == "be" and old.role == OBJECT:
        return _by_predicate(old, new, rivals=rivals)
    return _by_rivalry(old, new) if rivals else _by_names(old, new)


def _is_free_or_priced(free: Value, priced: Value) -> bool:
    is_alike = [p.role for p in free.claim.phrases[2:]] == [
        p.role for p in priced.claim.phrases[2:] if p.role != VERB
    ]
    return free.phrase.keys == ["free"] and "money" in priced.dimensions and is_alike


def _are_rivals(old: Value, new: Value) -> bool:
    if old.families & new.families:
        return True
    for pair in product(old.words, new.words):
        plain, prefixed = sorted((word.text for word in pair), key=len)
        prefix = prefixed.removesuffix(plain)
        if prefix in ("un", "non", "non-") or (prefix in ("in", "im", "ir") and len(plain) > 5):
            return True
    return False


def _are_unlike(old: Value, new: Value) -> bool:
    """Values of different kinds answer different questions."""
    if bool(old.dimensions) != bool(new.dimensions):
        return True
    if _follows_attribute(old) or old.role == "of" or _names(old.claim, ATTRIBUTES):
        return False
    if (old.families | new.families) & PLACES:
        is_abroad = old.families & PLACES and new.families & PLACES and old.claim.verb != "live"
        return not (is_abroad or new.claim.reassigns or old.claim.verb == "be")
    if old.families & STORES and new.families & STORES and old.role == "in":
        return False
    has_purpose = any(phrase.role == "as" for phrase in old.claim.phrases)
    return bool(old.families and new.families) and not (has_purpose or old.role == "as")


def _holds_many(value: Value, *, rivals: bool) -> bool:
    claim = value.claim
    if (claim.verb, value.role) == ("work", "with"):
        return True
    if claim.verb == "be":
        subject, *rest = claim.phrases
        is_several = subject.keys[-1] in SEVERAL and SINGLING.isdisjoint(subject.keys)
        return (is_several and not rivals) or any(
            not phrase.in_subject and phrase.keys[-1] in MANY_VALUED for phrase in rest[:1]
        )
    is_choice = claim.verb in ("want", "require") or value.role == MANNER
    is_choice |= claim.verb in ("talk", "communicate") and value.role == "with"
    if rivals and is_choice and not value.families & (SCOPES - {"tongue"}):
        return False
    return claim.verb in MANY_VALUED and (claim.verb, value.role) not in SINGLE_VALUED


def _by_agent(old: Value, new: Value) -> Relation | None:
    verb = old.claim.verb
    if new.claim.changed or verb in ("own", "lead", "manage", "head", "chair"):
        return SURE
    if old.claim.passive and _are_rivals(old, new):
        return SURE
    return UNSURE if old.claim.passive or verb in ("maintain", "found", "handle") else None


def _by_reassignment(old: Value, new: Value, *, rivals: bool) -> Relation | None:
    """One claim says "moved to" or the like, which fits whatever attribute the other names."""
    change, state = (new, old) if new.claim.reassigns else (old, new)
    verb, role = state.claim.verb, state.role
    is_home = verb in ("live", "base") or is_relocation(state.claim)
    if is_home and old.is_name and new.is_name and is_relocation(change.claim):
        if change.families - PLACES or not change.words[-1].is_name:
            return None  # "I moved to Linux"
        return UNSURE if (old.families ^ new.families) & PLACES else SURE
    if not state.claim.reassigns and role in ("for", "from", "about", "of"):
        return SURE if (verb, role) in SINGLE_VALUED else None
    if rivals:
        return SURE if state.claim.keys & change.claim.keys or role == TOOL else UNSURE
    if not _may_change(change, state):
        return None
    if verb == "be" and role == OBJECT:
        is_term = old.is_name == new.is_name and not (_is_quality(old) or _is_quality(new))
        return SURE if is_term and _names(state.claim, ATTRIBUTES | ROLES) else None
    if verb in PERSONAL or change.claim.is_personal or not old.claim.keys & new.claim.keys:
        return None
    if state.claim.reassigns or (verb, role) in SINGLE_VALUED or verb == "be":
        return SURE if old.is_name == new.is_name else UNSURE
    if role in (TOOL, "with") and old.is_name == new.is_name:
        has_purpose = any(phrase.role in ("for", "as") for phrase in state.claim.phrases)
        return SURE if has_purpose or role == "with" else UNSURE
    return None


def _may_change(change: Value, state: Value) -> bool:
    """Converting a thing does not move it, and moving it changes neither its make nor its owner."""
    how, verb = change.claim.verb, state.claim.verb
    if how in ("convert", "port"):
        return verb in ("write", "implement", "build", "format", "use", "be") or state.role == "as"
    if verb == "assign":
        return how in ("reassign", "transfer")
    if "port" in state.phrase.keys:
        return False
    is_make = verb == "be" and state.role == OBJECT and bool(state.families & TOOLS)
    return not (how == "move" and is_make and not change.families & TOOLS)


def _across_verbs(old: Value, new: Value, *, rivals: bool) -> Relation | None:
    first, second = old.claim, new.claim
    spare = {first.verb, second.verb} - LIGHT_VERBS - (first.keys & second.keys)
    if not spare <= first.implied | second.implied:
        return UNSURE if rivals and second.changed else None
    if rivals and (old.families & new.families) - SCOPES:
        return SURE if second.changed or not spare else UNSURE
    is_role = _names(first, ATTRIBUTES | ROLES) or _names(second, ATTRIBUTES | ROLES)
    if is_role and old.is_name and new.is_name and not spare:
        return SURE
    return UNSURE if rivals and not first.is_personal else None


def _in_single_place(old: Value, new: Value, *, rivals: bool) -> Relation | None:
    # Software runs on several platforms, and in several countries.
    if rivals and old.claim.verb == "run" and old.families & (SCOPES - {"language"}):
        return UNSURE if new.claim.changed else None
    if new.claim.changed or rivals:
        return SURE
    if old.role in ("as", "to") and old.claim.verb in ("store", "format", "set", "work", "assign"):
        return SURE
    if old.is_name != new.is_name:
        if old.role in ("as", "from", "by") or _are_two_stores(old, new):
            return UNSURE
        is_unknown = not (old.families or new.families or old.claim.is_personal)
        return UNSURE if is_unknown and old.claim.verb != "run" else None
    if old.is_name:
        # A known value and an unknown one may be of different kinds, as a cloud and a region are.
        if old.families == new.families:
            return SURE
        return None if "tongue" in old.families | new.families else UNSURE
    if old.head in ATTRIBUTES or old.claim.verb in ("report", "default", "sort"):
        return SURE
    return None if old.claim.is_personal or old.claim.verb == "run" else UNSURE


def _are_two_stores(old: Value, new: Value) -> bool:
    """Memory and Redis are; the database and PostgreSQL may be one."""
    nouns = {word.key for word in old.words + new.words}
    is_one = not nouns.isdisjoint(old.families | new.families)
    return bool(old.families & STORES and new.families & STORES) and not is_one


def _by_purpose(old: Value, new: Value, *, rivals: bool) -> Relation | None:
    """Two tools compete when they are used for the same thing."""
    claim, changed = old.claim, new.claim.changed
    roles = {phrase.role for phrase in claim.phrases}
    if all(any(p.role == "as" for p in value.claim.phrases) for value in (old, new)):
        return SURE
    if rivals:
        if changed or old.head or len(roles - {SUBJECT}) > 1:
            return SURE
        if claim.is_personal or SUBJECT not in roles:
            return None if "language" in old.families else UNSURE
        return SURE
    if "for" in roles or old.head in ATTRIBUTES | ROLES:
        is_choice = old.is_name == new.is_name or SUBJECT in roles
        return SURE if changed else UNSURE if is_choice else None
    return UNSURE if changed else None


def _by_predicate(old: Value, new: Value, *, rivals: bool) -> Relation | None:
    """Both say "X is ..."."""
    claim, changed = old.claim, new.claim.changed
    if rivals:
        is_mixed = len(old.words) > 1 and len(new.words) > 1 and bool(old.families & QUALITIES)
        return UNSURE if is_mixed or ("job" in old.families and not changed) else SURE
    if _is_quality(old) or _is_quality(new):
        return UNSURE if old.head in ("based", *ATTRIBUTES) else None
    if _names(claim, ATTRIBUTES):
        return SURE if old.is_name == new.is_name or changed else UNSURE
    if old.is_name and new.is_name:
        if changed or _names(claim, ROLES):
            return SURE
        # Someone can be Canadian and Catholic; "the author of X" is one person.
        return UNSURE if claim.phrases[0].article else None
    has_name = old.is_name or new.is_name
    is_described = any(value.phrase.article == "a" for value in (old, new))
    is_other = changed or (has_name and not is_described)
    return UNSURE if _names(claim, ROLES) and is_other else None


def _by_rivalry(old: Value, new: Value) -> Relation | None:
    claim, changed = old.claim, new.claim.changed
    if old.head and old.head not in ATTRIBUTES:
        # "Encrypt public buckets" and "encrypt private buckets" are about different things.
        if old.role != OBJECT or claim.verb not in _CHOOSING:
            return UNSURE if changed else None
        return SURE
    if MANNER in (old.role, new.role) or claim.verb in ("be", "prefer"):
        return UNSURE if old.families & PLACES or old.role == "for" else SURE
    if old.role in ("for", "from", "about") or any(p.role == TOOL for p in claim.phrases):
        return None
    if changed:
        return _by_announcement(old)
    if ("side" in old.families and claim.passive) or claim.verb == "want":
        return UNSURE
    if old.families & SCOPES and not old.head and not _follows_attribute(old):
        return None
    is_rule = claim.mood is Mood.MUST or claim.passive or not claim.subject
    is_style = not old.families & (TOOLS | SCOPES)
    if old.role == OBJECT:
        return SURE if claim.verb in _CHOOSING else UNSURE
    return SURE if is_rule and is_style and old.role != "to" else UNSURE


def _by_names(old: Value, new: Value) -> Relation | None:
    claim, changed = old.claim, new.claim.changed
    if _follows_attribute(old) or (old.head in ATTRIBUTES and claim.passive):
        return SURE if changed else UNSURE
    if old.role in ("for", "from", "about") or any(p.role == TOOL for p in claim.phrases):
        return None
    if not (old.is_name and new.is_name):
        is_way = old.role in ("in", "as") and not claim.is_personal
        is_way &= claim.passive or (claim.verb == "be" and claim.mood is Mood.MUST)
        return (
            UNSURE
            if (changed and old.role != OBJECT) or (is_way and old.is_name == new.is_name)
            else None
        )
    if changed:
        return UNSURE if old.role == OBJECT and claim.verb != "prefer" else _by_announcement(old)
    if claim.verb == "be":
        is_seat = claim.phrases[0].article == "the" and old.role in ("in", "at")
        is_alike = old.families == new.families
        return SURE if is_seat and is_alike and _names(claim, ROLES) else UNSURE
    is_means = old.role == "with" and bool(claim.subject) and not claim.is_personal
    return UNSURE if claim.passive or is_means or claim.verb == "prefer" else None


def _by_announcement(old: Value) -> Relation:
    """What "now ships to Spain" may still ship to France, so only a choice is surely replaced."""
    claim = old.claim
    return SURE if claim.verb in _CHOOSING or claim.mood is Mood.MUST else UNSURE


def _names(claim: Claim, nouns: frozenset[str]) -> bool:
    """Whether the claim's subject is one of these nouns, or is singled out: "the default X"."""
    keys = [key for phrase in claim.phrases if phrase.role == SUBJECT for key in phrase.keys]
    return bool(keys) and (keys[-1] in nouns or not SINGLING.isdisjoint(keys))


def _follows_attribute(value: Value) -> bool:
    """The value comes after its attribute's name, as in "the role of editor"."""
    phrases = value.claim.phrases
    before = phrases[phrases.index(value.phrase) - 1]
    is_attribute = before.keys[-1] in ATTRIBUTES or before.keys[-1] in ROLES
    return value.role == "of" and before.article == "the" and is_attribute


def _is_quality(value: Value) -> bool:
    """Such as "protected" or "slow", of which a thing has many."""
    last = value.words[-1]
    if last.is_name:
        return False
    is_listed = last.text in ADJECTIVES or bool(value.families & QUALITIES)
    return is_listed or last.text.endswith(_QUALITY_ENDINGS)
