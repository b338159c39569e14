"""Whether two amounts, dates or times in one place exclude each other."""

from runlore.language.lexicon import word_set
from runlore.language.statements.claims import OBJECT, Mood
from runlore.language.statements.grammar import CONDITIONS, MANY_VALUED, SINGLE_VALUED
from runlore.language.statements.slots import DAYS, Value, is_appointment
from runlore.language.statements.verdict import SURE, UNSURE, Relation

_OFFERS = ("support", "accept", "offer", "include", "sell", "like", "available", "provide", "add")
_SETTING = ("be", "set", "use", "target", "require", "max", "upgrade", "run")
_ROUTINES = word_set("deploy release ship send publish pay rotate generate update refresh rebuild")
_DAILY_LIFE = ("have", "take", "eat", "drink", "walk", "feed", "call", "check", "go")


def by_amount(old: Value, new: Value) -> Relation | None:
    claim, changed = old.claim, new.claim.changed
    kinds = old.dimensions & new.dimensions
    if not kinds:
        both = old.dimensions | new.dimensions
        is_hour = both == {"number", "clock"} and old.role == new.role == "at"
        return SURE if changed and (both == DAYS or is_hour) else None
    if claim.verb in _OFFERS and old.role != "within" and not (changed or _counts(old)):
        return None
    if kinds == {"date"} and _is_within(old.words[0].key, new.words[0].key):
        return None
    if old.phrase.in_subject or old.role in CONDITIONS:
        return SURE if claim.verb == "require" and old.role == OBJECT and _counts(old) else UNSURE
    if changed:
        return SURE
    if kinds <= DAYS:
        return _by_day(old)
    is_rate = any(phrase.words[0].dimension == "period" for phrase in claim.phrases)
    if kinds == {"number"} and not (_counts(old) or is_rate):
        return _by_label(old)
    if kinds == {"clock"} and (claim.verb in _DAILY_LIFE or claim.mood is Mood.MAY):
        return None
    return UNSURE if kinds == {"ordinal"} and claim.verb != "be" else SURE


def _by_day(old: Value) -> Relation | None:
    """A shop opens on many days; a launch has one."""
    claim = old.claim
    if is_appointment(claim) or "only" in claim.keys:
        return SURE
    others = (w for p in claim.phrases if p is not old.phrase for w in p.words if w.dimension)
    if any(others) or claim.mood is Mood.MAY or claim.is_personal:
        return None
    if (claim.verb, old.role) in SINGLE_VALUED:
        return SURE
    return UNSURE if claim.verb in _ROUTINES else None


def _by_label(old: Value) -> Relation | None:
    """A number that names something, as in "port 80" or "error 503"."""
    claim = old.claim
    if (claim.verb, old.role) in SINGLE_VALUED or claim.reassigns:
        return SURE
    if claim.verb in _SETTING and old.role not in ("for", "if", "after", "before", "from"):
        return SURE
    if old.phrase.keys[0] == "port" and claim.verb not in MANY_VALUED and claim.subject:
        return UNSURE
    is_bare = len(old.phrase.words) == 1 and old.role in ("of", "to", "at")
    return SURE if is_bare and claim.verb not in MANY_VALUED else None


def _counts(value: Value) -> bool:
    """Whether it counts ("two approvals") or bounds ("at most 5 MB"). "Port 80" only names."""
    words = value.phrase.words
    if words[0].key in ("max", "min"):
        return True
    return bool(value.head) and value.head not in ("error", "response", "status", "code")


def _is_within(first: str, second: str) -> bool:
    """Whether they can be one date, as "March" and "3 March 2025" can."""
    if not (first[5].isdigit() and second[5].isdigit()):
        return first[5].isdigit() != second[5].isdigit()
    shorter, longer = sorted((key.removeprefix("date ") for key in (first, second)), key=len)
    return longer.startswith(shorter) or longer.partition("y")[2].startswith(shorter)
