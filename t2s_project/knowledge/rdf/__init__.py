"""RDF in web pages and in documents of its own, as plain triples. Nothing is fetched."""
