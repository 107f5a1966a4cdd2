from base64 import b64encode
from hashlib import sha256
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import html

from t2s_project.cli.main import main
from t2s_project.reports.report import Box, branches, harvest_curve, report_html, squarify, treemap
from t2s_project.store.store import CrawlInfo, Store
from tests.web.sample import CRAWL

PATHS = st.lists(st.sampled_from("abc"), min_size=1, max_size=5).map(tuple)


def test_the_report_is_one_file_with_the_charts(stored, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["report", "--data", str(stored), "--all"]) == 0
    page = html.fromstring((tmp_path / f"{CRAWL}-report.html").read_bytes())
    assert not page.xpath("//script | //link | //*[@src] | //*[@style]")
    digest = b64encode(sha256(page.findtext(".//style").encode()).digest()).decode()
    assert digest in page.xpath("//meta[@http-equiv]/@content")[0]
    with Store.open(stored) as store:
        counts = store.counts(CRAWL)
    roots = page.xpath("//section/ul/li/span/span[2] | //section/ul/li/*/summary/span/span[2]")
    assert sum(int(root.text) for root in roots) == counts.pages
    share = f"{counts.on_topic / counts.pages:.0%} of {counts.pages} pages"
    assert share in page.cssselect(".curve > svg")[0].get("aria-label")


def test_a_crawl_without_pages_has_a_report(tmp_path):
    with Store.open(tmp_path, create=True) as store:
        store.save_crawl(CrawlInfo("new", "kites"))
        assert "The crawl has no pages." in report_html(store, "new")
    assert main(["report", "--data", str(tmp_path), "--out", str(tmp_path)]) == 2


def test_the_curve_shows_a_harvest_drying_up():
    middle, last = harvest_curve([True] * 100 + [False] * 100, 2)
    assert (middle.share, middle.recent, last.share, last.recent) == (1, 1, 0.5, 0)


@given(st.lists(st.integers(1, 10_000), min_size=1, max_size=25))
def test_tiles_fill_the_box_in_proportion_and_do_not_overlap(sizes):
    boxes = list(squarify(sorted(sizes, reverse=True), Box(0, 0, 300, 100)))
    areas = [30_000 * size / sum(sizes) for size in sorted(sizes, reverse=True)]
    assert [box.width * box.height for box in boxes] == pytest.approx(areas)
    assert all(b.x + b.width < 300.001 and b.y + b.height < 100.001 for b in boxes)
    for a, b in combinations(boxes, 2):
        across = min(a.x + a.width, b.x + b.width) - max(a.x, b.x)
        down = min(a.y + a.height, b.y + b.height) - max(a.y, b.y)
        assert min(across, down) < 1e-6


@given(st.dictionaries(PATHS, st.integers(1, 1000), min_size=1), st.integers(1, 30))
def test_a_pruned_tree_and_its_map_lose_no_page(counts, limit):
    tree = branches(counts, limit=limit)
    assert tree.pages == sum(counts.values())
    assert sum(tile.pages for tile in treemap(tree, 900, 400) if not tile.depth) == tree.pages
