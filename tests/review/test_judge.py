import json

import pytest

from t2s_project.review import endpoint
from t2s_project.store.answers import ModelAnswers
from tests.review.conftest import kept, records, url
from tests.support.judge import PATH, completion, error, judge, page_in
from tests.support.web import Answer, bird_page, hang_up, redirect

KEY = "sk-not-a-real-key-123"
CATS = "The jaguar is a spotted cat that hunts its prey in the rainforest."


def is_cat(page):
    return "/cat/" in page["url"]


def options(server):
    return "--judge", server.url("/v1"), "--judge-model", "m"


def test_a_model_answers_once_a_page_within_its_budget(stored, t2s, serve, monkeypatch):
    server = serve({PATH: judge(is_cat, CATS, KEY)})
    monkeypatch.setenv("T2S_JUDGE_KEY", KEY)
    first = records(t2s("review", *options(server), "--limit", 8, "--json").out)
    t2s("review", *options(server), "--judge-budget", 20)
    assert "Raise --judge-budget" in t2s("review", *options(server), "--judge-budget", 20).err
    asked = [page and page["url"] for page in map(page_in, server.log)]
    assert (len(first), asked[0], len(asked), len(set(asked))) == (8, None, 21, 21)
    assert kept(stored) == {"cat": 14}
    assert "a language model answered" in t2s("explain", first[0]["url"]).out
    files = (file for file in stored.data.rglob("*") if file.is_file())
    assert not any(KEY.encode() in file.read_bytes() for file in files)


def test_a_person_outranks_the_model(stored, t2s, serve):
    t2s("review", *options(serve({PATH: judge(is_cat, CATS)})))
    t2s("correct", url("car", 0), "--on-topic")
    assert kept(stored)["car"] >= 1
    t2s("correct", url("car", 0), "--forget")
    assert kept(stored) == {"cat": 14}
    t2s("rejudge", "income tax")
    assert ModelAnswers(stored.store, "c").asked() == {}


@pytest.mark.parametrize(
    ("answer", "message", "spent"),
    [
        (judge(is_cat, CATS, "another key"), "status 401 (check T2S_JUDGE_KEY)", 0),
        (error(404, "The model `m` does not exist", "model_not_found"), "--judge-model", 0),
        (error(429, "Rate limit reached"), "status 429", 0),
        (redirect("/elsewhere", 307), "status 307", 0),
        (Answer("<html>Welcome</html>"), "no chat completion", 2),
        (completion("Yes or no?"), "neither yes nor no", 2),
        (completion(None), "neither yes nor no", 2),
        (Answer("{}", wait=5), "more than 0.3 seconds", 2),
        (hang_up, "The judge failed", 2),
    ],
)
def test_a_judge_that_fails_is_reported(stored, t2s, serve, monkeypatch, answer, message, spent):
    monkeypatch.setattr(endpoint, "TIMEOUT", 0.3 if "seconds" in message else 30)
    monkeypatch.setenv("T2S_JUDGE_KEY", KEY)
    said = t2s("review", *options(server := serve({PATH: answer})), status=1).err
    assert (message in said, KEY in said, server.paths) == (True, False, [PATH] * 3)
    assert len(ModelAnswers(stored.store, "c").asked()) == spent


@pytest.mark.parametrize("reply", ["<think>No, wait.</think>\n**Yes**", '{"on_topic": true}'])
def test_a_reasoning_model_that_refuses_sampling_settings(serve, reply):
    def answer(hit):
        is_refused = "max_tokens" in json.loads(hit.body)
        return error(400, "Unsupported parameter") if is_refused else completion(reply)

    assert endpoint.Endpoint(serve({PATH: answer}).url(), "m").judge("cats", "u", "", "") is True


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--judge", "http://localhost:1"], "needs both"),
        (["--judge-budget", 5], "needs both"),
        (["--judge", "localhost:1", "--judge-model", "m"], "as a URL"),
        (["--judge", "http://a:b@localhost:1", "--judge-model", "m"], "T2S_JUDGE_KEY"),
    ],
)
def test_bad_options(t2s, arguments, message):
    assert message in t2s("review", *arguments, status=2).err


def birds(size):
    links = [f"/{folder}/{n}" for n in range(size) for folder in ("wild", "shop")]
    return {"/": bird_page("home", links)} | {path: bird_page(path) for path in links}


def test_a_judge_teaches_a_running_crawl_of_two_workers(shell, serve):
    web = serve(birds(30))
    verdict = judge(lambda page: "/shop/" not in page["url"], "Birds " * 9, KEY)
    asking = *options(server := serve({PATH: verdict})), "--judge-budget", 20
    more = "--seed", web.url("/"), "--workers", 2, "--out", "feeds"
    shell.crawl(*asking, *more, env={"T2S_JUDGE_KEY": KEY})
    asked = [page["url"] for page in filter(None, map(page_in, server.log))]
    assert len(asked) == len(set(asked)) == 20
    folders = [page["url"].split("/")[3] for page in shell.feeds()]
    assert (folders.count("shop") < 5, folders.count("wild") > 25) == (True, True), folders
    assert "20 by a model" in shell.t2s("status").out
    files = (file for file in (shell.folder / "t2s-data").rglob("*") if file.is_file())
    assert not any(KEY.encode() in file.read_bytes() for file in files)


@pytest.mark.parametrize(
    ("answer", "message"),
    [(Answer("{}", wait=100), "The judge is slow"), (error(503, "Loading"), "without it")],
)
def test_a_crawl_goes_on_without_its_judge(shell, serve, answer, message):
    web = serve(birds(3))
    done = shell.crawl("--seed", web.url("/"), *options(serve({PATH: answer})), "--out", "feeds")
    assert (message in done.err, len(shell.feeds())) == (True, 7)
