"""SQL over a catalog's tables, which DuckDB runs. docs/sql.md describes it."""
