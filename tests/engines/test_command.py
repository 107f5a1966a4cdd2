import json
from contextlib import closing

from t2s_project.cli.main import main
from tests.engines.canned import KEY, KEYS, results
from tests.engines.servers import serving
from tests.support.web import Answer, Web, redirect


def test_the_list_says_what_each_engine_lacks(monkeypatch, capsys):
    for variable in KEYS:
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("SERPER_API_KEY", KEY)
    entry = {"url": "https://library.example/?q={query}", "results": "hits"}
    monkeypatch.setenv("T2S_CUSTOM_ENGINES", json.dumps({"library": entry}))
    assert main(["engines"]) == 0
    listing = capsys.readouterr().out
    states = {line[:12].strip(): line[12:32].strip() for line in listing.splitlines()[1:]}
    assert len(states) == 14 and KEY not in listing
    assert [states[name] for name in ("mwmbl", "serper", "brave", "yacy", "library")] == [
        "default",
        "ready",
        "needs BRAVE_API_KEY",
        "needs a URL",
        "ready",
    ]


def test_check_reports_each_outcome_through_real_requests(shell):
    def answer(path):
        if path.startswith("/robots.txt"):
            return 200, "text/plain", b"User-agent: *\nDisallow: /"
        if path.startswith("/good/"):
            return 200, "application/json", json.dumps(results("https://a.org/")).encode()
        return 401, "text/plain", f"bad request {path}".encode()

    with serving(answer) as origin:
        engines = [f"searxng={origin}/good", f"mojeek={origin}", f"duckduckgo={origin}"]
        flags = ["--delay=0", *(f"--engine={engine}" for engine in engines)]
        done = shell.t2s("engines", "--check", "--json", *flags, status=1, env=KEYS)
    assert [report["outcome"] for report in done.rows] == ["results", "error", "blocked"], done.err
    assert "s3cret" not in done.out + done.err


def test_redirects_stay_on_the_server(shell):
    with closing(Web()) as other, closing(Web(hosts=3)) as web:
        web.pages |= {
            "/old/search": redirect("/new/search", 308),
            "/new/search": Answer(json.dumps(results("https://a.org/"))),
            "/res/v1/web/search": redirect(other.url("/"), 302),
            "/loop/search": redirect("/loop/search", 302),
            "/html/": redirect("/after", 303),
        }
        engines = [f"searxng={web.url('/old')}", f"brave={web.url(host=1)}"]
        engines += [f"searxng={web.url('/loop')}", f"duckduckgo={web.url(host=2)}"]
        flags = ["--delay=0", *(f"--engine={engine}" for engine in engines)]
        done = shell.t2s("engines", "--check", "--json", *flags, status=1, env=KEYS)
    assert [row["outcome"] for row in done.rows] == ["results", "error", "error", "empty"]
    assert "name that server" in done.rows[1]["detail"] and "loop" in done.rows[2]["detail"]
    assert not other.log and "/after" not in web.paths
