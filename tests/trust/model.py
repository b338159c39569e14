"""What a tenant should know, as a plain list of what was written. Each text has one rare word."""

import re
from dataclasses import dataclass
from itertools import count

PROMOTABLE = ("decision", "approved_pattern")

_numbers = count()


def new_word():
    """None is used twice in a process, so one that strays from another tenant shows too."""
    number = next(_numbers)
    syllables = ("ba", "do", "fi", "gu", "ka", "lo", "mi", "nu", "pa", "ro", "ti", "zu")
    return "vor" + "".join(syllables[number // 12**place % 12] for place in range(5)) + "k"


def words_in(answer):
    return set(re.findall("vor[a-z]{10}k", str(answer).lower()))


@dataclass(eq=False)
class Written:
    word: str
    owner: str
    scope: str
    # "Workspace", "Session" or "turn".
    layer: str
    id: str
    # "active", "quarantined" or "rejected".
    status: str
    type: str = "note"
    run: str | None = None
    episode: str | None = None
    # Of a Session entry's fact: "active", "candidate" or "rejected".
    fact: str | None = None
    # It names the flour supplier, of which a workspace has one at a time.
    rival: bool = False

    @property
    def open(self):
        return self.run is not None and self.episode is None


class Model:
    def __init__(self):
        self.written = []
        self.conventions = set()

    def where(self, **wanted):
        return [w for w in self.written if all(getattr(w, k) == v for k, v in wanted.items())]

    def remove(self, gone):
        self.written = [each for each in self.written if each not in gone]
        self.conventions &= {each.word for each in self.where(status="active")}

    def stored(self):
        return {each.word for each in self.written}

    def recalled(self, scope):
        """Exactly what a recall finds in a scope."""
        live = self.where(scope=scope, status="active")
        outdated = [each for each in live if each.rival][:-1]
        standing = (w for w in live if w.layer != "Session" or w.fact == "active")
        return {each.word for each in standing if each not in outdated}

    def in_session(self, scope, run):
        entries = self.where(scope=scope, run=run, layer="Session", status="active", open=True)
        return {each.word for each in entries}

    def believed(self, scopes):
        """The most that an agent may be shown, history and episodes included."""
        live = (each for each in self.where(status="active") if each.scope in scopes)
        return self.conventions | {each.word for each in live if each.fact in (None, "active")}

    def reviewed(self, scopes):
        """The most that an administrator who is also a curator may be shown."""
        return {w.word for w in self.written if w.scope in scopes or w.status != "active"}
