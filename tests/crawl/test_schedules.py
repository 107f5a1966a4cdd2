"""--refresh and --every."""

from tests.crawl.test_main_job import searxng
from tests.support.processes import until
from tests.support.web import Answer, bird_page, tax_page


def versioned(body, tag):
    headers = {"ETag": f'"{tag}"'}
    return lambda hit: (
        Answer(status=304)
        if hit.headers.get("If-None-Match") == headers["ETag"]
        else Answer(body, headers=headers)
    )


def test_a_refresh_records_new_changed_and_gone_pages(shell, serve):
    web = serve({"/": versioned(bird_page("", ["/tax", "/same", "/edited", "/gone"]), 1)})
    web.pages |= {path: versioned(bird_page(path), 1) for path in ("/same", "/edited", "/gone")}
    web.pages |= {"/tax": tax_page("tax"), "/search": searxng(web.url("/"))}
    command = ["--engine", f"searxng={web.url()}", "--refresh", "--max-pages", 7]
    shell.crawl(*command)
    web.pages |= {
        "/edited": versioned(bird_page("new text", ["/linked"]), 2),
        "/gone": Answer(status=410),
    }
    web.pages |= {
        "/linked": bird_page("l"),
        "/found": bird_page("f"),
        "/search": searxng(web.url("/found")),
    }
    web.log.clear()
    assert "2 new, 1 changed, 1 gone" in shell.crawl(*command).out
    assert sorted(web.paths) == ["/", "/edited", "/found", "/gone", "/linked", "/same", "/tax"]
    assert web.paths.index("/tax") > web.paths.index("/same")
    assert next(hit for hit in web.log if hit.path == "/same").headers["If-None-Match"] == '"1"'
    shell.t2s("export", "--out", "feeds", "--since", "last")
    changes = {record["url"].rpartition("/")[2]: record["change"] for record in shell.feeds()}
    assert changes == {"edited": "changed", "gone": "gone", "linked": "new", "found": "new"}


def test_every_repeats_until_stopped_and_a_second_scheduled_run_does_no_harm(shell, serve):
    web = serve({"/": bird_page("")})
    command = ["crawl", "birds", "--seed", web.url("/"), "--delay", 0, "--out", "feeds"]
    run = shell.start(*command, "--every", "2s")
    until(lambda: len(web.paths) >= 2)
    assert "this run is left out" in shell.t2s(*command, "--refresh").err
    web.pages["/"] = bird_page("changed")
    until(lambda: "1 changed" in run.out)
    shell.t2s("stop")
    run.finish()
    assert [record["title"] for record in shell.feeds()] == ["Birds changed"]
