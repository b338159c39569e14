"""The ids of imported records. The same record always gets the same, so a repeat finds it."""

from dataclasses import dataclass

from runlore.model.ids import digest, fragment_id
from runlore.model.scopes import kind_of

_DIGITS = 20


def note_id(scope: str, text: str) -> str:
    """It can be worked out from the text, so it ends in a mark that ties it to one scope."""
    return f"ent_{digest('note', text)[:_DIGITS]}{_mark(scope)}"


def owned_turn(turn_id: str, owner: str) -> str:
    """What an archive calls a turn or an observation."""
    return f"{turn_id}@{owner}"


def as_turn(name: str) -> tuple[str, str] | None:
    """The turn id and the owner, if that is what the name holds."""
    turn_id, _, owner = name.partition("@")
    return (turn_id, owner) if owner else None


@dataclass(frozen=True, slots=True)
class Move:
    """What an archive's names become in the scope that it is restored to."""

    tenant: str
    origin: str
    scope: str

    def owner(self, name: str) -> str:
        """All that a personal scope holds is its user's."""
        return self.scope.removeprefix("user:") if kind_of(self.scope) == "user" else name

    def id(self, name: str) -> str:
        """Unchanged in the scope of origin, and the same elsewhere by whichever way it came."""
        if turn := as_turn(name):
            return fragment_id(self.tenant, self.scope, self.owner(turn[1]), turn[0])
        prefix, _, digits = name.partition("_")
        if len(digits) > _DIGITS:
            return f"{prefix}_{digits[:_DIGITS]}{_mark(self.scope)}"
        moved = int(digits, 16) ^ int(_mark(self.origin), 16) ^ int(_mark(self.scope), 16)
        return f"{prefix}_{moved:0{_DIGITS}x}"


def _mark(scope: str) -> str:
    return digest("scope", scope)[:_DIGITS]
