"""What a clause claims: a verb, phrases in their roles, and how it is asserted."""

from dataclasses import dataclass, field
from enum import Enum, auto

from runlore.language.statements.words import Word

# Roles beside the prepositions, which are roles too.
SUBJECT = "subject"
OBJECT = "-"
TOOL = "tool"
TOPIC = "topic"
MANNER = "manner"
VERB = "verb"


class Mood(Enum):
    PLAIN = auto()
    MUST = auto()
    MAY = auto()
    NEED_NOT = auto()
    # A question, a guess, a plan or hearsay.
    UNSURE = auto()


@dataclass(slots=True)
class Phrase:
    role: str
    words: list[Word] = field(default_factory=list)
    # Part of what the claim is about, as opposed to what it says of that.
    in_subject: bool = False
    # "a", "the" (which a possessive also gives) or "all".
    article: str = ""

    @property
    def keys(self) -> list[str]:
        return [word.key for word in self.words]


@dataclass(slots=True)
class Claim:
    """Filled in while its clause is parsed, and only read after that."""

    phrases: list[Phrase] = field(default_factory=list)
    verb: str = ""
    mood: Mood = Mood.PLAIN
    negated: bool = False
    past: bool = False
    passive: bool = False
    # Yet to come, or under way: "will move", "is moving".
    unfinished: bool = False
    # Announces a change: "now", "no longer", "Correction, ...".
    changed: bool = False
    # Gives a new value through a verb such as "moved to", which fits any attribute.
    reassigns: bool = False
    # Adds to what is known: "also".
    adds: bool = False
    # Written as "Label: value", which lists as often as it defines.
    is_label: bool = False
    topic: frozenset[str] = frozenset()
    # Words that stay out of the search for a conflict.
    replaced: frozenset[str] = frozenset()
    reason: tuple[str, ...] = ()
    when: tuple[str, ...] = ()
    # Possessives such as "her", which the phrases leave out.
    owners: tuple[str, ...] = ()
    # Every key of `phrases`, and those of the subject alone.
    keys: frozenset[str] = frozenset()
    subject: frozenset[str] = frozenset()
    # Keys that another wording could leave out: "database" beside "PostgreSQL".
    implied: frozenset[str] = frozenset()

    @property
    def is_personal(self) -> bool:
        """Whether it is about its speaker, and not about something that they have."""
        return any(p.in_subject and p.words[-1].is_speaker for p in self.phrases)
