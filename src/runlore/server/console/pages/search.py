"""Recall, as an agent gets it, with the reasons for each result's rank."""

from starlette.responses import Response

from runlore.model.scopes import workspace_of
from runlore.server.console.visit import Visit
from runlore.wire import routes
from runlore.wire.conversations import HitView
from runlore.wire.recall import RecalledMemory

_HITS = 10


def search(visit: Visit) -> Response:
    """A workspace is asked as a task asks it. Anything else is asked as a conversation does."""
    query, scope = visit.query("q"), visit.query("scope") or None
    day = visit.query("as_of")
    common = {"as_of": f"{day}T23:59:59Z" if day else None, "explain": True}
    recalled = found = None
    ranked: list[RecalledMemory | HitView] = []
    if query and (workspace := workspace_of(scope or "")):
        run = visit.query("run") or None
        recalled = visit.ask(
            routes.RECALL, workspace_id=workspace, query=query, run_id=run, limit=_HITS, **common
        )
        ranked = [*recalled.tenant_entries, *recalled.session_entries, *recalled.workspace_entries]
    elif query:
        found = visit.ask(routes.SEARCH, q=query, scope=scope, top_k=_HITS, **common)
        ranked = [*found.hits.turns, *found.hits.observations]
    # One scale for every bar, so that results can be compared.
    shares = [abs(share) for hit in ranked for share in (hit.explain or {}).values()]
    return visit.render(
        "search.html",
        recalled=recalled,
        found=found,
        ranked=ranked,
        strongest=max(shares, default=0),
    )
