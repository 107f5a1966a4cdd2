"""What a page says for each of its links."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.memo import Memo
from t2s_project.page.document import Document, Link
from t2s_project.scoring.links.names import MAX_NAME, Name, read_name, url_words
from t2s_project.scoring.topic.match import Matcher

WINDOW = 120  # characters on either side of an anchor, within its block
LETTERS_PER_TERM = 10
LONGEST_BLOCK = 20_000  # characters that are searched for the anchor
# Each of these gives its signal the value 0.5.
GOOD_BLOCK = 0.1  # density of the topic's terms
GOOD_HUB = 0.15  # share of links that name the topic
MANY_MENTIONS = 4


class Evidence(NamedTuple):
    """Each signal runs from 0 to 1."""

    page: float = 0.0  # the linking page is relevant, and more so in the query's own words
    block: float = 0.0  # the topic's terms around the anchor
    mentions: float = 0.0  # the linking page often speaks of what the anchor names
    hub: float = 0.0  # the page's other links name the topic
    anchor: float = 0.0  # the anchor or the URL names something under the topic
    foreign: float = 0.0  # it names something else
    rarity: float = 0.0  # it names something specific
    site: float = 0.0  # above 0.5 if its host has given more on-topic pages than the others
    trail: float = 0.0  # 1 on an on-topic page, and less with each off-topic page since
    model: float = 0.0  # the anchor's embedding is near the topic's


class Setting(NamedTuple):
    """What is known of the page that the links stand on."""

    relevance: float
    trail: float
    counts: Mapping[str, int]
    matches: Iterable[str]  # the topic's terms among them
    sites: Mapping[str, float]
    nearness: Mapping[str, float] = {}  # by anchor; empty without a model


class Witness:
    """Reads links in one language. What it knows of a word or a name is worked out once."""

    def __init__(self, analyzer: Analyzer, matcher: Matcher, language: str, size: int) -> None:
        self._analyzer, self._terms, self._language = analyzer, matcher.terms, language
        self._words = Memo(self._weigh, size)
        self._names: Memo[str, Name] = Memo(
            lambda text: read_name(text, language, analyzer, matcher), size
        )
        self._urls: Memo[str, Name] = Memo(lambda url: self._names[url_words(url)], size)

    def evidence(
        self, document: Document, setting: Setting, skip: Container[str]
    ) -> Iterator[tuple[str, Evidence]]:
        """Navigation, footers and adverts lend their links nothing of the page's relevance."""
        names = [self._name(link) for link in document.links]
        named, total = _named(document, names)
        relevance, trail, counts, matches, sites, nearness = setting
        starts = {term[:3].lower() for term in matches}
        for (url, anchor, place), name in zip(document.links, names, strict=True):
            if url in skip:
                continue
            text, noise = document.blocks[place]
            lent = 0.0, 0.0, 0.0, 0.0
            if not noise:
                mentions = min([counts.get(word, 0) for word in name.words], default=0)
                others = max(named - name.naming, 0.0) / (total + 2)
                block, hub = self._block(text, anchor, starts), others / (others + GOOD_HUB)
                lent = relevance, block, mentions / (mentions + MANY_MENTIONS), hub
            site, near = sites.get(host_and_port(url), 0.5), nearness.get(anchor, 0.0)
            yield url, Evidence(*lent, name.naming, name.foreign, name.rarity, site, trail, near)

    def _name(self, link: Link) -> Name:
        """The URL speaks when it says more for the topic than the anchor does."""
        written, spelt = self._names[link.anchor[:MAX_NAME]], self._urls[link.url]
        return spelt if spelt.naming > written.naming else written

    def _block(self, text: str, anchor: str, starts: Container[str]) -> float:
        """`starts` holds the first letters of the topic's terms on the page."""
        place = max(text.find(anchor, 0, LONGEST_BLOCK), 0)
        window = text[max(place - WINDOW, 0) : place + min(len(anchor), MAX_NAME) + WINDOW]
        words = window.split()
        if len(window) > 2 * LETTERS_PER_TERM * len(words):  # a script without spaces
            hits = self._weigh(window)
        else:  # most words are ruled out unstemmed
            weights = self._words
            hits = sum([weights[w] for w in words if w[:3].lower() in starts or not w.isascii()])
        density = hits / (len(window) / LETTERS_PER_TERM + 5)
        return density / (density + GOOD_BLOCK)

    def _weigh(self, text: str) -> float:
        terms = self._analyzer.terms(text, self._language)
        return sum([self._terms[term] for term in terms if term in self._terms])


def host_and_port(url: str) -> str:
    return url.partition("//")[2].partition("/")[0]


def _named(document: Document, names: Sequence[Name]) -> tuple[float, int]:
    """How many of the links in the main content name the topic, and out of how many."""
    pairs = zip(document.links, names, strict=True)
    content = [name.naming for link, name in pairs if not document.blocks[link.block].noise]
    return sum(content), len(content)
