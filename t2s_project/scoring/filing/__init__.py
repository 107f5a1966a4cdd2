"""Filing: the topical, semantic and taxonomic measures, and the cluster that they choose."""
