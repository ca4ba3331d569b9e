"""SQL over the store: DuckDB in memory, with a view for every table and every file in sql/."""
