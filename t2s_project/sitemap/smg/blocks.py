"""Block entropy and HITS over blocks: the Block Identifier, Hyperlink and Site Map Analyzers."""

import re
from array import array
from collections import Counter
from collections.abc import Callable, Iterator
from enum import Enum
from math import log
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from t2s_project.page.html import HtmlPage
from t2s_project.sitemap.model import Edge
from t2s_project.sitemap.site import NOWHERE, SiteGraph
from t2s_project.sitemap.smg.sequence import (
    LONGEST,
    BlockClusters,
    Chain,
    partition,
    residue,
    translate,
)

_WORDS = re.compile(r"\w+")
_FEATURES = 2**20  # words are hashed into this many
_MOST_FEATURES = 32  # that stand for a block
_MOST_BLOCKS = 500  # of a page
_MOST_LINKS = 5_000_000  # of a site
_REDUNDANT_SHARE = 0.3  # of the pages
_REDUNDANT_ENTROPY = 0.9


class BlockKind(Enum):
    """What a block is for."""

    CONTENT = "content block"
    STRUCTURE = "structure block"
    REDUNDANT = "redundant block"


class PageBlock(NamedTuple):
    """One segment of a page."""

    page: int
    cluster: int
    linked: float  # the share of its text that is inside links
    features: "array[int]"
    links: "array[int]"  # numbers of URLs


class Blocks:
    """The blocks of a site's pages, and the statistics of their words."""

    def __init__(self) -> None:
        self.all: list[PageBlock] = []
        self.clusters = BlockClusters()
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
    ) -> PageBlock:
        residues = [residue(chain.letters[i], chain.texts[i]) for i in span[:LONGEST]]
        size = sum(len(chain.texts[i]) for i in span)
        linked = sum(len(chain.texts[i]) for i in span if i in chain.hrefs) / size if size else 1.0
        features = array("I", sorted(set(words))[:_MOST_FEATURES])
        return PageBlock(
            page, self.clusters.assign(residues, page), linked, features, array("i", links)
        )

    def entropies(self) -> list[float]:
        """The mean over each block's words of how evenly they spread over the pages, 0 to 1."""
        uses = np.maximum(self._uses, 1)
        by_word = np.clip((np.log(uses) - self._spread / uses) / log(max(self._pages, 2)), 0, 1)
        return [float(by_word[b.features].mean()) if b.features else 0.5 for b in self.all]

    def kind(self, block: PageBlock, entropy: float) -> BlockKind:
        """Redundant if it recurs widely or says nothing of its own; structure if mostly links."""
        recurs = self.clusters.pages[block.cluster] >= max(3, _REDUNDANT_SHARE * self._pages)
        if recurs or entropy > _REDUNDANT_ENTROPY:
            return BlockKind.REDUNDANT
        return BlockKind.STRUCTURE if block.links and block.linked >= 0.5 else BlockKind.CONTENT


Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]
_ROUNDS = 30
_RANKS = {BlockKind.STRUCTURE: 0, BlockKind.REDUNDANT: 1, BlockKind.CONTENT: 2}


def hits(owners: Indexes, weights: Floats, sources: Indexes, targets: Indexes) -> Floats:
    """The hub value of each block, by Kleinberg's iteration over block-to-block links.

    Block i lies on page owners[i]. Link k leads from block sources[k] to page targets[k], and
    is shared among that page's blocks by their weights; those links are never spelled out.
    """
    blocks, pages = len(owners), int(max(owners.max(initial=0), targets.max(initial=0))) + 1
    shares = weights / np.maximum(np.bincount(owners, weights, pages), 1e-12)[owners]
    hubs = np.ones(blocks)
    for _ in range(_ROUNDS):
        arriving = np.bincount(targets, (hubs * weights)[sources], pages)
        authorities = shares * arriving[owners]
        offered = np.bincount(owners, shares * authorities, pages)
        hubs = weights * np.bincount(sources, offered[targets], blocks)
        hubs /= max(float(np.linalg.norm(hubs)), 1e-300)
    return hubs


def hub_edges(graph: SiteGraph, blocks: Blocks) -> Iterator[Edge]:
    """Each page goes to the best hub that links to it, structure blocks before the others.

    A hub's value is taken per link; else the longest list would claim the whole site.
    """
    entropies = blocks.entropies()
    kinds = list(map(blocks.kind, blocks.all, entropies))
    links = [
        [page for n in block.links if (page := graph.page_of[n]) not in (NOWHERE, block.page)]
        for block in blocks.all
    ]
    hubs = _hubs(blocks, entropies, links)

    def rank(index: int) -> tuple[int, int, float]:
        page, kind = blocks.all[index].page, kinds[index]
        # A block that is everywhere speaks for the highest page that shows it.
        height = graph.clicks[page] if kind is BlockKind.REDUNDANT else 0
        return _RANKS[kind], height, -hubs[index] / len(links[index])

    speaking = (i for i, block in enumerate(blocks.all) if links[i] and block.page in graph.clicks)
    for index in sorted(speaking, key=rank):
        yield from (Edge(page, blocks.all[index].page, kinds[index].value) for page in links[index])


def _hubs(blocks: Blocks, entropies: list[float], links: list[list[int]]) -> list[float]:
    """A block weighs more the lower its entropy is and the fewer pages its cluster is on."""
    recurrences = np.array([blocks.clusters.pages[block.cluster] for block in blocks.all])
    found: list[float] = hits(
        np.array([block.page for block in blocks.all], np.intp),
        (1 - np.array(entropies)) / recurrences,
        np.repeat(np.arange(len(links)), np.array(list(map(len, links)), np.intp)),
        np.array([page for pages in links for page in pages], np.intp),
    ).tolist()
    return found
