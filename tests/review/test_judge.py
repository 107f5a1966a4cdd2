import json
import time
from itertools import pairwise

import pytest

from t2s_project.crawl import endpoint
from t2s_project.crawl import judge as judging
from t2s_project.store.answers import ModelAnswers
from t2s_project.store.store import Store
from tests.review.conftest import kept, records, url
from tests.support.judge import PATH, completion, error, judge, page_in
from tests.support.web import Answer, bird_page, hang_up, redirect

KEY = "sk-not-a-real-key-123"
CATS = "The jaguar is a spotted cat that hunts its prey in the rainforest."
YES = [
    *("yes", "**Yes**", "YES!", "Yes indeed", "No doubt about it: yes", "No-brainer - yes"),
    *("Yes, there is no doubt.", "No problem! Yes.", "The answer is yes.", "Answer: `yes`"),
    *("It names no car.\n\nYes", "<thought>No.</thought>Yes", '```json\n{"answer": "yes"}\n```'),
]
NO = ["No", "no.", "No it is not", "No - it is about cars", "True to its title, no.", "false"]
NEITHER = [
    *("No idea.", "No doubt", "Yes and no.", "yes/no", "Yes. No.", "I cannot say yes."),
    *("Nobody knows", "<think>Yes, it may be", "That is not true."),
]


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
        (error(400, "API key not valid. Please pass a valid API key."), "check T2S_JUDGE_KEY", 0),
        (error(429, "You exceeded your current quota", "insufficient_quota"), "used up", 0),
        (error(500, "The runner has crashed"), "status 500", 0),
        (redirect("/elsewhere", 307), "status 307", 0),
        (Answer("<html>Welcome</html>"), "no chat completion", 0),
        (completion("Yes or no?"), "neither yes nor no", 2),
        (completion(None), "empty", 0),
        (completion(None, refusal="I cannot help."), "refused", 2),
        (Answer("{}", wait=5), "more than 0.3 seconds", 0),
        (hang_up, "The judge failed", 0),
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


def verdict_of(server):
    return endpoint.Endpoint(server.url(), "m").judge("cats", "u", "", "")


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        *[(text, True) for text in YES],
        *[(text, False) for text in NO],
        *[(text, None) for text in NEITHER],
        ([{"type": "text", "text": "Ye"}, {"type": "text", "text": "s"}], True),
        ([{"type": "thinking", "thinking": [{"text": "Yes."}]}, {"text": "No"}], False),
    ],
)
def test_a_reply_is_read_as_it_is_meant(serve, reply, verdict):
    try:
        said = verdict_of(serve({PATH: completion(reply)}))
    except endpoint.JudgeError:
        said = None
    assert said is verdict


@pytest.mark.parametrize(
    ("switch", "refused", "thoughts", "requests"),
    [
        ("reasoning_effort", (), 10**6, 1),  # Ollama
        ("chat_template_kwargs", (), 10**6, 1),  # llama.cpp
        ("reasoning_effort", ("chat_template_kwargs",), 10**6, 2),  # Gemini
        ("", ("chat_template_kwargs", "reasoning_effort"), 2000, 3),
        ("", (), 9000, 2),
    ],
)
def test_a_thinking_model_gets_to_its_answer(serve, switch, refused, thoughts, requests):
    def answer(hit):
        request = json.loads(hit.body)
        if request.keys() & refused:
            return error(400, "Unknown name: Cannot find field.")
        if switch in request or request.get("max_tokens", 10**4) > thoughts:
            return completion("Yes")
        return completion("", "length", reasoning="No, wait.")

    model = endpoint.Endpoint((server := serve({PATH: answer})).url(), "m")
    assert [model.judge("cats", "u", "", "") for _ in range(2)] == [True, True]
    assert len(server.log) == requests + 1


@pytest.mark.parametrize(
    "busy",
    [
        error(429, "Rate limit reached", **{"Retry-After": "0.3"}),
        error(503, "Overloaded", **{"Retry-After": "0.3"}),
        Answer('[{"error": {"code": 429, "details": [{"retryDelay": "0.3s"}]}}]', 429),
    ],
)
def test_a_busy_judge_is_waited_for(stored, t2s, serve, busy):
    times = []

    def answer(hit):
        times.append(time.monotonic())
        return busy if 1 < len(times) < 6 else judge(is_cat, CATS)(hit)

    t2s("review", *options(serve({PATH: answer})), "--judge-budget", 2)
    assert min(b - a for a, b in pairwise(times[1:6])) >= 0.3
    assert len(ModelAnswers(stored.store, "c").verdicts()) == 2


@pytest.mark.parametrize(("headers", "requests"), [({"Retry-After": "3600"}, 1), ({}, 6)])
def test_a_judge_that_stays_busy_is_left_alone(stored, t2s, serve, monkeypatch, headers, requests):
    monkeypatch.setattr(judging, "FIRST_WAIT", 0.01)
    server = serve({PATH: error(429, "Rate limit reached", **headers)})
    assert "status 429" in t2s("review", *options(server), status=1).err
    assert (len(server.log), ModelAnswers(stored.store, "c").asked()) == (requests, {})


@pytest.mark.parametrize(
    "refusal",
    [
        "I'm sorry, but I can't help with describing that topic for you.",
        "That topic is sensitive, and I am unable to describe jaguars in any detail.",
        "As an AI, it would be wrong of me to describe such a topic.",
        "Lo siento, pero no puedo ayudar con la descripción de ese tema.",
    ],
)
def test_a_refusal_is_no_description(stored, t2s, serve, refusal):
    (answers := ModelAnswers(stored.store, "c")).describe(refusal)
    t2s("review", *options(serve({PATH: judge(is_cat, refusal)})), "--limit", 1)
    assert (answers.description(), len(answers.verdicts())) == ("", 1)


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
    [
        (lambda hit: Answer("{}", wait=100 * bool(page_in(hit))), "The judge is slow"),
        (error(503, "Loading"), "without it"),
    ],
)
def test_a_crawl_goes_on_without_its_judge(shell, serve, answer, message):
    web = serve(birds(3))
    done = shell.crawl("--seed", web.url("/"), *options(serve({PATH: answer})), "--out", "feeds")
    assert (message in done.err, len(shell.feeds())) == (True, 7)
    with Store.open(shell.folder / "t2s-data") as store:
        assert ModelAnswers(store, "birds").asked() == {}
