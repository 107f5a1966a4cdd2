"""What real sites do: duplicates, traps, listings, directives and metadata."""

from tests.support.web import BIRDS, Answer, bird_page, html, prose


def test_copies_are_marked_and_left_out_of_the_feeds(shell, serve):
    text = prose(BIRDS, "long", 900)
    copies = {
        "/a": html("Birds", text),
        "/b": html("Birds", text),
        "/c": html("Birds", f"{text} Updated today."),
    }
    web = serve({"/": bird_page("", [*copies, "/a?utm_source=x", "/a#top"])} | copies)
    shell.crawl("--seed", web.url("/"), "--out", "feeds")
    assert len(web.paths) == 4
    marks = {web.url(path): shell.stored()[path].duplicate_of for path in copies}
    (original,) = [url for url, mark in marks.items() if mark is None]
    assert set(marks.values()) == {None, original}
    assert len(shell.feeds()) == 2


def test_calendars_and_growing_paths_cannot_eat_the_budget(shell, serve):
    def endless(hit):
        if "calendar" in hit.path:
            year = int(hit.path[-7:-3])
            return html(
                "Birds calendar", "No bird events.", [(f"/calendar?month={year + 1}-01", "birds")]
            )
        return bird_page(hit.path, ["more/birds/"])

    web = serve(
        {
            "/": bird_page("", ["/calendar?month=2027-01", "/deep/"]),
            "/robots.txt": Answer(status=404),
        }
    )
    web.fallback = endless
    assert "the frontier is empty" in shell.crawl("--seed", web.url("/")).out
    assert sum("calendar" in path for path in web.paths) <= 30
    assert len(web.paths) <= 40


def test_sitemaps_and_feeds_add_candidates(shell, serve):
    web, xml = serve(), {"Content-Type": "application/xml"}
    feed = '<link rel="alternate" type="application/rss+xml" href="/feed">'
    urlset = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>{web.url("/birds/a")}</loc></url></urlset>'
    web.pages = {
        "/robots.txt": f"Sitemap: {web.url('/map.xml')}",
        "/map.xml": Answer(urlset, headers=xml),
        "/feed": Answer(
            f"<rss><channel><item><title>Owls</title><link>{web.url('/b')}</link></item></channel></rss>",
            headers=xml,
        ),
        "/": bird_page("", head=feed),
        "/birds/a": bird_page("a"),
        "/b": bird_page("b"),
    }
    shell.crawl("--seed", web.url("/"))
    assert set(shell.stored()) == {"/", "/birds/a", "/b"}


def test_directives_plain_text_and_error_pages(shell, serve):
    web = serve(
        {
            "/": bird_page(
                "", ["/notes.txt", "/closed", "/missing"], '<meta name="robots" content="noindex">'
            ),
            "/notes.txt": Answer(prose(BIRDS, 1), headers={"Content-Type": "text/plain"}),
            "/closed": Answer(
                bird_page("closed", ["/never"]), headers={"X-Robots-Tag": "nofollow"}
            ),
            "/missing": html(
                "Page not found", "Sorry, the page on birds that you asked for does not exist."
            ),
        }
    )
    shell.crawl("--seed", web.url("/"))
    verdicts = {path: page.on_topic for path, page in shell.stored().items()}
    assert verdicts == {"/notes.txt": True, "/closed": True, "/missing": False}
    assert "/never" not in web.paths


def test_embedded_and_linked_metadata_count_toward_relevance(shell, serve):
    linked = '<link rel="alternate" type="text/turtle" href="/about.TTL?v=2">'
    embedded = '<script type="application/ld+json">{"@type": "urn:t2s:general:Bird"}</script>'
    page = lambda name, head: html(name, f"{name} was seen by the lake at dawn.", head=head)  # noqa: E731
    turtle = Answer("<urn:x:1> a <urn:t2s:general:Bird> .", headers={"Content-Type": "text/plain"})
    web = serve(
        {
            "/a": page("Ann", linked),
            "/b": page("Bob", embedded),
            "/c": page("Cy", ""),
            "/about.TTL?v=2": turtle,
        }
    )
    shell.crawl(*(word for path in "abc" for word in ("--seed", web.url(f"/{path}"))))
    relevance = {path: page.relevance for path, page in shell.stored().items()}
    assert min(relevance["/a"], relevance["/b"]) > relevance["/c"]
    assert "urn:x:1" in shell.t2s("metadata").out
