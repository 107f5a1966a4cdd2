"""Moved to knowledge.rdf.triples."""

from t2s_project.knowledge.rdf.triples import Literal, Node

__all__ = ["Literal", "Node"]
