"""A key that is in the environment for another program is sent nowhere."""

import pytest

from tests.engines.canned import KEY, KEYS
from tests.support.web import Answer, bird_page

ON_LOOPBACK = """
import socket
from t2s_project.engines.registry import BUILT_IN
from t2s_project.settings import *

for engine in BUILT_IN.values():
    engine.base, engine.interval = engine.base and "{origin}/" + engine.name, 0
BUILT_IN["wikipedia"].endpoint = BUILT_IN["mwmbl"].endpoint  # its own names the language's host


def look_up(host, *rest, real=socket.getaddrinfo, **more):
    return real(host, *rest, **more) if host == "127.0.0.1" else []


socket.getaddrinfo = look_up
"""
DEFAULTS = {"wikipedia", "duckduckgo", "mwmbl", "openalex"}


@pytest.fixture
def ask(shell, serve):
    """Runs t2s with every engine on loopback; returns those asked, and those that got the key."""
    web = serve({"/p0": bird_page(0)})
    hits = f'[{{"url": "{web.url("/p0")}", "title": []}}]'
    web.pages["/mwmbl/api/v1/search/"] = Answer(hits, headers={"Content-Type": "application/json"})
    (shell.folder / "engines.py").write_text(ON_LOOPBACK.format(origin=web.url()))

    def run(*words, status=0):
        web.log.clear()
        env = KEYS | {"SCRAPY_SETTINGS_MODULE": "engines"}
        flags = "--delay=0", "--allow-private", "--contact=me"  # or Wikipedia's calls are 6 s apart
        run.done = shell.t2s(*words, *flags, env=env, status=status)
        calls = [(hit.path.split("/")[1], KEY in str(hit)) for hit in web.log]
        asked = {name for name, _ in calls} - {"robots.txt", ".well-known", "p0", "", "sitemap.xml"}
        return asked, {name for name, has_key in calls if has_key}

    return run


def test_a_crawl_pays_only_for_named_engines_also_when_it_is_run_again(ask):
    assert ask("crawl", "birds") == (DEFAULTS, set())
    assert ask("crawl", "--refresh") == (DEFAULTS, set())
    named = ["--engine=default", "--engine=brave", "--engine=openalex"]
    assert ask("crawl", *named) == (DEFAULTS | {"brave"}, {"brave", "openalex"})


def test_check_pays_only_for_named_engines(ask):
    free = DEFAULTS | {"marginalia", "europepmc", "arxiv"}
    assert ask("engines", "--check", status=1) == (free, set())
    assert "Skipping serper, which needs --engine serper" in ask.done.err
    assert ask("engines", "--check", "--engine=serper", status=1) == ({"serper"}, {"serper"})
