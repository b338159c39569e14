"""When two runs took the same steps. Pure."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import groupby, takewhile

from runlore.model.limits import ID_CHARACTERS
from runlore.model.memory import Memory, Status

Path = tuple[str, ...]

_TOOL = "tool:"
_LONGEST_PATH = 200
_LONGEST_WORDING = 300
_ALIKE = 0.6
_WORDS = re.compile(r"\w+")
_NAME_PARTS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# How much a run looks around before it acts varies, so such tools do not tell procedures apart.
_LOOKING = frozenset(
    "calculate cat describe fetch find get glob grep inspect list lookup ls query read retrieve"
    " search show think view".split()
)
_ACTING = frozenset(
    "add book cancel create delete edit insert post put remove replace run send set update"
    " write".split()
)


def steps_of(events: Sequence[Memory]) -> list[Memory]:
    """What went wrong is no step."""
    return [e for e in events if e.status is Status.ACTIVE and e.type not in ("violation", "error")]


def tool_of(step: Memory) -> str | None:
    tool = step.metadata.get("tool")
    return tool[:ID_CHARACTERS] if isinstance(tool, str) and tool.strip() else None


def identity(step: Memory) -> str:
    if tool := tool_of(step):
        return _TOOL + tool
    return " ".join(_WORDS.findall(step.content[:_LONGEST_WORDING].casefold()))


def path_of(events: Sequence[Memory]) -> Path:
    """The most telling steps that the run has: what it changed, else did, else wrote."""
    steps = steps_of(events)
    actions = [step for step in steps if tool_of(step) or step.type == "action"]
    changes = [step for step in actions if not _only_looks(tool_of(step))]
    if actions and not changes:
        return tuple(dict.fromkeys(map(identity, actions)))[:_LONGEST_PATH]
    telling = changes or [step for step in steps if step.type != "approved_pattern"] or steps
    return tuple(step for step, _ in groupby(map(identity, telling)))[:_LONGEST_PATH]


def alike(one: str, other: str) -> bool:
    """Whether two identities are one step, with other values."""
    if one == other or one.startswith(_TOOL) or other.startswith(_TOOL):
        return one == other
    words, others = one.split(), other.split()
    return words[:1] == others[:1] and SequenceMatcher(None, words, others).ratio() >= _ALIKE


def same_pattern(one: Path, other: Path) -> bool:
    return one == other or (1 < len(one) == len(other) and all(map(alike, one, other)))


def runs_along(run: Path, procedure: Path) -> bool:
    """Whether a run kept to a procedure for at least half of the way."""
    shared = len(list(takewhile(bool, map(alike, run, procedure))))
    return shared > 0 and 2 * shared >= max(len(run), len(procedure))


def _only_looks(tool: str | None) -> bool:
    parts = {part.lower() for part in _NAME_PARTS.findall(tool or "")}
    return bool(parts & _LOOKING) and not parts & _ACTING
