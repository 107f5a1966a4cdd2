"""Between Redis and the store: collecting records, refreshing, and mending the frontier."""
