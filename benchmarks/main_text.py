"""Main-text quality and parsing cost: `python -m benchmarks.main_text`."""

import argparse
import json
import lzma
import re
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from statistics import mean

import lxml.html
from markdown_it import MarkdownIt

from benchmarks.reference import SHARED, refweb
from benchmarks.webs import MANUALS
from t2s_project.page.document import PageError
from t2s_project.page.markdown import to_markdown
from t2s_project.page.parse import parse_page

HEADERS = {"content-type": "text/html; charset=utf-8"}
DOC_SITES = ("python3.11/html", "postgresql-doc-15/html", "octave/octave.html")
WARM_UP = "<p>Die Eulen jagen in der Nacht, und sie fliegen ohne Geräusch.</p>".encode() * 9
Pages = list[tuple[str, bytes]]


def words(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", text.lower()))


def word_scores(found: str, wanted: str) -> tuple[float, float, float]:
    """Precision, recall and F1 over bags of lower-case words."""
    ours, theirs = words(found), words(wanted)
    if not ours and not theirs:
        return 1.0, 1.0, 1.0
    both, a, b = (ours & theirs).total(), ours.total(), theirs.total()
    return both / max(a, 1), both / max(b, 1), 2 * both / (a + b)


def our_text(url: str, body: bytes) -> str:
    try:
        return parse_page(url, body, HEADERS).text
    except PageError:  # one page of the sample is a challenge
        return ""


def extractors() -> Iterator[tuple[str, Callable[[str, bytes], str]]]:
    yield "t2s", our_text
    try:
        import trafilatura
    except ImportError:
        print("trafilatura is not installed, so there is no peer.", file=sys.stderr)
    else:
        yield "trafilatura", lambda url, body: trafilatura.extract(body.decode(), url=url) or ""


def compare() -> None:
    """Each page goes to every extractor in turn, so that all meet the same machine load."""
    source = SHARED / "data" / "pages" / "wcxb-dev-sample.jsonl.xz"
    if not source.exists():
        sys.exit(f"This benchmark needs {source}.")
    peers = dict(extractors())
    rows: dict[str, dict[str, list[tuple[float, ...]]]] = defaultdict(lambda: defaultdict(list))
    with lzma.open(source, "rt", encoding="utf-8") as lines:
        for index, page in enumerate(map(json.loads, lines)):
            body = page["html"].encode()
            for extract in peers.values() if index == 0 else ():  # to load what is loaded once
                extract(page["url"], WARM_UP)
            for name, extract in peers.items():
                started = time.process_time()
                text = extract(page["url"], body)
                cost = 1000 * (time.process_time() - started)
                row = (*word_scores(text, page["main_content"] or ""), cost)
                for group in ("all", "half: odd" if index % 2 else "half: even", page["type"]):
                    rows[group][name].append(row)
    print(
        "| Pages | Count | Extractor | Precision | Recall | F1 | ms a page |\n" + "|---" * 7 + "|"
    )
    for group in sorted(rows, key=lambda name: (name != "all", ":" not in name, name)):
        for name, scores in rows[group].items():
            p, r, f1, cost = map(mean, zip(*scores, strict=True))
            print(
                f"| {group} | {len(scores)} | {name} | {p:.3f} | {r:.3f} | {f1:.3f} | {cost:.1f} |"
            )


def sites() -> Iterator[tuple[str, Pages]]:
    wiki = refweb().Wiki(hosts=32)
    urls = [wiki.url(name, 8700) for name in wiki.labels]
    yield "reference wiki", [(u, wiki.route("/" + u.split("/", 3)[3], 8700)[2]) for u in urls]
    for name in DOC_SITES:
        root = MANUALS / name
        if files := sorted(root.rglob("*.html")):
            yield name, [(f"http://docs.test/{f.relative_to(root)}", f.read_bytes()) for f in files]


def survey() -> None:
    """Whole sites: the cost, and how much of their text and links is kept."""
    print("\n| Site | Pages | KB | Parse ms | Text kept | Links not noise |")
    print("|---" * 6 + "|")
    for name, pages in sites():
        rows = []
        for url, body in pages:
            started = time.process_time()
            document = parse_page(url, body, HEADERS)
            cost = 1000 * (time.process_time() - started)
            shown = sum(len(block.text) + 1 for block in document.blocks)
            clear = sum(not document.blocks[link.block].noise for link in document.links)
            rows.append((len(body), cost, len(document.text), shown, clear, len(document.links)))
        size, parse, text, shown, clear, links = map(mean, zip(*rows, strict=True))
        print(
            f"| {name} | {len(rows)} | {size / 1000:.0f} | {parse:.2f} "
            f"| {text / shown:.1%} | {clear / links:.1%} |"
        )


def code_blocks() -> None:
    """How many `pre` blocks come through line for line. Markdown is read back with markdown-it."""

    def lines(code: str) -> str:
        return "\n".join(line.rstrip() for line in code.replace("\xa0", " ").split("\n")).strip(
            "\n"
        )

    print("\n| Site | Code blocks | In the text | In Markdown |\n" + "|---" * 4 + "|")
    for name in DOC_SITES[:2]:
        found = []
        for file in sorted((MANUALS / name).rglob("*.html")):
            url, body = f"http://docs.test/{file.name}", file.read_bytes()
            pres = lxml.html.fromstring(body).iter("pre")
            if blocks := [code for pre in pres if (code := lines(pre.text_content()))]:
                text = f"\n{lines(parse_page(url, body, HEADERS).text)}\n"
                tokens = MarkdownIt().enable("table").parse(to_markdown(url, body, HEADERS))
                fenced = {lines(token.content) for token in tokens if token.type == "fence"}
                found += [(f"\n{code}\n" in text, code in fenced) for code in blocks]
        shares = " | ".join(f"{mean(column):.2%}" for column in zip(*found, strict=True))
        print(f"| {name} | {len(found):,} | {shares} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = {"pages": compare, "sites": survey, "code": code_blocks}
    parser.add_argument("--only", choices=parts, help="run one of the parts")
    only = parser.parse_args().only
    for name in [only] if only else parts:
        parts[name]()


if __name__ == "__main__":
    main()
