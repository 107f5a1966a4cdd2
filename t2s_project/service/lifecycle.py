"""A server's crawls from start to deletion: their states, and the requests that change those."""

import re
from concurrent.futures import Future
from itertools import chain, count
from typing import Any

from t2s_project.config.options import read_options, slug
from t2s_project.crawl.collector import stored_plan
from t2s_project.crawl.fetch.scope import Scope
from t2s_project.crawl.plan import amended, canonical_seeds, first_plan
from t2s_project.crawl.summary import passed_lines, unstored_lines
from t2s_project.crawl.topic import Definition
from t2s_project.engines.protocol import HIDDEN, hidden_url
from t2s_project.errors import InputError, NotFound, Outdated, blaming
from t2s_project.export.since import last_run_end
from t2s_project.frontier.messages import Status, Steering
from t2s_project.scoring.topic.file import format_topic
from t2s_project.service import topics
from t2s_project.service.corpus import digest
from t2s_project.service.crawls import STOP_IT_FIRST, Outage, Report
from t2s_project.service.data_folder import API_TIMEOUT, DataFolder, Rejudging, in_background
from t2s_project.service.requests import CrawlOrder, Precondition, RejudgeOrder, RunOrder
from t2s_project.service.runs import LatestRun
from t2s_project.service.schemas import Crawl, Rejudgement
from t2s_project.service.states import AT_WORK, queue_of, state_of
from t2s_project.store.locks import crawl_lock
from t2s_project.terminal import plain


def crawl_names(folder: DataFolder) -> list[str]:
    """Also of those that are only starting, or have failed before they were stored."""
    return sorted({*folder.crawls.stored(), *folder.runs.names()})


def all_crawls(folder: DataFolder, timeout: float) -> list[Crawl]:
    """`timeout` is for all their Redises, which are asked side by side."""
    for name in folder.crawls.stored():
        with folder.corpus(name) as corpus:
            folder.report(name, corpus.id, 0)
    names = crawl_names(folder)
    return [one_crawl(folder, name, timeout / len(names)) for name in names]


def one_crawl(folder: DataFolder, name: str, timeout: float = API_TIMEOUT) -> Crawl:
    """The crawl's state and counts. Its Redis gets `timeout` seconds to answer."""
    run = folder.runs.latest(name)  # before Redis is asked
    if name not in folder.crawls.stored():
        return _unstored(folder, name, run, timeout)
    with folder.corpus(name) as corpus:
        answer, is_current = folder.report(name, corpus.id, timeout)
        times = corpus.options.get("run_started", 0), last_run_end(corpus.store, name)
        state, detail = state_of(run, answer, *times)
        return Crawl(
            name=name,
            id=corpus.id,
            version=corpus.version(),
            query=corpus.query,
            state=state,
            detail=detail,
            changing=state in AT_WORK or run.is_alive or not is_current,
            stored=True,
            queue=queue_of(answer),
            **folder.counts(corpus)._asdict(),
        )


def noted_crawl(folder: DataFolder, name: str, timeout: float = API_TIMEOUT) -> Crawl:
    """The same with its notes."""
    if (crawl := one_crawl(folder, name, timeout)).stored:
        with folder.corpus(name) as corpus:
            notes, is_current = folder.notes(corpus, crawl.state not in AT_WORK, timeout)
        crawl.notes, crawl.changing = list(notes or []), crawl.changing or not is_current
        if notes and isinstance(report := folder.report(name, crawl.id, 0).value, Report):
            crawl.notes += unstored_lines(report.status)
            crawl.notes += passed_lines(report.status.reading) if report.status.reading else []
    return crawl


def _unstored(folder: DataFolder, name: str, run: LatestRun, timeout: float) -> Crawl:
    if name not in folder.runs.names():
        raise NotFound(f"There is no crawl named {name!r}.")
    may_wait = run.is_alive and folder.crawls.is_shared(name)
    answer = folder.report(name, "", timeout).value if may_wait else None
    state, detail = state_of(run, answer if isinstance(answer, Outage) else None, 0)
    asked = folder.runs.get(name) or saved_order(folder, name)
    query = asked.query if asked else ""
    version, changing = digest(query, run.failure, run.started), state in AT_WORK
    return Crawl(
        name=name, version=version, query=query, state=state, detail=detail, changing=changing
    )


def saved_order(folder: DataFolder, crawl: str) -> CrawlOrder | None:
    """None for a crawl that was started elsewhere."""
    try:
        return CrawlOrder.model_validate_json(folder.runs.file(crawl, ".order.json").read_bytes())
    except (FileNotFoundError, ValueError):
        return None


def require(folder: DataFolder, name: str, seen: Precondition) -> None:
    """Raises Outdated unless the crawl is still as it was seen."""
    if seen.if_version and seen.if_version != one_crawl(folder, name, 0).version:
        raise Outdated("The crawl has changed since you saw it, so nothing was done.")
    own_id = query = ""
    if (seen.if_id or seen.if_query) and name in folder.crawls.stored():
        with folder.corpus(name) as corpus:
            own_id, query = corpus.id, corpus.query
    if seen.if_id not in ("", own_id):
        raise Outdated(f"The crawl {name!r} that you saw has been deleted, so nothing was done.")
    if seen.if_query and plain(seen.if_query).split() != plain(query).split():
        raise Outdated(f"The crawl's subject is now “{query}”, so nothing was done.")


def is_at_work(folder: DataFolder, name: str, timeout: float = API_TIMEOUT) -> bool:
    return one_crawl(folder, name, timeout).state in AT_WORK


def start(folder: DataFolder, order: CrawlOrder, *, once: bool = False, replacing: str = "") -> str:
    """Start a new crawl and give its name. Raises InputError for what can be told at once.

    With `once`, an order that is being carried out is not begun again. A crawl that has stored no
    page makes way for the one that is `replacing` it.
    """
    options, (knowledge, topic) = _prepared(folder, order)
    runs, kept = folder.runs, _without_secrets(order)
    with runs.lock:
        for name in filter(runs.is_alive, runs.names()):
            if once and saved_order(folder, name) == kept:
                return name
        leaving = _leaving(folder, replacing)
        name = _free_name(folder, order, leaving)
        if leaving:
            delete(folder, leaving, Precondition())
        if order.without_sources or order.without_terms:
            text = format_topic(topic, knowledge).encode()
            options["topic"] = runs.save(name, ".topic.toml", text).absolute()
        else:
            options |= {"language": order.language or None, "strategy": order.strategy}
            options["query"] = order.query
        runs.start(name, order.query, options)
        runs.save(name, ".order.json", kept.model_dump_json(exclude_defaults=True).encode())
    return name


def check_start(folder: DataFolder, order: CrawlOrder, replacing: str = "") -> None:
    """Raises the InputError that `start` would."""
    _free_name(folder, order, _leaving(folder, replacing))
    _prepared(folder, order)


def check_resume(folder: DataFolder, name: str, order: RunOrder) -> None:
    """Raises InputError for a bad option, or for limits that would leave a run nothing to do."""
    given, crawl = _checked(folder, order), one_crawl(folder, name)
    # Without a page, a run gets back what the failed requests have cost.
    if not (given and (queue := crawl.queue) and queue.pages):
        return
    read = queue.reading
    spent, old = (read["read"], read["most_read"]) if read else (queue.spent, queue.budget)
    is_new = order.max_pages or order.target or order.unlimited
    budget, target = (order.max_pages, order.target) if is_new else (old, queue.target)
    may_retry = budget == spent == old and queue.condition != "budget"
    if budget and budget <= spent and not may_retry:
        raise InputError(f"give more than the {spent:,} spent so far.", "max_pages")
    if target and target <= crawl.wanted:
        raise InputError(f"give more than the {crawl.wanted:,} found so far.", "target")


def resume(folder: DataFolder, name: str, order: RunOrder) -> None:
    """Let waiting workers go on; if there are none, start a run with the order's options."""
    given = _checked(folder, order)
    with folder.corpus(name) as corpus:
        query, options = corpus.query, {"workers": corpus.options.get("workers")} | given
    with folder.runs.lock:
        if (rejudging := folder.rejudgings.get(name)) and not rejudging.result.done():
            raise InputError("The crawl's pages are being judged again. Go on after that.")
        is_repeat = (run := folder.runs.get(name)) and run.is_alive and run.options == options
        if given and not is_repeat:
            if is_at_work(folder, name):
                raise InputError("Stop the crawl before you change its options.")
            check_resume(folder, name, order)
        if not (steer(folder, name, "running").workers or folder.runs.is_alive(name)):
            folder.runs.start(name, query, options)


def steer(folder: DataFolder, name: str, state: Steering) -> Status:
    """As the commands do it. The next view shows the result."""
    with folder.corpus(name) as corpus:
        folder.require_redis(name)
        status = folder.crawls.steer(name, state, folder.runs.is_alive(name))
        folder.steerings[name] += 1
        folder.report(name, corpus.id, API_TIMEOUT)
    return status


def stop(folder: DataFolder, name: str) -> None:
    """End the work of all workers, wherever they were started."""
    crawl = one_crawl(folder, name)
    # On its way in, a run would undo a stop in Redis.
    if folder.runs.is_alive(name) and (crawl.state == "starting" or not crawl.queue):
        folder.runs.stop(name)
    elif crawl.stored:
        steer(folder, name, "stopped")


def delete(folder: DataFolder, name: str, seen: Precondition) -> None:
    with folder.runs.lock:
        if is_at_work(folder, name):
            raise InputError(STOP_IT_FIRST)
        require(folder, name, seen)
        folder.crawls.delete(name)
        folder.rejudgings.pop(name, None)


def rejudge(folder: DataFolder, name: str, order: RejudgeOrder) -> Future[Rejudgement]:
    """Change a stored crawl's topic in the background. Raises InputError for what is clear now.

    The same order again gets the same result, for as long as the crawl does not change.
    """
    if is_at_work(folder, name):
        raise InputError("The crawl is running. Stop it before you change its topic.")
    with folder.corpus(name) as corpus:
        version, job = corpus.version(), Rejudging(order)
    if order.query is not None and not order.query.strip():
        raise InputError("Give a subject.", "query")

    def work() -> Rejudgement:
        # With that lock first, it waits for another preview instead of taking it for a run.
        with folder.corpus(name) as corpus, crawl_lock(folder.data, name, "store"):
            done = topics.rejudgement(corpus, order)
            job.version = corpus.version()
            return done

    with folder.runs.lock:
        last = folder.rejudgings.get(name)
        if last and last.order == order and (not last.result.done() or last.version == version):
            return last.result
        job.result, folder.rejudgings[name] = in_background(work), job
    return job.result


def is_public_only(folder: DataFolder, name: str) -> bool:
    return bool((stored := stored_plan(folder.data, name)) and stored.plan.public_only)


def _prepared(folder: DataFolder, order: CrawlOrder) -> tuple[dict[str, Any], Definition]:
    """A new crawl's options, and its topic without what is unwanted."""
    with blaming("name"):
        read_options({"crawl": order.name or None})
    options = _checked(folder, order, "region") | topics.knowledge_options(folder.data, order)
    knowledge, whole = topics.compiled(folder.data, order, order.strategy)
    with blaming("query"):
        topic = whole.without(order.without_sources, order.without_terms)
    return options, Definition(knowledge, topic)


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


def _leaving(folder: DataFolder, name: str) -> str:
    """The name, if that crawl would make way for another."""
    old = name in crawl_names(folder) and one_crawl(folder, name)
    return name if old and not (old.pages or old.state in AT_WORK) else ""


def _free_name(folder: DataFolder, order: CrawlOrder, leaving: str) -> str:
    """The wanted name, or else one made from the query that no crawl has."""
    running = filter(folder.runs.is_alive, folder.runs.names())
    taken = {*folder.crawls.stored(), *running} - {leaving}
    if order.name in taken:
        raise InputError(f"There is a crawl named {order.name!r} already.", "name")
    base = order.name or slug(order.query)
    numbered = (f"{base}-{number}" for number in count(2))
    return next(name for name in chain([base], numbered) if name not in taken)
