import json

from benchmarks.regional_web import MINOR, RegionalWeb
from benchmarks.regions import ALL_REGIONS, crawl, minor, on_topic_by_region
from t2s_project.cli.main import main


def test_the_synthetic_web_is_as_lopsided_as_the_paper_s():
    web = RegionalWeb()
    pages = list(web.pages.values())[::5]
    from_major = [to for page in pages if page.region == "major" for to in web.links(page)]
    from_minor = [to for page in pages if page.region != "major" for to in web.links(page)]
    assert 0.025 < sum(to.region != "major" for to in from_major) / len(from_major) < 0.053
    assert 0.40 < sum(to.region == "major" for to in from_minor) / len(from_minor) < 0.85


def test_regions_double_the_on_topic_pages_from_minor_regions(tmp_path, capsys):
    web = RegionalWeb()
    plain = crawl(web, tmp_path, "plain", 80, "--seed-count", "12")
    regional = crawl(web, tmp_path, "regional", 80, "--seed-count", "12", "--region", ALL_REGIONS)
    counts = on_topic_by_region(regional)
    assert len(plain) == len(regional) == 80
    assert minor(counts) >= 2 * minor(on_topic_by_region(plain))
    assert all(counts[region] >= 8 for region in MINOR)

    assert main(["regions", "--crawl", "regional", "--json", "--data", str(tmp_path)]) == 0
    rates = map(json.loads, capsys.readouterr().out.splitlines())
    pages = {(rate["seed_region"], rate["target_region"]): rate["pages"] for rate in rates}
    for region in MINOR:
        assert pages["(all)", region] == sum(page.region == region for page in regional)
        assert pages[region, region] > 3  # more than its seeds
