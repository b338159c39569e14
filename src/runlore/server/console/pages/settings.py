"""The settings of the tenant, and of each workspace."""

from collections.abc import Mapping
from typing import Any

from starlette.responses import Response

from runlore.model.scopes import workspace_of
from runlore.server.console.visit import Visit
from runlore.wire import routes

_LIMITS = ("maxEntries", "maxFactsPerEntry", "maxFragments", "idleSeconds")


def settings(visit: Visit) -> Response:
    workspaces = list(filter(None, map(workspace_of, visit.scopes)))
    chosen = visit.query("workspace") or next(iter(workspaces), "")
    return visit.render(
        "settings.html",
        tenant=visit.ask_if_allowed(routes.GET_TENANT_SETTINGS),
        workspaces=workspaces,
        chosen=chosen,
        workspace=chosen and visit.ask_if_allowed(routes.GET_WORKSPACE_SETTINGS, id=chosen),
    )


def save_tenant(visit: Visit) -> Response:
    hosts = visit.field("allowedImageHosts").replace(",", " ").split()
    wanted = {
        "conventions": _numbers(visit, "candidateExpiryDays"),
        "conversations": _numbers(visit, "inactivityTimeoutSeconds"),
        "screening": {"allowedImageHosts": hosts},
    }
    current = visit.ask(routes.GET_TENANT_SETTINGS).model_dump()
    visit.ask(routes.PATCH_TENANT_SETTINGS, **_changes(current, wanted))
    return visit.redirect(visit.here, "The tenant's settings are saved.")


def save_workspace(visit: Visit) -> Response:
    id, promotable = visit.field("workspace"), visit.fields("promotable")
    categories = {type: {"promotable": type in promotable} for type in visit.fields("type")}
    if added := visit.field("new_type").lower():
        categories[added] = {"promotable": bool(visit.field("new_promotable"))}
    wanted = {
        "semanticCategories": categories,
        "consolidation": _numbers(visit, *_LIMITS),
        "promotion": {"workspaceCandidates": {"enabled": bool(visit.field("candidates"))}},
    }
    current = visit.ask(routes.GET_WORKSPACE_SETTINGS, id=id).model_dump()
    visit.ask(routes.PATCH_WORKSPACE_SETTINGS, id=id, **_changes(current, wanted))
    return visit.redirect(visit.here, "The workspace's settings are saved.")


def _changes(current: Mapping[str, Any], wanted: Mapping[str, Any]) -> dict[str, Any]:
    """Only these are sent, so that the audit log says what changed and defaults stay defaults."""
    return {
        name: _changes(current.get(name, {}), value) if isinstance(value, Mapping) else value
        for name, value in wanted.items()
        if value != current.get(name)
    }


def _numbers(visit: Visit, *names: str) -> dict[str, int | str | None]:
    """An empty field goes back to its default. What is no number is the operation's to refuse."""
    typed = {name: visit.field(name)[:18] for name in names}
    return {name: int(text) if text.isdecimal() else text or None for name, text in typed.items()}
