"""The Hyperlink Analyzer and the Site Map Analyzer: HITS over blocks, then the hierarchy."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from t2s_project.sitemap.graph import Graph
from t2s_project.sitemap.site import NOWHERE
from t2s_project.sitemap.smg.blocks import Blocks, Kind
from t2s_project.sitemap.tree import Edge

Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]
_ROUNDS = 30
_RANKS = {Kind.STRUCTURE: 0, Kind.REDUNDANT: 1, Kind.CONTENT: 2}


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


def hub_edges(graph: Graph, blocks: Blocks) -> Iterator[Edge]:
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
        height = graph.clicks[page] if kind is Kind.REDUNDANT else 0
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
