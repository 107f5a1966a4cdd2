"""Thirty refreshes of changing sites, with outages, challenges, wrong statuses and kills."""

import os
import random

from t2s_project.store.store import Store
from tests.support.processes import until
from tests.support.sites import HOSTS, TROUBLES, Sites
from tests.support.web import SITE_FILES

# A host that is down is given up with URLs left. One that refuses is given up only after
# several requests, which may be all that it has.
OUTAGES = ("outage", "HTTP 502")
REFUSALS = ("HTTP 403", "HTTP 500", "challenge", "login", "error page")
DRIFTING = ("fetched_at", "relevance", "scores", "concepts", "change", "cause")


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
