"""A crawl whose pages come from WARC files, and not from their sites."""
