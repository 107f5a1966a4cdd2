"""The RDF metadata of stored pages, and what they suggest for the ontology."""
