"""Search engines: building queries and reading replies."""
