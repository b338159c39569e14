"""When two runs took the same steps. Pure."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import groupby, takewhile

from runlore.language.lexicon import stems, word_set
from runlore.language.placeholders import without_values
from runlore.model.limits import ID_CHARACTERS
from runlore.model.memory import Memory, Status

Path = tuple[str, ...]

_TOOL = "tool:"
_LONGEST_PATH = 200
_LONGEST_WORDING = 300
_ALIKE = 0.6
# In prose, a run may have a step more or less than another and still follow it.
_NEARLY_ALL = 0.75
_WORDS = re.compile(r"\w+")
# Words before the one that says what a step does: "Then I called ...".
_LEAD = re.compile(
    r"(?:(?:step|first|then|next|finally|i|we|(?:the )?agent) )*"
    r"(?:(?:(?:tool|the|call|called|calling|invoked?|used?|ran|run|executed?) )+(?=[a-z]+_))?"
)
# "Hand over to support: the caller says ...": what follows the label is one case's story.
_LABELLED = re.compile(r"((?:[^\W\d]+ ){1,5}[^\W\d]+): .{100}", re.S)
_NAME_PARTS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# How much a run looks around before it acts varies, so such tools do not tell procedures apart.
_LOOKING = frozenset(
    stems(
        word_set("""
            calculate cat describe fetch find found get got glob grep inspect list look lookup ls
            query read retrieve search show think thought view
        """)
    )
)
_ACTING = word_set("""
    add book cancel create delete edit insert post put remove replace run send set update write
""")


def steps_of(events: Sequence[Memory]) -> list[Memory]:
    """What went wrong is no step."""
    return [e for e in events if e.status is Status.ACTIVE and e.type not in ("violation", "error")]


def tool_of(step: Memory) -> str | None:
    tool = step.metadata.get("tool")
    return tool[:ID_CHARACTERS] if isinstance(tool, str) and tool.strip() else None


def identity(step: Memory) -> str:
    if tool := tool_of(step):
        return _TOOL + tool
    wording = step.content[:_LONGEST_WORDING]
    if labelled := _LABELLED.match(wording):
        wording = labelled[1]
    words = _WORDS.findall(without_values(wording).casefold())
    return " ".join(words) or wording


def path_of(events: Sequence[Memory]) -> Path:
    """The most telling steps that the run has: what it changed, else did, else wrote."""
    steps = steps_of(events)
    actions = [step for step in steps if tool_of(step) or step.type == "action"]
    changes = [step for step in actions if not _only_looks(step)]
    if actions and not changes:
        return tuple(dict.fromkeys(map(identity, actions)))[:_LONGEST_PATH]
    telling = changes or [step for step in steps if step.type != "approved_pattern"] or steps
    return tuple(step for step, _ in groupby(map(identity, telling)))[:_LONGEST_PATH]


def alike(one: str, other: str) -> bool:
    """Whether two identities are one step, with other values."""
    if one == other or one.startswith(_TOOL) or other.startswith(_TOOL):
        return one == other
    doing = _doing(one)
    if doing != _doing(other):
        return False
    # A function's name says all, whatever follows it.
    return "_" in doing or SequenceMatcher(None, one.split(), other.split()).ratio() >= _ALIKE


def same_pattern(one: Path, other: Path) -> bool:
    """Whether the paths differ only in values, or by the odd step in prose."""
    if one == other:
        return True
    short, long = sorted((one, other), key=len)
    if len(short) < len(long) and any(step.startswith(_TOOL) for step in long):
        return False
    rest = iter(long)
    is_nearly_all = len(short) >= _NEARLY_ALL * len(long)
    return is_nearly_all and all(any(alike(step, each) for each in rest) for step in short)


def runs_along(run: Path, procedure: Path) -> bool:
    """Whether a run kept to a procedure for at least half of the way."""
    shared = len(list(takewhile(bool, map(alike, run, procedure))))
    return shared > 0 and 2 * shared >= max(len(run), len(procedure))


@lru_cache(maxsize=4096)
def _doing(wording: str) -> str:
    """The stem of a step's verb, or the name of what it called."""
    lead = _LEAD.match(wording)
    return stems([wording[lead.end() if lead else 0 :].partition(" ")[0]])[0]


def _only_looks(step: Memory) -> bool:
    name = tool_of(step) or _doing(identity(step))
    parts = [part.lower() for part in _NAME_PARTS.findall(name)]
    return not _LOOKING.isdisjoint(stems(parts)) and _ACTING.isdisjoint(parts)
