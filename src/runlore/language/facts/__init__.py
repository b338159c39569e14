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
) -> list[str]:
    """The distinct facts of a text, in its order.

    An entry was written to be remembered, so all that it states is kept. Of a person's turn
    (`chat`), only the durable statements are.
    """
    statements = turn_statements(text) if chat else entry_statements(text)
    facts = dict.fromkeys(
        in_third_person(resolve_dates(statement, at), speaker, plural=chat)
        for statement in dict.fromkeys(statements)
    )
    if not instructions:
        return list(facts)
    wanted = parse_instructions(instructions)
    return [fact for fact in facts if wanted.allows(fact, entry_type)]
