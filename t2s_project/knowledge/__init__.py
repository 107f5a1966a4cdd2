"""The lexicon, taxonomies and ontologies, compiled into look-up tables."""
