"""What is said to the frontier, and what it answers."""

from typing import Literal

from msgspec import Struct

from t2s_project.page.document import Code, code_of

Kind = Literal["link", "seed", "revisit", "listing", "rdf", "guess", "robots", "capture"]
# server_error: it cannot serve now. permanent: trying again soon is pointless. broken: it failed on
# this page. wall: a paywall or a login in the page's place.
HostFault = Literal["no_response", "server_error", "permanent", "broken", "refused", "wall"]
Steering = Literal["running", "paused", "stopped"]
Result = Literal["done", "unchanged", "moved", "retry", "failed", "barred", "returned"]

# Why a crawl has ended, and why a running one leases nothing at the moment.
ENDINGS = {
    "budget": "the page budget is spent",
    "target": "the target is reached",
    "empty": "the frontier is empty",
    "dry": "the harvest has dried up: hundreds of pages in a row had almost nothing on topic",
    "unreachable": "the only URLs left are on hosts that do not serve us now",
    "read": "its archives are read",
    "stopped": "it was stopped",
}
WAITS = {
    "turns": "fetching as the hosts' turns come",
    "fetching": "fetching the last queued URLs",
    "reading": "reading its archives",
    "seeding": "asking the search engines",
    "patience": "waiting by choice for a host with better URLs (a lower --patience waits less)",
    "paused": "paused; `t2s resume` lets it go on",
    "backlog": "waiting until the records in Redis are stored; run `t2s collect` at its home",
    "full": "waiting, since Redis is full; raise its `maxmemory`, or `t2s forget` a crawl",
}
POOR_HARVEST = 0.35
# The pages between learned queries are a quarter of those so far, within these bounds. They are
# doubled each time that the engines give nothing new.
FEWEST_BETWEEN, MOST_BETWEEN = 25, 100


class ScoredLink(Struct, array_like=True, gc=False):
    """A canonical URL for the frontier. `candidate` in entries.lua reads the fields in order."""

    url: str
    site: str  # whose turn it takes
    region: int  # whose share of the budget it takes
    shape: int  # a hash of its calendar or facet pattern, or 0
    features: tuple[float, ...] = ()


class Candidate(ScoredLink):
    """A URL of any kind, with a priority in place of features."""

    kind: Kind = "link"
    priority: float = 0.0
    source: str = ""  # a seed's
    depth: int = 0
    seed_regions: int = 0  # one bit for each region of the seeds that lead here
    conditions: dict[str, str] = {}  # a revisit's request headers
    checked_at: float = 0.0  # when its page was last asked for


Skipped = tuple[Candidate, Code, str]  # a link that acts, with the reason


def skipped(link: Candidate, reason: str) -> Skipped:
    return link, code_of(reason), str(reason)


class Lease(Struct, frozen=True):
    """The right to make one request. For `robots`, the URL is an origin."""

    token: str
    url: str
    kind: Kind
    robots: int = 0  # when the origin's robots.txt was saved; 0 for a lease without the turn
    alone: bool = False  # workers have died on it: hold nothing else meanwhile
    via: str = ""
    depth: int = 0
    parents: int = 0
    seed_regions: int = 0
    hops: int = 0
    tries: int = 0  # that have failed
    features: tuple[float, ...] = ()  # pooled over the pages that link to it
    conditions: dict[str, str] = {}


class Outcome(Struct, omit_defaults=True):
    """How a lease ended."""

    token: str
    result: Result
    reason: str = ""  # with one, the URL is listed as failed
    fault: HostFault | None = None
    code: Code = "failed"  # the reason's
    retries: int = 0  # how many a `retry` may have in all
    throttled: bool = False
    retry_after: int = 0  # milliseconds
    page: bool = False  # a page was read
    loss: str = ""  # why it has no record
    on_topic: bool = False
    relevance: float = 0.0  # of a page that is no copy and no stub
    phrases: list[int] = []  # a sample, if its URL has a calendar or facet shape
    original: bool = False  # it is stored, and later copies are its duplicates
    links: list[ScoredLink] = []
    skipped: list[Skipped] = []
    lastmods: dict[str, float] = {}  # a sitemap's, by URL
    reached: Candidate | None = None  # by redirects that the worker followed; the rest is about it


class Commit(Struct, frozen=True):
    """Everything that ends a lease in one atomic step."""

    outcome: Outcome
    record: bytes = b""
    sample: bytes = b""  # to learn from
    departure: bytes = b""  # the visit to a stored page that led elsewhere

    @property
    def blobs(self) -> tuple[bytes, bytes, bytes]:
        return self.record, self.sample, self.departure


class Progress(Struct, frozen=True):
    """The counters from which a worker tells when to stop, to learn and to ask the engines."""

    state: str = "running"  # or paused, stopped, backlog or full
    limit: str = "empty"  # the ending that comes once no URL may be leased
    may_spend: bool = True  # neither the budget nor the target is reached
    has_urls: bool = False  # that may be leased, now or in their turn
    offline: bool = False  # it reads archives; `has_urls` then means slices
    passed_over: bool = False  # a ready URL was left, to wait for a better one
    is_starting: bool = False  # its seeds are still being queued
    inbox: str = ""  # the key that holds pushed seeds
    in_flight: int = 0
    queued: int = 0
    pages: int = 0
    on_topic: int = 0
    recent: float = 1.0  # the share on topic, of the latest pages
    ask: str = ""  # "query" until the engines have answered it
    asks_more: bool = False
    asked_at: int = 0  # the page count
    vain_asks: int = 0
    next_training: int = 0
    revision: int = 0  # of the plan
    learned: int = 0  # the version of what was learned

    @property
    def condition(self) -> str:
        """A key of ENDINGS or WAITS."""
        if self.state != "running":
            return self.state
        if self.offline and (self.has_urls or self.in_flight or self.is_starting):
            return "reading"
        if self.has_urls:
            return "patience" if self.passed_over else "turns"
        if self.in_flight or self.inbox:
            return "fetching"
        if self.is_starting or self.engine_query:
            return "seeding"
        return "unreachable" if self.limit == "empty" and self.queued else self.limit

    @property
    def engine_query(self) -> str:
        """What the engines are to be asked now: "query", "more" (learned ones) or nothing."""
        if self.state != "running" or not self.may_spend:
            return ""
        if self.ask or not (self.asks_more and self.on_topic and self.limit == "empty"):
            return self.ask
        since = self.pages - self.asked_at
        between = min(max(self.asked_at // 4, FEWEST_BETWEEN), MOST_BETWEEN) << self.vain_asks
        is_poor = self.recent < POOR_HARVEST and since >= between
        is_exhausted = since > 0 and not (self.has_urls or self.in_flight or self.vain_asks)
        return "more" if is_poor or is_exhausted else ""


class Grant(Struct, frozen=True):
    """New leases, and news of the crawl."""

    progress: Progress
    wait_ms: int  # when to ask again
    leases: tuple[Lease, ...] = ()


class Limits(Struct, frozen=True):
    """What the Lua script needs of a plan. Flags are 0 or 1, and a budget of 0 is none."""

    budget: int
    target: int
    delay: int  # milliseconds
    outage_wait: int  # milliseconds
    patience: float
    regions: int
    fifo: int
    keep_going: int
    engines: int
    asks_more: int
    cap: int
    backlog_cap: int
    start_urls: str
    robot: str  # what follows the origin in the key of a robots.txt
    offline: int = 0
    most_read: int = 0  # pages of archives


class CrawlState(Struct, frozen=True):
    """A crawl's small fields, as far as Python reads them."""

    id: str = ""  # tells it from an earlier crawl of the same name
    layout: int = 0
    revision: int = 0
    learned: int = 0
    home: str = ""  # the id of its store
    home_place: str = ""
    collected: int = 0  # records that have left the stream
    seeded: int = 0
    pages: int = 0
    refreshing: int = 0
    tended: int = 0  # when a worker last asked for leases, in milliseconds


class Reading(Struct, frozen=True):
    """How far a crawl is through its archives."""

    files: int
    files_read: int
    sized: int  # the files whose sizes are known
    size: int  # of those, in bytes
    bytes_read: int
    read: int  # pages
    most_read: int  # 0: no limit
    damaged: int  # records
    stalled: int  # files that could not be read
    passed: dict[str, int]  # captures that are no pages, by the reason

    @property
    def all_bytes(self) -> int:
        """A file that has not been opened counts as one of the mean size. 0 if none is known."""
        files = self.sized if self.files_read == self.files else self.files  # the rest were empty
        return self.sized and max(self.size * files // self.sized, self.bytes_read)


class Status(Struct, frozen=True):
    """A crawl at one moment."""

    condition: str  # a key of ENDINGS or WAITS
    spent: int  # page requests, against the budget
    budget: int  # 0: none
    target: int
    refreshed: bool  # then `spent`, `pages` and `on_topic` are those of the latest refresh
    pages: int
    on_topic: int  # first visits only
    queued: int
    hosts: int
    leased: int
    retrying: int
    retries: int
    failed: int
    dropped: int  # by the frontier's cap
    uncollected: int
    has_home: bool
    rate: float  # pages a second, over the last half minute
    slowest: dict[str, float]  # seconds an answer, by origin
    awaited: dict[str, str]  # the reason, by origin: those with work left that give no pages now
    is_held_up: bool  # no other origin has work
    resting: dict[str, str]  # the reason, by origin
    unstored: dict[str, int]  # pages that were read and gave no record, by the reason
    workers: tuple[str, ...] = ()
    reading: Reading | None = None  # while it is a crawl of archives
    run_failure: str = ""  # of a home that stays for its next run

    @property
    def hold_up(self) -> str:
        """The hosts that the whole crawl waits for, and why; empty if it does not."""
        if not self.is_held_up or self.condition not in ("turns", "patience", "fetching"):
            return ""
        origin, why = min(self.awaited.items())
        return f"waiting for {origin}{' and other hosts' * (len(self.awaited) > 1)}: {why}"

    @property
    def activity(self) -> str:
        """Of a crawl that has not ended."""
        return self.hold_up or WAITS[self.condition]
