"""From an order to the options of a crawl's process."""

from itertools import chain, count
from typing import Any

from scrapy.settings import BaseSettings

from t2s_project.config.options import read_options, slug
from t2s_project.config.plan import amended, canonical_seeds, first_plan
from t2s_project.errors import InputError
from t2s_project.scoring.topic.file import format_topic
from t2s_project.web.folder import Folder
from t2s_project.web.schemas import CrawlOrder, RunOrder
from t2s_project.web.topics import compiled, knowledge_options


def start(folder: Folder, order: CrawlOrder) -> str:
    """Start a new crawl and give its name. Raises InputError for what can be told at once."""
    options = run_options(order, folder.settings, region=order.region, crawl=order.name or None)
    options |= knowledge_options(folder.data, order)
    knowledge, whole = compiled(folder.data, order, order.strategy)
    topic = whole.without(order.without_sources, order.without_terms)
    with folder.runs.lock:
        name = free_name(folder, order.query, order.name)
        if order.without_sources or order.without_terms:
            file = folder.runs.file(name, ".topic.toml")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(format_topic(topic, knowledge), encoding="utf-8")
            options["topic"] = file.absolute()
        else:
            options |= {"language": order.language or None, "strategy": order.strategy}
            options["query"] = order.query
        folder.runs.start(name, order.query, options)
    return name


def run_options(order: RunOrder, settings: BaseSettings, **more: Any) -> dict[str, Any]:
    """The seeds and limits that an order gives, checked as the crawl will check them."""
    given = order.model_dump(include=set(RunOrder.model_fields), exclude_defaults=True) | more
    given = {name: value for name, value in given.items() if value not in ("", None)}
    options = read_options(given)
    seeds = canonical_seeds(list(options.seed))
    amended(first_plan(options, seeds, settings), options, seeds, settings)
    return given


def free_name(folder: Folder, query: str, wanted: str | None = None) -> str:
    """The wanted name, or else one made from the query that no crawl has."""
    taken = {*folder.crawl_names(), *filter(folder.runs.is_alive, folder.runs.names())}
    if wanted in taken:
        raise InputError(f"There is a crawl named {wanted!r} already. Choose another name.")
    base = wanted or slug(query)
    numbered = (f"{base}-{number}" for number in count(2))
    return next(name for name in chain([base], numbered) if name not in taken)
