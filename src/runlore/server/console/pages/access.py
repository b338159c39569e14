"""Keys and grants."""

from starlette.responses import Response

from runlore.model.errors import InvalidInput
from runlore.server.console.visit import Visit
from runlore.wire import routes
from runlore.wire.access import NewKey


def keys(visit: Visit, created: NewKey | None = None, refusal: str = "") -> Response:
    page = visit.ask(routes.LIST_KEYS, **visit.paging)
    status = 422 if refusal else 200
    return visit.render("keys.html", status, page=page, created=created, refusal=refusal)


def create_key(visit: Visit) -> Response:
    """Answers with the page itself, because the key must not pass through a cookie or a URL."""
    workspaces = [name.strip() for name in visit.field("workspaces").split(",") if name.strip()]
    try:
        created = visit.ask(
            routes.CREATE_KEY,
            user_id=visit.field("user"),
            capabilities=visit.fields("capability"),
            workspaces=workspaces or None,
            label=visit.field("label") or None,
        )
    except InvalidInput as error:
        return keys(visit, refusal=error.message)
    return keys(visit, created)


def revoke_key(visit: Visit) -> Response:
    visit.ask(routes.REVOKE_KEY, id=visit.id)
    return visit.redirect(visit.here, "The key is revoked, with its tokens and sessions.")


def grants(visit: Visit, refusal: str = "") -> Response:
    page = visit.page_of(visit.ask(routes.LIST_GRANTS).memberships)
    return visit.render("grants.html", 422 if refusal else 200, page=page, refusal=refusal)


def grant(visit: Visit) -> Response:
    try:
        granted = visit.ask(
            routes.GRANT,
            user_id=visit.field("user"),
            scope_id=f"{visit.field('kind')}:{visit.field('name')}",
            role=visit.field("role") or "member",
        )
    except InvalidInput as error:
        return grants(visit, error.message)
    return visit.redirect(visit.url("grants"), granted.note)


def revoke_grant(visit: Visit) -> Response:
    revoked = visit.ask(
        routes.REVOKE_GRANT, user_id=visit.field("user"), scope_id=visit.field("scope")
    )
    return visit.redirect(visit.here, revoked.note)
