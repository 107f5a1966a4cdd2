"""Each signal by its specification."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from t2s_project.page.document import Stated
from t2s_project.page.parse import parse_page
from t2s_project.page.rights import USES, SitePolicy, opt_outs, robots_rules, tdmrep_rules

AI = "ai-input ai-train"


def refused(path="/a", robots="", tdmrep=b"", headers=None, stated=Stated()):  # noqa: B008
    site = SitePolicy(robots_rules(robots, "t2s-crawler scrapy"), tdmrep_rules(tdmrep))
    return " ".join(opt_outs(f"https://example.org{path}", headers or {}, stated, site))


def stated(markup):
    page = f"<html><head><title>Owls</title>{markup}<p>Owls hunt at night.".encode()
    return parse_page("https://example.org/a", page, {"content-type": "text/html"}).stated


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("User-Agent: *|Content-Signal: search=yes,ai-train=no # why|Allow: /", "ai-train"),
        ("User-agent: *|# Content-Signal: search=no", ""),
        ("Content-Signal: ai-input=no|User-agent: *|Allow: /", "ai-input"),
        ("User-agent: GPTBot|Content-Signal: ai-train=no|User-agent: *|Allow: /", ""),
        ("User-agent: GPTBot||User-agent: *|Content-Signal: ai-train=no", "ai-train"),
        ("User-agent: *|Content-Signal: search=no|User-agent: T2S-Crawler|Allow: /", ""),
        ("User-agent: *|Allow: /|User-agent: *|Content-Usage: search=n", "search"),
        ("User-agent: *|Content-Usage: train-ai=n|Content-Usage: /a train-ai=y", ""),
        ("User-agent: *|Content-Usage: /a train-ai=y|Content-Usage: /a train-ai=n", "ai-train"),
        ("User-agent: *|Content-Usage: /*b$ search=n|Content-Usage: /%61$\tai-use=n", "ai-input"),
        ("User-agent: *|Content-Usage: train-ai=n|Content-Signal: ai-train=yes", "ai-train"),
    ],
)  # fmt: skip
def test_robots_txt(lines, expected):
    assert refused(robots=lines.replace("|", "\r\n")) == expected


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("content-usage", "train-ai=n;why=x, search=y", "ai-train"),
        ("content-usage", 'train-ai=n, train-ai=y, search="n", ai-use=no', ""),
        ("content-usage", "train-ai=n, train-ai", ""),
        ("content-usage", "bots=n, search=y", AI),
        ("content-signal", "ai-train=yes, search=no", "search"),
        ("tdm-reservation", "2", ""),
        ("x-robots-tag", "noarchive, NoAI", AI),
        ("x-robots-tag", "noimageai\notherbot: noai", ""),
    ],
)
def test_headers(name, value, expected):
    assert refused(headers={name: value}) == expected


def test_the_first_rule_of_the_tdm_file_counts_then_the_header_then_the_markup():
    rules = [("/open/*.html", 0), ("/open/", 1), ("/é", "1")]
    file = json.dumps([{"location": at, "tdm-reservation": n} for at, n in rules]).encode()
    paths = "/open/a.html", "/open/a.pdf", "/%C3%A9t%C3%A9", "/"
    assert [refused(path, tdmrep=file) for path in paths] == ["", AI, AI, ""]
    assert refused("/open/", tdmrep=file, headers={"tdm-reservation": "0"}) == ""
    waived = stated('<meta name="TDM-Reservation" content="0">')
    assert refused(headers={"tdm-reservation": "1"}, stated=waived) == ""
    assert refused(tdmrep=b"<html>Not found") == ""
    assert refused(tdmrep=file[:-1]) == "unknown:tdmrep.json"


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ('<link rel="License" href="/terms">', "https://example.org/terms"),
        ('<meta name="DCTERMS.license" content=" CC  BY 4.0">', "CC BY 4.0"),
        ('<meta name="dc.rights" content="The Owl Club">', None),
        ('<footer><a rel="license noopener" href="//cc.test/by">CC</a></footer>', "https://cc.test/by"),
        ('<figure><a rel="license" href="//cc.test/by">CC</a></figure>', None),
        ('<script type="application/ld+json">{"@graph": [{"@type": "ImageObject", "license": "A"},'
         '{"@type": "Article", "license": {"name": "B"}}]}</script>', "B"),
    ],
)  # fmt: skip
def test_a_licence_is_the_pages_own(markup, expected):
    assert stated(markup).license == expected


words = ["User-agent:", "Content-Usage:", "Content-Signal:", "search=n", *"*\n /$[%#,;\ud800"]
values = st.recursive(
    st.none() | st.integers(0, 2) | st.text("/*$[%\ud800"),
    lambda inner: (
        st.lists(inner) | st.dictionaries(st.sampled_from(["location", "tdm-reservation"]), inner)
    ),
    max_leaves=6,
)


@given(st.lists(st.sampled_from(words)).map("".join), values)
def test_any_files_give_some_uses(robots, tdmrep):
    assert set(refused(robots=robots, tdmrep=json.dumps(tdmrep).encode()).split()) <= set(USES)
