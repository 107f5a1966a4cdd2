"""Small synthetic sites in the styles of ordinary ones, each with its true parents."""

import json
import random
from collections.abc import Callable, Iterable
from typing import NamedTuple

Tree = dict[str, str | None]  # each page's path, and its parent's
_WORDS = (
    "river stone market winter garden copper signal harbour lantern meadow engine paper".split()
)


class Sample(NamedTuple):
    """A site's pages by path, and the tree that they were made from."""

    pages: dict[str, str]
    parents: Tree


def link(path: str) -> str:
    return f'<a href="{path}">{name(path)}</a>'


def name(path: str) -> str:
    return path.strip("/").replace("/", " ").replace("-", " ").title() or "Home"


def items(paths: Iterable[str], style: str = "") -> str:
    return f'<ul class="{style}">{"".join(f"<li>{link(path)}</li>" for path in paths)}</ul>'


def page(path: str, before: str = "", main: str = "", head: str = "") -> str:
    words = " ".join(random.Random(path).choices(_WORDS, k=60))
    return (
        f"<html><head><title>{name(path)}</title>{head}</head><body>{before}"
        f"<div><h1>{name(path)}</h1><p>{words}.</p>{main}</div></body></html>"
    )


def make_tree(widths: tuple[int, ...], nested: bool = False) -> Tree:
    """A tree in reading order, whose paths either mirror it or say nothing."""
    tree: Tree = {"/": None}

    def grow(parent: str, level: int) -> None:
        for _ in range(widths[level] if level < len(widths) else 0):
            slug = f"{_WORDS[len(tree) % 12]}-{len(tree) * 7919 % 100_003}"
            tree[path := f"{parent}{slug}/" if nested else f"/{slug}"] = parent
            grow(path, level + 1)

    grow("/", 0)
    return tree


def children(tree: Tree, path: str | None) -> list[str]:
    return [child for child, parent in tree.items() if parent == path]


def above(tree: Tree, path: str) -> list[str]:
    parent = tree[path]
    return [] if parent is None else [*above(tree, parent), parent]


def _strangers(tree: Tree, path: str) -> list[str]:
    return random.Random(path).sample(sorted(tree), 3)


def dropdown_menu() -> Sample:
    """The whole site is in one nested menu, in which the current page is not a link."""
    tree = make_tree((4, 3, 2))

    def menu(path: str, here: str) -> str:
        rows = [
            f"<li>{name(c) if c == here else link(c)}{menu(c, here)}</li>"
            for c in children(tree, path)
        ]
        return f"<ul>{''.join(rows)}</ul>" if rows else ""

    return Sample({p: page(p, f"<nav>{link('/')}{menu('/', p)}</nav>") for p in tree}, tree)


def _with_crumbs(crumbs: Callable[[list[str], str], str]) -> Sample:
    """Only the trail tells the tree: the home page lists all, and each page lists strangers."""
    tree = make_tree((3, 3, 3))
    pages = {
        p: page(p, crumbs(above(tree, p), p), items(tree if p == "/" else _strangers(tree, p)))
        for p in tree
    }
    return Sample(pages, tree)


def plain_breadcrumbs() -> Sample:
    return _with_crumbs(
        lambda up, p: f"<p>You are here: {' &gt; '.join([*map(link, up), name(p)])}</p>"
    )


def list_breadcrumbs() -> Sample:
    return _with_crumbs(lambda up, p: items([*up, p], "x"))


def declared_breadcrumbs() -> Sample:
    def script(up: list[str], path: str) -> str:
        steps = [{"position": n, "item": {"@id": p}} for n, p in enumerate([*up, path], 1)]
        data = {"@graph": [{"@type": "BreadcrumbList", "itemListElement": steps[::-1]}]}
        return f'<script type="application/ld+json">{json.dumps(data)}</script>'

    return _with_crumbs(script)


def nested_paths() -> Sample:
    """Only the URLs tell the tree."""
    tree = make_tree((3, 3, 3), nested=True)
    pages = {p: page(p, "", items(tree if p == "/" else _strangers(tree, p))) for p in tree}
    return Sample(pages, tree)


def shop() -> Sample:
    """Flat URLs, a top menu, grids of cards, featured and related products, and an A to Z."""
    tree = make_tree((3, 3, 6))
    products = [p for p in tree if len(above(tree, p)) == 3]
    bar = f"<nav>{items(['/', *children(tree, '/'), '/a-z'])}</nav>"
    pages = {"/a-z": page("/a-z", bar, items(sorted(tree)))}
    for p in tree:
        shown = products[::9] if p == "/" else children(tree, p)
        cards = "".join(f'<div class="c"><h3>{link(c)}</h3><p>From 9.99</p></div>' for c in shown)
        related = items(random.Random(p).sample(products, 4), "r") if p in products else ""
        pages[p] = page(p, bar, cards + related)
    return Sample(pages, tree | {"/a-z": "/"})


def section_menus() -> Sample:
    """Flat URLs; a top menu, and a side menu on each section's pages."""
    tree = make_tree((4, 5))
    bar = f"<nav>{items(['/', *children(tree, '/')])}</nav>"
    pages = {}
    for p in tree:
        section = [*above(tree, p), p][1:2]
        side = items([*section, *children(tree, section[0])], "s") if section else ""
        pages[p] = page(
            p, bar + side, f"<p>Read also what we say in {link(_strangers(tree, p)[0])}.</p>"
        )
    return Sample(pages, tree)


def blog(folder: str = "/blog/2024/") -> Sample:
    """Paged listings, tags, recent posts on every page, and links between neighbouring posts."""
    posts = [f"{folder}{_WORDS[n % 12]}-{n}/" for n in range(30)]
    tags = {f"/blog/tag/{word}/": posts[n::6] for n, word in enumerate(_WORDS[:6])}
    listings = ["/blog/", "/blog/page/2/", "/blog/page/3/"]
    bar = f"<nav>{items(['/', '/blog/', '/about/'])}</nav><aside>{items(posts[:4], 'n')}</aside>"

    def teasers(paths: list[str]) -> str:
        return "".join(f"<article><h2>{link(p)}</h2><p>It begins so.</p></article>" for p in paths)

    pages = {p: page(p, bar) for p in ("/", "/about/")}
    pages |= {tag: page(tag, bar, teasers(tagged)) for tag, tagged in tags.items()}
    for n, p in enumerate(listings):
        pages[p] = page(p, bar, teasers(posts[10 * n : 10 * n + 10]) + items(listings, "p"))
    for n, p in enumerate(posts):
        turns = [f'<a rel="prev" href="{q}">{name(q)}</a>' for q in posts[n + 1 : n + 2]]
        turns += [f'<a rel="next" href="{q}">{name(q)}</a>' for q in posts[:n][-1:]]
        tag = f'<p>Tagged <a rel="tag" href="{list(tags)[n % 6]}">{_WORDS[n % 6]}</a></p>'
        pages[p] = page(p, bar, f"{tag}<nav>{' '.join(turns)}</nav>")
    top: Tree = {"/": None, "/about/": "/", "/blog/": "/"}
    return Sample(pages, dict.fromkeys(pages, "/blog/") | top)


def flat_blog() -> Sample:
    """The same blog with its posts at the top level of the host."""
    return blog("/")


def manual(widths: tuple[int, ...] = (4, 3, 3)) -> Sample:
    """Pages list their sections and link onwards; the front page lists everything, flat."""
    tree = make_tree(widths)
    order, pages = list(tree), {}
    below: dict[str | None, list[str]] = {}
    for p, parent in tree.items():
        below.setdefault(parent, []).append(p)
    for n, p in enumerate(order):
        onward = "".join(f'<p><a href="{q}">Next</a></p>' for q in order[n + 1 : n + 2])
        pages[p] = page(p, onward, items(sorted(tree) if p == "/" else below.get(p, [])))
    return Sample(pages, tree)


def plain_hubs() -> Sample:
    """Nothing but lists of children, in markup with no names; the front page lists everything."""
    tree = make_tree((3, 3, 3))
    pages = {p: page(p, link("/"), items(tree if p == "/" else children(tree, p))) for p in tree}
    return Sample(pages, tree)


def prose() -> Sample:
    """Pages name their children in sentences."""
    tree = make_tree((3, 2, 2))
    told = "<p>There is much more to be said about this, and we say it under {}, if you care.</p>"
    pages = {p: page(p, "", "".join(told.format(link(c)) for c in children(tree, p))) for p in tree}
    return Sample(pages, tree)


SAMPLES = (
    dropdown_menu,
    section_menus,
    plain_breadcrumbs,
    list_breadcrumbs,
    declared_breadcrumbs,
    nested_paths,
    shop,
    blog,
    flat_blog,
    manual,
    plain_hubs,
    prose,
)
