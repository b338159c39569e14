"""Whether two claims are one claim in different words."""

from itertools import combinations

from runlore.language.statements.claims import OBJECT, SUBJECT, TOOL, VERB, Claim, Mood, Phrase
from runlore.language.statements.grammar import CONDITIONS, DEEDS, STRICT_ROLES, are_kindred
from runlore.language.statements.slots import is_appointment

_FIRM = (Mood.PLAIN, Mood.MUST)
_FIXED_ROLES = STRICT_ROLES | CONDITIONS
# "After" and "within" add nothing to a duration that these words already make a deadline.
_DEADLINES = frozenset(("timeout", "expire", "due"))
_CLASHES = {
    frozenset(pair)
    for pair in (
        (TOOL, "for"),
        ("with", "for"),
        ("to", SUBJECT),
        ("to", "with"),
        ("to", "in"),
        ("to", "at"),
        ("to", "on"),
        ("to", "by"),
        ("by", "on"),
        ("by", "at"),
        ("by", "for"),
        ("as", "at"),
        ("as", "with"),
        ("as", "on"),
        ("at", "with"),
    )
}


def says_same(old: Claim, new: Claim) -> bool:
    if not (_same_keys(old, new) or _differ_by_obligation(old, new)):
        return False
    if old.mood is not new.mood and not (old.mood in _FIRM and new.mood in _FIRM):
        return False
    if _manner(old) != _manner(new) or (old.reassigns and old.verb != new.verb):
        return False
    if (old.is_personal or new.is_personal) and old.owners != new.owners:
        return False
    return not _narrows(old, new) and not _narrows(new, old) and roles_agree(old, new)


def roles_agree(old: Claim, new: Claim) -> bool:
    """Whether the words that both claims use play the same parts in them."""
    if _outline(old) == _outline(new):
        return True
    shared = old.keys & new.keys
    before, after = _places(old, shared), _places(new, shared)
    if any(len(before[key]) != len(after[key]) for key in shared):
        return False
    pairs = [pair for key in shared for pair in zip(before[key], after[key], strict=True)]
    moves = {(a.role, b.role) for a, b in pairs if a.role != b.role}
    for source, target in moves:
        if (target, source) in moves or not _may_move(source, target, old, new):
            return False
    links = {(id(a), id(b)): (a, b) for a, b in pairs}.values()
    return all(_hold_together(a, b, shared) for a, b in links) and not any(
        _are_exchanged(old, new, *first, *second) for first, second in combinations(links, 2)
    )


def _same_keys(old: Claim, new: Claim) -> bool:
    """Whether they differ only in words that go without saying, or in kindred verbs."""
    if old.keys == new.keys:
        return True
    if not (old.keys - new.keys <= old.implied and new.keys - old.keys <= new.implied):
        return False
    return len({old.verb, new.verb} & (old.keys ^ new.keys)) < 2 or are_kindred(old.verb, new.verb)


def _manner(claim: Claim) -> tuple[object, ...]:
    time = claim.past, claim.when, _is_awaited(claim)
    restricts_subject = any(p.role == SUBJECT and "only" in p.keys for p in claim.phrases)
    return claim.negated, claim.reassigns, claim.replaced, claim.reason, restricts_subject, time


def _is_awaited(claim: Claim) -> bool:
    """What "will be fixed" is not fixed, whereas "we will use Go" is as good as "use Go"."""
    last = claim.phrases[-1].keys[-1]
    if (
        last in DEEDS
        and (claim.passive or claim.verb == "be")
        and claim.phrases[0].article == "the"
    ):
        return claim.unfinished or claim.mood is Mood.MUST
    return claim.verb == "be" and claim.unfinished and not is_appointment(claim)


def _narrows(claim: Claim, other: Claim) -> bool:
    """Whether it says of one thing ("the backup") what the other says of all."""
    of_all = {phrase.keys[-1] for phrase in other.phrases if phrase.article == "all"}
    return any(
        phrase.keys[-1] in of_all and not phrase.words[-1].text.endswith("s")
        for phrase in claim.phrases
        if phrase.article in ("a", "the") and phrase.role == OBJECT and not phrase.in_subject
    )


def _differ_by_obligation(old: Claim, new: Claim) -> bool:
    """As "changes need review" and "changes must be reviewed" do."""
    other = new if old.verb == "require" else old
    return (
        other.mood is Mood.MUST
        and not other.negated
        and "require" in (old.verb, new.verb)
        and old.keys ^ new.keys == {"require"}
    )


def _outline(claim: Claim) -> list[tuple[str, list[str]]]:
    return [(phrase.role, phrase.keys) for phrase in claim.phrases]


def _places(claim: Claim, keys: frozenset[str]) -> dict[str, list[Phrase]]:
    places: dict[str, list[Phrase]] = {key: [] for key in keys}
    for phrase in claim.phrases:
        for word in phrase.words:
            if word.key in keys:
                places[word.key].append(phrase)
    return places


def _may_move(source: str, target: str, old: Claim, new: Claim) -> bool:
    roles = {source, target}
    if roles & _FIXED_ROLES:
        return roles <= {"after", "within", "in", OBJECT, "of", "to"} and bool(
            _DEADLINES & old.keys
        )
    if VERB in roles or old.verb != new.verb:
        return roles not in ({TOOL, "for"}, {"with", "for"}, {"to", "for"}, {"to", SUBJECT})
    if roles == {SUBJECT, OBJECT}:
        # "Backups run nightly" and "Run backups nightly", but not "Ana pays" and "Pay Ana".
        return old.verb in ("run", "be", "start", "deploy", "release", "rotate", "ship", "expire")
    return roles not in _CLASHES and roles != {TOOL, SUBJECT}


def _hold_together(old: Phrase, new: Phrase, shared: frozenset[str]) -> bool:
    """One phrase may be cut in two ("the size of the pool"), but none may trade words."""
    first, second = ([key for key in phrase.keys if key in shared] for phrase in (old, new))
    if first == second:
        return True
    if not (set(first) <= set(second) or set(second) <= set(first)):
        return False
    first, second = [k for k in first if k in second], [k for k in second if k in first]
    return _items(first) == _items(second)


def _items(keys: list[str]) -> list[list[str]]:
    """A list's items in any order. "Only" binds where it stands; bounds and numbers do not."""
    items: list[list[str]] = [[]]
    for key in keys:
        if key in ("and", "or"):
            items.append([])
        elif key not in ("max", "min", "default") or len(keys) > 4:
            items[-1].append(key)
    return sorted(items)


def _are_exchanged(old: Claim, new: Claim, a: Phrase, b: Phrase, c: Phrase, d: Phrase) -> bool:
    """Whether `a` and `c`, which became `b` and `d`, share a role and have changed places."""
    if a is c or b is d or not a.role == b.role == c.role == d.role:
        return False
    was_first = old.phrases.index(a) < old.phrases.index(c)
    return was_first != (new.phrases.index(b) < new.phrases.index(d))
