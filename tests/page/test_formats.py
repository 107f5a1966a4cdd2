import gzip
import zipfile
import zlib
from io import BytesIO

import pytest

from t2s_project.page import limits
from t2s_project.page.document import PageError
from t2s_project.page.markdown import to_markdown
from t2s_project.page.media import DOCX
from t2s_project.page.parse import parse_page, read_file

URL = "http://example.org/x/list"
SITEMAP = b"""<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
<url><loc> http://example.org/a?x=1&amp;y=2 </loc></url><url><loc>/b.png</loc></url></urlset>"""


def parse(body, content_type):
    return parse_page(URL, body, {"content-type": content_type})


def pdf(content=b"BT /F 12 Tf 50 700 Td (Owls hunt at night.) Tj ET", pages=1):
    stream = zlib.compress(content, 1)
    page = b"""<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 3 0 R
        /Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>
        /Annots[<</Subtype/Link/Rect[0 0 9 9]/A<</S/URI/URI(http://example.org/cited)>>>>]>>"""
    kids = b" ".join(b"%d 0 R" % (5 + i) for i in range(pages))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Count %d/Kids[%s]>>" % (pages, kids),
        b"<</Length %d/Filter/FlateDecode>>stream\n%s\nendstream" % (len(stream), stream),
        b"<</Title(On owls)/CreationDate(D:20240309120000Z)>>",
        *[page] * pages,
    ]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % (i, item) for i, item in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R/Info 4 0 R>>\n%%EOF"


def docx(body):
    space = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    with zipfile.ZipFile(file := BytesIO(), "w") as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        archive.writestr(
            "word/document.xml", f"<w:document {space}><w:body>{body}</w:body></w:document>"
        )
    return file.getvalue()


def drawn(rows):
    """A PDF whose cells are drawn row by row."""
    cells = (
        (50 + 180 * x, 700 - 14 * y, c) for y, row in enumerate(rows) for x, c in enumerate(row)
    )
    return pdf(
        b"".join(b"BT /F 10 Tf %d %d Td (%s) Tj ET\n" % (x, y, c.encode()) for x, y, c in cells)
    )


def test_a_pdfs_columns_are_read_in_turn_and_its_tables_by_rows():
    prose = [
        [f"line {row}, of the {side} column" for side in ("left", "mid", "right")] for row in "abcd"
    ]
    text = parse(
        drawn([["A title that runs across the whole width of the page above"], *prose]), ""
    ).text
    assert " ".join(text.split()).endswith(" ".join(" ".join(c) for c in zip(*prose, strict=True)))
    table = [["barn owl of the lowlands", "hunts over rough grass"]] * 4
    assert "lowlands hunts" in parse(drawn(table), "").text


def test_a_pdfs_accents_are_on_their_letters():
    words = rb"[(Gene) 444 (\301) -111 (ve, M) -111 (\310) 444 (unchen, it\302s)] TJ"
    assert parse(pdf(b"BT /F 12 Tf 50 700 Td %s ET" % words), "").text == "Genève, München, it´s"


@pytest.mark.parametrize("content_type", [DOCX, "application/octet-stream", "application/msword"])
def test_a_word_file(content_type):
    heading = '<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>Owls</w:t></w:r></w:p>'
    body = docx(f"{heading}<w:p><w:r><w:t>They hunt.</w:t></w:r></w:p>")
    document = parse(body, content_type)
    assert (document.title, document.text, document.media_type) == (
        "Owls",
        "Owls\nThey hunt.",
        DOCX,
    )
    assert to_markdown(URL, body, {"content-type": content_type}) == "# Owls\n\nThey hunt.\n"


@pytest.mark.parametrize("name", ["llms.txt", "README.md"])
def test_markdown_has_its_links_and_code(name):
    body = b"---\ntitle: Owls\ndate: 2020-02-03\n---\n"
    body += b"- [Barn](a/barn.md): a\n- [Up][1]\n\n    x\n\n[1]: ../up"
    document = parse_page(f"http://example.org/d/{name}", body, {"content-type": "text/plain"})
    assert (document.title, document.date) == ("Owls", "2020-02-03")
    links = [(link.url.removeprefix("http://example.org"), link.anchor) for link in document.links]
    assert links == [("/d/a/barn.md", "Barn"), ("/up", "Up")]


def test_markdown_keeps_its_formulas_its_bare_addresses_and_what_follows_a_tags_name():
    text = r"Use <title> for \(a*b*c\) and $$\{x\}$$. See http://example.org/a"
    document = parse(text.encode(), "text/markdown")
    assert (document.text, document.links[0].url) == (text, "http://example.org/a")


def test_a_word_files_equations():
    x, two = "<m:r><m:t>x</m:t></m:r>", "<m:r><m:t>2</m:t></m:r>"
    power = f"<m:sSup><m:e>{x}</m:e><m:sup>{two}</m:sup></m:sSup>"
    body = docx(f'<w:p><m:oMathPara xmlns:m="m:"><m:oMath>{power}</m:oMath></m:oMathPara></w:p>')
    assert parse(body, DOCX).text == "$x^{2}$"


def test_a_pdf_after_a_scripts_warning():
    assert parse(b"<b>Notice</b>: line 3\n" + pdf(), "text/html").text == "Owls hunt at night."


def test_a_stray_ampersand_corrupts_no_address():
    items = ["/a?x=1&copy=2", "/b?x=1&amp;y=2", "<![CDATA[/c?x=1&y=2]]>"]
    feed = "".join(f"<item><title>Q&A&nbsp;1</title><link>{i}</link></item>" for i in items)
    links = parse(f"<rss><channel>{feed}</channel></rss>".encode(), "text/xml").links
    assert [link.url[18:] for link in links] == ["/a?x=1&copy=2", "/b?x=1&y=2", "/c?x=1&y=2"]
    assert links[0].anchor == "Q&A 1"


@pytest.mark.parametrize(
    "content_type", ["application/pdf", "application/octet-stream", "image/x-odd"]
)
def test_pdf(content_type):
    document = parse(pdf(), content_type)
    assert (document.title, document.text) == ("On owls", "Owls hunt at night.")
    assert (document.date, document.media_type) == ("2024-03-09", "application/pdf")
    assert [link.url for link in document.links] == ["http://example.org/cited"]


def test_a_long_pdf_is_cut():
    document = parse(pdf(pages=limits.MAX_PDF_PAGES + 1), "application/pdf")
    assert document.text.count("Owls") == limits.MAX_PDF_PAGES
    assert document.truncated == "only the first 300 pages"


def test_a_slow_pdf_is_given_up(monkeypatch):
    monkeypatch.setattr(limits, "PDF_WALL_SECONDS", 0.001)
    with pytest.raises(PageError, match="took more than"):
        parse(pdf(), "application/pdf")


def test_plain_text():
    document = parse(
        b"Owls\n\nSee <b>\nhttp://example.org/a_(b). Or (http://example.org/c)", "text/plain"
    )
    assert document.title == "Owls"
    assert document.text.startswith("Owls\nSee <b>\nhttp")
    assert document.links == (("http://example.org/a_(b)", "", 1), ("http://example.org/c", "", 1))


@pytest.mark.parametrize(
    ("body", "content_type"),
    [(SITEMAP, "text/xml"), (SITEMAP, "text/html"), (gzip.compress(SITEMAP), "application/gzip")],
    ids=["plain", "mislabelled", "gzip"],
)
def test_sitemap(body, content_type):
    document = parse(body, content_type)
    assert document.is_listing
    assert [link.url for link in document.links] == ["http://example.org/a?x=1&y=2"]


def test_sitemap_index():
    body = b"<sitemapindex><sitemap><loc>/1.xml.gz</loc></sitemap></sitemapindex>"
    assert parse(body, "text/xml").listings == ("http://example.org/1.xml.gz",)


@pytest.mark.parametrize(
    "feed",
    [
        """<rss><channel><title>News</title><link>/</link><item><title>Owls</title>
        <link>/x/owls</link><description>&lt;p>At night</description></item></channel></rss>""",
        """<rss><channel><title>News</title><item><title>Owls</title>
        <guid>http://example.org/x/owls</guid><description>At night</description></item>""",
        """<feed xmlns="http://www.w3.org/2005/Atom"><title>News</title><entry><title>Owls</title>
        <link rel="edit" href="/e"/><link href="owls"/>
        <summary>At night</summary></entry></feed>""",
        """<rdf:RDF xmlns:rdf="urn:r" xmlns="http://purl.org/rss/1.0/"><channel><title>News</title>
        </channel><item><title>Owls</title><link>owls</link><description>At night</description>
        </item></rdf:RDF>""",
    ],
    ids=["rss", "broken rss", "atom", "rss 1"],
)
def test_feeds(feed):
    document = parse(feed.encode(), "application/xml")
    [link] = document.links
    assert (document.title, link.url, link.anchor) == ("News", "http://example.org/x/owls", "Owls")
    assert document.blocks[link.block].text == "Owls At night"


def test_xhtml_served_as_xml():
    body = (
        b'<?xml version="1.0"?><html><head><script src="a"/></head><body><p>Owls</p></body></html>'
    )
    assert parse(body, "application/xml").text == "Owls"


@pytest.mark.parametrize(
    ("body", "content_type", "reason"),
    [
        (b"%PDF-1.4 nothing", "application/pdf", "damaged"),
        (b"GIF89a", "image/gif", "type image/gif is not read"),
        (b"\x89PNG" + bytes(200), "text/html", "not text/html"),
        (b"<svg/>", "text/xml", "neither a sitemap nor a feed"),
        (b"<", "text/xml", "malformed"),
        (b" ", "text/html", "the body is empty"),
        (pdf(b""), "application/pdf", "it may be a scan"),
        (b"a,b\n1,2", "application/octet-stream", "is not read"),
        (docx("<w:p"), DOCX, "damaged"),
        (
            b'<!DOCTYPE a [<!ENTITY e "x">]><urlset><url><loc>&e;</loc></url></urlset>',
            "text/xml",
            "entities",
        ),
        (gzip.compress(b" " * 11 * 2**20, 1), "text/xml", "after decompression"),
        (b"\x1f\x8bnonsense!!", "", "damaged gzip"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(body, content_type, reason):
    with pytest.raises(PageError, match=reason):
        parse(body, content_type)


@pytest.mark.parametrize(
    ("name", "content"),
    [("a b.html", "<p>Búho"), ("a.txt", "Búho"), ("saved", "<html><p>Búho"), ("notes", "Búho")],
)
def test_local_files(tmp_path, name, content):
    (tmp_path / name).write_text(content, "utf-8")
    document = read_file(tmp_path / name)
    assert (document.url, document.text) == ((tmp_path / name).as_uri(), "Búho")


def test_a_missing_file(tmp_path):
    with pytest.raises(PageError, match="No such file"):
        read_file(tmp_path / "absent.html")


def test_a_full_sitemap_is_read_whole_with_its_dates():
    entry = b"<url><loc><![CDATA[/%d?a&b]]></loc><lastmod>1970-01-02</lastmod></url>"
    document = parse(b"<urlset>" + b"".join(entry % n for n in range(50_001)), "text/x-odd")
    assert [link.url[19:] for link in document.links] == [f"{n}?a&b" for n in range(50_000)]
    assert set(document.lastmods.values()) == {86_400}
    assert document.truncated == "more than 50,000 entries"


@pytest.mark.parametrize(("pack", "content_type"), [(bytes, "text/plain"), (gzip.compress, "gzip")])
def test_a_sitemap_in_plain_text(pack, content_type):
    document = parse(pack(b"\xef\xbb\xbfhttp://a.org/1\r\n\r\nhttps://a.org/2"), content_type)
    assert document.is_listing
    assert [link.url for link in document.links] == ["http://a.org/1", "https://a.org/2"]


def test_a_text_that_starts_with_addresses_is_no_sitemap():
    assert parse(b"http://a.org/1\n" * 100 + b"On owls", "text/plain").text.endswith("On owls")


@pytest.mark.parametrize(
    ("filler", "times", "reason"),
    [(b" ", 51 * 2**20, "50 MB"), (b"<a/>", 500_000, "300,000 tags"), (b"&", 2**20, "too long")],
)
def test_a_sitemap_past_a_limit(filler, times, reason):
    with pytest.raises(PageError, match=reason):
        parse(gzip.compress(b"<urlset>" + filler * times, 1), "application/gzip")
