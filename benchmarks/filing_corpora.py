"""Labelled pages for the filing benchmark: the reference webs and Debian's manuals."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple
from urllib.parse import urlsplit

from benchmarks import reference, webs
from benchmarks.reference import SHARED, refweb
from t2s_project.page.document import Document
from t2s_project.page.parse import parse_page

ClassPath = tuple[str, ...]

# Each site's folder, and the page under which its chapters are.
MANUALS = {
    "python": ("python3.11/html", "/library/index.html"),
    "postgresql": ("postgresql-doc-15/html", "/index.html"),
    "octave": ("octave/octave.html", "/index.html"),
}
HANDBOOKS = {
    f"handbook-{code[:2]}": (f"debian-handbook/html/{code}", "/index.html")
    for code in ("en-US", "de-DE", "es-ES", "fr-FR", "it-IT", "pt-BR", "ru-RU", "ja-JP", "zh-CN")
}
TOPIC_PAGES = 60
# Model-labelled: the root of each published taxonomy that plainly covers a subject of the wiki.
_ROOTS = {
    "Sports": ("Sports", "sport"),
    "Sports events": ("Sports", "sport"),
    "Sports teams": ("Sports", "sport"),
    "Health and medicine": ("Medical Health", "health"),
    "Education": ("Education", "education"),
    "Law": ("Law", "crime, law and justice"),
    "Politics and government": ("Politics", "politics"),
    "Military History and War": ("War and Conflicts", "conflict, war and peace"),
    "Business Studies": ("Business and Finance", "economy, business and finance"),
    "Religious texts": ("Religion & Spirituality", "religion"),
    "Religious movements traditions and organizations": ("Religion & Spirituality", "religion"),
    "General Physics": ("Science", "science and technology"),
    "Space Astronomy": ("Science", "science and technology"),
    "Novels": ("Books and Literature", "arts, culture, entertainment and media"),
    "Art": ("Fine Art", "arts, culture, entertainment and media"),
    "Computer and Video games": ("Video Gaming", "lifestyle and leisure"),
}
PUBLISHED = {
    "wiki under IAB": ("Content Taxonomy 3.1.tsv", {k: v[0] for k, v in _ROOTS.items()}),
    "wiki under IPTC": ("iptc-media-topics.ttl", {k: v[1] for k, v in _ROOTS.items()}),
}
# Model-labelled: a subject of the wiki, its class in the shipped taxonomy, and the crawl's size.
FOCUSED = {
    "Dinosaurs": ("Dinosaurs", 80),
    "Mathematics": ("Mathematics", 80),
    "Railway transport": ("Railways", 150),
    "Chemical elements": ("Chemical Elements", 200),
    "Health and medicine": ("Health", 200),
    "Birds": ("Birds", 300),
    "Music": ("Music", 300),
    "Space Astronomy": ("Astronomy", 500),
    "Mammals": ("Mammals", 1000),
}
_NUMBERING = re.compile(r"^(?:第\s?\d+\s?章|(?:[^\W\d]+\s)?(?:[\d.]+|[IVX]+\.|[A-Z]\.?))\s+")
_HTML = "text/html; charset=utf-8"
_SITE_NAME = re.compile(r" — Python .*| \(GNU Octave .*")


class Corpus(NamedTuple):
    """Pages, each with its true classes, and the taxonomy to file them under."""

    documents: list[Document]
    labels: list[list[ClassPath]]
    classes: list[ClassPath]

    def relabelled(self, rename: Callable[[ClassPath], ClassPath]) -> "Corpus":
        """Under another taxonomy; a class renamed to () is left out of it."""
        labels = [[new for old in row if (new := rename(old))] for row in self.labels]
        return Corpus(self.documents, labels, sorted(set(filter(None, map(rename, self.classes)))))

    def labelled(self) -> "Corpus":
        """Without the pages that have no class."""
        pairs = [pair for pair in zip(self.documents, self.labels, strict=True) if pair[1]]
        return Corpus([pair[0] for pair in pairs], [pair[1] for pair in pairs], self.classes)


def root_of(path: ClassPath, roots: dict[str, str]) -> ClassPath:
    return next(((roots[name],) for name in path if name in roots), ())


def wiki() -> Corpus:
    site = refweb().Wiki()
    names = sorted(name for name, labels in site.labels.items() if labels)
    lines = (SHARED / "refweb" / "subjects.txt").read_text().splitlines()
    return Corpus(
        _parsed(site.route, (site.url(name, 8700) for name in names)),
        [[tuple(label.split("/")) for label in site.labels[name]] for name in names],
        [tuple(line.split("/")) for line in lines],
    )


def campus(topics: str = "campus") -> Corpus:
    """Evenly spaced pages of each topic that have no other, as files in a folder would be."""
    site, tasks = reference.campus().Campus(), webs.tasks(topics)
    times = Counter(page for task in tasks for page in task.relevant)
    documents, labels = [], []
    for task in tasks:
        own = sorted(page for page in task.relevant if times[page] == 1)
        count = min(len(own), TOPIC_PAGES)
        for page in (own[n * len(own) // count] for n in range(count)):
            body = site.page(page, webs.PORT)[1].encode()
            documents.append(parse_page(f"file:///{page}.html", body, {"content-type": _HTML}))
            labels.append([(task.query,)])
    return Corpus(documents, labels, sorted((task.query,) for task in tasks))


def manual(name: str) -> Corpus:
    """A manual's sections under the names of its chapters. The chapters' own pages are left out."""
    folder, top = (MANUALS | HANDBOOKS)[name]
    if not (root := webs.MANUALS / folder).is_dir():
        raise SystemExit(f"{root} is absent: install its Debian package, or set MANUALS.")
    site = refweb().Site(root)
    parents, depth = site.parents(), 2 if name == "postgresql" else 1
    lines = {page: _line(page, parents, top) for page in sorted(parents)}
    chapters = {page: tuple(line[:depth]) for page, line in lines.items() if len(line) > depth}
    sizes = Counter(chapters.values())
    chapters = {page: chapter for page, chapter in chapters.items() if sizes[chapter] >= 3}
    heads = sorted({head for chapter in chapters.values() for head in chapter})
    titles = dict(zip(heads, map(_name, _parsed(site.route, map(_url, heads))), strict=True))
    labels = [[tuple(titles[head] for head in chapter)] for chapter in chapters.values()]
    return Corpus(_parsed(site.route, map(_url, chapters)), labels, sorted({x for (x,) in labels}))


def _line(page: str, parents: dict[str, str], top: str) -> list[str]:
    """The pages from below `top` down to this one; nothing for a page elsewhere."""
    line = [page]
    while (parent := parents.get(line[0])) != top:
        if parent is None or parent in line:
            return []
        line.insert(0, parent)
    return line


def _name(chapter: Document) -> str:
    return _NUMBERING.sub("", _SITE_NAME.sub("", " ".join(chapter.title.split())))


def _url(path: str) -> str:
    return f"http://127.0.0.1:8700{path}"


def _parsed(route: Callable[[str, int], tuple], urls: Iterable[str]) -> list[Document]:
    documents = []
    for url in urls:
        _, media_type, body = route(urlsplit(url).path, 8700)
        documents.append(parse_page(url, body, {"content-type": media_type}))
    return documents
