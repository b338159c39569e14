"""The ids of imported records. The same record always gets the same, so a repeat finds it."""

from runlore.model.ids import digest

_RANDOM_DIGITS = 20


def note_id(scope: str, text: str) -> str:
    """It can be worked out from the text, so it ends in a mark that ties it to one scope."""
    return f"ent_{digest('note', text)[:_RANDOM_DIGITS]}{_mark(scope)}"


def _mark(scope: str) -> str:
    return digest("scope", scope)[:_RANDOM_DIGITS]
