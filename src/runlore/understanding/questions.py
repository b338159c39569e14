"""The question that a turn may be answering."""

from collections.abc import Iterable, Sequence

from runlore.language.facts.chatter import is_question
from runlore.language.facts.markup import plain
from runlore.language.facts.person import answer_opening
from runlore.language.host_blocks import without_host_blocks
from runlore.language.sentences import split_sentences
from runlore.understanding.extraction import Message

_READ_FROM_THE_END = 800
_LONGEST_QUESTION = 240
# "Which one?" and "And you?" say nothing without the sentence before them.
_SHORTEST_QUESTION = 13


def question_before(messages: Sequence[Message], at: int) -> str | None:
    """The last question that someone else asked, in the turns just before this one."""
    speaker = messages[at].speaker, messages[at].by_machine
    earlier = (m for m in reversed(messages[max(0, at - 3) : at]) if m.is_turn)
    asker = next((m for m in earlier if (m.speaker, m.by_machine) != speaker), None)
    return last_question(asker.text) if asker and messages[at].is_turn else None


def answer_openings(turns: Iterable[str]) -> tuple[str, ...]:
    """How the facts start that quote a question from one of these turns."""
    questions = (last_question(without_host_blocks(turn)) for turn in turns)
    return tuple(answer_opening(question) for question in questions if question)


def last_question(text: str) -> str | None:
    """The last run of questions, else the last sentence, since people omit question marks."""
    text = text[-_READ_FROM_THE_END:]
    sentences = [line for start, end in split_sentences(text) if (line := plain(text[start:end]))]
    asking = [at for at, sentence in enumerate(sentences) if is_question(sentence)]
    if not sentences:
        return None
    *before, question = sentences[: asking[-1] + 1] if asking else sentences
    for sentence in reversed(before):
        belongs = is_question(sentence) or len(question.encode()) < _SHORTEST_QUESTION
        if not belongs or len(sentence) + len(question) > _LONGEST_QUESTION:
            break
        question = f"{sentence} {question}"
    return question[-_LONGEST_QUESTION:]
