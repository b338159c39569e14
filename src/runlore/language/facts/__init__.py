"""The exact side of extraction: splitting an entry into statements, and naming a speaker."""
