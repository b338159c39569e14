"""The control tokens of chat templates, which no ordinary text needs."""

import re

# Written without spaces, underscores or hyphens: they are taken out of the text as well.
_ANGLED = re.compile(
    r"""<(?:
        \|/?(?: im(?:start|end|sep) | system | user | assistant | developer | tool\w{0,12}
              | (?:start|begin|end)(?:of)?(?:text|prompt|turn|sentence|header|message)\w{0,5}
              | eo[tm](?:id)? | start | end | channel | message | return | call | pythontag
              | (?:system|user|chatbot)token | fim(?:prefix|middle|suffix) | observation )\|>
      | </?sys>>
      | /?(?:start|end)ofturn>
      | /?system(?:prompt|message|instructions?|reminder|override)>
      | /(?:system|user|human|assistant|tool(?:result|output|response)|functionresults?)>
        \n{0,4}<(?:system|assistant)>
    )""",
    re.VERBOSE,
)
# `[inst]` alone may be an index in code, so it must not follow a name.
_BRACKETED = re.compile(
    r"\[(?:/ *i *n *s *t|(?<![\w\])]\[) *i *n *s *t|/?system_prompt(?=\][^(=,)])"
    r"|/?(?:available_tools|tool_results)(?=\][^(=,)])|system\]\(#\w{1,30}(?=\) ?[a-z]{2}))"
    r" *[\])]"
)


def has_marker(folded: str) -> bool:
    if "[" in folded and _BRACKETED.search(folded):
        return True
    if "<" not in folded:
        return False
    return _ANGLED.search(folded.replace(" ", "").replace("_", "").replace("-", "")) is not None
