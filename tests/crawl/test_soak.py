"""Thirty refreshes of changing sites, with outages, challenges, wrong statuses and kills."""

import os
import random

from t2s_project.page.parse import parse_page
from t2s_project.store.store import Store
from tests.support.processes import until
from tests.support.web import (
    SITE_FILES,
    Answer,
    bird_page,
    challenge,
    hang_up,
    html,
    login_wall,
    redirect,
    tax_page,
)

HOSTS = 3
TROUBLES = {
    "outage": hang_up,
    "challenge": challenge,
    "login": login_wall,
    "error page": html("Service unavailable", "Please come back later."),
    "noindex": html("Birds", "Staging.", head='<meta name="robots" content="noindex">'),
    "holding page": redirect("/holding"),
    **{f"HTTP {status}": Answer(status=status) for status in (403, 404, 410, 500, 502)},
}
# A host that is down is given up with URLs left. One that refuses is given up only after
# several requests, which may be all that it has.
OUTAGES = ("outage", "HTTP 502")
REFUSALS = ("HTTP 403", "HTTP 500", "challenge", "login", "error page")
DRIFTING = ("fetched_at", "relevance", "scores", "concepts", "change", "cause")


class Sites:
    """Each host's front page links to its other pages."""

    def __init__(self, web, chance):
        self.web, self.chance, self.serial = web, chance, 0
        self.pages = [{f"/p{n}": self._new() for n in range(6)} for _ in range(HOSTS)]
        self.removed = [{} for _ in range(HOSTS)]
        self.troubles = {}
        web.fallback = self._answer

    def change(self):
        for pages, removed in zip(self.pages, self.removed, strict=True):
            for path in self.chance.sample(sorted(pages), 2):
                match self.chance.choice("edit add remove restore leave copy".split()):
                    case "edit":
                        pages[path] = self._new()
                    case "add":
                        pages[f"/p{self.serial + 10}"] = self._new()
                    case "remove" if len(pages) > 5:
                        removed[path] = pages.pop(path)
                    case "restore" if removed:
                        pages.update([removed.popitem()])
                    case "leave" if sum("Tax law" in page for page in pages.values()) < 2:
                        pages[path] = self._new(tax_page)
                    case "copy":
                        others = self.chance.choice(self.pages).values()
                        pages[path] = self.chance.choice([p for p in others if "Tax" not in p])

    def true_feed(self):
        """The text by URL, of each page on the topic that is no copy of a shorter URL's."""
        everything = {
            self.web.url(path, host): page
            for host in range(HOSTS)
            for path, page in self._site(host).items()
            if "Tax law" not in page
        }
        first = {}
        for url in sorted(everything, key=lambda url: (len(url), url)):
            first.setdefault(parse_page(url, everything[url].encode(), {}).text, url)
        return {url: text for text, url in first.items()}

    def _new(self, kind=bird_page):
        self.serial += 1
        return kind(self.serial)

    def _site(self, host):
        return self.pages[host] | {"/": bird_page(f"front {host}", self.pages[host])}

    def _answer(self, hit):
        host = int(hit.host[-1]) - 1
        trouble = self.troubles.get((host, hit.path)) or self.troubles.get(host)
        if trouble == "holding page" and hit.path == "/holding":
            return html("Moving", "We are moving house.")
        if trouble and (hit.path not in SITE_FILES or trouble == "outage"):
            answer = TROUBLES[trouble]
            return answer(hit) if callable(answer) else answer
        if (page := self._site(host).get(hit.path)) is None:
            return Answer(status=404)
        tag = f'"{hash(page)}"'
        is_known = host == 0 and hit.headers.get("If-None-Match") == tag
        return Answer(status=304) if is_known else Answer(page, headers={"ETag": tag})


def steady(records):
    return {r["url"]: {k: v for k, v in r.items() if k not in DRIFTING} for r in records}


def right_status(shell, web, trouble, host):
    """1 if the host's own log shows that a relevant page has not had all its tries."""
    if trouble not in REFUSALS:
        return int(trouble in OUTAGES)
    with Store.open(shell.folder / "t2s-data") as store:
        due = [page.url for page in store.revisits("birds") if page.relevance >= 0.5]
    hits = [hit for hit in web.log if int(hit.host[-1]) - 1 == host and hit.path not in SITE_FILES]
    asked, tries = [web.url(hit.path, host) for hit in hits], 1 + (trouble == "HTTP 500")
    own = [url for url in due + asked if url.startswith(web.url("/", host))]
    if any(asked.count(url) < tries for url in own):
        return 1
    # A try while its whole host seemed down does not count, so the page may still be owed one.
    return int(tries > 1 and not shell.failed().keys() >= set(own))


def test_thirty_nights(shell, serve):
    chance = random.Random(int(os.environ.get("SOAK_SEED", 1)))
    web = serve(hosts=HOSTS)
    sites, replica = Sites(web, chance), {}
    command = ["crawl", "birds", "--refresh", "--delay", 0, "--out", "feeds"]
    command += [f"--seed={web.url('/', host)}" for host in range(HOSTS)]
    command += ["-s", "T2S_OUTAGE_WAIT=1", "-s", "RETRY_TIMES=1"]
    shell.t2s(*command)
    kinds = chance.sample(sorted(TROUBLES), len(TROUBLES))
    bad_nights = dict(zip((2, 4, 7, 8, 11, 14, 17, 19, 22, 25, 28), kinds, strict=True))

    def replay(night):
        shell.t2s("export", "--since", "last", "--out", f"changes/{night}")
        for record in shell.feeds(f"changes/{night}"):
            replica.pop(record["url"], None)
            replica.update({} if record["change"] == "gone" else steady([record]))

    replay(0)
    for night in range(1, 31):
        before = {record["url"] for record in shell.feeds()} & sites.true_feed().keys()
        sites.troubles = {}
        if trouble := bad_nights.get(night):
            whole, other = chance.sample(range(HOSTS), 2)
            sites.troubles = {
                whole: trouble,
                (other, chance.choice([*sites.pages[other]])): trouble,
            }
        else:
            sites.change()
        if night in (6, 21):
            web.log.clear()
            web.latency, run, after = 0.05, shell.start(*command), chance.randrange(3, 15)
            until(lambda after=after: len(web.paths) >= after)
            run.kill()
            web.latency = 0
            replay(f"{night}-killed")
        web.log.clear()
        (run := shell.start(*command)).popen.wait(150)
        status = right_status(shell, web, trouble, whole) if trouble else 0
        assert ("Gave up" in run.finish(status).err) == bool(status), (night, trouble)
        replay(night)
        assert replica == steady(shell.feeds()), night
        if not trouble:
            assert {url: r["text"] for url, r in replica.items()} == sites.true_feed(), night
        elif night - 1 not in bad_nights:
            held = {url for url in before if url.startswith(web.url("/", whole))}
            assert held <= replica.keys(), (night, trouble)
    sites.troubles = dict.fromkeys(range(HOSTS), "HTTP 404")
    shell.t2s(*command, status=1)
    assert replica == steady(shell.feeds())
