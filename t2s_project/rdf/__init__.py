"""Moved to knowledge.rdf."""
