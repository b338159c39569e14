"""What an import came to."""

from pydantic import Field

from runlore.wire.base import Camel
from runlore.wire.imports import Imported

_PLACES_NAMED = 10


class Remark(Camel):
    """One thing that is true of several parts of the file."""

    why: str
    lost: bool
    """Whether the import is the poorer for it."""
    count: int = 0
    where: list[str] = Field(default_factory=list)
    """The first few places."""


class Report(Imported):
    format: str
    scope: str
    dry_run: bool
    read: dict[str, int] = Field(default_factory=dict)
    """How many records of each kind the file holds."""
    skipped: list[Remark] = Field(default_factory=list)
    undated: list[Remark] = Field(default_factory=list)
    """Imported with the time of the import, since their own cannot be read."""

    @property
    def whole(self) -> bool:
        return not (self.quarantined or any(r.lost for r in (*self.skipped, *self.undated)))

    def count(self, kind: str) -> None:
        self.read[kind] = self.read.get(kind, 0) + 1

    def add(self, done: Imported) -> None:
        self.stored += done.stored
        self.present += done.present
        self.forgotten += done.forgotten
        self.quarantined += done.quarantined
        self.facts += done.facts
        self.warnings = list(dict.fromkeys([*self.warnings, *done.warnings]))


def remark(remarks: list[Remark], where: str, why: str, *, lost: bool = True) -> None:
    same = next((each for each in remarks if each.why == why), None)
    if same is None:
        remarks.append(same := Remark(why=why, lost=lost))
    same.count += 1
    if len(same.where) < _PLACES_NAMED:
        same.where.append(where)
