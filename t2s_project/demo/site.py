"""The sample web's pages: read from pages.toml, written as HTML and searched."""

import re
from collections.abc import Iterable
from html import escape
from importlib.resources import files

import msgspec
from msgspec import Struct

_NAME = "The Sample Almanac"
_LINK = re.compile(r"\[([^\]]+)\]\(([^)]+)\)")
_TITLE_WEIGHT = 5
_LAYOUT = """<!doctype html>
<html lang="en">
<head><meta charset="utf-8"><title>{title}</title></head>
<body>
<header><a href="/">{name}</a><nav>{sections}</nav></header>
<main>
<h1>{title}</h1>
{content}
</main>
<footer><a href="/about">About this site</a> <a href="/privacy">Privacy</a></footer>
</body>
</html>
"""


class SamplePage(Struct, frozen=True):
    """An article, or the head of a section."""

    path: str
    title: str
    text: str

    @property
    def plain_text(self) -> str:
        return " ".join(_LINK.sub(r"\1", self.text).split())


class SampleSite(Struct, frozen=True):
    """Everything in pages.toml."""

    sections: tuple[SamplePage, ...]
    articles: tuple[SamplePage, ...]
    barred: str  # the path that robots.txt disallows
    redirects: dict[str, str]
    copies: dict[str, str]  # a second address, and the page that it repeats


def load_site() -> SampleSite:
    return msgspec.toml.decode(
        files(__package__).joinpath("pages.toml").read_bytes(), type=SampleSite
    )


def render_site(site: SampleSite) -> dict[str, str]:
    """The HTML of every page, by path."""
    front = SamplePage("/", _NAME, "Short articles on many subjects.")
    pages = {"/": _render(site, front, listed=site.sections)}
    for section in site.sections:
        inside = [page for page in site.articles if page.path.startswith(section.path)]
        pages[section.path] = _render(site, section, listed=inside)
    pages |= {page.path: _render(site, page) for page in site.articles}
    return pages | {path: pages[original] for path, original in site.copies.items()}


def search_site(site: SampleSite, query: str) -> list[SamplePage]:
    """The articles that hold a word of the query: most words first, then most uses of them."""
    wanted = set(_words(query))

    def fit(page: SamplePage) -> tuple[int, int]:
        words = _words(page.title) * _TITLE_WEIGHT + _words(page.plain_text)
        found = [word for word in words if word in wanted]
        return len(set(found)), len(found)

    public = [page for page in site.articles if not page.path.startswith(site.barred)]
    return [page for page in sorted(public, key=fit, reverse=True) if any(fit(page))]


def _words(text: str) -> list[str]:
    return [word.removesuffix("s") for word in re.findall(r"\w{2,}", text.lower())]


def _render(site: SampleSite, page: SamplePage, listed: Iterable[SamplePage] = ()) -> str:
    paragraphs = (" ".join(escape(part).split()) for part in page.text.split("\n\n"))
    blocks = ["<p>" + _LINK.sub(r'<a href="\2">\1</a>', part) + "</p>" for part in paragraphs]
    if items := [f"<li>{_link(entry)}</li>" for entry in listed]:
        blocks += ["<ul>", *items, "</ul>"]
    return _LAYOUT.format(
        name=_NAME,
        title=escape(page.title),
        sections=" ".join(map(_link, site.sections)),
        content="\n".join(blocks),
    )


def _link(page: SamplePage) -> str:
    return f'<a href="{page.path}">{escape(page.title)}</a>'
