import json
import socket
from http.client import HTTPConnection
from urllib.parse import urlencode
from urllib.robotparser import RobotFileParser

import pytest
from lxml import html

from t2s_project.demo.web import QUERY, serve


@pytest.fixture(scope="module")
def web():
    with serve() as running:
        yield running


def get(web, path):
    connection = HTTPConnection("127.0.0.1", web.server_port, timeout=10)
    try:
        connection.request("GET", path)
        response = connection.getresponse()
        return response, response.read().decode()
    finally:
        connection.close()


def hits(web, query, pageno=1):
    _, body = get(web, "/search?" + urlencode({"q": query, "format": "json", "pageno": pageno}))
    return [hit["url"].removeprefix(web.url) for hit in json.loads(body)["results"]]


def test_links_from_the_front_page_reach_every_page_and_none_is_broken(web):
    statuses, waiting = {}, {"/"}
    while waiting:
        path = waiting.pop()
        response, body = get(web, path)
        statuses[path] = response.status
        if response.status == 200:
            assert "](" not in body
            waiting |= set(html.fromstring(body).xpath("//a/@href")) - statuses.keys()
    assert statuses == dict.fromkeys(web.pages, 200) | {"/solar": 301}


def test_about_half_the_articles_are_on_the_subject(web):
    on_subject = [page for page in web.site.articles if page.path.startswith("/energy/")]
    assert len(on_subject) >= 30
    assert len(web.site.articles) - len(on_subject) >= 30


def test_robots_txt_bars_the_draft_only(web):
    robots = RobotFileParser()
    robots.parse(get(web, "/robots.txt")[1].splitlines())
    barred = [path for path in web.pages if not robots.can_fetch("t2s", path)]
    assert barred == ["/drafts/geothermal-energy"]
    assert hits(web, "geothermal") == ["/energy/renewable-energy"]  # it names the draft


def test_an_old_address_redirects(web):
    assert get(web, "/solar")[0].getheader("Location") == "/energy/solar-power"


def test_the_printable_copy_repeats_its_original(web):
    assert get(web, "/print/renewable-energy")[1] == get(web, "/energy/renewable-energy")[1]


def test_the_demo_query_gets_a_few_hits_on_its_subject(web):
    found = [path for pageno in (1, 2, 3) for path in hits(web, QUERY, pageno)]
    assert len(set(found)) == len(found) == 6
    assert "/energy/renewable-energy" in found
    assert all(path.startswith("/energy/") for path in found)


def test_search_reads_the_pages(web):
    assert hits(web, "Rennet") == ["/kitchen/cheese"]
    assert hits(web, "offshore wind")[0] == "/energy/offshore-wind"
    assert hits(web, "xylophone") == hits(web, "") == hits(web, "wind", pageno=0) == []


@pytest.mark.parametrize(("path", "status"), [("/nowhere", 404), ("/search?q=a&pageno=x", 400)])
def test_bad_requests_are_refused(web, path, status):
    assert get(web, path)[0].status == status


def test_requests_are_recorded_and_the_port_is_released():
    with serve() as own:
        get(own, "/about")
        hits(own, "wind")
    assert own.requests == ["/about", "/search"]
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(own.server_address, timeout=10)
