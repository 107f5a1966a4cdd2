"""The Site Map Generator thesis: partition, identify, cluster, and rank blocks by HITS."""
