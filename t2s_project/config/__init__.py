"""Options and settings, as plain data."""
