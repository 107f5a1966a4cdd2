"""The Block Identifier: each block's entropy, and its type."""

import re
from array import array
from collections import Counter
from collections.abc import Callable
from enum import Enum
from math import log
from typing import NamedTuple
from zlib import crc32

import numpy as np

from t2s_project.page.html import HtmlPage
from t2s_project.sitemap.smg.alignment import LONGEST, Clusters, residue
from t2s_project.sitemap.smg.partition import partition
from t2s_project.sitemap.smg.sequence import Chain, translate

_WORDS = re.compile(r"\w+")
_FEATURES = 2**20  # words are hashed into this many
_MOST_FEATURES = 32  # that stand for a block
_MOST_BLOCKS = 500  # of a page
_MOST_LINKS = 5_000_000  # of a site
_REDUNDANT_SHARE = 0.3  # of the pages
_REDUNDANT_ENTROPY = 0.9


class Kind(Enum):
    """What a block is for."""

    CONTENT = "content block"
    STRUCTURE = "structure block"
    REDUNDANT = "redundant block"


class Block(NamedTuple):
    """One segment of a page."""

    page: int
    cluster: int
    linked: float  # the share of its text that is inside links
    features: "array[int]"
    links: "array[int]"  # numbers of URLs


class Blocks:
    """The blocks of a site's pages, and the statistics of their words."""

    def __init__(self) -> None:
        self.all: list[Block] = []
        self.clusters = Clusters()
        self._pages = self._links = 0
        self._uses = np.zeros(_FEATURES)  # the sum over pages of a word's count n
        self._spread = np.zeros(_FEATURES)  # and of n ln n

    def add(self, index: int, page: HtmlPage, number: Callable[[str], int]) -> None:
        """Partition a page. `number` turns a URL into a number, negative outside the site."""
        chain = translate(page.root)
        spans = partition(chain.letters)
        if len(spans) > _MOST_BLOCKS:
            spans[_MOST_BLOCKS - 1 :] = [(spans[_MOST_BLOCKS - 1][0], spans[-1][1])]
        counts: Counter[int] = Counter()
        for start, end in spans:
            text = " ".join(chain.texts[start:end]).lower()
            words = [crc32(word.encode()) % _FEATURES for word in _WORDS.findall(text)]
            counts.update(words)
            urls = [
                page.resolver.page(chain.hrefs[i]) for i in range(start, end) if i in chain.hrefs
            ]
            links = [n for url in dict.fromkeys(urls) if url and (n := number(url)) >= 0]
            links = links if self._links < _MOST_LINKS else []
            self._links += len(links)
            if words or links:
                self.all.append(self._block(index, chain, range(start, end), words, links))
        features, uses = np.fromiter(counts, int), np.fromiter(counts.values(), float)
        self._uses[features] += uses
        self._spread[features] += uses * np.log(uses)
        self._pages += 1

    def _block(
        self, page: int, chain: Chain, span: range, words: list[int], links: list[int]
    ) -> Block:
        residues = [residue(chain.letters[i], chain.texts[i]) for i in span[:LONGEST]]
        size = sum(len(chain.texts[i]) for i in span)
        linked = sum(len(chain.texts[i]) for i in span if i in chain.hrefs) / size if size else 1.0
        features = array("I", sorted(set(words))[:_MOST_FEATURES])
        return Block(
            page, self.clusters.assign(residues, page), linked, features, array("i", links)
        )

    def entropies(self) -> list[float]:
        """The mean over each block's words of how evenly they spread over the pages, 0 to 1."""
        uses = np.maximum(self._uses, 1)
        by_word = np.clip((np.log(uses) - self._spread / uses) / log(max(self._pages, 2)), 0, 1)
        return [float(by_word[b.features].mean()) if b.features else 0.5 for b in self.all]

    def kind(self, block: Block, entropy: float) -> Kind:
        """Redundant if it recurs widely or says nothing of its own; structure if mostly links."""
        recurs = self.clusters.pages[block.cluster] >= max(3, _REDUNDANT_SHARE * self._pages)
        if recurs or entropy > _REDUNDANT_ENTROPY:
            return Kind.REDUNDANT
        return Kind.STRUCTURE if block.links and block.linked >= 0.5 else Kind.CONTENT
