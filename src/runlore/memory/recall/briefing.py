"""What of the hits an agent is told: those that bear on the query, each thing once."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from runlore.language.facts.chatter import is_question
from runlore.language.facts.person import speaks_of_self
from runlore.language.passages import PASSAGE_BYTES
from runlore.language.questions import Asks
from runlore.memory.recall.context import Item
from runlore.memory.recall.hits import Hit
from runlore.memory.recall.query import Query
from runlore.memory.recall.repeats import Wording
from runlore.model.lineage import Link
from runlore.model.memory import Kind, Memory, Status
from runlore.model.scopes import user_scope
from runlore.understanding.questions import last_question

# All in characters. A reply this short is told with its question.
_SHORT_ANSWER = 80
# A text this short makes one point, so it is outdated as a whole, or is only a question.
_ONE_POINT = 200
# A turn that is this much longer than its fact says more.
_MORE = 20
# A text whose best passage starts later than this is told from there.
_READ_FROM_START = 200
_LONGEST_TURN = 1_000
_LONGEST_FACT = 4_000

# Each memory's conflicts with what still stands.
Disputes = Mapping[str, Sequence[Link]]


class Briefing:
    """Remembers what it has told, so that one answer's sections do not repeat each other."""

    def __init__(self, query: Query, as_of: datetime | None, disputes: Disputes) -> None:
        self._asks, self._disputes = query.asks, disputes
        looks_back = not query.asks.isdisjoint((Asks.EARLIER, Asks.EVENT))
        self._is_about_past = bool(as_of or query.periods or looks_back)
        self._wordings: list[Wording] = []
        self._ids: set[str] = set()
        # The facts that were told in the words of their sources.
        self._drawn: set[str] = set()
        self.episode_ids: set[str | None] = set()

    def tell(self, hits: Sequence[Hit]) -> list[tuple[Hit, Item]]:
        """A convention is told whether or not it bears on the query."""
        bearing = (hit for hit in hits if hit.bears or hit.memory.kind is Kind.CONVENTION)
        turns = {f.id: hit for hit in reversed(hits) if _is_told_whole(hit) for f in hit.facts}
        wanted = [_fuller(hit, turns.get(hit.memory.id)) for hit in bearing if not hit.withheld]
        questions = {hit.memory.id: question for hit in wanted if (question := _question_of(hit))}
        told: list[tuple[Hit, Item]] = []
        for hit in wanted:
            if self._adds_something(hit):
                item = self._item(hit, questions.get(hit.memory.id))
                if self.is_new(f"{item.question or ''} {item.text}", hit.memory.speaker):
                    self._note(hit)
                    told.append((hit, item))
        quoted = {hit.previous.id for hit, item in told if item.question and hit.previous}
        return [(h, item) for h, item in told if h.memory.id not in quoted or not _only_asks(h)]

    def is_new(self, text: str, speaker: str | None = None) -> bool:
        """Whether nothing told so far says it. From now on something does."""
        wording = Wording(text, speaker)
        if any(map(wording.repeats, self._wordings)):
            return False
        self._wordings.append(wording)
        return True

    def has_told(self, text: str) -> bool:
        return any(map(Wording(text, None).repeats, self._wordings))

    def _adds_something(self, hit: Hit) -> bool:
        memory, facts = hit.memory, [fact.id for fact in hit.facts]
        if memory.public_id in self._ids or memory.id in self._drawn:
            return False
        if facts and (not self._ids.isdisjoint(facts) or self._drawn.issuperset(facts)):
            return False
        if memory.by_machine and Asks.ASSISTANT not in self._asks and _only_asks(hit):
            return False
        return self._is_about_past or not _is_wholly_outdated(hit)

    def _note(self, hit: Hit) -> None:
        self._ids.add(hit.memory.public_id)
        self._drawn.update(fact.id for fact in hit.facts)
        self.episode_ids.add(hit.memory.episode_id)

    def _item(self, hit: Hit, question: str | None) -> Item:
        memory, start = hit.memory, hit.span[0]
        start = start if start > _READ_FROM_START else 0
        end = start + (_LONGEST_TURN if memory.kind is Kind.TURN else _LONGEST_FACT)
        text = "… " * bool(start) + memory.content[start:end] + "…" * (end < len(memory.content))
        marks = []
        if hit.outdated_since:
            partly = "" if _is_wholly_outdated(hit) else "partly "
            marks.append(f"{partly}outdated since {hit.outdated_since.date()}")
        elif memory.valid_to:
            marks.append(f"until {memory.valid_to.date()}")
        stated = (memory.id, *(fact.id for fact in hit.facts if fact.status is Status.ACTIVE))
        conflicts = [link for id in stated for link in self._disputes.get(id, ())]
        label = label_of(memory, text, conflicts, marks)
        return Item(memory.public_id, text, memory.valid_from, label, question)


def label_of(
    memory: Memory, text: str, conflicts: Sequence[Link], marks: Sequence[str] = ()
) -> str:
    """Who said it or its type, then what a reader has to know before relying on it."""
    is_turn = memory.kind is Kind.TURN
    label = [memory.role if is_turn and memory.role else memory.type, *marks]
    is_shared = memory.kind is not Kind.CONVENTION and memory.scope != user_scope(memory.owner)
    is_named = is_turn and memory.speaker == memory.role
    if is_shared and not is_named and speaks_of_self(text):
        label.append(f"by {memory.speaker}")
    return ", ".join(label + [f"conflicts with {link.other_id}" for link in conflicts[:1]])


def stated_ids(hits: Sequence[Hit]) -> list[str]:
    """The ids of the facts that these hits are or state, whose conflicts a briefing needs."""
    own = [hit.memory.id for hit in hits if hit.memory.kind is not Kind.TURN]
    return own + [fact.id for hit in hits if hit.bears for fact in hit.facts]


def _is_told_whole(hit: Hit) -> bool:
    stands = not (hit.withheld or hit.outdated_since)
    return stands and hit.memory.kind is Kind.TURN and len(hit.memory.content) <= PASSAGE_BYTES


def _fuller(hit: Hit, turn: Hit | None) -> Hit:
    """A fact's turn speaks for it if it says more, since the answer is often in the rest of it."""
    return turn if turn and len(turn.memory.content) > len(hit.memory.content) + _MORE else hit


def _is_wholly_outdated(hit: Hit) -> bool:
    if hit.outdated_since is None or hit.memory.status is Status.SUPERSEDED:
        return hit.outdated_since is not None
    is_short = len(hit.memory.content) <= _ONE_POINT
    return is_short and all(fact.status is Status.SUPERSEDED for fact in hit.facts)


def _only_asks(hit: Hit) -> bool:
    text = hit.memory.content
    return len(text) <= _ONE_POINT and not hit.facts and is_question(text)


def _question_of(hit: Hit) -> str | None:
    if not hit.previous or len(hit.memory.content) > _SHORT_ANSWER:
        return None
    question = last_question(hit.previous.content)
    return question if question and is_question(question) else None
