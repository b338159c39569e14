"""Putting placeholders where several runs' texts hold values of their own."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

PLACEHOLDER = "<value>"

# `"key": `, `'key': ` or `key=`, as JSON, Python and shells write arguments.
_KEY = re.compile(r"""(["'])([\w.-]{1,64})\1\s*:\s*|\b([A-Za-z_]\w{0,63})=(?!=)""")
_QUOTED = r""""(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?"""
_SCALAR = re.compile(rf"{_QUOTED}|[^,)}}\]\n=]*?(?=\s+\w+=|[,)}}\]\n]|$)|\S*")
_NESTING = re.compile(rf"{_QUOTED}|[\[\]{{}}]")
_PERSONAL_KEY = re.compile(
    r"(?i:(?:^|_)(?:ids?|dob|e?mail|phone|address|customer|user|account|card)(?:_|$))"
    r"|(?i:(?:first|last|full)_?name)|[a-z]Ids?$"
)
# E-mail addresses, and references such as `ord_4821`, `QX7T2B` or `#48213`.
_REFERENCE = re.compile(
    r"[\w.+-]{1,64}@[\w.-]+\w|\b[A-Za-z][A-Za-z_-]{0,40}\d{3,}[\w-]*|#?\b\d{5,}\b"
    r"|\b(?=[A-Z]*\d)(?=\d*[A-Z])[A-Z\d]{5,}\b"
)
_NAME_OR_NUMBER = re.compile(
    r"(?<=[\w,:(] )(?!I\b)[A-Z]\w+(?: [A-Z]\w+)*|[$€£]?\b\d[\w:/.,-]*(?<!\W)"
)
_TOKEN = re.compile(r"<\w+>|\w+(?:[-.:/@'’]\w+)*|\s+|.")
_WORD = re.compile(r"\w{3,}")
_ADJACENT = re.compile(rf"{PLACEHOLDER}(?:[ ,]*{PLACEHOLDER})+")
_CLOSE_ENOUGH = 0.5


class Generaliser:
    """Made from every text of the runs, since a value in one step may recur in another."""

    def __init__(self, texts: Sequence[str]) -> None:
        arguments = [argument for text in texts for argument in _arguments(text)]
        # Two runs for one customer agree on everything, so there agreement shows nothing.
        self._personal = any(_PERSONAL_KEY.search(key) for key, _, _ in arguments) or any(
            "@" in reference for text in texts for reference in _REFERENCE.findall(text)
        )
        words = (word for _, value, _ in arguments for word in _WORD.findall(value))
        self._values = {word for word in words if self._personal and not word.islower()}

    def generalise(self, texts: Sequence[str]) -> str:
        """The first text, with what the others do not share replaced."""
        first, *others = (self._mask(text, texts) for text in texts)
        tokens = _TOKEN.findall(first)
        shared = set(range(len(tokens)))
        for other in others if not _KEY.search(first) else ():
            shared &= _shared_positions(tokens, _TOKEN.findall(other))
        kept = (
            token if at in shared or not token[0].isalnum() else PLACEHOLDER
            for at, token in enumerate(tokens)
        )
        return _ADJACENT.sub(PLACEHOLDER, "".join(kept))

    def typical(self, texts: Sequence[str]) -> str:
        """For texts that may be worded freely, such as goals: the most central, generalised."""
        central = max(texts, key=lambda text: sum(_likeness(text, other) for other in texts))
        close = [text for text in texts if _likeness(central, text) >= _CLOSE_ENOUGH]
        # Between loose rewordings, a comparison would blank out ordinary words.
        return self.generalise([central] if self._personal else [central, *close])

    def _mask(self, text: str, peers: Sequence[str]) -> str:
        constant: set[tuple[str, str]] = set()
        if not self._personal:
            constant = set.intersection(*({a[:2] for a in _arguments(peer)} for peer in peers))
        parts, done = [], 0
        for key, value, start in _arguments(text):
            shown = value if (key, value) in constant else f"<{key}>"
            parts += [self._mask_prose(text[done:start]), shown]
            done = start + len(value)
        return "".join([*parts, self._mask_prose(text[done:])])

    def _mask_prose(self, text: str) -> str:
        text = _REFERENCE.sub(PLACEHOLDER, text)
        if self._personal:
            text = _NAME_OR_NUMBER.sub(PLACEHOLDER, text)
            text = _WORD.sub(lambda word: PLACEHOLDER if word[0] in self._values else word[0], text)
        return text


def _arguments(text: str) -> Iterator[tuple[str, str, int]]:
    """Each outermost key, its value as written, and where the value starts."""
    at = 0
    while key := _KEY.search(text, at):
        start = key.end()
        at = _end_of_value(text, start)
        yield key[2] or key[3], text[start:at], start


def _end_of_value(text: str, start: int) -> int:
    if not text.startswith(("[", "{"), start):
        scalar = _SCALAR.match(text, start)
        return scalar.end() if scalar else start
    depth = 0
    for token in _NESTING.finditer(text, start):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if not depth:
            return token.end()
    return len(text)


def _shared_positions(tokens: Sequence[str], others: Sequence[str]) -> set[int]:
    blocks = SequenceMatcher(None, tokens, others).get_matching_blocks()
    return {at for block in blocks for at in range(block.a, block.a + block.size)}


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one.casefold().split(), other.casefold().split()).ratio()
