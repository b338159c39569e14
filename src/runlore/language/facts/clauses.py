"""Cut a spoken sentence into clauses, and take the padding off each."""

import re
from dataclasses import dataclass

from runlore.language.lexicon import RELATIONS

_SUBJECT = r"(?:I|[Ww]e|[Mm]y|[Oo]ur|it|they|he|she|that['’]s|this is|there)\b"
_ASK = (
    r"(?:(?:can|could|would|will|do|did|have|are) (?:you|I|we)\b|should (?:I|we)\b|please\b"
    r"|(?:how|what|which|where|why)(?: \w+){0,3}? (?:can|could|do|should|would) (?:I|you|we)\b"
    r"|(?:what|how)(?:['’]s| is| are| about)\b|(?:is|are|was|does|will|would) (?:it|that"
    r"|this|there)\b"
    r"|what if\b|any (?:tips|ideas|advice|suggestions|recommendations)\b|let['’]s\b"
    r"|let me\b|here['’]s\b"
    r"|(?:help|tell|show|give) me\b|thanks\b|cheers\b)"
)
_JOINT = re.compile(
    r'`[^`]{1,300}`|"[^"]{1,300}"|\([^()]{1,300}\)'
    rf"|(?P<joint>,? (?:and|but|so) (?:(?:also|then|now) )?(?={_ASK})|, (?={_ASK})"
    rf"|, (?:and|but|so|plus|though) (?=(?:(?:also|then|now|honestly),? )?{_SUBJECT})"
    rf"| (?:but|so|and) (?=I['’ ](?!are\b|were\b|both\b)|it['’]s|it (?:was|is)\b)"
    rf"|; | ?[–—] ?(?=[A-Za-z])| ?-{{1,2}} (?=[A-Za-z])|, (?=(?:I|it['’]s|it (?:was|is))\b))"
)
_OPEN_CONDITION = re.compile(
    r"(?:if|when|whenever|unless|once|as soon as|although|though|even|while|since|because|after"
    r"|before|as|until|given|considering|now that)\b",
    re.I,
)
_PURPOSE = re.compile(r"\w+ (?:can|could|won['’]t|don['’]t have to)\b")
_JOINT_SUBJECT = re.compile(r"(?:(?:[Mm]y|[Tt]he) (?:\w+ ){0,2})?\w+$")
_LEADING_FILLER = re.compile(
    r"(?:(?:hey|hi|hello) (?-i:[A-Z][a-z]+),"
    r" *+|(?:oh|ah|aw+|hm+|um+|haha|lol|yeah|yes|yep|yup|nope|ok(?:ay)?|hey|hi|hello|anyways?"
    r"|btw|fyi|by the way|actually|honestly|basically|also|plus|and|but|so(?! far| many| much)"
    r"|just so you know|quick question|one more thing|for (?:the record|context|reference)"
    r"|to be honest|guess what"
    r"|(?:please )?(?:remember|note|keep in mind|don['’]t forget)(?: that|(?=:| I\b| my\b| we\b))"
    r"|(?:did (?:I tell you|I mention|you know)"
    r"|(?:I )?(?:just )?wanted to (?:tell you|let you know))"
    r"(?: that)?)\b[ ,:!.…-]*+"
    r"|(?:no|well|sure|right|cool|great|nice|thanks|thank you|sorry|wait|correction|update|man|true"
    r"|definitely|absolutely|totally|exactly|agreed|of course|for sure|you know|I mean|like|look"
    r"|luckily|unfortunately|however|specifically|personally|still|then|sounds good|got it|gotcha"
    r"|wow|woah|whoa|yay|omg|thankfully|fortunately|sadly|meanwhile|in the meantime|as for me"
    r"|on (?:a \w+|another) note|besides(?: that)?|(?:other|apart) (?:than|from) that"
    r"|additionally|since (?:our|the) last \w+"
    r"|since we (?:last )?(?:talked|spoke|chatted)(?: last)?"
    r"|speaking of [\w ]{1,30})(?: (?-i:[A-Z][a-z]+))?[,:!] *+|(?:wow|woah|whoa) )",
    re.I,
)
_VOCATIVE = re.compile(
    r"[A-Z][a-z]+, (?=(?:I|[Mm]y|[Ww]e|it|that|this|last|since|after|when|yesterday|guess)\b)"
    r"(?!my [\w ]{1,25},)"
)
_TIME_OPENER = re.compile(r"(?:\w+day|\w+ly|Tomorrow|Tonight|Sometimes|Now|Later|Currently),")
_INNER_FILLER = re.compile(
    r",? (?:you know|I mean|by the way|btw|lol|haha)(?=,|$)|, like,| (?:kinda|sorta)(?= )"
    r"|,? (?:though|anyways?)$|, (?:right|take a look|check it out)$"
    r"|,? since we (?:last )?(?:talked|spoke|chatted)(?: last)?| since our last (?:chat|talk)"
    r"|,? (?:should|do|did|is|would|can)n?['’]t (?:I|we|it)$| 100%(?= agree)"
)
_SLURRED = re.compile(r"\bgonna\b|(?<!\w)(?:['’]cause|cuz)\b")
_TRAILING_NAME = re.compile(r"(?<=[a-z]{2}), [A-Z][a-z]+$")
# What comes before a name that is no vocative: "my sister, Ana", "in Lyon, France", a list.
_NAMES_NEXT = re.compile(
    rf"(?:\b(?:{'|'.join(sorted(RELATIONS))}|named|called|book|movie|game)|(?<!^)\b[A-Z]\w+)$"
)
_DECORATION = re.compile(r"[\U0001F300-\U0001FAFF☀-➿\ufe0f]|(?<!\S)[:;]-?[)(D](?!\S)")


@dataclass(frozen=True, slots=True)
class Clause:
    """A clause, and the words that tied it to the one before."""

    joint: str
    text: str


def split_clauses(sentence: str) -> list[Clause]:
    """The sentence's main clauses. A condition stays with what it governs."""
    sentence = strip_filler(_DECORATION.sub("", sentence).strip().rstrip(".!?… "))
    clauses: list[Clause] = []
    joint, start = "", 0
    awaits_main = bool(_OPEN_CONDITION.match(sentence))
    for match in _JOINT.finditer(sentence):
        if not match["joint"]:
            continue
        is_request = re.match(_ASK, sentence[match.end() : match.end() + 80], re.I)
        if not is_request:
            # "so I can" gives a purpose, and does not say that I can.
            if match[0].endswith(" so ") and _PURPOSE.match(sentence, match.end()):
                continue
            if awaits_main:
                awaits_main = match[0] != ", "
                continue
            if _binds(sentence[max(start, match.start() - 300) : match.start()], match[0]):
                continue
        clauses.append(Clause(joint, _tidy(sentence[start : match.start()])))
        joint, start, awaits_main = match[0], match.end(), False
    clauses.append(Clause(joint, _tidy(sentence[start:])))
    return clauses


def strip_filler(text: str) -> str:
    """The text without its opening "Oh, by the way," or the name of whoever it addresses."""
    start = 0
    while filler := _LEADING_FILLER.match(text, start) or _addressee(text, start):
        start = filler.end()
    return text[start:]


def _addressee(text: str, start: int) -> re.Match[str] | None:
    return None if _TIME_OPENER.match(text, start) else _VOCATIVE.match(text, start)


def _binds(before: str, joint: str) -> bool:
    """Whether the joint lies inside a clause: "Sam and I", "last week, I", "if X and I"."""
    if joint == " and ":
        return bool(_JOINT_SUBJECT.fullmatch(before) or re.search(r"\b(?:if|when|that)\b", before))
    if joint == ", ":
        before = re.split(r", (?:and|but|so) ", before)[-1]
        return not re.search(rf"\b{_SUBJECT}", before) or bool(_OPEN_CONDITION.match(before))
    return False


def _tidy(clause: str) -> str:
    clause = _INNER_FILLER.sub("", strip_filler(clause)).strip(" ,")
    clause = _SLURRED.sub(lambda word: "going to" if word[0] == "gonna" else "because", clause)
    name = _TRAILING_NAME.search(clause)
    if name and not _NAMES_NEXT.search(clause[max(0, name.start() - 40) : name.start()]):
        return clause[: name.start()]
    return clause
