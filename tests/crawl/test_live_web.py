"""What real servers do, and real laptops lack."""

import gzip
import json
from collections import Counter

import certifi
import pytest
from msgspec import convert

from t2s_project.cli.progress import time_left
from t2s_project.crawl.fetch import handler
from t2s_project.crawl.fetch.robots import Rules
from t2s_project.frontier.messages import Status
from tests.crawl.test_main_job import searxng
from tests.crawl.test_politeness import robots
from tests.engines.servers import mediawiki
from tests.support.processes import self_signed
from tests.support.web import BIRDS, Answer, bird_page, prose, redirect, tree


def settings(shell, source):
    (shell.folder / "patched.py").write_text(f"from t2s_project.settings import *\n{source}")
    return {"SCRAPY_SETTINGS_MODULE": "patched"}


def test_certifis_bundle_is_trusted_and_read_once(shell, serve, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.delenv("SSL_CERT_DIR", raising=False)
    assert str(handler.bundle_path()) == certifi.where()
    assert handler.trust_root() is handler.trust_root()
    certificate = self_signed(shell.folder)
    web = serve(tree(3), certificate=certificate)
    env = settings(shell, f"import certifi\ncertifi.where = lambda: {str(certificate[0])!r}")
    shell.crawl("--seed", web.url("/p0"), env=env)
    assert len(shell.stored()) == 3
    assert "SSL_CERT_FILE names" in shell.crawl(env={"SSL_CERT_FILE": "absent"}, status=2).err


MANY_NAMES = """
import resource, socket
resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
real = socket.getaddrinfo

def look_up(host, *rest, **more):
    if host == "stuck.example":
        __import__("time").sleep(1000)
    return real("127.0.0.1", *rest, **more)

socket.getaddrinfo = look_up
DNS_TIMEOUT = 3
"""


def test_400_hosts_need_no_more_than_256_files_and_a_look_up_may_hang(shell, serve):
    web = serve({"/": lambda hit: bird_page(hit.headers["Host"])})
    names = ["stuck", *(f"host{n}" for n in range(400))]
    (shell.folder / "seeds").write_text("\n".join(f"http://{n}.example:{web.port}/" for n in names))
    shell.crawl("--seeds", "seeds", env=settings(shell, MANY_NAMES))
    (status,) = shell.t2s("status", "--json").rows
    assert (status["pages"], status["retries"]) == (400, 0)
    assert [*status["resting"].values()] == ["the look-up of its name timed out (robots.txt)"]


def test_half_of_a_corpus_from_a_real_mediawiki_is_from_the_sites_that_it_cites(shell, serve):
    web = serve(hosts=21)
    web.fallback = lambda hit: bird_page(hit.host + hit.path)
    web.pages["/robots.txt"] = robots("")

    def article(n):
        inner = " ".join(f"[[Bird {(7 * n + k) % 250}]]" for k in range(1, 9))
        outer = (web.url(f"/doc/{n}-{k}", host=1 + (3 * n + k) % 20) for k in range(3))
        cited = "".join(f"\n* [{url} Source {k}]" for k, url in enumerate(outer))
        own = "[[Help:Birds]] [[File:Bird.jpg]] [[Project:Birds]] [[Category:Articles with birds]]"
        return f"{prose(BIRDS, n, 200)} {inner} {own}\n== References =={cited}"

    pages = {f"Bird {n}": article(n) for n in range(250)}
    pages |= {title: prose(BIRDS, title) for title in ("Help:Birds", "Project:Birds")}
    with mediawiki(shell.folder, pages) as api:
        wiki = api.removesuffix("/api.php")
        seeds = [f"--seed={wiki}/index.php?title=Bird_{n}" for n in range(4)]
        scopes = [f"--scope=127.0.0.{n}" for n in range(1, 22)]
        shell.crawl(*seeds, *scopes, "--max-pages=200", "--out=feeds")
    urls = [record["url"] for record in shell.feeds()]
    sources = Counter(url.split("/")[2] for url in urls if not url.startswith(wiki))
    guessed = web.paths.count("/sitemap.xml")  # while the wiki is slow, they are dead ends
    assert len(urls) + guessed >= 190 and len(sources) >= 10
    assert sources.total() + guessed >= 95  # the wiki may have a turn while the others are busy
    assert [url for url in urls if url.startswith(wiki) and "Bird_" not in url] == []


def test_cookies_are_carried_along_one_chain_of_redirects_only(shell, serve):
    def setting(location):
        return Answer(status=302, headers={"Location": location, "Set-Cookie": "ok=1; Path=/"})

    def guarded(otherwise):
        return lambda hit: bird_page(hit.path) if "Cookie" in hit.headers else otherwise

    web = serve(hosts=2)
    web.pages |= {
        "/self": guarded(setting("/self")),
        "/round": guarded(redirect("/gate?to=/round", 302)),
        "/again": guarded(redirect("/gate?to=/again", 302)),
        "/gate": lambda hit: setting(hit.path.partition("=")[2]),
        "/doi": setting(web.url("/gate?to=/paper", host=1)),
        "/paper": guarded(Answer(status=403)),
        "/utm": redirect("/utm?utm_source=x", 302),
        "/utm?utm_source=x": bird_page("utm"),
        "/java": redirect("/java;jsessionid=A1"),
        "/java;jsessionid=A1": bird_page("java"),
        "/loop": setting("/loop"),
        "/plain": lambda hit: Answer(status=400) if "Cookie" in hit.headers else bird_page("plain"),
    }
    paths = ["/self", "/round", "/again", "/doi", "/utm", "/java", "/loop", "/plain"]
    offline = "import tldextract\ntldextract.suffix_list.find_first_response = None"
    options = [*(f"--seed={web.url(path)}" for path in paths), "--allow-private", "--refresh"]
    for _ in range(2):
        shell.crawl(*options, env=settings(shell, offline))
        assert shell.stored().keys() == {*paths, "/paper"} - {"/doi", "/loop"}
        assert shell.failed().keys() - {web.url("/paper", host=1)} == {web.url("/loop")}
    assert len(shell.t2s("classify", web.url("/doi"), "--delay=0", "--allow-private").out) > 0


def test_odd_headers_and_a_huge_robots_txt_are_read(shell, serve):
    rules = b"User-agent: *\nDisallow: /barred\n" + b"# padding\n" * 1_200_000
    headers = {
        "/long": {"Content-Security-Policy": "x" * 20_000},
        "/spaced": {"Cache-Control ": "x", "Bad Name": "y"},
        "/endless": {"Link": "x" * 300_000},
    }
    web = serve({p: Answer(bird_page(p), headers=extra) for p, extra in headers.items()}, hosts=2)
    web.pages |= {"127.0.0.1/robots.txt": robots(rules), "/zipped": bird_page("zipped")}
    web.pages["/robots.txt"] = Answer(gzip.compress(rules), headers={"Content-Encoding": "gzip"})
    barred = [web.url("/barred", host) for host in (0, 1)]
    urls = [*map(web.url, headers), web.url("/zipped", host=1), *barred]
    run = shell.crawl(*(f"--seed={url}" for url in urls), "--language=de", query="Vögel")
    assert shell.stored().keys() == {"/long", "/spaced", "/zipped"}
    assert shell.failed() == {
        web.url("/endless"): "a header is larger than the size limit",
        **dict.fromkeys(barred, "barred by robots.txt"),
    }
    assert {hit.headers["Accept-Language"] for hit in web.log} == {"de, *;q=0.5"}
    assert "with --contact" in run.err


@pytest.mark.parametrize(
    ("groups", "allowed"),
    [
        ("Scrapy:/", False),
        ("*: Scrapy:/", False),
        ("Scrapy:/ t2s-crawler:", True),
        ("Other:/", True),
    ],
)
def test_a_robots_txt_group_for_scrapy_holds_unless_there_is_one_for_us(groups, allowed):
    pairs = (group.split(":") for group in groups.split())
    text = "".join(f"User-agent: {name}\nDisallow: {path}\n\n" for name, path in pairs)
    assert Rules(text).allow("http://a.example/page") == allowed


def test_an_engines_secrets_do_not_reach_redis(shell, serve, redis_server):
    web = serve(tree(2))
    web.pages |= {"/search": searxng(web.url("/p0")), "/own": searxng(web.url("/p1"))}
    own = {"url": web.url("/own?q={query}&k=sesame1"), "results": "results"}
    own["headers"] = {"X-Api-Key": "sesame2"}
    engines = [f"--engine=searxng=http://me:sesame3@127.0.0.1:{web.port}/?token=sesame4"]
    engines += ["--engine=own", f"-sT2S_CUSTOM_ENGINES={json.dumps({'own': own})}"]
    shell.crawl(*engines, "--redis", redis_server.url)
    assert len(shell.stored()) == 2
    sent = str([(hit.path, hit.headers) for hit in web.log])
    assert all(word in sent for word in ("sesame1", "sesame2", "Basic ", "sesame4"))
    files = [
        path for path in shell.folder.rglob("*") if path.is_file()
    ]  # Redis's log of writes too
    assert [path for path in files if b"sesame" in path.read_bytes()] == []
    assert shell.crawl("--refresh").err.count("its password or token is not stored") == 2


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"budget": 1000}, "about 8 min left"),
        ({"budget": 1000, "queued": 5}, "at most 8 min left"),
        ({"budget": 1000, "target": 60}, "about 10 s left"),
        ({"budget": 1000, "condition": "paused"}, ""),
        ({"budget": 1000, "rate": 0}, ""),
    ],
)
def test_the_time_left(fields, expected):
    zeros = dict.fromkeys(Status.__struct_fields__, 0) | {"workers": (), "condition": "turns"}
    zeros |= {name: {} for name in ("slowest", "awaited", "resting", "unstored")}
    zeros |= {"reading": None, "run_failure": ""}
    so_far = {"spent": 100, "pages": 100, "on_topic": 50, "queued": 5000, "rate": 2}
    assert time_left(convert(zeros | so_far | fields, Status, strict=False)) == expected
