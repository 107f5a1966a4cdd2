"""What a page says for each of its links. The frontier adds what the links' neighbours yielded."""

import math
import re
from collections.abc import Container
from itertools import islice
from operator import attrgetter
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
from msgspec import Struct

from t2s_project.knowledge.analyzer import LONGEST_TEXT
from t2s_project.page.document import Document, Link
from t2s_project.scoring.topic.relevance import RelevanceModel
from t2s_project.scoring.topic.sketch import MAX_RARITY, with_members
from t2s_project.text.memo import Memo
from t2s_project.text.term_ids import TermCounts, Tokens
from t2s_project.text.vectors import vectors_in

ANCHOR_LENGTH = 160  # characters of an anchor or a path
AROUND = 120  # characters on either side of an anchor, within its block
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


class LinkName(NamedTuple):
    """What an anchor, or the last words of a URL, says about the page behind it."""

    naming: float
    rarity: float
    words: tuple[str, ...]


_NAMING = attrgetter("naming")


class Target(Struct, gc=False):
    """What a URL itself says."""

    name: LinkName  # of its last step
    path: str  # the words of all its steps
    nearness: float | None = None  # their cosine with the query, once it is worked out


class LinkFeatureExtractor:
    """Reads links in one language. What it knows of a word or a name is worked out once."""

    def __init__(self, model: RelevanceModel, language: str, size: int) -> None:
        self._model, self._language, self.matcher = model, language, model.matcher
        self._names = Memo(self._name, size)
        self._targets = Memo(self._target, size)

    def features(
        self, document: Document, shared: LinkFeatures, counts: TermCounts, skip: Container[str]
    ) -> list[tuple[str, LinkFeatures]]:
        """`shared` has what is the same for all the page's links, and `counts` its terms."""
        if not (links := [link for link in document.links if link.url not in skip]):
            return []
        targets = [self._targets[link.url] for link in links]
        written = (self._names[link.anchor[:ANCHOR_LENGTH]] for link in links)
        names = [max(a, b.name, key=_NAMING) for a, b in zip(written, targets, strict=True)]
        # Navigation, footers and adverts have no words around their links, and no mentions.
        placed = [n for n, link in enumerate(links) if not document.blocks[link.block].noise]
        around = self._read(document, [links[n] for n in placed], targets, counts.tokens)
        uses = iter(counts.frequencies_of([word for n in placed for word in names[n].words]))
        context = [(0.0, 0.0)] * len(links)
        for n, block in zip(placed, around, strict=True):
            least = min(islice(uses, len(names[n].words)), default=0)
            context[n] = block, least / (least + MANY_MENTIONS)
        crowd = min(math.log(len(document.links), MANY_LINKS), 1.0)
        folder = document.url.partition("?")[0].rpartition("/")[0] + "/"
        is_deep, found = folder.count("/") > 3, []
        for link, name, near, target in zip(links, names, context, targets, strict=True):
            below = float(is_deep and link.url.startswith(folder))
            own = *near, crowd, name.naming, below, name.rarity, target.nearness or 0.0
            found.append((link.url, LinkFeatures(shared.page, *own, shared.trail)))
        return found

    def _read(
        self, document: Document, links: list[Link], targets: list[Target], page: Tokens | None
    ) -> list[float]:
        """How near to the topic the words around each link are. New targets get their nearness.

        A window is a slice of the page's own tokens. Only blocks outside the main text are read.
        """
        model, new = self._model, [target for target in targets if target.nearness is None]
        if not (links or new):
            return []
        tokens = page or model.analyzer.tokens("", self._language)
        added, first = [target.path for target in new], len(tokens.lines) - 1
        own = document.text.split("\n") if links and len(document.text) <= LONGEST_TEXT else []
        lines = dict(zip(own, range(1, first), strict=False))  # line 0 is the title
        windows = [(line, 0.0, 1.0) for line in range(first, first + len(new))]
        for link in links:
            if (text := document.blocks[link.block].text) not in lines:
                lines[text] = first + len(added)
                added.append(text[:LONGEST_BLOCK].replace("\n", " "))
            length = len(text) if lines[text] < first else min(len(text), LONGEST_BLOCK)
            windows.append((lines[text], *_window(text, link, length)))
        if added:
            tokens = tokens.followed_by(model.analyzer.tokens("\n".join(added), self._language))
        counted = model.sketcher.counted(tokens.dictionary, tokens.ids, self._language)
        tokens = tokens.select(counted)
        vectors = vectors_in(self._language).of_spans(tokens, *tokens.spans(windows))
        cosines = (vectors[: len(new)] @ model.meaning.alternatives.T).tolist()
        for target, row in zip(new, cosines, strict=True):
            target.nearness = max(0.0, *row)
        return list(np.maximum(vectors[len(new) :] @ model.direction, 0).tolist())

    def _target(self, url: str) -> Target:
        folders, last = url_words(url)
        return Target(self._names[last], f"{folders} {last}")

    def _name(self, text: str) -> LinkName:
        analyzer, language = self._model.analyzer, self._language
        terms = [
            term
            for term in analyzer.terms(text, language)
            if term in self.matcher.terms or analyzer.is_plain(term, language)
        ]
        words = tuple(term for term in terms if "_" not in term)
        rarity = max((analyzer.rarity(word, language) for word in words), default=0.0)
        naming = self.matcher.naming(with_members(terms, language))
        return LinkName(naming, min(rarity / MAX_RARITY, 1.0), words)


def url_words(url: str) -> tuple[str, str]:
    """The words of a URL's folders, and those of its last step with the query.

    >>> url_words("https://example.org/wiki/birds/Blue_Jay.html"), url_words("http://a.org/")
    (('wiki birds', 'Blue Jay'), ('', ''))
    """
    path, _, query = url.split("/", 3)[-1].partition("?")
    folders, _, last = _EXTENSION.sub("", path).rstrip("/").rpartition("/")
    first, second = (
        unquote(text) for text in (folders[-ANCHOR_LENGTH:], f"{last} {query}"[:ANCHOR_LENGTH])
    )
    return _SEPARATORS.sub(" ", first).strip(), _SEPARATORS.sub(" ", second).strip()


def _window(block: str, link: Link, length: int) -> tuple[float, float]:
    """The anchor and what is around it, as shares of the block's first `length` characters."""
    place = max(block.find(link.anchor, 0, LONGEST_BLOCK), 0)
    start, stop = place - AROUND, place + min(len(link.anchor), ANCHOR_LENGTH) + AROUND
    return (start / length if start > 0 else 0), (stop / length if stop < length else 1)
