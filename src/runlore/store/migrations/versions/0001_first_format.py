"""The first format."""

import sqlalchemy as sa
from alembic import op
from pgvector.sqlalchemy import HALFVEC
from sqlalchemy.dialects import postgresql

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "audit",
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("key_id", sa.Text()),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("details", sa.JSON(), nullable=False),
        sa.Column("arrival", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("tenant", "id"),
    )
    op.create_index("audit_by_arrival", "audit", ["tenant", "arrival"])
    op.create_table(
        "episodes",
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("thread", sa.Text(), nullable=False),
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("conversation", sa.Boolean(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("agent_id", sa.Text()),
        sa.Column("opened_at", sa.BigInteger(), nullable=False),
        sa.Column("last_write_at", sa.BigInteger(), nullable=False),
        sa.Column("arrival", sa.BigInteger(), nullable=False),
        sa.Column("idle_seconds", sa.Integer()),
        sa.Column("due_at", sa.BigInteger()),
        sa.Column("closed_at", sa.BigInteger()),
        sa.Column("previous_id", sa.Text()),
        sa.Column("outcome", sa.Text()),
        sa.Column("score", sa.Double()),
        sa.Column("extractor", sa.Text()),
        sa.Column("limits_hit", sa.JSON(), nullable=False),
        sa.Column("warnings", sa.JSON(), nullable=False),
        sa.Column("goal", sa.Text()),
        sa.Column("instructions", sa.Text()),
        sa.Column("summary", sa.Text()),
        sa.PrimaryKeyConstraint("tenant", "id"),
    )
    op.create_index("episodes_by_due", "episodes", ["due_at"])
    _add_lookup("episodes_by_previous", "episodes", "previous_id")
    _add_lookup("episodes_by_scope", "episodes", "scope", "arrival")
    _add_lookup("episodes_by_thread", "episodes", "thread", "arrival")
    op.create_table(
        "events",
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("episode_id", sa.Text(), nullable=False),
        sa.Column("memory_id", sa.Text(), nullable=False),
        sa.Column("arrival", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("tenant", "episode_id", "memory_id"),
    )
    _add_lookup("events_by_memory", "events", "memory_id")
    op.create_table(
        "grants",
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("arrival", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("tenant", "user_id", "scope"),
    )
    op.create_table(
        "helix_marks",
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("sequence", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("tenant", "scope"),
    )
    op.create_table(
        "jobs",
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("payload", sa.JSON(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("due_at", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("arrival", sa.BigInteger(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("finished_at", sa.BigInteger()),
        sa.Column("outcome", sa.Text()),
        sa.PrimaryKeyConstraint("tenant", "id"),
    )
    op.create_index("jobs_by_arrival", "jobs", ["tenant", "arrival"])
    op.create_index("jobs_by_due", "jobs", ["status", "kind", "due_at"])
    op.create_table(
        "keys",
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("secret_hash", sa.Text(), nullable=False),
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("capabilities", sa.JSON(), nullable=False),
        sa.Column("workspaces", sa.JSON()),
        sa.Column("label", sa.Text()),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("arrival", sa.BigInteger(), nullable=False),
        sa.Column("revoked_at", sa.BigInteger()),
        sa.PrimaryKeyConstraint("tenant", "id"),
    )
    op.create_index("keys_by_secret", "keys", ["secret_hash"])
    op.create_table(
        "lineage",
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("derived_id", sa.Text(), nullable=False),
        sa.Column("source_id", sa.Text(), nullable=False),
        sa.Column("derivation", sa.Text(), nullable=False),
        sa.Column("episode_id", sa.Text()),
        sa.Column("arrival", sa.BigInteger(), nullable=False),
        sa.Column("wording", sa.Text()),
        sa.PrimaryKeyConstraint("tenant", "derived_id", "source_id"),
    )
    _add_lookup("lineage_by_episode", "lineage", "episode_id")
    _add_lookup("lineage_by_source", "lineage", "source_id")
    op.create_table(
        "links",
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("memory_id", sa.Text(), nullable=False),
        sa.Column("other_id", sa.Text(), nullable=False),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("other_scope", sa.Text(), nullable=False),
        sa.Column("conflict", sa.Text()),
        sa.Column("arrival", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("tenant", "memory_id", "other_id"),
    )
    _add_lookup("links_by_other", "links", "other_id")
    _add_lookup("links_by_scope", "links", "scope", "arrival")
    op.create_table(
        "memories",
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("valid_from", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("layer", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("confidence", sa.Double(), nullable=False),
        sa.Column("digest", sa.Text()),
        sa.Column("role", sa.Text()),
        sa.Column("agent_id", sa.Text()),
        sa.Column("run_id", sa.Text()),
        sa.Column("episode_id", sa.Text()),
        sa.Column("arrival", sa.BigInteger(), nullable=False),
        sa.Column("time_uncertain", sa.Boolean(), nullable=False),
        sa.Column("utc_offset", sa.Integer(), nullable=False),
        sa.Column("restated_at", sa.BigInteger()),
        sa.Column("valid_to", sa.BigInteger()),
        sa.Column("superseded_by", sa.Text()),
        sa.Column("reason", sa.Text()),
        sa.Column("imported", sa.Boolean(), nullable=False),
        sa.Column("promoted", sa.Boolean(), nullable=False),
        sa.Column("changed", sa.BigInteger(), nullable=False),
        sa.Column("embedded_with", sa.Text()),
        sa.Column("metadata", sa.JSON(), nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("tenant", "id"),
    )
    _add_lookup("memories_by_change", "memories", "scope", "kind", "changed")
    _add_lookup("memories_by_digest", "memories", "digest")
    op.create_index("memories_by_model", "memories", ["embedded_with"])
    _add_lookup("memories_by_run", "memories", "scope", "kind", "run_id", "changed")
    _add_lookup("memories_by_status", "memories", "status", "scope", "arrival")
    _add_lookup("memories_by_successor", "memories", "superseded_by")
    _add_lookup("memories_by_type", "memories", "type", "changed")
    op.create_table(
        "procedures",
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("family", sa.Text(), nullable=False),
        sa.Column("general", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("arrival", sa.BigInteger(), nullable=False),
        sa.Column("success_count", sa.Integer(), nullable=False),
        sa.Column("failure_count", sa.Integer(), nullable=False),
        sa.Column("path", sa.JSON(), nullable=False),
        sa.Column("goal", sa.Text(), nullable=False),
        sa.Column("steps", sa.JSON(), nullable=False),
        sa.Column("pitfalls", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("tenant", "id"),
    )
    _add_lookup("procedures_by_scope", "procedures", "scope", "arrival")
    op.create_table(
        "receipts",
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("request_digest", sa.Text(), nullable=False),
        sa.Column("answer", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("tenant", "id"),
    )
    op.create_table(
        "retired_turns",
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("turn_id", sa.Text(), nullable=False),
        sa.Column("replaced_by", sa.JSON()),
        sa.PrimaryKeyConstraint("tenant", "owner", "turn_id"),
    )
    op.create_table(
        "scopes",
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("changed", sa.BigInteger(), nullable=False),
        sa.Column("settings", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("tenant", "scope"),
    )
    op.create_table(
        "tenants",
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("sequence", sa.BigInteger(), nullable=False),
        sa.Column("settings", sa.JSON(), nullable=False),
        sa.Column("token_secret", sa.Text(), nullable=False),
        sa.Column("restored", sa.BigInteger()),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("tenant"),
    )
    op.create_table(
        "tombstones",
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("changed", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("tenant", "id"),
    )
    _add_lookup("tombstones_by_change", "tombstones", "changed")
    _add_lookup("tombstones_by_scope", "tombstones", "scope", "changed")
    op.create_table(
        "vectors",
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("memory_id", sa.Text(), nullable=False),
        sa.Column("span_start", sa.Integer(), nullable=False),
        sa.Column("span_end", sa.Integer(), nullable=False),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("tenant", "memory_id", "span_start", "span_end"),
    )
    op.create_table(
        "webhooks",
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("events", sa.JSON(), nullable=False),
        sa.Column("secret", sa.Text(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("arrival", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("tenant", "id"),
    )
    if op.get_bind().dialect.name == "postgresql":
        _add_search_tables()


def _add_lookup(name: str, table: str, *columns: str) -> None:
    named = sa.text(f"{columns[0]} IS NOT NULL")
    op.create_index(name, table, ["tenant", *columns], postgresql_where=named)


def _add_search_tables() -> None:
    op.create_table(
        "search_lexemes",
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("lexeme", sa.Text(), nullable=False),
        sa.Column("passages", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("tenant", "lexeme"),
    )
    op.create_table(
        "search_passages",
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("memory_id", sa.Text(), nullable=False),
        sa.Column("place", sa.Integer(), nullable=False),
        sa.Column("shelf", sa.BigInteger(), nullable=False),
        sa.Column("span_start", sa.Integer(), nullable=False),
        sa.Column("span_end", sa.Integer(), nullable=False),
        sa.Column("arrival", sa.BigInteger(), nullable=False),
        sa.Column("valid_from", sa.BigInteger(), nullable=False),
        sa.Column("day", sa.Integer(), nullable=False),
        sa.Column("traits", sa.BigInteger()),
        sa.Column("thread", sa.BigInteger()),
        sa.Column("speaker", sa.Text()),
        sa.Column("length", sa.Integer(), nullable=False),
        sa.Column("lexemes", postgresql.TSVECTOR(), nullable=False),
        sa.Column("space", sa.BigInteger()),
        sa.Column("vector", HALFVEC()),
        sa.Column(
            "signs",
            postgresql.BIT(varying=True),
            sa.Computed("binary_quantize(vector)", persisted=True),
        ),
        sa.PrimaryKeyConstraint("tenant", "memory_id", "place", "shelf"),
    )
    op.create_index(
        "search_passages_by_arrival",
        "search_passages",
        ["tenant", "shelf", "arrival"],
        postgresql_where=sa.text("place = 0"),
    )
    op.create_index(
        "search_passages_by_lexeme",
        "search_passages",
        ["lexemes"],
        postgresql_using="gin",
        postgresql_with={"fastupdate": "off"},
    )
    op.create_index(
        "search_passages_by_space",
        "search_passages",
        ["tenant", "space"],
        postgresql_include=["day", "place", "memory_id", "signs"],
        postgresql_where=sa.text("space IS NOT NULL"),
    )
    op.create_index(
        "search_passages_by_thread",
        "search_passages",
        ["tenant", "thread", "valid_from", "arrival"],
        postgresql_include=["memory_id"],
        postgresql_where=sa.text("thread IS NOT NULL"),
    )
    op.create_table(
        "search_tallies",
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("shelf", sa.BigInteger(), nullable=False),
        sa.Column("space", sa.BigInteger(), nullable=False),
        sa.Column("memories", sa.BigInteger(), nullable=False),
        sa.Column("passages", sa.BigInteger(), nullable=False),
        sa.Column("speakers", sa.JSON(), nullable=False),
        sa.Column("vector_sum", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("tenant", "shelf", "space"),
    )
