"""Every operation's route. The server, its reference and the clients are all made from these."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from runlore.wire import (
    access,
    admin,
    archive,
    conversations,
    deletions,
    episodes,
    imports,
    memories,
    recall,
    settings,
)
from runlore.wire.base import ById, Items, Nothing, Paged, Snake
from runlore.wire.episodes import EpisodeView, ProcedureView
from runlore.wire.memories import Erased, ListLocated, MemoryView

In = TypeVar("In", bound=Snake)
Out = TypeVar("Out", bound=Snake)


@dataclass(frozen=True, eq=False)
class Route(Generic[In, Out]):
    """The request's fields come from the path, and from the query or a JSON body."""

    method: str
    path: str
    request: type[In]
    answer: type[Out]
    has_body: bool


ROUTES: list[Route[Any, Any]] = []


def _route(line: str, request: type[In], answer: type[Out], body: bool = False) -> Route[In, Out]:
    method, path = line.split()
    route = Route(method, path, request, answer, body or method in ("POST", "PATCH"))
    ROUTES.append(route)
    return route


_Memories = Items[MemoryView]
_Jobs = Items[admin.JobView]

APPEND = _route("POST /v1/memory/append", memories.Append, MemoryView)
APPEND_BATCH = _route("POST /v1/memory/append-batch", memories.AppendBatch, memories.AppendedBatch)
RECALL = _route("POST /v1/memory/recall", recall.Recall, recall.Recalled)
PROFILE = _route("GET /v1/profile", recall.GetProfile, recall.Profile)
CONSOLIDATE = _route("POST /v1/memory/consolidate", episodes.Consolidate, episodes.Consolidation)
LIST_MEMORIES = _route("GET /v1/memory", memories.ListMemories, _Memories)
GET_MEMORY = _route("GET /v1/memory/{id}", ById, MemoryView)
FORGET = _route("DELETE /v1/memory/{id}", memories.ForgetMemory, Erased)
GET_LINEAGE = _route("GET /v1/memory/{id}/lineage", ById, memories.Provenance)
REVIEW = _route("POST /v1/memory/{id}/review", memories.ReviewMemory, MemoryView)
LIST_QUARANTINE = _route("GET /v1/quarantine", ListLocated, _Memories)
LIST_CONFLICTS = _route("GET /v1/conflicts", ListLocated, Items[memories.ConflictView])

LIST_EPISODES = _route("GET /v1/episodes", episodes.ListEpisodes, Items[EpisodeView])
GET_EPISODE = _route("GET /v1/episodes/{id}", ById, EpisodeView)
FORGET_EPISODE = _route("DELETE /v1/episodes/{id}", ById, Erased)
CLOSE_EPISODE = _route("POST /v1/episodes/{id}/close", ById, episodes.Consolidation)
LIST_PROCEDURES = _route("GET /v1/procedures", ListLocated, Items[ProcedureView])
GET_PROCEDURE = _route("GET /v1/procedures/{id}", ById, ProcedureView)
FORGET_PROCEDURE = _route("DELETE /v1/procedures/{id}", ById, Erased)

LIST_CANDIDATES = _route("GET /v1/candidates", memories.ListCandidates, _Memories)
REVIEW_CANDIDATE = _route("POST /v1/candidates/{id}/review", memories.ReviewCandidate, MemoryView)
LIST_CONVENTIONS = _route("GET /v1/conventions", memories.ListConventions, _Memories)
RETIRE_CONVENTION = _route("POST /v1/conventions/{id}/retire", ById, MemoryView)

INGEST = _route("POST /ingestion/memory", conversations.Ingest, conversations.Ingested)
SEARCH = _route("POST /recall", conversations.Search, conversations.Found)
FORGET_TURN = _route(
    "DELETE /ingestion/memory/turns/{turn_id}",
    conversations.ForgetTurn,
    conversations.TurnForgotten,
)
ERASE = _route("POST /me/deletions", deletions.Erase, deletions.Receipt)
GET_RECEIPT = _route("GET /me/deletions/{request_id}", deletions.GetReceipt, deletions.Receipt)

IMPORT = _route("POST /v1/import", imports.Import, imports.Imported)
EXPORT = _route("GET /v1/archive", archive.Export, archive.Exported)
RESTORE = _route("POST /v1/archive", archive.Restore, archive.Restored)

EXCHANGE = _route("POST /auth/token-exchange", access.Exchange, access.TokenPair)
REFRESH = _route("POST /auth/refresh", access.Refresh, access.TokenPair)
CREDENTIAL_IN_BODY = (EXCHANGE, REFRESH)
VERIFY = _route("GET /auth/verify", Nothing, access.Verified)
GRANT = _route("POST /me/scope-memberships", access.CreateGrant, access.Granted)
LIST_GRANTS = _route("GET /me/scope-memberships", access.ListGrants, access.Memberships)
REVOKE_GRANT = _route(
    "DELETE /me/scope-memberships", access.RevokeGrant, access.GrantRevoked, body=True
)
CREATE_KEY = _route("POST /v1/keys", access.CreateKey, access.NewKey)
LIST_KEYS = _route("GET /v1/keys", Paged, Items[access.KeyView])
REVOKE_KEY = _route("DELETE /v1/keys/{id}", ById, access.KeyView)

GET_WORKSPACE_SETTINGS = _route(
    "GET /v1/workspaces/{id}/settings", ById, settings.WorkspaceSettings
)
PATCH_WORKSPACE_SETTINGS = _route(
    "PATCH /v1/workspaces/{id}/settings",
    settings.PatchWorkspaceSettings,
    settings.WorkspaceSettings,
)
GET_TENANT_SETTINGS = _route("GET /v1/tenant/settings", Nothing, settings.TenantSettings)
PATCH_TENANT_SETTINGS = _route(
    "PATCH /v1/tenant/settings", settings.PatchTenantSettings, settings.TenantSettings
)

CREATE_WEBHOOK = _route("POST /v1/webhooks", admin.CreateWebhook, admin.NewWebhook)
LIST_WEBHOOKS = _route("GET /v1/webhooks", Paged, Items[admin.WebhookView])
DELETE_WEBHOOK = _route("DELETE /v1/webhooks/{id}", ById, admin.WebhookView)
LIST_DELIVERIES = _route("GET /v1/webhooks/{id}/deliveries", admin.ListDeliveries, _Jobs)
LIST_JOBS = _route("GET /v1/jobs", admin.ListJobs, _Jobs)
GET_JOB = _route("GET /v1/jobs/{id}", ById, admin.JobView)
RETRY_JOB = _route("POST /v1/jobs/{id}/retry", ById, admin.JobView)
LIST_AUDIT = _route("GET /v1/audit", admin.ListAudit, Items[admin.AuditView])
OVERVIEW = _route("GET /v1/overview", Nothing, admin.Overview)
