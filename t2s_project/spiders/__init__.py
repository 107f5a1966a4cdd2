"""The t2s spider."""
