import csv
import json

import pytest
from lxml import etree

from t2s_project.cli.main import main
from t2s_project.reports.regions import Overlap
from t2s_project.store.model import CrawlInfo
from t2s_project.store.records import Record
from t2s_project.store.store import Store

ODD = "=<b>&"
CRAWLS = {
    "genes": [
        ("a.org", 0.9, ["major"]),
        ("b.edu", 0.2, ["major"]),
        ("c.de", 0.5, ["major", "au"]),
        ("d.cn", 0.1, ["major"]),
        ("e.edu.au", 0.8, ["au"]),
    ],
    ODD: [("a.org", 0.7, ["nordic"]), ("b.edu", 0.9, ["nordic"]), ("f.se", 0.6, ["nordic"])],
}


@pytest.fixture
def regions(tmp_path, capsys):
    with Store.open(tmp_path, create=True) as store:
        for name, pages in CRAWLS.items():
            store.save_crawl(
                CrawlInfo(name, "genes", options={"custom_regions": {"nordic": ["se"]}})
            )
            records = [
                Record(url=f"http://{host}/", fetched_at=1, relevance=relevance, seed_regions=seeds)
                for host, relevance, seeds in pages
            ]
            store.add(name, records)

    def run(*options, status=0):
        assert main(["regions", "--data", str(tmp_path), *options]) == status
        return capsys.readouterr()[bool(status)]

    return run


def test_seed_to_target_by_hand(regions):
    assert regions("--crawl", "genes").splitlines() == [
        "genes: seed-to-target rates, relevance at least 0",
        "seeds in  pages  major     au     cn",
        "major         4  75.0%   0.0%  25.0%",
        "au            2  50.0%  50.0%   0.0%",
        "(all)         5  60.0%  20.0%  20.0%",
    ]


def test_a_threshold_keeps_the_pages_that_reach_it(regions):
    lines = regions("--crawl", "genes", "--threshold", "0.5", "--threshold", "1").splitlines()
    assert lines[2].split() == ["major", "2", "100.0%", "0.0%"]
    assert lines[-1] == "No page is that relevant."


def test_overlap_by_hand(regions):
    lines = regions("--json", "--threshold", "0", "--threshold", "0.5").splitlines()
    overlaps = [r for r in map(json.loads, lines) if r["measure"] == "overlap"]
    assert [(r["pages"], r["total"], r["rate"], r["jaccard"]) for r in overlaps] == [
        (2, 8, 0.25, 0.333333),
        (1, 6, 0.166667, 0.2),
    ]


def test_overlap_as_in_the_paper():
    assert f"{Overlap(('major', 'australia'), 0, pages=21575, shared=267).rate:.1%}" == "1.2%"


def test_csv_uses_the_crawl_s_own_regions_and_holds_no_formula(regions):
    rows = csv.DictReader(regions("--crawl", ODD, "--format", "csv").splitlines())
    assert [(r["crawl"], r["target_region"], r["pages"]) for r in rows][:2] == [
        (f"'{ODD}", "major", "2"),
        (f"'{ODD}", "nordic", "1"),
    ]


def test_the_chart_s_bars_are_to_scale(regions, tmp_path):
    regions("--out", str(tmp_path / "chart.svg"))
    chart = etree.parse(tmp_path / "chart.svg")
    widths = {box.findtext("{*}title"): box.get("width") for box in chart.iter("{*}rect")}
    assert (widths["major: 3 pages, 75.0%"], widths["cn: 1 page, 25.0%"]) == ("360", "120")
    assert any(ODD in text.text for text in chart.iter("{*}text"))


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--threshold", "nan"], "between 0 and 1"), (["--crawl", "absent"], "absent")],
)
def test_bad_input(regions, options, message):
    assert message in regions(*options, status=2)
