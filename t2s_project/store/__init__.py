"""The data folder: SQLite and the full-text index."""
