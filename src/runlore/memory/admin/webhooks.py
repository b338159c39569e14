"""Registering webhooks."""

import base64
import secrets

from runlore.memory.lookup import not_found
from runlore.memory.service import Service
from runlore.memory.views import listed, paging
from runlore.model.access import Caller, Capability
from runlore.model.ids import new_id
from runlore.model.records import Webhook
from runlore.store import audit
from runlore.store.session import Reader
from runlore.store.webhooks import WEBHOOKS
from runlore.wire.admin import CreateWebhook, NewWebhook, WebhookView
from runlore.wire.base import ById, Items, Paged


def create_webhook(service: Service, caller: Caller, request: CreateWebhook) -> NewWebhook:
    """Register a webhook. Its signing secret is shown this once. Needs `tenant:admin`."""
    caller.require(Capability.ADMIN)
    service.courier.check(request.url)
    with service.store.write(caller.tenant) as tx:
        webhook = Webhook(
            tenant=tx.tenant,
            id=new_id("hook"),
            url=request.url,
            events=tuple(dict.fromkeys(request.events)),
            secret="whsec_" + base64.b64encode(secrets.token_bytes(32)).decode(),
            created_at=tx.now,
            arrival=tx.arrival(),
        )
        WEBHOOKS.save(tx, webhook)
        audit.record(tx, caller, "webhook.create", webhook.id, events=webhook.events)
    return NewWebhook.model_validate(webhook, from_attributes=True)


def list_webhooks(service: Service, caller: Caller, request: Paged) -> Items[WebhookView]:
    """List webhooks. Needs `tenant:admin`."""
    caller.require(Capability.ADMIN)
    with service.store.read(caller.tenant) as db:
        page = WEBHOOKS.page(db, paging(request))
    return listed(page, [WebhookView.model_validate(w, from_attributes=True) for w in page.items])


def delete_webhook(service: Service, caller: Caller, request: ById) -> WebhookView:
    """Remove a webhook. What is queued for it is not sent. Needs `tenant:admin`."""
    caller.require(Capability.ADMIN)
    with service.store.write(caller.tenant) as tx:
        webhook = find_webhook(tx, request.id)
        WEBHOOKS.remove(tx, [webhook.id])
        audit.record(tx, caller, "webhook.delete", webhook.id)
    return WebhookView.model_validate(webhook, from_attributes=True)


def find_webhook(db: Reader, id: str) -> Webhook:
    webhook = WEBHOOKS.get(db, id)
    if webhook is None:
        raise not_found("webhook", id)
    return webhook
