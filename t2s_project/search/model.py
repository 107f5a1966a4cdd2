"""What a search is given, and what it gives."""

from msgspec import Struct

from t2s_project.store.model import Page
from t2s_project.store.view import section_url


class Filters(Struct, frozen=True, kw_only=True):
    """A page must pass every filter that is set, through any one of its values."""

    crawls: tuple[str, ...] = ()
    clusters: tuple[str, ...] = ()  # as records print them; each takes in the clusters below it
    hosts: tuple[str, ...] = ()  # each takes in its subdomains
    languages: tuple[str, ...] = ()
    after: float | None = None  # by the date that the page states, else by when it was fetched
    before: float | None = None
    on_topic: bool = False


class Snippet(Struct, frozen=True):
    """Plain text, and where the query's words stand in it."""

    text: str
    marks: tuple[tuple[int, int], ...] = ()


class Passage(Struct, frozen=True):
    """The part of a page that answers the query best."""

    text: str
    headings: tuple[str, ...]  # of its section, from the top down
    anchor: str
    terms: frozenset[str]  # the query's that it or its heading has
    snippet: Snippet


class HitExplanation(Struct, frozen=True):
    """Why a page has its score."""

    parts: dict[str, float]  # they add up to the score
    words: tuple[str, ...]  # the query's terms that the page holds
    kinds: tuple[str, ...]  # what its title or opening names, under the query in WordNet
    feedback: tuple[str, ...]  # the terms that it shares with the best pages
    query_clusters: tuple[str, ...]  # where its crawl's taxonomy puts the query


class SearchHit(Struct, frozen=True):
    page: Page
    score: float
    passage: Passage
    duplicates: tuple[str, ...] = ()  # other URLs of the same text, which are not listed
    explanation: HitExplanation | None = None

    @property
    def snippet(self) -> Snippet:
        return self.passage.snippet

    @property
    def section_url(self) -> str:
        return section_url(self.page, self.passage.anchor)


class RankedHits(Struct, frozen=True):
    """One screen of hits. `total` and `clusters` count all the pages that were ranked."""

    hits: list[SearchHit]
    total: int
    more: bool  # weaker matches exist beyond `total`
    clusters: dict[tuple[str, ...], int]  # most pages first
    by_meaning: bool = False  # no page has the query's words
    model: str | None = None  # the sentence model that has helped
    waiting: int = 0  # the pages that it has yet to read, which rank by their words

    def by_cluster(self) -> dict[tuple[str, ...], list[SearchHit]]:
        """The hits in groups, the group with the best hit first."""
        groups: dict[tuple[str, ...], list[SearchHit]] = {}
        for hit in self.hits:
            groups.setdefault(hit.page.placement.path, []).append(hit)
        return groups
