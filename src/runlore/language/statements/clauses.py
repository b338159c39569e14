"""Cut a sentence into clauses, and set aside what frames each one."""

from dataclasses import dataclass, field, replace

from runlore.language.statements.families import SEVERAL
from runlore.language.statements.grammar import (
    ARTICLES,
    AUXILIARIES,
    CONDITIONS,
    DECISIONS,
    NEGATIONS,
    PLAIN_VERBS,
    PREPOSITIONS,
    REASONS,
)
from runlore.language.statements.verbs import find_verb, is_participle, is_verb
from runlore.language.statements.wording import CORRECTIONS, INTERJECTIONS, LABELS
from runlore.language.statements.words import Word, lemma

_IS = Word("is", "be")
_LEAD_INS = CORRECTIONS | LABELS | INTERJECTIONS
_BREAKS = (":", "-", "–", "—", "|")
_LONGEST_LABEL = 4
_DECIDERS = ARTICLES | {"we", "team", "have", "has", "it", "was", "been"}
_POLICY = ARTICLES | LABELS | {"our", "team", "is"}


@dataclass(slots=True)
class Clause:
    words: list[Word]
    topic: list[Word] = field(default_factory=list)
    corrects: bool = False
    is_label: bool = False
    # These two start with their conjunction.
    condition: list[Word] = field(default_factory=list)
    reason: list[Word] = field(default_factory=list)


def split_clauses(words: list[Word]) -> list[Clause]:
    """The sentence's clauses. Each keeps the topic and the condition of the whole."""
    whole = Clause(words)
    _take_lead_ins(whole)
    _move_opening_phrase(whole)
    whole.reason = _take_tail(whole, REASONS)
    whole.condition = whole.condition or _take_tail(whole, CONDITIONS)
    return [replace(whole, words=_without_preamble(part)) for part in _coordinated(whole.words)]


def _take_lead_ins(clause: Clause) -> None:
    words = clause.words
    while len(words) > 2 and words[1].text in (":", ",", "-", "—"):
        if words[0].text not in _LEAD_INS:
            break
        clause.corrects |= words[0].text in CORRECTIONS
        words = words[2:]
    breaks = [i for i, word in enumerate(words[:-1]) if word.text in _BREAKS and i]
    if breaks:
        head, rest = words[: breaks[-1]], words[breaks[-1] + 1 :]
        is_value = words[breaks[0]].text == ":" and (len(rest) < 3 or find_verb(rest) is None)
        if len(breaks) == 1 and is_value and _is_label(head):
            clause.is_label = len(head) == 1
            words = [Word("the", "the"), *head, _IS, *rest]
        elif len(breaks) > 1 or head[-1].text not in AUXILIARIES:
            clause.topic, words = head, rest
        else:
            words = head + rest
    clause.words = words


def _is_label(words: list[Word]) -> bool:
    """Whether it heads one value, as "Timeout:" does. "Goals:" heads one item of many."""
    last = words[-1]
    is_plural = last.text != lemma(last.text) or last.key in SEVERAL or bool(last.dimension)
    is_sentence = any(word.text in AUXILIARIES for word in words)
    return len(words) <= _LONGEST_LABEL and not (is_plural or is_sentence)


def _move_opening_phrase(clause: Clause) -> None:
    """Read "In staging, X" as "X in staging"."""
    words = clause.words
    comma = next((i for i, word in enumerate(words) if word.text == ","), 0)
    if comma and words[0].text in CONDITIONS:
        clause.condition, clause.words = words[:comma], words[comma + 1 :]
    elif comma and words[0].text in PREPOSITIONS:
        clause.words = words[comma + 1 :] + words[:comma]
    elif comma == 1 and (words[0].dimension or words[0].text in ("default", "now")):
        clause.words = words[2:] + words[:1]
    elif words and (words[0].text in PREPOSITIONS or words[0].dimension in ("date", "period")):
        start = next((i for i, w in enumerate(words) if w.text == "we" or w.is_speaker), 0)
        clause.words = words[start:] + words[:start]


def _take_tail(clause: Clause, openers: frozenset[str]) -> list[Word]:
    words = clause.words
    for i in range(2, len(words) - 1):
        if words[i].text in openers and words[i - 1].text not in AUXILIARIES:
            clause.words = words[:i]
            return words[i:]
    return []


def _without_preamble(words: list[Word]) -> list[Word]:
    """Drop "We decided to" and "Our policy is that"."""
    for i, word in enumerate(words[1:7], 1):
        if word.text in ("to", "that"):
            lead = [word.text for word in words[:i]]
            denial = [words[i - 1]] if lead[-1] in NEGATIONS else []
            lead = lead[: i - len(denial)]
            decided = bool(lead) and lead[-1] in DECISIONS and _DECIDERS.issuperset(lead[:-1])
            if decided or (lead[-1:] == ["is"] and _POLICY.issuperset(lead)):
                return denial + words[i + 1 :]
    return words


def _coordinated(words: list[Word]) -> list[list[Word]]:
    """Split at ";", and at an "and" or "but" that has a whole predicate on each side."""
    for i, word in enumerate(words[:-1]):
        if word.text not in (";", "and", "but", ",") or i < 2:
            continue
        left, right = words[:i], words[i + 1 :]
        verb = find_verb(left)
        if word.text == ";" or (verb is not None and _opens_clause(right, word)):
            return [left, *_coordinated(right)]
        if not verb or word.text == ",":
            continue
        if right[0].text == "not" and left[verb].key == "be":
            return [left, *_coordinated(left[: verb + 1] + right)]
        if _is_finite(right[0], left[verb]) or [w.text for w in right[:2]] == ["not", "anymore"]:
            return [left, *_coordinated(left[:verb] + right)]
    return [words]


def _opens_clause(words: list[Word], joint: Word) -> bool:
    if words[0].text in ("we", "it") or (words[0].is_speaker and len(words) > 2):
        return True
    if joint.text == ",":
        return words[0].text == "use"
    verb = find_verb(words) if words[0].text in ARTICLES else None
    return verb is not None and words[verb].text in AUXILIARIES


def _is_finite(word: Word, first_verb: Word) -> bool:
    if word.text in AUXILIARIES or word.text in ("now", "never"):
        return True
    if first_verb.text in AUXILIARIES or is_participle(word) or not is_verb(word):
        return False
    agrees = word.text.endswith("s") == first_verb.text.endswith("s")
    return agrees and (lemma(word.text) in PLAIN_VERBS or word.key in ("work", "run", "like"))
