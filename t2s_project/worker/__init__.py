"""One process's share of a crawl: leases and their outcomes, seeding and learning."""
