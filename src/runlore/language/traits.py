"""What kind of thing a text says, whatever it is about."""

import re
from enum import IntFlag, auto

from runlore.language.lexicon import FUNCTION_WORDS, word_set

_OPENING = 1_000
# Above the traits' bits stands a count: the distinct words that are more than small talk.
SUBSTANCE_SHIFT = 16
TRAITS = (1 << SUBSTANCE_SHIFT) - 1


class Trait(IntFlag):
    FIRST_PERSON = auto()
    ASKS = auto()
    ENDS_ASKING = auto()
    TELLS_TIME = auto()
    COUNTS = auto()
    NAMES = auto()
    # Says that something is no longer as it was.
    CHANGES = auto()
    # Says so beyond doubt, where "new" or "now" may only be news.
    REPLACES = auto()
    # Opens by taking back what was just said.
    CORRECTS = auto()
    # A wish that is meant to hold from now on.
    STANDING = auto()


_WORD = re.compile(r"[a-z]+|[^\W\d_a-z]{1,4}")
# "I won't quit" tells of no change.
_NOT_DONE = re.compile(r"(?:n['’]t|not|never) (?:quit|moved|switched|changed)")
_SMALL_TALK = FUNCTION_WORDS | word_set("""
    thanks thank wow awesome great cool amazing glad nice good love really yeah yes yep hey hi hello
    oh ok okay lol haha omg keep sure sounds looks look know feel feeling make makes lot way thing
    things time get got going see hear hope happy totally definitely super fun s t m d ve ll re don
""")
_REPLACING = word_set("""
    correction anymore instead moved relocated switched changed updated update upgraded downgraded
    replaced migrated rescheduled postponed quit renamed promoted swapped traded dropped settled
""")
_CUES = {
    Trait.FIRST_PERSON: word_set("i my mine we our"),
    Trait.TELLS_TIME: word_set("""
        yesterday today tomorrow tonight ago last next recently week weeks weekend month months year
        years monday tuesday wednesday thursday friday saturday sunday january february march april
        june july august september october november december summer winter spring autumn since
    """),
    Trait.COUNTS: word_set("two three four five six seven eight nine ten twice second third"),
    Trait.REPLACES: _REPLACING,
    Trait.CHANGES: _REPLACING
    | word_set("""
        actually now nowadays currently longer pushed increased decreased raised lowered reduced
        bumped extended sold stopped scratch became joined ahora maintenant jetzt agora
    """),
}
_PATTERNS = {
    Trait.ASKS: re.compile(r"[?？]"),
    Trait.ENDS_ASKING: re.compile(r"[?？]\W{0,8}$"),
    Trait.COUNTS: re.compile(r"\d"),
    Trait.NAMES: re.compile(r" (?<=[a-z] )[\"“]?[A-Z][a-z]"),
    Trait.CHANGES: re.compile(
        "(?i:these days|as of |gave up|left |started at|(?:my|our|the|a) new )"
        "|现在|更正|搬到|搬家|改成|改为|换成|换了"
    ),
    Trait.CORRECTS: re.compile(
        r"\A\W*(?:(?:oh|no|wait|sorry|oops)\W+)*(?:correction|actually|scratch that|make that"
        r"|i meant?|my mistake|on second thoughts?|change of plans?|更正)",
        re.IGNORECASE,
    ),
    Trait.STANDING: re.compile(
        r"\A(?:please,? )?(?:always|never|from now on|i(?:'d)? (?:\w+ )?prefer)\b", re.IGNORECASE
    ),
}


def traits_of(text: str) -> int:
    """The bits of each `Trait` that the text's opening shows, below the count of its substance."""
    opening = text[:_OPENING]
    words = set(_WORD.findall(_NOT_DONE.sub("", opening.lower())))
    found = {trait for trait, cues in _CUES.items() if not cues.isdisjoint(words)}
    found.update(trait for trait, pattern in _PATTERNS.items() if pattern.search(opening))
    return sum(map(int, found)) | len(words - _SMALL_TALK) << SUBSTANCE_SHIFT
