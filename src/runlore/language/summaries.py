"""One-line summaries of memories."""

import re
from collections.abc import Sequence

from runlore.language.facts.chatter import is_chatter
from runlore.language.facts.markup import plain
from runlore.language.sentences import sentences_of, split_blocks, split_sentences

# Enough of a text's opening to get past its title and markup, in multiples of the limit.
_LOOKAHEAD = 8
# Most memories are one, and recall summarises every hit.
_PLAIN_LINE = re.compile(r"[^\W\d_](?!\))(?>(?:[^\s*_`~\[\]<>&\\|]| (?! ))*)")
_SALUTE = re.compile(r"^(?:hi|hello|hey)(?: there)?, ", re.I)


def summarise(text: str, limit: int = 160) -> str:
    """The text's opening sentences on one line of at most `limit` characters."""
    if len(text) <= limit and _PLAIN_LINE.fullmatch(text):
        return text.rstrip(" :;")
    opening = text[: limit * _LOOKAHEAD]
    summary = ""
    for block in split_blocks(opening):
        if block.kind == "code":
            continue
        for start, end in sentences_of(opening, block):
            longer = f"{summary} {plain(opening[start:end])}".strip()
            if len(longer) > limit:
                return summary.rstrip(":;") if len(summary) > limit / 2 else _shorten(longer, limit)
            summary = longer
        if summary[-1:].isalnum():
            summary += ":" if block.kind == "heading" else ";"
    return _shorten(summary.rstrip(":;") or " ".join(opening.split()), limit)


def gist_of(facts: Sequence[str]) -> str:
    """Several facts as running text. A heading or lead-in that they share is said once."""
    gist = ""
    for before, fact in zip(["", *facts], facts, strict=False):
        ends = (colon.end() for colon in re.finditer(": ", fact))
        lead_in = max((end for end in ends if before.startswith(fact[:end])), default=0)
        rest = fact[lead_in:]
        if before and rest.startswith(f"{before} "):
            rest = rest[len(before) + 1 :]
        line = summarise(rest)
        if line not in gist:
            gist = f"{gist.removesuffix('.')}; {line}" if lead_in else f"{gist} {line}"
            gist += "." if line[-1].isalnum() or line[-1] == "`" else ""
    return gist.strip()


def without_courtesies(text: str) -> str:
    """A request less its "Hi there!" and "Can you help me with that?", unless that is all of it."""
    sentences = (text[start:end] for start, end in split_sentences(text))
    return _SALUTE.sub("", " ".join(s for s in sentences if not is_chatter(s))) or text


def _shorten(line: str, limit: int) -> str:
    if len(line) <= limit:
        return line
    space = line.rfind(" ", limit // 2, limit)
    return line[: space if space > 0 else limit - 1].rstrip(" ,;:") + "…"
