"""Listings, stubs and script shells, from the crawl to the feeds."""

from urllib.parse import urlsplit

from t2s_project.crawl.analysis import ScoredPage
from t2s_project.crawl.jobs import page_outcome
from t2s_project.crawl.outlinks import NO_LINKS
from tests.support.web import BIRDS, Answer, bird_page, html, prose
from tests.topic.pages import BIRD, Reader, page
from tests.web.conftest import client_of

SHELL = '<title>{}</title><meta name="description" content="{}"><div id="root"></div>'


def paths(records):
    return {urlsplit(record["url"]).path for record in records}


def test_listings_and_stubs_are_followed_and_stay_out_of_the_default_feeds(shell, serve):
    posts = {f"/post{n}": bird_page(n) for n in range(3)}
    teasers = "".join(
        f'<h2><a href="{p}">Birds {p}</a></h2><p>{prose(BIRDS, p, 20)}' for p in posts
    )
    web = serve(
        posts
        | {
            "/": bird_page("home", ["/rankings", "/tag/birds"]),
            "/rankings": html("Birds: owl and eagle rankings", "None yet"),
            "/tag/birds": html("Birds", teasers),
        }
    )
    run = shell.crawl("--seed", web.url("/"))
    assert "not in the default feeds: 1 listing and 1 stub" in run.out
    assert "4 in the feeds, and 2 left out" in shell.t2s("status").out
    with client_of(shell.folder / "t2s-data") as client:
        assert all("4 in the feeds" in client.get(at).text for at in ("/", "/crawls/birds"))
    assert "It is a listing" in shell.t2s("explain", web.url("/tag/birds")).out

    def exported(*options):
        shell.t2s("export", "--out", "feeds", *options)
        return shell.feeds()

    assert paths(exported()) == {"/", *posts}
    kinds = sorted(page["kind"] for page in exported("--all-kinds"))
    assert kinds == [*["article"] * 4, "listing", "stub"]
    shell.t2s("correct", web.url("/tag/birds"), "--on-topic")
    assert paths(exported()) == {"/", "/tag/birds", *posts}
    shell.t2s("correct", web.url("/tag/birds"), "--forget")
    assert paths(exported()) == {"/", *posts}


def test_a_shell_has_its_own_description_for_a_text_but_not_its_sites(shell, serve):
    own = {f"/own{n}": SHELL.format(f"Birds {n}", prose(BIRDS, n, 30)) for n in range(2)}
    bare = {f"/bare{n}": SHELL.format(f"Owls {n}", prose(BIRDS, "club", 30)) for n in range(3)}
    shells = {path: Answer(page, headers={"ETag": '"1"'}) for path, page in (own | bare).items()}
    web = serve({"/": bird_page("home", shells), **shells})
    run = shell.crawl("--seed", web.url("/"), "--out", "feeds")
    assert "Script shells: 5 of 6 pages" in run.out and "--render auto" in run.out
    assert paths(shell.feeds()) == {"/", *own}
    before = shell.stored()
    assert {before[path].kind for path in bare} == {"stub"}

    for answer in shells.values():
        answer.body += "<!-- another build -->"
    shell.crawl("--refresh")
    assert not any("If-None-Match" in hit.headers for hit in web.log)  # a 304 cannot be rendered
    assert all(shell.stored()[path].updated_at == before[path].updated_at for path in bare)


def test_a_classified_file_has_its_kind(shell):
    (shell.folder / "owls.html").write_text(html("Owls", "None yet"))
    assert shell.t2s("classify", "owls.html", "--json").rows[0]["kind"] == "stub"


def test_a_stub_that_names_the_topic_yields_nothing_for_its_folder():
    reader, relevances = Reader("birds"), []
    for body in ("Birds", BIRD):
        document = page(body, "Birds")
        terms = reader.analyzer.page_terms(document)
        scored = ScoredPage(b"", {}, document, terms, reader.scorer.assess(document, terms))
        assert scored.assessment.on_topic
        relevances.append(page_outcome(scored, True, NO_LINKS).relevance)
    assert relevances[0] == 0 and relevances[1] > 0.5
