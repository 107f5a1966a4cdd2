"""Run the agents against prepared replies. Nothing here opens a socket."""

import asyncio
import json
from urllib.parse import parse_qsl, urlsplit

from t2s_project.engines.agent import find_seeds
from t2s_project.engines.protocol import Reply
from t2s_project.engines.registry import BUILT_IN, choose_engines

KEY = "s3cret/key+0123456789"
KEYS = {engine.key_variable: KEY for engine in BUILT_IN.values() if engine.key_variable}
BASE = "http://127.0.0.1:1"


def spec(name):
    return f"{name}={BASE}" + ("/?q={searchTerms}" if name == "opensearch" else "")


def as_reply(answer):
    if isinstance(answer, Reply):
        return answer
    if isinstance(answer, Exception):
        raise answer
    if isinstance(answer, str):
        answer = answer.encode()
    return Reply(200, {}, answer if isinstance(answer, bytes) else json.dumps(answer).encode())


def fields(call):
    """A call's parameters, wherever it carries them."""
    if call.body.startswith(b"{"):
        return json.loads(call.body)
    return dict(parse_qsl(call.body.decode() or urlsplit(call.url).query, keep_blank_values=True))


def results(*urls):
    return {"results": [{"url": url, "title": ""} for url in urls]}


class Search:
    """One run of find_seeds. `answer` is a reply, or a function from a call to one."""

    def __init__(self, specs, answer, query="owls", *, contact=None, custom=None, **options):
        specs = [specs] if isinstance(specs, str) else specs
        specs = [text if "=" in text else spec(text) for text in specs]
        environ = options.pop("environ", KEYS)
        self.engines = choose_engines(specs, contact=contact, environ=environ, custom=custom or {})
        self.answer = answer
        self.run(query, **options)

    def run(self, query, **options):
        self.calls, self.pauses = [], []
        options = {"count": 50, "language": "en", "widen": False} | options
        search = find_seeds(self.engines, query, fetch=self.fetch, sleep=self.sleep, **options)
        self.found = asyncio.run(search)
        self.urls = [seed.url for seed in self.found.seeds]
        self.report = self.found.reports[0]
        self.asked = [fields(call) for call in self.calls]

    async def fetch(self, call):
        self.calls.append(call)
        await asyncio.sleep(0)
        answer = self.answer(call) if callable(self.answer) else self.answer
        return as_reply(await answer if asyncio.iscoroutine(answer) else answer)

    async def sleep(self, seconds):
        self.pauses.append(round(seconds))
