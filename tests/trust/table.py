"""Who may use each way in. A route, a tool or a page that has no row here fails the tests."""

from dataclasses import dataclass, field

from runlore.wire import routes
from tests.api import ADMIN, CURATE, READ, WRITE

# As `elsewhere`: it concerns the whole tenant, so a key's workspaces make no difference.
TENANT_WIDE = None


@dataclass(frozen=True)
class Row:
    """`$name` stands for that thing of a `Tenant`."""

    # Any one of these is enough.
    needs: set[str]
    fields: dict = field(default_factory=dict)
    # The status for a caller who is not in the workspace, and for one of another tenant.
    elsewhere: int | None = TENANT_WIDE
    abroad: int = 200
    # What a read shows to a caller who may see it. A row without this is a write.
    shows: str | None = None
    # What it needs on top of one of `needs`.
    also: set[str] = field(default_factory=set)


def named(needs, shows=None, abroad=200, **fields):
    """It names the workspace, which in another tenant is another one."""
    return Row(needs, {"workspaceId": "menu", **fields}, 403, abroad, shows)


def by_id(needs, id, shows=None, elsewhere=404, **fields):
    return Row(needs, {"id": id, **fields}, elsewhere, 404, shows)


def administered(shows=None, abroad=200, **fields):
    return Row({ADMIN}, fields, TENANT_WIDE, abroad, shows)


_GRANT = {"user_id": "$grantee", "scope_id": "team:eng"}
_TURNS = [{"role": "user", "text": "Hello."}]
_HOOK = "https://receiver.invalid/hook"

API = {
    routes.APPEND: named({WRITE}, content="The oven is hot."),
    routes.APPEND_BATCH: named({WRITE}, entries=[{"content": "The oven is hot."}]),
    routes.RECALL: named({READ}, "$fact", query="risotto"),
    routes.PROFILE: named({READ}, "$decision"),
    routes.CONSOLIDATE: named({CURATE}, abroad=404, runId="$run"),
    routes.LIST_MEMORIES: named({READ}, "$fact"),
    routes.GET_MEMORY: by_id({READ}, "$fact", "$secret"),
    routes.FORGET: by_id({WRITE, CURATE}, "$fact"),
    routes.GET_LINEAGE: by_id({READ}, "$fact", "$secret"),
    routes.REVIEW: by_id({CURATE}, "$held", action="release"),
    routes.LIST_QUARANTINE: named({CURATE}, "$held"),
    routes.LIST_CONFLICTS: named({READ}, "$outdated"),
    routes.LIST_EPISODES: named({READ}, "$episode"),
    routes.GET_EPISODE: by_id({READ}, "$episode", "$secret"),
    routes.FORGET_EPISODE: by_id({CURATE}, "$episode"),
    routes.CLOSE_EPISODE: by_id({CURATE}, "$open_episode"),
    routes.LIST_PROCEDURES: named({READ}, "$procedure"),
    routes.GET_PROCEDURE: by_id({READ}, "$procedure", "$secret"),
    routes.FORGET_PROCEDURE: by_id({CURATE}, "$procedure"),
    routes.LIST_CANDIDATES: named({ADMIN}, "$candidate"),
    routes.REVIEW_CANDIDATE: by_id({ADMIN}, "$candidate", action="approve"),
    routes.LIST_CONVENTIONS: Row({READ, ADMIN}, shows="$convention"),
    routes.RETIRE_CONVENTION: administered(abroad=404, id="$convention"),
    routes.INGEST: Row({WRITE}, {"scope": "project:menu", "turns": _TURNS}, 403),
    routes.SEARCH: Row({READ}, {"scope": "project:menu", "q": "bought"}, 403, shows="$turn"),
    routes.FORGET_TURN: Row({WRITE}, {"turn_id": "$turn"}, 404, 404),
    routes.ERASE: administered(abroad=404, target={"kind": "memory", "value": "$fact"}),
    routes.GET_RECEIPT: administered("$secret", 404, request_id="$receipt"),
    routes.IMPORT: Row({WRITE}, {"scope": "project:menu", "notes": [{"text": "Hello."}]}, 403),
    routes.EXPORT: Row({READ}, {"scope": "project:menu"}, 403, shows="$fact"),
    routes.RESTORE: Row({WRITE}, {"scope": "project:menu", "origin": "team:a"}, 403, also={CURATE}),
    routes.VERIFY: Row(set(), elsewhere=200, shows="$scope"),
    routes.GRANT: administered(**_GRANT),
    routes.LIST_GRANTS: administered("$grantee"),
    routes.REVOKE_GRANT: administered(abroad=404, **_GRANT),
    routes.CREATE_KEY: administered(userId="cy", capabilities=[READ]),
    routes.LIST_KEYS: administered("$key"),
    routes.REVOKE_KEY: administered(abroad=404, id="$key"),
    routes.GET_WORKSPACE_SETTINGS: Row({READ, ADMIN}, {"id": "menu"}, 403, shows="$category"),
    routes.PATCH_WORKSPACE_SETTINGS: Row({ADMIN}, {"id": "menu", "promotion": None}, 403),
    routes.GET_TENANT_SETTINGS: administered("$image_host"),
    routes.PATCH_TENANT_SETTINGS: administered(screening=None),
    routes.CREATE_WEBHOOK: administered(url=_HOOK, events=["categorize"]),
    routes.LIST_WEBHOOKS: administered("$webhook"),
    routes.DELETE_WEBHOOK: administered(abroad=404, id="$webhook"),
    routes.LIST_DELIVERIES: administered("$delivery", 404, id="$webhook"),
    routes.LIST_JOBS: administered("$job"),
    routes.GET_JOB: by_id({ADMIN, CURATE}, "$job", "$open_episode"),
    routes.RETRY_JOB: administered(abroad=404, id="$job"),
    routes.LIST_AUDIT: administered("$key"),
    routes.OVERVIEW: Row({READ, ADMIN}, elsewhere=200, shows="$scope"),
}

TOOLS = {
    "append": API[routes.APPEND],
    "recall": API[routes.RECALL],
    "profile": API[routes.PROFILE],
    "consolidate": API[routes.CONSOLIDATE],
    "forget": API[routes.FORGET],
}

# A page answers a refusal with a page, so only what it shows and changes is compared.
PAGES = {
    "GET /": Row({READ}, elsewhere=200, shows="$episode"),
    "GET /review": Row({CURATE}, elsewhere=200, shows="$held"),
    "POST /review": by_id({CURATE}, "$held", queue="quarantine", action="release"),
    "GET /conflicts": Row({READ}, elsewhere=200, shows="$outdated"),
    "GET /conventions": API[routes.LIST_CONVENTIONS],
    "POST /conventions/{id}/retire": API[routes.RETIRE_CONVENTION],
    "GET /search": API[routes.SEARCH],
    "GET /memories": API[routes.LIST_MEMORIES],
    "GET /memories/{id}": API[routes.GET_MEMORY],
    "POST /memories/{id}/restore": by_id({CURATE}, "$outdated"),
    "POST /forget/{id}": API[routes.FORGET],
    "GET /episodes": API[routes.LIST_EPISODES],
    "GET /episodes/{id}": API[routes.GET_EPISODE],
    "POST /episodes/{id}/close": API[routes.CLOSE_EPISODE],
    "GET /procedures": API[routes.LIST_PROCEDURES],
    "GET /procedures/{id}": API[routes.GET_PROCEDURE],
    "GET /settings": API[routes.GET_TENANT_SETTINGS],
    "POST /settings/tenant": administered(candidateExpiryDays="3"),
    "POST /settings/workspace": Row({ADMIN}, {"workspace": "menu", "maxEntries": "9"}, 403),
    "GET /keys": API[routes.LIST_KEYS],
    "POST /keys": administered(user="cy", capability=READ),
    "POST /keys/{id}/revoke": API[routes.REVOKE_KEY],
    "GET /grants": API[routes.LIST_GRANTS],
    "POST /grants": administered(user="cy", kind="team", name="eng"),
    "POST /grants/revoke": administered(user="$grantee", scope="team:eng"),
    "GET /webhooks": API[routes.LIST_WEBHOOKS],
    "POST /webhooks": administered(url=_HOOK, event="categorize"),
    "GET /webhooks/{id}": API[routes.LIST_DELIVERIES],
    "POST /webhooks/{id}/delete": API[routes.DELETE_WEBHOOK],
    "GET /jobs": administered("$job", status="queued"),
    "POST /jobs/{id}/retry": API[routes.RETRY_JOB],
    "GET /audit": API[routes.LIST_AUDIT],
}

# They need no key, and tell nothing of any tenant.
PUBLIC = {
    "GET /",
    "GET /healthz",
    "GET /readyz",
    "GET /openapi.json",
    "GET /docs",
    "GET /console",
    "GET /console/static/{path}",
    "GET /console/{elsewhere}",
    "GET /console/sign-in",
    "POST /console/sign-out",
    "POST /console/theme",
}
# Each has a test of its own.
APART = {
    "POST /auth/token-exchange",
    "POST /auth/refresh",
    "POST /console/sign-in",
    "GET /metrics",
}
