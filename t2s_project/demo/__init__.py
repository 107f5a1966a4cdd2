"""A small sample web with a search endpoint, for a crawl that needs no network."""
