"""Importing what another tool remembered."""

from pydantic import Field

from runlore.model import limits
from runlore.wire.base import Camel, Id, LocalMoment, Metadata, Moment, Request, Scope, Text
from runlore.wire.settings import CategoryName


class ImportedTurn(Request):
    role: Id
    text: Text
    occurred_at: LocalMoment | None = None


class ImportedNote(Request):
    text: Text
    type: CategoryName = "note"
    occurred_at: Moment | None = None
    metadata: Metadata = {}


class Import(Request):
    scope: Scope
    notes: list[ImportedNote] = Field(default=[], max_length=limits.BATCH_ITEMS)
    turns: list[ImportedTurn] = Field(default=[], max_length=limits.BATCH_ITEMS)
    session_id: Id | None = None
    """The conversation that the turns are of."""
    finished: bool = True
    """Whether the conversation ends with these turns, and so is consolidated."""


class Imported(Camel):
    stored: int = 0
    present: int = 0
    """Were there already."""
    forgotten: int = 0
    """Were forgotten or superseded here, and stay so."""
    quarantined: int = 0
    """Of the stored and the present, those that the screen holds."""
    facts: int = 0
    """How many facts the conversation gave."""
    warnings: list[str] = []
