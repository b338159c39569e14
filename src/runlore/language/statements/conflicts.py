"""Whether a newer claim contradicts an older one, and how surely."""

from runlore.language.statements.amounts import by_amount
from runlore.language.statements.attributes import by_attribute
from runlore.language.statements.claims import OBJECT, SUBJECT, TOOL, TOPIC, VERB, Claim, Mood
from runlore.language.statements.families import FAMILIES, QUALITIES, SEVERAL
from runlore.language.statements.grammar import (
    ENDINGS,
    LIGHT_VERBS,
    MANY_VALUED,
    ONCE,
    OPPOSITE_VERBS,
    PARTIAL,
    POINTERS,
)
from runlore.language.statements.sameness import roles_agree
from runlore.language.statements.slots import TIMES, Difference, find_difference
from runlore.language.statements.verdict import SURE, UNSURE, Verdict

_ORDERINGS = ("over", "than", "before", "after")
# One can be told to do these both before and after, both with and without.
_REPEATABLE = ("test", "check", "take", "clear", "review", "backup", "measure", "wash", "try")


def find_conflict(old: Claim, new: Claim) -> Verdict | None:
    if Mood.UNSURE in (old.mood, new.mood) or not (old.verb and new.verb):
        return None
    if new.unfinished and new.when:
        return None  # A change that is planned for later.
    if old.keys.isdisjoint(new.keys | new.replaced) and not (new.changed or old.verb == "use"):
        return None
    if old.topic and new.topic and old.topic != new.topic:
        return None
    if not (PARTIAL.isdisjoint(old.keys) and PARTIAL.isdisjoint(new.keys)):
        return None
    verdict = _replacement(old, new) or _ending(old, new) or _denial(old, new)
    verdict = verdict or _reversal(old, new)
    if not POINTERS.isdisjoint(old.subject | new.subject):
        # Two texts seldom mean the same thing by "it".
        return verdict and Verdict(UNSURE, verdict.reason)
    verdict = verdict or _changed_value(old, new) or _new_employer(old, new)
    return Verdict(UNSURE, verdict.reason) if verdict and _is_breach(old, new) else verdict


def _verdict(reason: str, *, sure: bool) -> Verdict:
    return Verdict(SURE if sure else UNSURE, reason)


def _is_breach(old: Claim, new: Claim) -> bool:
    """A report that a rule is not kept does not repeal the rule."""
    is_report = new.mood is Mood.PLAIN and bool(new.subject) and not new.changed
    return old.mood is Mood.MUST and is_report


def _replacement(old: Claim, new: Claim) -> Verdict | None:
    """The newer claim names the older one's value as the one given up."""
    given_up = new.replaced - new.keys
    if not given_up or not given_up <= old.keys or old.negated or new.negated or old.past:
        return None
    if old.replaced and old.keys & (new.keys - new.replaced) >= new.keys - {new.verb}:
        return None
    if old.verb in MANY_VALUED and old.verb not in (new.verb, "drink"):
        return None
    old_rest = old.keys - new.replaced - old.implied - {old.verb}
    new_value = {
        key
        for phrase in new.phrases
        if phrase.role in (TOOL, "to") or (phrase.role == OBJECT and not new.reassigns)
        for key in phrase.keys
    }
    new_rest = new.keys - new_value - {new.verb}
    if old_rest <= new.keys:
        is_whole = new_rest <= old.keys
        is_elsewhere = bool(new.subject) and not new.subject <= old.keys
        return None if is_elsewhere else _verdict("replaced value", sure=is_whole)
    holder = next((phrase for phrase in old.phrases if given_up <= set(phrase.keys)), None)
    if not holder or holder.in_subject or not new_rest <= old.keys:
        return None
    if not set(holder.keys) <= new.replaced | old.implied or holder.role in ("for", "from"):
        return None
    is_general = new.reassigns and holder.role == TOOL and not old.subject
    is_named = bool(new_rest) and old.subject <= new.keys
    return _verdict("replaced value", sure=is_general or is_named)


def _ending(old: Claim, new: Claim) -> Verdict | None:
    """The newer claim tells of an event that ends the older one's state: "I sold my car"."""
    states = ENDINGS.get(new.verb, ())
    if old.verb not in states or old.past or old.negated or new.negated:
        return None
    if not (new.past or new.passive) or new.mood is not Mood.PLAIN:
        return None
    told = [p for p in new.phrases if p.role != VERB and p.words[-1].dimension != "date"]
    ended = {key for phrase in told for key in phrase.keys} - {"job", "support"} - new.implied
    stated = old.keys - {old.verb} - old.implied
    if not ended - (set() if new.passive else new.subject) or not ended <= old.keys:
        return None
    if new.verb == "sell" and any(p.role == OBJECT and p.article != "the" for p in told):
        return None
    if (new.verb, old.verb) == ("leave", "be") and "member" not in stated:
        return None
    is_final = new.verb in ("stop", "quit", "drop", "sell", "retire", "cancel")
    is_final |= (new.verb, old.verb) == ("leave", "work")
    return _verdict("ended", sure=is_final and stated <= ended)


def _denial(old: Claim, new: Claim) -> Verdict | None:
    if Mood.NEED_NOT in (old.mood, new.mood):
        waiver, duty = (old, new) if old.mood is Mood.NEED_NOT else (new, old)
        is_duty = duty.mood is Mood.MUST or duty.verb == "require" or not duty.subject
        same = duty.mood is not Mood.NEED_NOT and duty.keys - {"require"} == waiver.keys
        if is_duty and same and old.negated == new.negated and roles_agree(old, new):
            return _verdict("negation", sure=True)
        return None
    if old.negated == new.negated:
        return None
    denied, affirmed = (old, new) if old.negated else (new, old)
    # What did not happen once may happen later, and what happened stays true.
    if old.past and not (old.changed or (new.past and old.keys == new.keys)):
        return None
    if new.past and not new.changed and not old.past:
        return None
    granted = affirmed.keys | denied.implied - {denied.verb}
    if affirmed.mood is Mood.MUST:
        granted |= {"require"}
    if affirmed.verb in LIGHT_VERBS:
        granted |= denied.implied
    if denied.verb == "require" and affirmed.mood is Mood.MAY:
        return None
    if not denied.keys <= granted or not roles_agree(old, new):
        return None
    extra = affirmed.keys - denied.keys - affirmed.implied
    if not extra:
        return _verdict("negation", sure=not old.past or new.changed)
    if (affirmed.verb in extra and denied.verb != "use") or _is_another_thing(affirmed, extra):
        return None
    is_list = not extra.isdisjoint(("and", "or"))
    return _verdict("negation", sure=new.negated and new.changed and not is_list)


def _is_another_thing(claim: Claim, extra: frozenset[str]) -> bool:
    """Whether the extra words change the subject, or a noun: olive oil is no olive."""
    for phrase in claim.phrases:
        keys = phrase.keys
        if phrase.in_subject and phrase.role in (SUBJECT, OBJECT, TOPIC, "of"):
            if not extra.isdisjoint(keys):
                return True
        elif keys[-1] in extra and not extra.issuperset(keys) and not {"and", "or"} & set(keys):
            return not FAMILIES.get(keys[-1], frozenset()) & {"daypart", *QUALITIES}
    return False


def _reversal(old: Claim, new: Claim) -> Verdict | None:
    """Tea over coffee against coffee over tea, "before" against "after", "hide" against "show"."""
    if old.negated or new.negated or old.past or new.past:
        return None
    if frozenset((old.verb, new.verb)) in OPPOSITE_VERBS:
        is_alike = old.keys ^ new.keys == {old.verb, new.verb} and roles_agree(old, new)
        is_free = Mood.MAY in (old.mood, new.mood)
        return _verdict("opposites", sure=new.changed) if is_alike and not is_free else None
    if old.keys != new.keys or Mood.MAY in (old.mood, new.mood):
        return None
    before, after = (
        {phrase.role: phrase.keys for phrase in claim.phrases if phrase.role != VERB}
        for claim in (old, new)
    )
    if old.verb == "prefer" or (old.verb in LIGHT_VERBS and "than" in before):
        for role in _ORDERINGS:
            if role in before and role in after and before[role] != after[role]:
                return _verdict("reversed order", sure=True)
    if not old.subject and old.verb in _REPEATABLE and not new.changed:
        return None
    for first, second in (("before", "after"), ("with", "without"), ("over", "under")):
        for a, b in ((before, after), (after, before)):
            if first in a and first not in b and a[first] == b.get(second):
                return _verdict("opposites", sure=new.changed)
    return None


def _changed_value(old: Claim, new: Claim) -> Verdict | None:
    if Mood.NEED_NOT in (old.mood, new.mood) or new.adds or old.negated != new.negated:
        return None
    difference = find_difference(old, new)
    if not difference or not _tenses_allow(difference):
        return None
    before, after = difference.old, difference.new
    is_amount = bool(before.dimensions and after.dimensions)
    # "Never do X" and "never do Y" agree, but two bounds on one thing do not.
    if old.negated and not (is_amount and (before.role == "over" or old.verb == "exceed")):
        return None
    lists = [any(word.text in ("and", "or") for word in v.words) for v in (before, after)]
    if before.role == TOOL and any(lists) and not new.changed:
        return None
    if _is_one_of_many(old) and not (is_amount and before.dimensions.isdisjoint(TIMES)):
        return None
    relation = by_amount(before, after) if is_amount else by_attribute(before, after)
    if not relation:
        return None
    is_history = old.past and not new.changed and old.verb not in ("born", "die")
    is_list = lists[0] and not (before.is_name and before.role != TOOL)
    is_doubtful = is_history or is_list or old.is_label or _is_long_ago(new)
    is_doubtful |= _may_be_converted(difference) or (not new.changed and _may_be_another(old))
    is_doubtful |= new.unfinished and new.reassigns and new.is_personal
    return _verdict(
        "different quantities" if is_amount else "different values",
        sure=relation is SURE and difference.is_exact and not is_doubtful,
    )


def _new_employer(old: Claim, new: Claim) -> Verdict | None:
    """One joins a club as well as a firm, so this hides nothing."""
    if (old.verb, new.verb) != ("work", "join") or old.past or old.negated or new.negated:
        return None
    firm = next((p for p in old.phrases if p.role == "at" and p.words[-1].is_name), None)
    joined = next((p for p in new.phrases if p.role == OBJECT and not p.article), None)
    if firm and joined and joined.words[-1].is_name and old.subject == new.subject:
        return None if joined.keys == firm.keys else _verdict("different values", sure=False)
    return None


def _is_one_of_many(claim: Claim) -> bool:
    """As in "a replica runs in Dublin", which leaves room for another."""
    first = claim.phrases[0]
    is_subject = first.in_subject or claim.verb == "be"
    return (
        is_subject and first.article == "a" and claim.mood is Mood.PLAIN and not claim.is_personal
    )


def _may_be_another(claim: Claim) -> bool:
    """Two sentences about "my friend" need not mean one friend."""
    words = claim.phrases[0].words
    return words[0].is_speaker and words[-1].key in SEVERAL


def _may_be_converted(difference: Difference) -> bool:
    """One price has many currencies, and one moment many time zones."""
    before, after = difference.old, difference.new
    if "money" in before.dimensions:
        return before.words[0].dimension != after.words[0].dimension
    return before.words[0].dimension == "clock" and "timezone" in before.families


def _is_long_ago(claim: Claim) -> bool:
    """A change dated by its year alone may be older than the claim it is held against."""
    return any(key.startswith("number") or key.endswith("years ago") for key in claim.when)


def _tenses_allow(difference: Difference) -> bool:
    old, new = difference.old.claim, difference.new.claim
    if (old.when and new.when and not new.is_personal) or _is_long_ago(old):
        return False
    if not (old.past or new.past) or (new.changed and old.verb == new.verb):
        return True
    if old.past != new.past:
        return False
    if old.verb in ONCE and (old.passive or old.verb == "die"):
        return True
    return old.passive and difference.old.role == SUBJECT and difference.old.is_name
