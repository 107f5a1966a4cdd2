"""Which addresses are not on the public internet."""

from functools import lru_cache
from ipaddress import IPv6Address, ip_address, ip_network

_NAT64 = ip_network("64:ff9b::/96")
_ROUTED_V6 = ip_network("2000::/3")


def is_link_local(host: str) -> bool:
    """Such as the address at which a cloud machine finds its own credentials.

    >>> [is_link_local(h) for h in ("169.254.1.1", "::ffff:169.254.1.1", "10.0.0.1", "example.org")]
    [True, True, False, False]
    """
    try:
        address = ip_address(host)
    except ValueError:
        return False
    return (getattr(address, "ipv4_mapped", None) or address).is_link_local


@lru_cache(maxsize=4096)
def is_private(host: str) -> bool:
    """Whether an address, or a name by its spelling alone, is not on the public internet.

    >>> [is_private(h) for h in ("10.0.0.1", "::ffff:127.0.0.1", "localhost", "example.org")]
    [True, True, True, False]
    """
    try:
        address = ip_address(host)
    except ValueError:
        return f".{host}".rstrip(".").endswith(".localhost")
    if isinstance(address, IPv6Address):
        tunnelled = ip_address(address.packed[-4:]) if address in _NAT64 else address.sixtofour
        if inner := address.ipv4_mapped or tunnelled:
            return is_private(str(inner))
        if address not in _ROUTED_V6:
            return True
    return not address.is_global or address.is_multicast
