"""What a page says for each of its links."""

from collections.abc import Container, Iterator, Mapping, Sequence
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

    page: float = 0.0  # the relevance of the linking page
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
    sites: Mapping[str, float]
    nearness: Mapping[str, float]  # by anchor; empty without a model


class Witness:
    """Reads links in one language. What it knows of a word or a name is worked out once."""

    def __init__(self, analyzer: Analyzer, matcher: Matcher, language: str, size: int) -> None:
        def weigh(word: str) -> float:
            return sum([matcher.terms.get(term, 0.0) for term in analyzer.terms(word, language)])

        self._words = Memo(weigh, 4 * size)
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
        relevance, trail, counts, sites, nearness = setting
        for (url, anchor, place), name in zip(document.links, names, strict=True):
            if url in skip:
                continue
            text, noise = document.blocks[place]
            lent = 0.0, 0.0, 0.0, 0.0
            if not noise:
                mentions = min([counts.get(word, 0) for word in name.words], default=0)
                others = max(named - name.naming, 0.0) / (total + 2)
                block, hub = self._block(text, anchor), others / (others + GOOD_HUB)
                lent = relevance, block, mentions / (mentions + MANY_MENTIONS), hub
            site, near = sites.get(host_and_port(url), 0.5), nearness.get(anchor, 0.0)
            yield url, Evidence(*lent, name.naming, name.foreign, name.rarity, site, trail, near)

    def _name(self, link: Link) -> Name:
        """The URL speaks when it says more for the topic than the anchor does."""
        written, spelt = self._names[link.anchor[:MAX_NAME]], self._urls[link.url]
        return spelt if spelt.naming > written.naming else written

    def _block(self, text: str, anchor: str) -> float:
        start = max(text.find(anchor, 0, LONGEST_BLOCK), 0)
        window = text[max(start - WINDOW, 0) : start + min(len(anchor), MAX_NAME) + WINDOW]
        hits = sum(map(self._words.__getitem__, window.split()))
        density = hits / (len(window) / LETTERS_PER_TERM + 5)
        return density / (density + GOOD_BLOCK)


def host_and_port(url: str) -> str:
    return url.partition("//")[2].partition("/")[0]


def _named(document: Document, names: Sequence[Name]) -> tuple[float, int]:
    """How many of the links in the main content name the topic, and out of how many."""
    pairs = zip(document.links, names, strict=True)
    content = [name.naming for link, name in pairs if not document.blocks[link.block].noise]
    return sum(content), len(content)
