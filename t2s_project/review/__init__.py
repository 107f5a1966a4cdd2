"""Teaching a crawl: which pages to ask about, who answers, and what the answers show."""
