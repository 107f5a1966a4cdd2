"""Other formats and languages, from the request to the search."""

import pytest

from tests.page.test_formats import docx, pdf
from tests.support.web import Answer, bird_page, html, tax_page

OWLS = b"(Owls and eagles are birds. A bird has feathers, wings and a beak, and builds a nest.)"


def test_a_pdf_on_the_topic_is_stored_and_filed(shell, serve):
    paper = pdf(b"BT /F 9 Tf 20 700 Td 12 TL %s ET" % ((OWLS + b" ' ") * 5))
    web = serve({"/owls.pdf": Answer(paper, headers={"Content-Type": "application/pdf"})})
    shell.crawl("--seed", web.url("/owls.pdf"), "--scope", web.url("/"), "--out", "feeds")
    (record,) = shell.feeds()
    assert record["text"].startswith("Owls and eagles are birds.")
    assert record["cluster"].startswith("Science/Biology/Zoology/Birds")


@pytest.mark.parametrize(
    ("query", "language", "wanted", "other"),
    [
        ("птицы", "ru", "Каждая птица строит гнездо на дереве. ", "Налог платят каждый год. "),
        ("鸟类的迁徙", "zh", "许多鸟类每年秋天向南方迁徙。", "公司每年向政府缴纳所得税。"),
    ],
)
def test_a_query_in_another_script_matches_its_pages(shell, serve, query, language, wanted, other):
    web = serve(
        {
            "/other": html(other, other * 9, [("/wanted", "1")], lang=language),
            "/wanted": html(wanted, wanted * 9, lang=language),
        }
    )
    shell.crawl("--seed", web.url("/other"), query=query)
    hits = shell.t2s("search", query, "--json").rows
    assert [(hit["url"], hit["on_topic"]) for hit in hits] == [(web.url("/wanted"), True)]


def test_the_warc_of_a_crawl_can_be_classified(shell, serve):
    web = serve({"/bird": bird_page("bird", ["/tax"]), "/tax": tax_page("tax")})
    shell.crawl("--seed", web.url("/bird"), "--warc", "pages.warc.gz")
    filed = shell.t2s("classify", "pages.warc.gz", "--json").rows
    assert {page["url"]: "Birds" in page["cluster_path"] for page in filed} == {
        web.url("/bird"): True,
        web.url("/tax"): False,
    }


def test_a_file_is_known_by_its_first_bytes_and_an_unread_one_is_listed(shell, serve):
    def sent(body, content_type="application/octet-stream"):
        return Answer(body, headers={"Content-Type": content_type})

    files = {
        "/get?id=1": sent(pdf()),
        "/large": sent(pdf() + b" " * 11 * 2**20, "text/html"),
        "/plan.docx": sent(docx("<w:p><w:r><w:t>Owls</w:t></w:r></w:p>")),
        "/get?id=2": sent(bytes(60 * 2**20)),
        "/empty": Answer(""),
    }
    web = serve(files | {"/": bird_page("", files)})
    shell.crawl("--seed", web.url("/"))
    assert shell.stored().keys() == {"/", "/get?id=1", "/large", "/plan.docx"}
    assert shell.failed() == {
        web.url("/get?id=2"): "type application/octet-stream is not read",
        web.url("/empty"): "skipped: the body is empty",
    }
