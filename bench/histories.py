"""Conversations as the store holds them once consolidated, and any part of them as an index."""

from contextlib import closing
from dataclasses import dataclass, replace
from itertools import groupby

from bench.cached_embedder import CachedEmbedder
from bench.workspace import Workspace
from runlore.index.shelf import Shelf
from runlore.jobs.upkeep import embed_waiting
from runlore.memory.service import Service
from runlore.model.scopes import workspace_scope
from runlore.model.shelves import Group, ShelfKey
from runlore.settings import read_settings
from runlore.store import feed, lineage
from runlore.wire import routes
from tests.cached_backbone import CACHE, CachedBackbone


@dataclass(frozen=True)
class History:
    # Each memory with its embedding. A turn has the id that its file gave it.
    turns: list
    facts: list
    # The facts drawn from each turn.
    drawn: dict

    def facts_of(self, turn_ids):
        return frozenset(fact.id for id in turn_ids for fact in self.drawn.get(id, ()))

    def only(self, turn_ids):
        """As if nothing else had been said."""
        facts = self.facts_of(turn_ids)
        return History(
            [pair for pair in self.turns if pair[0].id in turn_ids],
            [pair for pair in self.facts if pair[0].id in facts],
            self.drawn,
        )

    def still_open(self):
        turns = [(replace(turn, episode_id=None), vectors) for turn, vectors in self.turns]
        return History(turns, [], {})

    def shelves(self):
        return [shelf_of(self.turns), shelf_of(self.facts)]


def shelf_of(embedded):
    shelf = Shelf()
    for memory, embedding in embedded:
        shelf.put(memory, embedding)
    return shelf


def kept_service():
    """Its store stays on disk between runs. Delete it after a change to what is extracted."""
    settings = read_settings(data=CACHE / "histories")
    return closing(Service.open(settings, embedder=CachedEmbedder(), backbone=CachedBackbone()))


def consolidated(service, name, turns):
    """The turns are ingested and consolidated, unless the service's store already holds them."""
    workspace, scope = Workspace(service, name), workspace_scope(name)
    is_new = not workspace.ask(routes.LIST_EPISODES, limit=1).items
    for session, group in groupby(turns if is_new else (), lambda turn: turn["session"]):
        sent = [{field: turn[field] for field in ("role", "text", "timestamp")} for turn in group]
        workspace.call(routes.INGEST, turns=sent, scope=scope, session_id=str(session))
    for episode in reversed(workspace.ask(routes.LIST_EPISODES, status="open").items):
        workspace.call(routes.CLOSE_EPISODE, id=episode.id)
    while embed_waiting(service):
        pass

    with service.store.read(name) as db:
        stored, facts = (
            list(feed.changed_since(db, ShelfKey(name, scope, group), 0, service.embedder.name))
            for group in (Group.TURNS, Group.FACTS)
        )
        drawn = lineage.facts_drawn_from(db, (turn.id for turn, _ in stored))
    named = {(str(turn["session"]), turn["role"], turn["text"]): turn["id"] for turn in turns}
    ids = {turn.id: named[turn.run_id, turn.role, turn.content] for turn, _ in stored}
    return History(
        [(replace(turn, id=ids[turn.id]), vectors) for turn, vectors in stored if turn.searchable],
        [(fact, vectors) for fact, vectors in facts if fact.searchable],
        {ids[id]: each for id, each in drawn.items()},
    )
