"""The one way to the store and to Redis, for the commands, the web page, MCP and `api.py`.

`StoredCorpus` is the stored pages, and `Crawls` the queues. A server keeps both in a `DataFolder`.
"""
