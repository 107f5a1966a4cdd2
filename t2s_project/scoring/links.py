"""What a page says for each of its links. The frontier adds what the links' neighbours yielded."""

import math
import re
from collections.abc import Container
from itertools import accumulate, islice
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from t2s_project.page.document import Document, Link
from t2s_project.scoring.topic.relevance import RelevanceModel
from t2s_project.scoring.topic.sketch import MAX_RARITY, with_members
from t2s_project.text.memo import Memo
from t2s_project.text.term_ids import Ids, TermCounts, Tokens
from t2s_project.text.vectors import Vectors, vectors_in

MAX_NAME = 160  # characters of an anchor or a path
WINDOW = 120  # characters on either side of an anchor, within its block
LONGEST_BLOCK = 20_000  # characters that are searched for the anchor
MANY_MENTIONS = 4
MANY_LINKS = 3000
_LONGEST_BLOCK_BYTES = 4 * (LONGEST_BLOCK + MAX_NAME + WINDOW)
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
        self._ends = Memo(self._end, size)

    def features(
        self, document: Document, shared: LinkFeatures, counts: TermCounts, skip: Container[str]
    ) -> list[tuple[str, LinkFeatures]]:
        """`shared` has what is the same for all the page's links, and `counts` its terms."""
        if not (links := [link for link in document.links if link.url not in skip]):
            return []
        ends = [self._ends[link.url] for link in links]
        written = (self._names[link.anchor[:MAX_NAME]] for link in links)
        names = [b if b.naming > a.naming else a for a, (b, _) in zip(written, ends, strict=True)]
        uses = iter(counts.frequencies_of([word for name in names for word in name.words]))
        scores = self._meanings(document, links, [path for _, path in ends], counts.tokens)
        crowd = min(math.log(len(document.links), MANY_LINKS), 1.0)
        folder = document.url.partition("?")[0].rpartition("/")[0] + "/"
        is_deep, found = folder.count("/") > 3, []
        for link, (naming, rarity, words), (block, path) in zip(links, names, scores, strict=True):
            least = min(islice(uses, len(words)), default=0) * (
                not document.blocks[link.block].noise
            )
            below = float(is_deep and link.url.startswith(folder))
            own = block, least / (least + MANY_MENTIONS), crowd, naming, below, rarity, path
            found.append((link.url, LinkFeatures(shared.page, *own, shared.trail)))
        return found

    def _meanings(
        self, document: Document, links: list[Link], paths: list[bytes], page: Tokens | None
    ) -> list[list[float]]:
        """How near to the topic the words around each anchor are, and those of each path.

        A window is a slice of the page's own tokens. Only blocks outside the main text are read.
        """
        lines = page.text.split(b"\n") if page else []
        known = dict(zip(lines, _starts(lines), strict=False))
        texts, starts = paths.copy(), _starts(paths)
        places: dict[int, tuple[bool, int]] = {}  # whether a block is in the page's text, and where
        windows = np.zeros((3, len(links)), np.intp)
        for row, link in enumerate(links):
            text, noise = document.blocks[link.block]
            if noise:  # navigation, footers and adverts have no words around their links
                continue
            if link.block not in places:
                line = text.encode(errors="replace")
                places[link.block] = line in known, known.get(line, starts[-1])
                if line not in known:
                    texts.append(line[:_LONGEST_BLOCK_BYTES])
                    starts.append(starts[-1] + len(texts[-1]) + 1)
            is_own, offset = places[link.block]
            start, stop = _window(text, link.anchor)
            windows[:, row] = is_own, offset + start, offset + stop
        model, is_own, count = self._model, windows[0] > 0, len(links)
        others = model.analyzer.tokens(b"\n".join(texts), self._language)
        spans = np.hstack([[starts[:count], starts[1 : count + 1]], windows[1:] * ~is_own])
        vectors = self._vectors(others, spans)
        if page and is_own.any():
            vectors[count:][is_own] = self._vectors(page, windows[1:, is_own])
        direction = np.array(model.state.direction or model.meaning.whole, np.float32)
        nearest = (vectors[:count] @ model.meaning.alternatives.T).max(axis=1)
        return list(np.column_stack([vectors[count:] @ direction, nearest]).clip(0, 1).tolist())

    def _vectors(self, tokens: Tokens, spans: Ids) -> Vectors:
        """Terms that only the taxonomy brings have no say."""
        rarities = self._model.analyzer.plain_rarities(self._language)
        is_plain = rarities.at(tokens.dictionary, tokens.ids) > 0
        plain = tokens._replace(ids=tokens.ids[is_plain], offsets=tokens.offsets[is_plain])
        return vectors_in(self._language).of_spans(plain, *spans)

    def _end(self, url: str) -> tuple[Name, bytes]:
        """What the URL's last step names, and the words of its whole path."""
        folders, last = url_words(url)
        return self._names[last], f"{folders} {last}".encode(errors="replace")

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


def url_words(url: str) -> tuple[str, str]:
    """The words of a URL's folders, and those of its last step with the query.

    >>> url_words("https://example.org/wiki/birds/Blue_Jay.html"), url_words("http://a.org/")
    (('wiki birds', 'Blue Jay'), ('', ''))
    """
    path, _, query = url.split("/", 3)[-1].partition("?")
    folders, _, last = _EXTENSION.sub("", path).rstrip("/").rpartition("/")
    first, second = (unquote(text) for text in (folders[-MAX_NAME:], f"{last} {query}"[:MAX_NAME]))
    return _SEPARATORS.sub(" ", first).strip(), _SEPARATORS.sub(" ", second).strip()


def _starts(lines: list[bytes]) -> list[int]:
    """The offset of each line once they are joined, and that of a further one."""
    return [0, *accumulate([len(line) + 1 for line in lines])]


def _window(block: str, anchor: str) -> tuple[int, int]:
    """The anchor and what is around it, as a span of the block's bytes."""
    place = max(block.find(anchor, 0, LONGEST_BLOCK), 0)
    start, stop = max(place - WINDOW, 0), place + min(len(anchor), MAX_NAME) + WINDOW
    if block.isascii():
        return start, min(stop, len(block))
    before = len(block[:start].encode(errors="replace"))
    return before, before + len(block[start:stop].encode(errors="replace"))
