"""From an order to a new crawl's process."""

from itertools import chain, count

from t2s_project.config.options import read_options, slug
from t2s_project.scoring.topic.file import format_topic
from t2s_project.service.deleting import delete
from t2s_project.service.fields import FieldError, blaming
from t2s_project.service.folder import PATIENT, Folder
from t2s_project.service.orders import CrawlOrder, Seen
from t2s_project.service.run_options import hidden, run_options, save_order, saved_order
from t2s_project.service.steering import AT_WORK, one_crawl
from t2s_project.service.topics import compiled, knowledge_options


def start(folder: Folder, order: CrawlOrder, *, once: bool = False, replacing: str = "") -> str:
    """Start a new crawl and give its name. Raises InputError for what can be told at once.

    With `once`, an order that is being carried out is not begun again. A crawl that has stored no
    page makes way for the one that is `replacing` it.
    """
    knowledge, whole = compiled(folder.data, order, order.strategy)
    options = run_options(order, folder.settings, region=order.region)
    options |= knowledge_options(folder.data, order)
    with blaming("name"):
        read_options({"crawl": order.name or None})
    with blaming("query"):
        topic = whole.without(order.without_sources, order.without_terms)
    with folder.runs.lock:
        if once and (name := _doing(folder, order)):
            return name
        is_replaced = _is_void(folder, replacing)
        name = _free_name(folder, order, replacing if is_replaced else "")
        if is_replaced:
            delete(folder, replacing, Seen())
        if order.without_sources or order.without_terms:
            text = format_topic(topic, knowledge).encode()
            options["topic"] = folder.runs.save(name, ".topic.toml", text).absolute()
        else:
            options |= {"language": order.language or None, "strategy": order.strategy}
            options["query"] = order.query
        folder.runs.start(name, order.query, options)
        save_order(folder.runs, name, order)
    return name


def _doing(folder: Folder, order: CrawlOrder) -> str:
    running = filter(folder.runs.is_alive, folder.runs.names())
    return next((n for n in running if saved_order(folder.runs, n) == hidden(order)), "")


def _is_void(folder: Folder, name: str) -> bool:
    if name not in {*folder.crawl_names(), *folder.runs.names()}:
        return False
    crawl = one_crawl(folder, name, PATIENT)
    return not (crawl.pages or crawl.state in AT_WORK)


def _free_name(folder: Folder, order: CrawlOrder, leaving: str) -> str:
    """The wanted name, or else one made from the query that no crawl has."""
    taken = {*folder.crawl_names(), *filter(folder.runs.is_alive, folder.runs.names())} - {leaving}
    if order.name in taken:
        raise FieldError("name", f"There is a crawl named {order.name!r} already.")
    base = order.name or slug(order.query)
    numbered = (f"{base}-{number}" for number in count(2))
    return next(name for name in chain([base], numbered) if name not in taken)
