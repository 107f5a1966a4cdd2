"""Where a crawl may not go, and what it may not give away."""

import gzip
import ipaddress
import json
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scrapy.crawler import Crawler
from twisted.internet.task import Clock

from t2s_project.addon import Addon
from t2s_project.crawl.fetch.resolver import GuardedResolver
from t2s_project.crawl.fetch.scope import PRIVATE, Scope, typed_url
from t2s_project.page.urls import canonical_url, is_private
from t2s_project.spiders.t2s import T2SSpider
from tests.crawl.test_main_job import searxng
from tests.support.processes import self_signed
from tests.support.web import Answer, bird_page, redirect, tree


@pytest.mark.parametrize(
    "host",
    (
        "127.0.0.1 2130706433 0x7f.1 017700000001 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 "
        "169.254.169.254 100.64.0.1 224.0.0.1 [::1] [::] [fe80::1] [fd00::1] [fec0::1] "
        "[::ffff:10.0.0.1] [::10.0.0.1] [64:ff9b::a00:1] [2002:7f00:1::] "
        "localhost LOCALHOST. a.localhost"
    ).split(),
)
def test_private_addresses_are_refused_however_they_are_spelled(host):
    url = canonical_url(f"http://{host}/")
    assert Scope().objection(url) == PRIVATE
    assert Scope(allow_private=True).objection(url) is None


@given(st.ip_addresses(v=4))
def test_an_address_inside_an_ipv6_one_is_judged_as_itself(address):
    for prefix in ("::ffff:0:0", "64:ff9b::"):
        wrapped = ipaddress.ip_address(prefix) + int(address)
        assert is_private(str(wrapped)) == is_private(str(address))


def test_the_resolver_passes_on_public_addresses_only():
    class Answers:
        def resolveHostName(self, receiver, *rest):
            for host in ("10.0.0.1", "93.184.216.34", "::1"):
                receiver.addressResolved(SimpleNamespace(host=host))

    resolver = GuardedResolver(Answers(), Scope(["named.example"]).may_connect, Clock(), 1)
    for name, expected in [
        ("a.example", ["93.184.216.34"]),
        ("named.example", ["10.0.0.1", "93.184.216.34", "::1"]),
    ]:
        got = []
        receiver = SimpleNamespace(
            resolutionBegan=None, resolutionComplete=None, addressResolved=got.append
        )
        resolver.resolveHostName(receiver, name)
        assert [address.host for address in got] == expected


@pytest.mark.parametrize(
    ("scope", "inside", "outside"),
    [
        ("example.org", "https://www.example.org:8443/a", "https://badexample.org/"),
        ("Example.org:8080", "http://example.org:8080/a", "http://example.org/a"),
        ("example.org:443", "https://example.org/", "http://example.org/"),
        ("https://example.org/docs", "http://example.org/docs/a", "https://example.org/docs-old"),
        ("example.org/docs/", "https://example.org/docs", "https://blog.example.org/docs/"),
        ("https://example.org", "https://example.org/a", "https://example.org.evil.example/"),
    ],
)
def test_scopes(scope, inside, outside):
    bounds = Scope(scope=[scope])
    assert (bounds.objection(inside), bounds.objection(outside)) == (None, "outside the scope")


@pytest.mark.parametrize(
    ("pattern", "excluded", "kept"),
    [
        ("/tag/*", "/tag/a", "/tagine"),
        ("*.pdf", "/a.pdf", "/apdf"),
        (r"\.pdf$", "/a.pdf", "/a.pdf.html"),
        ("?print=1", "/a?print=1", "/print=1"),
        ("Mercury_(element)", "/Mercury_(element)", "/Mercury"),
        ("/año/", "/a%C3%B1o/1", "/ano/1"),
    ],
)
def test_exclusions(pattern, excluded, kept):
    bounds = Scope(exclude=[pattern])
    assert [bounds.objection(f"http://a.example{p}") for p in (excluded, kept)] == [
        "excluded",
        None,
    ]


def test_a_typed_host_gets_its_likely_scheme():
    typed = ["example.org/a", "localhost:8000", "HTTP://Example.org"]
    assert [typed_url(text, "--seed") for text in typed] == [
        "https://example.org/a",
        "http://localhost:8000/",
        "http://example.org/",
    ]


def test_no_link_redirect_or_engine_leads_to_an_unnamed_private_address(shell, serve):
    web = serve(tree(1), hosts=2)
    secret = web.url("/secret", host=1)
    web.pages |= {
        "/search": searxng(web.url("/a"), secret),
        "/a": bird_page(
            "a", [secret, "/hop", f"http://localhost:{web.port}/secret", "file:///etc/passwd"]
        ),
        "/hop": redirect(secret),
        "/secret": bird_page("secret"),
    }
    shell.crawl("--engine", f"searxng={web.url()}")
    assert web.paths == ["/a", "/hop"]
    assert {hit.host for hit in web.log} == {"127.0.0.1"}
    assert PRIVATE in shell.failed()[web.url("/hop")]
    shell.crawl("--seed", web.url("/a"), "--allow-private", "--crawl", "open")
    assert "127.0.0.2" in {hit.host for hit in web.log}


RESOLVING = """
import socket
from t2s_project.settings import *

real = socket.getaddrinfo
socket.getaddrinfo = lambda host, *rest, **more: real("127.0.0.1", *rest, **more)
"""


def test_a_name_that_resolves_to_loopback_is_refused_unless_the_user_named_it(shell, serve):
    web = serve({"/secret": bird_page("secret")})
    web.pages["/"] = bird_page("", [f"http://inner.example:{web.port}/secret"])
    (shell.folder / "resolving.py").write_text(RESOLVING)
    env = {"SCRAPY_SETTINGS_MODULE": "resolving"}
    shell.crawl("--seed", f"http://named.example:{web.port}/", env=env)
    assert {hit.headers["Host"] for hit in web.log} == {f"named.example:{web.port}"}
    assert list(shell.t2s("status", "--json").rows[0]["resting"].values()) == [PRIVATE]


OWN_RESOLVER = """
from scrapy.resolver import CachingThreadedResolver
from twisted.internet.defer import succeed


class Own(CachingThreadedResolver):
    def getHostByName(self, name, timeout=()):
        return succeed("127.0.0.1")


TWISTED_DNS_RESOLVER = "resolving.Own"
socket.getaddrinfo = None
"""
RUNNER = """
import socket, sys
from scrapy.crawler import AsyncCrawlerRunner
from scrapy.utils.defer import deferred_from_coro
from scrapy.utils.reactor import install_reactor
from t2s_project.spiders.t2s import T2SSpider

real = socket.getaddrinfo
socket.getaddrinfo = lambda host, *rest, **more: real("127.0.0.1", *rest, **more)
install_reactor()
from twisted.internet.task import react

async def crawl():
    await AsyncCrawlerRunner().crawl(T2SSpider, query="birds", seed=sys.argv[1], delay=0)

react(lambda reactor: deferred_from_coro(crawl()))
"""


@pytest.mark.parametrize("way", ["runner", "own resolver", "IPv6"])
def test_the_guard_holds_for_links_and_redirects_however_names_are_looked_up(shell, serve, way):
    web = serve({"/secret": bird_page("secret")})
    web.pages["/"] = bird_page("", ["/hop", f"http://linked.example:{web.port}/secret"])
    web.pages["/hop"] = redirect(f"http://in_ner.example:{web.port}/secret")
    seed = f"http://named.example:{web.port}/"
    source = RESOLVING.replace("127.0.0.1", "::ffff:127.0.0.1") if way == "IPv6" else RESOLVING
    if way == "own resolver":
        source += OWN_RESOLVER
    (shell.folder / "resolving.py").write_text(RUNNER if way == "runner" else source)
    if way == "runner":
        shell.start(seed, module="resolving").finish()
    else:
        shell.crawl("--seed", seed, env={"SCRAPY_SETTINGS_MODULE": "resolving"})
    assert web.paths == ["/", "/hop"]
    assert {hit.headers["Host"] for hit in web.log} == {f"named.example:{web.port}"}
    assert list(shell.t2s("status", "--json").rows[0]["resting"].values()) == [PRIVATE] * 2


def test_no_request_leaves_the_scope(shell, serve):
    web = serve(hosts=2)
    links = ["/in/a", "/in/hop", "/in/skip.html", "/out", web.url("/in/b", host=1)]
    web.pages |= {"/in/": bird_page(0, links), "/in/a": bird_page(1), "/in/hop": redirect("/out")}
    limits = ["--scope", web.url("/in/"), "--exclude", "skip", "--allow-private"]
    shell.crawl("--seed", web.url("/in/"), "--seed", web.url("/in/", host=1), *limits)
    assert sorted(web.paths) == ["/in/", "/in/a", "/in/hop"]
    assert {hit.host for hit in web.log} == {"127.0.0.1"}
    shell.crawl("--scope", "127.0.0.1")
    assert "/out" in web.paths


def test_a_certificate_that_no_one_vouches_for_is_refused(shell, serve):
    certificate = self_signed(shell.folder)
    web = serve(tree(1), certificate=certificate)
    assert "certificate is not valid" in shell.crawl("--seed", web.url("/p0"), status=1).err
    assert web.log == []
    shell.crawl(env={"SSL_CERT_FILE": str(certificate[0])})
    assert web.paths == ["/p0"]


def test_responses_past_a_limit_are_recorded_with_the_reason(shell, serve):
    huge = bird_page("huge").encode() + b" " * (11 * 2**20)
    web = serve(
        {
            "/": bird_page("", ["/huge", "/bomb", "/picture", "/fine"]),
            "/huge": huge,
            "/bomb": Answer(gzip.compress(huge), headers={"Content-Encoding": "gzip"}),
            "/picture": Answer(huge, headers={"Content-Type": "image/png"}),
            "/fine": bird_page("fine"),
        }
    )
    shell.crawl("--seed", web.url("/"))
    assert set(shell.stored()) == {"/", "/fine"}
    assert shell.failed() == {
        web.url("/huge"): "larger than the size limit",
        web.url("/bomb"): "larger than the size limit",
        web.url("/picture"): "type image/png is not read",
    }


def test_the_user_agent_is_honest_and_the_proxy_variables_are_honoured(shell, serve):
    proxy = serve(
        {"http://birds.example/": bird_page("", ["http://10.0.0.1/", "http://127.0.0.1:1/"])}
    )
    contact = ["--contact", "me@example.org\r\nX-Evil: 1"]
    shell.crawl("--seed", "http://birds.example/", *contact, env={"http_proxy": proxy.url()})
    assert [hit.path for hit in proxy.log] == [
        "http://birds.example/robots.txt",
        "http://birds.example/",
        "http://birds.example/sitemap.xml",
        "http://birds.example/.well-known/tdmrep.json",
    ]
    for hit in proxy.log:
        assert hit.headers["User-Agent"].startswith("t2s-crawler/")
        assert "(me@example.org X-Evil: 1)" in hit.headers["User-Agent"]


def test_an_engine_key_reaches_no_log_record_or_feed(shell, serve):
    web = serve(tree(1))
    found = {"response": {"status": "OK", "results": [{"url": web.url("/p0"), "title": "Birds"}]}}
    web.pages["/search"] = json.dumps(found)
    options = [
        "--engine",
        f"mojeek={web.url('/search')}",
        "--out",
        "feeds",
        "-s",
        "LOG_LEVEL=DEBUG",
    ]
    run = shell.crawl(*options, env={"MOJEEK_API_KEY": "sesame123"})
    assert "sesame123" in web.log[0].path
    assert "Crawled (200)" in run.err
    assert "sesame123" not in run.err + run.out
    assert not [
        f for f in shell.folder.rglob("*") if f.is_file() and b"sesame123" in f.read_bytes()
    ]


def test_scrapys_unsafe_defaults_are_off():
    settings = Crawler(T2SSpider).settings
    Addon().update_settings(settings)
    assert not settings.getbool("TELNETCONSOLE_ENABLED")
    assert not settings.getbool("REMOTE_CONTROL_ENABLED")
    assert {k for k, v in settings.getwithbase("DOWNLOAD_HANDLERS").items() if v} == {
        "http",
        "https",
    }


@pytest.mark.parametrize("address", ["127.0.0.1", "10.0.0.1", "::1", "169.254.0.1"])
def test_public_only_trusts_no_host_that_was_named(address):
    scope = Scope(["a.example", address], scope=["a.example"], public_only=True)
    scope.imported_from.add("a.example")
    assert not (scope.may_connect("a.example", address) or scope.may_connect(address, address))
    assert scope.may_connect("a.example", "93.184.216.34")
