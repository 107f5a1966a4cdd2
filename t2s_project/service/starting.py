"""From an order to the process of a new crawl, or of one that goes on."""

import re
from itertools import chain, count
from typing import Any

from t2s_project.collector.collector import stored_plan
from t2s_project.config.options import read_options, slug
from t2s_project.config.plan import amended, canonical_seeds, first_plan
from t2s_project.engines.protocol import HIDDEN, hidden_url
from t2s_project.errors import InputError, blaming
from t2s_project.fetch.scope import Scope
from t2s_project.scoring.topic.file import format_topic
from t2s_project.service import steering
from t2s_project.service.folder import DataFolder
from t2s_project.service.orders import CrawlOrder, RunOrder, Seen
from t2s_project.service.topics import compiled, knowledge_options


def start(folder: DataFolder, order: CrawlOrder, *, once: bool = False, replacing: str = "") -> str:
    """Start a new crawl and give its name. Raises InputError for what can be told at once.

    With `once`, an order that is being carried out is not begun again. A crawl that has stored no
    page makes way for the one that is `replacing` it.
    """
    knowledge, whole = compiled(folder.data, order, order.strategy)
    options = _checked(folder, order, "region") | knowledge_options(folder.data, order)
    with blaming("name"):
        read_options({"crawl": order.name or None})
    with blaming("query"):
        topic = whole.without(order.without_sources, order.without_terms)
    runs, kept = folder.runs, _without_secrets(order)
    with runs.lock:
        running = set(filter(runs.is_alive, runs.names()))
        for name in running:
            if once and steering.saved_order(folder, name) == kept:
                return name
        leaving = {replacing} if _is_void(folder, replacing) else set()
        name = _free_name(order, {*folder.crawls.stored(), *running} - leaving)
        if leaving:
            steering.delete(folder, replacing, Seen())
        if order.without_sources or order.without_terms:
            text = format_topic(topic, knowledge).encode()
            options["topic"] = runs.save(name, ".topic.toml", text).absolute()
        else:
            options |= {"language": order.language or None, "strategy": order.strategy}
            options["query"] = order.query
        runs.start(name, order.query, options)
        runs.save(name, ".order.json", kept.model_dump_json(exclude_defaults=True).encode())
    return name


def resume(folder: DataFolder, name: str, order: RunOrder) -> None:
    """Let waiting workers go on; if there are none, start a run with the order's options."""
    given = _checked(folder, order)
    with folder.corpus(name) as corpus:
        query, options = corpus.query, {"workers": corpus.options.get("workers")} | given
    with folder.runs.lock:
        if (rejudging := folder.rejudgings.get(name)) and not rejudging.result.done():
            raise InputError("The crawl's pages are being judged again. Go on after that.")
        is_repeat = folder.runs.is_doing(name, options)
        if given and not is_repeat and steering.is_at_work(folder, name):
            raise InputError("Stop the crawl before you change its options.")
        if not (steering.steer(folder, name, "running").workers or folder.runs.is_alive(name)):
            folder.runs.start(name, query, options)


def is_public_only(folder: DataFolder, name: str) -> bool:
    return bool((stored := stored_plan(folder.data, name)) and stored.plan.public_only)


def _checked(folder: DataFolder, order: RunOrder, *more: str) -> dict[str, Any]:
    """The seeds and limits that an order gives, checked as the crawl will check them."""
    given = order.model_dump(include={*RunOrder.model_fields, *more}, exclude_defaults=True)
    given, settings = {k: v for k, v in given.items() if v != ""}, folder.crawls.settings
    for name, value in given.items():
        if name in ("seed", "engine") and any(HIDDEN in text for text in value):
            raise InputError(f"Passwords are not stored. Type it in place of {HIDDEN}.", name)
        with blaming(name):
            options = read_options({name: value})
            seeds = canonical_seeds(list(options.seed))
            amended(first_plan(options, seeds, settings), options, seeds, settings)
    read_options(given)
    if order.public_only:
        for url in filter(Scope(public_only=True).is_barred_address, canonical_seeds(order.seed)):
            raise InputError(f"{url} is a private address, which this crawl may not reach.", "seed")
    return given


def _without_secrets(order: CrawlOrder) -> CrawlOrder:
    seeds = [re.sub(r"\A(\w+://)?[^/?]*@", rf"\1{HIDDEN}@", url) for url in order.seed]
    return order.model_copy(update={"seed": seeds, "engine": [*map(hidden_url, order.engine)]})


def _is_void(folder: DataFolder, name: str) -> bool:
    if name not in steering.crawl_names(folder):
        return False
    crawl = steering.one_crawl(folder, name)
    return not (crawl.pages or crawl.state in steering.AT_WORK)


def _free_name(order: CrawlOrder, taken: set[str]) -> str:
    """The wanted name, or else one made from the query that no crawl has."""
    if order.name in taken:
        raise InputError(f"There is a crawl named {order.name!r} already.", "name")
    base = order.name or slug(order.query)
    numbered = (f"{base}-{number}" for number in count(2))
    return next(name for name in chain([base], numbered) if name not in taken)
