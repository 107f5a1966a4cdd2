"""`t2s serve --allow-host` behind a proxy that only takes off TLS, and adds no header."""

import json
import os
import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

import httpx
from playwright.sync_api import expect

from tests.browser.actions import click, fill
from tests.support.processes import self_signed

NAME = "t2s.localhost"  # Chromium takes it for loopback without asking anyone


@contextmanager
def tls_proxy(port, certificate):
    def pass_on(source, target):
        with suppress(OSError):
            while block := source.recv(65536):
                target.sendall(block)
            target.shutdown(socket.SHUT_RDWR)

    class Handler(BaseRequestHandler):
        def handle(self):
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as inner:
                outer = context.wrap_socket(self.request, server_side=True)
                threading.Thread(target=pass_on, args=(inner, outer), daemon=True).start()
                pass_on(outer, inner)

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*certificate)
    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=(0.1,), daemon=True).start()
        yield proxy.server_address[1]
        proxy.shutdown()


def test_signing_in_and_out_behind_a_tls_proxy(data, start_server, open_page, tmp_path):
    server, url = start_server("--allow-host", NAME)
    token = server.err.partition("The token is ")[2].split()[0]
    with tls_proxy(urlsplit(url).port, self_signed(tmp_path)) as port:
        outside = f"https://{NAME}:{port}"
        page = open_page(outside, ignore_https_errors=True)
        page.goto("/pages/2")
        fill(page, token="not the token")
        click(page, "Sign in")
        expect(page.get_by_role("alert")).to_have_text("That is not this server's token.")
        fill(page, token=token)
        click(page, "Sign in")
        assert page.url == f"{outside}/pages/2"
        assert [(c["secure"], c["httpOnly"]) for c in page.context.cookies()] == [(True, True)]
        click(page, "Mark off topic")
        expect(page.locator("#verdict-title")).to_have_text("Off topic")
        assert page.goto(f"https://other.localhost:{port}/").status == 400

        page.goto("/")
        click(page, "JSON API", "link")
        assert f"'{outside}/api/crawls'" in page.locator("pre").inner_text()
        click(page, "Sign out")
        assert page.context.cookies() == []
        page.go_back()
        expect(page.locator("h1")).to_have_text("Sign in")

    passed_on = {"host": NAME, "x-forwarded-proto": "https"}
    offer = httpx.get(f"{url}/opensearch.xml", headers=passed_on, trust_env=False)
    assert f"https://{NAME}/search" in offer.text


def test_the_api_examples_work_and_signing_out_ends_only_that_session(
    data, start_server, open_page
):
    server, url = start_server("--allow-host", NAME)
    token = server.err.partition("The token is ")[2].split()[0]
    page, other = open_page(url), open_page(url)
    for each in (page, other):
        each.goto("/api")
        fill(each, token=token)
        click(each, "Sign in")
    assert token not in page.content()
    examples = page.locator("pre").inner_text().split("\n\n")
    shell = {"PATH": os.environ["PATH"], "T2S_TOKEN": token}
    crawls, found, topic = (
        json.loads(subprocess.run(line, shell=True, env=shell, capture_output=True).stdout)
        for line in examples
    )
    assert crawls[0]["name"] == "energy" and found["hits"] and topic["query"] == "solar cells"

    def status(cookie):
        headers = {"cookie": f"{name}={cookie}"}
        return httpx.get(f"{url}/api/crawls", headers=headers, trust_env=False).status_code

    ((name, copy),) = [(each["name"], each["value"]) for each in page.context.cookies()]
    assert token not in copy and (status(copy), status(token)) == (200, 401)
    click(page, "Sign out")
    assert status(copy) == 401
    other.reload()
    expect(other.locator("h1")).to_have_text("JSON API")
