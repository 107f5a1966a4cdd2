"""Taxonomies and ontologies, compiled into look-up tables."""
