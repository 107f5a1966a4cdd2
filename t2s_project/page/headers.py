"""The response headers that are stored."""

from collections.abc import Mapping

# Any other header may hold a secret, under whatever name.
_KEPT = frozenset(
    """cache-control content-disposition content-language content-type date etag expires
    last-modified refresh server vary x-robots-tag""".split()
)


def kept_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """
    >>> kept_headers({"etag": "1", "x-auth-token": "secret"})
    {'etag': '1'}
    """
    return {name: value for name, value in headers.items() if name in _KEPT}
