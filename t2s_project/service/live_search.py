"""Metasearch into the store: the engines' results are fetched, and then rank with the rest."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache

from t2s_project.config.options import Options
from t2s_project.crawl.analysis import PageAnalyzer
from t2s_project.crawl.fetch.client import Client
from t2s_project.engines.agent import find_seeds
from t2s_project.engines.protocol import FetchError, Seed
from t2s_project.errors import InputError
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.page.document import PageError
from t2s_project.query.sentence import for_engines, read_lists
from t2s_project.service.corpus import StoredCorpus
from t2s_project.service.fetching import chosen_engines, standalone_fetch
from t2s_project.text.fingerprints import Fingerprint
from t2s_project.text.languages import check_language, query_language


def store_fresh(
    corpus: StoredCorpus,
    queries: Sequence[str],
    options: Options,
    count: int,
    say: Callable[[str], None],
) -> bool:
    """Ask the engines, and store those of their results that are new. Whether any has answered."""
    store, crawl = corpus.store, corpus.crawl
    page_analyzer, engines = PageAnalyzer.for_crawl(store.crawl(crawl)), chosen_engines(options)
    originals, tally, failed = cache(store.originals), Counter[str](), dict[str, str]()

    def is_known(url: str) -> bool:
        """In the crawl that is named, or else in any."""
        tally["known"] += (known := store.has(options.crawl or None, url))
        return known

    async def take(client: Client, seed: Seed) -> None:
        try:
            if is_known(seed.url) or is_known((page := await client.page(seed.url)).url):
                return
            record = page_analyzer.record(page.url, page.body, page.headers, seed.engine)
        except (FetchError, PageError) as error:
            failed[seed.url] = str(error)
            return
        if record is None:
            failed[seed.url] = "it asks not to be indexed, or is only a list of links"
            return
        mark = Fingerprint.unpacked(record.digest, record.fingerprint or b"")
        record.duplicate_of = originals(crawl).find_original(record.url, mark)
        record.seed_regions = [seed.region] if seed.region else []
        store.add(crawl, [record])
        tally["stored"] += 1

    async def ask(client: Client) -> None:
        for text in queries:
            named = options.language
            language = check_language(named) if named else query_language(text)
            with suppress(InputError):  # too long to be read
                text = for_engines(text, read_lists(text, Analyzer(language=language)), language)
            found = await find_seeds(
                engines, text, count=count, language=language, fetch=client.call, widen=False
            )
            for each in found.reports:
                say(f"{each.engine}: {each.outcome}, {each.hits} hits {each.detail}".strip())
                tally["answers"] += each.outcome in ("results", "empty")
            await asyncio.gather(*(take(client, seed) for seed in found.seeds))

    standalone_fetch(ask, options, [engine.named_host for engine in engines if engine.named_host])
    for url, reason in failed.items():
        say(f"Skipped {url}: {reason}")
    say(f"New pages stored in {crawl!r}: {tally['stored']}. Already stored: {tally['known']}.")
    if not tally["answers"]:
        say("No engine answered, so only stored pages are ranked.")
    return bool(tally["answers"])
