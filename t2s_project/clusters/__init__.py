"""The final filing of a stored crawl."""
