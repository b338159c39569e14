"""Keys, grants, erasure, settings, webhooks, jobs and the audit log."""

from collections.abc import Mapping
from typing import Any, Literal, Unpack

from runlore.client.calls import Call, ask, sent
from runlore.client.methods.base import Defaults, Page
from runlore.wire import access, admin, routes
from runlore.wire.base import Items
from runlore.wire.deletions import Receipt
from runlore.wire.settings import TenantSettings, WorkspaceSettings


class AdministrationMethods(Defaults):
    @sent
    def whoami(self) -> Call[access.Verified]:
        """The caller's tenant, user, capabilities and visible scopes."""
        return ask(routes.VERIFY)

    @sent
    def create_key(
        self,
        user: str,
        capabilities: list[str],
        *,
        workspaces: list[str] | None = None,
        label: str | None = None,
    ) -> Call[access.NewKey]:
        """A new key, shown this once. Without `workspaces` it has them all."""
        return ask(
            routes.CREATE_KEY,
            user_id=user,
            capabilities=capabilities,
            workspaces=workspaces,
            label=label,
        )

    @sent
    def list_keys(self, **page: Unpack[Page]) -> Call[Items[access.KeyView]]:
        """The tenant's keys, without their secrets."""
        return ask(routes.LIST_KEYS, **page)

    @sent
    def revoke_key(self, id: str) -> Call[access.KeyView]:
        """End a key, and every token that was made from it."""
        return ask(routes.REVOKE_KEY, id=id)

    @sent
    def create_token(
        self, api_key: str, *, user: str | None = None, session_id: str | None = None
    ) -> Call[access.TokenPair]:
        """Exchange a key for a short-lived token, for its own user or another."""
        return ask(routes.EXCHANGE, api_key=api_key, user_id=user, session_id=session_id)

    @sent
    def refresh_token(self, refresh_token: str) -> Call[access.TokenPair]:
        """A new pair of tokens."""
        return ask(routes.REFRESH, refresh_token=refresh_token)

    @sent
    def grant(self, user: str, scope: str, *, role: str | None = None) -> Call[access.Granted]:
        """Let a user see a `team:` or `project:` scope."""
        return ask(routes.GRANT, user_id=user, scope_id=scope, role=role)

    @sent
    def list_grants(
        self, *, user: str | None = None, scope: str | None = None
    ) -> Call[access.Memberships]:
        """Who was granted which scope."""
        return ask(routes.LIST_GRANTS, user_id=user, scope_id=scope)

    @sent
    def revoke_grant(self, user: str, scope: str) -> Call[access.GrantRevoked]:
        """Take a scope away from a user."""
        return ask(routes.REVOKE_GRANT, user_id=user, scope_id=scope)

    @sent
    def erase(
        self,
        kind: Literal["memory", "scope", "user", "user_scope"],
        value: str,
        *,
        owner: str | None = None,
        idempotency_key: str | None = None,
    ) -> Call[Receipt]:
        """Erase a memory, a scope or a user. For a turn id, `owner` says whose copies."""
        target = {"kind": kind, "value": value, "owner_user_id": owner}
        return ask(routes.ERASE, target=target, idempotency_key=idempotency_key)

    @sent
    def get_receipt(self, request_id: str) -> Call[Receipt]:
        """The receipt of an earlier erasure."""
        return ask(routes.GET_RECEIPT, request_id=request_id)

    @sent
    def get_workspace_settings(self, *, workspace: str | None = None) -> Call[WorkspaceSettings]:
        """A workspace's types and its rules for consolidation."""
        return ask(routes.GET_WORKSPACE_SETTINGS, id=self._workspace(workspace))

    @sent
    def update_workspace_settings(
        self, changes: Mapping[str, Any], *, workspace: str | None = None
    ) -> Call[WorkspaceSettings]:
        """Merge nested changes into a workspace's settings. None restores a default."""
        route = routes.PATCH_WORKSPACE_SETTINGS
        return Call(route, route.request.parse({**changes, "id": self._workspace(workspace)}))

    @sent
    def get_tenant_settings(self) -> Call[TenantSettings]:
        """The settings for conventions, conversations and screening."""
        return ask(routes.GET_TENANT_SETTINGS)

    @sent
    def update_tenant_settings(self, changes: Mapping[str, Any]) -> Call[TenantSettings]:
        """Merge nested changes into the tenant's settings. None restores a default."""
        route = routes.PATCH_TENANT_SETTINGS
        return Call(route, route.request.parse(changes))

    @sent
    def create_webhook(self, url: str, events: list[str]) -> Call[admin.NewWebhook]:
        """Send events to a URL. The answer's `secret` is shown this once."""
        return ask(routes.CREATE_WEBHOOK, url=url, events=events)

    @sent
    def list_webhooks(self, **page: Unpack[Page]) -> Call[Items[admin.WebhookView]]:
        """The tenant's webhooks, without their secrets."""
        return ask(routes.LIST_WEBHOOKS, **page)

    @sent
    def delete_webhook(self, id: str) -> Call[admin.WebhookView]:
        """Stop sending events to a webhook."""
        return ask(routes.DELETE_WEBHOOK, id=id)

    @sent
    def list_deliveries(self, webhook_id: str, **page: Unpack[Page]) -> Call[Items[admin.JobView]]:
        """What was sent to a webhook, and how it answered."""
        return ask(routes.LIST_DELIVERIES, id=webhook_id, **page)

    @sent
    def list_jobs(
        self, *, kind: str | None = None, status: str | None = None, **page: Unpack[Page]
    ) -> Call[Items[admin.JobView]]:
        """Background work: queued, running, done or failed."""
        return ask(routes.LIST_JOBS, kind=kind, status=status, **page)

    @sent
    def get_job(self, id: str) -> Call[admin.JobView]:
        """One job, such as a consolidation that was not waited for."""
        return ask(routes.GET_JOB, id=id)

    @sent
    def retry_job(self, id: str) -> Call[admin.JobView]:
        """Queue a failed job again."""
        return ask(routes.RETRY_JOB, id=id)

    @sent
    def list_audit(
        self, *, action: str | None = None, subject: str | None = None, **page: Unpack[Page]
    ) -> Call[Items[admin.AuditView]]:
        """Who did what, by id."""
        return ask(routes.LIST_AUDIT, action=action, subject=subject, **page)

    @sent
    def overview(self) -> Call[admin.Overview]:
        """Counts of what is remembered, and of what waits for review."""
        return ask(routes.OVERVIEW)
