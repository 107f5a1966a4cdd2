import asyncio
from dataclasses import replace

import pytest

from t2s_project.engines.agent import find_seeds
from t2s_project.engines.registry import choose_engines
from tests.engines.servers import loopback_fetch, mediawiki, omega, serving

ARTICLES = {
    "Bibliography": "Insulin. " + " ".join(f"https://doi.org/10.1/{n}" for n in range(510)),
    "Insulin": "Insulin, a hormone. [https://example.org/about About] [mailto:a@example.org Mail] "
    "[//clinic.example.com/insulin-care Care] [https://web.archive.org/web/1/http://a.org Copy]",
    "Pancreas": "The pancreas makes insulin and enzymes.",
    **{f"Gull {n}": "A seabird of the coast." for n in range(12)},
}


def search(spec, query, count=50, fetch=loopback_fetch):
    engines = choose_engines([spec], contact="a@example.org", environ={})

    async def no_pause(_):
        pass

    options = {"count": count, "language": "en", "widen": False, "time_limit": 120}
    return asyncio.run(find_seeds(engines, query, fetch=fetch, sleep=no_pause, **options))


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with mediawiki(tmp_path_factory.mktemp("wiki"), ARTICLES) as url:
        yield url


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    pages = {f"p{n}.html": f"insulin care, part {n}" for n in range(25)} | {"owl.html": "barn owls"}
    with omega(tmp_path_factory.mktemp("omega"), pages) as url:
        yield url + "?FMT=opensearch&P={searchTerms}&HITSPERPAGE=10&TOPDOC={startIndex}"


def test_mediawiki_gives_articles_and_the_links_that_a_long_bibliography_crowded_out(api):
    found = search(f"wikipedia={api}", "insulin")
    wiki = api.replace("api.php", "index.php")
    assert {seed.url for seed in found.seeds} == {
        f"{wiki}/Bibliography",
        f"{wiki}/Insulin",
        f"{wiki}/Pancreas",
        "http://clinic.example.com/insulin-care",
        "https://example.org/about",
    }


def test_mediawiki_takes_phrases_but_is_not_trusted_with_exclusions(api):
    assert [s.title for s in search(f"wikipedia={api}", '"makes insulin"').seeds] == ["Pancreas"]
    titles = {seed.title for seed in search(f"wikipedia={api}", "insulin -pancreas").seeds}
    assert "Insulin" in titles and "Pancreas" not in titles


def test_mediawiki_fills_the_count_or_is_empty(api):
    assert len(search(f"wikipedia={api}", "seabird", count=11).seeds) == 11
    assert search(f"wikipedia={api}", "zzzz").reports[0].outcome == "empty"


def test_a_lagging_mediawiki_is_rate_limited(api):
    async def lagging(call):
        return await loopback_fetch(replace(call, url=call.url.replace("maxlag=5", "maxlag=-2")))

    report = search(f"wikipedia={api}", "insulin", fetch=lagging).reports[0]
    assert (report.outcome, report.detail) == (
        "rate-limited",
        "its database is lagging; it asks for a pause of 5 s",
    )


def test_omega_is_paged_to_its_end_though_it_repeats_the_last_page(template):
    calls = []

    async def counting(call):
        calls.append(call)
        return await loopback_fetch(call)

    found = search(f"opensearch={template}", "insulin", fetch=counting)
    assert {seed.title for seed in found.seeds} == {f"p{n}.html" for n in range(25)}
    assert len(calls) == 4


def test_omega_reads_no_operator_into_the_query(template):
    assert [s.title for s in search(f"opensearch={template}", "(barn* owls:").seeds] == ["owl.html"]
    assert search(f"opensearch={template}", "zzzz").reports[0].outcome == "empty"


def test_omega_through_a_description_document(template):
    description = f"""<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
      <Url type="text/html" template="/html?q={{searchTerms}}"/>
      <Url type="application/rss+xml" indexOffset="0" template="{template.replace("&", "&amp;")}"/>
    </OpenSearchDescription>"""
    with serving(lambda _: (200, "application/xml", description.encode())) as origin:
        assert len(search(f"opensearch={origin}/osd.xml", "insulin").seeds) == 25
