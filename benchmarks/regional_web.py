"""A synthetic web on genetics whose regions link to each other lopsidedly.

It is served by an HTTP proxy on loopback, so its made-up host names are never looked up.
Every choice is drawn from a generator seeded by the URL, so nothing needs to be stored.
"""

import json
import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

ENDINGS = {
    "major": ("edu", "org", "com", "gov", "ac.uk", "de"),
    "au": ("edu.au", "org.au"),
    "cn": ("edu.cn", "ac.cn"),
    "south-america": ("org.br", "edu.ar", "cl", "edu.mx", "edu.uy"),
}
MINOR = ("au", "cn", "south-america")
SITES = {"major": 240, "au": 30, "cn": 30, "south-america": 30}
PAGES_PER_SITE = 24
ON_TOPIC_PAGES = 10  # the first pages of each site

LINKS_WITHIN_SITE, LINKS_TO_OTHER_SITES = 2, 6
MAJOR_TO_MINOR = 0.04  # the paper: 2.9 to 5.3% of pages
MINOR_TO_MAJOR = 0.65  # the paper: 40 to 85% of pages
STAYS_ON_SUBJECT = 0.5
TELLING_ANCHORS = 0.6
MINOR_IN_PLAIN_RESULTS = 0.04  # the paper: "a few" of 50
LOCAL_IN_REGIONAL_RESULTS = 0.5

_TOPIC = (
    "gene,genome,genetics,genomics,chromosome,allele,DNA,mutation,heredity,genotype,phenotype,"
    "sequencing,nucleotide,gene expression,inheritance,exon,RNA,locus,recombination,transcription"
)
_OTHER_SUBJECTS = (
    "parking,permit,bus,timetable,bicycle,garage,ticket,route,traffic,shuttle,fare,station",
    "football,league,coach,stadium,goal,tournament,referee,season,rugby,trophy,team,match",
    "menu,soup,bread,kitchen,recipe,lunch,coffee,salad,dessert,oven,cheese,dinner",
    "concert,violin,choir,orchestra,melody,opera,piano,rehearsal,jazz,singer,festival,drum",
)
_FILLER = (
    "report,group,year,project,result,method,visitor,question,example,detail,summary,change,"
    "student,office,week,review,member,plan,note,meeting,city,record,source,part"
)
_SENTENCES = (
    "The {} and the {} are described in this {}.",
    "We compared each {} with the {} for our {}.",
    "A new {} may explain the {} in that {}.",
    "This {} depends on the {}, as the {} shows.",
)


@dataclass(frozen=True)
class Page:
    """A page of the web."""

    region: str
    site: int
    number: int

    @property
    def on_topic(self) -> bool:
        return self.number < ON_TOPIC_PAGES

    @property
    def url(self) -> str:
        ending = ENDINGS[self.region][self.site % len(ENDINGS[self.region])]
        return f"http://www.synthetic-institute-{self.site}.{ending}/pages/{self.number}.html"

    @property
    def words(self) -> list[str]:
        other = _OTHER_SUBJECTS[self.number % len(_OTHER_SUBJECTS)]
        return (_TOPIC if self.on_topic else other).split(",")


@dataclass
class RegionalWeb:
    """The pages, a SearXNG-shaped /search over them, and a log of the pages served."""

    seed: int = 0
    served: list[Page] = field(default_factory=list)

    def __post_init__(self) -> None:
        every = (
            Page(region, site, number)
            for region, sites in SITES.items()
            for site in range(sites)
            for number in range(PAGES_PER_SITE)
        )
        self.pages = {page.url: page for page in every}

    def links(self, page: Page) -> list[Page]:
        """Where a page links to."""
        draw = random.Random(f"{self.seed} links {page.url}")
        places = [(page.region, page.site)] * LINKS_WITHIN_SITE
        for _ in range(LINKS_TO_OTHER_SITES):
            if page.region == "major":
                region = draw.choice(MINOR) if draw.random() < MAJOR_TO_MINOR else "major"
            else:
                region = "major" if draw.random() < MINOR_TO_MAJOR else page.region
            places.append((region, draw.randrange(SITES[region])))
        alike = range(ON_TOPIC_PAGES) if page.on_topic else range(ON_TOPIC_PAGES, PAGES_PER_SITE)
        choices = (
            alike if draw.random() < STAYS_ON_SUBJECT else range(PAGES_PER_SITE) for _ in places
        )
        return [
            Page(*at, draw.choice(numbers)) for at, numbers in zip(places, choices, strict=True)
        ]

    def html(self, page: Page) -> str:
        """A page's markup. Pages read alike in every region, so only links tell them apart."""
        draw = random.Random(f"{self.seed} text {page.url}")
        title = " and ".join(draw.sample(page.words, 2)).capitalize()

        def sentence() -> str:
            words = [*draw.sample(page.words, 2), draw.choice(_FILLER.split(","))]
            return draw.choice(_SENTENCES).format(*words)

        def anchor(target: Page) -> str:
            telling = draw.random() < TELLING_ANCHORS
            text = " ".join(draw.sample(target.words, 2)) if telling else "read more"
            return f'<a href="{target.url}">{text}</a>'

        body = "".join(
            f"<p>{sentence()} {sentence()} {sentence()} See {anchor(target)}.</p>"
            for target in self.links(page)
        )
        return f'<html lang="en"><title>{title}</title><main><h1>{title}</h1>{body}</main></html>'

    def search(self, locale: str, number: int) -> list[Page]:
        """Ten results, whatever the query. A locale such as pt-BR tilts them to its country."""
        draw = random.Random(f"{self.seed} search {locale} {number}")
        domain = f".{locale.partition('-')[2].lower()}/"
        on_topic = [page for page in self.pages.values() if page.on_topic]
        local = [page for page in on_topic if domain in page.url]
        minor = [page for page in on_topic if page.region != "major"]
        major = [page for page in on_topic if page.region == "major"]
        tilt = (local, LOCAL_IN_REGIONAL_RESULTS) if local else (minor, MINOR_IN_PLAIN_RESULTS)
        return [draw.choice(tilt[0] if draw.random() < tilt[1] else major) for _ in range(10)]

    def answer(self, url: str) -> tuple[int, str, str]:
        """The status, media type and body for a URL."""
        parts = urlsplit(url)
        if parts.path == "/search":
            asked = {name: values[0] for name, values in parse_qs(parts.query).items()}
            found = self.search(asked.get("language", ""), int(asked.get("pageno", 1)))
            results = [{"url": page.url, "title": ""} for page in found]
            return 200, "application/json", json.dumps({"results": results})
        if url not in self.pages:
            return 404, "text/plain", "Not found"
        self.served.append(self.pages[url])
        return 200, "text/html; charset=utf-8", self.html(self.pages[url])


@contextmanager
def proxy_for(web: RegionalWeb) -> Iterator[str]:
    """Serve the web, and yield the URL of the proxy, which is also the engine's."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            status, media_type, text = web.answer(self.path)
            body = text.encode()
            self.send_response(status)
            self.send_header("Content-Type", media_type)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
