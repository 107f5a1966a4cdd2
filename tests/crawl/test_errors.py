"""Each way of failing gives one clear message and a non-zero exit."""

import pytest

from t2s_project.config.options import read_options
from t2s_project.errors import InputError
from tests.crawl.test_main_job import searxng
from tests.support.processes import free_port
from tests.support.web import Answer, tree


def message(run):
    return run.err.strip().splitlines()[-1]


def test_a_seed_that_refuses(shell, serve):
    web = serve({"/": Answer(status=403)})
    run = shell.crawl("--seed", web.url("/"), status=1)
    assert message(run) == f"t2s: No page could be fetched. {web.url('/')}: HTTP 403 Forbidden."


def test_a_seed_on_a_dead_host(shell):
    run = shell.crawl("--seed", f"http://127.0.0.1:{free_port()}/", status=1)
    assert "connection refused" in message(run)


def test_engines_that_all_fail_are_asked_again_by_the_next_run(shell, serve):
    web, empty = serve(tree(1) | {"/search": Answer("no", 403)}), serve({"/search": searxng()})
    engines = ["--engine", f"searxng={web.url()}", "--engine", f"searxng={empty.url()}"]
    said = message(shell.crawl(*engines, status=1))
    assert said.startswith("t2s: There are no seeds. searxng: ")
    assert "searxng-2: empty" in said
    web.pages["/search"] = searxng(web.url("/p0"))
    shell.crawl(*engines)
    assert list(shell.stored()) == ["/p0"]


def test_an_unreachable_redis_is_named_without_its_password(shell, closed):
    url, seed = f"redis://:hunter2@{closed}/0", f"http://{closed}/"
    run = shell.crawl("--seed", seed, "--redis", url, "-s", "T2S_REDIS_WAIT=1", status=1)
    assert "Redis cannot be reached" in message(run)
    scrapy = shell.scrapy(query="birds", seed=seed, REDIS_URL=url, T2S_REDIS_WAIT=1).finish(1)
    assert "Redis cannot be reached" in scrapy.err
    assert "'finish_reason': 'failed'" in scrapy.err
    assert "hunter2" not in run.err + scrapy.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--seeds", "absent.txt"], "absent.txt"),
        (["--seeds", "empty.txt"], "empty.txt"),
        (["--seed", "file:///etc/passwd"], "not an http or https address"),
        (["--seed", "http://127.0.0.1:1/", "--ontology", "broken.ttl"], "broken.ttl"),
        (["--seed", "http://127.0.0.1:1/", "--exclude", "(a"], "not a regular expression"),
        (["--engine", "altavista"], "unknown engine"),
    ],
)
def test_bad_input(shell, arguments, cause):
    (shell.folder / "empty.txt").write_text("\n")
    (shell.folder / "broken.ttl").write_text("@prefix : <urn:x:> .\n:a :b")
    run = shell.crawl(*arguments, status=2)
    assert cause in run.err
    assert len(run.err.strip().splitlines()) == 1


def test_another_topic_cannot_take_over_a_crawl(shell, serve):
    web = serve(tree(1))
    shell.crawl("--seed", web.url("/p0"), "--crawl", "mine")
    (shell.folder / "tree.txt").write_text("Animals/Birds\n")
    run = shell.crawl(
        "--crawl", "mine", "--strategy", "bfs", "--taxonomy", "tree.txt", query="cats", status=2
    )
    assert "query (it has 'birds') and --strategy (it has t2s) and taxonomy" in run.err


def test_scrapy_arguments_are_read_like_the_flags():
    options = read_options(
        {
            "seed": "http://a.example/x,y, http://b.example/",
            "engine": "wikipedia,mwmbl",
            "max-pages": "30",
            "allow_private": "yes",
            "class": "Science/Biology",
            "exclude": '["a,b", "c"]',
        }
    )
    assert options.seed == ("http://a.example/x,y", "http://b.example/")
    assert options.engine == ("wikipedia", "mwmbl")
    assert (options.max_pages, options.allow_private) == (30, True)
    assert (options.classes, options.exclude) == (("Science/Biology",), ("a,b", "c"))


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("max_page", "3", "Did you mean max_pages"),
        ("max_pages", "0", ">= 1"),
        ("delay", "nan", "--delay"),
        ("patience", "2", "<= 1"),
        ("crawl", "../up", "letters, digits"),
        ("strategy", "best", "--strategy"),
        ("every", "daily", "24h"),
        ("query", "caf\udce9", "--query"),
    ],
)
def test_bad_values_are_named(name, value, cause):
    with pytest.raises(InputError, match=cause):
        read_options({name: value})
