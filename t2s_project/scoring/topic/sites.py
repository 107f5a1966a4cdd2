"""Site-level evidence: a site that is all about the topic may say so in other words than the query.

Its front page is taken for its own description. Where that is about the topic, the site's pages
gain what the query has misjudged it by, as far as their own text resembles it.
"""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from t2s_project.page.urls import is_front_page
from t2s_project.scoring.arrays import Floats
from t2s_project.scoring.topic.feedback import to_log_odds
from t2s_project.scoring.topic.sketch import Sketch, pack_vector, unpack_vector, unpack_vectors
from t2s_project.text.vectors import Vectors, unit, vectors_in

FRONT_PAGES = 50  # that have a place among a crawl's samples, whatever the draw
USUAL_RELEVANCE = 0.7  # of a page of a site that is all about the topic
MOST_LIFT = 2.0  # log-odds
# Set by hand, on the real webs. Over each range, a sign grows from nothing to its full weight.
LIKE_OTHERS, NOT_OFF_TOPIC = (0.18, 0.26), (0.2, 0.3)  # its title's cosine; and its relevance
LIKE_QUERY, ON_TOPIC = (0.3, 0.45), (0.6, 0.8)  # the same
LIKE_FRONT = 0.15, 0.4  # a page's cosine with the front page


class RescuedSite(Struct, frozen=True, array_like=True):
    lift: float  # log-odds
    subject: bytes  # the meaning of its front page

    def odds(self, page: Sketch) -> float:
        """A site's page on human resources is unlike its front page, and gains nothing."""
        likeness = unpack_vector(page.meaning) @ unpack_vector(self.subject)
        return self.lift * _ramp(float(likeness), LIKE_FRONT)


def site_name(url: str) -> str:
    """Each host is a site by itself, as a university's departments are."""
    return url.partition("//")[2].partition("/")[0].removeprefix("www.")


def rescued_sites(
    pages: Sequence[Sketch], urls: Sequence[str], relevances: Floats, query: Vectors
) -> dict[str, RescuedSite]:
    """From a sample of the crawl, with the relevance that each page has by itself.

    A front page shows its site's subject in two ways. Its title means what sets the on-topic pages
    of the other sites apart, and then it is on topic itself, whatever words it uses. Or its title
    and its text both fit the query, and then the site's usual page is on topic too.
    The text alone would not do, since any front page may have news of the topic.
    """
    likely = np.flatnonzero(relevances > NOT_OFF_TOPIC[0]).tolist()
    if not (fronts := [row for row in likely if is_front_page(urls[row])]):
        return {}
    meanings = unpack_vectors([page.meaning for page in pages])
    names, found = np.array(list(map(site_name, urls))), dict[str, RescuedSite]()
    for row in sorted(fronts, key=relevances.__getitem__):  # a site's best comes last, and stays
        front, own, others = pages[row], relevances[row], names != names[row]
        title = vectors_in(front.language).of_text(dict.fromkeys(front.title, 1))
        apart = _contrast(meanings[others], relevances[others])
        by_others = _ramp(float(title @ apart), LIKE_OTHERS) * _ramp(own, NOT_OFF_TOPIC)
        by_query = _ramp(float(title @ query), LIKE_QUERY) * _ramp(own, ON_TOPIC)
        lift = max(by_others * _shortfall(own), by_query * _shortfall(relevances[~others].mean()))
        if lift:
            subject = pack_vector(unit(title + meanings[row]))
            found[str(names[row])] = RescuedSite(lift, subject)
    return found


def _contrast(meanings: Vectors, relevances: Floats) -> Vectors:
    """From the off-topic pages to the on-topic ones; shorter while there are few of either."""
    on, off = relevances**2, (1 - relevances) ** 2
    shares = on / (on.sum() + 1e-9) - off / (off.sum() + 1e-9)
    fewest = min(on.sum(), off.sum())
    return np.asarray(unit(shares @ meanings) * fewest / (fewest + 1), np.float32)


def _shortfall(relevance: float) -> float:
    return min(max(to_log_odds(USUAL_RELEVANCE) - to_log_odds(relevance), 0.0), MOST_LIFT)


def _ramp(value: float, span: tuple[float, float]) -> float:
    return float(np.interp(value, span, (0, 1)))
