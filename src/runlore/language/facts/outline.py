"""Read a Markdown text as passages that know their headings and their list's lead-in."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from runlore.language.facts.markup import plain
from runlore.language.facts.references import leans_back, points_back
from runlore.language.lexicon import FUNCTION_WORDS, is_verb, words_of
from runlore.language.sentences import Block, sentences_of, split_blocks

# Context is repeated in every fact under it, so its size must be bounded.
_LONGEST_HEADING = 120
_LONGEST_LEAD_IN = 400
_DEEPEST_LIST = 4
_LONGEST_CODE = 200
_LONGEST_PARAGRAPH = 8

_FRONT_MATTER = re.compile(r"\A---\n(?>(?:[\w-]+:[^\n]*\n|[ #][^\n]*\n){1,40})---\n")
_COMMENT = re.compile(r"(?<!`)<!--(?>(?:(?!<!--|-->).){0,2000})-->", re.S)
_NUMBERING = re.compile(
    r"^\d+(?:\.\d+)*[.):] |^\d+\.\d+ |\b(?:\w+-)?ADR(?:-\w+)*(?: \d+)? ?[:.–—-] "
    r"|\bArchitecture Decision(?: Record)?\b(?:[: -]+|$)"
)
# Headings that every document has, which say nothing about the topic.
_GENERIC = re.compile(
    r"(?:(?:the |key |and )?(?:context|background|problem(?: statement)?|decisions?|outcome|summary"
    r"|overview|introduction|what|why|how|notes?|details|description|consequences|rationale|facts"
    r"|motivation|conclusion|more information|implementation|solution|proposal|updates?) ?)+",
    re.I,
)
# Sections about the document itself.
_APPARATUS = re.compile(
    r"status|references?|links|see also|reviews?|reviewers|(?:table of )?contents|authors?"
    r"|related(?: \w+)?|further reading|change ?log|revision history",
    re.I,
)
_FIELD = re.compile(
    r"(?:date|status|authors?|deciders|tags|technical story|supersede[sd](?: by)?|tickets?) ?:",
    re.I,
)
# Headings that change what the text under them claims: an option is not a decision.
_QUALIFYING = re.compile(
    r"\b(?:alternatives?|options?|rejected|considered|non[- ]?goals?|goals?|out of scope|pros|cons"
    r"|risks?|open questions?|future|deprecated|don['’]?ts?|do not|never|avoid|not|before|old"
    r"|previous|if|when|unless|examples?|to ?do|proposed|drivers|production|staging|phase)\b",
    re.I,
)
# Sections that hold what a document concluded, and sections that hold what it turned down.
_CONCLUDING = re.compile(
    r"(?:the |key )?(?:decisions?(?: outcome)?|outcome|conclusions?|summary|recommendations?"
    r"|solution|proposal|what|tl;?dr)",
    re.I,
)
_DISCARDED = re.compile(r"\b(?:alternatives?|options?|rejected|considered|open questions?)\b", re.I)
_LABEL = re.compile(r"\*\*[^*]{1,80}\*\*:?|__[^_]{1,80}__:?")
_CELL_BORDER = re.compile(r"(?<!\\)\|")


@dataclass(frozen=True, slots=True)
class Heading:
    text: str
    level: int
    qualifies: bool


@dataclass(frozen=True, slots=True)
class Passage:
    """A paragraph, list item or table row, as plain sentences."""

    sentences: list[str]
    headings: tuple[Heading, ...]
    lead_in: str
    # Equal for the items of one list.
    list_number: int
    is_item: bool
    is_first: bool
    # 1 in what a document concluded, -1 in what it only weighed, else 0.
    weight: int


def read_outline(text: str) -> list[Passage]:
    """The passages that can hold facts. Headings, lead-ins and code blocks are not among them."""
    text = _COMMENT.sub("", _FRONT_MATTER.sub("", text))
    blocks = split_blocks(text)
    reader = _Reader(text)
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        reader.read(block, following)
    return reader.passages


class _LeadIn(NamedTuple):
    # A paragraph's is -1, above any item's.
    indent: int
    words: str
    position: int


@dataclass
class _Reader:
    text: str
    passages: list[Passage] = field(default_factory=list)
    headings: list[Heading] = field(default_factory=list)
    lead_ins: list[_LeadIn] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    # Whether the last passage is a paragraph that the next block directly follows.
    follows_paragraph: bool = False
    # Where the last block ended that was no item or row.
    list_start: int = -1

    def read(self, block: Block, following: Block | None) -> None:
        raw = self.text[block.start : block.end]
        if block.kind != "row":
            self.columns = []
        if block.kind != "prose":
            self.follows_paragraph = False
        if block.kind not in ("item", "row"):
            self.list_start = block.end
        if block.kind == "heading":
            level = len(raw) - len(raw.lstrip("#"))
            self._open_section(plain(raw), level or 1)
        elif block.kind == "prose" and following and _is_label(raw):
            self._open_section(plain(raw), 7)
        elif block.kind == "row":
            self._read_row(raw)
        elif block.kind != "code":
            self._read_sentences(block, following)

    def _open_section(self, title: str, level: int) -> None:
        title = _NUMBERING.sub("", title[: 2 * _LONGEST_HEADING]).strip(" :#.-")[:_LONGEST_HEADING]
        self.headings = [heading for heading in self.headings if heading.level < level]
        is_inside_option = any(heading.qualifies for heading in self.headings)
        qualifies = is_inside_option or (level > 1 and bool(_QUALIFYING.search(title)))
        self.headings.append(Heading(title, level, qualifies))
        self.lead_ins, self.follows_paragraph = [], False

    def _read_sentences(self, block: Block, following: Block | None) -> None:
        spans = sentences_of(self.text, block)
        sentences = [line for start, end in spans if (line := plain(self.text[start:end]))]
        # A bare value on its own line, after a colon, is a list of one.
        is_item = block.kind == "item" or (bool(self.lead_ins) and _is_value(sentences))
        indent = block.indent if is_item or block.indent > 1 else -1
        self.lead_ins = [lead_in for lead_in in self.lead_ins if lead_in.indent < indent]
        if not sentences or (self.headings and _FIELD.match(sentences[0])):
            return
        goes_on = self.follows_paragraph and not self.lead_ins
        if goes_on and (points_back(sentences[0]) or leans_back(sentences[0])):
            sentences = self._after_last_paragraph(sentences)
        lead_in = ""
        if following and following.kind == "code":
            sentences[-1] = self._with_code(sentences[-1], following)
        elif (following and following.kind in ("item", "row") and following.indent > indent) or (
            following and following.kind == "prose" and sentences[-1].endswith(":")
        ):
            lead_in = self._legend_of(sentences) or _take_lead_in(sentences, is_item=is_item)
        elif following and following.kind == "prose" and is_item and following.indent > indent:
            lead_in = _as_lead_in(sentences[0])
        count = len(self.passages)
        self._add(sentences, is_item=is_item)
        self.follows_paragraph = len(self.passages) > count and not (is_item or self.lead_ins)
        if lead_in:
            opened = _LeadIn(indent, lead_in, block.start)
            self.lead_ins = [*self.lead_ins[1 - _DEEPEST_LIST :], opened]

    def _legend_of(self, sentences: list[str]) -> str:
        """A bare "Where:" explains the code that the sentence before it introduced."""
        introduction = self.passages[-1].sentences[-1] if self.passages else ""
        if sentences[0].lower() != "where:" or not introduction.endswith(":"):
            return ""
        return _as_lead_in(f"{introduction[:-1]} (…), where")

    def _after_last_paragraph(self, sentences: list[str]) -> list[str]:
        """A paragraph that opens with "This" goes on from the one before."""
        if len(self.passages[-1].sentences) > _LONGEST_PARAGRAPH:
            return sentences
        return self.passages.pop().sentences + sentences

    def _with_code(self, sentence: str, code: Block) -> str:
        """A sentence that introduces one line of code, with that line."""
        lines = self.text[code.start : code.end].splitlines()[1:-1]
        if sentence.endswith(":") and len(lines) == 1 and len(lines[0]) <= _LONGEST_CODE:
            return f"{sentence} `{lines[0].strip()}`"
        return sentence

    def _read_row(self, raw: str) -> None:
        cells = [plain(cell) for cell in _CELL_BORDER.split(raw.strip("|"))]
        if not self.columns:
            self.columns = [cell[:_LONGEST_HEADING] for cell in cells]
        elif any(self.columns) and not _FIELD.match(f"{self.columns[0]}:"):
            pairs = [
                f"{column}: {cell}" if column else cell
                for column, cell in zip(self.columns, cells, strict=False)
                if cell.strip("-: ")
            ]
            is_about_document = self.columns[0].lower() == "field" and len(self.headings) < 2
            if len(pairs) > 1 and not is_about_document:
                self._add(["; ".join(pairs)], is_item=True)

    def _add(self, sentences: list[str], *, is_item: bool) -> None:
        if not sentences:
            return
        if any(_APPARATUS.fullmatch(heading.text) for heading in self.headings[1:]):
            return
        named = [h for h in self.headings if h.text and not _GENERIC.fullmatch(h.text)]
        headings = [h for h in named if h.qualifies or h is named[0] or h in named[-2:]]
        passage = Passage(
            sentences,
            tuple(headings),
            lead_in=" ".join(lead_in.words for lead_in in self.lead_ins),
            list_number=self.lead_ins[-1].position if self.lead_ins else self.list_start,
            is_item=is_item,
            is_first=not self.passages,
            weight=self._weight(),
        )
        self.passages.append(passage)

    def _weight(self) -> int:
        if any(heading.qualifies and _DISCARDED.search(heading.text) for heading in self.headings):
            return -1
        return any(_CONCLUDING.fullmatch(heading.text) for heading in self.headings)


def _is_label(raw: str) -> bool:
    """Whether a bold line serves as a heading."""
    return bool(_LABEL.fullmatch(raw)) and not raw.rstrip("*_").endswith(".")


def _is_value(sentences: list[str]) -> bool:
    return len(sentences) == 1 and sentences[0].count(" ") < 3 and sentences[0][-1] not in ".:!?"


def _take_lead_in(sentences: list[str], *, is_item: bool) -> str:
    """The words that a list hangs on. They leave `sentences` unless they also stand alone."""
    last = sentences[-1]
    words = words_of(last)
    is_complete = last.endswith((".", "!")) or (
        len(words) > 5 and any(map(is_verb, words)) and words[-1] not in FUNCTION_WORDS
    )
    earlier = sentences[:-1]
    if last.endswith((":", "：")) or not is_complete:
        sentences.pop()
    if is_item and earlier:
        last = " ".join([*earlier, last])
    elif points_back(last) or len(words) < 3:
        if earlier:
            last = f"{_antecedent(earlier)} {last}"
        elif FUNCTION_WORDS.issuperset(words):  # "That is:"
            return ""
    return _as_lead_in(last)


def _antecedent(earlier: list[str]) -> str:
    """The nearest sentence that stands alone, which is what a chain of "this" goes back to."""
    return next((s for s in reversed(earlier) if not points_back(s)), earlier[-1])


def _as_lead_in(words: str) -> str:
    if len(words) > _LONGEST_LEAD_IN:
        tail = words[-_LONGEST_LEAD_IN:]
        words = tail.split(". ", 1)[-1] if ". " in tail else tail.split(" ", 1)[-1]
    return f"{words.rstrip(':：.')}:"
