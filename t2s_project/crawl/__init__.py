"""A crawl at work: its plan, its workers, its collector, and the runs that hold them."""
