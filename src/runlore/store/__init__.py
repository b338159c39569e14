"""SQL, the truth: the schema, its migrations and a file of queries for each noun."""
