"""An order as the options of a run, and as the record that fills its form in again."""

import re
from contextlib import suppress
from typing import Any

from pydantic import ValidationError
from scrapy.settings import BaseSettings

from t2s_project.config.options import read_options
from t2s_project.config.plan import amended, canonical_seeds, first_plan
from t2s_project.engines.secrets import HIDDEN, hidden_url
from t2s_project.fetch.scope import Scope
from t2s_project.service.fields import FieldError, blaming
from t2s_project.service.orders import CrawlOrder, RunOrder
from t2s_project.service.runs import CrawlProcesses


def run_options(order: RunOrder, settings: BaseSettings, **more: Any) -> dict[str, Any]:
    """The seeds and limits that an order gives, checked as the crawl will check them."""
    given = order.model_dump(include=set(RunOrder.model_fields), exclude_defaults=True) | more
    given = {name: value for name, value in given.items() if value not in ("", [], None)}
    for name, value in given.items():
        if name in ("seed", "engine") and any(HIDDEN in text for text in value):
            raise FieldError(name, f"Passwords are not stored. Type it in place of {HIDDEN}.")
        with blaming(name):
            options = read_options({name: value})
            seeds = canonical_seeds(list(options.seed))
            amended(first_plan(options, seeds, settings), options, seeds, settings)
    read_options(given)
    if order.public_only:
        for url in filter(Scope(public_only=True).is_barred_address, canonical_seeds(order.seed)):
            raise FieldError("seed", f"{url} is a private address, which this crawl may not reach.")
    return given


def hidden(order: CrawlOrder) -> CrawlOrder:
    """Without passwords and tokens."""
    seeds = [re.sub(r"\A(\w+://)?[^/?]*@", rf"\1{HIDDEN}@", url) for url in order.seed]
    return order.model_copy(update={"seed": seeds, "engine": [*map(hidden_url, order.engine)]})


def save_order(runs: CrawlProcesses, crawl: str, order: CrawlOrder) -> None:
    runs.save(crawl, ".order.json", hidden(order).model_dump_json(exclude_defaults=True).encode())


def saved_order(runs: CrawlProcesses, crawl: str) -> CrawlOrder | None:
    """None for a crawl that was started elsewhere."""
    with suppress(FileNotFoundError, ValidationError):
        return CrawlOrder.model_validate_json(runs.file(crawl, ".order.json").read_bytes())
    return None
