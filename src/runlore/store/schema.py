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


def key(name: str, type_: Any = Text) -> sa.Column[Any]:
    return sa.Column(name, type_, primary_key=True, autoincrement=False)


def required(name: str, type_: Any = Text) -> sa.Column[Any]:
    return sa.Column(name, type_, nullable=False)


def optional(name: str, type_: Any = Text) -> sa.Column[Any]:
    return sa.Column(name, type_)


def _table(name: str, *parts: sa.schema.SchemaItem) -> sa.Table:
    return sa.Table(name, metadata, key("tenant"), *parts)


def _lookup(name: str, first: str, *rest: str) -> Index:
    """An index that PostgreSQL can use only for a query that names `first`.

    It takes a tenant that its statistics have not met for one row, and would otherwise read all of
    that tenant through whichever index is smallest.
    """
    return Index(name, "tenant", first, *rest, postgresql_where=sa.text(f"{first} IS NOT NULL"))


tenants = _table(
    "tenants",
    # Each write takes the next number. Taking it is also the tenant's write lock.
    required("sequence", BigInteger),
    required("settings", JSON),
    required("token_secret"),
    # The sequence at which a backup last replaced everything. What was read before it is void.
    optional("restored", BigInteger),
    required("created_at", Instant),
)

scopes = _table(
    "scopes",
    key("scope"),
    # The sequence of the last write that changed a memory here.
    required("changed", BigInteger),
    required("settings", JSON),
)

# How far HelixDB has followed each scope. What changed after the mark is its backlog.
helix_marks = _table(
    "helix_marks",
    key("scope"),
    required("sequence", BigInteger),
)

keys = _table(
    "keys",
    key("id"),
    required("secret_hash"),
    required("user_id"),
    required("capabilities", Strings),
    optional("workspaces", Strings),
    optional("label"),
    required("created_at", Instant),
    required("arrival", BigInteger),
    optional("revoked_at", Instant),
    Index("keys_by_secret", "secret_hash"),
)

grants = _table(
    "grants",
    key("user_id"),
    key("scope"),
    required("role"),
    required("created_at", Instant),
    required("arrival", BigInteger),
)

memories = _table(
    "memories",
    key("id"),
    required("scope"),
    required("kind", Word(Kind)),
    required("owner"),
    required("valid_from", Instant),
    required("created_at", Instant),
    required("type"),
    required("layer", Word(Layer)),
    required("status", Word(Status)),
    required("confidence", Double),
    optional("digest"),
    optional("role"),
    optional("agent_id"),
    optional("run_id"),
    optional("episode_id"),
    required("arrival", BigInteger),
    required("time_uncertain", Boolean),
    required("utc_offset", Integer),
    optional("restated_at", Instant),
    optional("valid_to", Instant),
    optional("superseded_by"),
    optional("reason"),
    required("imported", Boolean),
    required("promoted", Boolean),
    required("changed", BigInteger),
    # The model of its vectors: empty if it needs none, NULL while some are missing.
    optional("embedded_with"),
    # Last, so that reading the other columns never walks a long text.
    required("metadata", JSON),
    required("content"),
    _lookup("memories_by_change", "scope", "kind", "changed"),
    _lookup("memories_by_status", "status", "scope", "arrival"),
    _lookup("memories_by_type", "type", "changed"),
    _lookup("memories_by_digest", "digest"),
    _lookup("memories_by_run", "scope", "kind", "run_id", "changed"),
    _lookup("memories_by_successor", "superseded_by"),
    Index("memories_by_model", "embedded_with"),
)

vectors = _table(
    "vectors",
    key("memory_id"),
    key("span_start", Integer),
    key("span_end", Integer),
    required("scope"),
    required("model"),
    # Little-endian float16.
    required("vector", LargeBinary),
)

tombstones = _table(
    "tombstones",
    key("id"),
    required("scope"),
    required("changed", BigInteger),
    _lookup("tombstones_by_scope", "scope", "changed"),
    _lookup("tombstones_by_change", "changed"),
)

retired_turns = _table(
    "retired_turns",
    key("owner"),
    key("turn_id"),
    optional("replaced_by", Strings),
)

lineage = _table(
    "lineage",
    key("derived_id"),
    key("source_id"),
    required("derivation", Word(Derivation)),
    optional("episode_id"),
    required("arrival", BigInteger),
    optional("wording"),
    _lookup("lineage_by_source", "source_id"),
    _lookup("lineage_by_episode", "episode_id"),
)

links = _table(
    "links",
    key("memory_id"),
    key("other_id"),
    required("scope"),
    required("other_scope"),
    optional("conflict"),
    required("arrival", BigInteger),
    _lookup("links_by_other", "other_id"),
    _lookup("links_by_scope", "scope", "arrival"),
)

episodes = _table(
    "episodes",
    key("id"),
    required("scope"),
    required("thread"),
    required("run_id"),
    required("conversation", Boolean),
    required("owner"),
    optional("agent_id"),
    required("opened_at", Instant),
    required("last_write_at", Instant),
    required("arrival", BigInteger),
    optional("idle_seconds", Integer),
    optional("due_at", Instant),
    optional("closed_at", Instant),
    optional("previous_id"),
    optional("outcome", Word(Outcome)),
    optional("score", Double),
    optional("extractor"),
    required("limits_hit", Strings),
    required("warnings", Strings),
    optional("goal"),
    optional("instructions"),
    optional("summary"),
    _lookup("episodes_by_thread", "thread", "arrival"),
    _lookup("episodes_by_scope", "scope", "arrival"),
    _lookup("episodes_by_previous", "previous_id"),
    Index("episodes_by_due", "due_at"),
)

events = _table(
    "events",
    key("episode_id"),
    key("memory_id"),
    required("arrival", BigInteger),
    _lookup("events_by_memory", "memory_id"),
)

procedures = _table(
    "procedures",
    key("id"),
    required("scope"),
    required("family"),
    required("general", Boolean),
    required("created_at", Instant),
    required("arrival", BigInteger),
    required("success_count", Integer),
    required("failure_count", Integer),
    required("path", Strings),
    required("goal"),
    required("steps", Steps),
    required("pitfalls", Strings),
    _lookup("procedures_by_scope", "scope", "arrival"),
)

# The answers that a repeated request gets again.
receipts = _table(
    "receipts",
    key("id"),
    required("request_digest"),
    required("answer", JSON),
    required("created_at", Instant),
)

jobs = _table(
    "jobs",
    key("id"),
    required("kind", Word(JobKind)),
    required("payload", JSON),
    required("status", Word(JobStatus)),
    required("due_at", Instant),
    required("created_at", Instant),
    required("arrival", BigInteger),
    required("attempts", Integer),
    optional("finished_at", Instant),
    optional("outcome"),
    Index("jobs_by_due", "status", "kind", "due_at"),
    Index("jobs_by_arrival", "tenant", "arrival"),
)

webhooks = _table(
    "webhooks",
    key("id"),
    required("url"),
    required("events", Strings),
    required("secret"),
    required("created_at", Instant),
    required("arrival", BigInteger),
)

audit = _table(
    "audit",
    key("id"),
    required("at", Instant),
    required("user_id"),
    optional("key_id"),
    required("action"),
    required("subject"),
    required("details", JSON),
    required("arrival", BigInteger),
    Index("audit_by_arrival", "tenant", "arrival"),
)
