"""Moved to knowledge.rdf.extract."""

from t2s_project.knowledge.rdf.extract import extract

__all__ = ["extract"]
