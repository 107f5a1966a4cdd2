"""Readers for the files that users bring: taxonomies, ontologies, seeds and queries."""
