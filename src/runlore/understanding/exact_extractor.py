"""The extractor that needs no model.

An entry's writer has already said that it is worth keeping, so it only has to be split. Of a turn,
with no model to say what is meant, it takes nothing but the plainest statements about the speaker.
"""

from collections.abc import Iterator, Sequence

from runlore.language.dates import resolve_dates
from runlore.language.facts.entries import entry_statements
from runlore.language.facts.person import in_third_person, reported, speaks_of_self
from runlore.language.lexicon import is_english
from runlore.language.sentences import split_sentences
from runlore.understanding.extraction import Brief, Message, Reading

_LONGEST_TURN = 300


class ExactExtractor:
    name = "rules"

    def extract(self, messages: Sequence[Message], brief: Brief) -> Reading:
        return Reading(
            {
                at: brief.select((_of_turn if each.is_turn else _of_entry)(each), each)
                for at, each in enumerate(messages)
                if each.wanted
            }
        )


def _of_entry(entry: Message) -> Iterator[str]:
    for statement in entry_statements(entry.text):
        dated = resolve_dates(statement, entry.at)
        yield (
            reported(dated, entry.speaker) if speaks_of_self(dated) and is_english(dated) else dated
        )


def _of_turn(turn: Message) -> list[str]:
    """Any other sentence could frame the rest as a quotation or a game, so then there are none."""
    if len(turn.text) > _LONGEST_TURN or "?" in turn.text:
        return []
    sentences = (turn.text[start:end] for start, end in split_sentences(turn.text))
    facts = [in_third_person(resolve_dates(each, turn.at), turn.speaker) for each in sentences]
    return list(filter(None, facts)) if all(facts) else []
