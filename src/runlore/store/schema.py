"""The tables. Every key starts with the tenant, so that a shard can hold a tenant whole."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy import JSON, BigInteger, Boolean, Double, Index, Integer, LargeBinary, Text

from runlore.model.episode import Outcome
from runlore.model.lineage import Derivation
from runlore.model.memory import Kind, Layer, Status
from runlore.model.records import JobKind, JobStatus
from runlore.store.types import Instant, Steps, Strings, Word

metadata = sa.MetaData()


def _key(name: str, type_: Any = Text) -> sa.Column[Any]:
    return sa.Column(name, type_, primary_key=True, autoincrement=False)


def _required(name: str, type_: Any = Text) -> sa.Column[Any]:
    return sa.Column(name, type_, nullable=False)


def _optional(name: str, type_: Any = Text) -> sa.Column[Any]:
    return sa.Column(name, type_)


def _table(name: str, *parts: sa.schema.SchemaItem) -> sa.Table:
    return sa.Table(name, metadata, _key("tenant"), *parts)


tenants = _table(
    "tenants",
    # Each write takes the next number. Taking it is also the tenant's write lock.
    _required("sequence", BigInteger),
    _required("settings", JSON),
    _required("token_secret"),
    _required("created_at", Instant),
)

scopes = _table(
    "scopes",
    _key("scope"),
    # The sequence of the last write that changed a memory here.
    _required("changed", BigInteger),
    _required("settings", JSON),
)

# How far HelixDB has followed each scope. What changed after the mark is its backlog.
helix_marks = _table(
    "helix_marks",
    _key("scope"),
    _required("sequence", BigInteger),
)

keys = _table(
    "keys",
    _key("id"),
    _required("secret_hash"),
    _required("user_id"),
    _required("capabilities", Strings),
    _optional("workspaces", Strings),
    _optional("label"),
    _required("created_at", Instant),
    _required("arrival", BigInteger),
    _optional("revoked_at", Instant),
    Index("keys_by_secret", "secret_hash"),
)

grants = _table(
    "grants",
    _key("user_id"),
    _key("scope"),
    _required("role"),
    _required("created_at", Instant),
    _required("arrival", BigInteger),
)

memories = _table(
    "memories",
    _key("id"),
    _required("scope"),
    _required("kind", Word(Kind)),
    _required("owner"),
    _required("valid_from", Instant),
    _required("created_at", Instant),
    _required("type"),
    _required("layer", Word(Layer)),
    _required("status", Word(Status)),
    _required("confidence", Double),
    _optional("digest"),
    _optional("role"),
    _optional("agent_id"),
    _optional("run_id"),
    _optional("episode_id"),
    _required("arrival", BigInteger),
    _required("time_uncertain", Boolean),
    _optional("restated_at", Instant),
    _optional("valid_to", Instant),
    _optional("superseded_by"),
    _optional("reason"),
    _required("imported", Boolean),
    _required("promoted", Boolean),
    _required("changed", BigInteger),
    # The model of its vectors: empty if it needs none, NULL while some are missing.
    _optional("embedded_with"),
    # Last, so that reading the other columns never walks a long text.
    _required("metadata", JSON),
    _required("content"),
    Index("memories_by_change", "tenant", "scope", "kind", "changed"),
    Index("memories_by_status", "tenant", "status", "scope", "arrival"),
    Index("memories_by_type", "tenant", "type", "changed"),
    Index("memories_by_digest", "tenant", "digest"),
    Index("memories_by_run", "tenant", "scope", "kind", "run_id", "changed"),
    Index("memories_by_successor", "tenant", "superseded_by"),
    Index("memories_by_model", "embedded_with"),
)

vectors = _table(
    "vectors",
    _key("memory_id"),
    _key("span_start", Integer),
    _key("span_end", Integer),
    _required("scope"),
    _required("model"),
    # Little-endian float16.
    _required("vector", LargeBinary),
)

tombstones = _table(
    "tombstones",
    _key("id"),
    _required("scope"),
    _required("changed", BigInteger),
    Index("tombstones_by_scope", "tenant", "scope", "changed"),
    Index("tombstones_by_change", "tenant", "changed"),
)

retired_turns = _table(
    "retired_turns",
    _key("owner"),
    _key("turn_id"),
    _optional("replaced_by", Strings),
)

lineage = _table(
    "lineage",
    _key("derived_id"),
    _key("source_id"),
    _required("derivation", Word(Derivation)),
    _optional("episode_id"),
    _required("arrival", BigInteger),
    _optional("wording"),
    Index("lineage_by_source", "tenant", "source_id"),
    Index("lineage_by_episode", "tenant", "episode_id"),
)

links = _table(
    "links",
    _key("memory_id"),
    _key("other_id"),
    _required("scope"),
    _required("other_scope"),
    _optional("conflict"),
    _required("arrival", BigInteger),
    Index("links_by_other", "tenant", "other_id"),
    Index("links_by_scope", "tenant", "scope", "arrival"),
)

episodes = _table(
    "episodes",
    _key("id"),
    _required("scope"),
    _required("thread"),
    _required("run_id"),
    _required("conversation", Boolean),
    _required("owner"),
    _optional("agent_id"),
    _required("opened_at", Instant),
    _required("last_write_at", Instant),
    _required("arrival", BigInteger),
    _optional("idle_seconds", Integer),
    _optional("due_at", Instant),
    _optional("closed_at", Instant),
    _optional("previous_id"),
    _optional("outcome", Word(Outcome)),
    _optional("score", Double),
    _optional("extractor"),
    _required("limits_hit", Strings),
    _required("warnings", Strings),
    _optional("goal"),
    _optional("instructions"),
    _optional("summary"),
    Index("episodes_by_thread", "tenant", "thread", "arrival"),
    Index("episodes_by_scope", "tenant", "scope", "arrival"),
    Index("episodes_by_previous", "tenant", "previous_id"),
    Index("episodes_by_due", "due_at"),
)

events = _table(
    "events",
    _key("episode_id"),
    _key("memory_id"),
    _required("arrival", BigInteger),
    Index("events_by_memory", "tenant", "memory_id"),
)

procedures = _table(
    "procedures",
    _key("id"),
    _required("scope"),
    _required("family"),
    _required("general", Boolean),
    _required("created_at", Instant),
    _required("arrival", BigInteger),
    _required("success_count", Integer),
    _required("failure_count", Integer),
    _required("path", Strings),
    _required("goal"),
    _required("steps", Steps),
    _required("pitfalls", Strings),
    Index("procedures_by_scope", "tenant", "scope", "arrival"),
)

# The answers that a repeated request gets again.
receipts = _table(
    "receipts",
    _key("id"),
    _required("request_digest"),
    _required("answer", JSON),
    _required("created_at", Instant),
)

jobs = _table(
    "jobs",
    _key("id"),
    _required("kind", Word(JobKind)),
    _required("payload", JSON),
    _required("status", Word(JobStatus)),
    _required("due_at", Instant),
    _required("created_at", Instant),
    _required("arrival", BigInteger),
    _required("attempts", Integer),
    _optional("finished_at", Instant),
    _optional("outcome"),
    Index("jobs_by_due", "status", "kind", "due_at"),
    Index("jobs_by_arrival", "tenant", "arrival"),
)

webhooks = _table(
    "webhooks",
    _key("id"),
    _required("url"),
    _required("events", Strings),
    _required("secret"),
    _required("created_at", Instant),
    _required("arrival", BigInteger),
)

audit = _table(
    "audit",
    _key("id"),
    _required("at", Instant),
    _required("user_id"),
    _optional("key_id"),
    _required("action"),
    _required("subject"),
    _required("details", JSON),
    _required("arrival", BigInteger),
    Index("audit_by_arrival", "tenant", "arrival"),
)
