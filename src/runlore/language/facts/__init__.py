"""Extract self-contained facts from entries and turns, by rules.

`entries` and `turns` choose the statements and give each its context. Then the speaker is named,
dates are resolved and the extraction instructions are applied.
"""

from datetime import datetime

from runlore.language.dates import resolve_dates
from runlore.language.facts.entries import entry_statements
from runlore.language.facts.person import in_third_person
from runlore.language.facts.turns import turn_statements
from runlore.language.instructions import parse_instructions

__all__ = ["extract_facts"]


def extract_facts(
    text: str,
    *,
    speaker: str,
    at: datetime,
    chat: bool = False,
    instructions: str | None = None,
    entry_type: str | None = None,
    limit: int | None = None,
) -> list[str]:
    """The first `limit` distinct facts of a text: its conclusions, then the rest in its order.

    An entry was written to be remembered, so all that it states is kept. Of a person's turn
    (`chat`), only the durable statements are.
    """
    statements = turn_statements(text) if chat else entry_statements(text)
    wanted = parse_instructions(instructions) if instructions else None
    facts: dict[str, None] = {}
    for statement in statements:
        fact = in_third_person(resolve_dates(statement, at), speaker, plural=chat)
        if wanted is None or wanted.allows(fact, entry_type):
            facts[fact] = None
        if len(facts) == limit:
            break
    return list(facts)
