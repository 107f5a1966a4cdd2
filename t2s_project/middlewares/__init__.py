"""The t2s spider's middlewares: for requests, for responses, and around the spider."""
