"""Would a site's repeated blocks help the crawler? `python -m benchmarks.sitemap_blocks`."""

import json
import lzma
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import mean

from lxml import html

from benchmarks.main_text import HEADERS, word_scores
from benchmarks.reference import SHARED, refweb
from t2s_project.page.document import Document
from t2s_project.page.parse import parse_page
from t2s_project.page.urls import host_of

ORIGIN = "http://docs.test"
# Each site, and where its generator puts the main text. Only this script knows that.
SITES = {
    "python3.11/html": "//*[@role='main']",
    "postgresql-doc-15/html": "/html/body/*[not(@class='navheader' or @class='navfooter')]",
    "octave/octave.html": "/html/body/div[1]/*[not(@class='header')]",
}


class Repeats:
    """An online learner: a text is boilerplate once it has been on enough of the pages so far."""

    def __init__(self, least: int = 3, share: float = 0.2) -> None:
        self._counts: Counter[str] = Counter()
        self._pages, self._least, self._share = 0, least, share

    def learn(self, texts: Iterable[str]) -> None:
        self._counts.update(set(texts))
        self._pages += 1

    def __contains__(self, text: str) -> bool:
        return self._counts[text] >= max(self._least, self._share * self._pages)

    def clean(self, text: str) -> str:
        return "\n".join(line for line in text.splitlines() if line not in self)


def text_row(name: str, rows: list[tuple[str, str, str]]) -> None:
    before = mean(word_scores(plain, wanted)[2] for plain, _, wanted in rows)
    after = mean(word_scores(cleaned, wanted)[2] for _, cleaned, wanted in rows)
    print(f"| {name} | main text F1, {len(rows)} pages | {before:.3f} | {after:.3f} |", flush=True)


def web_pages() -> None:
    """These hosts have two to four pages each, so one sighting on another page must do."""
    hosts = defaultdict(list)
    with lzma.open(SHARED / "data/pages/wcxb-dev-sample.jsonl.xz", "rt", encoding="utf-8") as lines:
        for page in map(json.loads, lines):
            hosts[host_of(page["url"])].append(page)
    rows = []
    for pages in (pages for host, pages in hosts.items() if host and len(pages) > 1):
        found = [parse_page(page["url"], page["html"].encode(), HEADERS) for page in pages]
        for page, document in zip(pages, found, strict=True):
            repeats = Repeats(1, 0)
            for other in (other for other in found if other is not document):
                repeats.learn(block.text for block in other.blocks)
            rows.append((document.text, repeats.clean(document.text), page["main_content"] or ""))
    text_row("WCXB hosts with several pages", rows)


def harvest(documents: dict[str, Document], topic: set[str], seed: str, learn: bool) -> float:
    """Best first, by the share of a URL's linking pages that are on topic and link outside noise.

    The crawler is told each fetched page's label, so that only the noise flag differs.
    """
    repeats, fetched, url = Repeats(), set(), seed
    votes: dict[str, list[bool]] = defaultdict(list)
    while len(fetched) < len(topic):
        fetched.add(url)
        votes.pop(url, None)
        blocks, links = documents[url].blocks, documents[url].links
        for link in links:
            if link.url in documents and link.url not in fetched:
                noise = blocks[link.block].noise or (learn and link.url + link.anchor in repeats)
                votes[link.url].append(url in topic and not noise)
        repeats.learn(link.url + link.anchor for link in links)
        url = max(votes, key=lambda u: sum(votes[u]) / (len(votes[u]) + 1))
    return len(fetched & topic) / len(topic)


def chapters(parents: dict[str, str]) -> dict[str, set[str]]:
    """The subtrees of 15 to 150 pages, as topics."""
    below = defaultdict(set)
    for page in parents:
        above: str | None = page
        while above:
            below[ORIGIN + above].add(ORIGIN + page)
            above = parents.get(above)
    return {top: pages for top, pages in below.items() if 15 <= len(pages) <= 150}


def doc_site(name: str, main: str) -> None:
    folder = Path("/usr/share/doc", name)
    documents, rows, repeats = {}, [], Repeats()
    for file in sorted(folder.rglob("*.html")):
        url, body = f"{ORIGIN}/{file.relative_to(folder)}", file.read_bytes()
        document = documents[url] = parse_page(url, body, HEADERS)
        wanted = " ".join(part.text_content() for part in html.fromstring(body).xpath(main))
        if wanted:  # else it only forwards
            rows.append((document.text, repeats.clean(document.text), wanted))
            repeats.learn(block.text for block in document.blocks)
    text_row(name, rows)
    topics = chapters(refweb().Site(folder).parents())
    before, after = (
        mean(harvest(documents, pages, top, learn) for top, pages in topics.items())
        for learn in (False, True)
    )
    print(f"| {name} | harvest, {len(topics)} chapters | {before:.3f} | {after:.3f} |", flush=True)


def main() -> None:
    print("| Pages | Measure | As shipped | With repeated blocks |\n" + "|---" * 4 + "|")
    web_pages()
    for name, path in SITES.items():
        doc_site(name, path)


if __name__ == "__main__":
    main()
