"""--header, --cookies and passwords in seeds."""

import json
from base64 import b64encode

import pytest

from t2s_project.crawl.fetch.credentials import Cookie, read_cookies, read_headers
from t2s_project.crawl.fetch.scope import typed_url
from t2s_project.errors import InputError
from tests.support.web import Answer, bird_page, redirect, tree

BASIC = b64encode(b"ann:open@sesame").decode()
NETSCAPE = (
    "# Netscape HTTP Cookie File\n"
    "#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tid\tsesame-cookie\n"
    "127.0.0.1\tFALSE\t/\tFALSE\t1000\told\tx\n"
)


def test_credentials_reach_the_seeds_host_only_and_are_kept_nowhere(shell, serve):
    web, other_port = serve(tree(12), hosts=2, latency=0.1), serve({"/": bird_page("port")})
    web.pages["/"] = bird_page("", ["/p0", "/away", other_port.url("/")])
    web.pages |= {"/away": redirect(web.url("/there", host=1)), "/there": bird_page("there")}
    (shell.folder / "cookies.txt").write_text(NETSCAPE)
    seed = web.url("/").replace("//", "//ann:open%40sesame@")
    given = ["--seed", seed, "--cookies", "cookies.txt", "--header", "X-Key: sesame-key"]
    public = ["--header", "accept-language: de", "--user-agent", "shelfbot", "--allow-private"]
    more = ["--workers", 2, "--warc", "--out", "feeds", "-s", "LOG_LEVEL=DEBUG"]
    more += ["-s", "COOKIES_ENABLED=1"]
    run = shell.crawl(*given, *public, *more, "--max-pages", 6)
    refusal = shell.crawl(*given[2:], "--max-pages", 30, status=2)
    assert f"the password in a seed on {web.url()}, and credentials are not stored" in refusal.err
    shell.crawl(*given, *more, "--max-pages", 30)
    secrets = {
        "Authorization": f"Basic {BASIC}",
        "Cookie": "id=sesame-cookie",
        "X-Key": "sesame-key",
    }
    for hit in [*web.log, *other_port.log]:
        is_seeds = hit.host == "127.0.0.1" and hit not in other_port.log
        assert {k: v for k, v in hit.headers.items() if k in secrets} == (
            secrets if is_seeds else {}
        )
        assert (hit.headers["Accept-Language"], hit.headers["User-Agent"]) == ("de", "shelfbot")
    assert "/there" in web.paths and other_port.paths == ["/"]
    (shell.folder / "cookies.txt").unlink()
    kept = [file.read_bytes() for file in shell.folder.rglob("*") if file.is_file()]
    for text in (*kept, f"{run.out}{run.err}{refusal.err}".encode()):
        assert b"sesame" not in text and BASIC.encode() not in text


def test_a_session_cookie_that_the_site_renews_is_renewed(shell, serve):
    first = Answer(bird_page(0, ["/p1"]), headers={"Set-Cookie": "id=new"})
    web = serve({"/p0": first, "/p1": bird_page(1)})
    shell.crawl("--seed", web.url("/p0"), "--header", "Cookie: id=old")
    assert [hit.headers["Cookie"] for hit in web.log[1:3]] == ["id=old", "id=new"]
    shell.crawl("--header", "", "--refresh")
    assert "Cookie" not in web.log[-1].headers


def test_credentials_that_would_go_nowhere_are_refused(shell):
    (shell.folder / "cookies.txt").write_text(NETSCAPE)
    engine = ["--engine", "searxng=http://127.0.0.1:1"]
    assert "Give a seed" in shell.crawl(*engine, "--header", "X-Key: 1", status=2).err
    elsewhere = ["--seed", "http://127.0.0.2:1/", "--cookies", "cookies.txt"]
    assert "None of the cookies" in shell.crawl(*elsewhere, status=2).err


EXPORTED = [{"name": "id", "value": "7", "domain": ".example.org", "secure": True}]
RAW = {
    "Host raw": "https://.example.org/",
    "Name raw": "id",
    "Content raw": "7",
    "Expires raw": "0",
}
RAW |= {"Expires": "Never", "Send for raw": "true", "This domain only raw": "false"}


@pytest.mark.parametrize(
    "text",
    [
        "example.org\tTRUE\t/\tTRUE\t9999999999.5\tid\t7",
        "\ufeff# A comment\r\n\r\n.Example.org  true  /  true  0  id  7\r\n",
        json.dumps(EXPORTED),
        json.dumps({"cookies": [EXPORTED[0] | {"expires": -1}]}),
        json.dumps([RAW]),
        'My cookies\nhost;all;path\n;;\n"#HttpOnly_.example.org";"TRUE";/;TRUE;4.1E+9;id;"7";;',
        "// saved today\n" + json.dumps(EXPORTED),
        json.dumps(EXPORTED[0] | {"expiry": "2999-01-01T00:00:00Z", "path": None}),
        '[{"Name": "id", "Value": 7, "Domain": "example.org", "HostOnly": false, "Secure": 1}]',
    ],
)
def test_the_forms_of_a_cookie_file(tmp_path, text):
    (tmp_path / "file").write_text(text)
    assert read_cookies(tmp_path / "file") == [Cookie("id", "7", ".example.org", "/", True)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sesame\na=b\nsesame", "file:1: expected.*\n.*file:3: expected"),
        ('[{"name": "a", "value": "sesame", "expiry": 1500000000000}]', "expired"),
        ('[{"name": "a"\n"value": "sesame"}]', "file:2: malformed JSON"),
        ('[{"value": "sesame"}]', "not a JSON list"),
        ("a.org\tTRUE\t/\tTRUE\t5\tid\tsesame", "expired"),
        ('[{"name": "a", "value": "sesame\\r\\nX: 1"}]', "control character"),
        ("# nothing", "no cookies"),
    ],
)
def test_a_bad_cookie_file_is_named_without_its_values(tmp_path, text, cause):
    (tmp_path / "file").write_text(text)
    with pytest.raises(InputError, match=cause) as raised:
        read_cookies(tmp_path / "file")
    assert "sesame" not in str(raised.value)


@pytest.mark.parametrize("text", ["sesame", "A: b\r\nC: sesame", "Host: sesame", ": sesame"])
def test_a_bad_header_is_refused_without_its_value(text):
    with pytest.raises(InputError) as raised:
        read_headers([text])
    assert "sesame" not in str(raised.value)


@pytest.mark.parametrize("text", ["ann:sesame@example.org/", "http://ann:se/sesame@example.org/"])
def test_a_bad_seed_is_refused_without_its_password(text):
    with pytest.raises(InputError, match=r"\*\*\*@example.org") as raised:
        typed_url(text, "--seed")
    assert "sesame" not in str(raised.value)
