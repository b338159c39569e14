"""Episodes, their search, and procedures."""

from collections.abc import Sequence

from runlore.access.callers import visible_scopes
from runlore.memory.lookup import find_episode, find_procedure, kept_back
from runlore.memory.recall.hits import Hit
from runlore.memory.recall.query import read_query
from runlore.memory.recall.rank import rank
from runlore.memory.service import Service
from runlore.memory.views import episode_views, listed, paging, procedure_views
from runlore.model import limits
from runlore.model.access import Caller, Capability
from runlore.model.shelves import Group, ShelfKey
from runlore.store import episodes, procedures
from runlore.wire.base import ById, Items
from runlore.wire.episodes import EpisodeView, ListEpisodes, ProcedureView
from runlore.wire.memories import ListLocated

# Several of the best sentences tend to be of one episode.
_SENTENCES_AN_EPISODE = 5


def list_episodes(service: Service, caller: Caller, request: ListEpisodes) -> Items[EpisodeView]:
    """List episodes, the newest first, or search them with `query`. Needs `memory:read`."""
    caller.require(Capability.READ)
    with service.store.read(caller.tenant) as db:
        scopes = visible_scopes(db, caller, request.named_scope)
        if not (request.query and request.query.strip()):
            page = episodes.page(db, paging(request), scopes, open=request.status == "open")
            return listed(page, episode_views(db, caller, page.items))
    return Items(items=_search(service, caller, scopes, request.query, request.limit))


def _search(
    service: Service, caller: Caller, scopes: Sequence[str], text: str, limit: int
) -> list[EpisodeView]:
    limit = min(limit, limits.HITS)
    groups = (Group.HEADINGS, Group.FRAGMENTS)
    shelves = service.index.shelves([ShelfKey(caller.tenant, s, g) for s in scopes for g in groups])
    query = read_query(
        text,
        service.embedder.embed_query,
        service.now(),
        shelves,
        caller.user,
        service.embedder.name,
    )
    hits = rank(query, shelves, limit=limit * _SENTENCES_AN_EPISODE, keep=lambda _: True).hits
    best: dict[str, Hit] = {}
    with service.store.read(caller.tenant) as db:
        hidden = kept_back(db, caller, (hit.memory for hit in hits))
        for hit in hits:
            if hit.memory.episode_id and hit.memory.id not in hidden and len(best) < limit:
                best.setdefault(hit.memory.episode_id, hit)
        found = episodes.get_many(db, best)
        views = episode_views(db, caller, [found[id] for id in best if id in found])
    for view in views:
        view.match, view.relevance = best[view.id].passage, best[view.id].relevance
    return views


def get_episode(service: Service, caller: Caller, request: ById) -> EpisodeView:
    """Read an episode with its events. Needs `memory:read`."""
    caller.require(Capability.READ)
    with service.store.read(caller.tenant) as db:
        return episode_views(db, caller, [find_episode(db, caller, request.id)])[0]


def list_procedures(service: Service, caller: Caller, request: ListLocated) -> Items[ProcedureView]:
    """List procedures, the newest first. Needs `memory:read`."""
    caller.require(Capability.READ)
    with service.store.read(caller.tenant) as db:
        page = procedures.page(db, paging(request), visible_scopes(db, caller, request.named_scope))
        return listed(page, procedure_views(db, page.items))


def get_procedure(service: Service, caller: Caller, request: ById) -> ProcedureView:
    """Read a procedure. Needs `memory:read`."""
    caller.require(Capability.READ)
    with service.store.read(caller.tenant) as db:
        return procedure_views(db, [find_procedure(db, caller, request.id)])[0]
