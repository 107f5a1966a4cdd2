"""`t2s serve --allow-host` behind a proxy that only takes off TLS, and adds no header."""

import socket
import ssl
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
        click(page, "Sign out")
        assert page.context.cookies() == []
        page.go_back()
        expect(page.locator("h1")).to_have_text("Sign in")

    passed_on = {"host": NAME, "x-forwarded-proto": "https"}
    offer = httpx.get(f"{url}/opensearch.xml", headers=passed_on, trust_env=False)
    assert f"https://{NAME}/search" in offer.text
