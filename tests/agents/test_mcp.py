"""`t2s mcp` as a process of its own, through the SDK's client."""

import asyncio
import os
import re
import sys
from contextlib import asynccontextmanager

import pytest

from t2s_project.store.store import Store
from tests.support.processes import ROOT
from tests.support.web import bird_page, redirect
from tests.web import sample

mcp = pytest.importorskip("mcp")

READING = {"search", "read_page", "list_crawls", "list_clusters", "status"}


class Agent:
    def __init__(self, client):
        self.client = client

    async def tools(self):
        return {tool.name: tool for tool in (await self.client.list_tools()).tools}

    async def call(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        return result.structured_content

    async def refusal(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error
        return result.content[0].text

    async def until_at_rest(self, crawl):
        while (status := await self.call("status", crawl=crawl))["changing"]:
            await asyncio.sleep(0.2)
        return status


@asynccontextmanager
async def agent_of(data, *options, **environment):
    kept = {name: os.environ[name] for name in ("T2S_CACHE_DIR", "T2S_SEARCH_MODEL")}
    environment |= {"PYTHONPATH": str(ROOT), **kept}
    words = ["-m", "t2s_project", "mcp", "--data", str(data), *options]
    server = mcp.StdioServerParameters(command=sys.executable, args=words, env=environment)
    async with asyncio.timeout(150), mcp.Client(server) as client:
        yield Agent(client)


def test_an_agent_searches_and_reads_and_can_change_nothing(stored):
    async def work():
        async with agent_of(f"~/{stored.name}", HOME=str(stored.parent)) as agent:
            tools = await agent.tools()
            assert set(tools) == READING
            assert all(tool.annotations.read_only_hint for tool in tools.values())
            assert "start_crawl" in await agent.refusal("start_crawl", query="birds")

            hit, _ = (await agent.call("search", query="wind turbine blades", limit=2))["hits"]
            assert (await agent.call("search", query="wind"))["waiting"] == 0
            whole = await agent.call("read_page", url=hit["url"].replace("https", "HTTPS"))
            assert whole["markdown"].startswith("# ") and "blades" in whole["markdown"]
            start = await agent.call("read_page", id=hit["id"], limit=100)
            rest = await agent.call("read_page", id=hit["id"], offset=start["next_offset"])
            assert start["markdown"] + rest["markdown"] == whole["markdown"]
            assert rest["next_offset"] is None

            (crawl,) = (await agent.call("list_crawls"))["crawls"]
            status, found = await agent.call("status"), await agent.call("list_clusters")
            assert (crawl["name"], crawl["pages"]) == (sample.CRAWL, status["pages"])
            with Store.open(stored) as store:
                counts = store.counts(sample.CRAWL)[:4]
            assert counts == tuple(status[n] for n in ("pages", "on_topic", "duplicates", "wanted"))
            assert sum(cluster["pages"] for cluster in found["clusters"]) == status["wanted"]
            assert hit["cluster"].split("/") in [cluster["path"] for cluster in found["clusters"]]

            end = hit["cluster"].rpartition("/")[2]
            assert (await agent.call("search", query="wind turbine blades", cluster=end))["total"]
            assert "no cluster Nope" in await agent.refusal("search", query="wind", cluster="Nope")
            assert "no page number 999" in await agent.refusal("read_page", id=999)
            assert "No crawl has the page" in await agent.refusal("read_page", url="file:///a")
            assert "as the crawl: energy" in await agent.refusal("status", crawl="../other")
            assert "limit" in await agent.refusal("search", query="wind", limit=0)

    asyncio.run(work())


def test_an_agents_crawl_reaches_public_addresses_only(data, serve):
    """The public site is a proxy of the test's own, which is asked for whole URLs."""
    private = serve({"/": bird_page("private")})
    site = {"/": bird_page("home", [private.url("/"), "/moved", "/a", "/b"])}
    site |= {"/moved": redirect(private.url("/")), "/a": bird_page("a"), "/b": bird_page("b")}
    proxy = serve({f"http://birds.example{path}": answer for path, answer in site.items()})
    start = {"query": "birds", "seed": ["http://birds.example/"]}

    async def work():
        async with agent_of(data, "--allow-crawl", http_proxy=proxy.url()) as agent:
            fields = (await agent.tools())["start_crawl"].input_schema["properties"]
            assert not {"taxonomy", "ontology", "allow_private", "delay"} & set(fields)
            for change, why in [
                ({"seed": [private.url("/")]}, "is a private address"),
                ({"seed": ["file:///etc/hostname"]}, "not an http or https address"),
                ({"engine": [f"searxng={private.url()}"]}, "names only"),
            ]:
                assert why in await agent.refusal("start_crawl", **start | change)
            assert "only a person" in await agent.refusal("resume_crawl", crawl=sample.CRAWL)

            scope = ["birds.example", private.url()]  # for a person, that would name it
            await agent.call("start_crawl", **start, scope=scope, max_pages=1)
            assert (await agent.until_at_rest("birds"))["pages"] == 1
            await agent.call("resume_crawl", crawl="birds", max_pages=9)
            assert (await agent.until_at_rest("birds"))["pages"] == 3
            assert (await agent.call("stop_crawl", crawl="birds"))["state"] == "finished"

            (hit, *_) = (await agent.call("search", query="birds", crawl="birds"))["hits"]
            assert "Did you mean" in await agent.refusal(
                "correct_page", id=hit["id"], cluster="Brids"
            )
            assert not (await agent.call("correct_page", id=hit["id"], on_topic=False))["on_topic"]
            assert (await agent.call("correct_page", id=hit["id"], undo=True))["on_topic"]

    asyncio.run(work())
    assert "http://birds.example/moved" in proxy.paths
    assert private.log == [] and all(
        path.startswith("http://birds.example/") for path in proxy.paths
    )


def test_the_schemas_are_plain_and_the_limits_still_hold(data):
    def check(schema):
        assert set(schema) <= {"type", "description", "properties", "required", "items"}
        assert schema["type"] in ("object", "array", "string", "integer", "boolean")
        assert ("items" in schema) == (schema["type"] == "array")
        for part in filter(None, (*schema.get("properties", {}).values(), schema.get("items"))):
            check(part)

    async def work():
        async with agent_of(data, "--allow-crawl") as agent:
            tools = await agent.tools()
            for tool in tools.values():
                check(tool.input_schema)
                assert not re.search(r"\d{8}", tool.model_dump_json())
            limit = tools["search"].input_schema["properties"]["limit"]
            assert limit["description"] == "At least 1. At most 100. By default 10."
            for tool, arguments, why in [
                ("search", {"query": "wind", "limit": 101}, "limit: give 100 or less."),
                ("search", {"query": None}, "query: it is needed."),
                ("read_page", {"id": 2**63}, "id: input should be less than"),
                ("read_page", {"id": 1, "offset": -1}, "offset: give 0 or more."),
                ("resume_crawl", {"max_pages": 10**13}, "give 1,000,000,000,000 or less."),
                ("search", {"query": "wind", "crawls": "x"}, "no argument crawls. It takes query,"),
            ]:
                assert why in await agent.refusal(tool, **arguments)

            async def with_nulls(ask, tool, **given):
                nulls = dict.fromkeys(tools[tool].input_schema["properties"])
                return await ask(tool, **nulls | given)

            for tool, given in [
                ("search", {"query": "wind"}),
                ("read_page", {"id": 1}),
                ("list_clusters", {}),
            ]:
                assert await with_nulls(agent.call, tool, **given) == await agent.call(
                    tool, **given
                )
            corrected = await with_nulls(agent.call, "correct_page", id=1, on_topic=False)
            assert not corrected["on_topic"] and "others" in corrected
            assert (await with_nulls(agent.call, "status"))["name"] == sample.CRAWL
            assert "only a person" in await with_nulls(agent.refusal, "resume_crawl")
            given = {"query": "birds", "seed": ["file:///a"]}
            assert "not an http" in await with_nulls(agent.refusal, "start_crawl", **given)

    asyncio.run(work())
