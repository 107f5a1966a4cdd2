"""The text and the Markdown keep what a page says."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from t2s_project.page.markdown import to_markdown
from tests.page.test_html import LONG, PROSE, URL, parse, places


def markdown(markup):
    return to_markdown(URL, markup.encode(), {"content-type": "text/html"}).removesuffix("\n")


KATEX = """<span class=katex><span class=katex-mathml><math><semantics><mi>a</mi><annotation
encoding=application/x-tex>a_1 < b</annotation></semantics></math></span><span
class=katex-html>a1b"""
WIKI = r"""<span class=mwe-math-element><span class=mwe-math-mathml-inline style="display: none">
<math alttext="{\displaystyle x^2}"></math></span><img
class=mwe-math-fallback-image-inline alt=x>"""
CODE = "if a:\n    b\n\nc"


@pytest.mark.parametrize(
    ("markup", "text", "in_markdown"),
    [
        ("3 × 10<sup>−5</sup> m<sup>2</sup> of CO<sub>2</sub>", "3 × 10⁻⁵ m² of CO₂", None),
        (
            "2<sup>k+1</sup>, v<sub>max</sub>, 4<sup>th</sup>",
            "2^(k+1), v_(max), 4th",
            r"2^(k+1), v\_(max), 4th",
        ),
        ("In 1984<sup><a href=#n3>3</a></sup>.", "In 1984[3].", r"In 1984\[3\]."),
        ("In 1984<a href=#n3><sup>3</sup></a>.", "In 1984[3].", ""),
        ("In 1984<a class=footnote-ref href=#x>3</a>.", "In 1984[3].", r"In 1984\[3\]."),
        (
            "10<sup>5 </sup>cells, 2<span style='vertical-align:super'>a</span>",
            "10⁵ cells, 2^a",
            None,
        ),
        ("<span style='display:none'>007</span>7 <code>2<sup>31</sup></code>", "7 2³¹", "7 `2³¹`"),
        ("<kbd>a</kbd><code>`&lt;b></code>", "a`<b>", "`a` `` `<b> ``"),
        ("<b>注意：</b>请勿", "注意：请勿", "**注意**：请勿"),
        (
            "<ul>Take<li>flour</li>and water</ul>",
            "Take\nflour\nand water",
            "Take\n\n- flour\n\n  and water",
        ),
        ('<div class=math><p><img alt="a^2"></p></div>', "$a^2$", None),
        ("<s>£20</s>£15", "~~£20~~ £15", None),
        ('Was <span style="text-decoration: line-through">8</span>9', "Was ~~8~~ 9", None),
        ("one<br>two<br><br>- three", "one\ntwo\n- three", "one  \ntwo  \n\\- three"),
        ('<p style="white-space: pre-line">one\ntwo</p>', "one\ntwo", "one  \ntwo"),
        (KATEX, "$a_1 < b$", None),
        (WIKI, "$x^2$", None),
        (
            "<math display=block><mfrac><mi>a</mi><msqrt><mn>2</mn></msqrt></mfrac></math>",
            r"$$\frac{a}{\sqrt{2}}$$",
            None,
        ),
        (r"<span class=MathJax_Preview>x</span><script type=math/tex>\pi</script>", r"$\pi$", None),
        (r'<img class=latex alt="e^{x}" src=a.png>', "$e^{x}$", None),
        (
            r"So \[a_1 * b_2\] and $c_1$",
            r"So \[a_1 * b_2\] and $c_1$",
            "So $$a_1 * b_2$$ and $c_1$",
        ),
        ("<b>Big</b><strong>ger</strong> <i>a</i><em>b</em>", "Bigger ab", "**Bigger** *ab*"),
        (
            "<table><tr><th>a<th>b<th>c<tr><td rowspan=2><p>1</p><td><td>3<tr><td>x<br>y<td>",
            "a | b | c\n1 |  | 3\n| x y |",
            "| a | b | c |\n| --- | --- | --- |\n| 1 |  | 3 |\n|  | x y |  |",
        ),
        ("<table><tr><td></td><td>Only layout</td><td></td></table>", "Only layout", None),
        (
            '<figure><img src=o.png alt="An [owl]"><figcaption>At dusk</figcaption></figure>',
            "At dusk",
            f"![An \\[owl\\]]({URL}o.png)\n\nAt dusk",
        ),
        (
            "See!<a href='b#Part 2'>b</a>, <a href=#top>up</a>",
            "See!b, up",
            f"See\\![b]({URL}b#Part%202), [up]({URL}#top)",
        ),
    ],
)
def test_what_a_page_says(markup, text, in_markdown):
    assert parse(markup).text == text
    assert in_markdown == "" or markdown(markup) == (in_markdown or text)


@pytest.mark.parametrize(
    "markup",
    [
        f"<pre>\n{CODE}\n</pre>",
        "<pre><span>if</span> a:<br>&nbsp;&nbsp;&nbsp;&nbsp;b<br><br>c</pre>",
        "<pre><div>if a:</div><div>    b</div><div><br></div><div>c</div><button>Copy",
        f'<div style="white-space:pre">{CODE}</div>',
        f"<div><code>{CODE}</code></div>",
        "<pre><i>if a:<br></i><i>    b<br></i><i><i>\n</i><br></i><i>c<br></i></pre>",
        f"<pre><span style='user-select:none'>1</span>{CODE}</pre>",
        "<table><tr><td class=gutter><div>1</div><div>2</div><td class=code>"
        + "".join(f"<div>{line or '<br>'}</div>" for line in CODE.split("\n")),
        f"<table><tr><td><pre>1\n2\n3\n4</pre><td><pre>{CODE}</pre></table>",
        f"<div class=gutter>7<br>8</div><pre>{CODE}</pre>",
        "<pre>"
        + "".join(
            f"<span class=linenos>{n} </span>{x}\n" for n, x in enumerate(CODE.split("\n"), 1)
        ),
        "<table>"
        + "".join(
            f"<tr>\n  <td class=blob-num>{n}<td class=blob-code>{x}</tr>"
            for n, x in enumerate(CODE.split("\n"), 1)
        ),
    ],
)
def test_code_keeps_its_lines_and_loses_their_numbers(markup):
    assert (parse(markup).text, markdown(markup)) == (CODE, f"```\n{CODE}\n```")


@pytest.mark.parametrize(
    "part",
    [
        "<h3><button aria-expanded=false>KEPT</button></h3>",
        "<button class=faq-question>KEPT</button>",
        "<button aria-controls=a>Why?</button><div id=a hidden>KEPT</div>",
        '<div class=tab-pane style="display: none">KEPT</div>',
        "<div class=tab-pane id=nav-home>KEPT</div>",
        "<button aria-controls=b>KEPT</button><div id=b>An answer</div>",
        f"<p class=gdpr>KEPT, a related rule. {PROSE}</p>",
        "<section hidden=until-found>KEPT</section>",
        "<div class=accordion__dropdown>KEPT</div>",
        "<div><template shadowrootmode=open><p>KEPT</p></template></div>",
        f"<p class=social-behaviour>KEPT. {PROSE}</p>",
        f"<div class=menu-of-prey><p>KEPT. {PROSE}</p></div>",
        f"<section class=popular-beliefs><h2>KEPT</h2><p>{PROSE}</p></section>",
    ],
)
def test_what_is_content(part):
    markup = f"<main><article><h1>Owls</h1>{LONG}{part}</article></main>"
    assert "KEPT" in parse(markup).text and "KEPT" in markdown(markup)


@pytest.mark.parametrize(
    "part",
    [
        f"<div role=dialog>DROPPED{LONG}</div>",
        f"<div class=cookie-banner>DROPPED{LONG}</div>",
        f"<div aria-modal=true>DROPPED{LONG}</div>",
        f"<div hidden>DROPPED{LONG}</div>",
        f"<div class=newsletter><p>DROPPED: subscribe, and get this. {PROSE}</p></div>",
        "<button>DROPPED</button>",
    ],
)
def test_what_is_not_even_on_a_short_page(part):
    markup = f"{part}<h1>Owls</h1><p>{PROSE * 3}</p>"
    assert parse(markup).text == f"Owls\n{PROSE * 3}" and "DROPPED" not in markdown(markup)


def test_comments_are_content_in_a_thread_only():
    markup = f"<h1>Owls</h1>{LONG}<div id=comments><p>A reply. {PROSE}</p></div>"
    assert "A reply" not in parse(markup).text
    assert "A reply" in parse(f"<title>Bird forum</title>{markup}").text


def test_streamed_parts_are_put_in_their_places():
    late = '<div hidden id="S:0"><p>one</p><template id="P:1"></template></div>'
    late += '<div hidden id="S:1">two</div>'
    markup = f'<main><template id="B:0"></template><p>Loading…</p><p>three</p></main>{late}'
    assert parse(markup).text == "one\ntwo\nthree"


def test_a_text_for_wide_and_for_narrow_screens_comes_once():
    assert parse(f"<p class=desktop>{PROSE}</p><p class=mobile-only>{PROSE}</p>").text == PROSE


def test_an_unclosed_button_hides_no_article():
    assert PROSE in parse(f"<header><button class=menu><main><h1>Owls</h1>{LONG}</main>").text


@given(
    st.lists(
        st.sampled_from(["<font>", "<div>", "<b>", "<ul><li>", "<span>"]), min_size=1, max_size=3
    )
)
def test_hundreds_of_unclosed_tags_are_read(tags):
    lines = "".join(
        f"{tags[n % len(tags)]}ring{n} <a href=r{n}>x &amp; y</a><br>" for n in range(800)
    )
    document = parse(f"<script>a<b</script>{lines}")
    assert all(f"ring{n} x & y" in document.text for n in (0, 255, 799))
    assert len(document.links) == 800 and "ring799" in markdown(lines)


OWN, OTHER = "<time datetime=2019-03-14>then</time>", "<time datetime=2024-01-01>now</time>"


@pytest.mark.parametrize(
    "markup",
    [
        f"<div class=recent-posts>{OTHER}</div><h1>Owls</h1>{OWN}",
        f"<header>{OTHER}</header><div id=secondary>{OTHER}</div><h1>Owls</h1><a href=/o>{OWN}</a>",
        f"<h1>Club</h1><article class=category-reviews><h2><a href=x>Owls</a></h2>{OWN}",
        f"<h1>Owls</h1><time class='published updated' datetime=2019-03-14></time>{OTHER}",
        '<script type=application/ld+json>//<![CDATA[\n{"a": "\n", "datePublished": "2019-03-14"}'
        "//]]></script>",
        f"<article><h2><a href=x>Other</a></h2>{OTHER}</article><article><h1>Owls</h1>{OWN}",
        f"<h1>Owls</h1><p>Published on 14th March 2019</p><ol class=commentlist><li>{OTHER}</ol>",
        "<html lang=de><meta name=date content=14.03.2019>",
        '<meta property=article:published_time content="Thu, 03/14/2019 - 09:00">',
        '<script type=application/ld+json>{"comment": [{"datePublished": "2024-01-01"}], '
        '"datePublished": "2019-03-14"}</script>',
    ],
)
def test_a_date_is_the_pages_own(markup):
    assert parse(markup).date == "2019-03-14"


def test_a_page_does_not_borrow_a_date():
    assert parse(f"<aside>{OTHER}</aside><h1>Owls</h1><p>On 3 May 2020 one was seen.").date is None


def test_links_that_only_scripts_follow():
    document = parse("""<script>location.replace('/moved'); location.href = '/part/' + id
        var location = "Paris"; // location.href = "/old"</script>
        <select onchange="location = this.value"><option value="?p=3">Three</select>
        <div onClick="window.location = 'row.html'">Barn owl</div>
        <a href="javascript:window.open('/map')">Map</a>
        <button onclick="location.href='/logout'">Out</button>
        <select><option value=/tawny>Tawny<option value=red>Red<option value=1.5>More</select>""")
    assert {path: anchor for path, (anchor, _) in places(document).items()} == {
        "/moved": "",
        "/docs/row.html": "Barn owl",
        "/map": "Map",
        "/docs/?p=3": "Three",
        "/tawny": "Tawny",
    }
