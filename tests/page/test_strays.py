"""Lines in the main text that only lead somewhere, and their look-alikes that stay."""

import pytest

from t2s_project.page.markdown import to_markdown
from t2s_project.page.parse import parse_page

PROSE = "".join(
    f"<p>Owl {n} hunts voles at night, and it sleeps in a barn by day.</p>" for n in range(9)
)


def thrice(markup):
    return "".join(f"<p>Nest {n} had eggs.</p><p>{markup.format(n)}</p>" for n in range(3))


def cards(site=""):
    card = (
        "<div><a href={0}/{1}>Hawk {1}</a></div><p>Its Pellet is grey.</p><a href={0}/{1}>Open</a>"
    )
    return "".join(f"<div>{card.format(site, n)}</div>" for n in range(3))


def counts(markup):
    """How often the text and the Markdown have the word Pellet."""
    body = f"<main><h1>Owls</h1>{markup.replace('%', PROSE)}</main>".encode()
    response = "http://example.org/owls", body, {"content-type": "text/html"}
    return {parse_page(*response).text.count("Pellet"), to_markdown(*response).count("Pellet")}


@pytest.mark.parametrize(
    "markup",
    [
        "<p>Weiter: <a href=b rel=next>Pellet</a>, Hoch: <a href=c rel=up>Birds</a></p>%",
        "%" + thrice("<a href=/nest{}>Pellet</a>"),
        "%" + thrice("<a href=#top>Pellet</a>"),
        "%<h2>Pellet</h2><nav><a href=/a>Hawks</a></nav>",
        "%<p>Pellet:</p><aside>Hawks</aside><h2>Moths</h2><p>They eat them.</p>",
        "<p class=byline>By Ann Rook</p>%<p>Ann Rook is on Pellet as @rook.</p>",
        "%<p>Filed under <a href=/t rel='category tag'>Pellet</a></p>",
        "%<p class=post-tags>Thèmes: <a href=/t>Pellet</a></p>",
        "%<dl><dt>fly()<a href=/s><span class=viewcode-link>[Pellet]</span></a><dd>Flies.</dl>",
        "<div><a href=/>Pellet</a><a class='x-share'>Post</a><a class='x-share'>Mail</a></div>%",
        "%<p>More:</p><p>• <a href=/b>The Pellet that fooled us all</a></p>",
        "%%%" + cards(),
        "%%<p>Pellet:<p>• <a href=/a>An owl in the barn</a><p>• The Pellet that fooled us"
        "<p>• <a href=/b>A hawk on the roof</a>",
        "%<p>More:</p><p>• <a>The Pellet that fooled us all</a></p>",
        "<p>Ann Rook</p>%<p><a rel=author href=/ann>Ann Rook</a> is on Pellet as @rook.</p>",
        "%<p class=tag-label>Pellet</p><p><a href=/t rel=tag>Owls</a></p>",
        "%<h2 class=element-invisible>Pellet</h2>",
        "%<div data-nosnippet><b>Pellet</b></div>",
    ],
)
def test_a_stray_line_is_no_text(markup):
    assert counts(markup) == {0}


@pytest.mark.parametrize(
    ("markup", "count"),
    [
        ("<ul><li><a href=#p>Pellet</a></ul>%<h2 id=p>Pellet</h2><p>It is fur.</p>", 1),
        ("%<p>It coughs up a <a href=/t rel=tag>Pellet</a> each day.</p>", 1),
        ("%<p>• <a href=http://ibis.test/b>The Pellet that fooled us all</a></p>", 1),
        ("%" + "".join(f"<p>• <a href=/{n}>The Pellet of owl {n}</a>" for n in range(5)), 5),
        ("%<p>• <a href=/a>An owl in the barn</a><p>• A Pellet is grey.", 1),
        ("%%%" + cards("http://ibis.test"), 3),
        (f"%%%{cards()}%", 3),
        ("%" + cards(), 3),
        ("%<p>• <a name=b>The Pellet that fooled us all</a></p>", 1),
        ("<p><a href=#>Pellet</a></p>%", 1),
        ("%<ul><li>two cups of <a href=/t rel=tag>Pellet</a></ul>", 1),
        (f"%<p>{'What it coughs up is called a ' * 3}<a href=b rel=next>Pellet</a>.</p>", 1),
        ("%" + thrice("<a href=/term>Pellet</a>"), 3),
        ("%" + thrice("<a href=/paper{}.pdf>Pellet</a>"), 3),
        ("%<h2>Pellet</h2><aside>Hawks</aside><h3>Fur</h3><p>It has that.</p>", 1),
        ("%" + "<h2>Pellet</h2><aside>Hawks</aside>" * 3, 3),
        ("%<h2>Pellet</h2><img src=a.png>", 1),
        ("<p>Owl Clinic</p>%<p>Send a Pellet to the Owl Clinic at owls@example.org.</p>", 1),
        ("%<p data-nosnippet>Only paying readers may see this. A Pellet is fur and bones.</p>", 1),
        ("%<div id=toc_fur><div><h2>Fur</h2></div><p>A Pellet.</p></div>", 1),
    ],
)
def test_its_look_alike_is_text(markup, count):
    assert counts(markup) == {count}
