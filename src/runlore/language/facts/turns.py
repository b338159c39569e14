"""Facts from a person's turn: what they state, without what they ask or merely say."""

import re
from collections.abc import Iterator
from itertools import chain, islice, takewhile

from runlore.language.entities import find_entities
from runlore.language.facts.chatter import is_chatter, is_question
from runlore.language.facts.clauses import Clause, split_clauses
from runlore.language.facts.durable import (
    is_durable,
    is_matter_of_fact,
    is_reaction,
    is_request,
    is_specific,
    substance,
)
from runlore.language.facts.markup import plain
from runlore.language.facts.references import (
    lacks_subject,
    leans_back,
    leaves_unnamed,
    name_subject,
    points_back,
)
from runlore.language.lexicon import FUNCTION_WORDS, VERBS, is_english, is_past, word_set, words_of
from runlore.language.sentences import sentences_of, split_blocks

_LONGEST_JOIN = 400
# Nobody says a sentence this long: it is pasted data.
_LONGEST_SENTENCE = 2_000
_LONGEST_LIST = 20

_ATTACHMENT = re.compile(r"\[\w{1,20}: [^\[\]]{0,500}\]")
# A statement inside a request: "Suggest a dish, given that I am vegan".
_WRAPPED = re.compile(
    r"\b(?:(?:given|considering|now|knowing|(?:keep|bear)(?:ing)? in mind|the fact) that|since"
    r"|because|considering|given|especially as) "
    r"(?=(?:I|we)\b|(?:my|our) (?:\w+ ){1,3}(?:is|are|has) )"
)
_STANDING_ORDER = re.compile(
    r"(?:please )?(?:(?:from now on|going forward|in (?:the )?future),? (?:please )?"
    r"|(?=(?:always|never) .{1,200} when I ask)"
    r"|(?=(?:always|never) (?:use|format|include|provide|answer|reply|respond|show|write|explain"
    r"|add|suggest|recommend|mention|give me|list|cite|ask|call|send|book|schedule|specify|confirm"
    r"|summari[sz]e|highlight|break|present|keep (?:\w+ )?(?:answers|replies|responses))\b))"
    r"(?P<wish>\w)",
    re.I,
)
# From here on, the turn is make-believe, or a text to work on.
_NOT_MEANT = re.compile(
    r"(?:please |now )?(?:(?:suppose|pretend|imagine|assume|hypothetically,?"
    r"|let['’]s (?:say|pretend|imagine|assume))(?: that)? (?:I|you|we)\b"
    r"|(?:translate|proofread|rewrite|rephrase|paraphrase|summari[sz]e)\b[^:]{0,60}:)",
    re.I,
)
_NEWS = re.compile(r"\bdid (?:I tell you|I mention|you know (?:that )?(?:I|my))\b", re.I)
_ROLE = re.compile(
    r"As (an? (?!result|rule|side|start|follow|first|next|test"
    r"|example)(?:[\w-]+ ){0,3}[\w-]+)(?:,|$)"
)
_DESCRIBED = re.compile(r"\b(my (?:\w+ ){0,2}\w+),? who (?!I\b|we\b)([^,]+)")
_PLACE = re.compile(r"\b(?:in|to) ([A-Z]\w+(?: [A-Z]\w+)?)$")
_NICKNAME = re.compile(r"(?i:(?:please |you can |just )?call me) ([A-Z]\w+)$")
_PROPOSAL = re.compile(r"[Ll]et['’]s (?=(?:go with|use|switch to|stick with) [A-Z`])")
# Speech drops its subject: "Went to Rome last week", "Been learning Dutch".
_DROPPED_SUBJECT = re.compile(r"(?:(?:just|finally|recently|also) )?(\w+) (\w+)", re.I)
_OBJECT_START = word_set("a an my to some up out back the")
_SHOWN = re.compile(
    r"\b(?P<verb>\w+) (?P<word>this|that) (?=(?P<noun>[a-z][\w-]+)(?: (?P<next>\w+))?)"
)
_TIME = re.compile(
    r"morning|afternoon|evening|week|month|year|past|summer|winter|spring|fall|coming"
)
_INTRODUCES = word_set("""
    found made got bought painted took wrote read met saw snapped played joined tried watched had
    across started finished discovered visited attended adopted built created make reading
""")
_MOOD = re.compile(r"excit|stok|pump|thrill|bless|tir|determin|inspir|suppos|us(?:ed)?$|amaz")
_TRAILING_COMMENT = re.compile(r",? (?:which|so that|because|as|and|but|so|like|since|when) |, ")
_SHOWING = re.compile(
    r"\b(?:this|these|those|such)\b|^\w+(?:['’]s| is| was) (?:so|way|really)\b", re.I
)
_GERUND = re.compile(r"[A-Z][a-z]+ing ")
_COMMENT = re.compile(r"(?:it|that|they)(?:['’]s|['’]re| is| was| were| are)\b", re.I)
_CODE = re.compile(r"[{}]|\\[(\[a-z]|\w\(.{0,80}\)[;:]|\s=\s|^\W*(?:#|//)")


def turn_statements(text: str) -> Iterator[str]:
    """The turn's durable statements, still in the first person."""
    statements: list[str] = []
    is_open = False  # Whether the last clause was kept, so that a pronoun can lean on it.
    sentences = takewhile(lambda sentence: not _NOT_MEANT.match(sentence), _sentences(text))
    opening = list(islice(sentences, 2))
    is_alone = len(opening) == 1
    for sentence in chain(opening, sentences):
        # The last one may still grow.
        yield from statements[:-1]
        del statements[:-1]
        if not is_english(sentence):
            if _is_foreign_statement(sentence):
                statements.append(sentence)
            continue
        for clause in _stated(sentence):
            is_open = _take(clause, statements, is_open=is_open)
        if is_alone and not statements and (stated := _plain_statement(sentence)):
            statements.append(_as_sentence(stated))
    yield from statements


def _plain_statement(sentence: str) -> str:
    """A turn of one sentence is no small talk if it lays down a rule or says how a thing is."""
    first, *more = split_clauses(sentence)
    text = first.text
    if more or is_question(sentence) or sentence.endswith("!") or _CODE.search(text):
        return ""
    if is_chatter(text) or is_reaction(text) or points_back(text, strict=True):
        return ""
    is_personal = not {"i", "me"}.isdisjoint(words_of(text))
    return text if is_matter_of_fact(text) and not (is_personal and _needs_context(text)) else ""


def _is_foreign_statement(sentence: str) -> bool:
    """The rules cannot read other languages, so they keep all but questions and short remarks."""
    unspaced = sum(letter >= "\u0e00" and letter.isalpha() for letter in sentence)
    is_long = sentence.count(" ") > 1 or unspaced > 4
    return is_long and not is_question(sentence) and not is_chatter(sentence)


def _sentences(text: str) -> Iterator[str]:
    """The turn's sentences. A list is folded into the sentence that introduces it."""
    text = _ATTACHMENT.sub("", text)
    lead_in, items = "", list[str]()
    for block in split_blocks(text):
        if lead_in and block.kind == "item" and len(items) < _LONGEST_LIST:
            items.append(plain(text[block.start : block.end]).rstrip("."))
            continue
        if lead_in:
            yield from _folded(lead_in, items)
            lead_in, items = "", []
        if block.kind not in ("prose", "item") or text[block.start] == ">":
            continue
        for start, end in sentences_of(text, block):
            if end - start > _LONGEST_SENTENCE or not (sentence := plain(text[start:end])):
                continue
            if sentence.endswith(":"):
                lead_in = sentence
            else:
                yield sentence
    if lead_in:
        yield from _folded(lead_in, items)


def _folded(lead_in: str, items: list[str]) -> Iterator[str]:
    if items and all(len(item) < 60 for item in items):
        yield f"{lead_in} {', '.join(items)}"
    else:
        yield lead_in
        yield from (item for item in items if len(item) <= _LONGEST_SENTENCE)


def _stated(sentence: str) -> Iterator[Clause]:
    """The sentence's clauses. One that asks gives way to the statement inside it, or is blank."""
    clauses = split_clauses(sentence)
    if is_question(sentence) and (role := _ROLE.match(sentence)):
        yield Clause("", f"I am {role[1]}")
    is_asking, previous = False, ""
    for clause in clauses:
        text = _as_statement(clause)
        if place := _PLACE.search(previous):
            text = re.sub(r"\b(going|flying|moving|went|moved) there\b", rf"\1 to {place[1]}", text)
        previous = text
        is_asking = is_request(text) or (is_asking and not re.match(r"(?:I|my)\b", text))
        is_doubted = clause is clauses[-1] and is_question(sentence) and not _NEWS.search(sentence)
        if not (is_asking or is_doubted or is_reaction(text)):
            yield Clause(clause.joint, text)
            continue
        if not is_asking and not is_doubted and (head := _before_comment(text)):
            yield Clause(clause.joint, head)
        yield Clause("", "")
        if wrapped := _WRAPPED.search(text):
            yield Clause("", text[wrapped.end() :])
        elif described := _DESCRIBED.search(text):
            yield Clause("", f"{described[1]} {described[2]}")


def _as_statement(clause: Clause) -> str:
    """The clause with its subject and its meaning spelled out."""
    text = _SHOWN.sub(_with_article, clause.text)
    if order := _STANDING_ORDER.match(text):
        wish = text[order.start("wish") :]
        first = wish.split(" ")[0].lower()
        if first in VERBS or first in ("always", "never", "only"):
            return f"I want the assistant to {wish[0].lower()}{wish[1:]}"
    if nickname := _NICKNAME.match(text):
        return f"I want to be called {nickname[1]}"
    if proposal := _PROPOSAL.match(text):
        return f"I decided to {text[proposal.end() :]}"
    return text if "," in clause.joint else _with_subject(text)


def _with_subject(text: str) -> str:
    opening = _DROPPED_SUBJECT.match(text)
    if not opening:
        return text
    verb, following = opening[1].lower(), opening[2].lower()
    lowered = text[0].lower() + text[1:]
    if verb == "been" and following.endswith("ing"):
        return f"I have {lowered}"
    if verb in ("hoping", "planning", "trying", "thinking") and following in ("to", "of", "my"):
        return text if re.search(r" (?:is|was|can|has) ", text) else f"I am {lowered}"
    has_object = following in _OBJECT_START or (verb == "started" and following.endswith("ing"))
    is_done = (is_past(verb) or verb == "had") and not _MOOD.match(verb)
    return f"I {lowered}" if is_done and has_object else text


def _with_article(match: re.Match[str]) -> str:
    """Makes "I painted this sunset" stand alone as "I painted a sunset"."""
    noun, following = match["noun"], match["next"] or "the"
    if noun in FUNCTION_WORDS or _TIME.match(noun) or noun.endswith(("s", "day", "ly", "ed")):
        return match[0]
    if match["verb"].lower() in _INTRODUCES:
        return f"{match['verb']} {'an' if noun[0] in 'aeiou' else 'a'} "
    is_described = match["word"] == "this" and substance(f"{noun} {following}") == 2
    return f"{match['verb']} the " if is_described else match[0]


def _before_comment(text: str) -> str:
    """The clause's opening, if that stands alone and only an afterthought spoils the rest."""
    for comment in reversed(list(_TRAILING_COMMENT.finditer(text))[:8]):
        head = text[: comment.start()]
        is_condition = comment[0].strip(", ") in ("when", "but") or re.match(
            r"(?i)(?:if|when|since|after|as)\b", head
        )
        if is_condition or not re.match(r"(?:I|[Mm]y|[Ww]e)\b", head) or substance(head) < 2:
            continue
        if is_durable(head) and not _needs_context(head):
            return head
    return ""


def _take(clause: Clause, statements: list[str], *, is_open: bool) -> bool:
    """Add the clause to the statements, alone or joined to the last. False if it was dropped."""
    text = clause.text
    if not words_of(text) or text.endswith(":") or _CODE.search(text) or text.count('"') % 2:
        return False
    if not _needs_context(text):
        if is_durable(text):
            statements.append(_as_sentence(text))
            return True
        # "I bought a car, a red Fiat": what follows a dash or "but" may qualify the statement.
        return is_open and _qualifies(clause) and _join(clause, statements)
    if is_open:
        named = name_subject(text[0].upper() + text[1:], statements[-1])
        if named and is_durable(named):
            statements.append(_as_sentence(named))
            return True
        if _adds_to(statements[-1], text) or _qualifies(clause):
            return _join(clause, statements)
    if head := _before_comment(text):
        statements.append(_as_sentence(head))
    elif wrapped := _WRAPPED.search(text):
        return _take(Clause("", text[wrapped.end() :]), statements, is_open=False)
    return False


def _needs_context(text: str) -> bool:
    if points_back(text, strict=True) or lacks_subject(text):
        return True
    return (leans_back(text) or leaves_unnamed(text)) and not find_entities(text)


def _adds_to(statement: str, text: str) -> bool:
    """Whether the text tells more of something in the statement, and is no mere comment on it."""
    if _GERUND.match(text):
        return False
    if _SHOWING.search(text) or _needs_context(f"{statement.rstrip('.')} and so {text}"):
        return False
    return substance(text) >= (1 if is_specific(text) else 4 if _COMMENT.match(text) else 3)


def _qualifies(clause: Clause) -> bool:
    return "but" in clause.joint and bool(re.search(r"n['’]t\b|\b(?:not|no|never)\b", clause.text))


def _join(clause: Clause, statements: list[str]) -> bool:
    if len(statements[-1]) + len(clause.text) > _LONGEST_JOIN:
        return False
    if clause.joint:
        statements[-1] = f"{statements[-1].removesuffix('.')}{clause.joint}{clause.text}."
    else:
        statements[-1] += f" {_as_sentence(clause.text)}"
    return True


def _as_sentence(clause: str) -> str:
    first = clause.split(" ", 1)[0]
    stop = "" if clause.endswith(('."', '!"', '?"')) else "."
    return (clause[0].upper() + clause[1:] if first.islower() else clause) + stop
