"""T2S: a topic-focused crawler on Scrapy and scrapy-redis."""

__version__ = "0.3.0"
