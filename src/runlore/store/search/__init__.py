"""PostgreSQL's own index of every shelf, on pgvector and text search. SQLite has none."""
