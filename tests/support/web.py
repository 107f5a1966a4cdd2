"""A scriptable web on loopback that logs every request."""

import random
import ssl
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address
from itertools import pairwise

SITE_FILES = ("/robots.txt", "/.well-known/tdmrep.json")
BIRDS = (
    "bird birds feather nest wing beak sparrow eagle egg flight plumage migration owl heron finch "
    "songbird flock perch chick falcon"
).split()
TAXES = (
    "tax income revenue deduction statute filing audit liability payroll invoice tariff ledger "
    "exemption levy treasury accountant"
).split()


def prose(words, seed, length=90, glue="the of and in a is with for"):
    """Text on a subject that is no near copy of any other seed's."""
    pick = random.Random(seed).choice
    fillers = glue.split()
    return " ".join(pick(fillers) if n % 3 == 1 else pick(words) for n in range(length)) + "."


def html(title, text, links=(), head="", lang="en"):
    anchors = "".join(f'<li><a href="{href}">{anchor}</a></li>' for href, anchor in links)
    return (
        f'<!doctype html><html lang="{lang}"><head><meta charset="utf-8"><title>{title}</title>'
        f"{head}</head><body><main><h1>{title}</h1><p>{text}</p><ul>{anchors}</ul></main></body></html>"
    )


def bird_page(name, links=(), head=""):
    linked = [(href, "birds") for href in links]
    return html(f"Birds {name}", prose(BIRDS, name), linked, head)


def tax_page(name, links=()):
    return html(f"Tax law {name}", prose(TAXES, name), [(href, "tax law") for href in links])


def tree(size, fan=4, at=lambda n: ""):
    """Pages /p0 to /p<size-1> on birds, each linking to its children at the origin `at(n)`."""
    return {
        f"/p{n}": bird_page(
            n, [f"{at(c)}/p{c}" for c in range(fan * n + 1, min(fan * n + fan + 1, size))]
        )
        for n in range(size)
    }


@dataclass
class Answer:
    body: str | bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    wait: float = 0.0


def redirect(location, status=301):
    return Answer(status=status, headers={"Location": location})


def hang_up(hit):
    raise ConnectionResetError


def challenge(hit=None):
    script = '<script id="anubis_challenge" type="application/json">{}</script>'
    head = f'<meta name="robots" content="noindex,nofollow">{script}'
    return html("Making sure you&#39;re not a bot!", "Loading...", head=head)


def login_wall(hit=None):
    form = '<form><input name="user"><input type="password"></form>'
    return html("Sign in | Bird Club", f"Members can read on about birds.{form}")


def in_turn(*answers):
    """Gives each answer once, then the last one for ever."""
    left = list(answers)
    return lambda hit: left.pop(0) if len(left) > 1 else left[0]


@dataclass
class Hit:
    time: float
    host: str
    path: str
    headers: dict
    ended: float = 0.0
    method: str = "GET"
    body: bytes = b""
    is_vain_guess: bool = False  # it asks for a folder or a sitemap that is not there


class Web:
    """Serves `pages` (path -> HTML, Answer or a function of the hit) on 127.0.0.1 and up."""

    def __init__(self, pages=None, hosts=1, latency=0.0, certificate=None, address=None, port=0):
        self.pages, self.latency, self.log, self.port = dict(pages or {}), latency, [], port
        self.fallback = Answer(b"not found", 404)
        self._scheme = "https" if certificate else "http"
        self._closing = threading.Event()
        self._addresses = [str(ip_address(address or "127.0.0.1") + n) for n in range(hosts)]
        self._servers = [self._serve(address, certificate) for address in self._addresses]

    def url(self, path="", host=0):
        return f"{self._scheme}://{self._addresses[host]}:{self.port}{path}"

    @property
    def paths(self):
        """The pages asked for, in order, without a site's files, engine calls and vain guesses."""
        hits = (hit for hit in self.log if not hit.is_vain_guess)
        return [h.path for h in hits if not h.path.startswith((*SITE_FILES, "/search"))]

    def gaps(self, host=0):
        times = [hit.time for hit in self.log if hit.host == self._addresses[host]]
        return [later - earlier for earlier, later in pairwise(times)]

    def close(self):
        self._closing.set()
        for server in self._servers:
            threading.Thread(target=lambda s=server: (s.shutdown(), s.server_close())).start()

    def _answer(self, hit):
        keys = (f"{hit.host}{hit.path}", hit.path, hit.path.partition("?")[0])
        answer = next((self.pages[key] for key in keys if key in self.pages), self.fallback)
        is_missing = answer is self.fallback and getattr(answer, "status", 0) == 404
        hit.is_vain_guess = is_missing and hit.path.endswith(("/", "/sitemap.xml"))
        answer = answer(hit) if callable(answer) else answer
        answer = answer if isinstance(answer, Answer) else Answer(answer)
        self._closing.wait(answer.wait or self.latency)
        return answer

    def _serve(self, address, certificate):
        web = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self):
                hit = Hit(time.time(), address, self.path, dict(self.headers))
                hit.method = self.command
                hit.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                web.log.append(hit)
                answer = web._answer(hit)
                body = answer.body.encode() if isinstance(answer.body, str) else answer.body
                headers = {"Content-Type": "text/html; charset=utf-8", "Content-Length": len(body)}
                hit.ended = time.time()
                self.send_response(answer.status)
                for name, value in (headers | answer.headers).items():
                    if value is not None:
                        self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            do_POST = do_GET

            def log_message(self, *args):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 128

            def handle_error(self, *args):
                pass  # tests kill their clients

        server = Server((address, self.port), Handler)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        self.port = server.server_port
        threading.Thread(target=server.serve_forever, args=(0.2,), daemon=True).start()
        return server
