"""No text is cut without `truncated`, and none is multiplied."""

import re
import time
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from t2s_project.page.markdown import markdown_pieces
from t2s_project.page.media import DOCX
from t2s_project.page.parse import html_page, parse_page
from t2s_project.page.passages import passages
from t2s_project.page.units import text_pieces
from tests.page.test_formats import docx, pdf

URL = "http://example.org/owls"
HTML, MARKDOWN = "text/html", "text/markdown"
WORD = re.compile(r"\bw\d+x\b")
LONG = "@ " * 400  # each sign becomes a word of its own
ROWS = "<tr><td>@<td>@" * 5


def numbered(template):
    serial = count()
    return re.sub("@", lambda _: f"w{next(serial)}x", template)


def pieces_of(source, media_type):
    """The document, and its pieces as plain text and as Markdown."""
    response = URL, source.encode(), {"content-type": media_type}
    document = parse_page(*response)
    return document, [*text_pieces(document.text, html_page(*response))], markdown_pieces(*response)


def words_in(parts):
    return set(WORD.findall(" ".join(part.text for part in parts)))


def read(source, media_type):
    """The same, with passages."""
    document, *forms = pieces_of(source, media_type)
    return document, *(list(passages(pieces, 200, "\n")) for pieces in forms)


def assert_whole(template, media_type):
    source = numbered(template)
    document, *forms = pieces_of(source, media_type)
    assert words_in([document]) == set(WORD.findall(source))
    for pieces in forms:
        found = list(passages(pieces, 200, "\n"))
        headings = [piece for piece in pieces if piece.level and len(piece.text) <= 300]
        assert words_in([*found, *headings]) == words_in([document])  # a heading is no passage
        for passage in found:
            assert max(map(len, [*passage.headings, passage.anchor])) <= 300


def several(part, most=6):
    return st.lists(part, min_size=1, max_size=most).map("".join)


def around(forms, inner):
    return st.tuples(st.sampled_from(forms), inner).map(lambda pair: pair[0].format(pair[1]))


TEXTS = st.sampled_from([1, 3, 20, 400]).map(lambda words: "@ " * words)
INLINE = ["{}", "<b>{}</b>", "<a href=/a>{}</a>", "<code>{}</code>", "<sup>{}</sup> ", "{}<br>@ "]
BLOCKS = [
    *(f"<{tag}>{{}}</{tag}>" for tag in "p blockquote pre h2 span".split()),
    "<p>@</p><div>{}</div>",  # or else it may be the article, and its neighbours are set aside
    "<h2>{}</h1>@ ",
    "<h3>{}",
    "<ul><li>@<li>{}<li>@</ul>",
    "<ol>{}<li>@</li>@ <b>@</b></ol>",
    "<dl><dt>@<dd>{}<dt>@<dd>@</dl>",
    f"<table><tr><td>@<td>{{}}{ROWS}</table>",
    f"<table><caption>@</caption><tr><td rowspan=2 colspan=40>{{}}</td>@ <td>@{ROWS}</table>",
]


@st.composite
def markups(draw, depth=4):
    if not depth or draw(st.booleans()):
        return draw(around(INLINE, TEXTS))
    return draw(around(BLOCKS, several(markups(depth - 1), 3)))


@settings(max_examples=150)
@given(several(markups(), 3))
def test_an_article_loses_no_word(markup):
    assert_whole(f"<main><h1>@</h1><p>@</p>{markup}</main>", HTML)


NESTED = st.builds(
    lambda step, mark, depth: "".join(f"{step * n}{mark}@\n" for n in range(depth)),
    *(st.sampled_from(each) for each in (["  ", "   ", ">"], ["- ", "1. ", "> "], [3, 11, 70])),
)
LINES = [
    "{}",
    "# {}",
    "- {}",
    "> {}",
    "    {}",
    "```\n{}",
    "[^1]: @\n\n{}",
    "---\n{}\n---",
    "[[[{}",
]
LINES += ["|@|@|\n|-|-|\n|{}|@|@|\n|@|", "<!-- {}", "<SCRIPT> {}", "@ <canvas> {}", "<nav>{}</nav>"]


@settings(max_examples=100)
@given(several(st.one_of(NESTED, around(LINES, TEXTS)).map("{}\n\n".format)))
def test_a_markdown_file_loses_no_word(source):
    assert_whole(source, MARKDOWN)


@given(several(st.sampled_from(["@ ", LONG, "\n", "\n\n", "\r\n", "\f", "    ", "```", "| "]), 30))
def test_a_text_file_loses_no_word(source):
    assert_whole(f"@ {source}", "text/plain")


@pytest.mark.parametrize(
    "markup",
    [
        f"<table><tr><td>@<td>{LONG}{ROWS}</table><p>@",
        f"<div><table><tr><td>@<td>{LONG}<tr><td>@<td>@</table></div><div>@</div>",
        f"<table><tr><td>@<td><div><h3>@</h3>{LONG}</div>{ROWS}</table><p>@",
        f"<ul><li><div>{LONG}</div><li>@<li>@</ul><p>@",
        f"<div>{LONG}</div><div><table>{ROWS}</table><ul>{'<li>@' * 12}</ul></div>",
        f"<div class=row><div>{LONG}</div></div>" + "<div class=row><div>@</div></div>" * 20,
        "<div style='white-space: pre-line'>" + "@\n" * 10_100,
        "<table><tr><td class=code-line>@<td>@</table>",
        "<p>@ <svg><path d=1><p>@",
        "<p>@ <math><mi>@</mi> <p>@",
        "<ul><li>@" * 400,
        f"<h2 id={'a' * 5000}>{LONG}</h2><p>@",
    ],
    ids=lambda markup: markup[:30],
)
def test_one_long_deep_or_open_part_hides_no_other(markup):
    assert_whole(f"<h1>@</h1>{markup}", HTML)


@pytest.mark.parametrize(
    "markup",
    [
        "<h2>Food</h1>Mice",
        "<H2 id=a><span>Food</span></H3 ><div>Mice</div>",
        f"<h2>Food<div>Mice {LONG}</div>",
        f"<h2>Food<br>Mice {LONG}",
        "<h2>Food<h2>Drink</h2>",
    ],
    ids=lambda markup: markup[:30],
)
def test_a_heading_ends_with_its_line(markup):
    _, plain, markdown = pieces_of(markup, HTML)
    assert plain[0].title == markdown[0].title == "Food"
    assert markdown[0].text == "## Food"


def test_a_word_file_keeps_its_fields_and_says_what_it_lacks():
    runs = (
        f"<w:{tag}><w:r><w:t>{tag}</w:t><w:cr/></w:r></w:{tag}>" for tag in ("fldSimple", "dir")
    )
    body = f"<w:p>{''.join(runs)}</w:p>"
    whole, cut = (
        parse_page(URL, docx(body + more), {"content-type": DOCX}) for more in ("", "<w:altChunk/>")
    )
    assert (whole.text, whole.truncated) == ("fldSimple\ndir", "")
    assert "embeds" in cut.truncated


def test_a_markdown_file_that_is_cut_says_so():
    source = "Owls\n\n" + f"<!-- {'x' * 1000} -->\n" * 2000 + "\nLast"
    assert "Markdown" in parse_page(URL, source.encode(), {"content-type": MARKDOWN}).truncated


def test_a_pdfs_page_keeps_all_its_links():
    links = b"".join(
        b"<</Subtype/Link/Rect[0 0 9 9]/A<</S/URI/URI(http://example.org/%d)>>>>" % n
        for n in range(150)
    )
    assert len(parse_page(URL, pdf().replace(b"/Annots[", b"/Annots[" + links), {}).links) == 151


@pytest.mark.parametrize(
    ("source", "media_type"),
    [
        ("<p>" + "`" * 300_000, HTML),
        ("<div>Owls" + "<div><img alt=a src=b></div>" * 20_000, HTML),
        (f"<base href=/{'a' * 1900}/>" + "<p><a href=b>c</a> d" * 20_000, HTML),
        (f"[a]: /{'b' * 1900} '{'c' * 50_000}'\n\n" + "[a] " * 20_000, MARKDOWN),
        (("|a" * 250 + "\n" + "|-" * 250 + "\n" + "a\n" * 250 + "\n") * 20, MARKDOWN),
    ],
    ids=["ticks", "pictures", "base", "references", "cells"],
)
def test_neither_time_nor_output_outgrows_the_input(source, media_type):
    started = time.process_time()
    _, *forms = read(source, media_type)
    assert all(sum(len(passage.text) for passage in form) < 6_000_000 for form in forms)
    assert time.process_time() - started < 20
