"""Pages and text that must reach the feeds."""

from tests.support.web import BIRDS, Answer, bird_page, html, prose

TEXT = prose(BIRDS, "long", 700)


def test_yearly_tables_are_no_copies_and_no_trap(shell, serve):
    def counts(year):
        rows = "".join(
            f"<tr><td>{bird}<td>{year * n % 797 + 60}" for n, bird in enumerate(BIRDS[:5])
        )
        return html("Bird counts", f"{TEXT}<table>{rows}</table>")

    years = {f"/counts?year={year}": counts(year) for year in range(1990, 2020)}
    web = serve({"/": bird_page("", years)} | years)
    shell.crawl("--seed", web.url("/"), "--out", "feeds", "--target", "25")
    assert len(shell.feeds()) == len(web.paths) == 25


def test_a_copy_with_another_time_does_not_count_towards_the_target(shell, serve):
    def stamped(n):
        onward = f'<link rel="next" href="/{n + 1}">'
        return html("Birds", f"{TEXT}<p>Served at 10:02:0{n}", head=onward)

    web = serve({f"/{n}": stamped(n) for n in range(3)} | {"/3": bird_page(3)})
    shell.crawl("--seed", web.url("/0"), "--out", "feeds", "--target", "2")
    assert {row["url"] for row in shell.feeds()} == {web.url("/0"), web.url("/3")}


def test_long_cells_deep_lists_and_open_headings_come_whole_in_small_chunks(shell, serve):
    words = [f"ring{n}x" for n in range(50)]
    rows = "".join(f"<tr><td>{word}<td>owl" for word in words)
    items = "".join(f"{'  ' * n}- {word}\n" for n, word in enumerate(words))
    blocks = "".join(f"<div>{word} {prose(BIRDS, word, 30)}</div>" for word in words)
    pages = {
        "/table": html("Birds", f"<table><tr><td>Notes<td>{TEXT}{rows}</table><p>Last."),
        "/list.md": Answer(f"# Birds\n\n{TEXT[:900]}\n\n{items}\nLast."),
        "/heading": html("Birds", f"<h2>Rings</h1>{blocks}Last."),
    }
    web = serve({"/": bird_page("", pages)} | pages)
    shell.crawl("--seed", web.url("/"))
    for form in ("plain", "markdown"):
        shell.t2s("export", "--all", "--out", form, "--chunks", "300", "--text", form)
        chunks = shell.feeds(form)
        assert max(len(heading) for chunk in chunks for heading in chunk["headings"]) < 9
        for path in pages:
            text = " ".join(chunk["text"] for chunk in chunks if chunk["url"] == web.url(path))
            assert {*words, "Last."} <= set(text.split())
