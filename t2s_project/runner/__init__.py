"""Starting or joining a crawl, its runs, child processes and the summary."""
