"""A title that a site's pages share gives way to each page's headline."""

from tests.support.web import BIRDS, prose

NAMES = ["Owls", "Tits", "Jays", "Larks", "Kites", "Wrens"]


def page(title, heading):
    links = "".join(f'<a href="/{name}">birds</a>' for name in [*NAMES, "own"])
    return f"<title>{title}</title><nav>{links}</nav><main>{heading}<p>{prose(BIRDS, heading)}"


def test_the_first_pages_get_their_headlines_too_and_a_refresh_finds_no_change(shell, serve):
    pages = {f"/{name}": page("Bird Club", f"<h1>{name}</h1>") for name in NAMES}
    pages["/Wrens"] = page("Bird Club", "<h1>Bird Club</h1><h2>Wrens</h2>")
    pages |= {"/": page("Bird Club", "<h1>Bird Club</h1>"), "/own": page("Rooks", "<h1>Hi</h1>")}
    shell.crawl("--seed", serve(pages).url("/"))
    titles = {f"/{name}": name for name in NAMES} | {"/": "Bird Club", "/own": "Rooks"}
    assert {path: each.title for path, each in shell.stored().items()} == titles
    assert "0 new, 0 changed" in shell.crawl("--refresh").out
    assert {path: each.title for path, each in shell.stored().items()} == titles
