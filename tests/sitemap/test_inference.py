from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.reference import refweb
from benchmarks.sitemap_sites import SAMPLES, flat_blog, items, link, manual, page
from t2s_project.sitemap import site as site_module
from t2s_project.sitemap.infer import infer_map
from t2s_project.sitemap.model import DEEPEST_LEVEL, METHODS
from tests.sitemap.mapping import HTML, ORIGIN, assert_tree, collect, parents, parents_in


@pytest.mark.parametrize("make", [make for make in SAMPLES if make is not flat_blog])
def test_ordinary_sites_get_their_true_tree(make):
    sample = make()
    assert parents(sample.pages) == sample.parents


def test_a_flat_blog_keeps_its_posts_under_the_listing():
    found = parents(flat_blog().pages)
    assert {found[f"/{post}/"] for post in ("copper-5", "garden-16", "winter-27")} == {"/blog/"}


def test_children_are_in_reading_order_whatever_the_order_of_arrival():
    sample = manual()
    nodes = infer_map(collect(dict(sorted(sample.pages.items()))), f"{ORIGIN}/")
    assert list(parents_in(nodes)) == list(sample.parents)


@pytest.mark.parametrize(
    "up",
    ['<link rel="up" href="/b">', '<a rel="Up" href="/b">B</a>', "<a accesskey=U href=/b>B</a>"],
)
def test_a_stated_up_link_beats_everything(up):
    pages = {"/": page("/", items(["/a", "/b"])), "/a": page("/a", items(["/a/c"]))}
    pages |= {"/b": page("/b"), "/a/c": page("/a/c", up)}
    assert parents(pages)["/a/c"] == "/b"


def test_up_links_in_a_circle_still_give_a_tree():
    pages = {"/": page("/", link("/a"))}
    pages |= {a: page(a, f'<a rel=up href="{b}">x</a>') for a, b in (("/a", "/b"), ("/b", "/a"))}
    nodes = infer_map(collect(pages), f"{ORIGIN}/")
    assert_tree(nodes)
    assert [node.depth for node in nodes] == [0, 1, 2]


@pytest.mark.parametrize(
    "contents",
    [
        "<ul><li>{a}<ul><li>{b}</ul></ul>",
        "<ul><li>{a}</li><ul><li>{b}</li></ul></ul>",
        "<dl><dt>{a}</dt><dd><dl><dt>{b}</dt></dl></dd></dl>",
        "<ul><li>{a}<ul><li><a href='#'>More</a><ul><li>{b}</ul></ul></ul>",
        "<h2>{a}</h2><ul><li>{b}</ul>",
    ],
)
def test_forms_of_nested_list(contents):
    pages = {"/": page("/", "", contents.format(a=link("/a"), b=link("/b")))}
    assert parents(pages | {p: page(p) for p in ("/a", "/b")}) == {"/": None, "/a": "/", "/b": "/a"}


def test_section_numbers():
    titles = {"/x": "Chapter 2. Birds", "/y": "2.1 Owls", "/z": "2.1.3 Barn owls"}
    pages = {path: f"<title>{title}</title>" for path, title in titles.items()}
    found = parents({"/": page("/", items(titles))} | pages)
    assert found == {"/": None, "/x": "/", "/y": "/x", "/z": "/y"}


def test_pages_joined_only_by_next_are_siblings():
    pages = {f"/{n}": page(f"/{n}", f'<a href="/{n + 1}">Next »</a>') for n in range(9)}
    assert set(parents({"/": page("/", link("/0"))} | pages).values()) == {None, "/"}


def test_depth_is_limited():
    pages = {f"/{n}": page(f"/{n}", link(f"/{n + 1}")) for n in range(50)}
    nodes = infer_map(collect({"/": page("/", link("/0"))} | pages), f"{ORIGIN}/")
    assert_tree(nodes)
    assert (len(nodes), max(node.depth for node in nodes)) == (51, DEEPEST_LEVEL)


def test_spellings_of_one_page_appear_once():
    pages = {
        "/": page("/", items(["/old", "/print"])),
        "/index.html": page("/", "<p>Rendered later</p>"),
        "/a": page("/a", items(["/b?ref=1"])),
        "/print": page("/a", items(["/b?ref=1"])),
        "/old": '<meta http-equiv="refresh" content="0; url=/a">',
        "/b": page("/b"),
        "/b?ref=1": page("/b", head='<link rel="canonical" href="/b">'),
        "/c": page("/c", head='<link rel="canonical" href="/">'),
    }
    assert parents(pages) == {"/": None, "/a": "/", "/b": "/a", "/c": "/"}


def test_a_missing_home_page_is_stood_in_for():
    nodes = infer_map(collect({p: page(p) for p in ("/docs/a", "/docs/b")}))
    assert parents_in(nodes) == {"/docs/": None, "/docs/a": "/docs/", "/docs/b": "/docs/"}
    assert [node.indexable for node in nodes] == [False, True, True]


def test_the_children_of_an_absent_page_take_its_place():
    contents = f"<ul><li>{link('/part')}<ul><li>{link('/chapter')}</ul></ul>"
    pages = {
        "/": page("/", contents),
        "/part": page("/part"),
        "/index": page("/index", items("ab")),
    }
    pages |= {p: page(p, '<a rel=up href="/chapter">Up</a>') for p in ("/a", "/b")}
    assert parents(pages) == {"/": None, "/part": "/", "/a": "/part", "/b": "/part", "/index": "/"}


def test_a_page_that_all_link_to_is_no_root_if_they_also_link_home():
    pages = {p: page(p, f"{link('/index.html')} {link('/terms')}") for p in ("/a", "/b", "/terms")}
    assert infer_map(collect(pages))[0].url == f"{ORIGIN}/"


def test_past_the_memory_limit_every_page_is_still_mapped(monkeypatch):
    monkeypatch.setattr(site_module, "MAX_ENTRIES", 10)
    monkeypatch.setattr(site_module, "MAX_URLS", 10)
    sample = manual()
    assert parents(sample.pages).keys() == sample.parents.keys()


PATHS = ["/", "/a", "/a/", "/a/b", "/c", "/c?page=2", "/d"]
PIECES = st.sampled_from(
    [
        *"<ul> </ul> <li> <dl> <dt> <dd> <h2> </h2> <p> <table><tr><td> » text".split(),
        '<nav aria-label="Breadcrumb">',
        '<script type=application/ld+json>{"@type":"BreadcrumbList",'
        '"itemListElement":[1,{"item":"/a"},{"item":{"@id":"/c"}}]}</script>',
        *(link(path) for path in PATHS),
        *(f'<link rel={r} href="{p}">' for p in PATHS for r in ("up", "next", "prev", "canonical")),
        *(f'<meta http-equiv=refresh content="0;url={p}">' for p in PATHS[:3]),
    ]
)


@given(
    st.dictionaries(st.sampled_from(PATHS), st.lists(PIECES, min_size=1, max_size=25).map("".join)),
    st.sampled_from(METHODS),
    st.sampled_from([None, f"{ORIGIN}/", f"{ORIGIN}/a"]),
)
def test_any_markup_gives_a_tree(pages, method, root):
    nodes = infer_map(collect(pages | {"/kept": page("/kept")}, method), root)
    assert_tree(nodes)
    assert "/kept" in parents_in(nodes)


def test_a_real_manual(shared):
    folder = Path("/usr/share/doc/octave/octave.html")
    if not folder.is_dir():
        pytest.skip("octave-doc is not installed")
    served, site = refweb().Site(folder), collect({})
    for file in sorted(folder.glob("*.html")):
        site.add(f"{ORIGIN}/{file.name}", served.route(f"/{file.name}", 0)[2], HTML)
    found, truth = parents_in(infer_map(site)), served.parents()
    assert sum(found.get(path) == parent for path, parent in truth.items()) > 0.95 * len(truth)


def test_a_page_of_contents_does_not_adopt_the_sections():
    sections = {f"/s{s}": [f"/p{s}{n}" for n in range(4)] for s in range(4)}
    whole = "".join(f"<li>{link(s)}{items(below)}</li>" for s, below in sections.items())
    pages = {p: page(p) for s, below in sections.items() for p in (s, *below)}
    pages |= {"/": page("/", items([*sections, "/map"])), "/map": page("/map", f"<ol>{whole}</ol>")}
    found = parents(pages)
    assert (found["/s1"], found["/p12"]) == ("/", "/s1")
