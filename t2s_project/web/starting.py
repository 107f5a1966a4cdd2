"""From an order to the arguments of a `t2s crawl` process."""

from collections.abc import Mapping
from itertools import chain, count
from typing import Any

from scrapy.settings import BaseSettings

from t2s_project.crawl.options import read_options, slug
from t2s_project.crawl.plan import amended, first_plan, given_seeds
from t2s_project.errors import InputError
from t2s_project.scoring.topic.file import format_topic
from t2s_project.web.folder import Folder
from t2s_project.web.schemas import CrawlOrder, RunOrder
from t2s_project.web.topics import compiled, knowledge_options


def start(folder: Folder, order: CrawlOrder) -> str:
    """Start a new crawl and give its name. Raises InputError for what can be told at once."""
    arguments = run_arguments(order, folder.settings, region=order.region, crawl=order.name or None)
    arguments += as_arguments(knowledge_options(folder.data, order))
    knowledge, whole = compiled(folder.data, order, order.strategy)
    topic = whole.without(order.without_sources, order.without_terms)
    with folder.runs.lock:
        name = free_name(folder, order.query, order.name)
        if order.without_sources or order.without_terms:
            file = folder.runs.file(name, ".topic.toml")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(format_topic(topic, knowledge), encoding="utf-8")
            arguments += as_arguments({"topic": file.absolute()})
        else:
            arguments += as_arguments({"language": order.language, "strategy": order.strategy})
            arguments += ["--", order.query]
        folder.runs.start(name, order.query, arguments)
    return name


def run_arguments(order: RunOrder, settings: BaseSettings, **more: Any) -> list[str]:
    """The arguments for an order's seeds and limits, checked as the command will check them."""
    values = order.model_dump(include=set(RunOrder.model_fields)) | more
    options = read_options(values)
    seeds = given_seeds(options)
    amended(first_plan(options, seeds, settings), options, seeds, settings)
    return as_arguments(values | {"crawl": None})


def as_arguments(values: Mapping[str, Any]) -> list[str]:
    """Each value is joined to its option, so that none can be read as another option.

    >>> as_arguments({"seed": ["a", "--model=x"], "delay": 0, "keep_going": True, "target": None})
    ['--seed=a', '--seed=--model=x', '--delay=0', '--keep-going']
    """
    arguments = []
    for name, value in values.items():
        flag = f"--{name.replace('_', '-')}"
        for each in value if isinstance(value, list) else [value]:
            if each is not None and each is not False and each != "":
                arguments.append(flag if each is True else f"{flag}={each}")
    return arguments


def free_name(folder: Folder, query: str, wanted: str | None = None) -> str:
    """The wanted name, or else one made from the query that no crawl has."""
    taken = {*folder.crawl_names(), *filter(folder.runs.is_alive, folder.runs.names())}
    if wanted in taken:
        raise InputError(f"There is a crawl named {wanted!r} already. Choose another name.")
    base = wanted or slug(query)
    numbered = (f"{base}-{number}" for number in count(2))
    return next(name for name in chain([base], numbered) if name not in taken)
