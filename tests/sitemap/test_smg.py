import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.sitemap_sites import items, page
from t2s_project.sitemap.smg import (
    LETTERS,
    LINK,
    OTHER,
    TEXT,
    BlockClusters,
    BlockKind,
    hits,
    partition,
    residue,
)
from tests.sitemap.mapping import collect, parents


def test_the_alphabet_is_the_amino_acids():
    assert "".join(sorted({*LETTERS.values(), TEXT, LINK, OTHER})) == "ACDEFGHIKLMNPQRSTVWY"


@given(st.lists(st.sampled_from(["IA" * 9, "DHTPEKWRC", "T", "RCTCT"]), max_size=12).map("".join))
def test_blocks_cover_the_chain_exactly(letters):
    assert "".join(letters[start:end] for start, end in partition(letters)) == letters


def menu(labels):
    return [r for label in labels for r in (residue("I"), residue("A", label))]


def test_alignment_joins_near_copies_and_counts_their_pages():
    clusters = BlockClusters()
    first = clusters.assign(menu("abcdefghij"), 0)
    assert clusters.assign(menu("abcdXfghij"), 1) == first
    assert clusters.assign(menu("bcdefghij"), 1) == first
    assert clusters.assign(menu("klmnopqrst"), 2) != first
    assert clusters.pages == [2, 1]


def test_hits_equals_the_iteration_on_spelled_out_block_links():
    owners, weights = np.array([0, 0, 1, 1, 2]), np.array([0.9, 0.2, 0.5, 0.7, 1.0])
    sources, targets = np.array([0, 0, 1, 2, 4]), np.array([1, 2, 2, 2, 1])
    matrix = np.zeros((5, 5))
    for source, target in zip(sources, targets, strict=True):
        on_page = weights * (owners == target)
        matrix[source] += weights[source] * on_page / on_page.sum()
    principal = np.abs(np.linalg.eigh(matrix @ matrix.T)[1][:, -1])
    assert hits(owners, weights, sources, targets) == pytest.approx(principal, abs=1e-6)


def portal():
    sections = {f"/s{s}": [f"/story{s}{n}" for n in range(10)] for s in range(8)}
    bar = (
        items(sections) + "<form><label><b>Find</b></label></form><hr><table><tr><td><img></table>"
    )
    pages = {"/": page("/", bar)} | {s: page(s, bar, items(below)) for s, below in sections.items()}
    for below in sections.values():
        for p in below:
            pages[p] = f"{bar}<h1>{p}</h1>" + "".join(f"<p>{p[1:]}w{n}</p>" for n in range(12))
    return sections, pages


def test_the_three_block_types():
    blocks = collect(portal()[1], "smg").blocks
    kinds = list(zip(blocks.all, map(blocks.kind, blocks.all, blocks.entropies()), strict=True))
    assert [k for b, k in kinds if b.page == 1 and len(b.links) > 5] == [
        BlockKind.REDUNDANT,
        BlockKind.STRUCTURE,
    ]
    assert [k for b, k in kinds if b.page == 20][-1] == BlockKind.CONTENT


def test_the_pipeline_maps_a_portal():
    sections, pages = portal()
    stories = {story: section for section, below in sections.items() for story in below}
    assert parents(pages, "smg") == {"/": None} | dict.fromkeys(sections, "/") | stories
