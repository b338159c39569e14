"""The settings of the tenant, and of each workspace."""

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
    visit.ask(
        routes.PATCH_TENANT_SETTINGS,
        conventions=_numbers(visit, "candidateExpiryDays"),
        conversations=_numbers(visit, "inactivityTimeoutSeconds"),
        screening={"allowedImageHosts": visit.field("allowedImageHosts").replace(",", " ").split()},
    )
    return visit.redirect(visit.here, "The tenant's settings are saved.")


def save_workspace(visit: Visit) -> Response:
    promotable = visit.fields("promotable")
    categories = {type: {"promotable": type in promotable} for type in visit.fields("type")}
    if added := visit.field("new_type").lower():
        categories[added] = {"promotable": bool(visit.field("new_promotable"))}
    visit.ask(
        routes.PATCH_WORKSPACE_SETTINGS,
        id=visit.field("workspace"),
        semantic_categories=categories,
        consolidation=_numbers(visit, *_LIMITS),
        promotion={"workspaceCandidates": {"enabled": bool(visit.field("candidates"))}},
    )
    return visit.redirect(visit.here, "The workspace's settings are saved.")


def _numbers(visit: Visit, *names: str) -> dict[str, int | str | None]:
    """An empty field goes back to its default. What is no number is the operation's to refuse."""
    typed = {name: visit.field(name)[:18] for name in names}
    return {name: int(text) if text.isdecimal() else text or None for name, text in typed.items()}
