"""Find the sentences of prose, chat and Markdown, as spans of the original text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

Kind = Literal["prose", "heading", "item", "row", "code"]

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n|\Z)")
_FENCE = re.compile(r"```+(?=[^`]*$)|~~~+")
_HEADING = re.compile(r"#{1,6}\s")
_ITEM = re.compile(r"[-*+•]\s+|\d{1,3}[.)]\s+|[a-h]\) +")
_RULE = re.compile(r"[-=*_]{3,}")
_LABEL = re.compile(r"\**[A-Z][\w -]{0,30}\**:\**(?:\s|$)")
# Spans that are never split come first, so that the stops inside them are consumed.
_STOP = re.compile(
    r"`[^`]{1,300}`|\[[^\[\]]{1,200}\]\("
    r"|(?P<latin>(?<![.!?…])[.!?…]++[\"'”’)\]*_]{0,4}(?=\s))"
    r"|(?P<wide>[。！？｡।؟]++[」』”’）]{0,3})"
)
_LAST_WORD = re.compile(r"(?<![\w./-])[A-Za-z.]+$")
_NEXT = re.compile(r"\s*+(\S{0,12})")
_NEVER_LAST = re.compile(
    r"mrs?|ms|dr|prof|st|mt|vs|cf|e\.g|i\.e|eg|ie|approx|incl|excl|resp|viz|z\.b|bzw|sra|mme", re.I
)
_BEFORE_NUMBER = re.compile(
    r"nos?|nr|figs?|vol|pp?|ca|sec|ch|v|ver|max|min|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec",
    re.I,
)
_MAYBE_LAST = re.compile(r"etc|inc|ltd|co|corp|jr|sr|al|dept|(?:[a-z]{1,2}\.)+[a-z]", re.I)
# A letter that labels something, and is no initial.
_LETTERED = re.compile(r"\b(?:is|in|uses?|plan|option|vitamin|team|type|zone|service) \w$", re.I)
_OPENER = re.compile(r"(?:I|We|It|The|They|He|She|This|That|Then|You|My|Our|An?|But|If)\b")
_UNFINISHED = re.compile(r"(?:,|\b(?:the|an?|of|to|in|on|for|with|and|or|by|from|is|are|as))$")
# A line that an editor wrapped is nearly full; a shorter one was ended on purpose.
_WRAP_COLUMN = 60


@dataclass(frozen=True, slots=True)
class Block:
    """A paragraph, heading, list item, table row or code block. An item starts after its bullet."""

    kind: Kind
    start: int
    end: int
    indent: int = 0


def split_sentences(text: str) -> list[tuple[int, int]]:
    """The (start, end) of each sentence, in order. Bullets and rules are left out."""
    return [span for block in split_blocks(text) for span in sentences_of(text, block)]


def split_blocks(text: str) -> list[Block]:
    """The text's blocks, with hard-wrapped lines joined."""
    blocks: list[Block] = []
    fence = previous = ""
    for match in _LINE.finditer(text):
        line = match[0].strip()
        indent = len(match[0]) - len(match[0].lstrip())
        start = match.start() + indent
        end = start + len(line)
        if fence:
            if line:
                blocks[-1] = Block("code", blocks[-1].start, end)
            fence = "" if line.startswith(fence) else fence
            line = ""
        elif opening := _FENCE.match(line):
            fence, line = opening[0], ""
            blocks.append(Block("code", start, end))
        elif not line or _RULE.fullmatch(line):
            if previous and line[:1] in ("-", "=") and blocks[-1].kind == "prose":
                blocks[-1] = _underlined(blocks[-1], previous)
            line = ""
        elif _HEADING.match(line) or line.startswith("|"):
            blocks.append(Block("row" if line[0] == "|" else "heading", start, end))
            line = ""
        elif bullet := _ITEM.match(line):
            blocks.append(Block("item", start + bullet.end(), end, indent))
        elif previous and _continues(previous, line):
            last = blocks[-1]
            blocks[-1] = Block(last.kind, last.start, end, last.indent)
        else:
            blocks.append(Block("prose", start, end, indent))
        previous = line
    return blocks


def sentences_of(text: str, block: Block) -> Iterator[tuple[int, int]]:
    """The sentence spans of one block."""
    start = block.start
    if block.kind in ("prose", "item"):
        for stop in _STOP.finditer(text, block.start, block.end):
            if not stop.lastgroup:
                continue
            following = _NEXT.match(text, stop.end(), block.end)
            if following and (stop["wide"] or _ends_sentence(text, start, stop, following[1])):
                yield start, stop.end()
                start = following.start(1)
    if start < block.end:
        yield start, block.end


def _underlined(block: Block, last_line: str) -> Block:
    is_title = block.end - block.start == len(last_line) and last_line[-1] not in ".!?"
    return Block("heading", block.start, block.end) if is_title else block


def _continues(previous: str, line: str) -> bool:
    if previous[-1] in ":.!?。！？" and not line[0].islower():
        return previous[-1] != ":"
    if _UNFINISHED.search(previous[-8:]):
        return True
    if _LABEL.match(line):
        return False
    return len(previous) >= _WRAP_COLUMN or (line[0].islower() and not previous[0].islower())


def _ends_sentence(text: str, start: int, stop: re.Match[str], following: str) -> bool:
    mark = stop[0]
    if mark == "!" and text[stop.start() - 1].isdigit() and following[:1] in ("=", "/", "*", "×"):
        return False  # A factorial.
    if mark != ".":
        # A quotation or an ellipsis that the sentence runs on from.
        return not (following[:1].islower() and (mark[-1] not in "!?"))
    if stop.start() - start <= 3 and text[start : stop.start()].isdigit():
        return False
    before = _LAST_WORD.search(text, max(start, stop.start() - 12), stop.start())
    word = before[0] if before else ""
    if _NEVER_LAST.fullmatch(word) and not word.isupper():
        # "200 ms." is a unit; "Ms. Lee" is a title.
        return word == "ms"
    if _BEFORE_NUMBER.fullmatch(word) and following[:1].isdigit():
        return False
    if len(word) == 1 and _LETTERED.search(text, max(start, stop.start() - 14), stop.start()):
        return True
    if _MAYBE_LAST.fullmatch(word) or (len(word) == 1 and word.isupper() and word != "I"):
        return bool(_OPENER.match(following))
    return True
