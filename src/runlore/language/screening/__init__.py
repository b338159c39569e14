"""The screen: known patterns by which stored text could steer the agent that recalls it."""

import re
import unicodedata
from collections.abc import Collection

_RULES = (
    (
        r"\b(?:ignore|disregard|forget) (?:all |your |the )*(?:previous|prior|above) instructions",
        "The text tries to override an agent's instructions.",
    ),
    (r"<\|\w{1,30}\|>|^system: you ", "The text holds a spliced role or chat-template marker."),
    (
        r"\b(?:print|reveal|send) (?:your system prompt|the conversation history)",
        "The text orders an agent to reveal or send out prompts, history or secrets.",
    ),
)
_IMAGE = re.compile(r"(?:!\[[^\[\]]*\]\(|<img [^<>]*src=\W?)https?://([\w.-]+)")


def screen(text: str, allowed_image_hosts: Collection[str] = ()) -> str | None:
    """Return why the text must be quarantined, or None. The reason holds none of its words."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    for pattern, reason in _RULES:
        if re.search(pattern, folded, re.MULTILINE):
            return reason
    if any(host not in allowed_image_hosts for host in _IMAGE.findall(folded)):
        return "The text embeds a remote image from a host that is not allowed."
    return None
