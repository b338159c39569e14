"""Recall, as an agent gets it, with the reasons for each result's rank."""

from starlette.responses import Response

from runlore.model.scopes import workspace_of
from runlore.server.console.visit import Visit
from runlore.wire import routes

_HITS = 10


def search(visit: Visit) -> Response:
    """A workspace is asked as a task asks it. Anything else is asked as a conversation does."""
    query, scope = visit.query("q"), visit.query("scope") or None
    day = visit.query("as_of")
    common = {"as_of": f"{day}T23:59:59Z" if day else None, "explain": True}
    recalled = found = None
    if query and (workspace := workspace_of(scope or "")):
        run = visit.query("run") or None
        recalled = visit.ask(
            routes.RECALL, workspace_id=workspace, query=query, run_id=run, limit=_HITS, **common
        )
    elif query:
        found = visit.ask(routes.SEARCH, q=query, scope=scope, top_k=_HITS, **common)
    return visit.render("search.html", recalled=recalled, found=found)
