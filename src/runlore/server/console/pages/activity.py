"""What the service does by itself, and the record of what people did: webhooks, jobs, audit."""

from starlette.responses import Response

from runlore.model.errors import InvalidInput
from runlore.model.records import Event
from runlore.server.console.visit import Visit
from runlore.wire import routes
from runlore.wire.admin import NewWebhook

_EVENTS = {
    Event.CATEGORIZE: "A run was consolidated.",
    Event.CANDIDATE: "A fact or a convention waits for approval.",
    Event.QUARANTINE: "The screen held a write.",
    Event.CONFLICT: "Two memories contradict each other.",
    Event.CONVENTION_REMOVED: "A convention lost its last source.",
}


def webhooks(visit: Visit, created: NewWebhook | None = None, refusal: str = "") -> Response:
    return visit.render(
        "webhooks.html",
        422 if refusal else 200,
        page=visit.ask(routes.LIST_WEBHOOKS, **visit.paging),
        events=_EVENTS,
        created=created,
        refusal=refusal,
    )


def create_webhook(visit: Visit) -> Response:
    try:
        created = visit.ask(
            routes.CREATE_WEBHOOK, url=visit.field("url"), events=visit.fields("event")
        )
    except InvalidInput as error:
        return webhooks(visit, refusal=error.message)
    return webhooks(visit, created)


def deliveries(visit: Visit) -> Response:
    page = visit.ask(routes.LIST_DELIVERIES, id=visit.id, **visit.paging)
    return visit.render("deliveries.html", page=page)


def delete_webhook(visit: Visit) -> Response:
    visit.ask(routes.DELETE_WEBHOOK, id=visit.id)
    return visit.redirect(visit.url("webhooks"), "The webhook is deleted.")


def jobs(visit: Visit) -> Response:
    status = visit.query("status") or "failed"
    page = visit.ask(routes.LIST_JOBS, status=status, **visit.paging)
    return visit.render("jobs.html", page=page, status=status)


def retry(visit: Visit) -> Response:
    visit.ask(routes.RETRY_JOB, id=visit.id)
    return visit.redirect(visit.here, "It is queued again.")


def audit(visit: Visit) -> Response:
    filters = {name: visit.query(name) or None for name in ("action", "subject")}
    return visit.render("audit.html", page=visit.ask(routes.LIST_AUDIT, **filters, **visit.paging))
