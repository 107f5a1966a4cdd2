"""Moved to knowledge.rdf.triples."""

from t2s_project.knowledge.rdf.triples import nquads, term, turtle, turtle_prefixes

__all__ = ["nquads", "term", "turtle", "turtle_prefixes"]
