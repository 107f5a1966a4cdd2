import pytest

from t2s_project.engines.registry import choose_engines
from t2s_project.errors import InputError
from tests.engines.canned import BASE, KEY, KEYS, Search

JSON = {
    "url": "https://library.example/api?q={query}&from={offset}",
    "results": "$.hits",
    "link": "page.href",
    "title": "name",
    "key": "LIBRARY_KEY",
    "headers": {"Authorization": "Token {key}"},
}
PAGE = '<ol><li class="hit"><a href="/owl">Barn <b>owl</b></a></li><li><a href="/ad">Ad</a></ol>'


def choose(*specs, environ=None, custom=None):
    return choose_engines(specs, contact=None, environ=environ or {}, custom=custom or {})


def test_only_a_named_engine_gets_its_key():
    keyless = ["wikipedia", "duckduckgo", "mwmbl", "openalex"]
    assert [(e.name, e.named_host) for e in choose()] == [(name, None) for name in keyless]
    engines = choose("default", "arxiv", "mwmbl", environ=KEYS)
    assert [(e.name, e.key) for e in engines] == [(name, "") for name in [*keyless, "arxiv"]]
    for specs in ("default", "brave", "OpenAlex"), ("openalex", "default", "brave"):
        keys = {engine.name: engine.key for engine in choose(*specs, environ=KEYS)}
        assert keys == dict.fromkeys(keyless, "") | {"openalex": KEY, "brave": KEY}


def test_two_servers_of_one_kind_get_their_own_names():
    engines = choose("searxng=http://a.example", "SearXNG=http://[::1]:8080")
    assert [(e.name, e.named_host) for e in engines] == [
        ("searxng", "a.example"),
        ("searxng-2", "::1"),
    ]


@pytest.mark.parametrize(
    ("spec", "endpoint"),
    [
        ("wikipedia", "https://es.wikipedia.org/w/api.php"),
        ("wikipedia=http://h", "http://h/w/api.php"),
        ("wikipedia=http://h/w/", "http://h/w/api.php"),
        ("wikipedia=http://h/wiki/api.php", "http://h/wiki/api.php"),
        ("searxng=http://h/sub/", "http://h/sub/search"),
        ("searxng=http://h/search/", "http://h/search"),
        ("duckduckgo=http://h/html", "http://h/html/"),
        ("mwmbl=http://h/api/v1", "http://h/api/v1/search/"),
    ],
)
def test_a_base_url_is_completed(spec, endpoint):
    assert choose(spec)[0].endpoint("es") == endpoint


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("altavista", "unknown engine 'altavista'"),
        ("http://ann:s3cret@h/", "NAME=URL"),
        ("searxng", "searxng=URL"),
        ("searxng=", "valid http"),
        ("searxng=ftp://h", "valid http"),
        ("searxng=http://ann:s3cret@[h", "valid http"),
        ("searxng=http://h:99999", "valid http"),
        ("brave", "BRAVE_API_KEY"),
        ("serper", "SERPER_API_KEY holds characters"),
    ],
)
def test_mistakes_are_named_without_secrets(spec, message):
    with pytest.raises(InputError, match=message) as raised:
        choose(spec, environ={"SERPER_API_KEY": "s3cret\r\nX: y"})
    assert "s3cret" not in str(raised.value)


def test_a_described_json_engine():
    answer = {"hits": [{"name": "Owl", "page": {"href": "/owl"}}]}
    options = {"custom": {"library": JSON}, "environ": {"LIBRARY_KEY": "k"}}
    search = Search("library", answer, "owls & {key}", **options)
    assert [(s.url, s.engine, s.title) for s in search.found.seeds] == [
        (f"{BASE}/owl", "library", "Owl")
    ]
    assert search.asked == [{"q": "owls key", "from": "0"}, {"q": "owls key", "from": "10"}]
    assert search.calls[0].headers == {"Authorization": "Token k"}


@pytest.mark.parametrize(
    "selectors",
    [
        {"format": "css", "results": "li.hit", "empty": ".none"},
        {"format": "css", "results": ".hit", "link": "a::attr(href)", "title": "a", "empty": "p"},
        {"format": "xpath", "results": "//li[@class]", "link": "a", "empty": "//p"},
    ],
)
def test_a_described_html_engine(selectors):
    custom = {"site": {"url": "https://site.example/find/{query}", **selectors}}
    search = Search("site", PAGE, custom=custom)
    assert [(seed.url, seed.title) for seed in search.found.seeds] == [(f"{BASE}/owl", "Barn owl")]
    assert [call.api for call in search.calls] == [False]
    assert Search("site", '<p class="none">', custom=custom).report.outcome == "empty"
    assert Search("site", "<h1>Moved</h1>", custom=custom).report.outcome == "error"


@pytest.mark.parametrize(
    "change",
    [
        {"url": "https://library.example/"},
        {"url": "https://{query}.example/"},
        {"url": "https://library.example/?q={query}&{size}"},
        {"url": "https://library.example:x/?q={query}"},
        {"results": "hits[["},
        {"format": "css", "results": "li >"},
        {"format": "xpath", "results": "//["},
        {"reslts": "hits"},
        {"interval": -1},
        {"key": None},
        {"headers": {"X": "{key}\r\nY: z"}},
    ],
)
def test_a_wrong_description_is_refused(change):
    with pytest.raises(InputError, match="T2S_CUSTOM_ENGINES: library"):
        choose("library", custom={"library": JSON | change}, environ={"LIBRARY_KEY": "k"})
