"""What a typed query says, before any of it is looked up in a taxonomy or an ontology."""
