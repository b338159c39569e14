"""An LLM behind any OpenAI-compatible endpoint. Nothing that it says is trusted unchecked."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from pydantic import ValidationError

from runlore.language.dates import WEEKDAYS, resolve_dates, spell
from runlore.language.facts.person import reported
from runlore.language.grounding import is_grounded, is_supported
from runlore.language.sentences import split_sentences
from runlore.providers import prompts
from runlore.providers.prompts import Relation

if TYPE_CHECKING:
    import httpx2
    import openai

# What one call carries. With the prompt and the reply, it fits a context of 8,000 tokens.
CALL_CHARACTERS = 8_000
CALL_ITEMS = 20
_CONTEXT_CHARACTERS = 2_000
_LONGEST_SUMMARY = 1_000
_MOST_CLAIMS = 200
_LONGEST_ANSWER = 200
_RETRIES = 2
# The package reads the last one back, to know that the caller wants the raw reply.
_HEADERS_SENT = frozenset(
    {"host", "accept", "content-type", "content-length", "user-agent", "x-stainless-raw-response"}
)

_Reply = TypeVar("_Reply", bound=prompts.Reply)


class LLMFailure(Exception):
    """An outage, a timeout, a refusal or a broken reply. The message holds no text and no key."""


@dataclass(frozen=True, slots=True)
class Source:
    """An entry or a turn to take facts from."""

    text: str
    speaker: str
    at: datetime
    type: str
    # What a turn may be answering.
    question: str | None = None


@dataclass(slots=True)
class Found:
    """The model's answer for one source."""

    facts: list[str] = field(default_factory=list)
    # How many more it claimed, that cannot be traced to the source.
    invented: int = 0
    # Whether it left the source, or a part of it, unanswered.
    skipped: bool = False

    def take(self, claims: Sequence[str], source: Source, text: str) -> None:
        for claim in dict.fromkeys(map(_one_line, claims[:_MOST_CLAIMS])):
            if is_grounded(claim, text, speaker=source.speaker, at=source.at):
                fact = resolve_dates(claim, source.at)
            elif source.question and _answers(claim, source, text):
                # In the speaker's own words, so that the question's words can be forgotten with it.
                fact = reported(_one_line(text), source.speaker, source.question)
            else:
                self.invented += 1
                continue
            if fact not in self.facts:
                self.facts.append(fact)


def _answers(claim: str, source: Source, text: str) -> bool:
    both = f"{source.question} {text}"
    is_short = len(text) <= _LONGEST_ANSWER
    return is_short and is_grounded(claim, both, speaker=source.speaker, at=source.at)


class LLM:
    """Extracts, summarises and compares. Each method gives a whole answer or raises LLMFailure."""

    def __init__(self, base_url: str, model: str, api_key: str | None, timeout: float) -> None:
        self.model = model
        self._base_url = base_url
        self._api_key = api_key
        self._timeout = timeout

    def extract(
        self, sources: Sequence[Source], *, goal: str | None, instructions: str | None, enough: int
    ) -> list[Found]:
        """What the model found in each source. One with `enough` facts is read no further."""
        pieces = [(i, text) for i, source in enumerate(sources) for text in _pieces(source.text)]
        found = [Found() for _ in sources]
        for batch in _batches([len(text) for _, text in pieces]):
            asked = dict(
                enumerate(pieces[n] for n in batch if len(found[pieces[n][0]].facts) < enough)
            )
            if not asked:
                continue
            data = {
                "goal": goal and goal[:_CONTEXT_CHARACTERS],
                "instructions": instructions and instructions[:_CONTEXT_CHARACTERS],
                "sources": [_describe(id, sources[i], text) for id, (i, text) in asked.items()],
            }
            for answer in self._ask(prompts.EXTRACT, data, prompts.Extraction).sources:
                if piece := asked.pop(answer.id, None):
                    found[piece[0]].take(answer.facts, sources[piece[0]], piece[1])
            for i, _ in asked.values():
                found[i].skipped = True
        return found

    def summarise(self, goal: str | None, facts: Sequence[str]) -> str:
        """A sentence or two about an episode, from its goal and as many facts as fit a call."""
        goal = goal and goal[:_CONTEXT_CHARACTERS]
        clipped = [fact[:_CONTEXT_CHARACTERS] for fact in facts]
        shown = [clipped[n] for n in next(_batches([len(fact) for fact in clipped]), range(0))]
        reply = self._ask(prompts.SUMMARISE, {"goal": goal, "facts": shown}, prompts.Summary)
        summary = _one_line(reply.summary)
        if len(summary) > _LONGEST_SUMMARY:
            raise LLMFailure(f"broken reply: the summary is over {_LONGEST_SUMMARY} characters")
        if not is_supported(summary, [goal or "", *shown]):
            raise LLMFailure("broken reply: the summary cannot be traced to the facts")
        if goal and is_supported(summary, [goal]):
            raise LLMFailure("broken reply: the summary only repeats the goal")
        return summary

    def judge(self, pairs: Sequence[tuple[str, str]]) -> list[Relation]:
        """How each pair's statements relate. A pair too long to show whole is compatible."""
        relations: list[Relation] = ["compatible"] * len(pairs)
        sizes = {i: len(first) + len(second) for i, (first, second) in enumerate(pairs)}
        shown = [i for i, size in sizes.items() if size <= CALL_CHARACTERS]
        for batch in _batches([sizes[i] for i in shown]):
            data = [
                {"id": n, "first": pairs[shown[n]][0], "second": pairs[shown[n]][1]} for n in batch
            ]
            verdicts = self._ask(prompts.JUDGE, {"pairs": data}, prompts.Verdicts).pairs
            if sorted(verdict.id for verdict in verdicts) != list(batch):
                raise LLMFailure("broken reply: it does not answer each pair exactly once")
            for verdict in verdicts:
                relations[shown[verdict.id]] = verdict.relation
        return relations

    def close(self) -> None:
        """Close the connections, if any were made."""
        if client := self.__dict__.pop("_client", None):
            client.close()

    @cached_property
    def _client(self) -> "openai.OpenAI":
        import httpx2
        import openai

        return openai.OpenAI(
            base_url=self._base_url,
            api_key="set by _own_headers",
            timeout=self._timeout,
            max_retries=_RETRIES,
            http_client=httpx2.Client(event_hooks={"request": [self._own_headers]}),
        )

    def _own_headers(self, request: "httpx2.Request") -> None:
        # The package adds headers from OPENAI_* variables, which were meant for another host.
        for name in set(request.headers) - _HEADERS_SENT:
            del request.headers[name]
        if self._api_key:
            request.headers["Authorization"] = f"Bearer {self._api_key}"

    def _ask(self, prompt: str, data: Mapping[str, object], shape: type[_Reply]) -> _Reply:
        import openai

        # Errors are raised `from None` because a server's own message may quote the request.
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=self.model,
                messages=[
                    {"role": "system", "content": prompt},
                    {"role": "user", "content": _as_data(data)},
                ],
                response_format={
                    "type": "json_schema",
                    "json_schema": {
                        "name": shape.__name__,
                        "strict": True,
                        "schema": shape.model_json_schema(),
                    },
                },
            )
        except openai.APITimeoutError:
            raise LLMFailure(f"timeout: no reply within {self._timeout:g} seconds") from None
        except openai.APIConnectionError:
            raise LLMFailure("outage: the endpoint cannot be reached") from None
        except openai.APIStatusError as error:
            cause = "outage" if error.status_code >= 500 or error.status_code == 429 else "refusal"
            raise LLMFailure(f"{cause}: the endpoint answered HTTP {error.status_code}") from None
        try:
            return shape.model_validate_json(_content(response.content))
        except ValidationError:
            raise LLMFailure("broken reply: it is not JSON of the requested shape") from None


def _content(body: bytes) -> str:
    choice = prompts.Completion.model_validate_json(body).choices[0]
    if choice.message.refusal or choice.finish_reason == "content_filter":
        raise LLMFailure("refusal: the model declined to answer")
    if choice.finish_reason == "length":
        raise LLMFailure("broken reply: it was cut off at the model's length limit")
    return choice.message.content or ""


def _as_data(data: Mapping[str, object]) -> str:
    # Some servers read "<|im_end|>" as a control token wherever it stands.
    return json.dumps(data, ensure_ascii=False).replace("<|", "\\u003c|")


def _describe(number: int, source: Source, text: str) -> dict[str, object]:
    written = f"{WEEKDAYS[source.at.weekday()].title()} {spell(source.at.date())}"
    return {
        "id": number,
        "type": source.type,
        "speaker": source.speaker,
        "written": written,
        **({"question": source.question} if source.question else {}),
        "text": text,
    }


def _one_line(text: str) -> str:
    return " ".join(text.replace("\0", "\ufffd").split())


def _pieces(text: str) -> Iterator[str]:
    """The text in parts that fit a call, cut between sentences where there are any."""
    start = 0
    while len(text) - start > CALL_CHARACTERS:
        spans = split_sentences(text[start : start + CALL_CHARACTERS])
        cut = spans[-2][1] if len(spans) > 1 else CALL_CHARACTERS
        yield text[start : start + cut]
        start += cut
    if text[start:].strip():
        yield text[start:]


def _batches(sizes: Sequence[int]) -> Iterator[range]:
    """Runs of consecutive items that fit one call."""
    start = total = 0
    for i, size in enumerate(sizes):
        if i > start and (total + size > CALL_CHARACTERS or i - start == CALL_ITEMS):
            yield range(start, i)
            start, total = i, 0
        total += size
    if sizes:
        yield range(start, len(sizes))
