"""Coverage-guided fuzzing of our parsers with atheris: `python -m benchmarks.fuzz [TARGET]...`.

A target fails on an exception that its parser does not document, on a broken invariant, or on
an input that takes too long. Nothing here opens a connection.

On aarch64, atheris builds from source: set LIBFUZZER_LIB to libclang_rt.fuzzer_no_main-aarch64.a
from Debian's libclang-rt-14-dev.
"""

import argparse
import gzip
import importlib.util
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from benchmarks.reference import SHARED

Target = Callable[[bytes], None]
URL = "http://example.org/a/b?c=d"
LONGEST_INPUT = 8192

PAGE = b"""<!doctype html><html lang=en><head><meta charset=utf-8><title>Owls | 404</title>
<base href="/x/"><meta name=robots content="t2s: noindex"><link rel=canonical href="?a=1">
<meta http-equiv=refresh content="0;url=b"><meta name=date content="Sat, 09 Mar 2024 10:30 GMT">
<link rel=alternate type=application/rss+xml href=f><script type=application/ld+json>
{"datePublished": "2024-03-09T10:00Z"}</script></head><body><nav><a href=/><img alt=h></a></nav>
<main><h1>Owls<a href="#o">#</a></h1><div id=share class=ad hidden><a href=c><p>card</p></a></div>
<ol start=3><li><b>a</b><ul><li><code>`b`</code></ul></ol><blockquote><pre>x<br>y</pre></blockquote>
<table><caption>c<tr><th colspan=2>a<tr><td rowspan=2>b<td><a href="d?\xc3\xa9">e</a></table>
<time datetime=2024/3/9></time><iframe src=a.pdf></iframe><area href=z alt=z></main></html>"""
DESCRIBED = b"""<script type="application/ld+json">{"@context": "https://schema.org", "@id": "#a",
"@type": "Book", "author": [{"name": {"@value": "A", "@language": "en"}}]}</script>
<p itemscope itemtype="https://schema.org/Book" itemref=r><a itemprop=url href=b>c</a></p>
<p id=r vocab="https://schema.org/" prefix="x: urn:x" typeof=Book><i property="x:y">z</i></p>"""
LISTINGS = (
    b"<urlset xmlns='u'><url><loc>http://a.example/b</loc></url></urlset>",
    b"<!DOCTYPE x [<!ENTITY e 'v'>]><sitemapindex><sitemap><loc>&e;</loc></sitemap></sitemapindex>",
    b"<rss><channel><title>t</title><item><title>a &amp;#39;</title><link>/b</link>"
    b"<guid>http://c</guid><description><![CDATA[<p>x]]></description></item></channel></rss>",
    b"<?xml version='1.0' encoding='koi8-r'?><feed xml:base='/x/'><entry><link href='a'/></entry>",
)
URLS = (
    b"../a/%2e/b;jsessionid=1?utm_source=x&sid=0123456789abcdef0123456#f",
    b"HTTPS://u:p@B\xc3\xbccher.example.:443/2031/05/page/12/?sort=a&id=1",
    b"//[::ffff:1.2.3.4]:80/(S(abcdefghijklmnopqrstuvwx))/a|b",
    b"http://0x7f.1/a/b.c",
)
KNOWLEDGE = {
    ".txt": b"Science/Birds | terms: owl, ave@es | senses: bird.n.01\nScience/Rocks\n",
    ".csv": b"id,parent,name\n1,,Science\n2,1,Birds\n",
    ".obo": b'format-version: 1.2\n[Term]\nid: X:1\nname: a\nsynonym: "b" EXACT []\nis_a: X:2\n',
    ".ttl": b"@prefix r: <http://www.w3.org/2000/01/rdf-schema#> .\n"
    b'<urn:a> r:subClassOf <urn:b> ; r:label "a"@en .\n',
    ".jsonld": b'{"@id": "urn:a", "http://www.w3.org/2000/01/rdf-schema#subClassOf": {"@id": "b"}}',
}


def pages(*content_types: str) -> Target:
    import msgspec

    from t2s_project.knowledge.analyzer import Analyzer
    from t2s_project.page.document import PageError
    from t2s_project.page.markdown import to_markdown
    from t2s_project.page.media import is_confined
    from t2s_project.page.parse import parse_page
    from t2s_project.page.urls import canonical_url
    from t2s_project.text.fingerprints import fingerprint

    analyzer = Analyzer()

    def check(data: bytes) -> None:
        if is_confined(data):  # a library's work, in another process
            return
        for content_type in content_types:
            with suppress(PageError):
                document = parse_page(URL, data, {"content-type": content_type})
                msgspec.json.encode(document)
                fingerprint(document, analyzer.page_terms(document))
                for link in document.links:
                    assert 0 <= link.block < len(document.blocks), link
                    assert canonical_url(link.url) == link.url, link
                to_markdown(URL, data, {"content-type": content_type}).encode()

    return check


def metadata() -> Target:
    from t2s_project.knowledge.rdf.extract import extract
    from t2s_project.page.document import PageError

    def check(data: bytes) -> None:
        with suppress(PageError):
            extract(URL, data, {"content-type": "text/html"})

    return check


def urls() -> Target:
    from scrapy import Request

    from t2s_project.page.dates import iso_date
    from t2s_project.page.head import directives
    from t2s_project.page.links import Resolver
    from t2s_project.page.traps import is_trap, shape_of
    from t2s_project.page.urls import canonical_url, site_of

    def check(data: bytes) -> None:
        canonical_url(data.decode(errors="surrogateescape"))  # as from a command line
        text = data.decode(errors="replace")
        iso_date(text), directives(text)
        url = canonical_url(text, URL)
        assert Resolver(URL).page(text) in (url, None)
        if url is not None:
            assert canonical_url(url) == url, url
            assert Request(url).url == url, url
            site_of(url), is_trap(url), shape_of(url)

    return check


def engines() -> Target:
    from t2s_project.engines.base import SearchRequest
    from t2s_project.engines.protocol import Reply
    from t2s_project.engines.query import engine_query
    from t2s_project.engines.registry import BUILT_IN

    ask = SearchRequest(engine_query("owls"), 10)
    readers = [kind("http://engine.invalid/") for kind in BUILT_IN.values()]

    def check(data: bytes) -> None:
        reply = Reply(200, {}, data)
        for engine in readers:
            # The agent reports any exception as the engine's error, so only hangs count here.
            with suppress(Exception):
                engine.check(reply)
                engine.read(reply, ask)
                engine.is_last(reply, ask, 0)

    return check


def knowledge() -> Target:
    from t2s_project.errors import InputError
    from t2s_project.knowledge.readers.compile import compile_taxonomy
    from t2s_project.knowledge.readers.ontology import OntologyReader
    from t2s_project.knowledge.readers.source import SourceFile

    def check(data: bytes) -> None:
        with suppress(InputError):
            compile_taxonomy(SourceFile("input", data), OntologyReader(None, lambda warning: None))

    return check


TARGETS: dict[str, Callable[[], Target]] = {
    "html": lambda: pages("text/html"),
    "listings": lambda: pages("application/xml"),
    "text": lambda: pages("text/plain", ""),
    "metadata": metadata,
    "urls": urls,
    "engines": engines,
    "knowledge": knowledge,
}


def seeds(target: str) -> Iterator[bytes]:
    yield from {
        "html": [PAGE],
        "listings": [*LISTINGS, gzip.compress(LISTINGS[0])],
        "text": ["# Совы\n\nи в не http://a.example/(b) 鳥です".encode(), PAGE[:99]],
        "metadata": [PAGE, DESCRIBED],
        "urls": URLS,
        "knowledge": KNOWLEDGE.values(),
    }.get(target, ())
    folders = {"engines": ["engines"], "knowledge": ["ontologies", "taxonomies"]}.get(target, [])
    for folder in folders:
        for path in sorted((SHARED / "data" / folder).rglob("*.*")):
            if path.is_file():
                with path.open("rb") as file:
                    yield file.read(LONGEST_INPUT)


def fuzz(target: str, seconds: int, folder: Path) -> None:
    """Hand this process to libFuzzer, which never gives it back."""
    import atheris

    corpus = folder / target
    corpus.mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(seeds(target)):
        (corpus / f"seed-{index}").write_bytes(seed)
    with atheris.instrument_imports(include=["t2s_project"]):
        check = TARGETS[target]()
    options = f"-max_total_time={seconds} -max_len={LONGEST_INPUT} -timeout=10 -print_final_stats=1"
    atheris.Setup(["fuzz", str(corpus), *options.split(), f"-artifact_prefix={corpus}-"], check)
    atheris.Fuzz()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=180, help="for each target")
    parser.add_argument("--folder", type=Path, help="keeps the corpus and any failing input")
    parser.add_argument("--here", action="store_true", help="run one target in this process")
    args = parser.parse_args()
    if unknown := set(args.targets) - set(TARGETS):
        parser.error(f"no such target: {', '.join(sorted(unknown))}")
    if importlib.util.find_spec("atheris") is None:
        sys.exit("This benchmark needs atheris: pip install atheris")
    folder = args.folder or Path(tempfile.mkdtemp(prefix="t2s-fuzz-"))
    if args.here:
        fuzz((args.targets or ["html"])[0], args.seconds, folder)
    print("| Target | Seconds | Inputs | Result |\n|---|---|---|---|")
    failed = False
    for target in args.targets or TARGETS:
        command = [sys.executable, "-m", "benchmarks.fuzz", target, "--here"]
        command += ["--seconds", str(args.seconds), "--folder", str(folder)]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        log = done.stdout.decode(errors="replace")
        count = re.search(r"number_of_executed_units: (\d+)", log)
        result = "FAILED" if done.returncode else "no crash or hang"
        print(
            f"| {target} | {args.seconds} | {count[1] if count else '?'} | {result} |", flush=True
        )
        if done.returncode:
            failed = True
            print(re.sub(r"(?m)^(?:#\d+|Base64|INFO).*\n", "", log)[-3000:], file=sys.stderr)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
