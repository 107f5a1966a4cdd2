"""Counts in words."""


def some(count: int, noun: str) -> str:
    """A count with its noun.

    >>> some(1, "page"), some(1200, "page")
    ('1 page', '1,200 pages')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
