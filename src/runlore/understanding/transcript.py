"""A conversation as the tagger reads it, in training and in use: words, each with a tag."""

import re
from collections.abc import Iterator
from enum import IntEnum

# Scripts without spaces are cut at their punctuation, and any long run is cut to size.
_WORD = re.compile(r"\n\s*|[^\s，。！？；：、]{1,40}[，。！？；：、」』”）]*")
LINE_BREAK = "//"
ASSISTANT, PERSON, OTHER_PERSON = "Assistant:", "User:", "Other:"
GAP = "..."


class Tag(IntEnum):
    OUTSIDE = 0
    FACT = 1
    # A fact that needs the question before it.
    ANSWER = 2
    # A later sentence of a fact, which needs the earlier one.
    SEQUEL = 3
    # A value that the speaker took back, and the words that took it back.
    RETRACTED = 4
    # The name that a relayed message starts with.
    SPEAKER = 5


def words_in(text: str) -> Iterator[tuple[str, int, int]]:
    """Each word with its start and end. A line break counts as one."""
    for word in _WORD.finditer(text):
        yield LINE_BREAK if word[0][0] == "\n" else word[0], *word.span()
