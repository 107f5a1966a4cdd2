"""The part of a page's terms that filing reads."""

import numpy as np
from msgspec.structs import replace

from t2s_project.text.terms import PageTerms

MOST_TERMS = 200


def gist(page: PageTerms, most: int = MOST_TERMS) -> PageTerms:
    """The page's most frequent terms, with those of its title and opening.

    What a long page mentions in passing costs most of the time and changes next to nothing.

    >>> gist(PageTerms.of("en", {"rook": 1, "nest": 4, "egg": 2, "tax": 1}, ["rook"]), 2).counts
    {'rook': 1, 'nest': 4, 'egg': 2}
    """
    if len(counts := page.counts) <= most:
        return page
    bar = np.partition(counts.frequencies, -most - 1)[-most - 1]
    kept = counts.frequencies > bar
    if np.count_nonzero(kept) < most // 4:  # nearly all occur equally often, as in a list
        tied = sorted(counts.select(counts.frequencies == bar))
        kept |= counts.among(tied[:: len(tied) // most + 1])
    return replace(page, counts=counts.select(kept | counts.among((*page.title, *page.lead))))
