"""The part of a page's terms that filing reads."""

from itertools import compress

import numpy as np
from msgspec.structs import replace

from t2s_project.text.terms import PageTerms

MOST_TERMS = 200


def gist(page: PageTerms, most: int = MOST_TERMS) -> PageTerms:
    """The page's most frequent terms, with those of its title and opening.

    What a long page mentions in passing costs most of the time and changes next to nothing.

    >>> gist(PageTerms("en", {"rook": 1, "nest": 4, "egg": 2, "tax": 1}, ("rook",)), 2).counts
    {'nest': 4, 'egg': 2, 'rook': 1}
    """
    if len(page.counts) <= most:
        return page
    counts = np.fromiter(page.counts.values(), np.int64, len(page.counts))
    bar = np.partition(counts, -most - 1)[-most - 1]
    kept = dict(compress(page.counts.items(), (counts > bar).tolist()))
    if len(kept) < most // 4:  # nearly all occur equally often, as in a list
        tied = sorted(compress(page.counts, (counts == bar).tolist()))
        kept |= dict.fromkeys(tied[:: len(tied) // most + 1], int(bar))
    kept |= {term: page.counts[term] for term in (*page.title, *page.lead) if term in page.counts}
    return replace(page, counts=kept)
