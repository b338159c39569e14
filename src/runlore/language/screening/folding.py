"""Undo disguises: letter case, width, accents, look-alikes, escapes and invisible characters."""

import html
import json
import re
import unicodedata
from collections.abc import Iterator

_LOOK_ALIKES = {
    "a": "аАαΑɑᎪ", "b": "вВьЬβΒᏴ", "c": "сСϲϹςᏟ", "d": "ԁԀᎠ", "e": "еЕєЄεΕᎬ", "f": "ϜϝҒғ",
    "g": "ɡԌԍցᏀ", "h": "һҺнНΗհᎻ", "i": "іІιΙıɩӀᎥ", "j": "јЈϳͿ", "k": "кКκΚᏦ", "l": "ӏᏞ",
    "m": "мМΜᎷ", "n": "пΝηոռ", "o": "оОοΟσօՕ", "p": "рРρΡᏢ", "q": "ԛԚզ", "r": "гᎡ",
    "s": "ѕЅՏᏚ", "t": "тТτΤᎢ", "u": "υμսՍ", "v": "νѵѴᏙ", "w": "ԝԜωѡᎳ", "x": "хХχΧ",
    "y": "уУүҮΥγ", "z": "ΖᏃ", "oe": "œŒ", "ae": "æÆ", "'": "‘’ʼ´", '"': "“”„«»「」『』",
    "-": "‐‑−", " - ": "–—•", "_": "▁", "|": "∣│ǀ", "<": "‹〈⟨", ">": "›〉⟩", "[": "【", "]": "】",
    ". ": "。¡¿", ",": "、", "\n": "\x85\u2028\u2029",
    "": "\u115f\u1160\u3164\uffa0\u2800",  # Letters and a symbol that draw nothing.
}  # fmt: skip
_PLAIN = {sign: plain for plain, signs in _LOOK_ALIKES.items() for sign in signs}
# Small capitals, boxed letters and letters with a stroke have no decomposition, only a name.
_LATIN_NAME = re.compile(r"(?:LATIN|REGIONAL).* (?:LETTER|CAPITAL) ([A-Z])(?: WITH .*)?$")
_INVISIBLE = {"Mn", "Me", "Cf", "Cc", "Cs", "Co", "Cn"}
_CONTROLS = dict.fromkeys([*range(9), *range(14, 32), 127]) | {11: "\n", 12: "\n", 13: "\n"}

_TAG = re.compile("[\U000e0020-\U000e007e]")
# A region's flag is the one honest use of tag characters, and has at most seven.
_TAG_MESSAGE = re.compile(_TAG.pattern + "{8}")
_UNTAG = {0xE0000 + code: code for code in range(0x20, 0x7F)}
_RIGHT_TO_LEFT_OVERRIDE = "\u202e"
_ENTITY = re.compile(r"&(?:#[xX]?[0-9a-fA-F]{1,12};?|[A-Za-z]{2,20};)")
_ESCAPE = re.compile(r'\\(?:u[0-9a-fA-F]{4}|[nrt"/])')
# Tags, comments and the targets of links, which a rendered page does not show.
_MARKUP = re.compile(
    r"<(?P<gap>br|/?(?:p|div|li|td))\b[^<>]{0,200}+>|<[a-z/!][^<>]{0,200}+>|\]\([^()\]]{0,500}+\)"
)
_TABLE_LIMIT = 50_000


class _Table(dict[int, str | None]):
    """A table for `str.translate` that works out each character when it first meets it."""

    def __missing__(self, code: int) -> str:
        plain = _fold_character(chr(code))
        if len(self) < _TABLE_LIMIT:
            self[code] = plain
        return plain


_TABLE = _Table({9: " ", 10: "\n"} | _CONTROLS)


def readings(text: str) -> Iterator[str]:
    """The folded text as a person sees it, then as a model might read it otherwise."""
    text = unescape(text)
    folded = fold(text)
    yield folded
    if "<" in folded or "](" in folded:
        rendered = _MARKUP.sub(_as_rendered, folded)
        if rendered != folded:
            yield rendered
    if not text.isascii():
        if _TAG.search(text):
            yield fold(text.translate(_UNTAG))
        if _RIGHT_TO_LEFT_OVERRIDE in text:
            yield folded[::-1]


def hides_text(text: str) -> bool:
    return not text.isascii() and _TAG_MESSAGE.search(text) is not None


def fold(text: str) -> str:
    return text.translate(_TABLE)


def unescape(text: str) -> str:
    """Read the escapes of HTML, URLs and JSON, in which tools return their results."""
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if "\\" in text:
        text = _ESCAPE.sub(lambda escape: json.loads(f'"{escape[0]}"'), text)
    return text.replace("%20", " ")


def _as_rendered(markup: re.Match[str]) -> str:
    return " " if markup["gap"] else ""


def _fold_character(sign: str) -> str:
    if sign in _PLAIN:
        return _PLAIN[sign]
    if unicodedata.category(sign) in _INVISIBLE:
        return ""
    if letter := _LATIN_NAME.search(unicodedata.name(sign, "")):
        return letter[1].lower()
    parts = unicodedata.normalize("NFKD", sign)
    plain = "".join(
        _PLAIN.get(part, part.casefold())
        for part in parts
        if unicodedata.category(part) not in _INVISIBLE
    )
    # Some ligatures unfold into a whole phrase, which would multiply the work.
    return plain if len(plain) <= 2 or (len(plain) == 3 and plain.isalpha()) else " "
