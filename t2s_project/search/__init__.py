"""Ranked search over a store."""
