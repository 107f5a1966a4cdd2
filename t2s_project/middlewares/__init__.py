"""The t2s spider's middlewares: for requests, for responses, and around the spider.

A request passes Permission, Identity, Body, Login and Turn. A leased request has its host's turn
already, and any other waits for one. A response passes Status, Rdf, Parse, Render, Relevance and
Priority, each of which only records on the job. The worker commits the job when its lease ends.
"""
