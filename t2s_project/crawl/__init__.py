"""A running crawl: its options, its workers and its home."""
