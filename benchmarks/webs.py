"""The labelled webs behind one interface: real sites, the encyclopedia and Debian's manuals."""

import json
import os
import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from benchmarks import manual_topics
from benchmarks.harvest_topics import SETS as WIKI_SETS
from benchmarks.harvest_topics import topic_set
from benchmarks.reference import SHARED, campus, real_web, refweb

HERE = Path(__file__).parent
MANUALS = Path(os.environ.get("MANUALS", "/usr/share/doc"))
HELD_OUT = HERE / "held-out-weights.json"  # for each family of webs, those fitted on the others
PORT = 8700
REAL_WEBS = ("campus", "university", "news")
_FILES = {
    **{name: SHARED / "refweb" / f"{name}-topics.json" for name in REAL_WEBS},
    "campus-more": HERE / "campus-more.json",
    "phrasings": SHARED / "refweb" / "phrasings.json",
    "phrasings-fitted": HERE / "phrasings-fitted.json",
    "phrasings-held-out": HERE / "phrasings-held-out.json",
}
ENGINE_SETS = tuple(f"{name}-engine" for name in (*REAL_WEBS, "campus-more"))
_OTHERS = "main-32-hosts", "manuals", "two-manuals", "checks", "absent"
SETS = (*_FILES, *ENGINE_SETS, *WIKI_SETS, *_OTHERS)
# Subjects that a web lacks, so that a crawl should keep nothing.
_ABSENT = {
    "python": ("birds", "British history"),
    "postgresql": ("video games", "cancer treatment"),
    "campus": ("volcanoes", "dog breeds"),
    "wiki": ("kubernetes operators", "knitting patterns"),
}


@dataclass(frozen=True)
class Web:
    route: Callable[[str, int], tuple[int, str, bytes]]
    hosts: int
    page_at: Callable[[str, str], Hashable]  # by host and path; copies are one page
    delay: float = 0  # between a real crawl's requests to one host
    is_manual: bool = False

    def get(self, url: str) -> tuple[int, str, bytes]:
        refweb().request.host, path = _place(url)
        return self.route(path, PORT)

    def page(self, url: str) -> Hashable:
        return self.page_at(*_place(url))


@dataclass(frozen=True)
class Task:
    """One topic on one web. A phrasing lists some pages of each kind, and no others count."""

    set: str
    web: str
    query: str
    seeds: tuple[str, ...]
    relevant: frozenset[Hashable]
    size: int  # the requests that harvest is taken over
    budget: int
    irrelevant: frozenset[Hashable] = frozenset()
    from_engine: bool = False  # the web's own, in place of the seeds

    @property
    def family(self) -> str:
        """The webs that cross-validation leaves out together."""
        return "manuals" if web(self.web).is_manual else self.web.partition("-")[0]

    def measure(self, fetched: list[Hashable], kept: set[Hashable]) -> dict[str, float]:
        """From the pages in the order of their requests, and those in the feeds."""
        relevant, found = self.relevant, self.relevant.intersection(fetched)
        kept = kept.intersection(fetched)
        if self.irrelevant:
            wrong = len(kept & self.irrelevant) / len(self.irrelevant)
            return {"score": (len(kept & relevant) / len(relevant) + 1 - wrong) / 2}
        if self.set == "checks":
            return {"wanted": len(kept & relevant) / len(relevant), "kept": len(kept)}
        if not relevant:
            return {"kept": len(kept) / len(fetched)}
        return {
            "harvest": len(relevant.intersection(fetched[: self.size])) / self.size,
            "f1": 2 * len(kept & found) / max(len(kept) + len(found), 1),
            "delivered": len(kept & found) / min(len(relevant), self.budget),
        }


def _campus() -> Any:
    return real_web("campus")


@cache
def _wiki(hosts: int = 1) -> Any:
    return refweb().Wiki(hosts, by_subject=True)


@cache
def web(name: str) -> Web:
    if name in REAL_WEBS:
        real = campus().Campus(SHARED / "refweb" / f"{name}.jsonl.xz", limited=True)
        same = dict(enumerate(real.same))
        return Web(real.route, real.hosts, lambda *at: same.get(real.number(*at)))
    if name == "wiki":
        return Web(_wiki().route, 1, _article)
    if name == "wiki-32-hosts":
        return Web(_wiki(32).route, 32, _article, delay=0.1)
    if name == "two-manuals":
        sites = {f"127.0.0.{n}": web(manual) for n, manual in enumerate(manual_topics.PAIR, 1)}
        request = refweb().request
        return Web(lambda *at: sites[request.host].route(*at), 2, lambda *at: at, is_manual=True)
    if not (root := MANUALS / manual_topics.FOLDERS[name]).is_dir():
        raise SystemExit(f"{root} is absent: install its Debian package, or set MANUALS.")
    return Web(refweb().Site(root).route, 1, lambda host, path: path, is_manual=True)


def tasks(name: str) -> list[Task]:
    if name in ENGINE_SETS:
        return [replace(t, set=name, from_engine=True) for t in tasks(name.removesuffix("-engine"))]
    if name == "manuals":
        manuals = manual_topics.TOPICS.items()
        return [_manual_task(m, *topic) for m, topics in manuals for topic in topics.items()]
    if name == "two-manuals":
        return [_pair_task(*topic) for topic in manual_topics.PAIR_TOPICS.items()]
    if name == "checks":
        return [_check(query, *check) for query, check in manual_topics.CHECKS.items()]
    if name == "main-32-hosts":
        return [_on_32_hosts(task) for task in tasks("main")]
    if name == "absent":
        absent = ((site, query) for site, queries in _ABSENT.items() for query in queries)
        return [Task(name, site, q, _any_seeds(site), frozenset(), 40, 120) for site, q in absent]
    topics = topic_set(name) if name in WIKI_SETS else json.loads(_FILES[name].read_text())
    make = _wiki_task if name in WIKI_SETS else _phrasing if "phrasings" in name else _real_task
    return [make(name, query, topic) for query, topic in topics.items()]


def any_task(name: str, query: str) -> Task:
    """Without labels, from the web's ten best hits or a manual's first page."""
    seeds = _any_seeds(name)
    if name in REAL_WEBS:
        real = real_web(name)
        seeds = tuple(real.url(number, PORT) for number in real.search(query, 10))
    if name == "wiki":
        seeds = tuple(_wiki().url(article, PORT) for article in _wiki().search(query, 10))
    return Task("any", name, query, seeds, frozenset(), 100, 100)


def _real_task(name: str, _: str, topic: dict[str, Any]) -> Task:
    site = name.removesuffix("-more")
    seeds = tuple(real_web(site).url(number, PORT) for number in topic["seeds"])
    size = min(len(topic["pages"]), campus().LARGEST)
    return Task(name, site, topic["query"], seeds, frozenset(topic["pages"]), size, 3 * size)


def _wiki_task(name: str, _: str, topic: dict[str, Any]) -> Task:
    seeds = tuple(_wiki().url(article, PORT) for article in topic["seeds"])
    relevant = frozenset(_wiki().relevant(topic["labels"]))
    size = len(relevant)
    return Task(name, "wiki", topic["query"], seeds, relevant, size, max(min(3 * size, 450), size))


def _on_32_hosts(task: Task) -> Task:
    seeds = tuple(_wiki(32).url(refweb().article(url), PORT) for url in task.seeds)
    return replace(task, web="wiki-32-hosts", seeds=seeds)


def _phrasing(name: str, query: str, topic: dict[str, Any]) -> Task:
    articles = dict.fromkeys([*_wiki().search(query, 10), *topic["keep"], *topic["drop"]])
    seeds = tuple(_wiki().url(article, PORT) for article in articles)
    return Task(
        name, "wiki", query, seeds, frozenset(topic["keep"]), 120, 120, frozenset(topic["drop"])
    )


def _manual_task(manual: str, query: str, pattern: str) -> Task:
    root = MANUALS / manual_topics.FOLDERS[manual]
    paths = (f"/{file.relative_to(root)}" for file in root.rglob("*.html"))
    relevant = frozenset(path for path in paths if re.search(pattern, path))
    return Task("manuals", manual, query, _any_seeds(manual), relevant, len(relevant) + 5, 120)


def _pair_task(query: str, pattern: str) -> Task:
    own = {f"127.0.0.{n}": manual for n, manual in enumerate(manual_topics.PAIR, 1)}
    pages = [(host, p) for host in own for p in _manual_task(own[host], query, pattern).relevant]
    seeds = tuple(f"http://{host}:{PORT}/index.html" for host in own)
    return Task("two-manuals", "two-manuals", query, seeds, frozenset(pages), len(pages), 300)


def _check(query: str, manual: str, budget: int, names: str) -> Task:
    wanted = frozenset(f"/{name}.html" for name in names.split())
    return Task("checks", manual, query, _any_seeds(manual), wanted, budget, budget)


def _any_seeds(name: str) -> tuple[str, ...]:
    if name == "campus":
        return tuple(_campus().url(number, PORT) for number in range(100, 15_000, 1500))
    if name == "wiki":
        return tuple(_wiki().url(article, PORT) for article in sorted(_wiki().labels)[100::450])
    return (f"http://127.0.0.1:{PORT}/index.html",)


def _article(host: str, path: str) -> str:
    return refweb().article(path)


def _place(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.hostname or "", parts.path + f"?{parts.query}" * bool(parts.query)
