"""Take Markdown's marks out of a line, and keep its words and code."""

import re

_INLINE = re.compile(
    r"(?P<code>`[^`]{1,500}`)"
    r"|!\[[^\[\]]{0,300}\](?:\([^()]{0,500}\)|\[[\w -]{1,40}\])"
    r"|(?<![\w\]])\[(?P<label>[^\[\]]{1,300})\]"
    r"(?:\((?:[^()]|\([^()]{0,50}\)){0,500}\)|\[[\w -]{0,40}\])"
    r"|<(?P<url>https?://[^<>\s]{1,500})>"
    r"|(?<![\w*/.])(?P<mark>\*{1,3}|~~)(?P<strong>[^\s*~/.][^*~]{0,300}?)(?<![\s/])(?P=mark)(?![\w*])"
    r"|(?<![\w/.])_{1,2}(?P<slanted>[^\W_][^_]{0,100} [^_]{0,100}\w[.:]?|[^\W_]{1,40}:)_{1,2}(?!\w)"
    r"|\\(?P<escaped>[*_\[\]#<>|]|[+=-](?= ))"
    r"|(?P<space><br ?/?>|&nbsp;)|<a (?:href|name|id)=[^<>]{1,300}>"
    r"|</?(?:a|b|i|u|em|strong|sup|sub)>(?! (?:tag|element))|\[\^\w{1,20}\]"
)
_LINE_MARK = re.compile(r"^[ \t]*+(?:#{1,6} |(?:> ?)+(?![\d=])|\[ \] |\[[xX]\] )", re.M)
_LONE_BOLD = re.compile(r"^\*\*(?=\w)|(?<=[.!?:])\*\*$")


def plain(markdown: str) -> str:
    """The text on one line, without emphasis, link targets, images or heading marks."""
    line = " ".join(_LINE_MARK.sub("", markdown).split())
    line = _INLINE.sub(_unmark, line)
    return " ".join(_LONE_BOLD.sub("", line).split())


def _unmark(match: re.Match[str]) -> str:
    if match["mark"] == "~~":  # Struck out: its author took it back.
        return ""
    if inner := match["label"] or match["strong"] or match["slanted"]:
        return _INLINE.sub(_unmark, inner)
    return match["code"] or match["url"] or match["escaped"] or (" " if match["space"] else "")
