import html

import lxml.html
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from t2s_project.page.markdown import to_markdown


def markdown(markup, content_type="text/html"):
    return to_markdown("http://example.org/", markup.encode(), {"content-type": content_type})


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<nav>Menu</nav><h2>Owls<a href=#o>¶</a></h2>Loose<p>Text", "## Owls\n\nLoose\n\nText"),
        (
            "<p><b>Big <b>owl </b></b>in <a href='/a_(b)'>it</a>",
            "**Big owl** in [it](http://example.org/a_%28b%29)",
        ),
        ("<a href='javascript:x()'>click</a>", "click"),
        ("<ol start=9><li>a<ul><li>b</ul><li><p>c<p>d</ol>", "9. a\n   - b\n10. c\n\n    d"),
        ("<ul><li>a</li><ul><li>b</ul></ul>", "- a\n  - b"),
        ("<blockquote><p>a<p>b</blockquote>", "> a\n>\n> b"),
        (
            "<pre><code class=language-py>if a:\n  b = '```' &lt; 1</code></pre>",
            "````py\nif a:\n  b = '```' < 1\n````",
        ),
        ("<p>Use <code>a*`b`</code>", "Use `` a*`b` ``"),
        (
            "<table><tr><th colspan=2>H<tr><td rowspan=2>a<td>b|c<tr><td>d</table>",
            "| H |  |\n| --- | --- |\n| a | b\\|c |\n|  | d |",
        ),
        (
            "<table><tr><td><h1>Layout</h1><td><p>only<tr><td>a<td>b</table>",
            "# Layout\n\nonly\n\na | b",
        ),
        ("<span><p>a</p><p>b</p></span>", "a\n\nb"),
    ],
)
def test_structure(markup, expected):
    assert markdown(markup) == expected + "\n"


def test_text_files():
    assert markdown("# a\nb\n\n<i>c", "text/plain") == "\\# a  \nb\n\n\\<i>c\n"
    assert markdown("# a\n`<b>`<script>", "text/markdown") == "# a\n\n`<b>`\\<script>\n"


def test_a_formula_cannot_carry_markup():
    markup = html.escape("$$<img src=x onerror=y> [a](http://evil.example)$$")
    rendered = pytest.importorskip("markdown_it").MarkdownIt().render(markdown(f"<p>{markup}"))
    assert len(lxml.html.fromstring(rendered)) == 0


@given(st.text("ab1 .)*_`[]()<>&;#!-+=|~\\", min_size=1, max_size=15).filter(str.strip))
def test_text_stays_text_when_rendered(text):
    assume("$" not in markdown(f"<p>{html.escape(text)}"))  # a formula
    renderer = pytest.importorskip("markdown_it").MarkdownIt()
    rendered = lxml.html.fromstring(renderer.render(markdown(f"<p>{html.escape(text)}")))
    assert (rendered.tag, len(rendered), rendered.text) == ("p", 0, " ".join(text.split()))
