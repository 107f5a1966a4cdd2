"""The Site Map Generator thesis: partition pages into blocks, cluster them, and rank them by HITS.

A page becomes a chain of the twenty amino-acid letters (its Sequence Translator). It is cut where
its local complexity changes, as in SEG (Page Partitioner; Wootton and Federhen, 1993). Like blocks
are found by seeded local alignment, as BLAST finds them (Block Cluster). Their entropy tells their
kind (Block Identifier), and the best hubs become parents (Hyperlink and Site Map Analyzers).
"""

import re
from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from itertools import pairwise
from math import log
from typing import NamedTuple
from zlib import crc32

import numpy as np
from lxml import etree
from numpy.typing import NDArray

from t2s_project.page.elements import UNSEEN_TAGS
from t2s_project.page.html import HtmlPage
from t2s_project.page.tree import Element
from t2s_project.sitemap.model import Edge
from t2s_project.sitemap.site import NOWHERE, SiteGraph

TEXT, LINK, OTHER = "T", "A", "Q"
_TAGS = {
    "C": "td th",
    "D": "div section article main",
    "E": "b strong i em u font small big sub sup",
    "F": "form label fieldset",
    "G": "img picture figure iframe object",
    "H": "h1 h2 h3 h4 h5 h6 caption",
    "I": "li dt",
    "K": "pre code tt kbd samp var",
    "L": "ul ol dl menu",
    "M": "dd blockquote",
    "N": "nav header footer aside",
    "P": "p",
    "R": "tr",
    "S": "span",
    "V": "br",
    "W": "table tbody thead tfoot",
    "Y": "hr",
}
LETTERS = {tag: letter for letter, tags in _TAGS.items() for tag in tags.split()}
_SKIPPED = UNSEEN_TAGS | {"head", "script"}

SEG_WINDOW = 12
# Bits. Markup uses fewer letters than proteins do, so these lie below SEG's 2.2 and 2.5.
TRIGGER = 1.6
EXTENSION = 1.9
_SHARES = np.arange(1, SEG_WINDOW + 1) / SEG_WINDOW
_BITS = np.concatenate([[0.0], -_SHARES * np.log2(_SHARES)])  # by a letter's count in a window

LONGEST = 96  # residues of a block that are compared
_WORD = 3
_SEEDS = 6  # words indexed for each cluster
_TRIED = 4  # diagonals extended for each block
_DROP = 12
_LIKE = 0.7  # of a perfect score
_SAME, _REWORDED, _OTHER = 2, -1, -3
_MOST_SEEDS = 500_000

_WORDS = re.compile(r"\w+")
_FEATURES = 2**20  # words are hashed into this many
_MOST_FEATURES = 32  # that stand for a block
_MOST_BLOCKS = 500  # of a page
_MOST_LINKS = 5_000_000  # of a site
_REDUNDANT_SHARE = 0.3  # of the pages
_REDUNDANT_ENTROPY = 0.9


class Chain(NamedTuple):
    """A letter for each start tag and stretch of text, and what each letter stands for."""

    letters: str
    texts: list[str]  # of a text letter, or all the text inside a link
    hrefs: dict[int, str]  # by the position of a link's letter


def translate(root: Element) -> Chain:
    """The chain of a page's body.

    >>> translate(etree.HTML("<ul><li><a href=x>One</a><li>Two <b>three</b></ul>")).letters
    'QQLIAITET'
    """
    letters: list[str] = []
    texts, hrefs = [], {}
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        text = element.tail
        if event == "start":
            text = None
            if element.tag in _SKIPPED:
                walk.skip_subtree()
            elif (href := element.get("href")) is not None and element.tag in ("a", "area"):
                walk.skip_subtree()
                hrefs[len(letters)] = href
                letters.append(LINK)
                texts.append("".join(map(str, element.itertext())))
            else:
                letters.append(LETTERS.get(str(element.tag), OTHER))
                texts.append("")
                text = element.text
        if text and not text.isspace():
            letters.append(TEXT)
            texts.append(text)
    return Chain("".join(letters), texts, hrefs)


def complexity(letters: str) -> NDArray[np.float64]:
    """The entropy in bits of the window that starts at each letter.

    >>> complexity("IA" * 6).tolist(), complexity("IATP" * 3).tolist()
    ([1.0], [2.0])
    """
    codes = np.frombuffer(letters.encode(), np.uint8)
    bits = np.zeros(max(len(codes) - SEG_WINDOW + 1, 0))
    for letter in sorted(set(letters)):
        seen = np.concatenate([[0], np.cumsum(codes == ord(letter))])
        bits += _BITS[seen[SEG_WINDOW:] - seen[:-SEG_WINDOW]]
    return bits


def partition(letters: str) -> list[tuple[int, int]]:
    """The start and end of each block: the repetitive segments, and the stretches between.

    >>> partition("DHTPTEKWRCGN" + "IA" * 10 + "DHTPTEKWRCGN")
    [(0, 12), (12, 32), (32, 44)]
    """
    bits = complexity(letters)
    edges = np.flatnonzero(np.diff(bits <= EXTENSION, prepend=False, append=False)).tolist()
    cuts = [0]
    for first, after in zip(edges[::2], edges[1::2], strict=True):
        if bits[first:after].min() <= TRIGGER:
            cuts += _trimmed(letters, max(first, cuts[-1]), after + SEG_WINDOW - 1)
    return [(start, end) for start, end in pairwise([*cuts, len(letters)]) if start < end]


def _trimmed(letters: str, start: int, end: int) -> tuple[int, int]:
    """Windows overhang a repeat, so the letters at either end that are not its own are shed."""
    segment = letters[start:end]
    rare = "".join(letter for letter, count in Counter(segment).items() if count < 3)
    start = end - len(segment.lstrip(rare))
    return start, start + len(segment.strip(rare))


def residue(letter: str, content: str = "") -> int:
    """A letter in the low byte, under a digest of its text."""
    return (crc32(content.strip().encode()) & 0xFFFFFF00) | ord(letter)


def substitution(a: int, b: int) -> int:
    """The scoring matrix: the same markup with other words is a mild mismatch."""
    return _SAME if a == b else _OTHER if (a ^ b) & 0xFF else _REWORDED


def extend(a: Sequence[int], b: Sequence[int], i: int, j: int) -> int:
    """The score of the best gapless alignment through a[i] and b[j].

    >>> extend(b"WLIAIAIAY", b"DDLIAIAIA", 3, 4)
    14
    """
    total = 0
    for xs, ys in ((a[i:], b[j:]), (a[:i][::-1], b[:j][::-1])):
        score = best = 0
        for x, y in zip(xs, ys, strict=False):
            score += substitution(x, y)
            if score > best:
                best = score
            elif score < best - _DROP:
                break
        total += best
    return total


class BlockClusters:
    """Each cluster is represented by its first block, so the cost per block does not grow."""

    def __init__(self) -> None:
        self.pages: list[int] = []  # how many pages each cluster occurs on
        self._last_page: list[int] = []
        self._models: list[array[int]] = []
        self._words: dict[int, int] = {}  # a word's digest -> its cluster and position

    def assign(self, residues: Sequence[int], page: int) -> int:
        """The cluster of a block. A page's blocks must be given together."""
        chain = array("I", residues[:LONGEST])
        words = _seed_words(chain)
        cluster = self._search(chain, words)
        if cluster is None:
            cluster = len(self.pages)
            self.pages.append(0)
            self._last_page.append(-1)
            room = len(self._words) < _MOST_SEEDS
            self._models.append(chain if room else chain[:0])
            fresh = sorted(word for word in words if word not in self._words)
            for word in fresh[: _SEEDS if room else 0]:
                self._words[word] = cluster * LONGEST + words[word]
        if self._last_page[cluster] != page:
            self._last_page[cluster] = page
            self.pages[cluster] += 1
        return cluster

    def _search(self, chain: "array[int]", words: dict[int, int]) -> int | None:
        hits: Counter[tuple[int, int]] = Counter()
        seeds = {}
        for word, i in words.items():
            if (place := self._words.get(word)) is not None:
                cluster, j = divmod(place, LONGEST)
                hits[cluster, j - i] += 1
                seeds[cluster, j - i] = i
        for (cluster, shift), _ in hits.most_common(_TRIED):
            model, i = self._models[cluster], seeds[cluster, shift]
            if extend(chain, model, i, i + shift) >= _LIKE * _SAME * max(len(chain), len(model)):
                return cluster
        return None


def _seed_words(chain: "array[int]") -> dict[int, int]:
    """The digest and position of each word, and of the whole chain."""
    words = {crc32(chain[i : i + _WORD]): i for i in range(len(chain) - _WORD + 1)}
    return words | {crc32(chain) >> 12: 0}  # small, so that it is always among the seeds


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
            hrefs = (chain.hrefs[i] for i in range(start, end) if i in chain.hrefs)
            urls = dict.fromkeys(map(page.resolver.page, hrefs))
            links = [n for url in urls if url and (n := number(url)) >= 0]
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
        cluster = self.clusters.assign(residues, page)
        return PageBlock(page, cluster, linked, features, array("i", links))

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
    # A block weighs more the lower its entropy is and the fewer pages its cluster is on.
    recurrences = np.array([blocks.clusters.pages[block.cluster] for block in blocks.all])
    hubs = hits(
        np.array([block.page for block in blocks.all], np.intp),
        (1 - np.array(entropies)) / recurrences,
        np.repeat(np.arange(len(links)), np.array(list(map(len, links)), np.intp)),
        np.array([page for pages in links for page in pages], np.intp),
    ).tolist()

    def rank(index: int) -> tuple[int, int, float]:
        page, kind = blocks.all[index].page, kinds[index]
        # A block that is everywhere speaks for the highest page that shows it.
        height = graph.clicks[page] if kind is BlockKind.REDUNDANT else 0
        return _RANKS[kind], height, -hubs[index] / len(links[index])

    speaking = (i for i, block in enumerate(blocks.all) if links[i] and block.page in graph.clicks)
    for index in sorted(speaking, key=rank):
        yield from (Edge(page, blocks.all[index].page, kinds[index].value) for page in links[index])
