"""Conversations: remembering, searching and forgetting turns."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

from pydantic import BaseModel

from runlore.client.calls import Call, ask, sent
from runlore.client.methods.base import Defaults, Filter, Time
from runlore.language.messages import read_message
from runlore.model.errors import InvalidInput
from runlore.wire import routes
from runlore.wire.conversations import Found, HitsName, Ingested, TurnForgotten


class ConversationMethods(Defaults):
    @sent
    def remember(
        self,
        messages: str | Mapping[str, object] | BaseModel | Iterable[object],
        *,
        session_id: str | None = None,
        agent_id: str | None = None,
        timestamp: Time | float | None = None,
        timezone: str | None = None,
        supersedes: list[str] | None = None,
        inactivity_timeout_seconds: int | None = None,
        workspace: str | None = None,
        scope: str | None = None,
    ) -> Call[Ingested]:
        """Store what a user said, or OpenAI-, Anthropic- or LangChain-style messages.

        A message may carry its own `timestamp` and `observations`. System prompts are left out.
        A turn that is sent again is stored once, so a whole history can be sent after each reply.
        """
        turns = list(_turns(_listed(messages), timestamp))
        if not turns:
            raise InvalidInput("messages: there is no text to remember, so send some.")
        return ask(
            routes.INGEST,
            turns=turns,
            scope=self._scope(workspace, scope),
            session_id=session_id,
            agent_id=agent_id,
            timezone=timezone,
            supersedes=supersedes,
            inactivity_timeout_seconds=inactivity_timeout_seconds,
        )

    @sent
    def search(
        self,
        query: str,
        *,
        scope: str | None = None,
        mode: Literal["active", "deep"] | None = None,
        top_k: int | None = None,
        min_score: float | None = None,
        filter: Filter | None = None,
        include: list[HitsName] | None = None,
        include_timeline: bool = False,
        as_of: Time | None = None,
        max_tokens: int | None = None,
        explain: bool = False,
    ) -> Call[Found]:
        """Turns, facts and entities from every visible scope, or from the one named."""
        return ask(
            routes.SEARCH,
            q=query,
            scope=scope,
            mode=mode,
            top_k=top_k,
            min_score=min_score,
            filter=filter,
            include=include,
            include_timeline=include_timeline,
            as_of=as_of,
            max_tokens=max_tokens,
            explain=explain,
        )

    @sent
    def forget_turn(self, turn_id: str) -> Call[TurnForgotten]:
        """Forget one of the caller's turns in every scope. Sent again, it is refused."""
        return ask(routes.FORGET_TURN, turn_id=turn_id)


def _listed(messages: object) -> Iterable[object]:
    if isinstance(messages, Iterable) and not isinstance(messages, str | Mapping | BaseModel):
        return messages
    return [messages]


def _turns(messages: Iterable[object], timestamp: object) -> Iterator[dict[str, object]]:
    for number, message in enumerate(messages, 1):
        own = message if isinstance(message, Mapping) else {}
        observations = own.get("observations")
        for role, text in read_message(message, number):
            if role != "system":
                when = own.get("timestamp", timestamp)
                yield {"role": role, "text": text, "timestamp": when, "observations": observations}
                # A message can hold several turns, and its observations belong to the first.
                observations = None
