"""The extractor that asks the configured LLM."""

from collections.abc import Sequence

from runlore.model.errors import Unavailable
from runlore.providers.llm import LLM, Found, LLMFailure, Source
from runlore.understanding.extraction import Brief, Message, Reading
from runlore.understanding.questions import question_before


class LLMExtractor:
    name = "llm"

    def __init__(self, llm: LLM) -> None:
        self._llm = llm

    def extract(self, messages: Sequence[Message], brief: Brief) -> Reading:
        sources = {
            at: Source(m.text, m.speaker, m.at, m.type, question_before(messages, at))
            for at, m in enumerate(messages)
            if m.wanted
        }
        try:
            answers = self._llm.extract(
                list(sources.values()),
                goal=brief.goal,
                instructions=brief.instructions,
                enough=brief.enough,
            )
        except LLMFailure as failure:
            raise Unavailable(f"The LLM failed to extract the facts: {failure}.") from None
        reading = Reading()
        for at, answer in zip(sources, answers, strict=True):
            if _is_trusted(answer, messages[at], brief):
                reading.facts[at] = answer.facts
        if invented := sum(answer.invented for answer in answers):
            reading.warnings.append(
                f"Dropped {invented} of the LLM's facts, which cannot be traced to their sources."
            )
        if unread := len(sources) - len(reading.facts):
            reading.warnings.append(
                f"The LLM gave no usable answer for {unread} of {len(sources)} sources,"
                " which were read without it."
            )
        return reading


def _is_trusted(answer: Found, message: Message, brief: Brief) -> bool:
    """An entry was written to be kept, so only instructions explain why it has no facts."""
    if answer.skipped:
        return False
    may_have_none = message.is_turn or bool(brief.instructions)
    return bool(answer.facts) or (may_have_none and not answer.invented)
