"""What a page says for each of its links. The frontier adds what the links' neighbours yielded."""

import math
import re
from collections.abc import Container, Mapping
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from t2s_project.page.document import Document, Link
from t2s_project.scoring.topic.relevance import RelevanceModel
from t2s_project.scoring.topic.sketch import MAX_RARITY, with_members
from t2s_project.text.memo import Memo
from t2s_project.text.vectors import cosines, vectors_in

MAX_NAME = 160  # characters of an anchor or a path
WINDOW = 120  # characters on either side of an anchor, within its block
LONGEST_BLOCK = 20_000  # characters that are searched for the anchor
MANY_MENTIONS = 4
MANY_LINKS = 3000
_SEPARATORS = re.compile(r"[\W_]+")
_EXTENSION = re.compile(r"(?:/index)?\.[a-z]{2,5}$")


class LinkFeatures(NamedTuple):
    """Each runs from 0 to 1. The frontier stores them in this order."""

    page: float = 0.0  # the linking page's relevance
    block: float = 0.0  # the words around the anchor mean what the topic does
    mentions: float = 0.0  # the linking page often speaks of what the anchor names
    crowd: float = 0.0  # the linking page has many links
    anchor: float = 0.0  # the anchor, or the end of the URL, names something under the topic
    below: float = 0.0  # the link stays in or under the linking page's folder
    rarity: float = 0.0  # the anchor names something specific
    path: float = 0.0  # the words of the URL's whole path mean what the query does
    trail: float = 0.0  # 1 on an on-topic page, and less with each off-topic page since


# Over the pages that link to a URL, these count by their greatest value, and the rest by the mean.
GREATEST = ("anchor", "below", "trail")


class Name(NamedTuple):
    """What an anchor, or the last words of a URL, says about the page behind it."""

    naming: float
    rarity: float
    words: tuple[str, ...]


class LinkFeatureExtractor:
    """Reads links in one language. What it knows of a word or a name is worked out once."""

    def __init__(self, model: RelevanceModel, language: str, size: int) -> None:
        self._model, self._language, self.matcher = model, language, model.matcher
        self._names = Memo(self._name, size)
        self._ends: Memo[str, Name] = Memo(lambda url: self._names[url_words(url)[-1]], size)
        self._words = Memo(self._pack_word, size)
        self._paths: Memo[str, bytes] = Memo(lambda url: self._pack(" ".join(url_words(url))), size)

    def features(
        self,
        document: Document,
        shared: LinkFeatures,
        counts: Mapping[str, int],
        skip: Container[str],
    ) -> list[tuple[str, LinkFeatures]]:
        """`shared` has what is the same for all the page's links, and `counts` its terms."""
        links = [link for link in document.links if link.url not in skip]
        meaning = self._model.meaning
        direction = np.array([self._model.state.direction or meaning.whole], np.float32)
        blocks = cosines([self._pack(_window(document, link)) for link in links], direction)[:, 0]
        paths = cosines([self._paths[link.url] for link in links], meaning.alternatives).max(axis=1)
        crowd = min(math.log(len(document.links) or 1, MANY_LINKS), 1.0)
        folder = document.url.partition("?")[0].rpartition("/")[0] + "/"
        scores = np.column_stack([blocks, paths]).clip(0, 1).tolist()
        found = []
        for link, (block, path) in zip(links, scores, strict=True):
            written, spelt = self._names[link.anchor[:MAX_NAME]], self._ends[link.url]
            naming, rarity, words = spelt if spelt.naming > written.naming else written
            is_content = not document.blocks[link.block].noise
            uses = min([counts.get(word, 0) for word in words], default=0) * is_content
            below = float(folder.count("/") > 3 and link.url.startswith(folder))
            own = block, uses / (uses + MANY_MENTIONS), crowd, naming, below, rarity, path
            found.append((link.url, LinkFeatures(shared.page, *own, shared.trail)))
        return found

    def _name(self, text: str) -> Name:
        analyzer, language = self._model.analyzer, self._language
        terms = [
            term
            for term in analyzer.terms(text, language)
            if term in self.matcher.terms or analyzer.is_plain(term, language)
        ]
        words = tuple(term for term in terms if "_" not in term)
        rarity = max((analyzer.rarity(word, language) for word in words), default=0.0)
        naming = self.matcher.naming(with_members(terms, language))
        return Name(naming, min(rarity / MAX_RARITY, 1.0), words)

    def _pack(self, text: str) -> bytes:
        return b"".join([self._words[word] for word in text.split()])

    def _pack_word(self, word: str) -> bytes:
        analyzer, language = self._model.analyzer, self._language
        terms = analyzer.terms(word, language)
        return vectors_in(language).pack(t for t in terms if analyzer.is_plain(t, language))


def url_words(url: str) -> tuple[str, str]:
    """The words of a URL's folders, and those of its last step with the query.

    >>> url_words("https://example.org/wiki/birds/Blue_Jay.html"), url_words("http://a.org/")
    (('wiki birds', 'Blue Jay'), ('', ''))
    """
    path, _, query = url.split("/", 3)[-1].partition("?")
    folders, _, last = _EXTENSION.sub("", path).rstrip("/").rpartition("/")
    first, second = (unquote(text) for text in (folders[-MAX_NAME:], f"{last} {query}"[:MAX_NAME]))
    return _SEPARATORS.sub(" ", first).strip(), _SEPARATORS.sub(" ", second).strip()


def _window(document: Document, link: Link) -> str:
    """Navigation, footers and adverts have no words around their links."""
    text, noise = document.blocks[link.block]
    place = max(text.find(link.anchor, 0, LONGEST_BLOCK), 0)
    stop = place + min(len(link.anchor), MAX_NAME) + WINDOW
    return "" if noise else text[max(place - WINDOW, 0) : stop]
