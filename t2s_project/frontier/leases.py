"""The messages between a worker and the frontier."""

from typing import Literal, NamedTuple

from msgspec import Struct

Kind = Literal["link", "seed", "revisit", "listing", "rdf", "robots"]
Trouble = Literal["silent", "unwell", "hopeless", "refused"]
Ending = Literal["done", "unchanged", "moved", "retry", "failed", "barred", "returned"]

# Why a crawl has ended, and why a running one leases nothing at the moment.
ENDINGS = {
    "budget": "the page budget is spent",
    "target": "the target is reached",
    "empty": "the frontier is empty",
    "dry": "the harvest has dried up: hundreds of pages in a row had almost nothing on topic",
    "unreachable": "the only URLs left are on hosts that do not serve us now",
    "stopped": "it was stopped",
}
WAITS = {
    "turns": "fetching as the hosts' turns come",
    "fetching": "fetching the last queued URLs",
    "seeding": "asking the search engines",
    "patience": "waiting by choice for a host with better URLs (a lower --patience waits less)",
    "paused": "paused; `t2s resume` lets it go on",
    "backlog": "waiting until the records in Redis are stored; run `t2s collect` at its home",
}


class Place(NamedTuple):
    """A canonical URL, with what the frontier cannot work out from it."""

    url: str
    site: str  # whose turn it takes
    lane: int = 0  # whose share of the budget it takes
    shape: int = 0  # a hash of its calendar or facet pattern, if it has one


class Lease(Struct, frozen=True):
    """The right to make one request. For `robots`, the URL is an origin."""

    token: str
    url: str
    kind: Kind
    robots: int = 0  # when the origin's robots.txt was saved
    alone: bool = False  # workers have died on it: hold nothing else meanwhile
    via: str = ""
    depth: int = 0
    parents: int = 0
    regions: int = 0  # one bit per region of the seeds that lead here
    hops: int = 0
    evidence: tuple[float, ...] = ()
    conditions: dict[str, str] = {}  # a revisit's request headers


class Outcome(Struct, frozen=True, omit_defaults=True):
    """How a lease ended."""

    token: str
    ending: Ending
    reason: str = ""
    trouble: Trouble | None = None
    retries: int = 0  # how many a `retry` may have in all
    throttled: bool = False
    retry_after: int = 0  # milliseconds
    page: bool = False  # a page was read
    on_topic: bool = False
    relevance: float = 0.0  # of a page that is no copy
    thin: bool = False  # it says too little to excuse its URL's calendar or facet shape
    original: bool = False  # it is stored, and later copies are its duplicates
    links: list[tuple[object, ...]] = []  # a Place's fields, then evidence or a priority and kind


class Commit(Struct, frozen=True):
    """Everything that ends a lease in one atomic step."""

    outcome: Outcome
    record: bytes = b""
    lesson: bytes = b""


class Grant(Struct, frozen=True):
    """New leases, and news of the crawl."""

    condition: str  # a key of ENDINGS or WAITS
    wait_ms: int  # when to ask again
    pushed: bool  # someone has pushed seeds
    ask: str  # the engines are to be asked: "query", "more" or ""
    revision: int  # of the plan
    learned: int  # the version of what was learned
    lesson_due: int  # the page count, if it is time to learn; else 0
    leases: tuple[Lease, ...] = ()
