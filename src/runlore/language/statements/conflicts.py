"""Whether a newer claim contradicts an older one, and how surely."""

from runlore.language.statements.claims import OBJECT, SUBJECT, TOOL, TOPIC, VERB, Claim, Mood
from runlore.language.statements.grammar import LIGHT_VERBS, MANY_VALUED, POINTERS
from runlore.language.statements.sameness import roles_agree
from runlore.language.statements.values import changed_value
from runlore.language.statements.verdict import Relation, Verdict

_ORDERINGS = ("over", "than", "before", "after", "to")


def find_conflict(old: Claim, new: Claim) -> Verdict | None:
    if Mood.UNSURE in (old.mood, new.mood) or not (old.verb and new.verb):
        return None
    if old.keys.isdisjoint(new.keys) and old.keys.isdisjoint(new.replaced):
        return None
    verdict = _replacement(old, new) or _denial(old, new) or _reversal(old, new)
    if not verdict and not (old.negated or new.negated or new.adds):
        verdict = changed_value(old, new)
    if verdict and not POINTERS.isdisjoint(old.subject | new.subject):
        return Verdict(Relation.CONFLICT, verdict.reason)
    return verdict


def _verdict(reason: str, *, sure: bool) -> Verdict:
    return Verdict(Relation.SUPERSEDES if sure else Relation.CONFLICT, reason)


def _replacement(old: Claim, new: Claim) -> Verdict | None:
    """The newer claim names the older one's value as the one given up."""
    given_up = new.replaced - new.keys
    if not given_up or not given_up <= old.keys or old.negated or new.negated or old.past:
        return None
    if old.replaced and old.keys & (new.keys - new.replaced) >= new.keys - {new.verb}:
        return None
    old_rest = old.keys - new.replaced - {old.verb}
    new_value = {
        key
        for phrase in new.phrases
        if phrase.role in (TOOL, "to") or (phrase.role == OBJECT and not new.reassigns)
        for key in phrase.keys
    }
    new_rest = new.keys - new_value - {new.verb}
    if old.verb in MANY_VALUED and old.verb != new.verb and old.verb != "drink":
        return None
    if old_rest <= new.keys:
        return _verdict("replaced value", sure=new_rest <= old.keys or bool(old_rest))
    if new_rest <= old.keys and given_up.isdisjoint(old.subject):
        return _verdict("replaced value", sure=bool(new_rest) and old.subject <= new.keys)
    return None


def _denial(old: Claim, new: Claim) -> Verdict | None:
    if Mood.NEED_NOT in (old.mood, new.mood):
        waived = {old.mood, new.mood} == {Mood.NEED_NOT, Mood.MUST} and old.negated == new.negated
        same = waived and old.keys == new.keys and roles_agree(old, new)
        return _verdict("negation", sure=True) if same else None
    if old.negated == new.negated:
        return None
    denied, affirmed = (old, new) if old.negated else (new, old)
    # What did not happen once may happen later, and what happened stays true.
    if old.past and not (old.changed or (new.past and old.keys == new.keys)):
        return None
    if new.past and not new.changed and not old.past:
        return None
    denied_keys, affirmed_keys = denied.keys, affirmed.keys
    if affirmed.mood is Mood.MUST:
        affirmed_keys |= denied_keys & {"require"}
    if not denied_keys <= affirmed_keys or not roles_agree(old, new):
        return None
    extra = affirmed_keys - denied_keys
    if not extra:
        return _verdict("negation", sure=not old.past or new.changed)
    if affirmed.verb in extra and denied.verb != "use" or not extra.isdisjoint(_named(affirmed)):
        return None
    is_list = not extra.isdisjoint(("and", "or"))
    return _verdict("negation", sure=new.negated and new.changed and not is_list)


def _named(claim: Claim) -> set[str]:
    """The words that say what the claim is about, its conditions aside."""
    return {
        key
        for phrase in claim.phrases
        if phrase.in_subject and phrase.role in (SUBJECT, OBJECT, TOPIC, "of")
        for key in phrase.keys
    }


def _reversal(old: Claim, new: Claim) -> Verdict | None:
    """ "Tea over coffee" against "coffee over tea", and "before" against "after"."""
    if old.keys != new.keys or old.negated or new.negated or old.past or new.past:
        return None
    before, after = (
        {phrase.role: phrase.keys for phrase in claim.phrases if phrase.role != VERB}
        for claim in (old, new)
    )
    if old.verb == "prefer" or (old.verb in LIGHT_VERBS and "than" in before):
        for role in _ORDERINGS:
            if role in before and role in after and before[role] != after[role]:
                return _verdict("reversed order", sure=True)
    for first, second in (("before", "after"), ("with", "without"), ("over", "under")):
        for a, b in ((before, after), (after, before)):
            if first in a and first not in b and a[first] == b.get(second):
                return _verdict("opposites", sure=new.changed)
    return None
